//! `lampion bake`.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use lampion::bake::{
    BakeSettings, Baker, Grid, Light, LightmapFolder, LightmapFormat, LightmapOptions, LightmapPlan, Probe, Punctual,
    Resolution, VolumeFile, probes_to_json, read_probes,
};
use lampion::scene::glam::{UVec2, UVec3};
use lampion::scene::{Bounds, Scene};
use lampion::{OutputFile, Progress, Settings};
use serde_json::json;

use crate::console::{self, Meter};
use crate::options::{DeviceOptions, EnvironmentOptions, EstimatorOptions, SceneOptions, device_label};
use crate::values::{self, Size};

const EXAMPLES: &str = "\
Examples:
  lampion bake level.glb --probes probes.json -o light.json
  lampion bake level.glb --grid 16x4x16 -o volume.ktx2 --fill-buried
  lampion bake level.glb --per-triangle --only 'Wall*' -o walls.json
  lampion bake level.glb --lightmaps -o lightmaps --size 512 --punctual indirect";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
#[command(group = clap::ArgGroup::new("kind").required(true))]
pub struct Arguments {
    /// A .json file for probes, a .ktx2 file for a grid as Bevy's irradiance volume, or a folder for lightmaps
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// Bake a JSON array of {"position": [x, y, z], "normal": [x, y, z]}; without a normal, spherical harmonics
    #[arg(long, value_name = "FILE", group = "kind")]
    probes: Option<PathBuf>,
    /// Bake a probe in the middle of each cell of a grid
    #[arg(long, value_name = "XxYxZ", value_parser = grid_resolution, group = "kind")]
    grid: Option<UVec3>,
    /// Bake a probe at the centroid of each triangle
    #[arg(long, group = "kind")]
    per_triangle: bool,
    /// Bake a lightmap for each instance
    #[arg(long, group = "kind")]
    lightmaps: bool,
    /// Only the nodes, meshes or materials with this name, in which * and ? are wildcards; may be given more than once
    #[arg(long, value_name = "PATTERN", conflicts_with_all = ["probes", "grid"])]
    only: Vec<String>,
    /// Print the counts and times as JSON, in place of the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    grid_flags: GridFlags,
    #[command(flatten)]
    lightmap_flags: LightmapFlags,
    #[command(flatten)]
    light: LightFlags,
    #[command(flatten)]
    environment: EnvironmentOptions,
    #[command(flatten)]
    scene: SceneOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Grid")]
#[group(conflicts_with_all = ["probes", "per_triangle", "lightmaps"])]
struct GridFlags {
    /// The least and the greatest corner of the grid [default: the scene's bounds]
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", value_parser = bounds, allow_hyphen_values = true)]
    bounds: Option<Bounds>,
    /// In a .ktx2 volume, give buried probes the light of their neighbours
    #[arg(long)]
    fill_buried: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Lightmaps")]
#[group(conflicts_with_all = ["probes", "per_triangle", "grid"])]
struct LightmapFlags {
    /// Texels of each lightmap; a width alone makes it square [default: 256]
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: Option<Size>,
    /// Size each lightmap by its instance's area instead
    #[arg(long, value_name = "N", value_parser = values::positive, conflicts_with = "size")]
    texels_per_unit: Option<f32>,
    /// The UV set, counted from 0
    #[arg(long, value_name = "INDEX", default_value_t = LightmapOptions::default().uv_set)]
    uv_set: usize,
    /// Dilate each chart by this many texels
    #[arg(long, value_name = "TEXELS", default_value_t = LightmapOptions::default().padding)]
    padding: u32,
    /// Floats with further layers, or half floats
    #[arg(long, default_value = LightmapFormat::default().name())]
    #[arg(value_parser = values::one_of(&LightmapFormat::ALL, LightmapFormat::name))]
    format: LightmapFormat,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Light")]
struct LightFlags {
    /// Which light to bake
    #[arg(long, value_parser = values::one_of(&Light::ALL, Light::name), default_value = Light::default().name())]
    light: Light,
    /// Which of it may come from punctual lights; indirect suits an engine that draws them itself
    #[arg(long, value_name = "LIGHT", default_value = Punctual::default().name())]
    #[arg(value_parser = values::one_of(&Punctual::ALL, Punctual::name))]
    punctual: Punctual,
    /// Samples per probe or texel [default: 4096 for --probes, else 256]
    #[arg(long, value_name = "N")]
    spp: Option<u32>,
    /// Add samples for about this long instead, not counting loading and writing
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, conflicts_with = "spp")]
    time: Option<Duration>,
    /// Scattering vertices, with the probe or texel as the first: 1 is direct light [default: the scene's, or 8]
    #[arg(long, value_name = "D")]
    depth: Option<u32>,
    /// Different seeds give independent results
    #[arg(long, value_name = "S", default_value_t = Settings::default().seed)]
    seed: u64,
    #[command(flatten)]
    estimator: EstimatorOptions,
    /// How far light travels between surfaces; beyond it lies the sky [default: no limit]
    #[arg(long, value_name = "DISTANCE", value_parser = values::positive)]
    secondary_range: Option<f32>,
}

fn grid_resolution(text: &str) -> Result<UVec3, &'static str> {
    match text.split(['x', 'X', '×', ',']).map(str::parse).collect::<Vec<_>>()[..] {
        [Ok(x), Ok(y), Ok(z)] => Ok(UVec3::new(x, y, z)),
        _ => Err("expected three whole numbers, such as 16x4x16"),
    }
}

fn bounds(text: &str) -> Result<Bounds, &'static str> {
    let corners = text.match_indices(',').nth(2).and_then(|(comma, _)| {
        Some(Bounds { min: values::vector(&text[..comma]).ok()?, max: values::vector(&text[comma + 1..]).ok()? })
    });
    corners.ok_or("expected six finite numbers with commas between them, such as -4,0,-4,4,3,4")
}

/// What to bake, and where it goes.
enum Order<'a> {
    Probes(Vec<Probe>, OutputFile),
    Volume(Grid, VolumeFile),
    Lightmaps(LightmapPlan<'a>, LightmapFolder),
}

/// How many things of what kind were baked, and how many of them are buried.
struct Tally {
    kind: &'static str,
    count: usize,
    buried: usize,
}

impl Arguments {
    fn settings(&self, scene: &Scene) -> BakeSettings {
        let (flags, defaults) = (&self.light, BakeSettings::default().transport);
        let usual_samples = if self.probes.is_some() { BakeSettings::LISTED_PROBE_SAMPLES } else { defaults.samples };
        let transport = Settings {
            samples: flags.spp.unwrap_or(usual_samples),
            depth: flags.depth.or(scene.preferred.depth).unwrap_or(defaults.depth),
            seed: flags.seed,
            light_sampling: flags.estimator.light_sampling,
            secondary_range: flags.secondary_range.unwrap_or(defaults.secondary_range),
            ..self.environment.adjust(defaults)
        };
        BakeSettings { transport, light: flags.light, punctual: flags.punctual, time_limit: flags.time }
    }

    fn lightmap_options(&self) -> LightmapOptions {
        let LightmapFlags { size, texels_per_unit, uv_set, padding, .. } = self.lightmap_flags;
        let size = size.map(|Size { width, height }| Resolution::Size(UVec2::new(width, height.unwrap_or(width))));
        let resolution = size.or(texels_per_unit.map(Resolution::Density));
        let resolution = resolution.unwrap_or(LightmapOptions::default().resolution);
        LightmapOptions { only: self.only.clone(), uv_set, resolution, padding }
    }

    /// Checks all that needs no renderer.
    fn order<'a>(&self, scene: &'a Scene) -> Result<Order<'a>> {
        if self.lightmaps {
            let plan = LightmapPlan::new(scene, &self.lightmap_options()).map_err(|cause| self.scene.blame(cause))?;
            plan.notes().iter().for_each(|note| console::note(note));
            return Ok(Order::Lightmaps(plan, LightmapFolder::new(&self.output, self.lightmap_flags.format)?));
        }
        let ends_in = |extension: &str| self.output.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
        let probes = match (self.grid, &self.probes) {
            (Some(resolution), _) => {
                let bounds = self.grid_flags.bounds.or_else(|| scene.bounds());
                let grid =
                    Grid { bounds: bounds.context("the scene is empty, so the grid needs --bounds")?, resolution };
                let probes = grid.probes()?;
                if ends_in("ktx2") {
                    return Ok(Order::Volume(grid, VolumeFile::new(&self.output)?));
                }
                probes
            }
            (_, Some(path)) => read_probes(path)?,
            _ => Probe::on_triangles(scene, &self.only).map_err(|cause| self.scene.blame(cause))?,
        };
        ensure!(ends_in("json"), "{}: the name must end in .json, or for a grid in .ktx2", self.output.display());
        ensure!(!self.grid_flags.fill_buried, "--fill-buried is for a .ktx2 volume");
        Ok(Order::Probes(probes, OutputFile::new(&self.output)?))
    }

    fn fulfil(&self, order: Order, baker: &mut Baker) -> lampion::Result<Tally> {
        match order {
            Order::Probes(probes, file) => {
                let baked = baker.probes(&probes)?;
                file.write(probes_to_json(&baked).as_bytes())?;
                Ok(Tally { kind: "probes", count: baked.len(), buried: baked.iter().filter(|it| it.buried).count() })
            }
            Order::Volume(grid, file) => {
                let mut volume = baker.volume(grid)?;
                if self.grid_flags.fill_buried {
                    volume.fill_buried();
                }
                file.write(&volume)?;
                let buried = volume.buried.iter().filter(|&&buried| buried).count();
                Ok(Tally { kind: "probes", count: volume.buried.len(), buried })
            }
            Order::Lightmaps(plan, folder) => {
                let lightmaps = baker.lightmaps(&plan)?;
                folder.write(&lightmaps).map(|()| Tally { kind: "lightmaps", count: lightmaps.len(), buried: 0 })
            }
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<String> {
    let start = Instant::now();
    arguments.device.start_threads()?;
    let mut scene = arguments.scene.load()?;
    arguments.environment.load_into(&mut scene)?;
    let settings = arguments.settings(&scene);
    settings.validate()?;
    if settings.punctual == Punctual::None {
        // They would only take samples from the other lights.
        scene.lights.clear();
        scene.light_names.clear();
    }
    if scene.lacks_light() && !arguments.environment.is_given() {
        scene.notes.push("The scene has no light to bake; --env adds a sky.".into());
    }
    scene.notes.iter().for_each(|note| console::note(note));
    let order = arguments.order(&scene)?;

    let mut renderer = arguments.device.renderer(&scene).map_err(|cause| arguments.scene.blame(cause))?;
    let meter = Meter::new();
    let mut progress = move |progress: Progress| {
        meter.show("baking".into(), progress.fraction);
        ControlFlow::Continue(())
    };
    let mut baker = Baker::new(&mut renderer, settings.clone())?.with_progress(&mut progress);
    let Tally { kind, count, buried } = arguments.fulfil(order, &mut baker)?;
    let (statistics, samples) = (baker.statistics(), baker.least_samples());
    drop(progress);

    console::warn_of_invalid_samples(statistics.invalid_samples);
    let (output, mode) = (arguments.output.display().to_string(), settings.transport.light_sampling.name());
    let seconds = start.elapsed().as_secs_f64();
    if !arguments.json {
        let remark = if buried > 0 { format!(" ({buried} buried)") } else { String::new() };
        let kind = if count == 1 { kind.trim_end_matches('s') } else { kind };
        let (device, time) = (device_label(&renderer), console::duration(seconds));
        console::tell(&format!("{output}: {count} {kind}{remark}, {samples} spp, {mode} on {device} in {time}"));
        return Ok(String::new());
    }
    Ok(console::json(&json!({
        "scene": arguments.scene.name(),
        "output": output,
        kind: count,
        "buried": buried,
        "samples": samples,
        "light_sampling": mode,
        "device": renderer.device().name(),
        "device_name": renderer.device_name(),
        "closest_rays": statistics.closest_rays,
        "shadow_rays": statistics.shadow_rays,
        "invalid_samples": statistics.invalid_samples,
        "seconds": { "kernel": statistics.kernel_time.as_secs_f64(), "total": seconds },
        "notes": scene.notes,
    })))
}
