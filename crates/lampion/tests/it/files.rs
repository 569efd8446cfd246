//! Writing and reading pictures.

use std::fs;

use lampion::scene::glam::Vec3;
use lampion::{
    Device, Film, Layer, OutputFile, Picture, PictureOutput, Renderer, SaveOptions, Settings, ToneMap, View,
};
use tempfile::tempdir;

use crate::support::builtin;

fn film() -> Film {
    let settings =
        Settings { width: 37, height: 21, first_sample: 5, samples: 3, seed: u64::MAX, ..Settings::default() };
    Renderer::new(&builtin("cornell"), Device::Cpu).unwrap().render(&settings).unwrap()
}

#[test]
fn an_exr_keeps_every_bit_of_every_layer_and_the_identity() {
    let (folder, film) = (tempdir().unwrap(), film());
    let path = folder.path().join("film.EXR");
    let notes = vec!["Größe ≥ 2.".to_owned(), "Long. ".repeat(100)];
    let options = SaveOptions { device: Some((Device::Gpu, "Abacus".into())), notes, ..SaveOptions::default() };
    PictureOutput::new(&path).unwrap().write_film(&film, &options).unwrap();

    assert_eq!(Picture::read(&path, None).unwrap(), film.picture());
    for layer in Layer::ALL {
        assert_eq!(Picture::read(&path, Some(layer.name())).unwrap(), film.layer(layer));
    }
    let identity = lampion::read_identity(&path).unwrap();
    let names = ["light_sampling", "sampler_version", "device", "seed", "first_sample", "samples", "depth"];
    assert_eq!(names.map(|name| &identity[name]), ["adaptive", "4", "gpu", "18446744073709551615", "5", "3", "8"]);
    assert_eq!(identity["notes"], options.notes.join("\n"));
    let error = Picture::read(&path, Some("albedo")).unwrap_err().to_string();
    assert!(
        error.ends_with("film.EXR: no layer \"albedo\"; the file has the layers direct, emission, indirect"),
        "{error}"
    );
}

#[test]
fn another_writers_compressed_half_float_exr_is_read() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("half.exr");
    let pixel = |x: usize, y: usize| (exr::prelude::f16::from_f32(x as f32), y as f32, 0.5_f32, 1.0_f32);
    exr::prelude::write_rgba_file(&path, 70, 3, pixel).unwrap();
    let picture = Picture::read(&path, None).unwrap();
    assert_eq!((picture.width, picture.height, picture.pixels[2 * 70 + 69]), (70, 3, Vec3::new(69.0, 2.0, 0.5)));
    assert!(lampion::read_identity(&path).unwrap().is_empty());
}

#[test]
fn a_plain_srgb_png_reads_back_to_within_its_rounding() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("ramp.png");
    let pixels = (0..12).map(|step| Vec3::new(1.0, 0.3, 0.01) * step as f32 / 11.0).collect();
    let picture = Picture { width: 4, height: 3, pixels };
    PictureOutput::new(&path).unwrap().write_picture(&picture, ToneMap { view: View::Srgb, exposure: 0.0 }).unwrap();
    assert!(Picture::read(&path, None).unwrap().compare(&picture).unwrap().mape < 0.005);
}

#[test]
fn a_truncated_picture_is_an_error_that_names_it() {
    let (folder, film) = (tempdir().unwrap(), film());
    for name in ["cut.exr", "cut.png"] {
        let path = folder.path().join(name);
        film.save(&path).unwrap();
        let bytes = fs::read(&path).unwrap();
        for length in [0, 5, 40, bytes.len() / 2] {
            fs::write(&path, &bytes[..length]).unwrap();
            assert!(Picture::read(&path, None).unwrap_err().to_string().contains(name));
        }
    }
}

#[test]
fn checking_an_output_leaves_nothing_behind() {
    let folder = tempdir().unwrap();
    PictureOutput::new(folder.path().join("later.exr")).unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn outputs_follow_links_and_have_ordinary_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempdir().unwrap();
    let [link, target, ordinary, cycle] =
        ["link", "sub/target", "ordinary", "cycle"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::create_dir(folder.path().join("sub")).unwrap();
    fs::write(&ordinary, "").unwrap();
    symlink("sub/target", &link).unwrap();

    OutputFile::new(&link).unwrap().write(b"first").unwrap();
    assert_eq!(mode(&target), mode(&ordinary));
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    OutputFile::new(&link).unwrap().write(b"second").unwrap();
    assert!(link.is_symlink());
    assert_eq!((fs::read(&target).unwrap(), mode(&target)), (b"second".into(), 0o640));

    symlink("cycle", &cycle).unwrap();
    assert!(OutputFile::new(&cycle).unwrap_err().to_string().contains("symbolic links"));
}
