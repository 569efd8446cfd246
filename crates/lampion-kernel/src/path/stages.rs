//! The stages of a path.

use crate::bsdf::DELTA_DENSITY;
use crate::geometry::{Hit, Ray};
use crate::layered::{LayeredBsdf, light_through, passage_to};
use crate::light::adaptive::{adaptive_density, scatter_adaptively};
use crate::light::category::{category_density, scatter_by_category};
use crate::light::emitter::{EmitterHit, emission_towards};
use crate::light::environment::evaluate_environment_map;
use crate::light::sample::power_heuristic;
use crate::material::{MATERIAL_EMITS, MATERIAL_GLOSSY, MATERIAL_LAYERED, MATERIAL_SCATTERS};
use crate::optics::{filter_offset, filter_weight};
use crate::path::{
    Arrival, Path, ShadeKind, Sighting, Sink, Vertex, deposit_guides, emitter_plane, environment_plane, omits_light,
    path_random, picture_pixel, place_on_site,
};
use crate::random::{LENS_STREAM, Random, unit_point};
use crate::scene::{ADAPTIVE, NONE, Scene};
use crate::surface::SurfacePoint;
use crate::vector::{Rgb, Vec2};

/// Starts the wave's sample with this index at the camera.
pub fn start_path(scene: &Scene, sample: u32, out: &mut impl Sink) {
    let slot = sample << scene.wave.branch_bits;
    let ray = primary_ray(scene, path_random(scene, slot, 0));
    out.extend(Path {
        origin: ray.origin,
        slot,
        direction: ray.direction,
        density: DELTA_DENSITY,
        throughput: Rgb::ONE,
        environment_weight: 1.0,
        previous_hit: Hit::nowhere(),
        previous_direction: ray.direction,
        // A site needs no ray, but only `arrive` may queue an arrival.
        reach: if scene.features.sites != 0 { 0.0 } else { ray.reach },
    });
}

/// The camera's ray for a sample, by its dimensions 0 and 1.
#[inline]
pub fn primary_ray(scene: &Scene, random: Random) -> Ray {
    let camera = scene.job.camera;
    let corner = camera.pixel_corner(picture_pixel(scene, random));
    let jitter = camera_point(scene, random);
    let mut ray = camera.ray(corner + jitter);
    if scene.features.optics != 0 {
        ray = camera.ray(corner + filter_offset(scene, jitter));
        ray = scene.job.lens.refocus(camera, ray, camera_point(scene, Random { stream: LENS_STREAM, ..random }));
    }
    ray
}

/// What the wave's sample with this index counts under the pixel filter. It is negative in a negative lobe.
#[inline]
pub fn sample_weight(scene: &Scene, sample: u32) -> f32 {
    if scene.features.optics == 0 {
        return 1.0;
    }
    filter_weight(scene, camera_point(scene, path_random(scene, sample << scene.wave.branch_bits, 0)))
}

/// The point of the unit square that is in the camera's dimensions of `random`.
#[inline]
fn camera_point(scene: &Scene, random: Random) -> Vec2 {
    if scene.features.sampler == ADAPTIVE {
        let point = random.sobol(0).point();
        unit_point(point[0], point[1])
    } else {
        let words = random.block(0);
        unit_point(words[0], words[1])
    }
}

/// Sends a traced path on to the stages that its hit calls for.
pub fn arrive(scene: &Scene, path: Path, hit: Hit, out: &mut impl Sink) {
    if scene.features.sites != 0 && scene.wave.bounce == 0 {
        let random = path_random(scene, path.slot, 0);
        let place = place_on_site(scene, picture_pixel(scene, random), camera_point(scene, random));
        let arrival =
            Arrival { hit: place, direction: path.direction, slot: path.slot, throughput: Rgb::ONE, padding: 0 };
        out.shade(arrival, ShadeKind::Diffuse);
        return;
    }
    let gathering = scene.wave.pilot_pixels == 0 && !omits_light(scene, scene.wave.bounce);
    if hit.triangle == NONE {
        if gathering && !scene.job.environment.is_zero() {
            let value = if scene.features.environment_map != 0 {
                evaluate_environment_map(scene, path.direction).weighted(path.density, path.environment_weight)
                    * path.throughput
            } else {
                scene.job.environment * path.throughput * path.environment_weight
            };
            out.deposit(environment_plane(scene) + scene.wave.target(path.slot, scene.wave.bounce), value);
        }
        return;
    }
    if scene.features.guides != 0 && scene.wave.bounce == 0 && gathering {
        deposit_guides(scene, path.slot, path.direction, hit, out);
    }
    let mut flags = scene.materials.at(scene.quads.at(hit.triangle >> 1_u32).material).reflection.flags;
    let mut throughput = path.throughput;
    if scene.features.interiors != 0 {
        let passage = passage_to(scene, path.ray(), path.previous_hit, hit);
        throughput = throughput * passage.transmittance;
        if passage.ends_black {
            flags &= !MATERIAL_SCATTERS;
        }
    }
    if gathering && flags & MATERIAL_EMITS != 0 {
        out.sight(Sighting { path, hit });
    }
    if scene.wave.bounce < scene.job.depth && flags & MATERIAL_SCATTERS != 0 {
        let arrival = Arrival { hit, direction: path.direction, slot: path.slot, throughput, padding: 0 };
        let plain = if flags & MATERIAL_GLOSSY != 0 { ShadeKind::Glossy } else { ShadeKind::Diffuse };
        out.shade(arrival, if flags & MATERIAL_LAYERED != 0 { ShadeKind::Layered } else { plain });
    }
}

/// Deposits what a path sees of an emitter, weighted against light sampling at its last vertex.
pub fn gather_emission(scene: &Scene, sighting: Sighting, out: &mut impl Sink) {
    let path = sighting.path;
    let hit = sighting.hit;
    let quad = scene.quads.at(hit.triangle >> 1_u32);
    let point = SurfacePoint::new(scene, quad, hit);
    let mut value = emission_towards(scene, quad, hit, -path.direction.dot(point.normal)) * path.throughput;
    if scene.features.interiors != 0 {
        value = value * passage_to(scene, path.ray(), path.previous_hit, hit).transmittance;
    }
    if path.density < DELTA_DENSITY && !value.is_zero() {
        let offset = point.position - path.origin;
        let found = EmitterHit::new(scene, quad, hit, point, path.direction, offset.dot(offset));
        let arrival = Arrival {
            hit: path.previous_hit,
            direction: path.previous_direction,
            slot: path.slot,
            throughput: Rgb::ONE,
            padding: 0,
        };
        let vertex = Vertex::new(scene, arrival, scene.wave.bounce - 1);
        let light_density = if scene.features.sampler == ADAPTIVE {
            adaptive_density(scene, &vertex, found)
        } else {
            category_density(scene, &vertex, found)
        };
        value = value * power_heuristic(path.density, light_density);
    }
    out.deposit(emitter_plane(scene, hit) + scene.wave.target(path.slot, scene.wave.bounce), value);
}

/// Samples lights and the BSDF where a path has arrived.
///
/// `layers` is scratch space, whatever it holds. The caller keeps it because clearing it here would slow every scene.
pub fn scatter(scene: &Scene, arrival: Arrival, layers: &mut LayeredBsdf, out: &mut impl Sink) {
    let vertex = Vertex::new(scene, arrival, scene.wave.bounce);
    layers.load(scene, &vertex);
    if layers.applies(scene)
        && scene.job.light_count != 0
        && scene.wave.pilot_pixels == 0
        && let Some(shadow) = light_through(scene, &vertex, layers)
    {
        out.connect(shadow);
    }
    if scene.features.sampler == ADAPTIVE {
        scatter_adaptively(scene, &vertex, layers, out);
    } else {
        scatter_by_category(scene, &vertex, layers, out);
    }
}
