//! Scenes that need no file: the Cornell box, small fixtures for tests, and the emitter fields for benchmarks.

use glam::{Quat, Vec3};

use crate::{Camera, Image, Light, LightKind, Material, Scene, SceneError, Texture};

/// A scene that is generated in code and has a camera. [`load`](crate::load) knows it as `builtin:NAME`.
#[derive(Clone, Copy, Debug)]
pub struct BuiltinScene {
    /// Its name, without `builtin:`.
    pub name: &'static str,
    /// One line on what it shows.
    pub description: &'static str,
    /// Generates it.
    pub build: fn() -> Scene,
}

/// Every built-in scene.
pub const BUILTIN_SCENES: &[BuiltinScene] = &[
    BuiltinScene {
        name: "cornell",
        description: "The classic Cornell box: Lambert surfaces under one light",
        build: || cornell(Material::lambert),
    },
    BuiltinScene {
        name: "cornell-glossy",
        description: "The Cornell box in dielectric of roughness 0.3",
        build: || cornell(glossy),
    },
    BuiltinScene {
        name: "many-emitters",
        description: "The glossy box under sixteen emitters of varied power and tint",
        build: many_emitters,
    },
    BuiltinScene {
        name: "textured-emitter",
        description: "A rough dielectric box whose light has white, warm, cool and black stripes",
        build: textured_emitter,
    },
    BuiltinScene {
        name: "two-sided",
        description: "The Lambert box lit by two-sided emitters, one of them 2 cm below the ceiling",
        build: || two_sided(Material::lambert),
    },
    BuiltinScene {
        name: "metallic",
        description: "The Cornell box in metal of roughness 0.3",
        build: || cornell(|color| Material::metal(color, 0.3)),
    },
    BuiltinScene {
        name: "minimum-roughness",
        description: "The two-sided emitters over metal of roughness 0.045",
        build: || two_sided(|color| Material::metal(color, 0.045)),
    },
    BuiltinScene {
        name: "penumbra",
        description: "A large light whose soft shadows fall through slats onto a Lambert floor",
        build: penumbra,
    },
    BuiltinScene {
        name: "emitter-field",
        description: "A white, rough dielectric room under 40 × 40 small emitters whose powers span 64×",
        build: || emitter_field(rough_white, 40, Tinting::Plain),
    },
    BuiltinScene {
        name: "emitter-field-coarse",
        description: "The emitter field as 24 × 24 emitters of the same total area",
        build: || emitter_field(rough_white, 24, Tinting::Plain),
    },
    BuiltinScene {
        name: "emitter-field-metal",
        description: "The emitter field over white metal of roughness 0.2",
        build: || emitter_field(|_| Material::metal(Vec3::splat(0.9), 0.2), 40, Tinting::Plain),
    },
    BuiltinScene {
        name: "emitter-field-mixed",
        description: "A 5 × 5 field of the same total area, a sun through the open front and a constant sky",
        build: mixed_lights,
    },
    BuiltinScene {
        name: "emitter-field-textured",
        description: "The emitter field with a 4 × 4 checker on a third of its emitters",
        build: || emitter_field(rough_white, 40, Tinting::WarmIsCheckered),
    },
];

/// Generates the built-in scene of this name.
pub(crate) fn build(name: &str) -> Result<Scene, SceneError> {
    let scene = BUILTIN_SCENES.iter().find(|scene| scene.name == name);
    scene.map(|scene| (scene.build)()).ok_or_else(|| SceneError::UnknownBuiltin(name.into()))
}

/// Makes a surface's material from its colour in the classic box.
type Finish = fn(Vec3) -> Material;

const CORNELL_RADIANCE: Vec3 = Vec3::new(17.0, 12.0, 4.0);
/// Warm, white and cool.
const TINTS: [Vec3; 3] = [Vec3::new(1.0, 0.62, 0.3), Vec3::ONE, Vec3::new(0.4, 0.62, 1.0)];

fn glossy(color: Vec3) -> Material {
    Material::dielectric(color, 0.3)
}

fn rough_white(_: Vec3) -> Material {
    Material::dielectric(Vec3::splat(0.73), 1.0)
}

fn camera(eye: Vec3, target: Vec3, vertical_fov: f32, aspect: f32) -> Camera {
    Camera { name: "front".into(), aspect: Some(aspect), ..Camera::looking_at(eye, target, vertical_fov) }
}

/// The unlit Cornell room: 2 m wide, standing on the origin, open towards +z, with its two blocks.
fn room(finish: Finish) -> Scene {
    let mut scene = Scene::default();
    let [white, red, green] = [[0.725, 0.71, 0.68], [0.63, 0.065, 0.05], [0.14, 0.45, 0.091]]
        .map(|color| scene.add_material(finish(color.into())));
    let [x, y, z] = Vec3::AXES;
    for (material, u, v) in [(white, z, x), (white, x, z), (white, x, y), (red, y, z), (green, z, y)] {
        scene.add_quad(material, y - u.cross(v), u, v);
    }
    for (centre, degrees) in [(Vec3::new(-0.335, 0.6, -0.291), 19.0_f32), (Vec3::new(0.329, 0.3, 0.375), -17.0)] {
        scene.add_box(white, centre, Vec3::new(0.3, centre.y, 0.3), Quat::from_rotation_y(degrees.to_radians()));
    }
    scene.cameras.push(camera(Vec3::new(0.0, 1.0, 6.8), y, 19.5_f32.to_radians(), 1.0));
    scene
}

fn add_cornell_light(scene: &mut Scene, material: Material) {
    let material = scene.add_material(material);
    scene.add_quad(material, Vec3::new(-0.005, 1.98, -0.03), 0.235 * Vec3::X, 0.19 * Vec3::Z);
}

/// A 4 × 4 texture of sharp cells, from their sRGB colours.
fn add_pattern(scene: &mut Scene, cell: impl Fn(u32, u32) -> [u8; 4]) -> Texture {
    Texture { nearest: true, ..Texture::new(scene.add_image(Image::from_fn(4, 4, cell))) }
}

fn cornell(finish: Finish) -> Scene {
    let mut scene = room(finish);
    add_cornell_light(&mut scene, Material::emitter(CORNELL_RADIANCE));
    scene
}

fn textured_emitter() -> Scene {
    const STRIPES: [[u8; 4]; 4] = [[255; 4], [255, 188, 137, 255], [137, 188, 255, 255], [0, 0, 0, 255]];
    let mut scene = room(|color| Material::dielectric(color, 1.0));
    let stripes = add_pattern(&mut scene, |column, row| STRIPES[(column + row) as usize % 4]);
    add_cornell_light(&mut scene, Material { emission_texture: Some(stripes), ..Material::emitter(CORNELL_RADIANCE) });
    scene
}

fn two_sided(finish: Finish) -> Scene {
    let mut scene = room(finish);
    let emitter = |radiance| Material { double_sided: true, ..Material::emitter(radiance) };
    add_cornell_light(&mut scene, emitter(0.6 * CORNELL_RADIANCE));
    let upright = scene.add_material(emitter(6.0 * TINTS[2]));
    scene.add_quad(upright, Vec3::new(0.45, 1.1, 0.0), Vec3::new(0.06, 0.0, 0.2), 0.15 * Vec3::Y);
    scene
}

#[derive(Clone, Copy, PartialEq)]
enum Tinting {
    Plain,
    WarmIsCheckered,
}

/// A square grid of emitters under the ceiling, `total_width` wide if pushed together. Neighbours differ in both
/// tint and power, and the whole grid's power hardly depends on its layout.
fn add_emitter_grid(scene: &mut Scene, per_side: usize, total_width: f32, tinting: Tinting) {
    const POWERS: [f32; 4] = [0.216, 0.864, 3.456, 13.824];
    const QUARTER_IN_SRGB: [u8; 4] = [137, 137, 137, 255];
    let mut textures = [None; 3];
    if tinting == Tinting::WarmIsCheckered {
        textures[0] = Some(add_pattern(scene, |column, row| [[255; 4], QUARTER_IN_SRGB][(column + row) as usize % 2]));
    }
    let materials: [[usize; 4]; 3] = std::array::from_fn(|tint| {
        POWERS.map(|power| {
            let radiance = TINTS[tint] * power / (total_width * total_width);
            scene.add_material(Material { emission_texture: textures[tint], ..Material::emitter(radiance) })
        })
    });
    let half_width = 0.5 * total_width / per_side as f32;
    let coordinate = |cell: usize| 1.8 * (cell as f32 + 0.5) / per_side as f32 - 0.9;
    for row in 0..per_side {
        for column in 0..per_side {
            let material = materials[(column + row) % 3][(column + 2 * row) % 4];
            let centre = Vec3::new(coordinate(column), 1.99, coordinate(row));
            scene.add_quad(material, centre, half_width * Vec3::X, half_width * Vec3::Z);
        }
    }
}

fn many_emitters() -> Scene {
    let mut scene = room(glossy);
    add_emitter_grid(&mut scene, 4, 0.6, Tinting::Plain);
    scene
}

fn emitter_field(finish: Finish, per_side: usize, tinting: Tinting) -> Scene {
    let mut scene = room(finish);
    add_emitter_grid(&mut scene, per_side, 1.2, tinting);
    scene.cameras = vec![camera(Vec3::new(0.0, 1.0, 2.55), Vec3::Y, 0.8, 1.5)];
    scene
}

fn mixed_lights() -> Scene {
    let mut scene = emitter_field(rough_white, 5, Tinting::Plain);
    let direction = Vec3::new(0.3, -0.5, -1.0).normalize();
    scene.lights.push(Light { kind: LightKind::Sun { direction }, intensity: Vec3::splat(2.0) });
    scene.environment = Vec3::new(0.2, 0.3, 0.45);
    scene
}

fn penumbra() -> Scene {
    let mut scene = Scene::default();
    let grey = scene.add_material(Material::lambert(Vec3::splat(0.7)));
    let light = scene.add_material(Material::emitter(Vec3::splat(14.0)));
    scene.add_quad(grey, Vec3::ZERO, 6.0 * Vec3::Z, 6.0 * Vec3::X);
    scene.add_quad(light, 2.5 * Vec3::Y, 0.5 * Vec3::X, 0.5 * Vec3::Z);
    // Each slat is higher than the last, so its shadow is softer.
    for slat in 0..5 {
        let centre = Vec3::new(0.5 * slat as f32 - 1.0, 0.15 + 0.2 * slat as f32, 0.0);
        scene.add_box(grey, centre, Vec3::new(0.12, 0.01, 0.6), Quat::IDENTITY);
    }
    scene.cameras.push(camera(Vec3::new(0.0, 2.2, 3.2), Vec3::new(0.15, 0.1, 0.0), 0.7, 1.5));
    scene
}
