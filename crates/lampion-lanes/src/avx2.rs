//! Eight lanes of AVX2 with FMA.

use crate::arch::avx2 as arch;
pub use crate::with_avx2_features as with_features;

#[path = "level/mod.rs"]
mod level;
pub use level::*;
