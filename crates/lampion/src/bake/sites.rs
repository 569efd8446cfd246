//! The kernel's buffers of the places that a bake measures.

use glam::Vec3;
use lampion_kernel::builtin::Buffer;
use lampion_kernel::path::SitePatch;
use lampion_kernel::scene::Scene;
use lampion_scene::prepare::to_kernel;

pub(crate) struct Sites {
    starts: Vec<u32>,
    patches: Vec<SitePatch>,
}

impl Default for Sites {
    fn default() -> Self {
        Self { starts: vec![0], patches: Vec::new() }
    }
}

impl Sites {
    pub fn count(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    pub fn patch_count(&self) -> usize {
        self.patches.len()
    }

    /// Adds a site of at least one patch. Their shares may have any sum.
    pub fn add(&mut self, patches: impl IntoIterator<Item = SitePatch>) {
        let first = self.patches.len();
        self.patches.extend(patches);
        let total: f64 = self.patches[first..].iter().map(|patch| f64::from(patch.share)).sum();
        let mut before = 0.0;
        for patch in &mut self.patches[first..] {
            let share = f64::from(patch.share) / total;
            (patch.share_start, patch.share) = (before as f32, share as f32);
            before += share;
        }
        self.starts.push(self.patches.len() as u32);
    }

    /// Adds a site without extent, with a unit `normal`.
    pub fn add_point(&mut self, position: Vec3, normal: Vec3) {
        let (corner, normal) = (to_kernel(position), to_kernel(normal));
        self.add([SitePatch { corner, normal, front: normal, share: 1.0, ..SitePatch::default() }]);
    }

    /// Pads the sites with copies of the last patch.
    pub fn repeat_last_until(&mut self, count: u32) {
        let last = SitePatch { share: 1.0, ..self.patches[self.patches.len() - 1] };
        (self.count()..count).for_each(|_| self.add([last]));
    }

    /// The first patches of at most this many sites, from all over.
    pub fn some(&self, most: usize) -> impl Iterator<Item = &SitePatch> + Clone {
        let starts = &self.starts[..self.count() as usize];
        // An odd step stays clear of the rows of a lightmap.
        starts.iter().step_by(starts.len().div_ceil(most) | 1).map(|&start| &self.patches[start as usize])
    }

    /// Lends its buffers to the kernel.
    pub fn lend<'a>(&'a self, scene: &mut Scene<'a>) {
        (scene.site_starts, scene.site_patches) = (Buffer(&self.starts), Buffer(&self.patches));
    }
}
