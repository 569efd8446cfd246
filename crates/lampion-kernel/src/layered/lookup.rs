//! The layered BSDF at a hit: its textures and its frames.

use crate::attributes::Interpolator;
use crate::builtin::min;
use crate::geometry::{Attribute, Hit, Quad, clearance};
use crate::layered::{Encounter, FACTOR_MAPS, Finish, LayerMaps, LayeredBsdf};
use crate::material::{MATERIAL_ABSORBS, MATERIAL_LAYERED, MATERIAL_LAYERS_MAPPED};
use crate::math::lerp;
use crate::path::Vertex;
use crate::scene::{NONE, Scene};
use crate::surface::{
    SurfacePoint, bent_normal, mapped_normal, mirrors_inwards, smooth_normal, tangent_frame, textured_reflection,
};
use crate::texture::texture_value;
use crate::vector::{Frame, Vec3, vec2};

impl LayeredBsdf {
    /// Becomes the layers at `vertex`, in the space of its shading frame, or absent if its material has none.
    #[inline]
    pub fn load(&mut self, scene: &Scene, vertex: &Vertex) {
        if scene.features.layers != 0 {
            self.present = false;
            if scene.features.sites != 0 && scene.wave.bounce == 0 {
                return;
            }
            let material = scene.quads.at(vertex.arrival.hit.triangle >> 1_u32).material;
            if scene.materials.at(material).reflection.flags & MATERIAL_LAYERED != 0 {
                look_up_layers(scene, vertex.arrival.hit, vertex.arrival.direction, vertex.surface.frame, self);
            }
        }
    }

    /// Whether to shade with these layers instead of the plain BSDF. It is a constant in scenes without any.
    #[inline]
    pub fn applies(&self, scene: &Scene) -> bool {
        scene.features.layers != 0 && self.present
    }
}

#[cold]
fn look_up_layers(scene: &Scene, hit: Hit, direction: Vec3, shading: Frame, bsdf: &mut LayeredBsdf) {
    let quad = scene.quads.at(hit.triangle >> 1_u32);
    let place = SurfacePoint::new(scene, quad, hit);
    let front = place.normal;
    let point = Interpolator::new(scene, quad.corners, hit.triangle, hit.barycentric);
    let mut plain = scene.materials.at(quad.material).reflection;
    let maps = scene.layers.at(plain.layers).maps;
    let mut finish = scene.layers.at(plain.layers).finish;
    if scene.features.attributes != 0 {
        plain.base_color = finish.base_color;
        plain.metallic = finish.metallic;
        plain.roughness = finish.roughness;
        plain = textured_reflection(scene, quad.material, point, plain);
        finish =
            Finish { base_color: plain.base_color, metallic: plain.metallic, roughness: plain.roughness, ..finish };
        if plain.flags & MATERIAL_LAYERS_MAPPED != 0 {
            apply_layer_maps(scene, maps, point, &mut finish);
        }
    }

    let from_behind = direction.dot(front) > 0.0;
    let side = if from_behind { -1.0_f32 } else { 1.0 };
    let mut coat_normal = smooth_normal(scene, hit, point, front);
    let mut grain = shading.tangent;
    if finish.anisotropy > 0.0 {
        grain = anisotropy_direction(scene, quad, hit, point, coat_normal, maps, &mut finish);
    }
    if scene.features.attributes != 0 && maps.coat_normal != NONE {
        coat_normal = mapped_normal(scene, quad, hit, point, maps.coat_normal, maps.coat_normal_scale, coat_normal);
    }

    let outgoing = shading.to_local(-direction);
    let geometric_normal = shading.to_local(front * side);
    let unbent = shading.to_local(shading.normal);
    let normal = reflecting_normal(unbent, outgoing, geometric_normal);
    let encounter = Encounter {
        outgoing,
        geometric_normal,
        frame: frame_along(normal, shading.to_local(grain)),
        bend: normal - unbent,
        coat_frame: Frame::around(reflecting_normal(shading.to_local(coat_normal * side), outgoing, geometric_normal)),
        from_behind,
    };
    *bsdf = LayeredBsdf::new(finish, encounter);
    bsdf.far_origin = front.mul_add(-side * clearance(front, place.magnitude), place.position);
    // Shadow rays know nothing of absorption.
    if from_behind && plain.flags & MATERIAL_ABSORBS != 0 {
        bsdf.lit = false;
    }
}

#[inline]
fn apply_layer_maps(scene: &Scene, maps: LayerMaps, point: Interpolator, finish: &mut Finish) {
    // One loop, because a GPU's compiler copies the lookup into each place that calls it.
    let mut texels = [Attribute::default(); FACTOR_MAPS];
    for slot in 0..FACTOR_MAPS {
        texels[slot] = texture_value(scene, maps.factors[slot], point);
    }
    let [specular, specular_color, transmission, sheen_color, sheen_roughness, coat, coat_roughness, film, thickness] =
        texels;
    finish.specular *= specular.w;
    finish.specular_color = finish.specular_color * specular_color.xyz;
    if maps.has_glossiness != 0 {
        finish.roughness = 1.0 - (1.0 - finish.roughness) * specular_color.w;
    }
    finish.transmission = min(finish.transmission * transmission.xyz.x, 1.0);
    finish.sheen_color = finish.sheen_color * sheen_color.xyz;
    finish.sheen_roughness *= sheen_roughness.w;
    finish.coat = min(finish.coat * coat.xyz.x, 1.0);
    finish.coat_roughness *= coat_roughness.xyz.y;
    finish.film = min(finish.film * film.xyz.x, 1.0);
    finish.film_thickness = lerp(maps.least_film_thickness, finish.film_thickness, thickness.xyz.y);
}

/// The direction in the world along which the facets are rougher. Its texture also scales the strength in `finish`.
#[inline]
fn anisotropy_direction(
    scene: &Scene,
    quad: Quad,
    hit: Hit,
    point: Interpolator,
    normal: Vec3,
    maps: LayerMaps,
    finish: &mut Finish,
) -> Vec3 {
    let mut turn = maps.anisotropy_turn;
    let mut chart = scene.materials.at(quad.material).maps.normal;
    if scene.features.attributes != 0 && maps.anisotropy != NONE {
        let texel = texture_value(scene, maps.anisotropy, point).xyz;
        let stored = vec2(texel.x, texel.y).mul_add(2.0, vec2(-1.0, -1.0));
        turn = turn.mul_add(stored.x, vec2(-turn.y, turn.x) * stored.y);
        finish.anisotropy *= texel.z;
        chart = if chart == NONE { maps.anisotropy } else { chart };
    }
    let uv_set = if chart == NONE { 0 } else { scene.textures.at(chart).uv_set };
    let frame = tangent_frame(scene, quad, hit, point, uv_set, normal);
    frame.tangent.mul_add(turn.x, frame.bitangent * turn.y)
}

/// The frame around `normal` whose tangent is nearest to `grain`.
#[inline]
fn frame_along(normal: Vec3, grain: Vec3) -> Frame {
    let across = normal.cross(grain);
    let bitangent = if across.dot(across) > 1.0e-8 { across.normalize() } else { Frame::around(normal).bitangent };
    Frame { tangent: bitangent.cross(normal), bitangent, normal }
}

/// The shading `normal`, bent if it must be. Without this, glass has black rims.
fn reflecting_normal(normal: Vec3, outgoing: Vec3, geometric_normal: Vec3) -> Vec3 {
    let mut reflecting = normal;
    if mirrors_inwards(normal, outgoing, geometric_normal) {
        reflecting = bent_normal(normal, outgoing, geometric_normal);
    }
    reflecting
}
