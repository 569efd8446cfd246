//! Opening a scene, moving in it, and taking the view away.

use std::fs;
use std::sync::{Arc, Mutex, mpsc};

use eframe::egui::{Event, Key, Modifiers, vec2};
use egui_kittest::kittest::Queryable;
use lampion::scene::glam::Vec3;
use lampion::{Composition, LightSampling, Settings};
use lampion_view::Launch;

use crate::desk::{Desk, assert_renders, launch, load, rewrite};

const CORNELL: &str = "builtin:cornell";

fn numbers(command: &str, flag: &str) -> Vec<f32> {
    let words = shlex::split(command).unwrap();
    let value = words.iter().find_map(|word| word.strip_prefix(flag)).unwrap();
    value.split(',').map(|number| number.parse().unwrap()).collect()
}

fn point(command: &str, flag: &str) -> Vec3 {
    Vec3::from_slice(&numbers(command, flag))
}

/// The camera that `render` makes of the copied command.
fn copied_view(desk: &mut Desk) -> Composition {
    let command = desk.copy_command().unwrap();
    let [eye, target] = ["--eye=", "--target="].map(|flag| Some(point(&command, flag)));
    Composition { eye, target, fov: Some(numbers(&command, "--fov=")[0].to_radians()), ..Composition::default() }
}

#[test]
fn a_capture_is_the_picture_that_render_makes_in_the_chosen_mode() {
    let mut desk = Desk::open(|_| launch(CORNELL));
    assert_renders(&desk.finished_capture(), CORNELL, |_, settings| settings);
    desk.choose("Estimator", "form-factor");
    desk.await_text("form-factor: 8 spp");
    let light_sampling = LightSampling::FormFactor;
    assert_renders(&desk.finished_capture(), CORNELL, |_, settings| Settings { light_sampling, ..settings });
}

#[test]
fn the_command_follows_the_camera_and_moving_builds_nothing() {
    let mut desk = Desk::open(|_| launch(CORNELL));
    desk.await_text("adaptive: 8 spp");
    assert!(!desk.copy_command().unwrap().contains("--eye"));
    let view = |desk: &mut Desk| {
        let command = desk.copy_command().unwrap();
        (point(&command, "--eye="), point(&command, "--target="))
    };
    let first = Vec3::from(load(CORNELL.as_ref()).unwrap().1.camera.unwrap().transform.translation);

    desk.drag_picture(vec2(20.0, 0.0));
    let (eye, target) = view(&mut desk);
    assert!(((eye - target).angle_between(first - target) - 0.1).abs() < 1e-3, "{eye} does not orbit {target}");
    assert!((eye.distance(target) / first.distance(target) - 1.0).abs() < 1e-4);

    desk.click("Fly");
    desk.drag_picture(vec2(-8.0, 4.0));
    let turned = view(&mut desk);
    assert!(turned.0 == eye && turned.1.y < target.y);
    desk.with(|harness| harness.key_down(Key::W));
    desk.with(|harness| harness.key_up(Key::W));
    let (eye, _) = view(&mut desk);
    assert!((eye - turned.0).normalize().dot((turned.1 - turned.0).normalize()) > 0.999);

    let moved = copied_view(&mut desk);
    assert_renders(&desk.finished_capture(), CORNELL, |scene, settings| Settings {
        camera: moved.settings(scene, None).unwrap().camera,
        ..settings
    });
    assert_eq!(desk.harness.state().as_ref().unwrap().scene_builds(), 1);
}

#[test]
fn the_camera_orbits_the_target_that_it_was_given() {
    let target = Vec3::new(0.3, 0.6, 0.9);
    let aimed = Arc::new(move || {
        let (scene, settings) = load(CORNELL.as_ref())?;
        let camera = Composition { target: Some(target), ..Composition::default() }.settings(&scene, None)?.camera;
        Ok((scene, Settings { camera, ..settings }))
    });
    let mut desk = Desk::open(|_| Launch { load: aimed, target: Some(target), ..launch(CORNELL) });
    desk.await_text("adaptive: 8 spp");
    desk.drag_picture(vec2(40.0, 0.0));
    assert!(copied_view(&mut desk).target.unwrap().abs_diff_eq(target, 1e-4));
}

#[test]
fn the_command_spells_out_the_view_of_a_scene_without_a_camera() {
    let mut desk = Desk::open(|folder| {
        fs::write(folder.join("lamp.mtl"), "newmtl lamp\nKe 1 1 1\n").unwrap();
        fs::write(folder.join("a.obj"), "mtllib lamp.mtl\nusemtl lamp\nv 0 0 0\nv 9 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
        Launch { camera_flags: vec!["--fov=40".into()], ..launch(folder.join("a.obj")) }
    });
    let (picture, view) = (desk.finished_capture(), copied_view(&mut desk));
    assert_renders(&picture, desk.path("a.obj"), |scene, settings| Settings {
        camera: view.settings(scene, None).unwrap().camera,
        ..settings
    });
}

#[test]
fn the_samples_so_far_survive_whatever_leaves_the_view_as_it_is() {
    let mut desk = Desk::open(|_| Launch { samples: 3, ..launch(CORNELL) });
    desk.await_text("adaptive: 3 spp");
    desk.set_number("Stop at", "8");
    let finished = desk.finished_capture();
    assert_renders(&finished, CORNELL, |_, settings| settings);

    // A render that started afresh would now rest at 2.
    desk.set_number("Stop at", "2");
    desk.choose("Layer", "direct");
    desk.choose("View", "srgb");
    desk.click("Fly");
    desk.set_number("Speed", "7");
    desk.with(|harness| harness.key_press(Key::F5));
    // The S of Ctrl+S stays down for longer than the Ctrl, and repeats.
    for (pressed, modifiers) in [(true, Modifiers::COMMAND), (true, Modifiers::NONE), (false, Modifiers::NONE)] {
        let event = Event::Key { key: Key::S, physical_key: None, pressed, repeat: false, modifiers };
        desk.with(|harness| harness.event(event));
    }
    assert_eq!(desk.capture(), (finished, 8));
}

#[test]
fn the_window_answers_while_a_scene_loads() {
    let (release, gate) = mpsc::channel::<()>();
    let gate = Mutex::new(gate);
    let slow = Arc::new(move || {
        let _ = gate.lock().unwrap().recv();
        load(CORNELL.as_ref())
    });
    let mut desk = Desk::open(|_| Launch { load: slow, ..launch(CORNELL) });
    desk.choose("Estimator", "uniform-area");
    assert!(desk.shows("Loading the scene") && desk.copy_command().is_none() && desk.shows("no view yet"));
    drop(release);
    desk.await_text("uniform-area: 8 spp");
}

#[test]
fn the_inspector_reads_the_pixel_under_the_pointer() {
    let mut desk = Desk::open(|_| launch(CORNELL));
    let pixel = desk.finished_capture().pixels[8 * 24 + 12];
    desk.with(|harness| harness.hover_at(harness.get_by_label("Picture").rect().center() + vec2(3.0, 3.0)));
    assert!(desk.shows("Pixel 12, 8") && pixel.min_element() > 1e-3);
    desk.await_text(&format!("{:7.4} {:7.4} {:7.4}", pixel.x, pixel.y, pixel.z));
}

#[test]
fn a_split_view_estimates_each_sides_error() {
    let mut desk = Desk::open(|_| Launch { samples: 1 << 20, ..launch("builtin:emitter-field") });
    desk.click("Split at equal time");
    // Unlike reused samples, these two show a lower error within a doubling or two.
    desk.choose("Against", "veach-guibas-mis");
    let error = |desk: &Desk, name: &str| {
        let start = format!("{name}: error ");
        desk.labels().iter().find_map(|label| label.strip_prefix(&start)?.split(' ').next()?.parse::<f64>().ok())
    };
    let errors = |desk: &Desk| Some([error(desk, "adaptive")?, error(desk, "veach-guibas-mis")?]);
    desk.until("measured both errors", |desk| errors(desk).is_some());
    let first = errors(&desk).unwrap();
    for side in 0..2 {
        desk.until("seen it fall", |desk| errors(desk).is_some_and(|later| later[side] < 0.8 * first[side]));
    }
    assert!(desk.copy_command().unwrap().contains("--depth=1"));
}

#[test]
fn a_changed_scene_reloads_and_a_broken_one_leaves_the_last_picture() {
    let lamp = |glow: u32| format!("newmtl lamp\nKe {glow} {glow} {glow}\n");
    let triangle = "mtllib lamp.mtl\nusemtl lamp\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    let name = "it's $(a) lamp.obj";
    let mut desk = Desk::open(|folder| {
        fs::write(folder.join("lamp.mtl"), lamp(2)).unwrap();
        fs::write(folder.join(name), triangle).unwrap();
        launch(folder.join(name))
    });
    let first = desk.finished_capture();
    assert_eq!(shlex::split(&desk.copy_command().unwrap()).unwrap()[2], desk.path(name).to_str().unwrap());

    rewrite(desk.path(name), "v 0 0 0\nf 1 2 nine\n");
    desk.await_text("nine");
    assert_eq!(desk.finished_capture(), first);

    rewrite(desk.path(name), triangle);
    desk.until("recovered", |desk| !desk.shows("nine"));
    rewrite(desk.path("lamp.mtl"), lamp(20));
    desk.until("rebuilt", |desk| desk.harness.state().as_ref().unwrap().scene_builds() == 2);
    assert!((desk.finished_capture().mean().x / first.mean().x - 10.0).abs() < 0.01);
}

#[test]
fn a_capture_replaces_no_file_unasked_and_a_bad_name_is_told() {
    let mut desk = Desk::open(|_| launch(CORNELL));
    desk.await_text("adaptive: 8 spp");
    let path = desk.path("kept.png");
    fs::write(&path, "precious").unwrap();
    desk.click("Save capture…");
    desk.enter(desk.path("picture.tiff"));
    assert!(desk.shows("picture.tiff: "));
    desk.enter(&path);
    desk.click("Cancel");
    assert_eq!(fs::read(&path).unwrap(), b"precious");
    desk.click("Save capture…");
    desk.enter(&path);
    desk.click("Replace it");
    desk.await_text("Saved ");
    assert_eq!(lampion::Picture::read(&path, None).unwrap().width, 24);
}
