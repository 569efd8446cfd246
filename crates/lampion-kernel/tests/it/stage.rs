//! One point of a floor under some lamps, shaded by the kernel's own stages.

use glam::Vec3 as Vector;
use lampion_kernel::geometry::Ray;
use lampion_kernel::light::learned::Lesson;
use lampion_kernel::math::HUGE;
use lampion_kernel::path::{Arrival, Path, ShadeKind, ShadowRay, Sighting, Sink, arrive, gather_emission, scatter};
use lampion_kernel::scene::{Job, NONE, Scene, Wave};
use lampion_kernel::traversal::trace;
use lampion_kernel::vector::{Rgb, Vec3};
use lampion_scene::Material;
use lampion_scene::prepare::{PowerTable, Prepared, to_kernel};

/// An emissive parallelogram with the corners `centre ± u ± v`, facing along `u × v`.
#[derive(Clone)]
pub struct Lamp {
    pub material: Material,
    pub centre: Vector,
    pub u: Vector,
    pub v: Vector,
}

impl Lamp {
    /// A white square that faces down.
    pub fn overhead(radiance: f32, centre: [f32; 3], half_side: f32) -> Self {
        let material = Material::emitter(Vector::splat(radiance));
        Self { material, centre: centre.into(), u: half_side * Vector::Y, v: half_side * Vector::X }
    }

    pub fn turned_over(self) -> Self {
        Self { u: self.v, v: self.u, ..self }
    }
}

/// The origin of the plane `z = 0`, seen from `(0.6, 0, 0.8)`.
pub struct Stage {
    prepared: Prepared,
    power: PowerTable,
    pub job: Job,
}

impl Stage {
    pub fn new(floor: Material, lamps: &[Lamp]) -> Self {
        Self::with_normal(floor, lamps, None)
    }

    /// The same with a shading normal on the floor.
    pub fn with_normal(floor: Material, lamps: &[Lamp], normal: Option<Vector>) -> Self {
        let mut scene = lampion_scene::Scene::default();
        let floor = scene.add_material(floor);
        scene.add_quad(floor, Vector::new(0.001, 0.0, 0.0), 0.01 * Vector::X, 0.01 * Vector::Y);
        scene.meshes[0].normals = normal.map_or_else(Vec::new, |normal| vec![normal; 4]);
        for lamp in lamps {
            let material = scene.add_material(lamp.material.clone());
            scene.add_quad(material, lamp.centre, lamp.u, lamp.v);
        }
        let prepared = Prepared::new(&scene, 4).unwrap();
        let power = PowerTable::new(&prepared);
        let job = Job {
            secondary_range: HUGE,
            depth: 1,
            roulette_start: 1,
            emissive_instance_count: prepared.emissive_instance_count(),
            power_total: power.total(),
            ..Job::default()
        };
        Self { prepared, power, job }
    }

    /// Runs `body` on the kernel's view of the stage, for one sample of one sampler.
    pub fn with<T>(&self, sampler: u32, sample: u32, body: impl FnOnce(&Scene) -> T) -> T {
        let (features, wave) = (self.prepared.features(sampler), Wave { first_sample: sample, ..Wave::default() });
        let mut scene = self.prepared.view(&features, &self.job, &wave);
        self.power.lend(&mut scene);
        body(&scene)
    }
}

/// The camera ray's arrival at the floor.
pub fn floor_arrival(scene: &Scene) -> Arrival {
    let direction = to_kernel([-0.6, 0.0, -0.8]);
    let hit = trace(scene, Ray::new(direction * -0.005, direction, 1.0), false).hit;
    Arrival { hit, direction, throughput: Rgb::ONE, ..Arrival::default() }
}

/// One sample of the direct light, from both light and BSDF sampling.
pub fn direct_light(scene: &Scene) -> Rgb {
    let mut queues = Queues::default();
    scatter(scene, floor_arrival(scene), &mut Default::default(), &mut queues);
    let clear = queues.shadow_rays.iter().filter(|shadow| trace(scene, shadow.ray, true).hit.triangle == NONE);
    queues.deposited = clear.fold(Rgb::ZERO, |sum, shadow| sum + shadow.value);
    let next = Scene { wave: &Wave { bounce: 1, ..*scene.wave }, ..*scene };
    if let Some(path) = queues.path {
        arrive(&next, path, trace(scene, path.ray(), false).hit, &mut queues);
    }
    if let Some(sighting) = queues.sighting {
        gather_emission(&next, sighting, &mut queues);
    }
    queues.deposited
}

/// What the stages hand on for one path.
#[derive(Default)]
pub struct Queues {
    pub shadow_rays: Vec<ShadowRay>,
    path: Option<Path>,
    sighting: Option<Sighting>,
    deposited: Vec3,
}

impl Sink for Queues {
    fn extend(&mut self, path: Path) {
        self.path = Some(path);
    }

    fn sight(&mut self, sighting: Sighting) {
        self.sighting = Some(sighting);
    }

    fn shade(&mut self, _: Arrival, _: ShadeKind) {}

    fn connect(&mut self, shadow: ShadowRay) {
        self.shadow_rays.push(shadow);
    }

    fn teach(&mut self, _: Ray, _: Lesson) {}

    fn deposit(&mut self, _: u32, value: Rgb) {
        self.deposited = self.deposited + value;
    }
}
