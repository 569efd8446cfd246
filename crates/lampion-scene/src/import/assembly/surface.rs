//! Materials whose parameters are paints, and their entry into the scene.

use std::collections::HashMap;
use std::fmt::Display;

use glam::{Vec3, Vec4, Vec4Swizzles};

use super::paint::Map;
use super::{Assembly, Paint, Transfer};
use crate::error::Checked;
use crate::{AlphaMode, Image, Material, Scattering};

/// A material, with paints in place of the fields that can have textures.
#[derive(Clone)]
pub struct Surface {
    pub material: Material,
    pub color: Paint,
    pub specular: Paint,
    /// Perceptual, as in the model.
    pub roughness: Paint,
    pub metallic: Paint,
    pub opacity: Paint,
    pub emission: Paint,
    pub normals: Option<NormalMap>,
}

#[derive(Clone)]
pub struct NormalMap {
    pub image: Paint,
    pub scale: f32,
    /// MTL uses one statement for normal maps and for height maps, so only the texels can tell.
    pub may_be_heights: bool,
}

impl From<Material> for Surface {
    fn from(material: Material) -> Self {
        Self {
            color: material.base_color.xyz().into(),
            specular: material.specular_color.into(),
            roughness: material.roughness.into(),
            metallic: material.metallic.into(),
            opacity: material.base_color.w.into(),
            emission: material.emission.into(),
            normals: None,
            material,
        }
    }
}

impl Surface {
    pub fn lambert(color: impl Into<Paint>) -> Self {
        Self { color: color.into(), ..Material::lambert(Vec3::ONE).into() }
    }

    /// One that rays pass untouched.
    pub fn invisible() -> Self {
        Self { opacity: 0.0.into(), ..Self::lambert(0.0) }
    }

    /// A smooth metal.
    pub fn conductor(eta: Vec3, k: Vec3) -> Self {
        let [eta, k] = [eta, k].map(|part| part.clamp(Vec3::ZERO, Vec3::splat(1e4)));
        Material { scattering: Scattering::Conductor { eta, k }, roughness: 0.0, ..Material::default() }.into()
    }

    /// A diffuse base under a smooth coat.
    pub fn plastic(color: Paint, ior: f32, nonlinear: bool) -> Self {
        let material =
            Material { scattering: Scattering::Plastic { nonlinear }, ior, roughness: 0.0, ..Material::default() };
        Self { color, ..material.into() }
    }

    /// A smooth pane of glass.
    pub fn pane(ior: f32) -> Self {
        Material { volume: None, ..Material::glass(ior, 0.0) }.into()
    }
}

/// Finds the materials that the scene has already.
#[derive(Default)]
pub struct MaterialIndex {
    by_fingerprint: HashMap<[u32; 8], Vec<usize>>,
    /// Materials whose normal maps may hold heights, and where they are defined.
    doubtful: Vec<(usize, String)>,
}

impl Assembly {
    /// Sets the roughness from the microfacets' α along and across the tangent.
    pub fn roughen(&mut self, surface: Surface, [along, across]: [Paint; 2], place: impl Display) -> Surface {
        let unit = |alpha: Vec3| alpha.clamp(Vec3::ZERO, Vec3::ONE);
        if let [Some(along), Some(across)] = [along.constant(), across.constant()] {
            if along.max(across).x > 1.0 {
                self.notes.add("Roughness above 1 is clamped", place);
            }
            let material = surface.material.with_alphas(unit(along).x, unit(across).x);
            return Surface { roughness: material.roughness.into(), material, ..surface };
        }
        if along.typical() != across.typical() {
            self.notes.add("Textured roughness is the same in all directions", &place);
        }
        let mean = |[along, across]: [Vec3; 2]| (unit(along) * unit(across)).powf(0.25);
        Surface { roughness: self.combine([&along, &across], place, mean), ..surface }
    }

    /// A sheet that scatters light back and through.
    pub fn translucent(&mut self, back: &Paint, through: &Paint, place: impl Display) -> Surface {
        let color = self.combine([back, through], place, |[back, through]| back + through);
        let share = through.typical().element_sum() / color.typical().element_sum();
        let transmission = if share > 0.0 { share.min(1.0) } else { 0.0 };
        Surface { color, ..Material { transmission, ..Material::lambert(Vec3::ONE) }.into() }
    }

    /// `from` where the amount is 0, and `to` where it is 1.
    pub fn blend(&mut self, from: Surface, to: Surface, amount: &Paint, place: impl Display) -> Surface {
        let opacity = self.mix(&from.opacity, &to.opacity, amount, &place);
        if from.opacity.is_black() || to.opacity.is_black() {
            return Surface { opacity, ..if to.opacity.is_black() { from } else { to } };
        }
        // The paints replace the roughness, and the mixture gets a name of its own.
        let kind = |surface: &Surface| Material { name: String::new(), roughness: 0.0, ..surface.material.clone() };
        if kind(&from) != kind(&to) {
            self.notes.add("A mixture of unlike materials shows only its greater part", place);
            return Surface { opacity, ..if amount.typical().x > 0.5 { to } else { from } };
        }
        if from.material.specular > 0.0 {
            self.notes.add("A mixture of like materials is one material with mixed parameters", &place);
        }
        let mut mix = |field: fn(&Surface) -> &Paint| self.mix(field(&from), field(&to), amount, &place);
        let (color, specular) = (mix(|surface| &surface.color), mix(|surface| &surface.specular));
        let (roughness, metallic) = (mix(|surface| &surface.roughness), mix(|surface| &surface.metallic));
        Surface { color, specular, roughness, metallic, opacity, ..from }
    }

    /// The scene's index for a surface's material, which is added unless it is there already.
    pub fn material(&mut self, surface: &Surface, place: impl Display) -> Checked<usize> {
        let material = self.bind(surface, &place)?;
        let fingerprint = bytemuck::cast([material.base_color, material.emission.extend(material.roughness)]);
        let alike = self.materials.by_fingerprint.entry(fingerprint).or_default();
        // Looking further back would take quadratic time.
        if let Some(&known) = alike.iter().rev().take(16).find(|&&known| self.scene.materials[known] == material) {
            return Ok(known);
        }
        self.budget.spend::<Material>(2)?;
        let index = self.scene.add_material(material);
        alike.push(index);
        if surface.normals.as_ref().is_some_and(|normals| normals.may_be_heights) {
            self.materials.doubtful.push((index, place.to_string()));
        }
        Ok(index)
    }

    /// Pays for keeping a surface until the import ends.
    pub fn pay_for(&self, surface: &Surface) -> Checked {
        let paints = [&surface.color, &surface.specular, &surface.roughness, &surface.metallic, &surface.opacity];
        self.budget.spend::<Map>(paints.iter().filter(|paint| paint.constant().is_none()).count() as u64)?;
        self.budget.spend::<Surface>(2)
    }

    /// Whether it matters which side of a triangle is its front.
    pub fn has_sides(&self, material: usize) -> bool {
        has_sides(&self.scene.materials[material])
    }

    fn bind(&mut self, surface: &Surface, place: &impl Display) -> Checked<Material> {
        let Surface { color, specular, roughness, metallic, opacity, emission, normals, .. } = surface;
        let one = &Paint::from(1.0);
        let (base_color, base_color_texture) = self.pack([color, color, color, opacity], Transfer::Srgb, place)?;
        let (finish, metallic_roughness_texture) =
            self.pack([one, roughness, metallic, one], Transfer::LINEAR, place)?;
        let (specular, specular_color_texture) =
            self.pack([specular, specular, specular, one], Transfer::Srgb, place)?;
        let (emission, emission_texture) = self.pack([emission, emission, emission, one], Transfer::Srgb, place)?;
        let most_specular = if surface.material.scattering == Scattering::MetallicRoughness { f32::MAX } else { 1.0 };
        let mut clamp = |values: Vec4, most: f32| {
            let clamped = values.clamp(Vec4::ZERO, Vec4::splat(most));
            if !clamped.abs_diff_eq(values, 1e-3) {
                self.notes.add("Negative colours, and reflectances above 1, are clamped", place);
            }
            clamped
        };
        let finish = clamp(finish, 1.0);
        Ok(Material {
            base_color: clamp(base_color, 1.0),
            base_color_texture,
            roughness: finish.y,
            metallic: finish.z,
            metallic_roughness_texture,
            specular_color: clamp(specular, most_specular).xyz(),
            specular_color_texture,
            emission: clamp(emission, f32::INFINITY).xyz(),
            emission_texture,
            alpha_mode: if opacity.constant().is_some_and(|alpha| alpha.x >= 1.0) {
                AlphaMode::Opaque
            } else {
                AlphaMode::Blend
            },
            normal_texture: normals.as_ref().map_or(Ok(None), |normals| self.pack_raw(&normals.image))?,
            normal_scale: normals.as_ref().map_or(1.0, |normals| normals.scale),
            ..surface.material.clone()
        })
    }

    pub(super) fn drop_height_maps(&mut self) {
        for (index, place) in &self.materials.doubtful {
            let slot = &mut self.scene.materials[*index].normal_texture;
            if slot.take_if(|texture| !holds_normals(&self.scene.images[texture.image])).is_some() {
                self.notes.add("Bump maps of heights are ignored", place);
            }
        }
    }
}

pub(super) fn has_sides(material: &Material) -> bool {
    material.black_back || material.volume.is_some() || material.emission != Vec3::ZERO && !material.double_sided
}

/// Normals mostly point out of the surface, which makes their image blue.
fn holds_normals(image: &Image) -> bool {
    let some = (0..image.texels.len()).step_by((image.texels.len() / 1000) | 1);
    let sum: Vec3 = some.map(|index| image.color(index)).sum();
    sum.z > 1.5 * sum.x.max(sum.y)
}
