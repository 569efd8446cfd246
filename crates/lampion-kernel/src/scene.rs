//! Everything that the kernel reads.

use bytemuck::{Pod, Zeroable};

use crate::builtin::Buffer;
use crate::camera::{Camera, CropWindow};
use crate::geometry::{Attribute, Corners, Instance, Quad};
use crate::graph::GraphSettings;
use crate::layered::Layers;
use crate::light::cluster::Cluster;
use crate::light::emitter::Emitter;
use crate::light::environment::EnvironmentMap;
use crate::light::learned::{Cell, Correction};
use crate::light::piece::{Piece, PieceGrid, Route};
use crate::light::power::PowerGuide;
use crate::light::punctual::PunctualLight;
use crate::ltc_table::LtcAlbedo;
use crate::material::Material;
use crate::optics::{FilterSpan, ThinLens};
use crate::path::SitePatch;
use crate::polygon::Ltc;
use crate::texture::Texture;
use crate::vector::Rgb;

/// An index that refers to nothing.
pub const NONE: u32 = u32::MAX;

/// Sampler version 1: a triangle by power, a point by area.
pub const UNIFORM_AREA: u32 = 1;
/// Sampler version 2: triangles resampled by their exact unshadowed shading.
pub const PROJECTED_SOLID_ANGLE: u32 = 2;
/// Sampler version 3: triangles resampled by an approximate form factor.
pub const FORM_FACTOR: u32 = 3;
/// Sampler version 4: the light tree.
pub const ADAPTIVE: u32 = 4;

/// Which code a render needs. The GPU compiles these in. Those that say "whether" are 0 or 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Features {
    /// The sampler version.
    pub sampler: u32,
    /// Whether any geometry is instanced.
    pub instances: u32,
    /// Whether any material has alpha.
    pub alpha: u32,
    /// Whether any mesh has vertex attributes, or any material a texture.
    pub attributes: u32,
    /// Whether any material is layered.
    pub layers: u32,
    /// Whether any material absorbs behind its surface, or has a black back.
    pub interiors: u32,
    /// Whether the environment is a map.
    pub environment_map: u32,
    /// Whether there is a lens, or a filter other than the one-pixel box.
    pub optics: u32,
    /// Whether only [`Job::crop`] is rendered.
    pub crop: u32,
    /// Whether camera rays deposit their [guides](crate::path::deposit_guides).
    pub guides: u32,
    /// The number of light groups, or 0 if light is not sorted.
    pub light_groups: u32,
    /// How rays find their hits; see [`crate::traversal`].
    pub traversal: u32,
    /// Whether paths start on [`Scene::site_patches`], for a bake. The camera then only counts the pixels and sizes the
    /// learned cells.
    pub sites: u32,
    /// Whether there are any [`Job::faint_children`].
    pub faint_lights: u32,
    /// Fills the record to a multiple of 16 bytes.
    pub padding: [u32; 2],
}

/// What stays the same throughout a render.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Job {
    /// The source of rays.
    pub camera: Camera,
    /// The part of the picture that waves count their pixels in, under [`Features::crop`].
    pub crop: CropWindow,
    /// The camera's lens, under [`Features::optics`].
    pub lens: ThinLens,
    /// The map, under [`Features::environment_map`].
    pub environment_map: EnvironmentMap,
    /// The radiance of the constant environment, or the factor on the map's texels.
    pub environment: Rgb,
    /// How far light travels between surfaces.
    pub secondary_range: f32,
    /// The key of all random numbers.
    pub seed: [u32; 2],
    /// The most scattering vertices on a path.
    pub depth: u32,
    /// The first bounce, from 0, at which samplers 1 to 3 play roulette.
    pub roulette_start: u32,
    /// The length of [`Scene::lights`].
    pub light_count: u32,
    /// The link to the light tree's root, or [`NONE`] if there is no tree.
    pub light_root: u32,
    /// The number of instances that emit.
    pub emissive_instance_count: u32,
    /// The sum of the power CDF's weights.
    pub power_total: u32,
    /// For a graph, the number of emissive triangles.
    pub emitter_count: u32,
    /// For a graph, the base-2 logarithm of the triangles in each of [`Scene::clusters`].
    pub emitter_group_bits: u32,
    /// For a bake, the vertices from the site on that receive no light straight from its source.
    pub omitted_bounces: u32,
    /// The same for punctual lights alone.
    pub omitted_punctual_bounces: u32,
    /// How far light typically travels from an emitter, for `adaptive`.
    pub light_reach: f32,
    /// A bit for each child of the light tree's root that the others outshine by far.
    pub faint_children: u32,
    /// Fills the fields so far to a multiple of 16 bytes.
    pub padding: [u32; 2],
    /// What the built-in passes of a graph are set to.
    pub graph: GraphSettings,
}

/// A batch of paths that advance together: consecutive pixels, with a power of two of samples in each.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Wave {
    /// The first pixel, counted in rows from the top left.
    pub first_pixel: u32,
    /// The number of pixels.
    pub pixel_count: u32,
    /// The absolute index of the first sample.
    pub first_sample: u32,
    /// The base-2 logarithm of the samples per pixel.
    pub sample_bits: u32,
    /// The base-2 logarithm of the paths that leave a camera ray's hit.
    pub branch_bits: u32,
    /// The base-2 logarithm of the light samples at a camera ray's hit.
    pub light_bits: u32,
    /// How often the paths have scattered so far.
    pub bounce: u32,
    /// For a pilot wave, which teaches instead of adding to the film, the pixels in its whole pass. Else 0.
    pub pilot_pixels: u32,
}

/// The scene and the task, as a back end presents them. Buffers that a render does not need are empty.
#[derive(Clone, Copy, Debug)]
pub struct Scene<'a> {
    /// Which code is needed.
    pub features: &'a Features,
    /// The render.
    pub job: &'a Job,
    /// The batch.
    pub wave: &'a Wave,
    /// The four-wide BVH; see [`crate::traversal`].
    pub node_rows: Buffer<'a, [u32; 4]>,
    /// The BVH's leaves.
    pub quads: Buffer<'a, Quad>,
    /// Placements of shared geometry. Instance 0 is the flattened world.
    pub instances: Buffer<'a, Instance>,
    /// Where the triangles that have attributes keep them.
    pub corners: Buffer<'a, Corners>,
    /// Vertex attributes.
    pub attributes: Buffer<'a, Attribute>,
    /// The quads' materials.
    pub materials: Buffer<'a, Material>,
    /// What layered materials add to them.
    pub layers: Buffer<'a, Layers>,
    /// The materials' textures.
    pub textures: Buffer<'a, Texture>,
    /// RGBA texels of all images, with red in the low byte.
    pub texels: Buffer<'a, u32>,
    /// The environment map and its distribution; see [`crate::light::environment`].
    pub environment_words: Buffer<'a, u32>,
    /// The pixel filter, under [`Features::optics`].
    pub filter_spans: Buffer<'a, FilterSpan>,
    /// For a bake, the index of each site's first patch, and then the number of patches.
    pub site_starts: Buffer<'a, u32>,
    /// The sites' parts.
    pub site_patches: Buffer<'a, SitePatch>,
    /// Punctual lights.
    pub lights: Buffer<'a, PunctualLight>,
    /// The group of the environment, of each punctual light, and then of each emissive triangle, under
    /// [`Features::light_groups`].
    pub light_groups: Buffer<'a, u32>,
    /// Emissive triangles, for samplers 1 to 3.
    pub emitters: Buffer<'a, Emitter>,
    /// The inclusive sums of the emitters' integer weights. For a graph, more tables follow.
    pub power_cdf: Buffer<'a, u32>,
    /// Narrows the search in the power CDF.
    pub power_guide: Buffer<'a, PowerGuide>,
    /// The shapes of the LTC table, for samplers 2 and 3; see [`crate::ltc_table`].
    pub ltc_transforms: Buffer<'a, Ltc>,
    /// Its albedos.
    pub ltc_albedos: Buffer<'a, LtcAlbedo>,
    /// The light tree's clusters, sixteen to a node; or for a graph, its groups of emissive triangles.
    pub clusters: Buffer<'a, Cluster>,
    /// Instead of `clusters`, for a back end that weighs siblings in one vector: each word of a node's sixteen.
    pub cluster_rows: Buffer<'a, [u32; 16]>,
    /// For each cluster, its node or its piece.
    pub cluster_links: Buffer<'a, u32>,
    /// The light tree's leaves.
    pub pieces: Buffer<'a, Piece>,
    /// How each emissive triangle is cut into pieces.
    pub piece_grids: Buffer<'a, PieceGrid>,
    /// The way from the root to each cell of those grids.
    pub routes: Buffer<'a, Route>,
    /// A hash table of what the pilot has learned about each region.
    pub cells: Buffer<'a, Cell>,
    /// The cells' sparse copies of the light tree.
    pub corrections: Buffer<'a, Correction>,
    /// For each child of each correction, the index of its own.
    pub correction_links: Buffer<'a, u32>,
}
