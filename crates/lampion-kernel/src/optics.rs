//! The thin lens and the pixel filter.

use bytemuck::{Pod, Zeroable};

use crate::camera::Camera;
use crate::geometry::Ray;
use crate::scene::Scene;
use crate::vector::{Vec2, vec2};
use crate::warp::concentric_disk;

/// The length of [`Scene::filter_spans`].
pub const FILTER_SPANS: u32 = 1024;

/// A thin lens with a round aperture.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ThinLens {
    /// The aperture's radius; 0 for a pinhole.
    pub radius: f32,
    /// How far the plane of focus lies along the direction of view.
    pub focus_distance: f32,
    /// Fills the record to 16 bytes.
    pub padding: [u32; 2],
}

impl ThinLens {
    /// The ray from a uniform `point` of the aperture that meets the pinhole's `ray` in the plane of focus.
    #[inline]
    pub fn refocus(self, camera: Camera, ray: Ray, point: Vec2) -> Ray {
        let disk = concentric_disk(point) * self.radius;
        let shift = camera.right.normalize().mul_add(disk.x, camera.down.normalize() * disk.y);
        let nearness = ray.direction.dot(camera.forward) / self.focus_distance;
        Ray::new(ray.origin + shift, shift.mul_add(-nearness, ray.direction).normalize(), ray.reach)
    }
}

/// One of the equally likely stretches of a pixel filter's curve. Each sample is placed by the filter's magnitude and
/// counts for one pixel only (Ernst, Stamminger and Greiner 2006, "Filter Importance Sampling").
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct FilterSpan {
    /// Where it starts, in pixels from the pixel's corner.
    pub start: f32,
    /// Its length.
    pub width: f32,
    /// What a sample in it counts. It is 1 unless the filter has negative lobes.
    pub weight: f32,
    /// Fills the record to 16 bytes.
    pub padding: u32,
}

/// Where the filter puts a uniform `point`, in pixels from the pixel's corner.
#[inline]
pub fn filter_offset(scene: &Scene, point: Vec2) -> Vec2 {
    vec2(offset_on_axis(scene, point.x), offset_on_axis(scene, point.y))
}

/// What the sample at [`filter_offset`] counts.
#[inline]
pub fn filter_weight(scene: &Scene, point: Vec2) -> f32 {
    let places = point * FILTER_SPANS as f32;
    scene.filter_spans.at(places.x as u32).weight * scene.filter_spans.at(places.y as u32).weight
}

#[inline]
fn offset_on_axis(scene: &Scene, uniform: f32) -> f32 {
    let place = uniform * FILTER_SPANS as f32;
    let span = scene.filter_spans.at(place as u32);
    span.width.mul_add(place - place.floor(), span.start)
}
