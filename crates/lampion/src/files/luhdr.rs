//! LUHDR, the reference captures of the Ludus engine: a header of 256 bytes, then each pixel's mean and sample count.

use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom, Write};

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::Cause;
use crate::capture::{Channels, NO_IDENTITY};
use crate::identity::unknown;
use crate::{Capture, Device, Identity, LightSampling, SampleRanges, Viewpoint};

const MAGIC: [u8; 8] = *b"LUHDR01\0";
const SCHEMA: u32 = 1;
const PROFILE_VERSION: u32 = 1;

const CPU: u32 = 1;
const ORTHOGRAPHIC: u32 = 4;
const REVERSE_Z: u32 = 8;
const INFINITE_FAR_PLANE: u32 = 16;
const PARTIAL: u32 = 32;
const GPU_COMPUTE: u32 = 64;
const RESAMPLED: u32 = 128;
const KNOWN_FLAGS: u32 = 255;

/// The channel of a converted file whose pixels differ in their number of samples.
const COUNT_CHANNEL: &str = "samples";
/// Rays have no clipping planes, but the matrix needs them: the near one in perspective, else the far one.
const NEAR_PLANE: f32 = 0.01;
const FAR_PLANE: f32 = 1.0e6;

const _: () = assert!(cfg!(target_endian = "little"), "the records below are written as they lie in memory");

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    schema: u32,
    profile_version: u32,
    sampler_version: u32,
    header_size: u32,
    width: u32,
    height: u32,
    target_samples: u32,
    depth: u32,
    roulette_start: u32,
    flags: u32,
    seed: u64,
    scene_revision: u64,
    scene_digest: [u64; 2],
    secondary_range: f32,
    mip_level: u32,
    light_count: u32,
    padding: u32,
    world_to_clip: [f32; 16],
    eye: Vec3,
    environment: Vec3,
    reserved: [u32; 18],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Pixel {
    mean: Vec3,
    samples: u32,
}

/// The entries of a LUHDR header that an [`Identity`] has no other place for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LuhdrFields {
    /// The header's flags.
    pub flags: u32,
    /// The writer's count of changes to the scene.
    pub scene_revision: u64,
    /// The bits of the textures' level of detail.
    pub mip_level: u32,
    /// The camera's matrix, by columns.
    pub world_to_clip: [f32; 16],
    /// The camera's position.
    pub eye: Vec3,
}

/// Fails unless the header could say truthfully how the picture was made.
pub fn require_labels(identity: Option<&Identity>) -> Result<&Identity, Cause> {
    match identity {
        None => Err(format!("LUHDR needs the picture's sampler and samples, and {NO_IDENTITY}").into()),
        Some(Identity { graph: Some(_), .. }) => Err("LUHDR has no sampler version for a render graph".into()),
        Some(identity) => Ok(identity),
    }
}

/// Pixels outside a crop are written without samples.
pub fn write(mut writer: impl Write, source: &impl Channels, identity: Option<&Identity>) -> Result<(), Cause> {
    let identity = require_labels(identity)?;
    writer.write_all(bytemuck::bytes_of(&header(identity)?))?;
    let (names, fill, window) = (source.names(), source.rows(), identity.window());
    let place = |channel: &str| names.iter().position(|name| name == channel);
    let [Some(red), Some(green), Some(blue)] = ["R", "G", "B"].map(place) else {
        return Err("it has no picture".into());
    };
    let (counts, samples) = (place(COUNT_CHANNEL), identity.sample_ranges.count());
    let mut planes = vec![vec![0.0; window.width as usize]; names.len()];
    for y in 0..identity.height {
        let mut row = vec![Pixel::zeroed(); identity.width as usize];
        if (window.y..window.y + window.height).contains(&y) {
            fill((y - window.y) as usize, &mut planes.iter_mut().map(Vec::as_mut_slice).collect::<Vec<_>>());
            for (x, pixel) in row[window.x as usize..][..window.width as usize].iter_mut().enumerate() {
                pixel.mean = Vec3::new(planes[red][x], planes[green][x], planes[blue][x]);
                pixel.samples = counts.map_or(samples, |counts| planes[counts][x] as u32);
            }
        }
        writer.write_all(bytemuck::cast_slice(&row))?;
    }
    Ok(())
}

fn header(identity: &Identity) -> Result<Header, Cause> {
    if identity.graph.is_some() {
        return Err("LUHDR has no sampler version for a graph; write an EXR".into());
    }
    let samples = identity.sample_ranges.count();
    let target_samples = match identity.target_range {
        Some([start, end]) if !identity.finished || identity.shard.is_some() || identity.luhdr.is_some() => {
            end.saturating_sub(start)
        }
        _ => samples,
    };
    let fields = identity.luhdr.map_or_else(|| own_fields(identity, samples < target_samples), Ok)?;
    let digest = identity.scene_digest.as_deref().map_or(Ok(0), |digest| u128::from_str_radix(digest, 16))?;
    Ok(Header {
        magic: MAGIC,
        schema: SCHEMA,
        profile_version: PROFILE_VERSION,
        sampler_version: identity.sampler_version,
        header_size: size_of::<Header>() as u32,
        width: identity.width,
        height: identity.height,
        target_samples,
        depth: identity.depth,
        roulette_start: identity.roulette_start,
        flags: fields.flags,
        seed: identity.seed,
        scene_revision: fields.scene_revision,
        scene_digest: [(digest >> 64) as u64, digest as u64],
        secondary_range: identity.secondary_range.unwrap_or(f32::MAX),
        mip_level: fields.mip_level,
        light_count: identity.punctual_lights.unwrap_or(0),
        world_to_clip: fields.world_to_clip,
        eye: fields.eye,
        environment: identity.environment.unwrap_or_default(),
        ..Header::zeroed()
    })
}

/// The fields of a picture that Lampion rendered.
fn own_fields(identity: &Identity, lacks_samples: bool) -> Result<LuhdrFields, Cause> {
    let ran_on = |device: Device| identity.device.as_ref().is_some_and(|devices| devices.contains(device.name()));
    let flags = [
        (CPU, ran_on(Device::Cpu) || ran_on(Device::Oracle)),
        (GPU_COMPUTE, ran_on(Device::Gpu)),
        (ORTHOGRAPHIC, identity.camera.is_some_and(|camera| camera.orthographic)),
        (REVERSE_Z | INFINITE_FAR_PLANE, identity.camera.is_some_and(|camera| !camera.orthographic)),
        (PARTIAL, !identity.finished || lacks_samples || identity.crop.is_some()),
        (RESAMPLED, is_resampled(Identity::mode(identity.sampler_version)?)),
    ];
    let aspect = identity.width as f32 / identity.height as f32;
    Ok(LuhdrFields {
        flags: flags.into_iter().filter_map(|(flag, set)| set.then_some(flag)).sum(),
        scene_revision: 0,
        mip_level: 0,
        world_to_clip: identity.camera.map_or(Mat4::ZERO, |camera| world_to_clip(camera, aspect)).to_cols_array(),
        eye: identity.camera.map_or(Vec3::ZERO, |camera| camera.eye),
    })
}

fn is_resampled(mode: LightSampling) -> bool {
    matches!(mode, LightSampling::ProjectedSolidAngle | LightSampling::FormFactor)
}

/// In clip space, y is up and z runs from 0 to 1.
fn world_to_clip(camera: Viewpoint, aspect: f32) -> Mat4 {
    let [right, up, forward] = [camera.right, camera.up, camera.forward].map(|axis| axis.extend(0.0));
    let to_view = Mat4::from_cols(right, up, forward, camera.eye.extend(1.0)).inverse();
    let (half_height, z_axis, w_axis) = match camera.orthographic {
        true => (0.5 * camera.opening, Vec4::Z / FAR_PLANE, Vec4::W),
        false => ((0.5 * camera.opening).tan(), Vec4::W, Vec4::Z * NEAR_PLANE),
    };
    Mat4::from_cols(Vec4::X / (half_height * aspect), Vec4::Y / half_height, z_axis, w_axis) * to_view
}

fn read_header(reader: &mut (impl Read + Seek)) -> Result<Header, Cause> {
    let length = reader.seek(SeekFrom::End(0))?;
    reader.rewind()?;
    let mut header = Header::zeroed();
    if reader.read_exact(bytemuck::bytes_of_mut(&mut header)).is_err() || !header.magic.starts_with(b"LUHDR") {
        return Err("it has no LUHDR header".into());
    }
    let unknowns = [
        (header.magic != MAGIC, "LUHDR signature", header.magic.escape_ascii().to_string()),
        (header.schema != SCHEMA, "LUHDR schema", header.schema.to_string()),
        (header.profile_version != PROFILE_VERSION, "profile version", header.profile_version.to_string()),
        (header.header_size as usize != size_of::<Header>(), "header size", header.header_size.to_string()),
        (header.flags & !KNOWN_FLAGS != 0, "flag", (header.flags & !KNOWN_FLAGS).to_string()),
        (header.padding != 0 || header.reserved != [0; 18], "content in", "the header's unused bytes".into()),
    ];
    if let Some((_, what, value)) = unknowns.into_iter().find(|check| check.0) {
        return Err(unknown(what, value).into());
    }
    if is_resampled(Identity::mode(header.sampler_version)?) != (header.flags & RESAMPLED != 0) {
        return Err(format!("its flag {RESAMPLED} contradicts its sampler version {}", header.sampler_version).into());
    }
    if !(header.world_to_clip.iter().all(|value| value.is_finite()) && (header.eye + header.environment).is_finite()) {
        return Err("its camera or environment is not finite".into());
    }
    let [width, height] = super::checked_size(header.width as usize, header.height as usize)?;
    let expected = (size_of::<Header>() + width as usize * height as usize * size_of::<Pixel>()) as u64;
    if length != expected {
        return Err(format!("it has {length} bytes, but {width}x{height} pixels take {expected}").into());
    }
    Ok(header)
}

/// LUHDR does not say which samples it holds, so the identity counts from 0 to the most that any pixel has.
pub fn read(mut reader: impl Read + Seek) -> Result<Capture, Cause> {
    let header = read_header(&mut reader)?;
    let mut pixels = vec![Pixel::zeroed(); header.width as usize * header.height as usize];
    reader.read_exact(bytemuck::cast_slice_mut(&mut pixels))?;
    let plane = |value: &dyn Fn(&Pixel) -> f32| pixels.iter().map(value).collect::<Vec<_>>();
    let mut channels: BTreeMap<_, _> =
        (0..).zip(["R", "G", "B"]).map(|(index, name)| (name.into(), plane(&|pixel| pixel.mean[index]))).collect();
    let samples = pixels.iter().map(|pixel| pixel.samples).max().unwrap_or(0);
    if pixels.iter().any(|pixel| pixel.samples != samples) {
        channels.insert(COUNT_CHANNEL.into(), plane(&|pixel| pixel.samples as f32));
    }
    let devices = [(CPU, Device::Cpu), (GPU_COMPUTE, Device::Gpu)].into_iter();
    let devices: Vec<_> = devices.filter(|(flag, _)| header.flags & flag != 0).map(|(_, on)| on.name()).collect();
    let Header { flags, scene_revision, mip_level, world_to_clip, eye, scene_digest: [high, low], .. } = header;
    let identity = Identity {
        format_version: SCHEMA,
        light_sampling: Identity::mode(header.sampler_version)?.name().into(),
        sampler_version: header.sampler_version,
        seed: header.seed,
        sample_ranges: SampleRanges::try_from(Vec::from_iter((samples > 0).then_some([0, samples])))?,
        target_range: Some([0, header.target_samples]),
        finished: flags & PARTIAL == 0,
        width: header.width,
        height: header.height,
        depth: header.depth,
        roulette_start: header.roulette_start,
        secondary_range: Some(header.secondary_range).filter(|range| range.abs() < f32::MAX),
        environment: Some(header.environment),
        scene_digest: Some(format!("{high:016x}{low:016x}")),
        punctual_lights: Some(header.light_count),
        device: (!devices.is_empty()).then(|| devices.join(" + ")),
        luhdr: Some(LuhdrFields { flags, scene_revision, mip_level, world_to_clip, eye }),
        ..Identity::default()
    };
    Ok(Capture { size: [header.width, header.height], identity: Some(identity), channels, history: Vec::new() })
}
