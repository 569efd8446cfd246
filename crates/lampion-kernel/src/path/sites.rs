//! Where a bake's paths start. Each pixel is a site: a probe, or a texel of a lightmap.
//!
//! A path's first vertex is a white Lambert receiver on its site, which no ray can hit. The pixel's value is
//! therefore the site's mean irradiance over π.

use bytemuck::{Pod, Zeroable};

use crate::bsdf::Bsdf;
use crate::builtin::{max, min};
use crate::geometry::Hit;
use crate::material::Reflection;
use crate::math::{BELOW_ONE, TINY};
use crate::scene::{NONE, Scene};
use crate::surface::{Surface, unit_or};
use crate::vector::{Frame, Rgb, Vec2, Vec3, vec2, vec3};
use crate::warp::uniform_triangle;

/// A flat part of a site: a parallelogram, a triangle, or with edges of no length a point.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct SitePatch {
    /// Its first corner, just clear of any surface.
    pub corner: Vec3,
    /// From there to the two neighbouring corners.
    pub edges: [Vec3; 2],
    /// The shading normal at the first corner, of any length.
    pub normal: Vec3,
    /// How that changes along each edge.
    pub normal_steps: [Vec3; 2],
    /// The unit normal of its plane.
    pub front: Vec3,
    /// The share of the site that the patches before it take.
    pub share_start: f32,
    /// Its own share.
    pub share: f32,
    /// 1 for a triangle, else 0.
    pub is_triangle: u32,
}

/// The place on `site` for a `point` of the unit square: a hit on no triangle, whose instance is the patch.
#[cold]
pub fn place_on_site(scene: &Scene, site: u32, point: Vec2) -> Hit {
    let mut index = scene.site_starts.at(site);
    let mut end = scene.site_starts.at(site + 1);
    while end - index > 1 {
        let middle = (index + end) >> 1_u32;
        if scene.site_patches.at(middle).share_start <= point.x {
            index = middle;
        } else {
            end = middle;
        }
    }
    let part = scene.site_patches.at(index);
    let within = vec2(min((point.x - part.share_start) / max(part.share, TINY), BELOW_ONE), point.y);
    let barycentric = if part.is_triangle != 0 { uniform_triangle(within) } else { within };
    Hit { triangle: NONE, instance: index, barycentric }
}

/// Like [`Surface::new`], for a `hit` that may come from [`place_on_site`].
#[cold]
pub fn site_or_surface(scene: &Scene, hit: Hit, direction: Vec3) -> Surface {
    if hit.triangle != NONE {
        return Surface::new(scene, hit, direction);
    }
    let part = scene.site_patches.at(hit.instance);
    let along = hit.barycentric;
    let smooth = part.normal_steps[0].mul_add(along.x, part.normal_steps[1].mul_add(along.y, part.normal));
    let white = Reflection { base_color: Rgb::ONE, metallic: 0.0, roughness: 1.0, specular: 0.0, flags: 0, layers: 0 };
    Surface {
        origin: part.corner + part.edges[0].mul_add(along.x, part.edges[1] * along.y),
        geometric_normal: part.front,
        frame: Frame::around(unit_or(if smooth.dot(part.front) < 0.0 { -smooth } else { smooth }, part.front)),
        bsdf: Bsdf::new(white, vec3(0.0, 0.0, 1.0)),
    }
}

/// Whether a bake leaves out the light that has scattered `bounces` times, the site included.
#[inline]
pub fn omits_light(scene: &Scene, bounces: u32) -> bool {
    scene.features.sites != 0 && bounces <= scene.job.omitted_bounces
}

/// Whether a bake leaves out the punctual lights at the vertices of this round.
#[inline]
pub fn omits_punctual_light(scene: &Scene) -> bool {
    scene.features.sites != 0 && scene.wave.bounce < scene.job.omitted_punctual_bounces
}
