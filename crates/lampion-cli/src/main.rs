//! Part of Lampion.

fn main() {}
