//! The surface at a hit: where rays leave from, and how it reflects.

use crate::attributes::Interpolator;
use crate::bsdf::{Bsdf, MIRROR_ALPHA};
use crate::builtin::min;
use crate::geometry::{HAS_NORMALS, HAS_TANGENTS, Hit, Quad, Triangle, clearance};
use crate::material::{MATERIAL_LAYERED, MATERIAL_MAPPED, Reflection};
use crate::math::{TINY, safe_sqrt, square};
use crate::scene::{NONE, Scene};
use crate::texture::texture_value;
use crate::vector::{Frame, Vec3};

/// The geometry at a hit, in the world.
#[derive(Clone, Copy, Debug)]
pub struct SurfacePoint {
    /// The point, as near to the triangle as rounding allows.
    pub position: Vec3,
    /// The unit normal of the triangle's front.
    pub normal: Vec3,
    /// The triangle's area.
    pub area: f32,
    /// Bounds the coordinates that were rounded on the way.
    pub magnitude: Vec3,
}

impl SurfacePoint {
    /// The point of `hit`, which lies on `quad`.
    #[inline]
    pub fn new(scene: &Scene, quad: Quad, hit: Hit) -> Self {
        let triangle = quad.half(hit.triangle & 1 != 0);
        let mut area_normal = triangle.area_normal();
        let mut length = area_normal.length();
        let mut magnitude = triangle.magnitude();
        let mut position = triangle.point(triangle.clear_of_edges(hit.barycentric, magnitude.max_component(), length));
        if scene.features.instances != 0 && hit.instance != 0 {
            let to_world = scene.instances.at(hit.instance).to_world;
            let to_object = scene.instances.at(hit.instance).to_object;
            magnitude = instanced_magnitude(scene, hit.instance, magnitude);
            area_normal = to_object.transposed(area_normal) * to_world.x.dot(to_world.y.cross(to_world.z)).abs();
            length = area_normal.length();
            let shape = Triangle {
                a: Vec3::ZERO,
                b: to_world.vector(triangle.b - triangle.a),
                c: to_world.vector(triangle.c - triangle.a),
            };
            position = to_world.point(triangle.point(shape.clear_of_edges(
                hit.barycentric,
                magnitude.max_component(),
                length,
            )));
        }
        Self { position, normal: area_normal * (1.0 / length), area: 0.5 * length, magnitude }
    }
}

/// Bounds the coordinates rounded in placing an instance's point in the world, and a ray from there back in the
/// instance, whose own coordinates reach `magnitude`.
#[inline]
pub fn instanced_magnitude(scene: &Scene, instance: u32, magnitude: Vec3) -> Vec3 {
    scene.instances.at(instance).to_world.magnitude(Vec3::splat(2.0 * magnitude.max_component()))
}

/// A surface as an arriving ray finds it. Normals face that ray.
#[derive(Clone, Copy, Debug)]
pub struct Surface {
    /// Where reflected rays start, just clear of the triangle.
    pub origin: Vec3,
    /// The triangle's unit normal. No light passes through the triangle, whatever the shading normal says.
    pub geometric_normal: Vec3,
    /// The shading frame.
    pub frame: Frame,
    /// The BSDF, in that frame.
    pub bsdf: Bsdf,
}

impl Surface {
    /// The surface that a ray with the unit `direction` finds at `hit`.
    pub fn new(scene: &Scene, hit: Hit, direction: Vec3) -> Self {
        let quad = scene.quads.at(hit.triangle >> 1_u32);
        let point = SurfacePoint::new(scene, quad, hit);
        let mut reflection = scene.materials.at(quad.material).reflection;
        let side = if direction.dot(point.normal) > 0.0 { -1.0_f32 } else { 1.0 };
        let geometric_normal = point.normal * side;
        let mut normal = geometric_normal;
        let mut diffuse_normal = geometric_normal;
        let mut bent = false;
        if scene.features.attributes != 0 && (quad.corners != NONE || reflection.flags & MATERIAL_MAPPED != 0) {
            diffuse_normal = apply_attributes(scene, quad, hit, point.normal, &mut reflection) * side;
            normal = diffuse_normal;
            // Layers bend their own frames. Rough plain materials keep theirs, as the frozen samplers have them.
            bent = reflection.flags & MATERIAL_LAYERED == 0
                && reflection.metallic + reflection.specular > 0.0
                && square(reflection.roughness) < MIRROR_ALPHA
                && mirrors_inwards(normal, -direction, geometric_normal);
            if bent {
                normal = bent_normal(normal, -direction, geometric_normal);
            }
        }
        let frame = Frame::around(normal);
        let mut bsdf = Bsdf::new(reflection, frame.to_local(-direction));
        if bent {
            bsdf.diffuse_normal = frame.to_local(diffuse_normal);
        }
        Self {
            origin: geometric_normal.mul_add(clearance(point.normal, point.magnitude), point.position),
            geometric_normal,
            frame,
            bsdf,
        }
    }
}

/// The least cosine at which a mirror ray should leave a triangle that is seen with this one.
#[inline]
fn least_departure(view_cosine: f32) -> f32 {
    min(0.9 * view_cosine, 0.01)
}

/// Whether the shading `normal` faces away from `outgoing`, or mirrors it into the triangle, which would look black.
#[inline]
pub fn mirrors_inwards(normal: Vec3, outgoing: Vec3, geometric_normal: Vec3) -> bool {
    let facing = normal.dot(outgoing);
    let height = outgoing.dot(geometric_normal);
    facing <= 0.0 || (2.0 * facing).mul_add(normal.dot(geometric_normal), -height) < least_departure(height)
}

/// A `normal` that [`mirrors_inwards`], turned towards the triangle's until the mirror ray just leaves.
///
/// It lies between the two, so its hemisphere holds every direction that is above both.
#[cold]
pub fn bent_normal(normal: Vec3, outgoing: Vec3, geometric_normal: Vec3) -> Vec3 {
    let across = unit_or(geometric_normal.mul_add(-normal.dot(geometric_normal), normal), Vec3::ZERO);
    let x = outgoing.dot(across);
    let z = outgoing.dot(geometric_normal);
    // At a tilt of θ, the mirror ray's cosine is x sin 2θ + z cos 2θ. Solve for 2θ, and halve it.
    let least = least_departure(z);
    let length_squared = square(x) + square(z);
    let level = safe_sqrt(length_squared - square(least));
    let sine = x * least + z * level;
    let cosine = z * least - x * level;
    unit_or(across.mul_add(sine, geometric_normal * (length_squared + cosine)), geometric_normal)
}

/// Applies vertex colours and textures to `reflection`, and returns the shading normal of the front.
#[inline(never)]
fn apply_attributes(scene: &Scene, quad: Quad, hit: Hit, front: Vec3, reflection: &mut Reflection) -> Vec3 {
    let point = Interpolator::new(scene, quad.corners, hit.triangle, hit.barycentric);
    *reflection = textured_reflection(scene, quad.material, point, *reflection);
    let mut normal = smooth_normal(scene, hit, point, front);
    if reflection.flags & MATERIAL_MAPPED != 0 {
        let maps = scene.materials.at(quad.material).maps;
        if maps.normal != NONE {
            normal = mapped_normal(scene, quad, hit, point, maps.normal, maps.normal_scale, normal);
        }
    }
    normal
}

/// The `factors` of the material with this index, times the vertex colour and the textures at `point`.
#[inline]
pub fn textured_reflection(scene: &Scene, material: u32, point: Interpolator, factors: Reflection) -> Reflection {
    let mut reflection = Reflection { base_color: factors.base_color * point.color(scene).xyz, ..factors };
    if reflection.flags & MATERIAL_MAPPED != 0 {
        let maps = scene.materials.at(material).maps;
        reflection.base_color = reflection.base_color * texture_value(scene, maps.base_color, point).xyz;
        let texel = texture_value(scene, maps.metallic_roughness, point).xyz;
        reflection.roughness *= texel.y;
        reflection.metallic = min(reflection.metallic * texel.z, 1.0);
    }
    reflection
}

/// The interpolated unit normal on the side of the triangle's own, `front`.
#[inline]
pub fn smooth_normal(scene: &Scene, hit: Hit, point: Interpolator, front: Vec3) -> Vec3 {
    let mut normal = front;
    if point.has(HAS_NORMALS) {
        let mut smooth = point.attribute(scene, HAS_NORMALS).xyz;
        if scene.features.instances != 0 && hit.instance != 0 {
            smooth = scene.instances.at(hit.instance).to_object.transposed(smooth);
        }
        normal = unit_or(if smooth.dot(front) < 0.0 { -smooth } else { smooth }, front);
    }
    normal
}

/// `normal` turned by the normal map with this index, whose x and y are multiplied by `scale`.
pub fn mapped_normal(
    scene: &Scene,
    quad: Quad,
    hit: Hit,
    point: Interpolator,
    map: u32,
    scale: f32,
    normal: Vec3,
) -> Vec3 {
    let unit = tangent_frame(scene, quad, hit, point, scene.textures.at(map).uv_set, normal);
    let frame = Frame { tangent: unit.tangent * scale, bitangent: unit.bitangent * scale, normal };
    unit_or(frame.to_world(texture_value(scene, map, point).xyz.mul_add(2.0, -Vec3::ONE)), normal)
}

/// The mesh's tangent space around `normal`, which may be left-handed. Where it has none, the first two axes are zero.
pub fn tangent_frame(scene: &Scene, quad: Quad, hit: Hit, point: Interpolator, uv_set: u32, normal: Vec3) -> Frame {
    let triangle = quad.half(hit.triangle & 1 != 0);
    let mut tangent = triangle.b - triangle.a;
    let mut handedness = 1.0_f32;
    if point.has(HAS_TANGENTS) {
        let stored = point.attribute(scene, HAS_TANGENTS);
        tangent = stored.xyz;
        handedness = handedness.copysign(stored.w);
    } else {
        // The direction of growing u. The map's y points up the image, against v.
        let uvs = point.corner_uvs(scene, uv_set);
        let first = uvs[1] - uvs[0];
        let second = uvs[2] - uvs[0];
        handedness = handedness.copysign(second.cross(first));
        tangent = ((triangle.c - triangle.a) * first.y - tangent * second.y) * handedness;
    }
    if scene.features.instances != 0 && hit.instance != 0 {
        tangent = scene.instances.at(hit.instance).to_world.vector(tangent);
        handedness *= scene.instances.at(hit.instance).handedness;
    }
    let across = unit_or(normal.mul_add(-normal.dot(tangent), tangent), Vec3::ZERO);
    Frame { tangent: across, bitangent: normal.cross(across) * handedness, normal }
}

/// The unit vector along `vector`, or `fallback` if it has no direction.
#[inline]
pub fn unit_or(vector: Vec3, fallback: Vec3) -> Vec3 {
    if vector.dot(vector) > TINY { vector.normalize() } else { fallback }
}
