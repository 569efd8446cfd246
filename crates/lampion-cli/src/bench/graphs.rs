//! The graphs of a benchmark, and sweeps over their settings.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use lampion::graph::Graph;

use crate::graph::{declares, with_settings};
use crate::options::SceneOptions;
use crate::values;

/// The most graphs in a benchmark, with each step of a sweep counted.
const MAX_GRAPHS: usize = 256;

#[derive(clap::Args)]
#[command(next_help_heading = "Graphs")]
pub struct GraphOptions {
    /// Templates or graph files to compare; without --modes, the others are held against the first
    #[arg(long = "graph", visible_alias = "graphs", value_name = "NAME|FILE,...", value_delimiter = ',')]
    sources: Vec<PathBuf>,
    /// Measure each graph that has this setting at each value; several sweeps give every combination
    #[arg(long, value_name = "KEY=VALUE,...", value_parser = values::definition, requires = "sources")]
    sweep: Vec<(String, String)>,
}

impl GraphOptions {
    /// Each graph at each step of its sweeps, with a name that tells them apart.
    pub fn open(&self, scene: &mut SceneOptions) -> Result<Vec<(String, Graph)>> {
        let graphs = self.sources.iter().map(Graph::open).collect::<lampion::Result<Vec<_>>>()?;
        for (index, (key, _)) in self.sweep.iter().enumerate() {
            ensure!(self.sweep[..index].iter().all(|(earlier, _)| earlier != key), "{key:?} is swept twice");
        }
        let definitions = scene.take_graph_settings(&graphs);
        // A key that no graph has goes to all, and so is refused.
        let applies = |graph: &Graph, key: &str| declares(graph, key) || !graphs.iter().any(|any| declares(any, key));
        let mut all = Vec::new();
        for (source, graph) in self.sources.iter().zip(&graphs) {
            let own = definitions.iter().filter(|(key, _)| applies(graph, key));
            let mut steps = vec![(source.display().to_string(), with_settings(graph.clone(), own)?)];
            for (key, values) in self.sweep.iter().filter(|(key, _)| applies(graph, key)) {
                let count = all.len() + steps.len() * values.split(',').count();
                ensure!(count <= MAX_GRAPHS, "the sweeps give more than {MAX_GRAPHS} graphs");
                let pairs = steps.iter().flat_map(|step| values.split(',').map(move |value| (step, value)));
                let step = |((name, graph), value): (&(String, Graph), &str)| {
                    Ok((format!("{name} {key}={value}"), graph.clone().with_setting(key, value)?))
                };
                steps = pairs.map(step).collect::<Result<_>>()?;
            }
            all.extend(steps);
        }
        Ok(all)
    }
}
