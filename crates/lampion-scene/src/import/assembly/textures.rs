//! From paints to the model's textures, whose slots have fixed channels and encodings. An image that already fits
//! its slot is kept as it is; any other is baked into one that does.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use glam::{Affine2, Vec3, Vec4};
use rayon::prelude::*;

use super::spectra::LUMINANCE;
use super::{Assembly, Channel, Paint, Reading, Transfer};
use crate::error::{Checked, Within};
use crate::import::budget::Budget;
use crate::import::images::EncodedImage;
use crate::import::paths::has_extension;
use crate::shapes::append;
use crate::{Encoding, Image, Texture, Wrap};

#[derive(Default)]
pub struct Textures {
    /// `None` is a checkerboard.
    sources: Vec<Option<EncodedImage>>,
    source_indices: HashMap<Option<PathBuf>, usize>,
    /// The index in the scene that each recipe's image will have.
    recipes: HashMap<Recipe, usize>,
}

/// Where each of a texel's four bytes comes from. Those without a lane are 255.
type Recipe = [Option<Lane>; 4];

#[derive(Clone, PartialEq, Eq, Hash)]
struct Lane {
    source: usize,
    channel: Channel,
    curve: [u8; 256],
}

const IDENTITY: [u8; 256] = {
    let (mut curve, mut byte) = ([0; 256], 0);
    while byte < 256 {
        curve[byte] = byte as u8;
        byte += 1;
    }
    curve
};

impl Assembly {
    /// A repeating, interpolated image.
    pub fn image(&mut self, path: &Path, reading: Reading) -> Checked<Paint> {
        let read = || EncodedImage::read_file(path, &self.budget).map(Some).within(path.display());
        let source = self.textures.source(Some(path.into()), read)?;
        // Baking reads an image of floats as sRGB bytes.
        let transfer = if has_extension(path, &["exr", "hdr"]) { Transfer::Srgb } else { reading.transfer };
        Ok(Paint::of_source(source, Reading { transfer, ..reading }))
    }

    /// Four squares in the transform's unit square, with `even` at the origin.
    pub fn checkerboard(
        &mut self,
        [even, odd]: [&Paint; 2],
        transform: Affine2,
        place: impl Display,
    ) -> Checked<Paint> {
        let squares = Paint::of_source(self.textures.source(None, || Ok(None))?, Reading::LINEAR_COLOR);
        Ok(self.mix(even, odd, &squares.placed(transform, Wrap::Repeat, true), place))
    }

    /// The factors and the texture whose product has these paints as its red, green, blue and alpha.
    pub(super) fn pack(
        &mut self,
        paints: [&Paint; 4],
        transfer: Transfer,
        place: impl Display,
    ) -> Checked<(Vec4, Option<Texture>)> {
        let (mut factors, mut recipe, mut layout) = (Vec4::ZERO, Recipe::default(), None::<Texture>);
        for (index, paint) in paints.into_iter().enumerate() {
            let (component, transfer) = if index < 3 { (index, transfer) } else { (0, Transfer::LINEAR) };
            let Paint::Mapped(map) = paint else {
                factors[index] = paint.typical()[component];
                continue;
            };
            let peak = map.levels.iter().map(|level| level[component]).fold(0.0, f32::max);
            factors[index] = peak;
            recipe[index] = Some(Lane {
                source: map.texture.image,
                channel: if map.channel == Channel::Color { Channel::One(component) } else { map.channel },
                curve: map.levels.map(|level| encode(level[component] / peak, transfer)),
            });
            if layout.get_or_insert(map.texture).transform != map.texture.transform {
                self.notes
                    .add("Opacity is placed like the colour's texture, and metalness like the roughness's", &place);
            }
        }
        let texture = layout.map(|layout| self.textures.bind(recipe, layout, &self.budget)).transpose()?;
        Ok((factors, texture))
    }

    /// The texture of an image's own bytes, whatever the paint makes of them.
    pub(super) fn pack_raw(&mut self, paint: &Paint) -> Checked<Option<Texture>> {
        let Paint::Mapped(map) = paint else { return Ok(None) };
        let lane = |index| Some(Lane { source: map.texture.image, channel: Channel::One(index), curve: IDENTITY });
        self.textures.bind([lane(0), lane(1), lane(2), None], map.texture, &self.budget).map(Some)
    }
}

/// The byte that stands for the value nearest to `value`.
fn encode(value: f32, transfer: Transfer) -> u8 {
    static SRGB_THRESHOLDS: LazyLock<[f32; 255]> = LazyLock::new(|| {
        std::array::from_fn(|byte| Transfer::Srgb.decode(byte).midpoint(Transfer::Srgb.decode(byte + 1)))
    });
    match transfer {
        Transfer::Srgb => SRGB_THRESHOLDS.partition_point(|&threshold| threshold < value) as u8,
        Transfer::Gamma(gamma) => (255.0 * value.powf(gamma.recip())).round() as u8,
    }
}

impl Textures {
    fn source(
        &mut self,
        path: Option<PathBuf>,
        read: impl FnOnce() -> Checked<Option<EncodedImage>>,
    ) -> Checked<usize> {
        if let Some(&known) = self.source_indices.get(&path) {
            return Ok(known);
        }
        let index = append(&mut self.sources, read()?);
        self.source_indices.insert(path, index);
        Ok(index)
    }

    fn bind(&mut self, recipe: Recipe, layout: Texture, budget: &Budget) -> Checked<Texture> {
        let count = self.recipes.len();
        let image = *self.recipes.entry(recipe).or_insert(count);
        budget.spend::<Recipe>((image == count).into())?;
        Ok(Texture { image, ..layout })
    }

    /// The scene's images.
    pub fn bake(self, budget: &Budget) -> Checked<Vec<Image>> {
        let mut recipes: Vec<_> = self.recipes.into_iter().collect();
        recipes.sort_by_key(|&(_, index)| index);
        let used: HashSet<_> =
            recipes.iter().flat_map(|(recipe, _)| recipe).flatten().map(|lane| lane.source).collect();
        let decode = |(index, source): (usize, Option<EncodedImage>)| match source.filter(|_| used.contains(&index)) {
            Some(encoded) => encoded.into_image().map(Arc::new),
            None => Ok(Arc::new(Image::from_fn(2, 2, |x, y| if x == y { [0, 0, 0, 255] } else { [255; 4] }))),
        };
        let sources: Vec<_> = self.sources.into_par_iter().enumerate().map(decode).collect();
        let sources = sources.into_iter().collect::<Checked<Vec<_>>>()?;
        let (mut jobs, mut replaced) = (Vec::new(), HashSet::new());
        for (recipe, _) in recipes {
            let job = recipe.map(|lane| lane.map(|lane| (sources[lane.source].clone(), lane)));
            let (largest, lane) = largest(&job);
            // A source's first product takes its place, and is paid for already.
            if !replaced.insert(lane.source) {
                budget.spend::<[u8; 4]>(largest.texels.len() as u64)?;
            }
            jobs.push(job);
        }
        drop(sources);
        Ok(jobs.into_par_iter().map(bake).collect())
    }
}

type Job = [Option<(Arc<Image>, Lane)>; 4];

fn largest(job: &Job) -> &(Arc<Image>, Lane) {
    job.iter().flatten().max_by_key(|(image, _)| image.texels.len()).expect("a recipe has a lane")
}

fn is_opaque(image: &Image) -> bool {
    image.encoding != Encoding::Bytes || image.texels.iter().all(|texel| texel[3] == 255)
}

fn bake(mut job: Job) -> Image {
    for (image, lane) in job.iter_mut().flatten().filter(|(_, lane)| lane.channel == Channel::AlphaOrGrey) {
        lane.channel = if is_opaque(image) { Channel::Grey } else { Channel::One(3) };
    }
    let model = largest(&job).0.clone();
    let is_unchanged = |(index, lane): (usize, &Option<(Arc<Image>, Lane)>)| match lane {
        Some((image, lane)) => {
            Arc::ptr_eq(image, &model) && lane.channel == Channel::One(index) && lane.curve == IDENTITY
        }
        None => index == 3 && is_opaque(&model),
    };
    if job.iter().enumerate().all(is_unchanged) {
        drop(job);
        return Arc::unwrap_or_clone(model);
    }
    Image::from_fn(model.width, model.height, |x, y| {
        job.each_ref().map(|lane| {
            let Some((image, lane)) = lane else { return 255 };
            let index = y * image.height / model.height * image.width + x * image.width / model.width;
            lane.curve[read(image, index as usize, lane.channel) as usize]
        })
    })
}

fn read(image: &Image, index: usize, channel: Channel) -> u8 {
    let texel = match image.encoding {
        Encoding::Bytes => image.texels[index],
        _ => image.color(index).extend(1.0).to_array().map(|value| encode(value, Transfer::Srgb)),
    };
    let weights = match channel {
        Channel::One(index) => return texel[index],
        Channel::Luminance => LUMINANCE,
        _ => Vec3::splat(1.0 / 3.0),
    };
    (weights.dot(Vec4::from(texel.map(f32::from)).truncate()) + 0.5) as u8
}
