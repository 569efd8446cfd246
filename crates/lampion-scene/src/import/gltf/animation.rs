//! What the animations make of the nodes at one moment.

use std::collections::{HashMap, HashSet};
use std::ops::{Add, Mul};

use bytemuck::Pod;
use glam::{FloatExt, Quat, Vec3, Vec4};

use super::accessor::Accessor;
use super::file::GltfFile;
use super::schema::{AnimationSampler, Channel, Interpolation};
use super::{Importer, choose, schema};
use crate::error::{Checked, Place, Within, ensure, item};

/// The animated properties of a node, which replace its own.
#[derive(Clone, Default)]
pub struct NodePose {
    pub translation: Option<Vec3>,
    pub rotation: Option<Vec4>,
    pub scale: Option<Vec3>,
    pub weights: Option<Vec<f32>>,
}

/// The animated nodes, by index.
pub type Pose = HashMap<usize, NodePose>;

impl Importer<'_> {
    /// Without a time, everything is at rest.
    pub(super) fn pose(&mut self) -> Checked<Pose> {
        let animations = &self.file.document.animations;
        let playing = match &self.options.animation {
            Some(wanted) => {
                let index = choose("animation", wanted, animations.iter().map(|animation| &animation.name))?;
                index..index + 1
            }
            None => 0..animations.len(),
        };
        let mut pose = Pose::new();
        let mut driven = HashSet::new();
        for index in playing {
            let animation = &animations[index];
            let place = Place("animation", index, &animation.name);
            let Some(time) = self.options.time else {
                self.choices.add("Animated nodes are shown at rest; --frames plays them", place);
                continue;
            };
            // Files hold parts of one motion, which drive different things, or alternative clips, which do not.
            let targets =
                animation.channels.iter().filter_map(|Channel { target, .. }| Some((target.node?, &target.path)));
            if targets.clone().any(|target| driven.contains(&target)) {
                self.choices.add("Animations that compete with an earlier one are not played; see --animation", place);
                continue;
            }
            driven.extend(targets);
            for channel in &animation.channels {
                self.play(animation, channel, time, &mut pose, place).within(place)?;
            }
        }
        Ok(pose)
    }

    fn play(
        &mut self,
        animation: &schema::Animation,
        channel: &Channel,
        time: f32,
        pose: &mut Pose,
        place: Place,
    ) -> Checked {
        let sampler = item(&animation.samplers, "sampler", channel.sampler)?;
        let moment = || Moment::find(self.file, sampler, time);
        match (channel.target.node.map(|node| pose.entry(node).or_default()), channel.target.path.as_str()) {
            (Some(node), "translation") => node.translation = Some(moment()?.value(Vec3::lerp)?),
            (Some(node), "rotation") => node.rotation = Some(moment()?.value(slerp)?),
            (Some(node), "scale") => node.scale = Some(moment()?.value(Vec3::lerp)?),
            (Some(node), "weights") => node.weights = Some(moment()?.values(FloatExt::lerp)?),
            _ => self.notes.add("Only the transforms and morph weights of nodes are animated", place),
        }
        Ok(())
    }
}

fn slerp(from: Vec4, to: Vec4, fraction: f32) -> Vec4 {
    let [from, to] = [from, to].map(|rotation| Quat::from_vec4(rotation.normalize_or(Vec4::W)));
    from.slerp(to, fraction).into()
}

/// What keyframes hold.
trait Animated: Pod + Add<Output = Self> + Mul<f32, Output = Self> {}

impl<T: Pod + Add<Output = T> + Mul<f32, Output = T>> Animated for T {}

/// A time's place among a sampler's keyframes. Before the first and after the last, those hold.
struct Moment<'a> {
    output: Accessor<'a>,
    interpolation: Interpolation,
    key_count: u32,
    /// The keys before and after, which may be the same.
    keys: [u32; 2],
    /// The seconds from one to the other.
    duration: f32,
    /// The part of those that has passed.
    fraction: f32,
}

impl<'a> Moment<'a> {
    fn find(file: &'a GltfFile, sampler: &AnimationSampler, time: f32) -> Checked<Self> {
        let input = Accessor::open(file, sampler.input)?;
        let times: Vec<f32> = input.vectors(0..input.count())?;
        ensure!(!times.is_empty(), "a sampler has no keyframes");
        ensure!(times.is_sorted(), "a sampler's times do not increase");
        let passed = times.partition_point(|&key_time| key_time <= time);
        let [before, after] = [passed.saturating_sub(1), passed.min(times.len() - 1)];
        let duration = times[after] - times[before];
        Ok(Self {
            output: Accessor::open(file, sampler.output)?,
            interpolation: sampler.interpolation,
            key_count: input.count(),
            keys: [before as u32, after as u32],
            duration,
            fraction: if before == after { 0.0 } else { (time - times[before]) / duration },
        })
    }

    fn value<T: Animated>(&self, interpolate: fn(T, T, f32) -> T) -> Checked<T> {
        let values = self.values(interpolate)?;
        ensure!(values.len() == 1, "a sampler has {} values for each keyframe where 1 is needed", values.len());
        Ok(values[0])
    }

    /// As many values as each key has. A spline's key holds its arriving slopes, its values and its leaving slopes.
    fn values<T: Animated>(&self, interpolate: fn(T, T, f32) -> T) -> Checked<Vec<T>> {
        let parts = if self.interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        let (outputs, keys) = (self.output.count(), self.key_count);
        let per_key = outputs / keys;
        ensure!(outputs % keys == 0 && per_key % parts == 0, "a sampler has {outputs} outputs for {keys} keyframes");
        let read = |key: u32| self.output.vectors::<T>(key * per_key..(key + 1) * per_key);
        let (before, after) = (read(self.keys[0])?, read(self.keys[1])?);
        let count = (per_key / parts) as usize;
        let value = |at: usize| match self.interpolation {
            Interpolation::Step => before[at],
            Interpolation::Linear => interpolate(before[at], after[at], self.fraction),
            Interpolation::CubicSpline => {
                let slopes = [before[2 * count + at], after[at]].map(|slope| slope * self.duration);
                hermite([before[count + at], after[count + at]], slopes, self.fraction)
            }
        };
        Ok((0..count).map(value).collect())
    }
}

/// The cubic with these values and slopes at `t` = 0 and 1.
fn hermite<T: Animated>(values: [T; 2], slopes: [T; 2], t: f32) -> T {
    let (rest, blend) = (1.0 - t, t * t * (3.0 - 2.0 * t));
    values[0] * (1.0 - blend) + values[1] * blend + slopes[0] * (t * rest * rest) + slopes[1] * (-t * t * rest)
}
