//! Light at points.

use glam::Vec3;
use lampion_scene::Scene;
use serde::Deserialize;

use super::harmonics::Rule;
use super::placement::Placement;
use super::selection::{label, select};
use super::surroundings::survey;
use super::{Baker, Estimate, NOMINAL_SAMPLE_RATE, Sites, Task};
use crate::settings::require;
use crate::{Device, Error, Result};

/// A point with more samples than this shares them among several sites, which run side by side.
const SITE_SAMPLES: u32 = 1024;
/// Under a time limit, points are repeated until they make this many sites.
const TIMED_SITES: usize = 1024;
/// Under a time limit, harmonics get as many receivers as can be expected to take this many samples each.
const TIMED_RECEIVER_SAMPLES: f64 = 2.0;
/// How much faster than the nominal rate a GPU is taken to be.
const GPU_SPEEDUP: f64 = 32.0;

/// A point at which light is wanted.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a probe, such as {\"position\": [0, 1, 0], \"normal\": [0, 1, 0]}")]
pub struct Probe {
    /// Where it is. It may lie on a surface if it has a normal.
    pub position: Vec3,
    /// The way that it faces, of any length. Without one, it gets spherical harmonics.
    pub normal: Option<Vec3>,
    /// Is passed on to the result.
    pub name: Option<String>,
    /// The indices of its instance and of its triangle there, if it is one of [`Probe::on_triangles`].
    #[serde(skip)]
    pub triangle: Option<[usize; 2]>,
}

impl Probe {
    /// The most probes in one bake.
    pub const MAX_COUNT: usize = 1 << 22;
    /// The greatest magnitude of a probe's coordinates.
    pub const MAX_COORDINATE: f32 = 5e8;

    /// A probe at the centroid of each triangle that has an area, facing its front. `only` holds patterns for the
    /// names of nodes, meshes or materials; if there are none, all instances count.
    pub fn on_triangles(scene: &Scene, only: &[String]) -> Result<Vec<Self>> {
        let instances = select(scene, only)?;
        require_count(instances.iter().map(|&index| scene.meshes[scene.instances[index].mesh].triangles.len()).sum())?;
        let of_instance = |instance: usize| {
            let placement = Placement::new(scene, instance, true);
            (0..placement.mesh.triangles.len()).filter_map(move |triangle| {
                let corners = placement.corners(triangle);
                Some(Self {
                    position: (corners.iter().sum::<glam::DVec3>() / 3.0).as_vec3(),
                    normal: Some(placement.front(corners)?.as_vec3()),
                    name: None,
                    triangle: Some([instance, triangle]),
                })
            })
        };
        let probes: Vec<_> = instances.iter().copied().flat_map(of_instance).collect();
        require(!probes.is_empty(), format!("{} has no triangle with an area", label(scene, instances[0])))?;
        Ok(probes)
    }

    /// Names the first probe that cannot be baked.
    pub fn validate(probes: &[Self]) -> Result<()> {
        require_count(probes.len())?;
        probes.iter().enumerate().try_for_each(|(index, probe)| {
            let fault = if !probe.position.abs().cmple(Vec3::splat(Self::MAX_COORDINATE)).all() {
                format!("the position {}; its coordinates must be within ±{:e}", probe.position, Self::MAX_COORDINATE)
            } else if let (Some(normal), None) = (probe.normal, probe.unit_normal()) {
                format!("the normal {normal}; it must be finite and not zero")
            } else {
                return Ok(());
            };
            Err(Error::Setting(format!("probe {index} has {fault}")))
        })
    }

    pub(super) fn unit_normal(&self) -> Option<Vec3> {
        Some(self.normal?.as_dvec3().try_normalize()?.as_vec3())
    }
}

pub(super) fn require_count(count: usize) -> Result<()> {
    require(count <= Probe::MAX_COUNT, format!("{count} probes; the limit is {}", Probe::MAX_COUNT))
}

/// The light at a probe.
#[derive(Clone, Debug, PartialEq)]
pub enum ProbeLight {
    /// At a probe with a normal.
    Irradiance(Estimate),
    /// The coefficients of the radiance that arrives from each direction `(x, y, z)`, in the orthonormal basis that is
    /// proportional to `1`, `y`, `z`, `x`, `xy`, `yz`, `3z² − 1`, `xz` and `x² − y²`.
    Harmonics(Box<[Estimate; 9]>),
}

/// A probe and what was found there.
#[derive(Clone, Debug, PartialEq)]
pub struct BakedProbe {
    /// As it was given.
    pub probe: Probe,
    /// Its light.
    pub light: ProbeLight,
    /// Whether more than a quarter of its view is of the backs of triangles.
    pub buried: bool,
}

impl Baker<'_> {
    /// Bakes irradiance at the probes that have a normal, and spherical harmonics at the others.
    pub fn probes(&mut self, probes: &[Probe]) -> Result<Vec<BakedProbe>> {
        Probe::validate(probes)?;
        self.begin();
        let standings = survey(self.renderer, probes)?;
        let facing: Vec<_> = standings.iter().filter_map(|probe| Some((probe.origin, probe.normal?))).collect();
        let free: Vec<_> = standings.iter().filter(|probe| probe.normal.is_none()).map(|probe| probe.origin).collect();
        let share = |count: usize| count as f64 / probes.len() as f64;
        let mut irradiance = self.irradiance(&facing, share(facing.len()))?.into_iter().map(ProbeLight::Irradiance);
        let mut harmonics = self.harmonics(&free, share(free.len()))?.into_iter();
        let baked = probes.iter().zip(standings).filter_map(|(probe, standing)| {
            let light = if standing.normal.is_some() { irradiance.next() } else { harmonics.next() }?;
            Some(BakedProbe { probe: probe.clone(), light, buried: standing.buried })
        });
        Ok(baked.collect())
    }

    /// The irradiance at each position and unit normal.
    pub(super) fn irradiance(&mut self, points: &[(Vec3, Vec3)], share: f64) -> Result<Vec<Estimate>> {
        let samples = self.settings.transport.samples;
        let copies = match self.settings.time_limit {
            Some(_) => TIMED_SITES.div_ceil(points.len().max(1)),
            None => samples.div_ceil(SITE_SAMPLES) as usize,
        };
        let task = Task { items: points.len(), sites_each: copies, samples: samples.div_ceil(copies as u32), share };
        let add = |index: usize, sites: &mut Sites| {
            let (position, normal) = points[index];
            (0..copies).for_each(|_| sites.add_point(position, normal));
        };
        let mut found = Vec::with_capacity(points.len());
        self.measure(task, add, |_, estimates| {
            let value = estimates.iter().map(|copy| copy.value.as_dvec3()).sum::<glam::DVec3>();
            let variance = estimates.iter().map(|copy| copy.error.as_dvec3().powf(2.0)).sum::<glam::DVec3>();
            let [value, error] = [value, variance.map(f64::sqrt)].map(|sum| (sum / copies as f64).as_vec3());
            found.push(Estimate { value, error });
        })?;
        Ok(found)
    }

    fn harmonics(&mut self, positions: &[Vec3], share: f64) -> Result<Vec<ProbeLight>> {
        let wanted = self.settings.time_limit.map_or(self.settings.transport.samples, |limit| {
            let rate = NOMINAL_SAMPLE_RATE * if self.renderer.device() == Device::Gpu { GPU_SPEEDUP } else { 1.0 };
            (rate * limit.as_secs_f64() * share / positions.len() as f64 / TIMED_RECEIVER_SAMPLES) as u32
        });
        let rule = Rule::new(wanted, self.settings.transport.seed);
        let sites_each = rule.receiver_count();
        let task = Task { items: positions.len(), sites_each, samples: wanted.div_ceil(sites_each as u32), share };
        let mut found = Vec::with_capacity(positions.len());
        self.measure(
            task,
            |index, sites| rule.normals(index).for_each(|normal| sites.add_point(positions[index], normal)),
            |index, irradiance| found.push(ProbeLight::Harmonics(Box::new(rule.project(index, irradiance)))),
        )?;
        Ok(found)
    }
}
