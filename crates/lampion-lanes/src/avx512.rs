//! Sixteen lanes of AVX-512.

use crate::arch::avx512 as arch;
pub use crate::with_avx512_features as with_features;

#[path = "level/mod.rs"]
mod level;
pub use level::*;
