//! A scattering vertex, and the path that leaves it.

use crate::bsdf::{BsdfSample, DELTA_DENSITY};
use crate::builtin::{max, min, mul_high};
use crate::geometry::Ray;
use crate::layered::LayeredBsdf;
use crate::light::sample::power_heuristic;
use crate::math::INV_PI;
use crate::path::{Arrival, Path, Sink, site_or_surface};
use crate::random::{PICTURE_STREAM, PILOT_STREAM, Random, mix_bits};
use crate::scene::Scene;
use crate::surface::Surface;
use crate::vector::{Rgb, Vec3};

/// Everything that light sampling needs at a surface.
#[derive(Clone, Copy, Debug)]
pub struct Vertex {
    /// How the path got here.
    pub arrival: Arrival,
    /// The surface.
    pub surface: Surface,
    /// What light that leaves towards the viewer is multiplied by.
    pub throughput: Rgb,
    /// The path's random numbers.
    pub random: Random,
    /// How often the path scattered before.
    pub bounce: u32,
    /// Where light samples deposit.
    pub light_target: u32,
    /// How far rays go from here.
    pub reach: f32,
}

impl Vertex {
    /// The vertex of `arrival`, after `bounce` earlier ones. It is the same at both MIS sites, bit for bit.
    #[inline]
    pub fn new(scene: &Scene, arrival: Arrival, bounce: u32) -> Self {
        Self {
            arrival,
            surface: if scene.features.sites != 0 {
                site_or_surface(scene, arrival.hit, arrival.direction)
            } else {
                Surface::new(scene, arrival.hit, arrival.direction)
            },
            throughput: arrival.throughput,
            random: path_random(scene, arrival.slot, bounce),
            bounce,
            light_target: scene.wave.target(arrival.slot, bounce + 1),
            reach: scene.job.secondary_range,
        }
    }
}

/// The random numbers of the path in `slot`. Once it has branched, each branch counts as a sample of its own.
#[inline]
pub fn path_random(scene: &Scene, slot: u32, bounce: u32) -> Random {
    let bits = scene.wave.sample_bits + scene.wave.branch_bits;
    let branch = (scene.wave.first_sample << scene.wave.branch_bits) + (slot & ((1_u32 << bits) - 1));
    let mut pixel = scene.wave.first_pixel + (slot >> bits);
    if scene.features.crop != 0 && scene.wave.pilot_pixels == 0 {
        pixel = scene.job.crop.place(pixel);
    }
    Random {
        seed: scene.job.seed,
        pixel,
        sample: if bounce == 0 { branch >> scene.wave.branch_bits } else { branch },
        stream: if scene.wave.pilot_pixels == 0 { PICTURE_STREAM } else { PILOT_STREAM },
    }
}

/// The pixel of the picture that a path starts in. A pilot's pixels each stand for an equal run of the picture's.
#[inline]
pub fn picture_pixel(scene: &Scene, random: Random) -> u32 {
    if scene.wave.pilot_pixels == 0 {
        return random.pixel;
    }
    let run = u32::MAX / scene.wave.pilot_pixels;
    let place = random.pixel * run + mul_high(mix_bits(mix_bits(random.pixel) ^ random.sample), run);
    mul_high(place, scene.job.camera.width * scene.job.camera.height)
}

/// The chance that samplers 1 to 3 let a path with this throughput go on.
#[inline]
pub fn roulette_survival(throughput: Rgb) -> f32 {
    min(throughput.max_component(), 0.95)
}

/// How a BSDF sample was taken.
#[derive(Clone, Copy, Debug)]
pub struct Continuation {
    /// Which of the vertex's BSDF samples it is.
    pub branch: u32,
    /// The expected number of BSDF samples at the vertex.
    pub rate: f32,
    /// The number that MIS reckons with.
    pub mis_rate: f32,
    /// The expected number of light samples on the environment.
    pub environment_rate: f32,
}

/// The ray that leaves `vertex` in a direction of its shading frame, unless it runs into a surface that is not layered.
#[inline]
pub fn departure(scene: &Scene, vertex: &Vertex, layers: &LayeredBsdf, incoming: Vec3) -> Option<Ray> {
    let direction = vertex.surface.frame.to_world(incoming).normalize();
    let mut origin = vertex.surface.origin;
    let mut leaves = direction.dot(vertex.surface.geometric_normal) > 0.0;
    if layers.applies(scene) && !leaves {
        origin = layers.far_origin;
        leaves = true;
    }
    if leaves { Some(Ray::new(origin, direction, vertex.reach)) } else { None }
}

/// Queues the path that leaves `vertex` along `sample`, unless it is black or has no [`departure`].
#[inline]
pub fn continue_path(
    scene: &Scene,
    vertex: &Vertex,
    layers: &LayeredBsdf,
    sample: BsdfSample,
    continuation: Continuation,
    out: &mut impl Sink,
) {
    let throughput = vertex.throughput * sample.weight * (1.0 / continuation.rate);
    if let Some(ray) = departure(scene, vertex, layers, sample.incoming)
        && !throughput.is_zero()
    {
        let density =
            if sample.density < DELTA_DENSITY { sample.density * continuation.mis_rate } else { DELTA_DENSITY };
        out.extend(Path {
            origin: ray.origin,
            slot: vertex.arrival.slot + continuation.branch,
            direction: ray.direction,
            density,
            throughput,
            environment_weight: if scene.features.environment_map != 0 {
                continuation.environment_rate
            } else {
                power_heuristic(density, continuation.environment_rate * max(sample.incoming.z, 0.0) * INV_PI)
            },
            previous_hit: vertex.arrival.hit,
            previous_direction: vertex.arrival.direction,
            reach: ray.reach,
        });
    }
}
