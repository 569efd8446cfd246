//! Writes the random cases, and translates them and the traps.

mod generator;

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use lampion_translate::{Kernel, SimdOptions, WgslOptions};

/// Seeds, as `first..end`. Set it to search further than the default.
const SEEDS_VARIABLE: &str = "TRANSLATE_CHECK_SEEDS";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={SEEDS_VARIABLE}");
    let seeds = env::var(SEEDS_VARIABLE).unwrap_or("0..20".to_owned());
    let (first, end) = seeds.split_once("..").ok_or("seeds are given as first..end")?;
    let seeds = first.parse::<u64>()?..end.parse()?;

    let traps = read("src/kernel/traps.rs")?;
    let trap_names = traps.lines().filter_map(|line| Some(line.strip_prefix("pub fn ")?.split_once('(')?.0.to_owned()));
    let cases: Vec<_> = trap_names.chain(seeds.clone().map(|seed| format!("random_{seed}"))).collect();
    let generated = seeds.map(generator::program).collect::<String>() + &dispatcher(&cases)?;

    let kernel = Kernel::parse([
        ("vector.rs", read(&(env::var("DEP_LAMPION_KERNEL_SOURCE_DIRECTORY")? + "/vector.rs"))?),
        ("common.rs", read("src/kernel/common.rs")?),
        ("traps.rs", traps),
        ("generated.rs", generated.clone()),
    ])?;
    let (roots, replaced) = (&["run_case", "Input"], &["supplied"]);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("generated.rs"), generated)?;
    fs::write(out.join("cases.rs"), format!("&{cases:?}"))?;
    fs::write(out.join("simd.rs"), kernel.simd(&SimdOptions { roots, replaced, scalar_path: "crate::kernel" })?)?;
    fs::write(out.join("wgsl.rs"), kernel.wgsl(&WgslOptions { roots, replaced })?.to_rust())?;
    Ok(())
}

fn read(path: &str) -> std::io::Result<String> {
    println!("cargo::rerun-if-changed={path}");
    fs::read_to_string(path)
}

fn dispatcher(cases: &[String]) -> Result<String, std::fmt::Error> {
    let mut text = "pub fn run_case(world: &World, input: Input, out: &mut impl Log) {\n".to_owned();
    for (number, case) in cases.iter().enumerate() {
        writeln!(text, "    if world.settings.case == {number} {{ {case}(world, input, out); }}")?;
    }
    Ok(text + "}\n")
}
