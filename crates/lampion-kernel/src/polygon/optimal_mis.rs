//! Clamped optimal multiple importance sampling (Peters 2021, §4.2).

use crate::builtin::max;
use crate::math::{TINY, lerp};

/// One of two techniques that each take one sample of a light, at a point that either took.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PolygonTechnique {
    /// Its density there, in a measure that both share.
    pub density: f32,
    /// The unshadowed light that its lobe reflects, up to a factor that both share.
    pub coefficient: f32,
}

/// The weight of `own`'s sample. The two weights sum to one wherever either density is positive.
///
/// `visibility` guesses how much of the light is seen: 0 gives the balance heuristic, which suits penumbrae, and 1
/// the weighted balance heuristic, which has no variance for a fully visible light if the lobes fit.
#[inline]
pub fn clamped_optimal_weight(own: PolygonTechnique, other: PolygonTechnique, visibility: f32) -> f32 {
    let balance = own.density / max(own.density + other.density, TINY);
    let own_part = own.coefficient * own.density;
    let both_parts = own_part + other.coefficient * other.density;
    lerp(balance, if both_parts > TINY { own_part / both_parts } else { balance }, visibility)
}
