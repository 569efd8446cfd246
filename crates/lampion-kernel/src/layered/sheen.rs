//! The "Charlie" sheen of `KHR_materials_sheen` (Conty Estevez and Kulla 2017, "Production Friendly Microfacet Sheen
//! BRDF").

use crate::builtin::{max, min};
use crate::exponential::{exponential, power};
use crate::math::{INV_PI, TINY, clamp, lerp, square};
use crate::vector::Vec3;

/// Roughness and the root of the view's cosine count as at least this. Below it, the model is all but singular.
const SHEEN_FLOOR: f32 = 0.1;
const SHEEN_TABLE_SIDE: usize = 16;

/// The albedo by quadrature. Rows run over roughness and columns over the root of the view's cosine, each evenly from
/// [`SHEEN_FLOOR`] to 1.
#[rustfmt::skip]
#[allow(clippy::approx_constant, reason = "any likeness is chance")]
const SHEEN_ALBEDOS: [f32; SHEEN_TABLE_SIDE * SHEEN_TABLE_SIDE] = [
    1.919, 1.486, 1.057, 0.697, 0.424, 0.235, 0.116, 0.049, 0.017, 0.005, 0.001, 0.000, 0.000, 0.000, 0.000, 0.000,
    1.348, 1.136, 0.901, 0.682, 0.495, 0.342, 0.223, 0.136, 0.076, 0.038, 0.017, 0.006, 0.002, 0.000, 0.000, 0.000,
    1.081, 0.949, 0.793, 0.641, 0.502, 0.382, 0.280, 0.197, 0.131, 0.082, 0.047, 0.024, 0.011, 0.004, 0.001, 0.000,
    0.938, 0.844, 0.728, 0.611, 0.501, 0.402, 0.314, 0.239, 0.175, 0.122, 0.080, 0.049, 0.027, 0.013, 0.004, 0.000,
    0.859, 0.787, 0.692, 0.595, 0.503, 0.418, 0.341, 0.271, 0.210, 0.158, 0.113, 0.077, 0.049, 0.028, 0.012, 0.003,
    0.818, 0.759, 0.677, 0.593, 0.511, 0.435, 0.365, 0.301, 0.242, 0.190, 0.144, 0.105, 0.072, 0.046, 0.025, 0.009,
    0.802, 0.751, 0.678, 0.601, 0.526, 0.455, 0.390, 0.329, 0.272, 0.221, 0.174, 0.133, 0.097, 0.067, 0.041, 0.018,
    0.804, 0.758, 0.689, 0.616, 0.546, 0.479, 0.416, 0.357, 0.302, 0.250, 0.203, 0.160, 0.123, 0.089, 0.059, 0.032,
    0.819, 0.775, 0.709, 0.639, 0.570, 0.505, 0.443, 0.385, 0.331, 0.279, 0.231, 0.187, 0.148, 0.112, 0.079, 0.048,
    0.842, 0.800, 0.734, 0.665, 0.597, 0.532, 0.471, 0.414, 0.359, 0.307, 0.258, 0.213, 0.173, 0.135, 0.100, 0.066,
    0.870, 0.828, 0.763, 0.693, 0.625, 0.560, 0.499, 0.441, 0.386, 0.334, 0.284, 0.238, 0.197, 0.158, 0.121, 0.085,
    0.900, 0.857, 0.791, 0.720, 0.651, 0.586, 0.525, 0.467, 0.411, 0.358, 0.308, 0.261, 0.218, 0.179, 0.141, 0.104,
    0.926, 0.883, 0.815, 0.744, 0.674, 0.609, 0.547, 0.488, 0.433, 0.379, 0.328, 0.281, 0.238, 0.198, 0.159, 0.122,
    0.945, 0.901, 0.833, 0.761, 0.691, 0.625, 0.563, 0.505, 0.449, 0.396, 0.345, 0.297, 0.254, 0.214, 0.175, 0.138,
    0.951, 0.907, 0.839, 0.768, 0.698, 0.633, 0.572, 0.515, 0.460, 0.407, 0.356, 0.309, 0.267, 0.227, 0.189, 0.152,
    0.940, 0.898, 0.831, 0.762, 0.694, 0.631, 0.572, 0.516, 0.462, 0.411, 0.362, 0.316, 0.275, 0.237, 0.200, 0.164,
];

/// The BRDF of a white sheen times the cosine, for unit directions above the horizon.
pub fn sheen_reflectance(roughness: f32, outgoing: Vec3, incoming: Vec3) -> f32 {
    let alpha = square(max(roughness, SHEEN_FLOOR));
    let view_cosine = max(outgoing.z, square(SHEEN_FLOOR));
    let sum = Vec3 { z: view_cosine, ..outgoing } + incoming;
    let sine_squared = (square(sum.x) + square(sum.y)) / max(sum.dot(sum), TINY);
    let distribution = (1.0 + 0.5 / alpha) * INV_PI * power(sine_squared, 0.5 / alpha);
    distribution / (4.0 * view_cosine * (1.0 + sheen_lambda(alpha, view_cosine) + sheen_lambda(alpha, incoming.z)))
}

/// The integral of [`sheen_reflectance`] for a view with this cosine. Where the view grazes, it can exceed 1.
pub fn sheen_albedo(roughness: f32, view_cosine: f32) -> f32 {
    let row = sheen_table_place(roughness);
    let column = sheen_table_place(max(view_cosine, 0.0).sqrt());
    let first = row as usize * SHEEN_TABLE_SIDE + column as usize;
    let below = first + SHEEN_TABLE_SIDE;
    let across = column - column.floor();
    let smoother = lerp(SHEEN_ALBEDOS[first], SHEEN_ALBEDOS[first + 1], across);
    lerp(smoother, lerp(SHEEN_ALBEDOS[below], SHEEN_ALBEDOS[below + 1], across), row - row.floor())
}

#[inline]
fn sheen_table_place(value: f32) -> f32 {
    clamp((value - SHEEN_FLOOR) / (1.0 - SHEEN_FLOOR), 0.0, 0.9999) * (SHEEN_TABLE_SIDE - 1) as f32
}

/// Smith's `Λ`, whose logarithm the paper fits up to a cosine of ½ and continues by point symmetry.
fn sheen_lambda(alpha: f32, cosine: f32) -> f32 {
    let fit = sheen_lambda_fit(alpha, min(cosine, 1.0 - cosine));
    exponential(if cosine < 0.5 { fit } else { 2.0 * sheen_lambda_fit(alpha, 0.5) - fit })
}

fn sheen_lambda_fit(alpha: f32, x: f32) -> f32 {
    let t = square(1.0 - alpha);
    let falloff = lerp(3.829_87, 3.324_35, t).mul_add(power(x, lerp(0.198_23, 0.168_01, t)), 1.0);
    lerp(21.5473, 25.3245, t) / falloff + lerp(-1.9776, -1.273_93, t).mul_add(x, lerp(-4.320_54, -4.859_67, t))
}
