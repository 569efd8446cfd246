//! Every operation, at every level that the processor supports, against scalar Rust.

#![allow(clippy::duplicate_mod, reason = "every level runs the same tests")]

#[cfg(target_arch = "x86_64")]
#[path = "."]
mod avx512 {
    use lampion_lanes::avx512 as level;
    #[path = "level/mod.rs"]
    mod tests;
}

#[cfg(target_arch = "x86_64")]
#[path = "."]
mod avx2 {
    use lampion_lanes::avx2 as level;
    #[path = "level/mod.rs"]
    mod tests;
}

#[path = "."]
mod portable {
    use lampion_lanes::portable as level;
    #[path = "level/mod.rs"]
    mod tests;
}
