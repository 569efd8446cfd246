//! One estimator's preview, and what is measured of it.

use std::path::Path;
use std::time::{Duration, Instant};

use eframe::egui::{Color32, ColorImage};
use lampion::scene::glam::Vec3;
use lampion::{Film, Frame, Picture, PictureOutput, Preview, Renderer, Result, SaveOptions, Settings};
use rayon::prelude::*;

use super::{Image, Look, Progress};
use crate::choices::{estimator_name, layer_names};

/// Short enough for 60 frames a second, with room for the window's own drawing.
const PASS_TIME: Duration = Duration::from_millis(10);
/// How often the counts of rays and the inspected pixel are read.
const READING_INTERVAL: Duration = Duration::from_millis(250);

pub struct Side<'a> {
    pub preview: Preview<'a>,
    progress: Progress,
    measures_error: bool,
    /// The picture at the last power of two of samples.
    earlier: Option<Picture>,
    /// The render's time and the look at the last image.
    shown: Option<(Duration, Look)>,
    last_reading: (Instant, Option<[u32; 2]>),
}

impl<'a> Side<'a> {
    pub fn new(renderer: &'a mut Renderer, settings: &Settings, is_final: bool, is_compared: bool) -> Result<Self> {
        let (name, size) = (estimator_name(settings).to_owned(), [settings.width, settings.height]);
        Ok(Self {
            preview: if is_final { renderer.preview(settings)? } else { renderer.draft(settings)? },
            progress: Progress { name, size, ..Progress::default() },
            measures_error: is_final && is_compared,
            earlier: None,
            shown: None,
            last_reading: (Instant::now(), None),
        })
    }

    /// Renders a pass.
    pub fn advance(&mut self) -> Result<()> {
        let before = self.preview.sample_count();
        self.preview.advance(PASS_TIME)?;
        if self.measures_error && self.preview.sample_count() > before && self.preview.sample_count().is_power_of_two()
        {
            let picture = self.preview.film()?.picture();
            if let Some(half) = self.earlier.take() {
                self.progress.errors.push([self.preview.time().as_secs_f64(), relative_error(&half, &picture)?]);
            }
            self.earlier = Some(picture);
        }
        Ok(())
    }

    /// The picture, unless it is as it was.
    pub fn new_image(&mut self, look: &Look) -> Result<Option<Image>> {
        let now = Some((self.preview.time(), look.clone()));
        if std::mem::replace(&mut self.shown, now) == self.shown {
            return Ok(None);
        }
        Ok(Some(match self.preview.frame(look.layer.as_deref(), look.tone_map)? {
            Frame::Texture(texture) => Image::Gpu(texture),
            Frame::Picture(Picture { width, height, pixels }) => {
                let color = |&radiance: &Vec3| {
                    let [red, green, blue] = look.tone_map.apply(radiance);
                    Color32::from_rgb(red, green, blue)
                };
                Image::Cpu(ColorImage::new([width as usize, height as usize], pixels.par_iter().map(color).collect()))
            }
        }))
    }

    pub fn progress(&mut self, pixel: Option<[u32; 2]>, is_last: bool) -> Result<Progress> {
        (self.progress.samples, self.progress.seconds) =
            (self.preview.sample_count(), self.preview.time().as_secs_f64());
        let (moment, last_pixel) = self.last_reading;
        if is_last || pixel != last_pixel || moment.elapsed() >= READING_INTERVAL {
            let [x, y] = pixel.unwrap_or_default();
            let film = self.preview.pixel(x, y)?;
            let rays = film.statistics().closest_rays + film.statistics().shadow_rays;
            self.progress.rays_per_second = Some(rays as f64 / self.progress.seconds);
            self.progress.readings = if pixel.is_some() { readings(&film) } else { Vec::new() };
            self.last_reading = (Instant::now(), pixel);
        }
        Ok(self.progress.clone())
    }

    /// Writes the film, and tells what it holds.
    pub fn save(&mut self, path: &Path, look: &Look) -> Result<String> {
        let options = SaveOptions { tone_map: look.tone_map, png_layer: look.layer.clone(), ..SaveOptions::default() };
        PictureOutput::new(path)?.write_film(&self.preview.film()?, &options)?;
        Ok(format!("Saved {} with {} spp.", path.display(), self.preview.sample_count()))
    }
}

/// If two halves of the samples are independent, the first half differs from the whole by as much, in the mean of
/// squares, as the whole does from the truth. Each pixel's difference counts relative to the mean around it, since a
/// firefly would otherwise excuse itself.
fn relative_error(half: &Picture, whole: &Picture) -> Result<f64> {
    let (width, height) = (whole.width as usize, whole.height as usize);
    let near = |middle: usize, length: usize| [middle.saturating_sub(1), middle, (middle + 1).min(length - 1)];
    let compared = |index: usize| {
        let row = |y: usize| near(index % width, width).map(|x| whole.pixels[y * width + x]);
        let level = near(index / width, height).map(row).as_flattened().iter().sum::<Vec3>() / 9.0;
        (level + (half.pixels[index] - whole.pixels[index]), level)
    };
    let (disturbed, levels) = (0..width * height).into_par_iter().map(compared).unzip();
    Ok(Picture { pixels: disturbed, ..*whole }.compare(&Picture { pixels: levels, ..*whole })?.rel_mse.sqrt())
}

/// What a film of one pixel holds.
fn readings(film: &Film) -> Vec<(String, Vec3)> {
    let whole = [("radiance", film.picture().pixels[0]), ("std. error", film.variance().pixels[0].map(f32::sqrt))];
    let layers = layer_names(film.settings().graph.as_ref()).into_iter();
    let layers = layers.filter_map(|name| Some((name, film.named_layer(name)?.pixels[0])));
    whole.into_iter().chain(layers).map(|(name, value)| (name.to_owned(), value)).collect()
}

#[cfg(test)]
mod tests {
    use lampion::{Device, LightSampling};

    use super::*;

    #[test]
    fn the_estimated_error_is_near_that_against_a_reference() {
        let scene = lampion::scene::load("builtin:cornell", &Default::default()).unwrap();
        let mut renderer = Renderer::new(&scene, Device::Cpu).unwrap();
        let mut render = |light_sampling, samples| {
            let settings = Settings { width: 48, height: 48, depth: 2, light_sampling, samples, ..Settings::default() };
            renderer.render(&settings).unwrap().layer(lampion::Layer::Direct)
        };
        let [half, whole] = [32, 64].map(|samples| render(LightSampling::UniformArea, samples));
        let truth = whole.compare(&render(LightSampling::Adaptive, 512)).unwrap().rel_mse.sqrt();
        let ratio = relative_error(&half, &whole).unwrap() / truth;
        assert!((0.8..1.3).contains(&ratio), "{ratio}");
    }
}
