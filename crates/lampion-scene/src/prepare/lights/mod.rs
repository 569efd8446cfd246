//! The structures from which the samplers pick lights.

mod brightness;
mod graph_tables;
mod moments;
mod nodes;
mod pieces;
mod power;
mod shape;
mod split;
mod tiers;
mod tree;

use glam::Vec3;
use lampion_kernel::geometry::Quad;
use lampion_kernel::light::emitter::{Emitter, GLOW_MIRRORED, Glow};
use lampion_kernel::light::punctual::PunctualLight;

pub use self::graph_tables::GraphTables;
pub use self::nodes::ClusterLayout;
pub use self::power::PowerTable;
pub use self::tree::LightTree;
use super::{Prepared, from_kernel, to_kernel};
use crate::{Light, LightKind};

/// One instance of an emissive quad, in the world.
#[derive(Clone, Copy)]
struct EmissiveQuad {
    corner: Vec3,
    /// From `a` to `b`, `c` and `d`.
    edges: [Vec3; 3],
    /// 1 or 2.
    halves: usize,
    /// That of the first half.
    glow: Glow,
}

impl EmissiveQuad {
    /// A half as an emitter, without its probability.
    fn half(&self, half: usize) -> Emitter {
        Emitter {
            corner: to_kernel(self.corner),
            first_edge: to_kernel(self.edges[half]),
            second_edge: to_kernel(self.edges[half + 1]),
            probability: 0.0,
            glow: Glow { triangle: self.glow.triangle + half as u32, ..self.glow },
        }
    }

    /// A half's front normal, with its area as the length.
    fn area_normal(&self, half: usize) -> Vec3 {
        self.edges[half].as_dvec3().cross(self.edges[half + 1].as_dvec3()).as_vec3() * (0.5 * self.glow.handedness())
    }
}

impl Prepared {
    /// Every emissive quad, in the order of the emitters' indices.
    fn emissive_quads(&self) -> impl Iterator<Item = EmissiveQuad> {
        let geometry = &self.geometry;
        (0..).zip(geometry.instances.iter().zip(&geometry.instance_parts)).flat_map(
            move |(index, (instance, &part))| {
                let place = glam::Affine3A::from_cols_array(&bytemuck::cast(instance.to_world));
                let mirrored = if instance.handedness < 0.0 { GLOW_MIRRORED } else { 0 };
                geometry.parts[part].emissive_quads.iter().map(move |&quad| {
                    let Quad { a, b, c, d, material, .. } = geometry.quads[quad as usize];
                    let material = &self.materials.records[material as usize];
                    EmissiveQuad {
                        corner: place.transform_point3(from_kernel(a)),
                        edges: [b, c, d].map(|corner| place.transform_vector3(from_kernel(corner - a))),
                        halves: 1 + usize::from(c != d),
                        glow: Glow {
                            radiance: material.emission.radiance,
                            flags: material.reflection.flags | mirrored,
                            triangle: 2 * quad,
                            instance: index,
                        },
                    }
                })
            },
        )
    }
}

/// The kernel's form of the punctual light with this index.
pub(super) fn punctual((light, index): (&Light, u32)) -> PunctualLight {
    let point = |position: Vec3, range: Option<f32>| PunctualLight {
        position: to_kernel(position),
        inverse_range_squared: range.map_or(0.0, |range| range.powi(-2).min(f32::MAX)),
        intensity: to_kernel(light.intensity),
        cone_offset: 1.0,
        index,
        ..PunctualLight::default()
    };
    match light.kind {
        LightKind::Sun { direction } => {
            PunctualLight { direction: to_kernel(direction.normalize()), is_sun: 1, ..point(Vec3::ZERO, None) }
        }
        LightKind::Point { position, range } => point(position, range),
        LightKind::Spot { position, range, direction, inner_angle, outer_angle } => {
            let cone_scale = 1.0 / (inner_angle.cos() - outer_angle.cos()).max(1.0e-3);
            let cone_offset = -outer_angle.cos() * cone_scale;
            PunctualLight {
                direction: to_kernel(direction.normalize()),
                cone_scale,
                cone_offset,
                ..point(position, range)
            }
        }
    }
}
