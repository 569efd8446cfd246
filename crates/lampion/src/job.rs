//! The kernel's form of the settings.

use lampion_kernel::camera;
use lampion_kernel::math::HUGE;
use lampion_kernel::optics::ThinLens;
use lampion_kernel::scene::{Job, NONE, Wave};
use lampion_scene::prepare::to_kernel;
use lampion_scene::{Camera, Lens, Projection};

use crate::{Crop, Error, LightSampling, Result, Settings};

/// The job of `settings`, without what depends on the lights.
pub(crate) fn job(settings: &Settings, camera: &Camera) -> Result<Job> {
    Ok(Job {
        camera: kernel_camera(camera, settings.width, settings.height)?,
        crop: crop_window(settings),
        lens: thin_lens(camera.lens)?,
        secondary_range: settings.secondary_range.min(HUGE),
        seed: [settings.seed as u32, (settings.seed >> 32) as u32],
        depth: settings.depth,
        light_root: NONE,
        roulette_start: settings.roulette_start.saturating_sub(1),
        ..Job::default()
    })
}

/// A pass over the whole picture, without its samples.
pub(crate) fn whole_picture(settings: &Settings, mode: LightSampling) -> Wave {
    // Stratified light samples converge faster than they cost, until indirect noise hides the gain.
    let (light_bits, branch_bits) = match (mode, settings.depth) {
        (LightSampling::Adaptive, 0 | 1) => (4, 2),
        (LightSampling::Adaptive, _) => (3, 3),
        _ => (0, 0),
    };
    Wave { pixel_count: settings.width * settings.height, light_bits, branch_bits, ..Wave::default() }
}

/// Pass `index` of the pilot, if the sample with the absolute index `sample` uses it.
///
/// The first samples use eight small passes. Eight larger ones come only once, and late, because each change of what is
/// learned interrupts the stratification. More `lights` leave more to learn.
pub(crate) fn pilot_pass(picture: Wave, lights: u32, index: u32, sample: u32) -> Option<Wave> {
    let passes = if sample < 1024 { 8 } else { 16 };
    let for_picture = (picture.pixel_count / 3).clamp(256, 20_480);
    let pixels = for_picture.max(lights.min(picture.pixel_count).min(81_920)) * if index < 8 { 1 } else { 3 };
    let pass =
        Wave { first_sample: index, pixel_count: pixels, pilot_pixels: pixels, light_bits: 2, ..Wave::default() };
    (index < passes).then_some(pass)
}

fn crop_window(settings: &Settings) -> camera::CropWindow {
    let Crop { x, y, width, .. } = settings.window();
    let (first_pixel, gap) = (y * settings.width + x, settings.width - width);
    camera::CropWindow { first_pixel, width, width_reciprocal: u32::MAX / width, gap }
}

fn thin_lens(lens: Option<Lens>) -> Result<ThinLens> {
    let Lens { radius, focus_distance } = lens.unwrap_or(Lens { radius: 0.0, focus_distance: 1.0 });
    if !(radius.is_finite() && radius >= 0.0 && focus_distance.is_normal() && focus_distance > 0.0) {
        return Err(Error::Setting("the lens needs a finite radius and a finite, positive focus distance".into()));
    }
    Ok(ThinLens { radius, focus_distance, padding: [0; 2] })
}

fn kernel_camera(camera: &Camera, width: u32, height: u32) -> Result<camera::Camera> {
    let (window_height, orthographic) = match camera.projection {
        Projection::Perspective { vertical_fov } => (2.0 * (0.5 * vertical_fov).tan(), 0),
        Projection::Orthographic { height } => (height, 1),
    };
    let axes = camera.transform.matrix3;
    if !(camera.transform.is_finite() && axes.determinant() != 0.0 && window_height.is_finite() && window_height > 0.0)
    {
        return Err(Error::Setting(
            "the camera needs a finite position, three axes and a positive field of view".into(),
        ));
    }
    let pixel = window_height / height as f32;
    Ok(camera::Camera {
        eye: to_kernel(camera.transform.translation),
        width,
        forward: to_kernel(-axes.z_axis.normalize()),
        height,
        right: to_kernel(axes.x_axis * pixel),
        width_reciprocal: u32::MAX / width,
        down: to_kernel(axes.y_axis * -pixel),
        orthographic,
    })
}
