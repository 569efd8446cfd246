//! Tells the build scripts that translate this crate where its source is, wherever Cargo has put it.

fn main() -> Result<(), std::env::VarError> {
    println!("cargo::metadata=directory={}/src", std::env::var("CARGO_MANIFEST_DIR")?);
    // A copied checkout keeps this script's output. Its first edit must stop the translators from reading the original.
    println!("cargo::rerun-if-changed=src");
    Ok(())
}
