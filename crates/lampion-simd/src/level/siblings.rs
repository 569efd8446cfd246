//! Weighs a light-tree node with its children in the lanes, since paths seldom share a node.

use lampion_kernel::light::cluster::{self as scalar, CLUSTER_ROWS};
use lampion_kernel::light::tree::TREE_WIDTH;
use lampion_kernel::scene::Scene;

use super::kernel::{Cluster, Receiver, bounded_weight};
use super::lanes::{F32, LANES, Lanes, Mask, Select, U32, Words};
use super::queue::{lane_words, set_lanes};

#[repr(align(64))]
struct Rows([[f32; TREE_WIDTH]; LANES]);

vectorized! {
    /// Stands in for [`lampion_kernel::light::tree::weigh_children`], and gives the same bits.
    #[inline(never)]
    pub fn weigh_children(
        scene: &Scene,
        receivers: &Receiver,
        links: U32,
        corrections: U32,
        active: Mask,
    ) -> [F32; TREE_WIDTH] {
        let all_nodes = scene.cluster_rows.0.as_chunks::<CLUSTER_ROWS>().0;
        let (nodes, corrections) = ((links >> 4).to_array(), corrections.to_array());
        let mut weights = Rows([[0.0; TREE_WIDTH]; LANES]);
        for lane in set_lanes(active) {
            let receiver: scalar::Receiver = lane_words(receivers, lane);
            let node = &all_nodes[nodes[lane] as usize];
            let factors = &scene.corrections.0[corrections[lane] as usize].factors;
            for first in (0..TREE_WIDTH).step_by(LANES) {
                let mut cluster = Cluster::zero();
                for (word, row) in cluster.words_mut().iter_mut().zip(node) {
                    *word = U32::load(&row[first..]);
                }
                let importance = if receiver.specular > 0.0 {
                    Receiver::splat(receiver).importance(cluster, Mask::splat(true), Mask::splat(true))
                } else {
                    Receiver::splat(receiver).importance(cluster, Mask::splat(false), Mask::splat(true))
                };
                let weight = bounded_weight(importance * F32::load(&factors[first..]));
                F32::select(cluster.flux.eq(F32::zero()), F32::zero(), weight).store(&mut weights.0[lane][first..]);
            }
        }
        let starts = U32::lane_indices() * U32::splat(TREE_WIDTH as u32);
        Words::gather_words(bytemuck::cast_slice(&weights.0), starts, Mask::splat(true))
    }
}
