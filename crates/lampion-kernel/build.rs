//! Tells the build scripts that translate this crate where its source is, wherever Cargo has put it.

fn main() {
    println!("cargo::metadata=directory={}/src", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rerun-if-changed=build.rs");
}
