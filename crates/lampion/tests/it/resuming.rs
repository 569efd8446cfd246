//! Renders that are resumed, sharded or cropped equal the uninterrupted one.

use std::ops::ControlFlow;
use std::time::Duration;

use lampion::scene::glam::Vec3;
use lampion::scene::{Camera, Filter, Scene};
use lampion::{
    Capture, Control, Crop, Device, Extra, Film, Format, LightGroup, LightSampling, Merger, Renderer, Settings, Shard,
};

use crate::support::{Studio, builtin, identical, small};

/// Emitters, a sun and a sky.
fn scene() -> Scene {
    builtin("emitter-field-mixed")
}

fn with_every_layer(settings: Settings) -> Settings {
    let light_groups = vec![LightGroup { name: "sun".into(), patterns: vec!["@punctual".into()] }];
    Settings { layers: Extra::ALL.into(), light_groups, ..settings }
}

/// The film after a journey through an EXR file.
fn stored(film: &Film) -> Capture {
    Capture::decode_exr(&film.capture().encode(Format::Exr, &Default::default()).unwrap()).unwrap()
}

/// The first layer in which two captures differ by more than sums in `f32` can explain.
fn difference(a: &Capture, b: &Capture) -> Option<String> {
    if a.layer_names() != b.layer_names() {
        return Some(format!("the layers {:?} and {:?}", a.layer_names(), b.layer_names()));
    }
    let picture = b.layer(None).unwrap().pixels;
    let samples = b.identity().unwrap().sample_ranges.count() as f32;
    [None].into_iter().chain(a.layer_names().into_iter().map(Some)).find_map(|name| {
        let [a, b] = [a, b].map(|capture| capture.layer(name.as_deref()).unwrap().pixels);
        let mut pixels = a.into_iter().zip(b).zip(&picture).filter(|&((a, b), mean)| {
            // The spread is a small difference of large sums.
            let (mean, own) = (mean.max_element(), b.abs().max_element());
            match name.as_deref() {
                Some("variance") => !a.abs_diff_eq(b, 1e-5 * (own + mean * mean / samples)),
                Some("error") => !(a * a).abs_diff_eq(b * b, 1e-4 * (own * own + mean * mean / samples)),
                Some("normal") => !a.abs_diff_eq(b, 1e-5),
                _ => !a.abs_diff_eq(b, 1e-5 * own.max(mean)),
            }
        });
        pixels.next().map(|((a, b), _)| format!("{name:?}: {a} is not {b}"))
    })
}

fn resumed(renderer: &mut Renderer, settings: &Settings, earlier: &Capture) -> Film {
    let mut film = renderer.blank_film(settings).unwrap();
    film.resume(earlier).unwrap();
    renderer.expose(&mut film, Control::default()).unwrap();
    film
}

fn merged<'a>(captures: impl IntoIterator<Item = &'a Capture>) -> lampion::Result<Capture> {
    let mut merger = Merger::default();
    captures.into_iter().try_for_each(|capture| merger.add(capture))?;
    merger.finish()
}

#[test]
fn resumed_and_merged_renders_equal_the_uninterrupted_one_in_every_layer() {
    Studio::new(&scene()).for_each(&with_every_layer(small(5, 29, 2)), |label, renderer, settings| {
        let whole = stored(&renderer.render(settings).unwrap());
        let start = stored(&renderer.render(&Settings { samples: 11, ..settings.clone() }).unwrap());
        assert_eq!(difference(&stored(&resumed(renderer, settings, &start)), &whole), None, "{label}");

        let shards = [3, 1, 2].map(|index| Settings { shard: Some(Shard { index, count: 3 }), ..settings.clone() });
        let shards = shards.map(|settings| stored(&renderer.render(&settings).unwrap()));
        let all = merged(&shards).unwrap();
        assert_eq!(difference(&all, &whole), None, "{label}");
        assert_eq!(all.identity(), whole.identity(), "{label}");

        let with_gap = merged(&shards[..2]).unwrap();
        assert!(!with_gap.identity().unwrap().finished && difference(&with_gap, &whole).is_some(), "{label}");
        assert_eq!(difference(&stored(&resumed(renderer, settings, &with_gap)), &whole), None, "{label}");
    });
}

#[test]
fn adaptive_resumes_on_either_side_of_its_second_pilot() {
    let Studio { cpu, gpu, .. } = Studio::new(&scene());
    let settings = Settings { layers: vec![Extra::Error], ..small(2, 1100, 1) };
    for mut renderer in [cpu].into_iter().chain(gpu) {
        let whole = stored(&renderer.render(&settings).unwrap());
        for samples in [1000, 1030] {
            let start = stored(&renderer.render(&Settings { samples, ..settings.clone() }).unwrap());
            assert_eq!(difference(&stored(&resumed(&mut renderer, &settings, &start)), &whole), None);
        }
    }
}

#[test]
fn each_checkpoint_is_a_shorter_render_and_can_be_resumed() {
    Studio::new(&scene()).for_each(&with_every_layer(small(3, 20, 1)), |label, renderer, settings| {
        let (mut film, mut checkpoints) = (renderer.blank_film(settings).unwrap(), Vec::new());
        let mut keep = |film: &Film| {
            checkpoints.push(stored(film));
            Ok(())
        };
        let checkpoint_interval = Some(Duration::ZERO);
        let control = Control { checkpoint: Some(&mut keep), checkpoint_interval, ..Control::default() };
        renderer.expose(&mut film, control).unwrap();
        assert!(film.is_finished() && checkpoints.len() == 19, "{label}");
        // Sample 17 ends no block.
        let checkpoint = &checkpoints[16];
        assert!(!checkpoint.identity().unwrap().finished, "{label}");
        let short = renderer.render(&Settings { samples: 17, ..settings.clone() }).unwrap();
        assert_eq!(difference(checkpoint, &stored(&short)), None, "{label}");
        assert_eq!(difference(&stored(&resumed(renderer, settings, checkpoint)), &stored(&film)), None, "{label}");
    });
}

#[test]
fn a_render_that_is_stopped_after_each_pass_goes_on_to_the_same_bits() {
    let mut renderer = Renderer::new(&scene(), Device::Cpu).unwrap();
    let (settings, mut stops) = (small(3, 300, 1), 0);
    let mut film = renderer.blank_film(&settings).unwrap();
    // Each start is a pass of the least size.
    while !film.is_finished() {
        let mut stop = |_| ControlFlow::Break(());
        renderer.expose(&mut film, Control { progress: Some(&mut stop), ..Control::default() }).unwrap();
        stops += 1;
    }
    assert!(stops >= 19 && identical(&film, &renderer.render(&settings).unwrap()));
    let mut stranger = Renderer::new(&builtin("cornell"), Device::Cpu).unwrap();
    assert!(stranger.expose(&mut film, Control::default()).unwrap_err().to_string().contains("scene differs"));
}

#[test]
fn a_crop_has_the_bits_of_the_whole_picture() {
    let crop = Crop { x: 3, y: 2, width: 7, height: 5 };
    let settings = Settings { height: 9, filter: Filter::ALL[2], ..with_every_layer(small(11, 5, 2)) };
    Studio::new(&scene()).for_each(&settings, |label, renderer, settings| {
        let whole = stored(&renderer.render(settings).unwrap());
        let part = stored(&renderer.render(&Settings { crop: Some(crop), ..settings.clone() }).unwrap());
        for name in whole.layer_names() {
            let pixels = whole.layer(Some(&name)).unwrap().pixels;
            let expected: Vec<_> = pixels.chunks(11).skip(2).take(5).flat_map(|row| &row[3..10]).copied().collect();
            let found = part.layer(Some(&name)).unwrap().pixels;
            // A GPU compiles other code for a crop, and may round it otherwise.
            let tolerance = if renderer.device() == Device::Gpu { 1e-4 } else { 0.0 };
            let mut pairs = found.iter().zip(&expected);
            assert!(found.len() == 35 && pairs.all(|(a, b)| a.abs_diff_eq(*b, tolerance)), "{label}: {name}");
        }
    });
}

#[test]
fn what_differs_is_refused_by_name() {
    let mut renderer = Renderer::new(&scene(), Device::Cpu).unwrap();
    let base = small(2, 2, 1);
    let earlier = stored(&renderer.render(&base).unwrap());
    let later = Settings { first_sample: 2, ..base.clone() };
    let camera = Some(Camera::looking_at(Vec3::ONE, Vec3::ZERO, 0.8));
    let check = |renderer: &mut Renderer, settings: Settings, name: &str| {
        let mut film = renderer.blank_film(&settings).unwrap();
        let other = stored(&renderer.render(&settings).unwrap());
        for error in [film.resume(&earlier).unwrap_err(), merged([&earlier, &other]).unwrap_err()] {
            assert!(error.to_string().contains(name), "{error}");
        }
    };
    for (settings, name) in [
        (Settings { seed: 1, ..later.clone() }, "seed"),
        (Settings { depth: 2, ..later.clone() }, "depth"),
        (Settings { width: 3, ..later.clone() }, "width"),
        (Settings { light_sampling: LightSampling::FormFactor, ..later.clone() }, "light_sampling"),
        (Settings { learning: false, ..later.clone() }, "learning"),
        (Settings { roulette_start: 1, ..later.clone() }, "roulette_start"),
        (Settings { secondary_range: 2.0, ..later.clone() }, "secondary_range"),
        (Settings { filter: Filter::ALL[1], ..later.clone() }, "filter"),
        (Settings { environment_strength: 2.0, ..later.clone() }, "environment"),
        (Settings { camera, ..later.clone() }, "camera eye"),
        (Settings { crop: Some(Crop { x: 0, y: 0, width: 1, height: 1 }), ..later.clone() }, "crop"),
        (Settings { layers: vec![Extra::Albedo], ..later.clone() }, "layers"),
    ] {
        check(&mut renderer, settings, name);
    }
    let mut changed = scene();
    changed.meshes[0].positions[0].x += 1e-6;
    check(&mut Renderer::new(&changed, Device::Cpu).unwrap(), later, "scene differs");

    let overlapping = stored(&renderer.render(&Settings { first_sample: 1, ..base.clone() }).unwrap());
    assert!(merged([&earlier, &overlapping]).unwrap_err().to_string().contains("samples 1 to 1 overlap"));
    let mut shard = renderer.blank_film(&Settings { shard: Some(Shard { index: 2, count: 2 }), ..base }).unwrap();
    assert!(shard.resume(&earlier).unwrap_err().to_string().contains("shard 2/2"));
}

#[test]
fn a_scene_keeps_its_digest_as_bytes_and_a_texel_changes_it() {
    let mut scene = builtin("emitter-field-textured");
    let (bytes, digest) = (scene.to_bytes(), scene.digest());
    assert_eq!(Scene::from_bytes(&bytes).unwrap(), scene);
    assert!(Scene::from_bytes(&bytes[..bytes.len() / 2]).is_err());
    scene.cameras.clear();
    assert_eq!(scene.digest(), digest);
    scene.images[0].texels[5][1] ^= 1;
    assert_ne!(scene.digest(), digest);
}

#[test]
fn a_million_samples_of_a_constant_pixel_keep_their_mean() {
    let sky = Vec3::new(0.1, 1.0 / 3.0, 1234.567);
    let Studio { oracle, cpu, gpu } = Studio::new(&Scene { environment: sky, ..Scene::default() });
    for mut renderer in [oracle, cpu].into_iter().chain(gpu) {
        let mean = renderer.render(&small(1, 1_000_000, 0)).unwrap().picture().pixels[0];
        let error = ((mean - sky) / sky).abs().max_element();
        println!("{error:e} on {:?}", renderer.device());
        assert!(error < 1e-6, "{error:e} on {:?}", renderer.device());
    }
}
