//! The `render` command for the current view.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};
use lampion::Settings;
use lampion::scene::glam::Vec3;

use crate::Launch;
use crate::choices::Choices;
use crate::loader::Loaded;
use crate::rig::Rig;

/// `--name=value`, in which the value cannot be taken for a flag.
pub fn flag(name: &str, value: impl Into<OsString>) -> OsString {
    [format!("--{name}=").into(), value.into()].into_iter().collect()
}

/// The flags for a camera that has moved.
pub fn camera_flags(rig: &Rig, loaded: &Loaded) -> Vec<OsString> {
    let point = |point: Vec3| format!("{},{},{}", point.x, point.y, point.z);
    let numbers = [("fov", rig.fov), ("focus", rig.composition(loaded).focus)];
    let numbers = numbers.into_iter().filter_map(|(name, value)| Some(flag(name, value?.to_string())));
    [flag("eye", point(rig.eye)), flag("target", point(rig.target))].into_iter().chain(numbers).collect()
}

/// One line for a POSIX shell. `further` holds the flags of the camera and of any graph.
pub fn render_command(
    launch: &Launch,
    choices: &Choices,
    settings: &Settings,
    further: Vec<OsString>,
) -> Result<String> {
    let looks_like_flag = launch.source.as_os_str().as_encoded_bytes().starts_with(b"-");
    let source = Path::new(if looks_like_flag { "." } else { "" }).join(&launch.source);
    let mut words = vec!["lampion".into(), "render".into(), source.into()];
    words.extend(launch.flags.iter().cloned().chain(further));
    let is_path = settings.graph.is_none();
    let own = [
        ("light-sampling", is_path.then(|| settings.light_sampling.name().to_owned())),
        ("depth", is_path.then(|| settings.depth.to_string())),
        ("size", Some(format!("{}x{}", settings.width, settings.height))),
        ("spp", Some(choices.samples.to_string())),
        ("layers", settings.layers.first().map(|layer| layer.name().to_owned())),
        ("exposure", (choices.exposure != 0.0).then(|| choices.exposure.to_string())),
        ("view", choices.view.map(|view| view.name().to_owned())),
    ];
    words.extend(own.into_iter().filter_map(|(name, value)| Some(flag(name, value?))));
    words.extend(["-o", "view.exr", "-o", "view.png"].map(Into::into));
    let quoted =
        words.iter().map(|word| quote(word.to_str().with_context(|| format!("{word:?} is not valid Unicode"))?));
    Ok(quoted.collect::<Result<Vec<_>>>()?.join(" "))
}

/// Leaves plain flags readable, which `shlex` would quote for their `=` and `,`.
fn quote(word: &str) -> Result<String> {
    let is_plain =
        word.starts_with('-') && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_=,.:/".contains(&byte));
    Ok(if is_plain { word.into() } else { shlex::try_quote(word)?.into() })
}
