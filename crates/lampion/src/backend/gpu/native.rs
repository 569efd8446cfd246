//! The driver's acceleration structures, for `wgsl/native_query.wgsl`.
//!
//! They hold a box for each quad, not its triangles. A driver's own triangle test would lose what the kernel's gives:
//! the alpha test, the same hit on every device, and emitters that lie flush with a wall.

use std::collections::BTreeMap;

use glam::{Affine3A, Mat4, Vec3};
use lampion_kernel::geometry::{Instance, Quad, ROUNDING};
use lampion_kernel::scene::Scene;
use lampion_scene::prepare::{from_kernel, to_kernel};
use wgpu::util::DeviceExt;

use super::adapter::Context;
use crate::Result;

/// After any number of the heap's pages.
const BINDING: u32 = 999;

fn is_wanted(context: &Context) -> bool {
    context.device.features().contains(wgpu::Features::EXPERIMENTAL_RAY_QUERY)
}

pub(super) fn layout_entry(context: &Context) -> Option<wgpu::BindGroupLayoutEntry> {
    let ty = wgpu::BindingType::AccelerationStructure { vertex_return: false };
    let entry =
        wgpu::BindGroupLayoutEntry { binding: BINDING, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None };
    is_wanted(context).then_some(entry)
}

pub(super) fn group_entry(structure: &wgpu::Tlas) -> wgpu::BindGroupEntry<'_> {
    wgpu::BindGroupEntry { binding: BINDING, resource: structure.as_binding() }
}

/// The structure over all instances, if the device was opened for ray queries.
pub(super) fn build(context: &Context, scene: &Scene) -> Result<Option<wgpu::Tlas>> {
    if !is_wanted(context) {
        return Ok(None);
    }
    let limits = context.device.limits();
    let placed: Vec<_> = scene.instances.0.iter().zip(0..).filter(|(own, _)| own.quad_end > own.first_quad).collect();
    let mut meshes = BTreeMap::<_, Vec<&Instance>>::new();
    for &(instance, index) in &placed {
        meshes.entry((instance.first_quad, instance.quad_end)).or_default().extend((index != 0).then_some(instance));
    }
    let largest = meshes.keys().map(|(first, end)| end - first).max().unwrap_or(0);
    let (most_quads, most_instances) = (limits.max_blas_primitive_count, limits.max_tlas_instance_count.min(1 << 24));
    if largest > most_quads || scene.instances.0.len() > most_instances as usize {
        return Err(context.error(format!(
            "its ray queries take {most_instances} instances of {most_quads} quads; try --traversal compute-bvh"
        )));
    }

    let (flags, update_mode) =
        (wgpu::AccelerationStructureFlags::PREFER_FAST_TRACE, wgpu::AccelerationStructureUpdateMode::Build);
    let build_mesh = |((first, end), placements): ((u32, u32), Vec<&Instance>)| {
        let boxes = padded_boxes(&scene.quads.0[first as usize..end as usize], &placements);
        let contents = bytemuck::cast_slice(&boxes);
        let usage = wgpu::BufferUsages::BLAS_INPUT;
        let buffer =
            context.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage });
        let size = wgpu::BlasAABBGeometrySizeDescriptor {
            primitive_count: end - first,
            flags: wgpu::AccelerationStructureGeometryFlags::empty(),
        };
        let blas = context.device.create_blas(
            &wgpu::CreateBlasDescriptor { label: None, flags, update_mode },
            wgpu::BlasGeometrySizeDescriptors::AABBs { descriptors: vec![size.clone()] },
        );
        let stride = size_of::<[Vec3; 2]>() as u64;
        let geometry = wgpu::BlasAabbGeometry { size: &size, stride, aabb_buffer: &buffer, primitive_offset: 0 };
        let entry =
            wgpu::BlasBuildEntry { blas: &blas, geometry: wgpu::BlasGeometries::AabbGeometries(vec![geometry]) };
        context.submit(|encoder| encoder.build_acceleration_structures([&entry], []));
        (first, blas)
    };
    let structures: BTreeMap<_, _> = meshes.into_iter().map(build_mesh).collect();

    let max_instances = placed.len().max(1) as u32;
    let mut top =
        context.device.create_tlas(&wgpu::CreateTlasDescriptor { label: None, max_instances, flags, update_mode });
    for (slot, (instance, index)) in placed.into_iter().enumerate() {
        let rows =
            Mat4::from(Affine3A::from_cols_array(&bytemuck::cast(instance.to_world))).transpose().to_cols_array();
        let rows = *rows.first_chunk().expect("three rows come before the fourth");
        top[slot] = Some(wgpu::TlasInstance::new(&structures[&instance.first_quad], rows, index, 0xff));
    }
    context.submit(|encoder| encoder.build_acceleration_structures([], [&top]));
    context.check().map(|()| Some(top))
}

/// The boxes of a mesh's quads, padded for what the driver rounds when it takes a ray into any of its `placements`.
fn padded_boxes(quads: &[Quad], placements: &[&Instance]) -> Vec<[Vec3; 2]> {
    let tight = quads.iter().map(|quad| {
        let [a, b, c, d] = [quad.a, quad.b, quad.c, quad.d].map(from_kernel);
        [a.min(b).min(c).min(d), a.max(b).max(c).max(d)]
    });
    let magnitude = |[low, high]: [Vec3; 2]| low.abs().max(high.abs());
    let extent = to_kernel(tight.clone().map(magnitude).fold(Vec3::ZERO, Vec3::max));
    let there_and_back = |own: &&Instance| own.to_object.magnitude(own.to_world.magnitude(extent)).max_component();
    let rounded = placements.iter().map(there_and_back).fold(0.0, f32::max);
    let pad = |[low, high]: [Vec3; 2]| {
        let padding = (magnitude([low, high]).element_sum() + rounded) * 8.0 * ROUNDING;
        [low - padding, high + padding]
    };
    tight.map(pad).collect()
}
