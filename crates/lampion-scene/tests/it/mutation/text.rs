//! Damaged OBJ, MTL, PLY, pbrt and Mitsuba files.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{ByteChanges, assert_valid_or_refused, search};
use crate::gltf_file::png;
use crate::text_files::*;
use crate::{obj, ply};

const OBJ: &str = "s 1\nv 0.5 0.25 0 1 0.5 0\nf 1/2 2/1 3 5 4\nusemtl glass\nf -1//1 \\\n -2//1 -3//1\nl 1 2\n";
const MTL: &str = "newmtl crème\nKd xyz 0.5 0.5 0.5\nKs 0.5\nNs 20\nKe 1 2 3\nmap_Kd -s 2 2 -o 1 -mm 0.1 0.5 t.png\n\
    map_d -imfchan m t.png\nPm 0.5\nPc 1\naniso 0.5\nbump -bm 2 t.png\nnewmtl glass\nillum 7\nNi 1.5\nTf 1 1 1\n";

const PBRT: &str = r#"LookAt 0 1 -5 0 0 0 0 1 0 Camera "perspective" "float fov" 40 "float screenwindow" [ -1 1 -1 1 ]
Film "rgb" "integer xresolution" 8 PixelFilter "mitchell" "float B" 0.5 Option "seed" 1 ColorSpace "rec2020"
WorldBegin Attribute "shape" "float radius" 2 Rotate 30 0 1 0 Scale 1 2 -1
LightSource "infinite" "string filename" "t.png" "float illuminance" 2
LightSource "spot" "blackbody I" 3000 "float coneangle" 20 "point3 to" [ 1 0 0 ]
LightSource "distant" "spectrum L" [ 400 1 700 2 ]
Texture "i" "float" "imagemap" "string filename" "t.png" "string encoding" "gamma 2" "float scale" 0.5
Texture "c" "spectrum" "checkerboard" "rgb tex1" [ 1 0 0 ] "float uscale" 4
Texture "m" "spectrum" "mix" "texture tex1" "c" "texture amount" "i"
MakeNamedMaterial "a" "string type" "coateddiffuse" "texture reflectance" "m" "string normalmap" "t.png"
MakeNamedMaterial "b" "string type" "conductor" "rgb reflectance" [ 1 0.5 0 ] "float uroughness" 0.1
Material "mix" "string materials" [ "a" "b" ] "float amount" 0.25
ObjectBegin "o" Shape "plymesh" "string filename" "m.ply" "texture alpha" "i" ObjectEnd ObjectInstance "o"
AttributeBegin AreaLightSource "diffuse" "float power" 2 ReverseOrientation Material "diffusetransmission" "float scale" 1
Shape "disk" "float innerradius" 1 "float phimax" 90 Shape "cylinder" "float zmin" 0
Shape "bilinearmesh" "point3 P" [ 0 0 0 1 0 0 0 1 0 1 1 1 ] "point2 uv" [ 0 0 1 0 0 1 1 1 ] AttributeEnd
Shape "loopsubdiv" "integer levels" 1 "point3 P" [ 0 0 0 1 0 0 0 1 0 1 1 1 ] "integer indices" [ 0 1 2 2 1 3 ]"#;

const XML: &str = r#"<scene version="3.0.0"> <default name="n" value="2"/> <path value="."/>
<integrator type="path"> <integer name="max_depth" value="$n"/> </integrator>
<sensor type="thinlens"> <float name="aperture_radius" value="0.1"/> <string name="focal_length" value="35mm"/>
<transform name="to_world"> <lookat origin="0 0 5" target="0 0 0"/> <rotate y="1" angle="9"/> <scale value="1"/> </transform>
<film type="hdrfilm"> <integer name="width" value="8"/> <rfilter type="gaussian"/> </film> </sensor>
<texture type="bitmap" id="t"> <string name="filename" value="t.png"/> </texture> <alias id="t" as="u"/>
<bsdf type="blendbsdf" id="b"> <ref name="weight" id="u"/>
<bsdf type="principled"> <rgb name="base_color" value="1 0.5 0"/> <float name="sheen" value="1"/> <float name="anisotropic" value="0.5"/> </bsdf>
<bsdf type="normalmap"> <ref name="normalmap" id="t"/> <bsdf type="roughdielectric"> <ref name="alpha" id="t"/> </bsdf> </bsdf> </bsdf>
<shape type="shapegroup" id="g"> <shape type="serialized"> <string name="filename" value="m.serialized"/>
<integer name="shape_index" value="1"/> <ref id="b"/> </shape>
<shape type="obj"> <string name="filename" value="m.obj"/> </shape> </shape> <shape type="instance"> <ref id="g"/> </shape>
<shape type="cylinder"> <point name="p1" x="1" y="2"/> <emitter type="area"> <spectrum name="radiance" value="400:1, 700:2"/> </emitter> </shape>
<emitter type="envmap"> <string name="filename" value="t.png"/>
<transform name="to_world"> <matrix value="1 0 0 0 1 0 0 0 1"/> </transform> </emitter>
<emitter type="spot"> <float name="cutoff_angle" value="30"/> </emitter> </scene>"#;

/// Each file that gets damaged, and the scene that reads it.
const TARGETS: [(&str, &str); 7] = [
    ("m.obj", "m.obj"),
    ("lib.mtl", "m.obj"),
    ("m.ply", "m.ply"),
    ("ascii.ply", "ascii.ply"),
    ("a.pbrt", "a.pbrt"),
    ("a.xml", "a.xml"),
    ("m.serialized", "a.xml"),
];

fn rich_files() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("m.obj", [obj::QUAD, OBJ].concat().into()),
        ("lib.mtl", MTL.into()),
        ("m.ply", ply::square("binary_little_endian", &[&[0, 1, 2], &[0, 2, 3]])),
        ("ascii.ply", ply::square("ascii", &[&[0, 1, 2, 3]])),
        ("a.pbrt", PBRT.into()),
        ("a.xml", XML.into()),
        ("m.serialized", serialized(&[1.0, 2.0], 3)),
        ("t.png", png(2, 2)),
    ]
}

/// Returns whether the scene loads.
fn assert_survives((damaged, scene): (&str, &str), damage: impl FnOnce(&mut Vec<u8>)) -> bool {
    let mut files = rich_files();
    files.sort_by_key(|file| file.0 != scene);
    damage(&mut files.iter_mut().find(|file| file.0 == damaged).unwrap().1);
    let files: Vec<_> = files.iter().map(|(name, bytes)| (*name, bytes.as_slice())).collect();
    assert_valid_or_refused(&files)
}

#[test]
fn the_undamaged_files_load() {
    TARGETS.into_iter().for_each(|target| assert!(assert_survives(target, |_| ()), "{target:?}"));
}

const AWKWARD_NUMBERS: [&str; 12] =
    ["0", "1", "2", "5", "-1", "-7", "255", "1e-40", "3e38", "-3e38", "2147483647", "4294967296"];

/// Splits a file where it changes between bytes that are `inside` and others.
fn runs(file: &[u8], inside: fn(&u8) -> bool) -> Vec<&[u8]> {
    file.chunk_by(|before, after| inside(before) == inside(after)).collect()
}

proptest! {
    #![proptest_config(search())]

    #[test]
    fn changed_numbers_never_panic(target in select(&TARGETS), changes in vec((any::<Index>(), select(&AWKWARD_NUMBERS)), 1..4)) {
        assert_survives(target, |file| {
            let mut runs = runs(file, |byte| b"0123456789.-".contains(byte));
            let mut numbers: Vec<_> = runs.iter_mut().filter(|run| run.iter().any(u8::is_ascii_digit)).collect();
            for (index, number) in changes.iter().take(numbers.len()) {
                **index.get_mut(&mut numbers) = number.as_bytes();
            }
            *file = runs.concat();
        });
    }

    #[test]
    fn copied_words_never_panic(target in select(&TARGETS), changes in vec(any::<(Index, Index)>(), 1..4)) {
        assert_survives(target, |file| {
            let mut runs = runs(file, u8::is_ascii_alphanumeric);
            let mut words: Vec<_> = runs.iter_mut().filter(|run| run[0].is_ascii_alphanumeric()).collect();
            for (from, to) in changes {
                **to.get_mut(&mut words) = **from.get(&words);
            }
            *file = runs.concat();
        });
    }

    #[test]
    fn changed_bytes_never_panic(target in select(&TARGETS), changes in ByteChanges::any(0..4), end in any::<Option<Index>>()) {
        assert_survives(target, |file| {
            changes.apply(file);
            file.truncate(end.map_or(file.len(), |end| end.index(file.len())));
        });
    }
}
