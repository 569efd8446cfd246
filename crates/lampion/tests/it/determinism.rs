//! The same scene, settings, seed and device give the same bits.

use std::ops::ControlFlow;

use lampion::scene::BUILTIN_SCENES;
use lampion::{Device, Film, Layer, Renderer, Settings, Statistics};

use crate::support::{Estimator, Studio, builtin, identical, label, small};

/// Sides that fill no vector and no tile evenly.
fn ragged(samples: u32) -> Settings {
    Settings { width: 19, height: 13, samples, depth: 4, seed: 0x1234_5678_9abc, ..Settings::default() }
}

fn counts(film: &Film) -> Statistics {
    Statistics { kernel_time: Default::default(), ..film.statistics() }
}

/// Rounding makes a few paths take another turn on the GPU, so this bounds how many pixels may differ, and the mean.
fn gpu_fault(gpu: &Film, cpu: &Film) -> Option<String> {
    const PIXEL_TOLERANCE: f32 = 2e-3;
    const DIFFERENT_PIXELS: f64 = 0.05;
    const MEAN_TOLERANCE: f64 = 0.01;
    // One pilot path that turns otherwise changes what a whole cell learns, and so which lights its pixels pick.
    // The statistical tests cover that case.
    let learns = cpu.settings().learning && cpu.settings().light_sampling == lampion::LightSampling::Adaptive;
    Layer::ALL.into_iter().filter(|&layer| !learns || layer == Layer::Emission).find_map(|layer| {
        let (gpu, cpu) = (gpu.layer(layer), cpu.layer(layer));
        let pairs = gpu.pixels.iter().zip(&cpu.pixels);
        let different = pairs.filter(|(a, b)| !a.abs_diff_eq(**b, PIXEL_TOLERANCE * b.max_element() + 1e-6)).count();
        let ratio = gpu.compare(&cpu).unwrap().mean_ratio;
        let close = different as f64 <= DIFFERENT_PIXELS * cpu.pixels.len() as f64;
        (!close || (ratio - 1.0).abs() > MEAN_TOLERANCE)
            .then(|| format!("{different} pixels of {} differ, and the mean ratio is {ratio}", layer.name()))
    })
}

#[test]
fn the_cpu_equals_the_oracle_and_the_gpu_is_close() {
    let mut faults = Vec::new();
    for scene in BUILTIN_SCENES {
        let mut studio = Studio::new(&(scene.build)());
        for settings in Estimator::ALL.map(|estimator| estimator.apply(&ragged(3))) {
            let [oracle, cpu] = [&mut studio.oracle, &mut studio.cpu].map(|device| device.render(&settings).unwrap());
            if !identical(&oracle, &cpu) || counts(&oracle) != counts(&cpu) {
                faults.push(format!("{}: {} differs from the oracle", scene.name, label(&studio.cpu, &settings)));
            }
            if let Some(gpu) = &mut studio.gpu
                && let Some(fault) = gpu_fault(&gpu.render(&settings).unwrap(), &cpu)
            {
                faults.push(format!("{}: {}: {fault}", scene.name, label(gpu, &settings)));
            }
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn the_gpu_tolerance_rejects_an_emitter_one_percent_too_bright() {
    let render =
        |scene| Renderer::new(scene, Device::Cpu).unwrap().render(&Estimator::UNIFORM_AREA.apply(&ragged(3))).unwrap();
    let (scene, mut brighter) = (builtin("cornell"), builtin("cornell"));
    brighter.materials.iter_mut().for_each(|material| material.emission *= 1.01);
    assert!(gpu_fault(&render(&brighter), &render(&scene)).is_some());
}

#[test]
fn a_seed_gives_the_same_bits_again_and_another_does_not() {
    let scene = builtin("emitter-field-mixed");
    let mut films = Vec::new();
    Studio::new(&scene).for_each(&ragged(6), |_, renderer, settings| films.push(renderer.render(settings).unwrap()));
    let mut films = films.into_iter();
    // A new renderer, which has rendered something else first.
    Studio::new(&scene).for_each(&ragged(6), |label, renderer, settings| {
        let first = films.next().unwrap();
        let other_seed = renderer.render(&Settings { seed: settings.seed ^ 1 << 63, ..settings.clone() }).unwrap();
        let again = renderer.render(settings).unwrap();
        assert!(identical(&first, &again) && counts(&first) == counts(&again), "{label}");
        assert!(!identical(&first, &other_seed), "{label}");
    });
}

#[test]
fn the_thread_count_changes_no_bit() {
    let scene = builtin("emitter-field-textured");
    let render_all = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut renderer = Renderer::new(&scene, Device::Cpu).unwrap();
            let settings = Settings { width: 75, height: 41, depth: 2, ..ragged(12) };
            Estimator::ALL.map(|estimator| renderer.render(&estimator.apply(&settings)).unwrap())
        })
    };
    let alone = render_all(1);
    for threads in [2, 7] {
        for (film, alone) in render_all(threads).iter().zip(&alone) {
            assert!(
                identical(film, alone) && counts(film) == counts(alone),
                "{threads} threads: {:?}",
                film.settings()
            );
        }
    }
}

#[test]
fn two_sample_ranges_add_up_to_the_whole() {
    // They straddle sample 1,024, where `adaptive` learns more and the GPU folds its sums.
    Studio::new(&builtin("many-emitters")).for_each(&small(7, 24, 3), |label, renderer, settings| {
        let [whole, first, second] = [(1008, 24), (1008, 7), (1015, 17)].map(|(first_sample, samples)| {
            renderer.render(&Settings { first_sample, samples, ..settings.clone() }).unwrap()
        });
        assert_eq!(second.samples(), 1015..1032, "{label}");
        for layer in Layer::ALL {
            let [whole, first, second] = [&whole, &first, &second].map(|film| film.layer(layer).pixels);
            for ((whole, first), second) in whole.into_iter().zip(first).zip(second) {
                // Batches are summed in `f32`, and end at other samples.
                let joined = (7.0 * first + 17.0 * second) / 24.0;
                assert!(joined.abs_diff_eq(whole, 1e-5 * whole.max_element()), "{label}: {joined} is not {whole}");
            }
        }
    });
}

#[test]
fn a_stopped_render_equals_a_short_one() {
    let endless = small(2, Settings::MAX_SAMPLES, 1);
    Studio::new(&builtin("cornell")).for_each(&endless, |label, renderer, settings| {
        let mut samples = 0;
        let stopped = renderer.render_with(settings, |progress| {
            samples = progress.samples_done;
            if samples > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let (stopped, short) = (stopped.unwrap(), renderer.render(&Settings { samples, ..settings.clone() }).unwrap());
        assert_eq!(stopped.samples(), 0..samples, "{label}");
        assert!(stopped.picture().compare(&short.picture()).unwrap().mape < 1e-6, "{label}");
    });
}

#[test]
fn the_gpu_learns_what_the_cpu_learns() {
    // Rounding keeps the two from learning exactly alike, but must matter far less than learning does.
    let Studio { mut cpu, gpu: Some(mut gpu), .. } = Studio::new(&builtin("emitter-field-textured")) else { return };
    let [learning, naive] = Estimator::ADAPTIVE.map(|estimator| estimator.apply(&ragged(3)));
    let learned = cpu.render(&learning).unwrap();
    let [on_gpu, unlearned] = [gpu.render(&learning), cpu.render(&naive)].map(Result::unwrap);
    for layer in [Layer::Direct, Layer::Indirect] {
        let distance = |film: &Film| film.layer(layer).compare(&learned.layer(layer)).unwrap().mape;
        let (rounding, learning) = (distance(&on_gpu), distance(&unlearned));
        assert!(rounding < learning / 3.0, "{layer:?}: the GPU differs by {rounding}, and learning by {learning}");
    }
}

#[test]
fn an_updated_renderer_gives_the_bits_of_a_new_one() {
    let mut scene = builtin("emitter-field-mixed");
    let mut studio = Studio::new(&scene);
    let changes: [fn(&mut lampion::scene::Scene); 3] = [
        |scene| (scene.materials[3].emission.x, scene.lights[0].intensity.y, scene.environment.z) = (900.0, 7.0, 2.0),
        |scene| scene.materials[0].emission.y = 1.0,
        |scene| scene.meshes[5].positions[0].y += 0.1,
    ];
    for change in changes {
        change(&mut scene);
        for renderer in [&mut studio.cpu].into_iter().chain(&mut studio.gpu) {
            let before = renderer.render(&ragged(2)).unwrap();
            renderer.update(&scene).unwrap();
            let updated = renderer.render(&ragged(2)).unwrap();
            let new = Renderer::new(&scene, renderer.device()).unwrap().render(&ragged(2)).unwrap();
            assert!(identical(&updated, &new) && updated.identity() == new.identity() && !identical(&before, &new));
        }
    }
}
