//! Adds what the kernel has deposited to a film's totals.

use glam::DVec3;
use lampion_kernel::path::{GUIDES, LAYERS, PixelSums, guide_target, resolve_sample, sample_weight};
use lampion_kernel::scene::Scene;
use lampion_kernel::vector::Rgb;
use lampion_scene::prepare::from_kernel;

/// Folds sums over a short run of samples into a pixel's totals, which are in the same order.
#[inline]
pub(crate) fn add_sums(totals: &mut [DVec3], sums: impl IntoIterator<Item = Rgb>) {
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total += from_kernel(sum).as_dvec3();
    }
}

/// Adds the samples of the scene's wave to the totals of their pixels, and returns how many were invalid.
/// Runs of up to `run` samples are first summed in `f32`.
pub(crate) fn add_deposits(totals: &mut [DVec3], scene: &Scene, deposits: &[Rgb], run: usize) -> u64 {
    let wave = scene.wave;
    let per_sample = wave.deposits_per_sample() as usize;
    let extra_sums = scene.features.extra_sums() as usize;
    let pixels = deposits[..wave.plane_size() as usize].chunks_exact(per_sample << wave.sample_bits);
    let (mut index, mut invalid_samples) = (0, 0);
    for (pixel, first_plane) in totals.chunks_exact_mut(LAYERS + 1 + extra_sums).zip(pixels) {
        let (pixel, extras) = pixel.split_at_mut(LAYERS + 1);
        for run in first_plane.chunks(run * per_sample) {
            let mut sums = PixelSums::default();
            for sample in run.chunks_exact(per_sample) {
                let weight = sample_weight(scene, index);
                let valid = if extra_sums == 0 {
                    resolve_sample(&mut sums, join_branches(sample), weight)
                } else {
                    resolve_planes(&mut sums, extras, scene, deposits, index, weight)
                };
                invalid_samples += u64::from(!valid);
                index += 1;
            }
            add_sums(pixel, bytemuck::cast::<_, [Rgb; LAYERS + 1]>(sums));
        }
    }
    invalid_samples
}

/// The layers of one sample's deposits in one plane.
#[inline]
fn join_branches(sample: &[Rgb]) -> [Rgb; LAYERS] {
    let mut layers = [sample[0], Rgb::ZERO, Rgb::ZERO];
    for branch in sample[1..].as_chunks::<{ LAYERS - 1 }>().0 {
        (layers[1], layers[2]) = (layers[1] + branch[0], layers[2] + branch[1]);
    }
    layers
}

/// Like [`resolve_sample`] for the sample with this index, and adds its light groups and guides to `extras`.
fn resolve_planes(
    sums: &mut PixelSums,
    extras: &mut [DVec3],
    scene: &Scene,
    deposits: &[Rgb],
    index: u32,
    weight: f32,
) -> bool {
    let per_sample = scene.wave.deposits_per_sample() as usize;
    let planes = || {
        let planes = deposits.chunks_exact(scene.wave.plane_size() as usize).take(scene.features.light_planes() as _);
        planes.map(|plane| join_branches(&plane[index as usize * per_sample..][..per_sample]))
    };
    let layers =
        planes().fold([Rgb::ZERO; LAYERS], |sum, plane| std::array::from_fn(|layer| sum[layer] + plane[layer]));
    let valid = resolve_sample(sums, layers, weight);
    let (groups, guides) = extras.split_at_mut(scene.features.light_groups as usize);
    if valid {
        add_sums(groups, planes().map(|[emission, direct, indirect]| (emission + direct + indirect) * weight));
    }
    if !guides.is_empty() {
        let found = &deposits[guide_target(scene, index) as usize..][..GUIDES as usize];
        add_sums(guides, found.iter().map(|&guide| guide * weight));
    }
    valid
}
