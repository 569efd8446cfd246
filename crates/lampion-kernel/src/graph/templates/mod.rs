//! The passes of the five templates.

mod polygonal;
mod restir;
mod ris;
mod strategies;
mod tiled;
mod veach;

pub use polygonal::*;
pub use restir::*;
pub use ris::*;
pub use strategies::*;
pub use tiled::*;
pub use veach::*;

use crate::graph::{Ports, find_surface};
use crate::path::primary_ray;
use crate::random::Random;
use crate::scene::Scene;

/// Records what each camera ray hits. The ray takes dimensions 0 and 1.
pub fn primary(scene: &Scene, random: Random, ports: &mut impl Ports) {
    let found = find_surface(primary_ray(scene, random), ports);
    ports.store_hits(found);
}

/// The function of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum BuiltinPass {
    Primary,
    RisShade,
    RisShadeLight,
    RisShadeBsdf,
    VeachShade,
    VeachShadeLight,
    VeachShadeBsdf,
    PolygonalShade,
    RestirTemporal,
    RestirSpatial,
    RestirShade,
    TiledWeigh,
    TiledShade,
}

/// Runs `pass` for one cell.
pub fn run_builtin_pass(scene: &Scene, pass: BuiltinPass, random: Random, ports: &mut impl Ports) {
    match pass {
        BuiltinPass::Primary => primary(scene, random, ports),
        BuiltinPass::RisShade => ris_shade(scene, random, ports),
        BuiltinPass::RisShadeLight => ris_shade_light(scene, random, ports),
        BuiltinPass::RisShadeBsdf => ris_shade_bsdf(scene, random, ports),
        BuiltinPass::VeachShade => veach_shade(scene, random, ports),
        BuiltinPass::VeachShadeLight => veach_shade_light(scene, random, ports),
        BuiltinPass::VeachShadeBsdf => veach_shade_bsdf(scene, random, ports),
        BuiltinPass::PolygonalShade => polygonal_shade(scene, random, ports),
        BuiltinPass::RestirTemporal => restir_temporal(scene, random, ports),
        BuiltinPass::RestirSpatial => restir_spatial(scene, random, ports),
        BuiltinPass::RestirShade => restir_shade(scene, random, ports),
        BuiltinPass::TiledWeigh => tiled_weigh(scene, random, ports),
        BuiltinPass::TiledShade => tiled_shade(scene, random, ports),
    }
}
