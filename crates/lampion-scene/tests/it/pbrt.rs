//! pbrt-v4 files.

use std::f32::consts::PI;

use lampion_scene::glam::{Vec2, Vec3};
use lampion_scene::{AlphaMode, Filter, LightKind, Material, Preferred, Projection, Scattering, Scene};

use crate::gltf_file::{assert_near, encode};
use crate::text_files::*;

const TRIANGLE: &str = r#"Shape "trianglemesh" "point3 P" [0 0 0 1 0 0 0 1 0]"#;

fn world(directives: &str) -> Scene {
    world_with(directives, &[])
}

fn world_with(directives: &str, files: &[(&str, &[u8])]) -> Scene {
    open(&[&[("a.pbrt", format!("WorldBegin\n{directives}").as_bytes())], files].concat())
}

fn material(definition: &str) -> Material {
    world(&format!("Material {definition} {TRIANGLE}")).materials.remove(0)
}

#[test]
fn settings_have_pbrts_defaults() {
    let filter = Some(Filter::Gaussian { radius: 1.5, sigma: 0.5 });
    assert_eq!(world("").preferred, Preferred { size: Some([1280, 720]), samples: Some(16), depth: Some(5), filter });
}

#[test]
fn the_camera_is_left_handed_and_its_field_spans_the_shorter_side() {
    let file = br#"LookAt 0 0 -5  0 0 0  0 1 0
        Camera "perspective" "float fov" 90 "float lensradius" 0.1 "float focaldistance" 5
        Film "rgb" "integer xresolution" 100 "integer yresolution" [200] "float iso" 200
        Sampler "stratified" "integer xsamples" 2 PixelFilter "triangle" Integrator "path" "integer maxdepth" 3
        WorldBegin LightSource "infinite""#;
    let scene = open(&[("a.pbrt", file)]);
    let camera = &scene.cameras[0];
    assert_near(camera.transform.transform_point3(Vec3::new(1.0, 2.0, -3.0)), [1.0, 2.0, -2.0]);
    let Projection::Perspective { vertical_fov } = camera.projection else { panic!() };
    assert!(((0.5 * vertical_fov).tan() - 2.0).abs() < 1e-5);
    assert_eq!((camera.lens.unwrap().focus_distance, scene.environment.x), (5.0, 2.0));
    let filter = Some(Filter::Tent { radius: 2.0 });
    assert_eq!(scene.preferred, Preferred { size: Some([100, 200]), samples: Some(8), depth: Some(3), filter });
    assert_notes(&scene, &[]);
}

#[test]
fn transforms_compose_and_blocks_restore_them() {
    let scene = world(&format!(
        "AttributeBegin Translate 1 0 0 Rotate 90 0 0 1 Scale 2 2 2 CoordinateSystem \"c\" {TRIANGLE} AttributeEnd
         ConcatTransform [1 0 0 0 0 1 0 0 0 0 1 0 4 5 6 1] {TRIANGLE} CoordSysTransform \"c\" {TRIANGLE}"
    ));
    for (instance, expected) in scene.instances.iter().zip([[1.0, 2.0, 0.0], [5.0, 5.0, 6.0], [1.0, 2.0, 0.0]]) {
        assert_near(instance.transform.transform_point3(Vec3::X), expected);
    }
}

#[test]
fn lamps_face_the_way_pbrts_do() {
    let facing = |before: &str, after: &str| {
        front(&world(&format!("AreaLightSource \"diffuse\" {before} {TRIANGLE} {after}")), 0).z
    };
    let backwards = r#""normal N" [0 0 -1 0 0 -1 0 0 -1]"#;
    assert_eq!([facing("", ""), facing("Scale -1 1 1", ""), facing("ReverseOrientation", backwards)], [0.5; 3]);
    assert_eq!([facing("ReverseOrientation", ""), facing("Scale 1 1 -1", ""), facing("", backwards)], [-0.5; 3]);
}

#[test]
fn quadrics_keep_their_area() {
    for (shape, expected) in [
        (r#""sphere" "float radius" 2"#, 16.0 * PI),
        (r#""sphere" "float zmin" 0.5 "float phimax" 90"#, PI / 4.0),
        (r#""disk" "float radius" 2 "float innerradius" 1"#, 3.0 * PI),
        (r#""cylinder" "float radius" 2 "float zmax" 3"#, 16.0 * PI),
        (r#""bilinearmesh" "point3 P" [0 0 0 2 0 0 0 1 0 2 1 0]"#, 2.0),
    ] {
        let area = area(&world(&format!("Shape {shape}")), 0);
        assert!((area / expected - 1.0).abs() < 1e-4, "{shape}: {area}");
    }
    assert!((volume(&world(r#"Shape "sphere""#), 0) - 4.0 / 3.0 * PI).abs() < 1e-2);
    assert_close(front(&world(r#"Shape "disk""#), 0), [0.0, 0.0, PI], 1e-3);
}

#[test]
fn subdivision_converges_on_one_limit_surface() {
    let corner = |levels: u32| {
        let mesh = r#""point3 P" [1 1 1 1 -1 -1 -1 1 -1 -1 -1 1] "integer indices" [0 1 2 0 2 3 0 3 1 1 3 2]"#;
        let scene = world(&format!(r#"Shape "loopsubdiv" "integer levels" {levels} {mesh}"#));
        assert_eq!(scene.triangle_count(), 4 << (2 * levels));
        scene.meshes[0].positions[0]
    };
    [0, 1, 3].map(corner).into_iter().for_each(|position| assert_near(position, [0.2; 3]));
}

#[test]
fn objects_and_repeated_files_share_their_meshes() {
    let ply = r#"Shape "plymesh" "string filename" "geo\m é.ply.gz""#;
    let included = format!(r#"ObjectBegin "o" Translate 0 1 0 AreaLightSource "diffuse" {TRIANGLE} ObjectEnd {ply}"#);
    let main = format!("ObjectInstance \"o\" Include \"geo/b.pbrt\" Scale 2 2 2 ObjectInstance \"o\" {ply}");
    let scene = world_with(&main, &[("geo/b.pbrt", included.as_bytes()), ("geo/m é.ply.gz", &gzip(TRIANGLE_PLY))]);
    assert_eq!((scene.meshes.len(), scene.instances.len(), scene.emissive_triangle_count()), (2, 4, 2));
    assert_near(scene.instances[3].transform.translation.into(), [0.0, 2.0, 0.0]);
}

#[test]
fn materials_follow_pbrts_parameters() {
    assert_eq!(world(TRIANGLE).materials, [Material::lambert(Vec3::splat(0.5))]);
    let gold = material(r#""conductor" "spectrum eta" "metal-Au-eta" "rgb k" [1 2 3] "float roughness" 0.0625"#);
    let expected = Scattering::Conductor { eta: Vec3::new(0.143, 0.375, 1.442), k: Vec3::new(1.0, 2.0, 3.0) };
    assert_eq!((gold.scattering, gold.roughness), (expected, 0.5));
    let glass =
        material(r#""dielectric" "spectrum eta" "glass-BK7" "float roughness" 0.25 "bool remaproughness" false"#);
    assert_eq!(glass, Material::glass(1.5168, 0.5));
    assert!(material(r#""thindielectric""#).volume.is_none());
    assert_eq!(material(r#""coateddiffuse""#).scattering, Scattering::Plastic { nonlinear: true });
    assert!(material(r#""coatedconductor" "float conductor.uroughness" 0.1"#).anisotropy.is_some());
    let named = r#"MakeNamedMaterial "m" "string type" "mix" "string materials" ["a" "b"] "float amount" 0.25
        MakeNamedMaterial "a" "string type" "diffuse" "rgb reflectance" [1 0 0] MakeNamedMaterial "b" "string type" "diffuse""#;
    let scene = world(&format!("NamedMaterial \"m\" {TRIANGLE} {named}"));
    assert_near(scene.materials[0].base_color.truncate(), [0.875, 0.125, 0.125]);
    assert_notes(&scene, &[]);
}

#[test]
fn texture_graphs_fold_into_one_image() {
    let directives = format!(
        r#"Texture "i" "spectrum" "imagemap" "string filename" "t.png" "float uscale" 2
        Texture "s" "spectrum" "scale" "texture tex" "i" "float scale" 0.5
        Texture "i" "float" "imagemap" "string filename" "t.png" "string encoding" "linear" "float uscale" 2 "bool invert" true
        Material "diffuse" "texture reflectance" "s" {TRIANGLE} "texture alpha" "i""#
    );
    let scene = world_with(&directives, &[("t.png", &strip(&[[1, 100, 200, 55]]))]);
    let material = &scene.materials[0];
    assert_eq!((material.base_color.x, material.alpha_mode), (0.5, AlphaMode::Blend));
    assert_eq!(scene.images[0].texels, [[1, 100, 200, 200]]);
    assert_eq!(
        material.base_color_texture.unwrap().transform.transform_point2(Vec2::new(0.5, 0.25)),
        Vec2::new(1.0, 0.75)
    );
    assert_eq!(scene.meshes[0].uv_sets, [[Vec2::ZERO, Vec2::X, Vec2::ONE]]);
}

#[test]
fn lights_have_pbrts_units() {
    let scene = world(&format!(
        r#"Translate 0 1 0 LightSource "point" "point3 from" [1 0 0] "rgb I" [1 2 3] "float scale" 2
        LightSource "distant" "point3 to" [0 -2 0] "blackbody L" 3000
        LightSource "spot" "float power" 1 "float coneangle" 90 "float conedeltaangle" 0
        AreaLightSource "diffuse" "float power" 1 "bool twosided" true {TRIANGLE}"#
    ));
    let [point, sun, spot] = &scene.lights[..] else { panic!() };
    assert_eq!(
        (point.kind, point.intensity.z),
        (LightKind::Point { position: Vec3::new(1.0, 1.0, 0.0), range: None }, 6.0)
    );
    assert_eq!(sun.kind, LightKind::Sun { direction: Vec3::NEG_Y });
    assert_close(sun.intensity, [1.77, 0.845, 0.27], 0.02);
    assert_near(spot.intensity, [0.5 / PI; 3]);
    assert_near(scene.materials[0].emission, [1.0 / PI; 3]);
}

#[test]
fn equal_area_maps_keep_their_directions() {
    // Red is x and green is y, and blue marks the diamond that holds the upper hemisphere.
    let square = image::Rgb32FImage::from_fn(64, 64, |x, y| {
        let [x, y] = [x, y].map(|at| at as f32 - 31.5);
        [x > 0.0, y > 0.0, x.abs() + y.abs() < 32.0].map(f32::from).into()
    });
    let exr = encode(square, image::ImageFormat::OpenExr);
    let map = world_with(r#"LightSource "infinite" "string filename" "sky.exr""#, &[("sky.exr", &exr)])
        .environment_map
        .unwrap();
    for octant in 0..8 {
        let signs = [0, 1, 2].map(|axis| octant >> axis & 1 == 1);
        let local = map.rotation.transpose() * Vec3::from(signs.map(|sign| f32::from(sign) - 0.5)).normalize();
        let (u, v) = (0.5 + local.z.atan2(local.x) / (2.0 * PI), local.y.acos() / PI);
        let texel = u32::from_le_bytes(map.image.texels[(v * 64.0) as usize * 128 + (u * 128.0) as usize]);
        assert_eq!([0, 9, 18].map(|shift| texel >> shift & 511 > 0), signs);
    }
}

#[test]
fn what_is_left_out_is_named_once() {
    let scene = world(&format!(
        "MakeNamedMedium \"fog\" \"string type\" \"homogeneous\" MediumInterface \"fog\" \"\"
        Shape \"curve\"\nShape \"curve\" # hair
        Material \"hair\" {TRIANGLE} \"float misspelt\" 1
        Material \"interface\" {TRIANGLE}"
    ));
    assert_notes(
        &scene,
        &["media are left out (a.pbrt:2)", "left out (a.pbrt:3 and 1 more)", "\"hair\"", "\"misspelt\""],
    );
    assert_eq!(scene.triangle_count(), 1);
}

#[test]
fn bad_files_are_refused() {
    for (directives, cause) in [
        ("Include \"a.pbrt\"", "includes itself"),
        ("Shap \"sphere\"", "a.pbrt:2: Shap is not a directive"),
        ("Shape \"sphere\" \"string radius\" \"big\"", "\"radius\" must be a number"),
        ("Shape \"sphere", "no end"),
        ("Material \"matte\" Shape \"disk\"", "--upgrade"),
        ("AttributeBegin", "a.pbrt:2: AttributeBegin has no AttributeEnd"),
        ("ObjectBegin \"o\" AttributeEnd", "AttributeEnd has no"),
        ("ObjectBegin \"o\" ObjectInstance \"o\" ObjectEnd", "may not hold instances"),
        ("ObjectInstance \"o\"", "\"o\" is not defined"),
        ("Shape \"plymesh\" \"string filename\" \"gone.ply\"", "a.pbrt:2: the file \"gone.ply\" is missing"),
        ("Include \"file://a.pbrt\"", "on a network"),
        (&format!("{TRIANGLE} \"integer indices\" [0 1 3]"), "index 3 is beyond"),
        (&format!("{} \"integer levels\" 99", TRIANGLE.replace("trianglemesh", "loopsubdiv")), "expands beyond"),
        (r#"Texture "t" "float" "scale" "texture tex" "t" Shape "disk" "texture alpha" "t""#, "refers to itself"),
        (
            &format!(
                "ObjectBegin \"o\" {} ObjectEnd {}",
                "Shape \"disk\" ".repeat(9000),
                "ObjectInstance \"o\" ".repeat(9000)
            ),
            "expands beyond",
        ),
    ] {
        assert_refused(&[("a.pbrt", format!("WorldBegin\n{directives}").as_bytes())], cause);
    }
}

#[test]
fn includes_that_multiply_are_refused() {
    let level = |level: u32| (format!("{level}.pbrt"), format!("Include \"{}.pbrt\"\n", level + 1).repeat(100));
    let levels: Vec<_> = (0..8).map(level).collect();
    let mut files: Vec<_> = levels.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect();
    let comment = [b'#'; 4096];
    files.push(("8.pbrt", &comment));
    assert_refused(&files, "expands beyond");
}
