//! The SIMD types of Lampion's translated kernel.
//!
//! Each instruction set is a module, a **level**, and all levels have the same interface:
//!
//! | Level | Lanes | Needs |
//! |---|---|---|
//! | `avx512` | 16 | Ice Lake, Zen 4 or later |
//! | `avx2` | 8 | x86-64-v3 |
//! | [`portable`] | 8 | Nothing: it is NEON on AArch64, SSE2 on x86-64 and scalar elsewhere |
//!
//! Every operation gives the bits that scalar Rust gives, NaN payloads aside. None panics or reads out of bounds,
//! whatever the lanes hold: integers wrap, shifts count modulo 32 and indices are clamped.
//!
//! # Entering a level
//!
//! Use nothing from a level unless its `is_supported()` is true; the processor would meet instructions that it does not
//! have. The types carry no proof of this, so that they can have plain constructors and operators. Instead, write the
//! functions that use them inside the level's `with_features!`. Their operations then compile to single instructions,
//! and rustc demands an `unsafe` block at the one call that enters them, where `is_supported()` is the justification.
//! Trait methods cannot take part; mark them `#[inline(always)]`.

#![deny(unsafe_code)]
#![allow(clippy::duplicate_mod, reason = "every level is built from the same files")]

#[allow(unsafe_code)]
mod arch;
#[cfg(target_arch = "x86_64")]
pub mod avx2;
#[cfg(target_arch = "x86_64")]
pub mod avx512;
pub mod portable;
