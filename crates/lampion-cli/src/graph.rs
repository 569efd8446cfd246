//! `lampion graph`.

use std::path::PathBuf;

use anyhow::Result;
use lampion::graph::{Graph, SCHEMA, TEMPLATES, Template};
use serde_json::{Value, json};

use crate::console::{self, printable};
use crate::values;

const EXAMPLES: &str = "\
Examples:
  lampion graph list
  lampion graph new veach-guibas-mis mine
  lampion graph check mine/graph.json -D MIS_HEURISTIC=balance
  lampion render builtin:cornell --graph mine/graph.json --device gpu --spp 64 -o mine.png";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the templates, with their outputs and settings.
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write a template's graph.json and WGSL passes into a folder, to edit.
    New {
        /// One of the names that `lampion graph list` shows
        template: String,
        /// The folder; no file in it is overwritten
        #[arg(value_name = "DIR")]
        directory: PathBuf,
    },
    /// Check a graph and its WGSL, without a scene or a GPU.
    Check {
        /// A template, a graph's file, or the folder that holds its graph.json
        #[arg(value_name = "NAME|FILE")]
        graph: PathBuf,
        /// Change a setting; may be given more than once
        #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = values::definition)]
        definitions: Vec<(String, String)>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the JSON schema of graph files.
    Schema,
}

pub fn run(arguments: &Arguments) -> Result<String> {
    Ok(match &arguments.action {
        Action::List { json } => {
            let graphs: Vec<_> = TEMPLATES.iter().map(|template| template.open()).collect();
            match json {
                true => console::json(&graphs.iter().map(json_summary).collect()),
                false => graphs.iter().map(summary).collect::<Vec<_>>().join("\n"),
            }
        }
        Action::New { template, directory } => {
            let paths = Template::named(template)?.export(directory)?;
            paths.iter().map(|path| printable(&path.display().to_string()) + "\n").collect()
        }
        Action::Check { graph, definitions, json } => {
            let graph = with_settings(Graph::open(graph)?, definitions)?;
            if *json { console::json(&json_summary(&graph)) } else { summary(&graph) + "The graph is valid.\n" }
        }
        Action::Schema => SCHEMA.into(),
    })
}

pub fn with_settings<'a>(
    graph: Graph,
    definitions: impl IntoIterator<Item = &'a (String, String)>,
) -> lampion::Result<Graph> {
    definitions.into_iter().try_fold(graph, |graph, (key, value)| graph.with_setting(key, value))
}

pub fn declares(graph: &Graph, key: &str) -> bool {
    graph.settings().iter().any(|setting| setting.name == key)
}

fn summary(graph: &Graph) -> String {
    let passes = graph.passes().map(|pass| format!("{}{}", pass.name, if pass.is_edited { " (GPU only)" } else { "" }));
    let mut lines = vec![
        format!("{}: {}", graph.name(), graph.description()),
        format!("  Outputs: {}", graph.outputs().collect::<Vec<_>>().join(", ")),
        format!("  Passes: {}", passes.collect::<Vec<_>>().join(", ")),
    ];
    for setting in graph.settings() {
        lines.push(format!("  -D {}={} ({})", setting.name, setting.value(), setting.range()));
        lines.extend((!setting.description.is_empty()).then(|| format!("      {}", setting.description)));
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}

fn json_summary(graph: &Graph) -> Value {
    let settings = graph.settings().iter().map(|setting| {
        json!({ "name": setting.name, "value": setting.value(), "range": setting.range(), "description": setting.description })
    });
    json!({
        "name": graph.name(),
        "description": graph.description(),
        "depth": graph.depth(),
        "sample_limit": graph.sample_limit(),
        "has_history": graph.has_history(),
        "outputs": graph.outputs().collect::<Value>(),
        "passes": graph.passes().map(|pass| json!({ "name": pass.name, "edited": pass.is_edited })).collect::<Value>(),
        "settings": settings.collect::<Value>(),
    })
}
