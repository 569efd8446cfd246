//! Translates the kernel to masked SIMD.

use std::path::Path;
use std::{env, fs};

use lampion_translate::{Kernel, SimdOptions};

const ROOTS: &[&str] = &[
    "start_path",
    "arrive",
    "gather_emission",
    "scatter",
    "Path::ray",
    "cross_quad",
    "Shear::new",
    "Slabs::new",
    "Slabs::entry",
    "Slabs::exit",
    "Receiver::importance",
    "bounded_weight",
    "loop_over_triangles",
    "run_builtin_pass",
    "cell_of",
    "cell_random",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let source = env::var("DEP_LAMPION_KERNEL_SOURCE_DIRECTORY")?;
    println!("cargo::rerun-if-changed={source}");
    let options = SimdOptions { roots: ROOTS, replaced: &["weigh_children"], scalar_path: "lampion_kernel" };
    let rust = Kernel::read(source).and_then(|kernel| kernel.simd(&options)).map_err(|error| error.to_string())?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("kernel.rs"), rust)?)
}
