//! Mitsuba 3 files. Expected values are those that Mitsuba 3.9 reports for the same files.

use lampion_scene::glam::{Vec2, Vec3};
use lampion_scene::{
    AlphaMode, Filter, LightKind, LoadOptions, Material, Microfacets, Preferred, Projection, Scattering, Scene,
};

use crate::gltf_file::{assert_near, load_files};
use crate::text_files::*;

fn xml(body: &str) -> Vec<u8> {
    format!("<scene version='3.0.0'>\n{body}</scene>").into()
}

fn scene(body: &str) -> Scene {
    open(&[("a.xml", &xml(body)), ("t.obj", TRIANGLE_OBJ), ("t.png", &strip(&[[0, 128, 255, 9]]))])
}

fn material(inner: &str) -> Material {
    scene(&format!("<shape type='rectangle'>{inner}</shape>")).materials.remove(0)
}

#[test]
fn sensors_follow_mitsubas_conventions() {
    let scene = scene(
        "<integrator type='path'><integer name='max_depth' value='3'/></integrator>
        <sensor type='perspective'>
            <float name='fov' value='90'/>
            <transform name='to_world'><lookat origin='0, 0, 5' target='0 0 0' up='0,1,0'/></transform>
            <film type='hdrfilm'><integer name='width' value='200'/><integer name='height' value='100'/><rfilter type='tent'/></film>
        </sensor>
        <sensor type='perspective' id='default'/>",
    );
    let filter = Some(Filter::Tent { radius: 1.0 });
    assert_eq!(scene.preferred, Preferred { size: Some([200, 100]), samples: Some(4), depth: Some(2), filter });
    assert_near(scene.cameras[0].transform.transform_point3(Vec3::new(1.0, 2.0, -3.0)), [1.0, 2.0, 2.0]);
    for (camera, horizontal_degrees) in scene.cameras.iter().zip([90.0, 38.1848]) {
        let Projection::Perspective { vertical_fov } = camera.projection else { panic!() };
        let horizontal = 2.0 * ((0.5 * vertical_fov).tan() * camera.aspect.unwrap()).atan();
        assert!((horizontal.to_degrees() - horizontal_degrees).abs() < 1e-3);
    }
    assert_notes(&scene, &[]);
}

#[test]
fn definitions_override_defaults_also_in_included_files() {
    let main = xml("<default name='x' value='1'/><default name='x2' value='5'/><include filename='sub\\b é.XML'/>");
    let included = xml(
        "<default name='x' value='9'/><emitter type='point'><point name='position' value='$x $x2 $x.5'/></emitter>",
    );
    let load = |definitions: &[(&str, &str)]| {
        let definitions = definitions.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        load_files(
            &[("a.xml.gz", &gzip(&main)), ("sub/b é.XML", &included)],
            &LoadOptions { definitions, ..Default::default() },
        )
    };
    let at = |x, y, z| LightKind::Point { position: Vec3::new(x, y, z), range: None };
    assert_eq!(load(&[]).unwrap().lights[0].kind, at(1.0, 5.0, 1.5));
    assert_eq!(load(&[("x", "2")]).unwrap().lights[0].kind, at(2.0, 5.0, 2.5));
    assert!(load(&[("y", "2")]).unwrap_err().to_string().contains("\"y\", which the scene does not use"));
}

#[test]
fn later_transforms_apply_last() {
    let steps = "<scale x='2'/><rotate z='1' angle='90'/><matrix value='1 0 0 3  0 1 0 0  0 0 1 0  0 0 0 1'/>";
    let scene = scene(&format!("<shape type='cube'><transform name='to_world'>{steps}</transform></shape>"));
    assert_near(scene.instances[0].transform.transform_point3(Vec3::X), [3.0, 2.0, 0.0]);
    assert!((volume(&scene, 0) - 16.0).abs() < 1e-4);
}

#[test]
fn mirrored_shapes_face_the_way_mitsubas_do() {
    let mirrored = |kind: &str, inner: &str| {
        scene(&format!("<shape type='{kind}'>{inner}<transform name='to_world'><scale x='-1'/></transform></shape>"))
    };
    assert_near(front(&mirrored("rectangle", ""), 0), [0.0, 0.0, 4.0]);
    assert_near(front(&mirrored("rectangle", "<boolean name='flip_normals' value='true'/>"), 0), [0.0, 0.0, -4.0]);
    let obj = mirrored("obj", "<string name='filename' value='t.obj'/>");
    assert_near(front(&obj, 0), [0.0, 0.0, -0.5]);
    assert_near(obj.meshes[0].normals[0], [0.0, 0.0, -1.0]);
    assert!(volume(&mirrored("sphere", ""), 0) < 0.0 && volume(&mirrored("cylinder", ""), 0) > 0.0);
}

#[test]
fn instances_share_their_groups_meshes() {
    let instance =
        "<shape type='instance'><ref id='g'/><transform name='to_world'><translate y='1'/></transform></shape>";
    let group = "<shape type='shapegroup' id='g'><shape type='cube'/><shape type='rectangle'/></shape>";
    let scene = scene(&format!("{instance}{group}{instance}"));
    assert_eq!((scene.meshes.len(), scene.instances.len(), scene.instances[3].transform.translation.y), (2, 4, 1.0));
}

#[test]
fn serialized_meshes_are_found_by_index() {
    let shape = |index: u32| {
        xml(&format!(
            "<shape type='serialized'><string name='filename' value='m'/><integer name='shape_index' value='{index}'/></shape>"
        ))
    };
    let file = serialized(&[1.0, 2.0, 4.0], 3);
    assert_eq!([0, 1, 2].map(|index| area(&open(&[("a.xml", &shape(index)), ("m", &file)]), 0)), [0.5, 2.0, 8.0]);
    assert_refused(&[("a.xml", &shape(3)), ("m", &file)], "a.xml:2: m: mesh 3 does not exist");
    assert_refused(&[("a.xml", &shape(0)), ("m", &serialized(&[1.0], u64::MAX))], "cannot fit");
}

#[test]
fn bsdfs_have_mitsubas_defaults() {
    assert_eq!(material(""), Material { black_back: true, ..Material::lambert(Vec3::splat(0.5)) });
    assert_eq!(
        material("<emitter type='area'><rgb name='radiance' value='3'/></emitter>"),
        Material::emitter(Vec3::splat(3.0))
    );
    let metal = material(
        "<bsdf type='twosided'><bsdf type='roughconductor'><string name='material' value='Cu'/></bsdf></bsdf>",
    );
    assert!(matches!(metal.scattering, Scattering::Conductor { k, .. } if k.x == 3.913));
    assert_eq!((metal.microfacets, metal.roughness, metal.black_back), (Microfacets::Beckmann, 0.1_f32.sqrt(), false));
    assert_eq!(material("<bsdf type='dielectric'/>"), Material::glass(1.5046 / 1.000_277, 0.0));
    assert_eq!(
        material("<bsdf type='plastic'><string name='int_ior' value='Water'/><float name='ext_ior' value='1'/></bsdf>")
            .ior,
        1.333
    );
    let masked = material("<bsdf type='mask'><bsdf type='principled'/></bsdf>");
    assert_eq!((masked.alpha_mode, masked.base_color.w), (AlphaMode::Blend, 0.5));
    assert_near(Vec3::new(masked.ior, masked.roughness, masked.metallic), [1.5, 0.5, 0.0]);
}

#[test]
fn spectra_reduce_to_mitsubas_colours() {
    let emission = |value| {
        material(&format!("<emitter type='area'><spectrum name='radiance' value='{value}'/></emitter>")).emission
    };
    assert_close(emission("0.5"), [0.602, 0.474, 0.454], 0.01);
    assert_close(emission("400:0.1, 500:0.2, 700:0.9"), [0.815, 0.325, 0.106], 0.01);
    let surface =
        material("<bsdf type='diffuse'><spectrum name='reflectance' value='400:0.1, 500:0.2, 700:0.9'/></bsdf>");
    // Mitsuba lights the surface with D65, for which a blackbody stands in here.
    assert_close(surface.base_color.truncate(), [0.702, 0.341, 0.122], 0.015);
}

#[test]
fn textures_keep_their_encoding_and_place() {
    let textured =
        |texture: &str| scene(&format!("<shape type='rectangle'><bsdf type='diffuse'>{texture}</bsdf></shape>"));
    let bitmap = |inner| {
        textured(&format!(
            "<texture name='reflectance' type='bitmap'><string name='filename' value='t.png'/>{inner}</texture>"
        ))
    };
    assert_eq!(bitmap("").images[0].texels, [[0, 128, 255, 255]]);
    assert_eq!(bitmap("<boolean name='raw' value='true'/>").images[0].texels, [[0, 188, 255, 255]]);
    let checkers = textured(
        "<texture name='reflectance' type='checkerboard'><transform name='to_uv'><scale x='3'/></transform></texture>",
    );
    assert_eq!(checkers.images[0].texels.iter().map(|texel| texel[0]).collect::<Vec<_>>(), [255, 188, 188, 255]);
    assert_eq!(
        checkers.materials[0].base_color_texture.unwrap().transform.transform_point2(Vec2::ONE),
        Vec2::new(3.0, 1.0)
    );
    assert_eq!(
        (checkers.meshes[0].positions[0], checkers.meshes[0].uv_sets[0][0]),
        (Vec3::new(-1.0, -1.0, 0.0), Vec2::ZERO)
    );
}

#[test]
fn old_files_are_upgraded() {
    let old = "\u{FEFF}<scene version='0.6.0'><shape type='rectangle'><transform name='toWorld'><scale value='2'/></transform>\r\n\
        <bsdf type='dielectric'><float name='intIOR' value='2'/><float name='extIOR' value='1'/></bsdf></shape></scene>";
    let scene = open(&[("OLD.XML", old.as_bytes())]);
    assert_eq!((area(&scene, 0), material_of(&scene, 0).ior), (16.0, 2.0));
}

#[test]
fn what_is_left_out_is_named_once() {
    let scene = scene(
        "<integrator type='ptracer'/>\n<shape type='bsplinecurve'/><emitter type='sunsky'/>
        <shape type='cube'><bsdf type='null'/><medium name='interior' type='homogeneous'/></shape>
        <shape type='cube'><float name='misspelt' value='1'/></shape>",
    );
    let parts = [
        "\"ptracer\"",
        "64 bounces",
        "\"bsplinecurve\" is left out (a.xml:3)",
        "\"sunsky\"",
        "media are left out (a.xml:4)",
        "\"misspelt\"",
    ];
    assert_notes(&scene, &parts);
}

#[test]
fn bad_files_are_refused() {
    let doubling: String =
        (1..40).map(|level| format!("<default name='k{level}_' value='$k{0}_$k{0}_'/>", level - 1)).collect();
    for (body, cause) in [
        ("<shape type='cube'>", "a.xml"),
        ("<include filename='a.xml'/>", "includes itself"),
        ("<shape type='$kind'/>", "a.xml:2: $kind has no default; pass -D kind=VALUE"),
        ("<shape type='cube'><ref id='b'/></shape>", "nothing has the id \"b\""),
        (
            "<bsdf type='twosided' id='b'><ref id='b'/></bsdf><shape type='cube'><ref id='b'/></shape>",
            "refers to itself",
        ),
        (
            "<shape type='shapegroup' id='g'><ref id='g'/></shape><shape type='instance'><ref id='g'/></shape>",
            "may not be inside",
        ),
        ("<shape type='ply'><string name='filename' value='gone.ply'/></shape>", "\"gone.ply\" is missing"),
        ("<emitter type='envmap'><string name='filename' value='file://a.exr'/></emitter>", "on a network"),
        ("<shape type='sphere'><float name='radius' value='1,5'/></shape>", "expected one number"),
        (&("<bsdf type='mask'>".repeat(50_000) + &"</bsdf>".repeat(50_000)), "nested more than"),
        (&format!("<default name='k0_' value='x'/>{doubling}"), "expands beyond"),
    ] {
        assert_refused(&[("a.xml", &xml(body))], cause);
    }
    assert_refused(&[("a.xml", b"<!DOCTYPE a [<!ENTITY e 'e'>]><scene version='3.0.0'/>")], "DTD");
    assert_refused(&[("a.xml", b"<html/>")], "not a Mitsuba scene");
}
