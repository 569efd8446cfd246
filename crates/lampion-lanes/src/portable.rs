//! Eight lanes on any processor.

use crate::arch::portable as arch;
pub use crate::with_portable_features as with_features;

#[path = "level/mod.rs"]
mod level;
pub use level::*;
