//! `lampion bench`.

mod graphs;
mod json;
mod markdown;
mod plot;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use lampion::bench::{Plan, Reference, Report};
use lampion::graph::Graph;
use lampion::{LightSampling, OutputFile};

use self::graphs::GraphOptions;
use crate::console::{self, Meter};
use crate::options::{DeviceOptions, PictureOptions, SceneOptions, device_label};
use crate::values;

const DEFAULT_SIDE: u32 = 288;
const EXAMPLES: &str = "\
Examples:
  lampion bench builtin:emitter-field --depth 1
  lampion bench city.glb --depth 4 --modes form-factor,adaptive -o city.md -o city.json -o city.svg
  lampion bench builtin:emitter-field --graph veach-guibas-mis,ris-projected-solid-angle --sweep RIS_CANDIDATE_COUNT=4,8,32
  lampion render city.glb --size 288 --spp 16384 -o truth.exr && lampion bench city.glb --reference truth.exr";

// The default seed is not `render`'s, so that a reference made by that command is independent.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true, mut_arg("seed", |seed| seed.default_value("1")))]
pub struct Arguments {
    /// Also write tables (.md), data (.json) or a convergence plot (.svg); may be given more than once
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The modes to hold against uniform-area [default: all, or none beside --graph]
    #[arg(long, value_name = "MODE,...", value_delimiter = ',')]
    #[arg(value_parser = values::one_of(&LightSampling::ALL, LightSampling::name))]
    modes: Option<Vec<LightSampling>>,
    /// The samples per pixel at which each mode is read
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_value = "4,16,64")]
    spp: Vec<u32>,
    /// Samples per pixel of the uniform-area reference
    #[arg(long, value_name = "N", default_value_t = 8192)]
    reference_spp: u32,
    /// Take the reference from an EXR of the same view, with direct and indirect layers
    #[arg(long, value_name = "FILE", conflicts_with = "reference_spp")]
    reference: Option<PathBuf>,
    /// Print JSON in place of Markdown
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    graphs: GraphOptions,
    #[command(flatten)]
    scene: SceneOptions,
    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

/// A report, and the circumstances that a reader needs with it.
struct Benchmark {
    scene: String,
    device: String,
    reference: String,
    plan: Plan,
    report: Report,
}

type Format = fn(&Benchmark) -> Result<String>;

pub fn run(mut arguments: Arguments) -> Result<String> {
    let open = |path: &PathBuf| Ok((format_of(path)?, OutputFile::new(path)?));
    let outputs = arguments.output.iter().map(open).collect::<Result<Vec<_>>>()?;
    let graphs = arguments.graphs.open(&mut arguments.scene)?;
    let benchmark = measure(&arguments, &graphs)?;
    console::warn_of_invalid_samples(benchmark.report.invalid_samples);
    for (format, file) in outputs {
        file.write(format(&benchmark)?.as_bytes())?;
    }
    if arguments.json { json::format(&benchmark) } else { markdown::format(&benchmark) }
}

fn format_of(path: &Path) -> Result<Format> {
    Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("md") => markdown::format,
        Some("json") => json::format,
        Some("svg") => plot::format,
        _ => bail!("{}: unknown report format; the name must end in .md, .json or .svg", path.display()),
    })
}

fn measure(arguments: &Arguments, graphs: &[(String, Graph)]) -> Result<Benchmark> {
    arguments.device.start_threads()?;
    let scene = arguments.scene.load_aloud(&arguments.picture, None)?;
    let mut settings = arguments.picture.settings(&scene, Some(DEFAULT_SIDE))?;
    if let Some((_, graph)) = graphs.first() {
        settings.depth = arguments.picture.depth_of(graph)?;
    }
    let (reference, reference_label) = match (&arguments.reference, arguments.reference_spp) {
        (Some(path), _) => (Reference::read(path, &settings)?, path.display().to_string()),
        (None, samples) => (Reference::Render(samples), format!("uniform-area at {samples} spp, with another seed")),
    };
    let modes =
        arguments.modes.clone().unwrap_or(if graphs.is_empty() { LightSampling::ALL.into() } else { Vec::new() });
    let plan = Plan { settings, modes, sample_counts: arguments.spp.clone(), reference };

    let mut renderer = arguments.device.renderer(&scene).map_err(|cause| arguments.scene.blame(cause))?;
    let meter = Meter::new();
    let report = plan.run_with_graphs(&mut renderer, graphs, |settings, fraction| {
        meter.show(
            format!("{} at {} spp", console::printable(console::estimator(settings)), settings.samples),
            fraction,
        );
    })?;
    Ok(Benchmark {
        scene: arguments.scene.name(),
        device: device_label(&renderer),
        reference: reference_label,
        plan,
        report,
    })
}
