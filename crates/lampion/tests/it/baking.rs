//! Probes, volumes and lightmaps against closed forms and against pictures.

use std::f64::consts::PI;
use std::ops::ControlFlow;

use lampion::bake::{
    BakeSettings, Baker, Estimate, Grid, Light, Lightmap, LightmapFolder, LightmapFormat, LightmapOptions,
    LightmapPlan, Probe, ProbeLight, Punctual, Resolution, VolumeFile,
};
use lampion::scene::glam::{Affine3A, DVec3, Quat, UVec2, UVec3, Vec2, Vec3};
use lampion::scene::{self, Bounds, Camera, LightKind, Material, Mesh, Projection, Scene};
use lampion::{Device, Error, Picture, Renderer, Settings};
use serde_json::Value;

use crate::support::exact::Panel;
use crate::support::floor::{ALBEDO, RADIANCE, add_panel, lambert_floor};
use crate::support::{Estimator, Studio, identical, small};

const PANEL: Panel =
    Panel { centre: Vec3::new(0.3, 1.0, -0.2), u: Vec3::new(0.5, 0.0, 0.0), v: Vec3::new(0.0, 0.0, 0.4) };

fn settings(samples: u32, depth: u32) -> BakeSettings {
    BakeSettings { transport: small(1, samples, depth), ..BakeSettings::default() }
}

fn facing(position: Vec3, normal: Vec3) -> Probe {
    Probe { position, normal: Some(normal), ..Probe::default() }
}

/// Each probe's irradiance, or its nine coefficients.
fn light_at(renderer: &mut Renderer, settings: BakeSettings, probes: &[Probe]) -> Vec<Estimate> {
    let mut baker = Baker::new(renderer, settings).unwrap();
    let baked = baker.probes(probes).unwrap();
    assert_eq!(baker.statistics().invalid_samples, 0);
    let estimates = baked.into_iter().flat_map(|probe| match probe.light {
        ProbeLight::Irradiance(found) => vec![found],
        ProbeLight::Harmonics(found) => found.to_vec(),
    });
    estimates.collect()
}

fn lamberts_formula(position: DVec3) -> Vec3 {
    RADIANCE * (PI * PANEL.form_factor(position)) as f32
}

fn lit_floor() -> Scene {
    let mut scene = lambert_floor();
    add_panel(&mut scene, PANEL, Material::emitter(RADIANCE));
    scene
}

fn cpu(scene: &Scene) -> Renderer {
    Renderer::new(scene, Device::Cpu).unwrap()
}

fn relative_error(found: Vec3, exact: Vec3) -> f32 {
    ((found - exact) / exact).abs().max_element()
}

#[test]
fn probes_match_lamberts_formula_in_every_mode_on_every_device() {
    let probes = [Vec3::ZERO, Vec3::new(1.5, 0.0, 0.7), Vec3::new(0.2, 0.5, -0.1)].map(|at| facing(at, 3.0 * Vec3::Y));
    let free = Probe { position: Vec3::new(0.0, 0.3, 0.0), ..Probe::default() };
    let solid_angle = {
        let offset = (PANEL.centre - free.position).as_dvec3();
        let corner = |x: f64, z: f64| (x * z / (offset.y * DVec3::new(x, offset.y, z).length())).atan();
        let ([left, right], [near, far]) = ([-0.5, 0.5].map(|x| offset.x + x), [-0.4, 0.4].map(|z| offset.z + z));
        corner(right, far) - corner(left, far) - corner(right, near) + corner(left, near)
    };
    Studio::new(&lit_floor()).for_each(&small(1, 1 << 15, 1), |label, renderer, transport| {
        let samples = if Estimator::ADAPTIVE[0].mode == transport.light_sampling { 4096 } else { transport.samples };
        let settings = BakeSettings { transport: Settings { samples, ..transport.clone() }, ..settings(1, 1) };
        let found = light_at(renderer, settings, &[&probes[..], std::slice::from_ref(&free)].concat());
        for (probe, found) in probes.iter().zip(&found) {
            let exact = lamberts_formula(probe.position.as_dvec3());
            assert!(relative_error(found.value, exact) < 0.01, "{label}: {found:?}, not {exact}");
        }
        let exact = RADIANCE * (solid_angle / (4.0 * PI).sqrt()) as f32;
        assert!(relative_error(found[3].value, exact) < 0.02, "{label}: {:?}, not {exact}", found[3]);
    });
}

#[test]
fn standard_errors_describe_the_spread_and_expose_a_wrong_answer() {
    let probes = vec![facing(Vec3::ZERO, Vec3::Y); 400];
    let mut renderer = cpu(&lit_floor());
    for estimator in [Estimator::UNIFORM_AREA, Estimator::ADAPTIVE[0]] {
        let settings = BakeSettings { transport: estimator.apply(&small(1, 2048, 1)), ..settings(1, 1) };
        let found = light_at(&mut renderer, settings, &probes);
        let ratio = |exact: f32| {
            let squares: f32 = found.iter().map(|it| (it.value.x - exact).powi(2)).sum();
            (squares / found.iter().map(|it| it.error.x.powi(2)).sum::<f32>()).sqrt()
        };
        let exact = lamberts_formula(DVec3::ZERO).x;
        assert!((0.3..1.2).contains(&ratio(exact)), "{estimator:?}: {}", ratio(exact));
        assert!(ratio(1.02 * exact) > 2.0, "{estimator:?}: {}", ratio(1.02 * exact));
    }
}

#[test]
fn harmonics_of_a_sun_are_the_basis_in_its_direction() {
    let towards = Vec3::new(2.0, 3.0, -6.0) / 7.0;
    let sun = scene::Light { kind: LightKind::Sun { direction: -towards }, intensity: RADIANCE };
    let found =
        light_at(&mut cpu(&Scene { lights: vec![sun], ..Scene::default() }), settings(4096, 1), &[Probe::default()]);
    let Vec3 { x, y, z } = towards;
    let (linear, product) = (0.488_603, 1.092_548);
    let second = [product * x * y, product * y * z, 0.315_392 * (3.0 * z * z - 1.0), product * x * z];
    let basis =
        [&[0.282_095, linear * y, linear * z, linear * x][..], &second, &[0.546_274 * (x * x - y * y)]].concat();
    assert_eq!(found.len(), 9);
    for (found, shape) in found.iter().zip(basis) {
        let error = (found.value - RADIANCE * shape).abs();
        assert!(error.max_element() < 0.005 && error.cmplt(5.0 * found.error + 1e-5).all(), "{found:?}, not {shape}");
    }
}

#[test]
fn direct_indirect_and_punctual_light_are_kept_apart() {
    // Each bounce inside a sphere spreads light evenly, and a point light in its middle shines evenly too.
    let (albedo, glow, intensity) = (0.5, 1.0, 2.0);
    let mut scene = Scene::default();
    let wall = Material { emission: Vec3::splat(glow), double_sided: true, ..Material::lambert(Vec3::splat(albedo)) };
    let wall = scene.add_material(wall);
    scene.add_sphere(wall, Vec3::ZERO, 1.0, 32);
    // A layered material makes the kernel look for layers at every vertex but the receiver.
    let glass = scene.add_material(Material::glass(1.5, 0.3));
    scene.add_quad(glass, 5.0 * Vec3::Y, Vec3::X, Vec3::Z);
    let kind = LightKind::Point { position: Vec3::ZERO, range: None };
    scene.lights.push(scene::Light { kind, intensity: Vec3::splat(intensity) });
    let (emitted, punctual) = (std::f32::consts::PI * glow, intensity / 0.25);
    let cases = [
        (Light::Both, Punctual::All, emitted + punctual + albedo * (emitted + intensity)),
        (Light::Both, Punctual::Indirect, emitted + albedo * (emitted + intensity)),
        (Light::Both, Punctual::None, emitted + albedo * emitted),
        (Light::Direct, Punctual::All, emitted + punctual),
        (Light::Direct, Punctual::Indirect, emitted),
        (Light::Indirect, Punctual::All, albedo * (emitted + intensity)),
        (Light::Indirect, Punctual::None, albedo * emitted),
    ];
    let mut renderer = cpu(&scene);
    for (estimator, samples) in [(Estimator::UNIFORM_AREA, 1 << 16), (Estimator::ADAPTIVE[0], 1 << 12)] {
        for (light, punctual, exact) in cases {
            let transport = estimator.apply(&small(1, samples, 2));
            let settings = BakeSettings { transport, light, punctual, time_limit: None };
            let found = light_at(&mut renderer, settings, &[facing(-0.5 * Vec3::Y, Vec3::Y)])[0].value;
            assert!(relative_error(found, Vec3::splat(exact)) < 0.02, "{estimator:?} {light:?} {punctual:?}: {found}");
        }
    }
}

#[test]
fn probes_on_tilted_and_mirrored_triangles_are_not_shadowed_by_them() {
    let mut scene = Scene { environment: Vec3::ONE, ..Scene::default() };
    let black = scene.add_material(Material::lambert(Vec3::ZERO));
    let ball = scene.add_mesh(Mesh::sphere(black, Vec3::ZERO, 1.0, 6));
    for (scale, offset) in [(Vec3::new(-1.0, 2.0, 1.0), Vec3::splat(300.0)), (Vec3::ONE, Vec3::ZERO)] {
        scene.add_instance(ball, Affine3A::from_scale_rotation_translation(scale, Quat::from_rotation_z(0.4), offset));
    }
    let probes = Probe::on_triangles(&scene, &[]).unwrap();
    assert_eq!(probes.len() as u64, scene.triangle_count());
    for baked in Baker::new(&mut cpu(&scene), settings(16, 1)).unwrap().probes(&probes).unwrap() {
        let ProbeLight::Irradiance(found) = baked.light else { panic!("{baked:?}") };
        assert!(relative_error(found.value, Vec3::splat(PI as f32)) < 0.02 && !baked.buried, "{baked:?}");
    }
}

/// The size and the texels of a KTX2 file of half floats.
fn read_texture(path: &std::path::Path) -> (UVec3, Vec<Vec3>) {
    let reader = ktx2::Reader::new(std::fs::read(path).unwrap()).unwrap();
    let header = reader.header();
    assert_eq!(header.format, Some(ktx2::Format::R16G16B16A16_SFLOAT));
    // Bevy takes the levels and faces as they are, and would make a single row one-dimensional.
    assert_eq!((header.level_count, header.face_count, header.layer_count), (1, 1, 0));
    assert!(header.supercompression_scheme.is_none() && header.pixel_height > 1);
    let halves = reader.levels().next().unwrap().data.as_chunks::<2>().0;
    let values: Vec<_> = halves.iter().map(|&bytes| exr::prelude::f16::from_le_bytes(bytes).to_f32()).collect();
    let size = UVec3::new(header.pixel_width, header.pixel_height, header.pixel_depth);
    assert_eq!(values.len() as u32, 4 * size.max(UVec3::ONE).element_product());
    (size, values.chunks(4).map(Vec3::from_slice).collect())
}

fn read_json(path: std::path::PathBuf) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn a_volume_is_laid_out_for_bevys_shader_and_flags_buried_probes() {
    let (lamp, intensity) = (Vec3::new(1.2, 0.9, 2.3), 1e6);
    let kind = LightKind::Point { position: lamp, range: None };
    let mut scene =
        Scene { lights: vec![scene::Light { kind, intensity: Vec3::splat(intensity) }], ..Scene::default() };
    let black = scene.add_material(Material::lambert(Vec3::ZERO));
    scene.add_box(black, Vec3::splat(0.5), Vec3::splat(0.01), Quat::IDENTITY);
    let resolution = UVec3::new(3, 2, 4);
    let grid = Grid { bounds: Bounds { min: Vec3::ZERO, max: resolution.as_vec3() }, resolution };
    let mut volume = Baker::new(&mut cpu(&scene), settings(4, 1)).unwrap().volume(grid).unwrap();
    assert_eq!(volume.sides[0][0], Vec3::ZERO);
    volume.fill_buried();
    assert!(volume.sides[0][0].x > 0.0);

    let folder = tempfile::tempdir().unwrap();
    VolumeFile::new(folder.path().join("v.ktx2")).unwrap().write(&volume).unwrap();
    let ((size, texels), description) =
        (read_texture(&folder.path().join("v.ktx2")), read_json(folder.path().join("v.ktx2.json")));
    assert_eq!(size, resolution * UVec3::new(1, 2, 3));
    assert_eq!(description["buried"], serde_json::json!([0]));
    let [translation, scale] =
        ["translation", "scale"].map(|key| serde_json::from_value::<Vec3>(description[key].clone()).unwrap());
    for probe in &grid.probes().unwrap()[1..] {
        for (axis, sign) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
            // The texture coordinates at which Bevy 0.20 looks for a normal along one axis.
            let within = ((probe.position - translation) / scale + 0.5) * resolution.as_vec3() / size.as_vec3();
            let place = within + Vec3::new(0.0, if sign < 0.0 { 0.5 } else { 0.0 }, axis as f32 / 3.0);
            let texel = (place * size.as_vec3()).as_uvec3();
            let stored = texels[((texel.z * size.y + texel.y) * size.x + texel.x) as usize].x;
            let found = stored * description["intensity"].as_f64().unwrap() as f32;
            let offset = lamp - probe.position;
            let exact = intensity * (sign * offset[axis]).max(0.0) / offset.length().powi(3) / PI as f32;
            assert!((found - exact).abs() <= 0.002 * exact, "{probe:?} {axis} {sign}: {found}, not {exact}");
        }
    }
}

/// Gives the first mesh a second UV set, made from its first.
fn unwrap(scene: &mut Scene, change: impl Fn(Vec2) -> Vec2) {
    let mesh = &mut scene.meshes[0];
    mesh.name = "Floor".into();
    mesh.uv_sets = vec![mesh.uv_sets[0].clone(), mesh.uv_sets[0].iter().copied().map(change).collect()];
}

fn options(side: u32, padding: u32) -> LightmapOptions {
    LightmapOptions { resolution: Resolution::Size(UVec2::splat(side)), padding, ..LightmapOptions::default() }
}

fn lightmaps(
    scene: &Scene,
    renderer: &mut Renderer,
    settings: BakeSettings,
    options: LightmapOptions,
) -> Vec<Lightmap> {
    Baker::new(renderer, settings).unwrap().lightmaps(&LightmapPlan::new(scene, &options).unwrap()).unwrap()
}

#[test]
fn a_lightmap_times_albedo_over_pi_is_a_picture_of_the_floor() {
    let mut scene = Scene::default();
    let paint = scene.add_material(Material::lambert(ALBEDO));
    scene.add_quad(paint, Vec3::ZERO, Vec3::X, Vec3::NEG_Z);
    scene.add_quad(paint, Vec3::new(1.1, 0.5, 0.0), Vec3::Z, 0.5 * Vec3::Y);
    scene.add_quad(paint, Vec3::new(-0.2, 0.4, 0.1), 0.2 * Vec3::X, 0.3 * Vec3::Z);
    add_panel(&mut scene, PANEL, Material::emitter(RADIANCE));
    unwrap(&mut scene, |uv| uv);
    let transform = Affine3A::from_rotation_translation(Quat::from_rotation_arc(Vec3::Z, Vec3::Y), 0.1 * Vec3::Y);
    let projection = Projection::Orthographic { height: 2.0 };
    let camera = Some(Camera { transform, projection, ..Camera::looking_at(Vec3::Z, Vec3::ZERO, 1.0) });
    let view = Settings { camera, ..small(6, 2048, 3) };

    let mut studio = Studio::new(&scene);
    let before = studio.cpu.render(&view).unwrap();
    let mut baked = Vec::new();
    for renderer in [&mut studio.oracle, &mut studio.cpu].into_iter().chain(&mut studio.gpu) {
        let map = lightmaps(&scene, renderer, settings(512, 3), options(6, 0)).remove(0);
        let worst = |albedo: Vec3| {
            let pairs = map.irradiance.pixels.iter().zip(before.picture().pixels);
            pairs.map(|(&texel, pixel)| relative_error(texel * albedo / PI as f32, pixel)).fold(0.0, f32::max)
        };
        assert!(worst(ALBEDO) < 0.03 && worst(1.04 * ALBEDO) > 0.03, "{:?}: {}", renderer.device(), worst(ALBEDO));
        baked.push(map);
    }
    assert_eq!(baked[0], baked[1]);
    assert!(identical(&before, &studio.cpu.render(&view).unwrap()));
}

#[test]
fn each_instance_gets_a_conservative_dilated_lightmap_that_bevy_can_read() {
    let sun = scene::Light { kind: LightKind::Sun { direction: Vec3::NEG_Y }, intensity: Vec3::ONE };
    let mut scene = Scene { lights: vec![sun], ..Scene::default() };
    let paint = scene.add_material(Material::lambert(ALBEDO));
    scene.add_quad(paint, Vec3::ZERO, Vec3::X, Vec3::NEG_Z);
    let tilt = Quat::from_rotation_z(60_f32.to_radians());
    scene.add_instance(0, Affine3A::from_scale_rotation_translation(Vec3::new(-1.0, 1.0, 1.0), tilt, 9.0 * Vec3::X));
    // A strip that misses the middle of every texel, in columns 2 to 5 and rows 2 and 3.
    unwrap(&mut scene, |uv| (Vec2::new(2.9, 2.9) + uv * Vec2::new(2.2, 0.2)) / 8.0);
    let maps = lightmaps(&scene, &mut cpu(&scene), settings(8, 1), options(8, 1));
    assert_eq!(maps.len(), 2);
    for (map, cosine) in maps.iter().zip([1.0, 0.5]) {
        for (index, (texel, &covered)) in map.irradiance.pixels.iter().zip(&map.covered).enumerate() {
            let within = |margin: usize| {
                (2 - margin..=5 + margin).contains(&(index % 8)) && (2 - margin..=3 + margin).contains(&(index / 8))
            };
            assert_eq!(covered, within(0), "texel {index}");
            assert!((texel.x - if within(1) { cosine } else { 0.0 }).abs() < 1e-3, "texel {index}: {texel}");
        }
    }

    let folder = tempfile::tempdir().unwrap();
    for format in LightmapFormat::ALL {
        LightmapFolder::new(folder.path(), format).unwrap().write(&maps).unwrap();
        let entry = &read_json(folder.path().join("lightmaps.json"))[1];
        let path = folder.path().join(entry["file"].as_str().unwrap());
        // Bevy reads them with these two crates.
        let texel = match format {
            LightmapFormat::Exr => image::open(path).unwrap().into_rgba32f().get_pixel(6, 1).0[0],
            LightmapFormat::Ktx2 => read_texture(&path).1[8 + 6].x,
        };
        assert!((f64::from(texel) * entry["lightmap_exposure"].as_f64().unwrap() - 0.5 / PI).abs() < 1e-3);
    }
}

#[test]
fn half_float_lightmaps_share_an_exposure_that_keeps_their_digits() {
    let lightmap = |instance, level| {
        let irradiance = Picture { width: 2, height: 2, pixels: vec![Vec3::splat(level); 4] };
        Lightmap { instance, names: Default::default(), error: irradiance.clone(), irradiance, covered: vec![true; 4] }
    };
    let folder = tempfile::tempdir().unwrap();
    for levels in [[1e5, 300.0], [3e-9, 1e-10], [5.0, 0.1], [0.0, 0.0]] {
        let maps = [0, 1].map(|index| lightmap(index, levels[index]));
        LightmapFolder::new(folder.path(), LightmapFormat::Ktx2).unwrap().write(&maps).unwrap();
        let list = read_json(folder.path().join("lightmaps.json"));
        let exposure = list[0]["lightmap_exposure"].as_f64().unwrap();
        assert_eq!(list[1]["lightmap_exposure"], exposure);
        for (index, level) in levels.map(f64::from).into_iter().enumerate() {
            let texel = read_texture(&folder.path().join(list[index]["file"].as_str().unwrap())).1[0].x;
            assert!((f64::from(texel) * exposure * PI - level).abs() <= 1e-3 * level, "{texel} for {level}");
        }
    }
}

#[test]
fn bad_uvs_are_refused_by_the_name_of_their_mesh() {
    let refusal = |scene: &Scene, options| LightmapPlan::new(scene, &options).err().map(|error| error.to_string());
    let assert_refused = |scene: &Scene, words: &str| {
        let message = refusal(scene, options(16, 1)).unwrap();
        assert!(message.contains("\"Floor\"") && message.contains(words), "{message}");
    };
    let mut scene = lit_floor();
    scene.meshes[0].name = "Floor".into();
    assert_refused(&scene, "TEXCOORD_1");
    type Change = fn(Vec2) -> Vec2;
    let changes: [(Change, &str); 3] = [
        (|uv| 0.5 * Vec2::new(uv.x.min(1.0 - uv.y), uv.x.max(1.0 - uv.y)), "overlaps itself"),
        (|uv| 2.0 * uv, "leaves the unit square"),
        (|_| Vec2::ZERO, "covers no area"),
    ];
    for (change, words) in changes {
        unwrap(&mut scene, change);
        assert_refused(&scene, words);
    }
    unwrap(&mut scene, |uv| uv);
    assert!(LightmapPlan::new(&scene, &options(16, 1)).unwrap().notes()[0].contains("missing from mesh 1"));
    assert!(refusal(&scene, LightmapOptions { only: vec!["*".into()], ..options(16, 1) }).unwrap().contains("mesh 1"));
    assert!(refusal(&scene, options(9000, 1)).unwrap().contains("from 2 to 8192"));

    unwrap(&mut scene, |uv| 2.0 * uv);
    scene.meshes[1].uv_sets = vec![vec![Vec2::ZERO; scene.meshes[1].positions.len()]; 2];
    assert_refused(&scene, "; that of mesh 1 covers no area");
}

#[test]
fn harmonics_under_a_short_time_limit_take_their_fewest_samples() {
    let mut renderer = cpu(&lit_floor());
    let hurried = BakeSettings { time_limit: Some(std::time::Duration::from_nanos(100)), ..settings(1, 1) };
    let mut baker = Baker::new(&mut renderer, hurried).unwrap();
    baker.probes(&vec![Probe { position: 0.5 * Vec3::Y, ..Probe::default() }; 8]).unwrap();
    assert_eq!(baker.least_samples(), 144);
}

#[test]
fn a_break_stops_a_bake() {
    let (mut renderer, mut stop) = (cpu(&lit_floor()), |_| ControlFlow::Break(()));
    let mut baker = Baker::new(&mut renderer, settings(64, 1)).unwrap().with_progress(&mut stop);
    assert!(matches!(baker.probes(&[Probe::default()]), Err(Error::Stopped)));
}
