//! Every mode against long `uniform-area` renders, layer by layer, on scenes without a closed form.

use lampion::scene::glam::Vec3;
use lampion::scene::{Image, Material, Scene, Texture};
use lampion::{Device, Renderer};

use crate::support::convergence::{Trial, Truth};
use crate::support::exact::Panel;
use crate::support::floor::{ALBEDO, RADIANCE, add_panel, floor};
use crate::support::{Studio, builtin, small};

fn trial(depth: u32, resolution: f64) -> Trial {
    Trial { resolution, ..Trial::new(small(8, 16, depth)) }
}

#[track_caller]
fn assert_modes_agree(scene: &Scene, depths: &[u32], resolution: f64) {
    let (mut studio, mut reference) = (Studio::new(scene), Renderer::new(scene, Device::Cpu).unwrap());
    for &depth in depths {
        trial(depth, resolution).assert_converges(&mut studio, Truth::Rendered(&mut reference));
    }
}

/// One test for each built-in scene, so that they run side by side and fail by name.
macro_rules! builtin_scenes {
    ($($name:ident: $resolution:expr,)*) => {$(
        #[test]
        fn $name() {
            assert_modes_agree(&builtin(&stringify!($name).replace('_', "-")), &[1, 3, 4, 6], $resolution);
        }
    )*};
}

// Caustics make the metal rooms too noisy for a fine resolution in little time. `glossy` holds metals to 1%.
builtin_scenes! {
    cornell: 0.02,
    many_emitters: 0.02,
    textured_emitter: 0.02,
    two_sided: 0.03,
    penumbra: 0.02,
    emitter_field_textured: 0.02,
    emitter_field_mixed: 0.05,
    metallic: 0.06,
    minimum_roughness: 0.1,
    emitter_field_metal: 0.06,
}

#[test]
fn normal_mapped_floor() {
    // Tilts of up to 50° take some normals away from the camera, and put some lights behind them.
    let bumps = Image::from_fn(4, 4, |column, row| [48 + 53 * column as u8, 48 + 53 * row as u8, 220, 255]);
    for material in [Material::lambert(ALBEDO), Material { metallic: 0.5, ..Material::dielectric(ALBEDO, 0.4) }] {
        let mut scene = floor(material);
        let mut texture = Texture::new(scene.add_image(bumps.clone()));
        texture.transform.matrix2 *= 9.0;
        scene.materials[0].normal_texture = Some(texture);
        add_panel(&mut scene, Panel::overhead(Vec3::new(0.3, 1.0, -0.8), 0.8, 0.6), Material::emitter(RADIANCE));
        let low = Panel { centre: Vec3::new(1.5, 0.1, 0.0), u: Vec3::Z, v: 0.5 * Vec3::Y };
        add_panel(&mut scene, low, Material::emitter(RADIANCE));
        assert_modes_agree(&scene, &[2], 0.02);
    }
}

#[test]
fn a_reference_two_percent_too_bright_is_rejected() {
    let mut brighter = builtin("penumbra");
    brighter.materials.iter_mut().for_each(|material| material.emission *= 1.02);
    let mut reference = Renderer::new(&brighter, Device::Cpu).unwrap();
    trial(1, 0.01).assert_rejects(&builtin("penumbra"), Truth::Rendered(&mut reference));
}
