//! What a preview shows on the GPU, without a window.

use lampion::graph::Graph;
use lampion::{Device, Extra, Frame, Renderer, Settings, SharedGpu, ToneMap, Traversal, View};

use crate::desk::{launch, load};

fn gpu() -> Option<SharedGpu> {
    let gpu = SharedGpu::open(Device::Gpu, Traversal::default()).ok().flatten();
    if gpu.is_none() {
        assert!(std::env::var_os("CI").is_none(), "CI is set, but there is no usable GPU adapter");
        eprintln!("no usable GPU adapter: skipped");
    }
    gpu
}

/// A row of this many pixels needs no padding in a copy.
const WIDTH: u32 = 64;

fn read(gpu: &SharedGpu, texture: &wgpu::Texture) -> Vec<[u8; 4]> {
    let (_, _, device, queue) = gpu.handles();
    let (size, usage) =
        (u64::from(4 * WIDTH * texture.height()), wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
    let buffer = device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * WIDTH), ..Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        texture.size(),
    );
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    buffer.get_mapped_range(..).unwrap().as_chunks().0.to_vec()
}

#[test]
fn the_gpus_texture_and_inspector_show_the_film_that_render_makes() {
    let Some(gpu) = gpu() else { return };
    let (scene, view) = load("builtin:cornell".as_ref()).unwrap();
    let mut renderer = Renderer::sharing(&scene, &gpu).unwrap();
    let camera = view.camera.map(|camera| lampion::scene::Camera {
        projection: lampion::scene::Projection::Perspective { vertical_fov: 0.02 },
        ..camera
    });
    let strip = Settings { width: WIDTH, height: 4, depth: 2, camera, ..Settings::default() };
    // The first has samples on both sides of a fold.
    let path = Settings { samples: 1100, layers: vec![Extra::Albedo, Extra::Normal], ..strip.clone() };
    let graph = Settings { samples: 6, graph: Graph::open("veach-guibas-mis").ok(), ..strip };
    let cases =
        [(path, vec![None, Some("indirect"), Some("albedo"), Some("normal")]), (graph, vec![None, Some("light_only")])];
    for (settings, layers) in cases {
        let expected = renderer.render(&settings).unwrap();
        let mut preview = renderer.preview(&settings).unwrap();
        while !preview.is_complete() {
            preview.advance(std::time::Duration::MAX).unwrap();
        }
        assert!(preview.film().unwrap().picture().compare(&expected.picture()).unwrap().mape < 1e-6);
        let inspected = preview.pixel(30, 2).unwrap().picture().pixels[0];
        assert!(inspected.min_element() > 0.0 && inspected.abs_diff_eq(expected.picture().pixels[2 * 64 + 30], 1e-6));

        for (layer, (view, exposure)) in
            layers.into_iter().flat_map(|layer| View::ALL.into_iter().zip([0.0, 3.0, -1.5]).map(move |it| (layer, it)))
        {
            let tone_map = ToneMap { exposure, view };
            let Frame::Texture(texture) = preview.frame(layer, tone_map).unwrap() else { panic!("it was read back") };
            let picture = layer.map_or_else(|| expected.picture(), |name| expected.named_layer(name).unwrap());
            for (shown, radiance) in read(&gpu, &texture).into_iter().zip(picture.pixels) {
                let wanted = tone_map.apply(radiance);
                assert!(
                    (0..3).all(|it| shown[it].abs_diff(wanted[it]) <= 2),
                    "{layer:?} {view:?}: {shown:?} for {wanted:?}"
                );
            }
        }
    }
}

#[test]
fn a_sample_that_is_spread_over_frames_is_shown_and_saved_rightly() {
    let Some(gpu) = gpu() else { return };
    let (scene, view) = load("builtin:cornell".as_ref()).unwrap();
    let mut renderer = Renderer::sharing(&scene, &gpu).unwrap();
    let light_sampling = lampion::LightSampling::UniformArea;
    let tall = |samples| Settings { width: WIDTH, height: 1280, depth: 1, samples, light_sampling, ..view.clone() };
    let [one, two] = [1, 2].map(|samples| renderer.render(&tall(samples)).unwrap().picture());
    let mut preview = renderer.preview(&tall(3)).unwrap();
    (0..2).for_each(|_| preview.advance(std::time::Duration::ZERO).unwrap());
    assert_eq!(preview.sample_count(), 1);

    let expected = [&two.pixels[..1 << 15], &one.pixels[1 << 15..]].concat();
    let Frame::Texture(texture) = preview.frame(None, ToneMap::default()).unwrap() else { panic!("it was read back") };
    for (shown, &radiance) in read(&gpu, &texture).into_iter().zip(&expected) {
        assert!(shown.into_iter().zip(ToneMap::default().apply(radiance)).all(|(a, b)| a.abs_diff(b) <= 2));
    }
    for row in [500, 700] {
        assert_eq!(preview.pixel(30, row).unwrap().picture().pixels[0], expected[(row * WIDTH + 30) as usize]);
    }
    assert_eq!(preview.film().unwrap().picture(), two);
}

#[test]
fn a_draft_has_the_same_mean_for_fewer_rays() {
    let (scene, view) = load("builtin:cornell".as_ref()).unwrap();
    let mut renderer = Renderer::new(&scene, Device::Cpu).unwrap();
    let settings = Settings { samples: 256, depth: 3, ..view };
    let full = renderer.render(&settings).unwrap();
    let mut draft = renderer.draft(&settings).unwrap();
    while !draft.is_complete() {
        draft.advance(std::time::Duration::MAX).unwrap();
    }
    let draft = draft.film().unwrap();
    assert!((draft.picture().compare(&full.picture()).unwrap().mean_ratio - 1.0).abs() < 0.01);
    assert!(4 * draft.statistics().closest_rays < full.statistics().closest_rays);
}

#[test]
fn an_abandoned_pass_is_cut_short_and_leaves_the_renderer_as_it_was() {
    let (scene, settings) = load("builtin:cornell".as_ref()).unwrap();
    let mut renderer = Renderer::new(&scene, Device::Cpu).unwrap();
    let before = renderer.render(&settings).unwrap().picture();
    let mut preview = renderer.preview(&settings).unwrap();
    preview.abandon_on(std::sync::Arc::new(true.into()));
    assert!(matches!(preview.advance(std::time::Duration::MAX), Err(lampion::Error::Abandoned)));
    assert_eq!(preview.pixel(0, 0).unwrap().statistics().closest_rays, 0);
    assert_eq!(renderer.render(&settings).unwrap().picture(), before);
}

#[test]
fn the_offscreen_loop_moves_the_camera_without_a_rebuild() {
    let rates = lampion_view::measure(&launch("builtin:cornell"), None, 5).unwrap();
    assert_eq!((rates.size, rates.builds), ([24, 16], 1));
    assert!(rates.still_samples >= 6);
}
