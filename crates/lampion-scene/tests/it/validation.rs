//! Mistakes in scenes that are built in code, and scenes that 32-bit floats cannot show.

use lampion_scene::glam::{Affine3A, Vec3};
use lampion_scene::{LightKind, Projection, Scene, Texture, load};

use crate::text_files::{assert_notes, open};

#[test]
fn each_mistake_is_named_with_its_place() {
    type Mistake = fn(&mut Scene);
    let mistakes: [(Mistake, &str); 13] = [
        (|scene| scene.meshes[1].triangles[1][2] = 4, "mesh 1: vertex 4 does not exist"),
        (|scene| scene.meshes[1].material = 99, "mesh 1: material 99 does not exist"),
        (|scene| scene.meshes[2].positions[3].y = f32::INFINITY, "mesh 2: positions must be finite"),
        (|scene| scene.meshes[2].normals = vec![Vec3::Y], "mesh 2: it has 1 normals for 4 positions"),
        (|scene| scene.instances[3].mesh = 99, "instance 3: mesh 99 does not exist"),
        (|scene| scene.instances[3].transform = Affine3A::NAN, "instance 3: the transform must be finite"),
        (|scene| scene.materials[0].roughness = 1.5, "material 0: roughness must be at most 1, not 1.5"),
        (|scene| scene.materials[0].normal_texture = Some(Texture::new(0)), "material 0: image 0 does not exist"),
        (|scene| scene.images.push(lampion_scene::Image::from_fn(0, 1, |_, _| [0; 4])), "image 0: it has no texels"),
        (|scene| scene.lights[0].kind = LightKind::Sun { direction: Vec3::ZERO }, "light 0: the direction must"),
        (|scene| scene.cameras[0].transform = Affine3A::ZERO, "each axis must have unit length"),
        (|scene| scene.cameras[0].projection = Projection::Perspective { vertical_fov: 45.0 }, "in radians"),
        (|scene| scene.environment = Vec3::NEG_X, "the environment must be at least 0, not -1"),
    ];
    for (mistake, expected) in mistakes {
        let mut scene = load("builtin:emitter-field-mixed", &Default::default()).unwrap();
        mistake(&mut scene);
        let message = scene.validate().expect_err(expected).to_string();
        assert!(message.contains(expected), "{message:?} does not say {expected:?}");
    }
}

#[test]
fn a_scene_that_rounding_would_change_gets_a_note() {
    let notes: [(f32, f32, &[&str]); 6] = [
        (1.0, 1e3, &[]),
        (1e-4, 0.0, &[]),
        (1e5, 1e8, &[]),
        (1.0, -1e5, &["1.0e0 units wide and 1.0e5 from the origin"]),
        (1e-4, 1.0, &["move it nearer"]),
        (1e-8, 0.0, &["scale it up"]),
    ];
    for (size, x, expected) in notes {
        let file = format!("v {x} 0 0\nv {x} {size} 0\nv {x} 0 {size}\nf 1 2 3\n");
        assert_notes(&open(&[("a.obj", file.as_bytes())]), expected);
    }
}
