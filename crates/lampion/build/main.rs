//! Translates the kernel to WGSL, lists the scene's buffers for the GPU back end, and exports the templates' passes.

mod export;
mod interface;

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use lampion_translate::{Kernel, WgslOptions};

const ROOTS: &[&str] = &[
    "Scene",
    "start_path",
    "arrive",
    "gather_emission",
    "scatter",
    "trace",
    "resolve_sample",
    "sample_weight",
    "PixelSums",
    "Crossing",
    "Hit",
    "Path::ray",
    "Lesson::after_test",
    "Wave::sample_count",
    "Wave::deposits_per_sample",
    "Wave::plane_size",
    "Features::extra_sums",
    "guide_target",
    "NONE",
    "Ray",
    "run_builtin_pass",
    "RayHit",
    "PointReservoir",
    "cell_of",
    "cell_random",
    "is_valid_color",
    "is_unblocked",
    "Random::point",
    "Shading::evaluate",
    "TwoLobes::ltc",
    "PI",
    "MAX_EMITTER_GROUPS",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let source = env::var("DEP_LAMPION_KERNEL_SOURCE_DIRECTORY")?;
    println!("cargo::rerun-if-changed={source}");
    println!("cargo::rerun-if-changed=graphs");
    let options = WgslOptions { roots: ROOTS, replaced: &["store_waiting", "load_waiting", "query_natively"] };
    let wgsl = Kernel::read(source).and_then(|kernel| kernel.wgsl(&options)).map_err(|error| error.to_string())?;

    let mut buffers = "[\n".to_owned();
    for name in wgsl.items.iter().filter_map(|item| item.name.strip_prefix("scene_")?.strip_suffix("_at")) {
        writeln!(buffers, "    ({name:?}, |scene| bytemuck::cast_slice(scene.{name}.0)),")?;
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("buffers.rs"), buffers + "]\n")?;
    fs::write(out.join("templates.rs"), export::templates(&wgsl)?)?;
    fs::write(out.join("interface.rs"), format!("{:?}", interface::items()))?;
    fs::write(out.join("interface.md"), interface::reference(&wgsl))?;
    Ok(fs::write(out.join("kernel.wgsl"), wgsl.text())?)
}
