//! What leaves the subset is refused with its file, its line and a reason.

use lampion_translate::{Error, Kernel, SimdOptions, WgslOptions};

fn translate(files: &[(&str, &str)], replaced: &[&str]) -> Result<String, Error> {
    let kernel = Kernel::parse(files.iter().copied())?;
    kernel.simd(&SimdOptions { roots: &["root"], replaced, scalar_path: "kernel" })?;
    Ok(kernel.wgsl(&WgslOptions { roots: &["root"], replaced })?.text())
}

/// The offence is on the second line.
fn assert_refused(source: &str, reason: &str) {
    let message = translate(&[("light/tree.rs", source)], &[]).expect_err(source).to_string();
    assert!(message.starts_with("light/tree.rs:2: ") && message.contains(reason), "{source}\ngave: {message}");
}

#[test]
fn statements_and_expressions() {
    for (statement, reason) in [
        ("let pair = (x, x);", "tuples"),
        ("let twice = |y: f32| y + y;", "closures"),
        ("println!();", "macros"),
        ("let y = x.sin();", "the method `sin` of `f32`"),
        ("let y = x.max(0.0);", "builtin::max"),
        ("let y = x % 2.0;", "`%` on `f32`"),
        ("let y = 1.0_f64;", "literals must be"),
        ("let y = n as u64;", "the type `u64`"),
        ("let y;", "needs an initialiser"),
        ("let mut y = None;", "is not known"),
        ("let y = 1; let z: i32 = y;", "expected `i32` but inferred `u32`"),
        ("let y = 1; let z = -y;", "not in the subset for `u32`"),
        ("let mut y = x; let z = &mut y;", "only for arguments"),
        ("for y in [x, x] {}", "range"),
        ("'outer: loop { loop { break 'outer; } }", "labels"),
        ("let y = loop { break x; };", "`break` values"),
        ("let y = [x; 0];", "cannot be empty"),
        ("let y = unsafe { x };", "kind of expression"),
        ("let y = root(x, n);", "recursion"),
        ("let y = elsewhere(x);", "`elsewhere` is not a function"),
        ("fn inner() {}", "move this item"),
        ("let y = ;", "expected an expression"),
    ] {
        assert_refused(&format!("fn root(x: f32, n: u32) {{\n{statement}\n}}"), reason);
    }
}

#[test]
fn items() {
    for (item, reason) in [
        ("enum Thing { Sized(f32) }", "enums with data"),
        ("struct Thing<T> { x: T }", "generics"),
        ("struct Thing;", "needs a field"),
        ("struct Thing { x: &'static f32 }", "references cannot be stored"),
        ("pub struct Thing<'a> { pub x: Buffer<'a, bool> }", "not a record"),
        ("pub struct Thing<'a> { pub x: &'a u32, pub y: u32 }", "a resource's fields"),
        ("struct Mask(u32); type Thing = Mask;", "taken by the lane types"),
        ("type Thing = [u32; 1 / 0];", "cannot be evaluated"),
        ("trait Queue { fn len() -> u32; }", "take `&mut self` and values"),
        ("static COUNT: u32 = 0;", "kind of item"),
        ("mod inner { fn root() {} }", "declared twice"),
    ] {
        assert_refused(&format!("fn root(thing: &Thing) {{}}\n{item}"), reason);
    }
}

#[test]
fn an_unknown_root_is_named() {
    assert_eq!(translate(&[("lib.rs", "")], &[]).unwrap_err().to_string(), "the kernel has no item `root`");
}

#[test]
fn a_missing_directory_is_named() {
    assert!(matches!(Kernel::read("no/such/directory"), Err(Error::Read { .. })));
}

#[test]
fn what_is_not_translated_may_be_anything() {
    let root =
        "#[cfg(test)] mod tests; fn root() -> f32 { sine(1.0) } fn sine(x: f32) -> f32 { x.sin() } fn unused(x: u8) {}";
    let files = [("lib.rs", root), ("tests/deep.rs", "fn root() {}"), ("builtin.rs", "static X: u8 = 0;")];
    assert_eq!(translate(&files, &["sine"]).unwrap(), "fn root() -> f32 {\n    return sine(1.0f);\n}\n");
}
