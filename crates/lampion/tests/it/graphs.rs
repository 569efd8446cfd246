//! The templates against the reference integrator and each other, on every device.

use lampion::bench::scattered_light;
use lampion::graph::{Graph, TEMPLATES};
use lampion::scene::glam::{Affine3A, Quat, Vec3};
use lampion::scene::{AlphaMode, Camera, Filter, Light, LightKind, Material, Mesh, Scene, Volume};
use lampion::{Crop, Device, Film, Layer, Merger, Picture, Renderer, Settings, Shard};

use crate::sky::sunny_sky;
use crate::support::statistics::{Estimate, Region, SEEDS, threshold};
use crate::support::{Studio, builtin, small};

const RIS: &str = "ris-projected-solid-angle";
const VEACH: &str = "veach-guibas-mis";
const FIXTURES: [&str; 6] =
    ["cornell-glossy", "many-emitters", "textured-emitter", "two-sided", "metallic", "minimum-roughness"];

/// A template, and settings as `KEY=VALUE`, with spaces between them.
fn graph(line: &str) -> Graph {
    let (name, settings) = line.split_once(' ').unwrap_or((line, ""));
    let settings = settings.split_whitespace().map(|setting| setting.split_once('=').unwrap());
    settings.fold(Graph::open(name).unwrap(), |graph, (key, value)| graph.with_setting(key, value).unwrap())
}

fn with(graph: Graph, side: u32, samples: u32) -> Settings {
    Settings { graph: Some(graph), ..small(side, samples, 1) }
}

fn outputs(film: &Film) -> Vec<Picture> {
    let layers = film.identity().graph_layers.into_iter().map(|name| film.named_layer(&name).unwrap());
    [film.picture()].into_iter().chain(layers).collect()
}

/// Each output, without the emitters that the camera sees.
fn scattered(renderer: &mut Renderer, settings: &Settings) -> Vec<Picture> {
    let film = renderer.render(settings).unwrap();
    assert_eq!(film.statistics().invalid_samples, 0);
    if settings.graph.is_none() {
        return vec![scattered_light(&film)];
    }
    let same_rays = Settings { graph: None, depth: 0, light_sampling: lampion::bench::BASELINE, ..settings.clone() };
    let seen = renderer.render(&same_rays).unwrap().picture();
    let mut outputs = outputs(&film);
    for output in &mut outputs {
        output.pixels.iter_mut().zip(&seen.pixels).for_each(|(all, seen)| *all -= *seen);
    }
    outputs
}

fn cpu(scene: &Scene) -> Renderer {
    Renderer::new(scene, Device::Cpu).unwrap()
}

/// The tiles of a scene's direct light by the reference integrator, to hold graphs against.
struct Truth {
    regions: Vec<Region>,
    estimate: Estimate,
}

impl Truth {
    const SIDE: u32 = 16;

    fn of(scene: &Scene) -> Self {
        let mut regions = Region::tilings(&[Self::SIDE, 4]);
        regions.retain(|region| region.layer == Layer::Direct);
        let settings = Settings { seed: SEEDS, ..small(Self::SIDE, 128, 1) };
        let estimate = estimates(&mut cpu(scene), &settings, &regions).remove(0);
        Self { regions, estimate }
    }

    /// Whether each output is as near as its noise allows, in every tile.
    fn admits(&self, scene: &Scene, graph: Graph, samples: u32) -> Vec<bool> {
        // Many graphs are tried, so each gets a small share of the chance of a false alarm.
        let allowed = threshold(100 * self.regions.len());
        let fits = |estimate: &Estimate| {
            (0..self.regions.len()).all(|region| {
                let (found, expected) = (estimate.regions[region].value, self.estimate.regions[region].value);
                (found - expected).abs() <= allowed * estimate.error_against(&self.estimate, region) + 1e-5
            })
        };
        estimates(&mut cpu(scene), &with(graph, Self::SIDE, samples), &self.regions).iter().map(fits).collect()
    }
}

fn estimates(renderer: &mut Renderer, settings: &Settings, regions: &[Region]) -> Vec<Estimate> {
    let render = |seed| scattered(renderer, &Settings { seed, ..settings.clone() });
    let renders: Vec<_> = (settings.seed..settings.seed + SEEDS).map(render).collect();
    let estimate = |output: usize| {
        let layers: Vec<_> = renders.iter().map(|outputs| [0; 3].map(|_| outputs[output].clone())).collect();
        Estimate::of(&layers, regions, settings.samples.into())
    };
    (0..renders[0].len()).map(estimate).collect()
}

/// Glass, a mirror, instanced and masked emitters, punctual lights and an environment map.
pub fn mixed_scene() -> Scene {
    let mut scene = builtin("many-emitters");
    scene.environment_map = Some(sunny_sky());
    scene.environment = Vec3::splat(0.05);
    let frosted =
        Material { volume: Some(Volume::attenuating(Vec3::new(0.9, 0.5, 0.3), 0.5)), ..Material::glass(1.5, 0.4) };
    for (material, x) in [(frosted, -0.6), (Material::metal(Vec3::ONE, 0.0), 0.6)] {
        let material = scene.add_material(material);
        scene.add_quad(material, Vec3::new(x, 1.2, 0.8), 0.3 * Vec3::X, Vec3::new(0.0, 0.3, 0.2));
    }
    let mut masked = Material { alpha_mode: AlphaMode::Mask(0.5), ..Material::emitter(Vec3::splat(9.0)) };
    masked.base_color.w = 0.0;
    for (material, y) in [(Material::emitter(Vec3::new(1.0, 4.0, 2.0)), 0.4), (masked, 0.8)] {
        let material = scene.add_material(material);
        let lamp = scene.add_mesh(Mesh::cuboid(material, Vec3::ZERO, Vec3::splat(0.08), Quat::IDENTITY));
        for x in [-0.7_f32, 0.8] {
            let (scale, turn) = (Vec3::new(x, 1.0, 1.5), Quat::from_rotation_y(x));
            scene.add_instance(lamp, Affine3A::from_scale_rotation_translation(scale, turn, Vec3::new(x, y, 0.6)));
        }
    }
    scene.lights.push(Light {
        kind: LightKind::Point { position: Vec3::new(0.0, 1.5, 0.3), range: None },
        intensity: Vec3::ONE * 0.3,
    });
    scene
}

#[test]
fn every_template_agrees_with_the_reference_at_depth_1() {
    for (name, scene) in ["cornell", "many-emitters", "emitter-field-mixed"]
        .map(|name| (name, builtin(name)))
        .into_iter()
        .chain([("mixed", mixed_scene())])
    {
        let truth = Truth::of(&scene);
        for template in TEMPLATES {
            let samples = if template.name.starts_with("polygonal") { 16 } else { 128 };
            assert!(
                truth.admits(&scene, graph(template.name).picture_only(), samples)[0],
                "{} on {name}",
                template.name
            );
        }
    }
}

#[test]
fn every_output_and_every_setting_estimates_the_same_light() {
    let scene = builtin("emitter-field-mixed");
    let truth = Truth::of(&scene);
    for line in [
        "ris-projected-solid-angle RIS_TARGET=0 RIS_CANDIDATE_COUNT=13 RIS_NORMALIZATION_CANDIDATE_COUNT=11",
        "ris-projected-solid-angle RIS_CANDIDATE_COUNT=1 RIS_NORMALIZATION_CANDIDATE_COUNT=1 RIS_SHADOW_RAYS=1",
        "ris-projected-solid-angle RIS_LTC_STEP=21 RIS_DIFFUSE_ALBEDO=2 PROJECTED_SOLID_ANGLE_MIS_VISIBILITY=1",
        "veach-guibas-mis MIS_HEURISTIC=balance LIGHT_SELECTOR=mesh-power",
        "veach-guibas-mis MIS_HEURISTIC=cutoff",
        "veach-guibas-mis MIS_HEURISTIC=maximum",
        "polygonal-light-sampling",
        "restir-di RESTIR_HISTORY=0 RESTIR_NEIGHBOUR_COUNT=16 RESTIR_CANDIDATE_COUNT=1",
        "restir-di RESTIR_NEIGHBOUR_COUNT=0",
        "tiled-vbuffer-nee TILE_PROBES=1 TILE_FLOOR=1",
    ] {
        let admitted = truth.admits(&scene, graph(line), if line.starts_with("polygonal") { 16 } else { 256 });
        assert!(admitted.iter().all(|&fits| fits), "{line}: {admitted:?}");
    }
}

#[test]
fn a_graph_that_is_four_percent_too_bright_is_rejected() {
    let mut brighter = builtin("cornell");
    brighter.materials.iter_mut().for_each(|material| material.emission *= 1.04);
    let truth = Truth::of(&builtin("cornell"));
    for template in TEMPLATES {
        assert!(!truth.admits(&brighter, graph(template.name).picture_only(), 128)[0], "{}", template.name);
    }
}

#[test]
fn the_ris_outputs_agree_with_each_other_and_with_veach_within_two_percent() {
    for name in FIXTURES {
        let mut renderer = cpu(&builtin(name));
        let mut means = |graph: Graph| -> Vec<f64> {
            let film = renderer.render(&with(graph, 64, 256)).unwrap();
            outputs(&film).iter().map(|output| output.mean().element_sum()).collect()
        };
        let all = [means(graph(RIS)), means(graph(VEACH).picture_only())].concat();
        let (least, most) = (all.iter().copied().fold(f64::MAX, f64::min), all.iter().copied().fold(0.0, f64::max));
        assert!(most < 1.02 * least, "{name}: {all:?}");
    }
}

/// The MSE of each output of each graph, against a long render.
fn errors(scene: &Scene, graphs: &[&str], samples: u32) -> Vec<Vec<f64>> {
    let mut renderer = cpu(scene);
    let truth = scattered(&mut renderer, &Settings { seed: 1, ..small(32, 1024, 1) }).remove(0);
    let mut errors = |line: &&str| {
        let outputs = scattered(&mut renderer, &with(graph(line), 32, samples));
        outputs.iter().map(|output| output.compare(&truth).unwrap().rmse.powi(2)).collect()
    };
    graphs.iter().map(&mut errors).collect()
}

#[test]
fn ris_and_the_adapted_selectors_beat_uniform_selection_on_many_emitters() {
    let graphs = [VEACH, RIS, "veach-guibas-mis LIGHT_SELECTOR=mesh-power", "tiled-vbuffer-nee"];
    let errors = errors(&builtin("many-emitters"), &graphs, 16);
    assert!(errors[1..].iter().all(|error| error[0] < 0.8 * errors[0][0]), "{errors:?}");
}

/// After Peters 2021, Fig. 10: a blocker hides the bright end of a highlight, and leaves the rest of the light.
#[test]
fn clamped_optimal_mis_beats_the_weighted_balance_heuristic_in_a_penumbra() {
    let mut scene = Scene::default();
    let floor = scene.add_material(Material { metallic: 0.7, ..Material::dielectric(Vec3::splat(0.8), 0.25) });
    let [lamp, black] =
        [Material::emitter(Vec3::ONE), Material::lambert(Vec3::ZERO)].map(|own| scene.add_material(own));
    scene.add_quad(floor, Vec3::ZERO, 9.0 * Vec3::Z, 9.0 * Vec3::X);
    scene.add_quad(lamp, Vec3::new(0.0, 2.0, -0.5), 2.0 * Vec3::X, 2.5 * Vec3::Z);
    scene.add_quad(black, Vec3::new(0.0, 1.9, -2.0), 2.0 * Vec3::X, 1.5 * Vec3::Z);
    scene.cameras.push(Camera::looking_at(Vec3::new(0.0, 1.0, 1.0), Vec3::ZERO, 0.1));
    let [optimal, _, weighted, ..] = errors(&scene, &["polygonal-light-sampling"], 16)[0][..] else { unreachable!() };
    assert!(optimal < 0.8 * weighted, "{optimal} against {weighted}");
}

#[test]
fn all_devices_render_the_same_graph_pictures() {
    for (scene, filter) in [(builtin("emitter-field-mixed"), Filter::default()), (mixed_scene(), Filter::ALL[4])] {
        let Studio { mut oracle, mut cpu, mut gpu } = Studio::new(&scene);
        // A software GPU takes long to compile layered materials, so one template stands for all there.
        let on_gpu = |name: &str| scene.environment_map.is_none() || name == "tiled-vbuffer-nee";
        for template in TEMPLATES {
            let settings = Settings { width: 37, filter, ..with(graph(template.name), 19, 3) };
            let expected = outputs(&oracle.render(&settings).unwrap());
            assert!(outputs(&cpu.render(&settings).unwrap()) == expected, "{}", template.name);
            for gpu in gpu.iter_mut().filter(|_| on_gpu(template.name)) {
                for (found, expected) in outputs(&gpu.render(&settings).unwrap()).iter().zip(&expected) {
                    let pairs = found.pixels.iter().zip(&expected.pixels);
                    let apart = pairs.filter(|(a, b)| a.distance(**b) > 0.01 * b.length() + 1e-4).count();
                    assert!(apart < expected.pixels.len() / 50, "{}: {apart} pixels differ", template.name);
                }
            }
        }
    }
}

fn assert_close(found: &Picture, expected: &Picture, label: &str) {
    assert!(found.compare(expected).unwrap().mape < 1e-6, "{label}");
}

#[test]
fn a_graph_resumes_and_crops_to_the_same_picture_even_with_history() {
    let Studio { cpu, gpu, .. } = Studio::new(&builtin("many-emitters"));
    for mut renderer in [cpu].into_iter().chain(gpu) {
        for name in [VEACH, "restir-di", "tiled-vbuffer-nee"] {
            let (label, settings) = (format!("{name} on {}", renderer.device().name()), with(graph(name), 20, 6));
            let whole = renderer.render(&settings).unwrap();
            let start = renderer.render(&Settings { samples: 3, ..settings.clone() }).unwrap();
            let mut resumed = renderer.blank_film(&settings).unwrap();
            resumed.resume(&start.capture()).unwrap();
            renderer.expose(&mut resumed, Default::default()).unwrap();
            outputs(&resumed).iter().zip(&outputs(&whole)).for_each(|(own, whole)| assert_close(own, whole, &label));

            let crop = Some(Crop { x: 3, y: 7, width: 15, height: 11 });
            let part = renderer.render(&Settings { crop, ..settings.clone() }).unwrap().picture();
            let expected = whole
                .picture()
                .pixels
                .chunks(20)
                .skip(7)
                .take(11)
                .flat_map(|row| row[3..18].to_vec())
                .collect::<Vec<_>>();
            assert!(part.pixels == expected, "{label}");
        }
    }
}

#[test]
fn shards_of_a_graph_merge_unless_it_has_history() {
    let mut renderer = cpu(&builtin("many-emitters"));
    let shard = |name, index| Settings { shard: Some(Shard { index, count: 2 }), ..with(graph(name), 8, 4) };
    let mut merger = Merger::default();
    for index in [2, 1] {
        merger.add(&renderer.render(&shard(RIS, index)).unwrap().capture()).unwrap();
    }
    let whole = renderer.render(&with(graph(RIS), 8, 4)).unwrap();
    assert_close(&merger.finish().unwrap().layer(Some("bsdf_only")).unwrap(), &outputs(&whole)[2], RIS);
    assert!(renderer.render(&shard("restir-di", 1)).unwrap_err().to_string().contains("has history"));
}

#[test]
fn a_changed_setting_is_not_resumed() {
    let mut renderer = cpu(&builtin("cornell"));
    let earlier = renderer.render(&with(graph(RIS), 4, 1)).unwrap().capture();
    let mut film = renderer.blank_film(&with(graph("ris-projected-solid-angle RIS_TARGET=0"), 4, 2)).unwrap();
    assert!(film.resume(&earlier).unwrap_err().to_string().contains("RIS_TARGET=0"));
}

#[test]
fn scenes_without_lights_or_surfaces_are_black() {
    let mut unlit = builtin("cornell");
    unlit.materials.iter_mut().for_each(|material| material.emission = Vec3::ZERO);
    for scene in [unlit, Scene::default()] {
        for device in [Device::Oracle, Device::Cpu] {
            let mut renderer = Renderer::new(&scene, device).unwrap();
            for template in TEMPLATES {
                let film = renderer.render(&with(graph(template.name), 3, 2)).unwrap();
                assert_eq!((film.picture().mean().max_element(), film.statistics().invalid_samples), (0.0, 0));
            }
        }
    }
}
