//! OBJ and MTL files.

use std::fmt::Write;

use lampion_scene::glam::{Vec2, Vec3};
use lampion_scene::{AlphaMode, Material, Scattering, Scene, Wrap};

use crate::gltf_file::{assert_near, encode, png};
use crate::text_files::*;

pub const QUAD: &str = "mtllib lib.mtl\no café\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0.25\nvn 0 0 1\n\
    usemtl crème\nf 1/1/1 2/2/1 3/2/1 4/1/1\n";

fn with_material(statements: &str, images: &[(&str, &[u8])]) -> Scene {
    let library = format!("newmtl crème\n{statements}\n");
    open(&[&[("a.obj", QUAD.as_bytes()), ("lib.mtl", library.as_bytes())], images].concat())
}

#[test]
fn corners_become_shared_vertices() {
    let scene = with_material("Kd 0.1 0.2 0.3\nKs 0 0 0\nNs 10\nillum 2\nKa 1 1 1", &[]);
    let mesh = &scene.meshes[0];
    assert_eq!(mesh.triangles, [[0, 1, 2], [0, 2, 3]]);
    assert_eq!((mesh.uv_sets[0][1], mesh.normals[3]), (Vec2::new(1.0, 0.75), Vec3::Z));
    assert_eq!(scene.instances[0].name, "café");
    assert_eq!(scene.materials, [Material { name: "crème".into(), ..Material::lambert(Vec3::new(0.1, 0.2, 0.3)) }]);
    assert_notes(&scene, &[]);
}

#[test]
fn files_as_people_save_them_give_the_same_scene() {
    let library = "newmtl crème\nKd 1 1 1\nmap_Kd my maps/é b.png\n";
    let load =
        |obj: &[u8], library: &[u8]| open(&[("A.OBJ", obj), ("lib.mtl", library), ("my maps/é b.png", &png(2, 2))]);
    let clean = load(QUAD.as_bytes(), library.as_bytes());
    let changes: [fn(&str) -> Vec<u8>; 11] = [
        |text| format!("\u{FEFF}{text}").into(),
        |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.chars().map(|letter| letter as u8).collect(),
        |text| text.replace('\n', " \r\n\r\n  ").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replace(" 1", "\t1").replace("map_Kd ", "map_Kd\t").trim_end().into(),
        |text| text.replace("maps/", "maps\\").replace(".png", ".PNG").replace("lib.mtl", ".\\Lib.MTL").into(),
        |text| text.replace("é b", "e\u{301} b").into(),
        |text| text.replace("1/1/1 2/2/1 3/2/1", "-4/-2/-1 -3/-1/-1 -2/2/-1").into(),
        |text| text.replace("v 1 1 0", "v +1. \\\n 1e0 .0 1 # weighted").into(),
        |text| format!("# C:\\models\\\n{text}").into(),
    ];
    for (index, change) in changes.iter().enumerate() {
        assert!(load(&change(QUAD), &change(library)) == clean, "change {index}");
    }
}

#[test]
fn concave_faces_keep_their_outline() {
    let scene = open(&[("a.obj", b"v 2 0 0\nv 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nf 1 2 3 4 5 6\n")]);
    assert_near(front(&scene, 0), [0.0, 0.0, 3.0]);
    assert!((area(&scene, 0) - 3.0).abs() < 1e-5);
}

#[test]
fn smoothing_groups_give_normals_across_seams() {
    let fold = |groups: [&str; 2]| {
        let obj = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nvt 1 1\n";
        let obj = format!("{obj}s {}\nf 1/1 2/1 3/1\ns {}\nf 1/2 4/2 2/2\n", groups[0], groups[1]);
        open(&[("a.obj", obj.as_bytes())]).meshes.remove(0).normals
    };
    assert!(fold(["off", "0"]).is_empty());
    assert_near(fold(["1", "2"])[0], [0.0, 0.0, 1.0]);
    assert_near(fold(["1", "1"])[0], Vec3::new(0.0, 1.0, 1.0).normalize().into());
}

#[test]
fn long_files_keep_their_indices_materials_and_line_numbers() {
    let mut obj = String::new();
    for index in 0..60_000 {
        write!(obj, "v {index} 0 0\r\nv {index} 1 0\r\nv {index} 0 1\r\nusemtl {}\r\nf -3 \\\r\n-2 -1\r\n", index % 2)
            .unwrap();
    }
    let scene = open(&[("a.obj", obj.as_bytes())]);
    assert!(faces(&scene, 1).zip((1..).step_by(2)).all(|((centre, _), index)| centre.x == index as f32));
    assert_eq!((scene.meshes.len(), scene.triangle_count()), (2, 60_000));
    assert_refused(&[("a.obj", (obj + "v 1 2\n").as_bytes())], "a.obj:360001: expected a number");
}

#[test]
fn vertex_colours_are_srgb() {
    let scene = open(&[("a.obj", b"v 0 0 0\nv 1 0 0 0.5 0 1\nv 0 1 0\nf 1 2 3")]);
    assert_close(scene.meshes[0].colors[1].truncate(), [0.214, 0.0, 1.0], 1e-3);
    assert_eq!((scene.meshes[0].colors[2].x, scene.materials[0].base_color.x), (1.0, 1.0));
}

#[test]
fn illumination_models_choose_the_scattering() {
    let material = |statements| with_material(statements, &[]).materials.remove(0);
    let mirror = material("Kd 0 0 0\nKs 0.9 0.8 0.7\nNs 1000\nillum 5");
    assert_eq!(
        (mirror.scattering, mirror.roughness, mirror.specular_color.y),
        (Scattering::SpecularGlossiness, 0.0, 0.8)
    );
    let glass = material("Ni 1.33\nTf 1 0.5 1\nd 0.1\nillum 7");
    assert_eq!(
        (glass.scattering, glass.ior, glass.base_color.y, glass.base_color.w),
        (Scattering::Dielectric, 1.33, 0.5, 1.0)
    );
    assert_eq!(material("Tf 0.25\nillum 7").base_color.x, 0.75);
    let glossy = material("Ks 0.5\nNs 30\nTr 0.25\nillum 4");
    assert_eq!((glossy.roughness, glossy.specular_color.x, glossy.base_color.w), (0.5, 1.0, 0.75));
    let physical = material("Pr 0.3\nPm 1\nPc 0.5\nPcr 0.1\nPs 0.2\naniso 0.4\nKe 1 2 3");
    assert_eq!((physical.roughness, physical.metallic, physical.emission.z), (0.3, 1.0, 3.0));
    assert!(physical.clearcoat.is_some() && physical.sheen.is_some() && physical.anisotropy.is_some());
}

#[test]
fn blenders_conventions_apply_to_its_files() {
    let library = "# Blender 4.2 MTL File\nnewmtl crème\nNs 250\nKa 1 1 1\nKs 0.5 0.5 0.5\nillum 3";
    let scene = open(&[("a.obj", QUAD.as_bytes()), ("lib.mtl", library.as_bytes())]);
    assert_eq!((scene.materials[0].roughness, scene.materials[0].metallic), (0.5, 1.0));
    assert_notes(&scene, &[]);
}

#[test]
fn only_blenders_lamps_shine_from_both_sides() {
    for (header, expected) in [("# Blender 5.0.1 MTL File", true), ("# Other", false)] {
        let library = format!("{header}\nnewmtl crème\nKe 1 2 3");
        let scene = open(&[("a.obj", QUAD.as_bytes()), ("lib.mtl", library.as_bytes())]);
        assert_eq!(scene.materials[0].double_sided, expected);
    }
}

#[test]
fn maps_are_packed_into_the_models_slots() {
    let (color, grey) = (strip(&[[10, 20, 30, 7], [40, 50, 60, 7]]), strip(&[[0, 0, 0, 255], [90, 90, 90, 255]]));
    let statements = "Kd 0.5\nmap_Kd -s 2 2 -clamp on c.png\nmap_d -s 2 2 g.png\nmap_Pr g.png\nKe 0 0 0\nmap_Ke c.png";
    let scene = with_material(statements, &[("c.png", &color), ("g.png", &grey)]);
    let material = &scene.materials[0];
    let base = material.base_color_texture.unwrap();
    assert_eq!(scene.images[base.image].texels, [[10, 20, 30, 0], [40, 50, 60, 90]]);
    assert_eq!((base.wrap[0], base.transform.transform_point2(Vec2::new(0.5, 0.5))), (Wrap::Clamp, Vec2::X));
    assert_eq!((material.base_color.x, material.alpha_mode, material.emission), (0.5, AlphaMode::Blend, Vec3::ONE));
    assert_eq!(scene.images[material.metallic_roughness_texture.unwrap().image].texels[1][1], 90);
    assert_eq!(scene.images[material.emission_texture.unwrap().image].texels[0], [10, 20, 30, 255]);
    assert_notes(&scene, &[]);
}

#[test]
fn bump_maps_are_used_only_if_they_hold_normals() {
    let tga = encode(image::RgbImage::from_pixel(1, 1, [128, 128, 255].into()), image::ImageFormat::Tga);
    let normals = with_material("map_Bump -bm 0.5 n.tga", &[("n.tga", &tga)]);
    assert!(normals.materials[0].normal_texture.is_some() && normals.materials[0].normal_scale == 0.5);
    let heights = with_material("bump h.png", &[("h.png", &strip(&[[99; 4]]))]);
    assert!(heights.materials[0].normal_texture.is_none());
    assert_notes(&heights, &["Bump maps of heights are ignored (lib.mtl:1)"]);
}

#[test]
fn what_is_left_out_is_named_once() {
    let obj = format!("{QUAD}l 1 2\nl 2 3\nsurf 0 1\n");
    let parts =
        ["lines are left out (a.obj:12 and 1 more)", "Free-form", "\"lib.mtl\" is missing", "\"crème\" at a.obj:10"];
    assert_notes(&open(&[("a.obj", obj.as_bytes())]), &parts);
    assert_notes(&open(&[("a.obj", b"")]), &["no faces"]);
    let scene = with_material("disp d.png\nmap_Kd C:\\Users\\me\\c.png", &[("c.png", &png(1, 1))]);
    assert_notes(&scene, &["\"disp\" is ignored (lib.mtl:2)", "beside the model (lib.mtl:3)"]);
}

#[test]
fn a_library_that_was_moved_or_renamed_is_found() {
    let moved = QUAD.replace("lib.mtl", "C:\\Users\\me\\lib.mtl");
    for (obj, library) in [(moved.as_str(), "lib.mtl"), (QUAD, "a.b.MTL")] {
        let scene = open(&[("a.b.obj", obj.as_bytes()), (library, "newmtl crème\nKd 1 0 0".as_bytes())]);
        assert_eq!(scene.materials[0].base_color.truncate(), Vec3::X);
        assert_notes(&scene, &[&format!("is missing, so {library:?} is used (a.b.obj:1)")]);
    }
}

#[test]
fn bad_files_are_refused() {
    for (line, cause) in [
        ("f 1 2 5", "a.obj:12: vertex 5 does not exist"),
        ("f 1 2 -5", "vertex -5 does not exist"),
        ("f 1/3 2/1 3/1", "texture coordinate 3 does not exist"),
        ("f 0 1 2", "expected a corner"),
        ("f 1 2 99999999999", "expected a corner"),
        ("v 1,5 0 0", "found \"1,5\""),
        ("v nan 0 0", "expected a number"),
        ("<html>", "expected a statement"),
        ("mtllib \\\\server\\share\\a.mtl", "on a network"),
    ] {
        assert_refused(&[("a.obj", format!("{QUAD}{line}").as_bytes())], cause);
    }
    for (line, cause) in
        [("map_Kd gone.png", "lib.mtl:2: the file \"gone.png\" is missing"), ("Kd red", "lib.mtl:2: expected")]
    {
        assert_refused(&[("a.obj", QUAD.as_bytes()), ("lib.mtl", format!("newmtl crème\n{line}").as_bytes())], cause);
    }
}
