//! PLY files.

use lampion_scene::glam::{Vec2, Vec3};

use crate::gltf_file::{assert_near, png};
use crate::text_files::*;

/// A unit square with these faces, and a vertex property and an element that nobody needs.
pub fn square(format: &str, faces: &[&[i32]]) -> Vec<u8> {
    let header = format!(
        "ply\nformat {format} 1.0\ncomment made by a test\nelement vertex 4\nproperty float x\nproperty double y\n\
         property short quality\nproperty float z\nproperty float s\nproperty float t\nelement other 1\n\
         property list uchar uchar bytes\nelement face {}\nproperty list uchar int vertex_indices\nend_header\n",
        faces.len()
    );
    let mut file = header.into_bytes();
    macro_rules! put {
        ($($value:expr),*) => {$(match format {
            "ascii" => file.extend(format!("{} ", $value).bytes()),
            "binary_big_endian" => file.extend($value.to_be_bytes()),
            _ => file.extend($value.to_le_bytes()),
        };)*};
    }
    for (x, y) in [(0.0_f32, 0.0_f32), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)] {
        put!(x, f64::from(y), -3_i16, 2.0_f32, x, y);
    }
    put!(1_u8, 9_u8);
    for face in faces {
        put!(face.len() as u8);
        for index in *face {
            put!(index);
        }
    }
    file
}

#[test]
fn every_encoding_gives_the_same_scene() {
    let plain = open(&[("a.ply", &square("ascii", &[&[0, 1, 2, 3]]))]);
    assert_near(front(&plain, 0), [0.0, 0.0, 1.0]);
    assert_eq!((plain.meshes[0].positions[3], plain.meshes[0].uv_sets[0][3]), (Vec3::new(0.0, 1.0, 2.0), Vec2::ZERO));
    for format in ["ascii", "binary_little_endian", "binary_big_endian"] {
        for file in [square(format, &[&[0, 1, 2, 3]]), square(format, &[&[0, 1, 2], &[0, 2, 3]])] {
            assert_eq!(open(&[("A.PLY", &file)]), plain, "{format}");
            assert_eq!(open(&[("a.ply.gz", &gzip(&file))]), plain, "{format}");
        }
    }
    for line_end in ["\r\n", "\r"] {
        let text = String::from_utf8_lossy(TRIANGLE_PLY).replace('\n', line_end).replace(' ', "\t");
        assert_eq!(open(&[("a.ply", format!("\u{FEFF}{text}").as_bytes())]), open(&[("a.ply", TRIANGLE_PLY)]));
    }
}

#[test]
fn one_quad_among_many_triangles_is_found() {
    let mut faces: Vec<&[i32]> = vec![&[0, 1, 2]; 10_000];
    faces[9_000] = &[0, 1, 2, 3];
    assert_eq!(open(&[("a.ply", &square("binary_little_endian", &faces))]).triangle_count(), 10_001);
}

fn ascii(properties: &str, rest: &str) -> Vec<u8> {
    format!("ply\nformat ascii 1.0\nelement vertex 4\nproperty int x\nproperty int y\nproperty int z\n{properties}end_header\n{rest}").into()
}

const CORNERS: &str = "0 0 0\n1 0 0\n0 1 0\n1 1 0\n";

#[test]
fn strips_colours_and_textures_are_read() {
    let strips =
        ascii("element tristrips 1\nproperty list int int vertex_indices\n", &format!("{CORNERS}5 0 1 2 3 -1"));
    assert_near(front(&open(&[("a.ply", &strips)]), 0), [0.0, 0.0, 1.0]);

    let faces = "element face 1\nproperty list uchar int vertex_index\n";
    let colors = format!("property uchar red\nproperty uchar green\nproperty uchar blue\n{faces}");
    let scene = open(&[("a.ply", &ascii(&colors, &(CORNERS.replace('\n', " 255 128 0\n") + "3 0 1 2")))]);
    assert_close(scene.meshes[0].colors[0].truncate(), [1.0, 0.216, 0.0], 1e-3);

    let textured = format!("comment TextureFile a b.png\n{faces}property list uchar float texcoord\n");
    let file = ascii(&textured, &format!("{CORNERS}3 1 3 2 6 0 0 0.5 0.25 1 1"));
    let scene = open(&[("a.ply", &file), ("a b.png", &png(2, 2))]);
    assert_eq!((scene.meshes[0].uv_sets[0][1], scene.images.len()), (Vec2::new(0.5, 0.75), 1));
    assert_refused(&[("a.ply", &file)], "\"a b.png\" is missing");
}

#[test]
fn point_clouds_are_named() {
    assert_notes(&open(&[("a.ply", &ascii("", CORNERS))]), &["Points and lines are left out (a.ply)"]);
}

#[test]
fn bad_files_are_refused() {
    for (from, to, cause) in [
        ("ply", "solid", "not a PLY file"),
        ("vertex 3", "vertex 18446744073709551615", "cannot fit"),
        ("face 1", "face 4000000000", "cannot fit"),
        ("float z", "float w", "x, y and z"),
        ("3 0 1 2", "3 0 1 3", "index 3 is beyond its 3 vertices"),
        ("3 0 1 2", "3 0 1 -1", "index -1"),
        ("3 0 1 2", "4000000000 0 1 2", "does not fit"),
        ("3 0 1 2", "3 0 1", "expected a number"),
    ] {
        assert_refused(&[("a.ply", String::from_utf8_lossy(TRIANGLE_PLY).replacen(from, to, 1).as_bytes())], cause);
    }
    let binary = square("binary_little_endian", &[&[0, 1, 4]]);
    assert_refused(&[("a.ply", &binary)], "index 4");
    assert_refused(&[("a.ply", &binary[..binary.len() - 1])], "cut short");
    assert_refused(&[("a.ply.gz", &gzip(&vec![0; 1 << 20]).repeat(4000))], "expands beyond the limit");
}
