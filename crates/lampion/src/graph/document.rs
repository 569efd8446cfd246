//! A graph file as it is written. The comments here are the descriptions in its schema.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_with::rust::maps_duplicate_key_is_error as unique;

/// Declares types that are read from JSON, refuse unknown keys, and have a schema.
macro_rules! json_types {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields)]
        $item
    )*};
}

type Named<T> = BTreeMap<String, T>;

fn one() -> u32 {
    1
}

json_types! {
    /// A Lampion render graph.
    pub(super) struct Document {
        /// Where editors find this schema.
        #[serde(rename = "$schema", default)]
        pub _schema: String,
        /// The version of the format: 1.
        #[serde(rename = "version")]
        pub _version: u32,
        /// What captures and benchmarks call the graph.
        pub name: String,
        /// What it estimates, and how.
        #[serde(default)]
        pub description: String,
        /// The scattering vertices that its picture covers.
        #[serde(default = "one")]
        pub depth: u32,
        /// Constants of every pass, by their names in WGSL. `-D` sets them.
        #[serde(default, deserialize_with = "unique::deserialize")]
        pub settings: Named<Declaration>,
        /// What is rendered. Its first output is the picture, and the others are layers.
        pub main: Body,
        /// What may be called, by name.
        #[serde(default, deserialize_with = "unique::deserialize")]
        pub subgraphs: Named<Body>,
    }

    /// A setting.
    pub(super) struct Declaration {
        /// Its type.
        #[serde(rename = "type")]
        pub kind: SettingKind,
        /// Its value without `-D`: a number, or one of the choices.
        pub default: serde_json::Value,
        /// The least value of an integer or a number.
        pub min: Option<f64>,
        /// The greatest.
        pub max: Option<f64>,
        /// The names of a choice's values.
        #[serde(default)]
        pub choices: Vec<String>,
        /// What it means.
        #[serde(default)]
        pub description: String,
    }

    /// The type of a setting.
    #[derive(Copy, PartialEq)]
    #[serde(rename_all = "kebab-case")]
    pub(super) enum SettingKind {
        /// A `u32`.
        Integer,
        /// An `f32`.
        Number,
        /// A `u32` that counts the choices from 0.
        Choice,
    }

    /// Nodes, each with a name of its own. A node is referred to by its name, and a call's output as `call.output`.
    pub(super) struct Body {
        /// What the renderer supplies to the main graph, or a call to a subgraph.
        #[serde(default, deserialize_with = "unique::deserialize")]
        pub inputs: Named<InputKind>,
        /// Memory that one pass writes.
        #[serde(default, deserialize_with = "unique::deserialize")]
        pub buffers: Named<BufferNode>,
        /// WGSL functions. Each runs after the writers of the buffers that it reads.
        #[serde(default, deserialize_with = "unique::deserialize")]
        pub passes: Named<PassNode>,
        /// Copies of subgraphs.
        #[serde(default, deserialize_with = "unique::deserialize")]
        pub calls: Named<CallNode>,
        /// Means over the samples.
        #[serde(default, deserialize_with = "unique::deserialize")]
        pub accumulate: Named<AccumulateNode>,
        /// How means are shown in a PNG.
        #[serde(default, deserialize_with = "unique::deserialize")]
        pub tone_map: Named<ToneMapNode>,
        /// The results.
        pub outputs: Vec<OutputNode>,
    }

    /// The type of an input.
    #[derive(Copy, PartialEq)]
    #[serde(rename_all = "kebab-case")]
    pub(super) enum InputKind {
        /// Surfaces and lights.
        Scene,
        /// The source of rays.
        Camera,
        /// The picture's width and height.
        Size,
        /// A buffer; only for a subgraph.
        Buffer,
    }

    /// A buffer, with a cell for each pixel or tile.
    pub(super) struct BufferNode {
        /// The size input.
        pub size: String,
        /// What a cell holds.
        pub element: Element,
        /// The elements in a cell, up to 1024.
        #[serde(default = "one")]
        pub length: u32,
        /// The pixels along a cell's side: a power of two, up to 256.
        #[serde(default = "one")]
        pub tile: u32,
    }

    /// The type of a buffer's elements.
    #[derive(Copy, PartialEq)]
    #[serde(rename_all = "kebab-case")]
    pub(crate) enum Element {
        /// `vec3f`, which can be accumulated.
        Color,
        /// `RayHit`.
        Hit,
        /// `PointReservoir`.
        Reservoir,
        /// `f32`.
        Float,
        /// `vec4f`.
        Vec4f,
        /// `vec4u`.
        Vec4u,
    }

    /// A compute pass, which runs once for each cell of the buffers that it writes.
    pub(super) struct PassNode {
        /// WGSL files, relative to the graph, that together make its module.
        pub shaders: Vec<String>,
        /// Its function, which takes `random: Random`.
        pub entry: String,
        /// The version of the scene interface that it was written for: 1.
        pub interface: u32,
        /// The parts of that interface which it uses.
        #[serde(default)]
        pub capabilities: Vec<Capability>,
        /// The scene input, which every capability needs.
        pub scene: Option<String>,
        /// The camera input, which `primary_ray` needs.
        pub camera: Option<String>,
        /// The buffer that `load_PORT` and `load_PORT_at` read, for each port.
        #[serde(default, deserialize_with = "unique::deserialize")]
        pub reads: Named<String>,
        /// The same, as the sample before left them. They start as zeros.
        #[serde(default, deserialize_with = "unique::deserialize")]
        pub history: Named<String>,
        /// The buffer that `store_PORT` writes, for each port.
        #[serde(deserialize_with = "unique::deserialize")]
        pub writes: Named<String>,
    }

    /// A part of the scene interface.
    #[derive(Copy, PartialEq, serde::Serialize)]
    #[serde(rename_all = "kebab-case")]
    pub(crate) enum Capability {
        /// Rays that find their first surface.
        SurfaceQueries,
        /// Shadow rays.
        VisibilityQueries,
        /// Evaluating and sampling the BSDF.
        Bsdf,
        /// Picking lights, meshes and groups of triangles.
        LightSelection,
        /// Picking triangles by their power.
        PowerCdf,
        /// Looping over all emissive triangles, for which the GPU takes smaller batches.
        AllEmitters,
        /// Projected solid angles and LTCs.
        PolygonalLights,
    }

    /// A copy of a subgraph.
    pub(super) struct CallNode {
        /// Its name.
        pub subgraph: String,
        /// The node for each of its inputs.
        #[serde(default, deserialize_with = "unique::deserialize")]
        pub inputs: Named<String>,
    }

    /// The mean of a buffer over the samples.
    pub(super) struct AccumulateNode {
        /// A buffer of colours, with a cell for each pixel.
        pub input: String,
        /// Which element of the cell.
        #[serde(default)]
        pub index: u32,
        /// The samples per pixel, unless `--spp` or `--time` says otherwise.
        pub limit: u32,
    }

    /// How a mean is shown in a PNG. An EXR holds the mean itself.
    pub(super) struct ToneMapNode {
        /// An accumulate node.
        pub input: String,
        /// In stops.
        #[serde(default)]
        pub exposure: f32,
        /// `agx`, which is the default, `aces` or `srgb`.
        pub view: Option<String>,
    }

    /// A result.
    pub(super) struct OutputNode {
        /// Its name.
        pub name: String,
        /// Its node. For the main graph, that accumulates or tone-maps.
        pub from: String,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_published_schema_is_that_of_the_parser() {
        let schema = serde_json::to_string_pretty(&schemars::schema_for!(super::Document)).unwrap() + "\n";
        super::super::require_current("graphs/graph.schema.json", &schema);
    }
}
