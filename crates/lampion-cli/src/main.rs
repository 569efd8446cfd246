//! The `lampion` command.

mod bake;
mod bench;
mod completions;
mod console;
mod convert;
mod devices;
mod diff;
mod graph;
mod info;
mod interrupt;
mod merge;
mod options;
mod render;
mod values;
#[cfg(feature = "viewer")]
mod view;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  lampion render builtin:cornell -o cornell.png
  lampion render city.glb -o city.exr --spp 256
  lampion info city.glb
  lampion help render";

/// An unbiased path tracer for scenes lit by thousands to millions of emissive triangles.
#[derive(Parser)]
#[command(name = "lampion", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Render a scene to an EXR, LUHDR or PNG file.
    Render(render::Arguments),
    /// Look around a scene in a window, compare estimators and edit graphs.
    #[cfg(feature = "viewer")]
    View(view::Arguments),
    /// Describe a scene, or tell how a picture was rendered.
    Info(info::Arguments),
    /// List the devices that can render.
    Devices(devices::Arguments),
    /// Measure a picture's error against a reference.
    Diff(diff::Arguments),
    /// Convert between EXR, LUHDR and PNG.
    Convert(convert::Arguments),
    /// Combine shards into one picture.
    Merge(merge::Arguments),
    /// Compare light-sampling modes and graphs at equal samples and at equal time.
    Bench(bench::Arguments),
    /// Bake probes, irradiance volumes or lightmaps.
    Bake(bake::Arguments),
    /// List, export and check render graphs.
    #[command(mut_subcommands = with_graph_example)]
    Graph(graph::Arguments),
    /// Print a script that completes commands and flags in a shell.
    Completions(completions::Arguments),
}

impl Command {
    /// Does the work, and returns what belongs on standard output.
    fn run(self) -> anyhow::Result<String> {
        match self {
            Self::Render(arguments) => render::run(arguments),
            #[cfg(feature = "viewer")]
            Self::View(arguments) => view::run(arguments),
            Self::Info(arguments) => info::run(&arguments),
            Self::Devices(arguments) => Ok(devices::run(&arguments)),
            Self::Diff(arguments) => diff::run(&arguments),
            Self::Convert(arguments) => convert::run(&arguments),
            Self::Merge(arguments) => merge::run(&arguments),
            Self::Bench(arguments) => bench::run(arguments),
            Self::Bake(arguments) => bake::run(&arguments),
            Self::Graph(arguments) => graph::run(&arguments),
            Self::Completions(arguments) => completions::run(&arguments),
        }
    }
}

/// Gives a subcommand of `graph` its example.
fn with_graph_example(action: clap::Command) -> clap::Command {
    let example = match action.get_name() {
        "new" => "new restir-di my-restir".to_owned(),
        "check" => "check ris-projected-solid-angle -D RIS_CANDIDATE_COUNT=16".to_owned(),
        "schema" => "schema > graph.schema.json".to_owned(),
        name => name.to_owned(),
    };
    action.after_help(format!("Examples:\n  lampion graph {example}"))
}

fn main() -> ExitCode {
    match Arguments::parse().command.run().and_then(|answer| console::answer(&answer)) {
        Ok(()) => interrupt::signal().map_or(ExitCode::SUCCESS, |number| ExitCode::from(128 + number)),
        Err(error) => {
            console::tell(&format!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}
