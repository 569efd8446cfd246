//! What a bake needs of a renderer: a render whose pixels are sites, and the surfaces that rays find.

use std::collections::HashSet;

use glam::Vec3;
use lampion_kernel::geometry::Ray;
use lampion_kernel::light::learned::CELL_SIZE;
use lampion_kernel::path::SitePatch;
use lampion_kernel::scene::{Job, NONE, Wave};
use lampion_kernel::surface::SurfacePoint;
use lampion_scene::prepare::{from_kernel, to_kernel};
use lampion_scene::{Bounds, Camera, Projection};

use super::{KernelPasses, Renderer};
use crate::bake::{BakeSettings, Light, NOMINAL_SAMPLE_RATE, Punctual, Sites, spread_direction};
use crate::job::pilot_pass;
use crate::{Control, Extra, Film, Result, Settings, schedule};

/// The most sites in a row of the film.
const ROW_SITES: u32 = 1024;
/// The pilot is that of a picture with a pixel for this many of the bake's samples.
const SAMPLES_PER_PILOT_PIXEL: f64 = 10.0;
/// Learned cells grow until each pass of the pilot starts about this many paths in one.
const PILOT_PATHS_PER_CELL: usize = 8;

impl Renderer {
    /// A film with an error layer, whose first pixels are the irradiance of `sites` over π.
    pub(crate) fn render_sites(
        &mut self,
        mut sites: Sites,
        bake: &BakeSettings,
        [samples, batch]: [u32; 2],
        control: Control,
    ) -> Result<Film> {
        let height = sites.count().div_ceil(ROW_SITES);
        let width = sites.count().div_ceil(height);
        sites.repeat_last_until(width * height);
        let work = control
            .time_limit
            .map_or(f64::from(sites.count()) * f64::from(samples), |limit| limit.as_secs_f64() * NOMINAL_SAMPLE_RATE);
        let pilot_picture = Wave { pixel_count: (work / SAMPLES_PER_PILOT_PIXEL) as u32, ..Wave::default() };
        let transport = &bake.transport;
        let settings = Settings {
            width,
            height,
            samples,
            seed: transport.seed.wrapping_add(u64::from(batch) << 40),
            depth: if bake.light == Light::Direct { 1 } else { transport.depth },
            camera: Some(self.cell_camera(&sites, pilot_picture)),
            layers: vec![Extra::Error],
            light_sampling: transport.light_sampling,
            learning: transport.learning,
            roulette_start: transport.roulette_start,
            secondary_range: transport.secondary_range,
            environment: transport.environment,
            environment_strength: transport.environment_strength,
            environment_rotation: transport.environment_rotation,
            ..Settings::default()
        };
        let mut film = self.blank_film(&settings)?;
        self.buffers.sites = Some(sites);
        let outcome = KernelPasses::new(self, &film).and_then(|mut passes| {
            passes.picture.pixel_count = pilot_picture.pixel_count;
            if bake.light == Light::Indirect {
                (passes.job.omitted_bounces, passes.picture.light_bits) = (1, 0);
            }
            passes.job.omitted_punctual_bounces = match bake.punctual {
                Punctual::All => 0,
                Punctual::Indirect => 1,
                Punctual::None => u32::MAX,
            };
            schedule::run(&mut passes, &mut film, control)
        });
        self.buffers.sites = None;
        // A site's own ray has no length.
        let idle_rays = u64::from(width * height) * u64::from(film.sample_count());
        film.statistics.closest_rays = film.statistics.closest_rays.saturating_sub(idle_rays);
        outcome.map(|()| film)
    }

    /// An orthographic camera, under which learned cells have one size everywhere: a quarter of the distance that the
    /// sites see, or more if the pilot could not teach that many cells.
    fn cell_camera(&mut self, sites: &Sites, pilot_picture: Wave) -> Camera {
        let ray = |(site, index): (&SitePatch, u32)| {
            Ray::new(site.corner, to_kernel(spread_direction(Some(from_kernel(site.front)), index % 32, 32)), 1e30)
        };
        let rays: Vec<_> = sites.some(256).cycle().zip(0..256).map(ray).collect();
        let mut distances = self.hit_distances(&rays);
        distances.sort_by(f32::total_cmp);
        let sight = distances.get(distances.len() / 2).map_or(1.0, |distance| distance.max(1e-12));

        let pilot_paths =
            pilot_pass(pilot_picture, self.buffers.all_lights(), 0, 0).map_or(0, |pass| pass.pixel_count as usize);
        let eye = from_kernel(rays[0].origin);
        let cell_count = |size: f32| {
            let cell = |site: &SitePatch| {
                let place = ((from_kernel(site.corner) - eye) / size).round().as_ivec3();
                (place, (from_kernel(site.front) * 1.25).round().as_ivec3())
            };
            sites.some(1 << 14).map(cell).collect::<HashSet<_>>().len()
        };
        let mut size = (0.25 * sight).log2().round().exp2();
        while size < 1e9 && cell_count(size) > pilot_paths / PILOT_PATHS_PER_CELL {
            size *= 2.0;
        }
        // The kernel rounds the size down to a power of two.
        let projection = Projection::Orthographic { height: 1.5 * size / CELL_SIZE };
        let mut camera = Camera { projection, ..Camera::looking_at(Vec3::ZERO, Vec3::NEG_Z, 1.0) };
        camera.transform.translation = eye.into();
        camera
    }

    /// The point that each ray finds first.
    pub(crate) fn surface_points(&mut self, rays: &[Ray]) -> Result<Vec<Option<SurfacePoint>>> {
        let crossings = self.trace(rays)?;
        let (features, job, wave) = (self.features(0), Job::default(), Wave::default());
        let scene = self.buffers.view(&features, &job, &wave);
        let hits = crossings.into_iter().map(|crossing| Some(crossing.hit).filter(|hit| hit.triangle != NONE));
        Ok(hits.map(|hit| hit.map(|hit| SurfacePoint::new(&scene, scene.quads.at(hit.triangle >> 1), hit))).collect())
    }

    /// The box around all geometry, if there is any.
    pub(crate) fn geometry_bounds(&self) -> Option<Bounds> {
        self.buffers.prepared.bounds()
    }
}
