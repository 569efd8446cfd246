//! The PLY importer, and the reader behind the PLY meshes of pbrt and Mitsuba.

mod body;
mod faces;
mod header;
mod vertices;

use std::path::Path;

use glam::Vec3;

use self::body::Body;
use self::header::Header;
use super::assembly::{Assembly, Paint, Reading, Surface};
use super::budget::Budget;
use super::geometry::attributes::{FLIP_V, transform_uvs};
use super::text::Line;
use super::{gzip, paths};
use crate::error::{Checked, Within};
use crate::{Mesh, Scene};

/// The albedo of a mesh without colours or a texture.
const DEFAULT_ALBEDO: f32 = 0.8;

pub fn import(path: &Path) -> Checked<Scene> {
    let mut assembly = Assembly::new();
    let place = Line::first_of(path).file;
    let (mut mesh, header) = read(path, &assembly.budget)?;
    let mut color = Paint::from(if mesh.colors.is_empty() { DEFAULT_ALBEDO } else { 1.0 });
    if let [texture, others @ ..] = &header.textures[..] {
        color = assembly.image(&paths::resolve(&[paths::folder_of(path)], texture)?, Reading::SRGB_COLOR)?;
        mesh.colors.clear();
        if !others.is_empty() {
            assembly.notes.add("Only the first of several textures is used", &place);
        }
    }
    if header.elements.iter().any(|element| element.name == "edge" && element.rows > 0) || mesh.triangles.is_empty() {
        assembly.notes.add("Points and lines are left out", &place);
    }
    if !mesh.triangles.is_empty() {
        transform_uvs(&mut mesh, FLIP_V);
        mesh.material = assembly.material(&Surface { color, ..Surface::lambert(Vec3::ONE) }, &place)?;
        assembly.scene.add_object(mesh);
    }
    assembly.finish()
}

/// The mesh, with its texture coordinates as the file has them.
pub fn read_mesh(path: &Path, budget: &Budget) -> Checked<Mesh> {
    Ok(read(path, budget)?.0)
}

fn read(path: &Path, budget: &Budget) -> Checked<(Mesh, Header)> {
    let (header, data) = Header::read(&gzip::open(path, budget)?)?;
    let mut body = Body::new(header.format, data);
    let mut mesh = None;
    let is_needed = |name: &str| matches!(name, "vertex" | "face" | "tristrips");
    let needed = header.elements.iter().rposition(|element| is_needed(&element.name)).map_or(0, |last| last + 1);
    for element in header.elements[..needed].iter().filter(|element| element.rows > 0) {
        let result = body.check_count(element).and_then(|()| match (element.name.as_str(), &mut mesh) {
            ("vertex", None) => vertices::read(&mut body, element, budget).map(|read| mesh = Some(read)),
            ("face", Some(mesh)) => faces::read_polygons(&mut body, element, mesh, budget),
            ("tristrips", Some(mesh)) => faces::read_strips(&mut body, element, mesh, budget),
            (name, _) if is_needed(name) => Err("the vertices must come once, before the faces".into()),
            _ => body.each_row(element, |_, _| Ok(())),
        });
        result.within(format_args!("element {:?}", element.name))?;
    }
    Ok((mesh.unwrap_or_default(), header))
}
