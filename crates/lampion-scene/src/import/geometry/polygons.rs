//! Turning polygons into triangles.

use earcut::Earcut;
use glam::Vec3;

use crate::error::{Checked, ensure};

const MOST_CORNERS: usize = 16_384;

/// Triangulates polygons one by one, and keeps its working memory between them.
#[derive(Default)]
pub struct Triangulator {
    earcut: Earcut<f32>,
    points: Vec<Vec3>,
    cut: Vec<u32>,
}

impl Triangulator {
    /// Hands over triangles as places in the list of corners, wound like the polygon. A convex one becomes a fan
    /// around its first corner.
    #[inline]
    pub fn triangulate(
        &mut self,
        corners: impl ExactSizeIterator<Item = Vec3>,
        mut emit: impl FnMut([usize; 3]),
    ) -> Checked {
        if corners.len() == 3 {
            emit([0, 1, 2]);
            return Ok(());
        }
        ensure!(corners.len() <= MOST_CORNERS, "a face has {} corners, and the limit is {MOST_CORNERS}", corners.len());
        self.points.clear();
        self.points.extend(corners);
        let points = &self.points;
        let fan = (2..points.len()).map(|last| [0, last - 1, last]);
        let area = |[a, b, c]: [usize; 3]| (points[b] - points[a]).cross(points[c] - points[a]);
        let normal: Vec3 = fan.clone().map(area).sum();
        let is_backwards = |triangle| area(triangle).dot(normal) < 0.0;
        match normal.try_normalize().filter(|_| fan.clone().any(is_backwards)) {
            None => fan.for_each(emit),
            Some(normal) => {
                let (x, y) = normal.any_orthonormal_pair();
                let flat = points.iter().map(|&point| [x, y].map(|axis| axis.dot(point - points[0])));
                self.earcut.earcut(flat, &[], &mut self.cut);
                for &triangle in self.cut.as_chunks().0 {
                    let [a, b, c] = triangle.map(|corner| corner as usize);
                    emit(if is_backwards([a, b, c]) { [a, c, b] } else { [a, b, c] });
                }
            }
        }
        Ok(())
    }
}
