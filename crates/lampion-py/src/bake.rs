//! Bakes probes, volumes and lightmaps with settings from keywords.

use std::path::PathBuf;

use lampion::bake::{
    BakeSettings, BakedProbe, Baker, Estimate, Grid, Light, LightmapFolder, LightmapFormat, LightmapOptions,
    LightmapPlan, Probe, ProbeLight, Punctual, Resolution, VolumeFile, probes_to_json,
};
use lampion::scene::glam::{UVec2, Vec3};
use lampion::scene::{self as model, Bounds};
use lampion::{Device, Error, OutputFile, Settings, Traversal};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::arguments::Keywords;
use crate::building::records;
use crate::errors::{SettingError, exception};
use crate::render::transport;
use crate::scene::Scene;
use crate::worker::{self, Supervision};

type Floats<'py> = Bound<'py, PyArray1<f32>>;
/// A result, and the number of invalid samples in it.
type Baked<T> = PyResult<(T, u64)>;

fn flat(py: Python<'_>, colors: impl IntoIterator<Item = Vec3>) -> Floats<'_> {
    Vec::from_iter(colors.into_iter().flat_map(|color| color.to_array())).into_pyarray(py)
}

/// Runs `work` with a baker of the scene. It gets `samples` unless the keywords name a number.
fn bake<T: Send + 'static>(
    scene: &Bound<Scene>,
    keywords: &Keywords,
    samples: Option<u32>,
    work: impl FnOnce(&model::Scene, &mut Baker) -> lampion::Result<T> + Send + 'static,
) -> Baked<T> {
    let own = scene.try_borrow()?.clone();
    let usual = BakeSettings::default().transport;
    let (samples, depth) = (samples.unwrap_or(usual.samples), own.content.preferred.depth.unwrap_or(usual.depth));
    let settings = BakeSettings {
        transport: transport(keywords, Settings { samples, depth, ..usual })?,
        light: keywords.choice("light", &Light::ALL, Light::name)?.unwrap_or_default(),
        punctual: keywords.choice("punctual", &Punctual::ALL, Punctual::name)?.unwrap_or_default(),
        time_limit: keywords.seconds("time")?,
    };
    settings.validate().map_err(exception)?;
    let device = keywords.choice("device", &Device::ALL, Device::name)?.unwrap_or_default();
    let traversal = keywords.choice("traversal", &Traversal::ALL, Traversal::name)?.unwrap_or_default();
    let threads = keywords.get::<u16>("threads")?.map_or(0, usize::from);
    let supervision = Supervision { threads, progress: keywords.get("progress")?, saves: false };
    let outcome = worker::supervise(scene.py(), &supervision, move |mut report| {
        let outcome = own.with_renderer(device, traversal, false, |renderer| {
            let mut baker = Baker::new(renderer, settings)?.with_progress(&mut report);
            Ok((work(&own.content, &mut baker)?, baker.statistics().invalid_samples))
        });
        // An exception of the callback's own comes first.
        if matches!(outcome, Err(Error::Stopped)) { Ok(None) } else { outcome.map(Some) }
    })?;
    outcome.ok_or_else(|| exception(Error::Stopped))
}

fn grid(scene: &Bound<Scene>, keywords: &Keywords) -> PyResult<Option<Grid>> {
    let Some(resolution) = keywords.get::<[u32; 3]>("resolution")? else { return Ok(None) };
    let given = keywords.get::<[[f32; 3]; 2]>("bounds")?.map(|[min, max]| Bounds { min: min.into(), max: max.into() });
    let bounds = given.or(scene.try_borrow()?.content.bounds());
    let bounds = bounds.ok_or_else(|| SettingError::new_err("the scene is empty, so the grid needs bounds"))?;
    Ok(Some(Grid { bounds, resolution: resolution.into() }))
}

/// Positions, normals, values, errors, whether each probe is buried, and any instances and triangles.
type ProbeColumns<'py> = (Floats<'py>, Floats<'py>, Floats<'py>, Floats<'py>, Vec<bool>, Vec<[usize; 2]>);

fn estimates(probe: &BakedProbe) -> &[Estimate] {
    match &probe.light {
        ProbeLight::Irradiance(found) => std::slice::from_ref(found),
        ProbeLight::Harmonics(found) => &found[..],
    }
}

/// Bakes the probes at `positions`, or those of a grid with a `resolution`, or else one on each triangle.
#[pyfunction]
pub fn bake_probes<'py>(scene: &Bound<'py, Scene>, keywords: Keywords<'py>) -> Baked<ProbeColumns<'py>> {
    let (positions, normals) =
        (records::<f32, Vec3>(&keywords, "positions")?, records::<f32, Vec3>(&keywords, "normals")?);
    let probe = |(index, position)| Probe { position, normal: normals.get(index).copied(), ..Probe::default() };
    let listed: Vec<_> = positions.into_iter().enumerate().map(probe).collect();
    let (grid, only) = (grid(scene, &keywords)?, keywords.get::<Vec<String>>("only")?);
    let output = keywords.get::<PathBuf>("output")?;
    let samples = (!listed.is_empty()).then_some(BakeSettings::LISTED_PROBE_SAMPLES);
    let (baked, invalid) = bake(scene, &keywords, samples, move |content, baker| {
        let file = output.map(OutputFile::new).transpose()?;
        let baked = baker.probes(&match (grid, only) {
            (Some(grid), _) => grid.probes()?,
            (_, Some(only)) => Probe::on_triangles(content, &only)?,
            _ => listed,
        })?;
        file.map(|file| file.write(probes_to_json(&baked).as_bytes())).transpose()?;
        Ok(baked)
    })?;
    let py = scene.py();
    let columns = (
        flat(py, baked.iter().map(|it| it.probe.position)),
        flat(py, baked.iter().filter_map(|it| it.probe.normal)),
        flat(py, baked.iter().flat_map(estimates).map(|it| it.value)),
        flat(py, baked.iter().flat_map(estimates).map(|it| it.error)),
        baked.iter().map(|it| it.buried).collect(),
        baked.iter().filter_map(|it| it.probe.triangle).collect(),
    );
    Ok((columns, invalid))
}

/// The irradiance on each side of each probe, and whether each probe is buried.
#[pyfunction]
pub fn bake_volume<'py>(scene: &Bound<'py, Scene>, keywords: Keywords<'py>) -> Baked<(Floats<'py>, Vec<bool>)> {
    let grid = grid(scene, &keywords)?.ok_or_else(|| SettingError::new_err("a volume needs a resolution"))?;
    let (output, fills) = (keywords.get::<PathBuf>("output")?, keywords.flag("fill_buried")?);
    let (volume, invalid) = bake(scene, &keywords, None, move |_, baker| {
        let file = output.map(VolumeFile::new).transpose()?;
        let mut volume = baker.volume(grid)?;
        if fills {
            volume.fill_buried();
        }
        file.map(|file| file.write(&volume)).transpose()?;
        Ok(volume)
    })?;
    Ok(((flat(scene.py(), volume.sides.into_iter().flatten()), volume.buried), invalid))
}

/// The instance, its names, the width, the irradiance, its error and the coverage.
type LightmapRow<'py> = (usize, [String; 3], u32, Floats<'py>, Floats<'py>, Bound<'py, PyArray1<bool>>);

/// The lightmaps, and the notes on them.
#[pyfunction]
pub fn bake_lightmaps<'py>(
    scene: &Bound<'py, Scene>,
    keywords: Keywords<'py>,
) -> Baked<(Vec<LightmapRow<'py>>, Vec<String>)> {
    let usual = LightmapOptions::default();
    let size = keywords.get::<[u32; 2]>("size")?.map(|size| Resolution::Size(UVec2::from(size)));
    let options = LightmapOptions {
        only: keywords.get("only")?.unwrap_or_default(),
        uv_set: keywords.get("uv_set")?.unwrap_or(usual.uv_set),
        resolution: size.or(keywords.get("texels_per_unit")?.map(Resolution::Density)).unwrap_or(usual.resolution),
        padding: keywords.get("padding")?.unwrap_or(usual.padding),
    };
    let format = keywords.choice("format", &LightmapFormat::ALL, LightmapFormat::name)?.unwrap_or_default();
    let output = keywords.get::<PathBuf>("output")?;
    let ((lightmaps, notes), invalid) = bake(scene, &keywords, None, move |content, baker| {
        let plan = LightmapPlan::new(content, &options)?;
        let folder = output.map(|path| LightmapFolder::new(path, format)).transpose()?;
        let lightmaps = baker.lightmaps(&plan)?;
        folder.map(|folder| folder.write(&lightmaps)).transpose()?;
        Ok((lightmaps, plan.notes().to_vec()))
    })?;
    let py = scene.py();
    let rows = lightmaps.into_iter().map(|map| {
        let (irradiance, error) = (flat(py, map.irradiance.pixels), flat(py, map.error.pixels));
        (map.instance, map.names, map.irradiance.width, irradiance, error, map.covered.into_pyarray(py))
    });
    Ok(((rows.collect(), notes), invalid))
}
