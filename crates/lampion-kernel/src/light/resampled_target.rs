//! What samplers 2 and 3 expect an emissive triangle to contribute, and how they sample the one that they choose.
//!
//! The receiver's BSDF is taken as a cosine plus a linearly transformed cosine. That only guides sampling: the
//! samples are shaded with the exact BSDF.

use crate::builtin::max;
use crate::light::emitter::Emitter;
use crate::ltc_table::{FittedLobe, LtcFootprint};
use crate::math::{INV_PI, TINY};
use crate::polygon::{
    Ltc, PolygonTechnique, ProjectedTriangle, RelativeTriangle, approximate_form_factor, clamped_optimal_weight,
    supported_form_factor,
};
use crate::scene::Scene;
use crate::surface::Surface;
use crate::vector::{Frame, Rgb, Vec2, Vec3, vec3};

/// The least diffuse albedo, which lets the diffuse technique cover all that the specular fit misses (Peters 2021, §4.2).
const LEAST_DIFFUSE_ALBEDO: f32 = 0.01;

/// A surface, reduced to two lobes.
#[derive(Clone, Copy, Debug)]
pub struct TwoLobes {
    origin: Vec3,
    /// The shading frame. If there is a specular lobe, the view lies in its xz-plane.
    frame: Frame,
    specular: Ltc,
    /// The luminance of each lobe's albedo. The specular one is zero if there is no such lobe.
    diffuse_albedo: f32,
    specular_albedo: f32,
}

impl TwoLobes {
    /// The lobes of `surface`. Only a glossy one reads the LTC table.
    #[inline]
    pub fn of(scene: &Scene, surface: Surface) -> Self {
        Self::from_table(scene, surface, 1)
    }

    /// The same, from every `step`-th cell of the table.
    #[inline]
    pub fn from_table(scene: &Scene, surface: Surface, step: u32) -> Self {
        let bsdf = surface.bsdf;
        let mut lobes = Self {
            origin: surface.origin,
            frame: surface.frame,
            specular: Ltc::COSINE,
            diffuse_albedo: diffuse_luminance(bsdf.diffuse * (Rgb::ONE - bsdf.f0)),
            specular_albedo: 0.0,
        };
        if bsdf.is_glossy() {
            let reflectance = bsdf.f0.luminance() / bsdf.f90;
            let footprint = LtcFootprint::coarse(bsdf.ggx.alpha.sqrt(), bsdf.outgoing.z, reflectance, step);
            let fit = fitted_lobe_at(scene, footprint);
            lobes.specular = fit.shape;
            lobes.specular_albedo = bsdf.f90 * fit.albedo.at_reflectance(reflectance);
            let sideways = vec3(bsdf.outgoing.x, bsdf.outgoing.y, 0.0);
            if sideways.dot(sideways) > TINY {
                lobes.frame.tangent = surface.frame.to_world(sideways.normalize());
                lobes.frame.bitangent = lobes.frame.normal.cross(lobes.frame.tangent);
            }
        }
        lobes
    }

    /// The same lobes with another guess at the diffuse one's albedo.
    #[inline]
    pub fn with_diffuse_albedo(self, albedo: Rgb) -> Self {
        Self { diffuse_albedo: diffuse_luminance(albedo), ..self }
    }

    /// The shape of the specular lobe.
    #[inline]
    pub fn ltc(&self) -> Ltc {
        self.specular
    }

    /// Whether there is a specular lobe.
    #[inline]
    pub fn has_specular(&self) -> bool {
        self.specular_albedo > 0.0
    }

    /// The resampling target: the luminance that the lobes reflect from `emitter`, unshadowed and untextured. It is
    /// positive wherever the true contribution can be, with exact form factors or `approximate` ones.
    #[inline]
    pub fn target(&self, emitter: Emitter, approximate: bool) -> f32 {
        let triangle = self.seen(emitter);
        if !emitter.glow.two_sided() && triangle.triple_product() * emitter.glow.handedness() >= 0.0 {
            return 0.0;
        }
        let diffuse = if approximate { supported_form_factor(triangle) } else { exact_form_factor(triangle) };
        let mut reflected = self.diffuse_albedo * diffuse;
        if self.has_specular() {
            let transformed = self.specular.transform_triangle(triangle);
            let specular =
                if approximate { approximate_form_factor(transformed) } else { exact_form_factor(transformed) };
            reflected = self.specular_albedo.mul_add(specular, reflected);
        }
        emitter.glow.radiance.luminance() * reflected
    }

    /// Prepares `emitter` for one sample from each lobe.
    #[inline]
    pub fn techniques(&self, emitter: Emitter) -> LobeTechniques {
        let triangle = self.seen(emitter);
        let diffuse = ProjectedTriangle::prepare(triangle);
        let mut specular = ProjectedTriangle::EMPTY;
        if self.has_specular() {
            specular = ProjectedTriangle::prepare(self.specular.transform_triangle(triangle));
        }
        LobeTechniques { diffuse, specular, diffuse_albedo: self.diffuse_albedo, specular_albedo: self.specular_albedo }
    }

    /// `emitter` in the lobes' frame.
    #[inline]
    pub fn seen(&self, emitter: Emitter) -> RelativeTriangle {
        RelativeTriangle {
            corner: self.frame.to_local(emitter.corner - self.origin),
            edge1: self.frame.to_local(emitter.first_edge),
            edge2: self.frame.to_local(emitter.second_edge),
        }
    }
}

#[inline]
fn diffuse_luminance(albedo: Rgb) -> f32 {
    albedo.max(Rgb::splat(LEAST_DIFFUSE_ALBEDO)).luminance()
}

#[inline]
fn exact_form_factor(triangle: RelativeTriangle) -> f32 {
    ProjectedTriangle::prepare(triangle).area() * INV_PI
}

#[inline]
fn fitted_lobe_at(scene: &Scene, footprint: LtcFootprint) -> FittedLobe {
    footprint.interpolate([
        footprint_corner(scene, footprint, 0),
        footprint_corner(scene, footprint, 1),
        footprint_corner(scene, footprint, 2),
        footprint_corner(scene, footprint, 3),
    ])
}

#[inline]
fn footprint_corner(scene: &Scene, footprint: LtcFootprint, corner: u32) -> FittedLobe {
    FittedLobe {
        shape: scene.ltc_transforms.at(footprint.transform_index(corner)),
        albedo: scene.ltc_albedos.at(footprint.albedo_index(corner)),
    }
}

/// One triangle, prepared for each lobe (Peters 2021, §4.1).
#[derive(Clone, Copy, Debug)]
pub struct LobeTechniques {
    diffuse: ProjectedTriangle,
    /// Empty without a specular lobe, and where the triangle is behind it.
    specular: ProjectedTriangle,
    diffuse_albedo: f32,
    specular_albedo: f32,
}

impl LobeTechniques {
    /// The barycentrics of the specular or the diffuse technique's sample.
    #[inline]
    pub fn sample(&self, specular: bool, point: Vec2) -> Option<Vec2> {
        (if specular { self.specular } else { self.diffuse }).sample(point)
    }

    /// Both techniques' densities at a point, summed, as a multiple of the density of area sampling.
    #[inline]
    pub fn concentration(&self, barycentrics: Vec2) -> f32 {
        0.5 * (self.diffuse.density(barycentrics) + self.specular.density(barycentrics))
    }

    /// The same for one technique alone.
    #[inline]
    pub fn lobe_concentration(&self, specular: bool, barycentrics: Vec2) -> f32 {
        0.5 * (if specular { self.specular } else { self.diffuse }).density(barycentrics)
    }

    /// The specular lobe's share of the triangle's unshadowed light.
    #[inline]
    pub fn specular_share(&self) -> f32 {
        let specular = self.specular_albedo * self.specular.area();
        specular / max(self.diffuse_albedo.mul_add(self.diffuse.area(), specular), TINY)
    }

    /// What a technique's sample counts, compared with one taken by area: its weight under clamped optimal MIS, which
    /// expects this `visibility`, over its concentration.
    #[inline]
    pub fn weight(&self, specular: bool, barycentrics: Vec2, visibility: f32) -> f32 {
        let first = lobe_technique(&self.diffuse, self.diffuse_albedo, barycentrics);
        let second = lobe_technique(&self.specular, self.specular_albedo, barycentrics);
        let own = if specular { second } else { first };
        let other = if specular { first } else { second };
        clamped_optimal_weight(own, other, visibility) / max(0.5 * own.density, TINY)
    }
}

#[inline]
fn lobe_technique(prepared: &ProjectedTriangle, albedo: f32, barycentrics: Vec2) -> PolygonTechnique {
    PolygonTechnique { density: prepared.density(barycentrics), coefficient: albedo * prepared.area() }
}
