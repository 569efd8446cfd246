//! Other people's files, which live in `../shared/scenes` beside the workspace.

#![cfg(all(feature = "draco", feature = "ktx2", feature = "meshopt"))]

use std::path::{Path, PathBuf};

use lampion_scene::{LoadOptions, Scene, load};

use crate::gltf_compression::assert_same_surfaces;
use crate::shared_folder::public_scenes;

fn gltf_files(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        return path.read_dir().unwrap().flat_map(|entry| gltf_files(&entry.unwrap().path())).collect();
    }
    let is_gltf = path.extension().is_some_and(|extension| extension == "gltf" || extension == "glb");
    is_gltf.then(|| path.into()).into_iter().collect()
}

fn mid_animation() -> LoadOptions {
    LoadOptions { time: Some(0.7), ..Default::default() }
}

/// A part of a path, and what the refusal of such a file says.
const REFUSALS: [(&str, &str); 2] =
    [("Compatibility_04", "needs glTF 2.1"), ("Compatibility_05", "FAKE_materials_quantumRendering")];

#[test]
fn every_file_loads_or_gets_its_expected_refusal() {
    let Some(folder) = public_scenes() else { return };
    let files = gltf_files(&folder);
    assert!(files.len() > 100, "only {} files", files.len());
    let surprise = |path: &PathBuf| {
        let expected = REFUSALS.iter().find(|(part, _)| path.to_string_lossy().contains(part));
        match (load(path, &mid_animation()), expected) {
            (Ok(_), None) => None,
            (Err(error), Some((_, cause))) if error.to_string().contains(cause) => None,
            (Ok(_), Some(_)) => Some(format!("{} loads", path.display())),
            (Err(error), _) => Some(error.to_string()),
        }
    };
    let surprises: Vec<_> = files.iter().filter_map(surprise).collect();
    assert!(surprises.is_empty(), "{surprises:#?}");
}

fn sample(folder: &Path, path: &str) -> Scene {
    load(folder.join("khronos-samples").join(path), &mid_animation()).unwrap()
}

#[test]
fn encodings_of_one_model_agree() {
    let Some(folder) = public_scenes() else { return };
    let plain = sample(&folder, "Box/glTF/Box.gltf");
    for other in ["Box/glTF-Binary/Box.glb", "Box/glTF-Embedded/Box.gltf", "BoxInterleaved/glTF/BoxInterleaved.gltf"] {
        assert_eq!(sample(&folder, other).meshes, plain.meshes, "{other}");
    }
    for (model, plain, compressed) in [
        ("AnimatedMorphCube", "glTF/AnimatedMorphCube.gltf", "glTF-Quantized"),
        ("Box", "glTF/Box.gltf", "glTF-Draco"),
        ("RiggedSimple", "glTF/RiggedSimple.gltf", "glTF-Draco"),
        ("RiggedFigure", "glTF-Binary/RiggedFigure.glb", "glTF-Draco"),
    ] {
        let [plain, compressed] =
            [plain, &format!("{compressed}/{model}.gltf")].map(|file| sample(&folder, &format!("{model}/{file}")));
        assert_same_surfaces(&plain, &compressed, 0.03);
    }
}

/// Their notes allow drawing them, and the restart value is then an index like any other.
#[test]
fn negative_tests_show_what_they_can() {
    let Some(folder) = public_scenes() else { return };
    let negative = |name: &str| load(folder.join(format!("asset-generator/Negative/{name}.gltf")), &mid_animation());
    let scene = negative("Mesh_NoPosition/Mesh_NoPosition_01").unwrap();
    assert!(scene.meshes.is_empty() && scene.notes[0].contains("without positions"));
    assert_eq!(negative("Mesh_PrimitiveRestart/Mesh_PrimitiveRestart_10").unwrap().triangle_count(), 2);
}

#[test]
fn emissive_triangles_are_counted() {
    let Some(folder) = public_scenes() else { return };
    assert_eq!(sample(&folder, "EmissiveStrengthTest/glTF/EmissiveStrengthTest.gltf").emissive_triangle_count(), 60);
    assert_eq!(sample(&folder, "MultiUVTest/glTF-Binary/MultiUVTest.glb").emissive_triangle_count(), 12);
}

#[test]
fn obj_pbrt_and_mitsuba_examples_have_their_lamps() {
    let Some(folder) = public_scenes() else { return };
    for (path, lamps) in [
        ("mcguire-obj/CornellBox/CornellBox-Original.obj", 1),
        ("mcguire-obj/CornellBox/CornellBox-Mirror.obj", 1),
        ("mcguire-obj/CornellBox/CornellBox-Sphere.obj", 1),
        ("pbrt-minus/cornell-box/cornell-box.pbrt", 1),
        ("pbrt-minus/cornell-box/cornell-box-specular.pbrt", 1),
        ("pbrt-minus/veach-mis/veach-mis.pbrt", 5),
        ("bitterli-mitsuba/cornell-box/scene.xml", 1),
        ("bitterli-mitsuba/veach-mis/scene.xml", 3),
    ] {
        let scene = load(folder.join(path), &Default::default()).unwrap();
        let emits = |&instance: &usize| crate::text_files::material_of(&scene, instance).emission.x > 0.0;
        assert_eq!((0..scene.instances.len()).filter(emits).count(), lamps, "{path}");
    }
}
