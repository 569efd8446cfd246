//! Readies a scene's buffers for a render, and runs the path integrator or a graph on any back end.

mod baking;
mod passes;
mod preview;

use std::ops::ControlFlow;
use std::time::Duration;

use glam::{Mat3, Vec3};
use lampion_kernel::builtin::Buffer;
use lampion_kernel::geometry::Ray;
use lampion_kernel::intersection::Crossing;
use lampion_kernel::optics::FilterSpan;
use lampion_kernel::scene::{self as kernel, Features, Job, NONE, Wave};
use lampion_scene::prepare::{
    GraphTables, LightTree, PowerTable, Prepared, PreparedEnvironment, Sky, filter_spans, to_kernel,
};
use lampion_scene::{Camera, Filter, Scene};

use self::passes::KernelPasses;
pub use self::preview::{Frame, Preview};
use crate::backend::{self, Backend, Change};
use crate::bake::Sites;
use crate::job::job;
use crate::learner::Learner;
use crate::schedule;
use crate::{Control, Device, Error, Film, Identity, LightGroup, LightSampling, Progress, Result, Settings, Traversal};

/// A scene that is built for a device, and can be rendered with any settings.
pub struct Renderer {
    backend: Box<dyn Backend>,
    traversal: Traversal,
    buffers: Buffers,
    camera: Option<Camera>,
    environment: Vec3,
    /// As [`Scene::digests`] gives them.
    digests: [u128; 2],
    notes: Vec<String>,
}

/// Everything that the kernel reads.
struct Buffers {
    prepared: Prepared,
    environment_map: Option<PreparedEnvironment>,
    /// The last filter that was tabulated.
    filter: Option<(Filter, Vec<FilterSpan>)>,
    lights: Lights,
    /// The last table of light groups.
    light_groups: Vec<u32>,
    learner: Learner,
    /// Where paths start, during a bake.
    sites: Option<Sites>,
}

/// What the last render picked its lights from.
enum Lights {
    None,
    /// With the mode, which decides whether the LTC table is lent and uploaded with it.
    Power(PowerTable, LightSampling),
    /// With the environment that it includes.
    Tree(LightTree, Sky),
    /// With both.
    Graph(GraphTables, LightSampling, Sky),
}

impl Buffers {
    /// The emissive triangles and the punctual lights.
    fn all_lights(&self) -> u32 {
        self.prepared.emitter_count() + self.prepared.light_count()
    }

    fn view<'a>(&'a self, features: &'a Features, job: &'a Job, wave: &'a Wave) -> kernel::Scene<'a> {
        let mut scene = self.prepared.view(features, job, wave);
        match &self.lights {
            Lights::None => {}
            Lights::Power(table, _) => table.lend(&mut scene),
            Lights::Tree(tree, _) => tree.lend(&mut scene),
            Lights::Graph(tables, ..) => tables.lend(&mut scene),
        }
        if let Some(map) = &self.environment_map {
            map.lend(&mut scene);
        }
        if let Some((_, spans)) = &self.filter {
            scene.filter_spans = Buffer(spans);
        }
        scene.light_groups = Buffer(&self.light_groups);
        self.learner.lend(&mut scene);
        if let Some(sites) = &self.sites {
            sites.lend(&mut scene);
        }
        scene
    }
}

impl Renderer {
    /// Builds `scene` for `device`. Work on the CPU runs on the current rayon pool.
    pub fn new(scene: &Scene, device: Device) -> Result<Self> {
        Self::with_traversal(scene, device, Traversal::default())
    }

    /// Like [`Renderer::new`], with a choice of how rays find their hits.
    pub fn with_traversal(scene: &Scene, device: Device, traversal: Traversal) -> Result<Self> {
        let (opened, digests) = rayon::join(|| backend::open(scene, device, traversal), || scene.digests());
        Ok(Self { traversal, ..Self::on(opened?, scene, digests)? })
    }

    pub(crate) fn on(
        (backend, prepared): (Box<dyn Backend>, Prepared),
        scene: &Scene,
        digests: [u128; 2],
    ) -> Result<Self> {
        let environment_map = scene.environment_map.as_ref().map(PreparedEnvironment::new).transpose()?;
        let buffers = Buffers {
            prepared,
            environment_map,
            filter: None,
            lights: Lights::None,
            light_groups: Vec::new(),
            learner: Learner::new(),
            sites: None,
        };
        Ok(Self {
            backend,
            traversal: Traversal::default(),
            buffers,
            camera: scene.cameras.first().cloned(),
            environment: scene.environment,
            digests,
            notes: scene.notes.clone(),
        })
    }

    /// Becomes a renderer of `scene`. If only the numbers of materials and lights have changed, the BVH stays, and
    /// so do the shaders that have been compiled.
    pub fn update(&mut self, scene: &Scene) -> Result<()> {
        let digests = scene.digests();
        let environment_map = scene.environment_map.as_ref().map(PreparedEnvironment::new).transpose()?;
        if digests[0] != self.digests[0] || !self.buffers.prepared.relight(scene)? {
            let opened = backend::open(scene, self.device(), self.traversal)?;
            *self = Self { traversal: self.traversal, ..Self::on(opened, scene, digests)? };
            return Ok(());
        }
        (self.buffers.environment_map, self.buffers.lights) = (environment_map, Lights::None);
        (self.camera, self.environment) = (scene.cameras.first().cloned(), scene.environment);
        (self.digests, self.notes) = (digests, scene.notes.clone());
        Ok(())
    }

    /// The device in use; never [`Device::Auto`].
    pub fn device(&self) -> Device {
        self.backend.device()
    }

    /// The adapter's or the instruction set's name.
    pub fn device_name(&self) -> String {
        self.backend.name()
    }

    /// The first crossing of each ray with the scene.
    pub fn trace(&mut self, rays: &[Ray]) -> Result<Vec<Crossing>> {
        let (features, job, wave) = (self.features(0), Job::default(), Wave::default());
        let scene = self.buffers.view(&features, &job, &wave);
        self.backend.load(&scene, Change::Everything)?;
        self.backend.trace(&scene, rays)
    }

    /// Renders all the samples of `settings`.
    pub fn render(&mut self, settings: &Settings) -> Result<Film> {
        self.render_with(settings, |_| ControlFlow::Continue(()))
    }

    /// Like [`Renderer::render`], and calls `progress` between passes. A break returns the samples so far.
    pub fn render_with(
        &mut self,
        settings: &Settings,
        progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Film> {
        self.render_within(settings, None, progress)
    }

    /// Like [`Renderer::render_with`], but stops at the whole number of samples, at least one, that comes nearest to
    /// `time_limit`.
    pub fn render_within(
        &mut self,
        settings: &Settings,
        time_limit: Option<Duration>,
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Film> {
        let mut film = self.blank_film(settings)?;
        self.expose(&mut film, Control { time_limit, progress: Some(&mut progress), ..Control::default() })?;
        Ok(film)
    }

    /// A film without samples, for [`Film::resume`] and [`Renderer::expose`].
    pub fn blank_film(&self, settings: &Settings) -> Result<Film> {
        Film::new(settings, self.identity(settings)?)
    }

    /// Renders the samples of its settings that `film` lacks, until `control` ends it. After an error, only the last
    /// checkpoint is of use.
    pub fn expose(&mut self, film: &mut Film, control: Control) -> Result<()> {
        self.identity(&film.settings)?.require_match(&film.sums.identity, "this renderer")?;
        schedule::run(&mut KernelPasses::new(self, film)?, film, control)
    }

    /// What a render with these settings records, before it has any samples. They are validated.
    fn identity(&self, settings: &Settings) -> Result<Identity> {
        settings.validate()?;
        let has_map = self.buffers.environment_map.is_some() && settings.environment.is_none();
        Ok(Identity {
            camera: Some((&self.camera(settings)).into()),
            environment: Some(self.environment_strength(settings)),
            environment_rotation: has_map.then_some(settings.environment_rotation),
            scene_digest: Some(format!("{:032x}", self.digests[1])),
            punctual_lights: Some(self.buffers.prepared.light_count()),
            device: Some(self.device().name().into()),
            device_name: Some(self.device_name()),
            notes: (!self.notes.is_empty()).then(|| self.notes.join("\n")),
            ..Identity::of(settings)
        })
    }

    fn features(&self, sampler: u32) -> Features {
        Features { traversal: self.traversal as u32, ..self.buffers.prepared.features(sampler) }
    }

    fn camera(&self, settings: &Settings) -> Camera {
        let aspect = settings.width as f32 / settings.height as f32;
        let framing = || Camera::framing(self.buffers.prepared.bounds(), aspect);
        settings.camera.as_ref().or(self.camera.as_ref()).cloned().unwrap_or_else(framing)
    }

    fn environment_strength(&self, settings: &Settings) -> Vec3 {
        settings.environment.unwrap_or(self.environment) * settings.environment_strength
    }

    /// Readies the lights and the back end for `settings`, and adds the features that those need.
    fn set_up(&mut self, settings: &Settings, mode: LightSampling, features: &mut Features) -> Result<Job> {
        let mut job = job(settings, &self.camera(settings))?;
        features.sites = self.buffers.sites.is_some().into();
        features.crop = settings.crop.is_some().into();
        features.guides = settings.layers.iter().any(|layer| layer.is_guide()).into();
        let environment = self.place_environment(settings, &mut job, features)?;
        let new_groups = self.sort_lights(&settings.light_groups, features)?;
        features.optics = (job.lens.radius > 0.0 || settings.filter != Filter::default()).into();
        let new_filter =
            features.optics != 0 && self.buffers.filter.as_ref().is_none_or(|(last, _)| *last != settings.filter);
        if new_filter {
            self.buffers.filter = Some((settings.filter, filter_spans(settings.filter)));
        }

        let stale = match (&self.buffers.lights, &settings.graph) {
            (Lights::Power(_, last_mode), None) => mode != *last_mode,
            (Lights::Tree(_, sky), None) => mode != LightSampling::Adaptive || *sky != environment,
            (Lights::Graph(_, last_mode, sky), Some(_)) => mode != *last_mode || *sky != environment,
            _ => true,
        };
        if stale {
            self.buffers.lights = Lights::None;
            self.buffers.lights = match settings.graph {
                Some(_) => {
                    Lights::Graph(GraphTables::new(&self.buffers.prepared, environment.radiance), mode, environment)
                }
                None => self.build_lights(mode, environment)?,
            };
        }
        match &self.buffers.lights {
            Lights::None => {}
            Lights::Power(table, _) => job.power_total = table.total(),
            Lights::Tree(tree, _) => tree.describe(&mut job, features),
            Lights::Graph(tables, ..) => tables.describe(&mut job),
        }
        job.light_count = self.buffers.prepared.light_count();
        job.emissive_instance_count = self.buffers.prepared.emissive_instance_count();
        self.buffers.learner = Learner::new();
        let change = if stale || new_filter || new_groups || features.sites != 0 {
            Change::Everything
        } else {
            Change::Learning
        };
        self.backend.discard();
        self.backend.load(&self.buffers.view(features, &job, &Wave::default()), change)?;
        Ok(job)
    }

    /// Puts each light into its group, and tells whether that has changed the table.
    fn sort_lights(&mut self, groups: &[LightGroup], features: &mut Features) -> Result<bool> {
        if groups.is_empty() {
            return Ok(false);
        }
        features.light_groups = groups.len() as u32 + 1;
        let table = LightGroup::assign(groups, self.buffers.prepared.light_sources())?;
        Ok(std::mem::replace(&mut self.buffers.light_groups, table) != self.buffers.light_groups)
    }

    fn place_environment(&self, settings: &Settings, job: &mut Job, features: &mut Features) -> Result<Sky> {
        let strength = self.environment_strength(settings);
        job.environment = to_kernel(strength);
        let mut sky = Sky::from(strength);
        if let Some(map) = self.buffers.environment_map.as_ref().filter(|_| settings.environment.is_none()) {
            features.environment_map = 1;
            sky = map.place(job, strength, Mat3::from_rotation_y(settings.environment_rotation));
        }
        if !job.environment.max_component().is_finite() {
            return Err(Error::Setting("the environment is too bright for 32-bit floats".into()));
        }
        // A black map needs no light samples.
        if sky.radiance == Vec3::ZERO {
            job.environment = to_kernel(Vec3::ZERO);
        }
        Ok(sky)
    }

    fn build_lights(&mut self, mode: LightSampling, environment: Sky) -> Result<Lights> {
        if mode != LightSampling::Adaptive {
            return Ok(Lights::Power(PowerTable::new(&self.buffers.prepared), mode));
        }
        let distances = self.hit_distances(&LightTree::probe_rays(&self.buffers.prepared));
        let tree = LightTree::new(&self.buffers.prepared, environment, distances, self.backend.cluster_layout());
        Ok(Lights::Tree(tree, environment))
    }

    /// How far a few rays go, for those that hit something. The scene need not be loaded.
    fn hit_distances(&mut self, rays: &[Ray]) -> Vec<f32> {
        let (features, job, wave) = (self.buffers.prepared.features(0), Job::default(), Wave::default());
        let crossings = self.backend.probe(&self.buffers.prepared.view(&features, &job, &wave), rays);
        crossings.iter().filter(|crossing| crossing.hit.triangle != NONE).map(|crossing| crossing.distance).collect()
    }
}
