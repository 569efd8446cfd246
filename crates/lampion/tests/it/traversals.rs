//! The three traversals find the same hits, with alpha and instances.

use lampion::graph::Graph;
use lampion::scene::glam::Vec3;
use lampion::scene::{AlphaMode, Image, Material, Scene, Texture};
use lampion::{Device, Renderer, Settings, Traversal};

use crate::graphs::mixed_scene;
use crate::support::{builtin, has_gpu, small};

/// The instances of the mixed scene in a plain room, behind a screen with holes.
fn scene() -> Scene {
    let mut scene = mixed_scene();
    scene.environment_map = None;
    scene.materials.iter_mut().for_each(|material| (material.transmission, material.volume) = (0.0, None));
    let holes = scene.add_image(Image::from_fn(4, 4, |column, row| [255, 255, 255, 255 * ((column + row) % 2) as u8]));
    let base_color_texture = Some(Texture { nearest: true, ..Texture::new(holes) });
    let screen = Material { base_color_texture, alpha_mode: AlphaMode::Mask(0.5), ..Material::lambert(Vec3::ONE) };
    let screen = scene.add_material(screen);
    scene.add_quad(screen, Vec3::new(0.0, 0.7, 1.0), 0.9 * Vec3::X, 0.5 * Vec3::Y);
    scene
}

/// The GPU with ray queries. CI must have it.
pub fn native(scene: &Scene) -> Option<Renderer> {
    let renderer = Renderer::with_traversal(scene, Device::Gpu, Traversal::NativeQuery);
    if let Err(error) = &renderer {
        assert!(error.to_string().contains("has no ray queries") && std::env::var_os("CI").is_none(), "{error}");
        eprintln!("{error}: skipped");
    }
    renderer.ok()
}

#[test]
fn every_traversal_gives_the_same_picture() {
    let scene = scene();
    let paths = Settings { learning: false, ..small(24, 2, 3) };
    let graph = Settings { graph: Some(Graph::open("veach-guibas-mis").unwrap().picture_only()), ..paths.clone() };
    for device in [Device::Oracle, Device::Cpu].into_iter().chain(has_gpu().then_some(Device::Gpu)) {
        let pictures =
            |mut renderer: Renderer| [&paths, &graph].map(|settings| renderer.render(settings).unwrap().picture());
        let expected = pictures(Renderer::new(&scene, device).unwrap());
        let looping = Renderer::with_traversal(&scene, device, Traversal::TriangleLoop).unwrap();
        for renderer in [looping].into_iter().chain((device == Device::Gpu).then(|| native(&scene)).flatten()) {
            for (found, expected) in pictures(renderer).iter().zip(&expected) {
                // A GPU may round otherwise in another shader.
                let tolerance = if device == Device::Gpu { 1e-4 } else { 0.0 };
                assert!(found.compare(expected).unwrap().mape <= tolerance, "on {}", device.name());
            }
        }
    }
}

#[test]
fn native_queries_take_an_empty_scene_and_need_a_gpu() {
    let refusal = Renderer::with_traversal(&builtin("cornell"), Device::Cpu, Traversal::NativeQuery).err().unwrap();
    assert!(refusal.to_string().contains("needs a GPU with ray queries"));
    if let Some(mut renderer) = has_gpu().then(|| native(&Scene::default())).flatten() {
        let film = renderer.render(&Settings { environment: Some(Vec3::ONE), ..small(2, 1, 0) }).unwrap();
        assert_eq!(film.picture().pixels, [Vec3::ONE; 4]);
    }
}

/// Its quads, its BVH and its light tree are each large enough to be built in many pieces.
#[test]
fn a_large_scene_has_the_hits_of_the_triangle_loop_on_any_number_of_threads() {
    let mut scene = builtin("cornell");
    let glowing = scene.add_material(Material { emission: Vec3::splat(0.5), ..Material::lambert(Vec3::splat(0.5)) });
    let bounds = scene.bounds().unwrap();
    scene.add_sphere(glowing, bounds.centre(), 0.3 * bounds.size().min_element(), 200);
    assert!(scene.meshes.last().unwrap().triangles.len() > 1 << 17);
    let render = |threads, traversal| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut renderer = Renderer::with_traversal(&scene, Device::Cpu, traversal).unwrap();
            renderer.render(&Settings { learning: false, ..small(12, 1, 2) }).unwrap().picture()
        })
    };
    assert_eq!(render(3, Traversal::ComputeBvh), render(1, Traversal::TriangleLoop));
}
