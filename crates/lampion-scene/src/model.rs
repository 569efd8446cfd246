//! What a scene is, whichever file it came from. Space is right-handed, and colours are scene-linear BT.709.

use glam::{Affine3A, Vec2, Vec3, Vec4};

/// Everything that is rendered. Items refer to each other by their index in these lists.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// Geometry, which only appears through an instance.
    pub meshes: Vec<Mesh>,
    /// The placements of the meshes.
    pub instances: Vec<Instance>,
    /// The meshes' materials.
    pub materials: Vec<Material>,
    /// The materials' images.
    pub images: Vec<Image>,
    /// Punctual lights.
    pub lights: Vec<Light>,
    /// The first one is the default.
    pub cameras: Vec<Camera>,
    /// Radiance that arrives from every unoccluded direction.
    pub environment: Vec3,
    /// What the importer approximated, left out or added: one sentence each, for the user.
    pub notes: Vec<String>,
}

/// Indexed triangles of one material. Each attribute is empty or has one value per position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// For messages; may be empty.
    pub name: String,
    /// Vertex positions.
    pub positions: Vec<Vec3>,
    /// Shading normals. Without them, shading is flat.
    pub normals: Vec<Vec3>,
    /// Tangents, with the bitangent's sign in `w`. Without them, a normal map follows each triangle's UV gradient.
    pub tangents: Vec<Vec4>,
    /// Texture coordinates, with the origin at an image's top left.
    pub uv_sets: Vec<Vec<Vec2>>,
    /// Factors on the base colour and alpha.
    pub colors: Vec<Vec4>,
    /// Corners run counter-clockwise seen from the front.
    pub triangles: Vec<[u32; 3]>,
    /// An index into [`Scene::materials`].
    pub material: usize,
}

/// One placement of a mesh. A mirroring transform keeps the mesh's front on its outside, as in glTF.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    /// The node's name; may be empty.
    pub name: String,
    /// An index into [`Scene::meshes`].
    pub mesh: usize,
    /// From the mesh's space to the world.
    pub transform: Affine3A,
}

/// glTF's metallic-roughness model. Both sides of a triangle reflect alike.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// For messages; may be empty.
    pub name: String,
    /// Albedo, or a metal's reflectance at normal incidence; alpha is in `w`.
    pub base_color: Vec4,
    /// An sRGB factor on the base colour, with linear alpha.
    pub base_color_texture: Option<Texture>,
    /// Blends from dielectric (0) to metal (1).
    pub metallic: f32,
    /// Perceptual roughness: the square root of GGX's α.
    pub roughness: f32,
    /// Linear factors on roughness (green) and metallic (blue).
    pub metallic_roughness_texture: Option<Texture>,
    /// Scales a dielectric's Fresnel reflection; 0 is pure Lambert.
    pub specular: f32,
    /// A tangent-space normal map.
    pub normal_texture: Option<Texture>,
    /// Scales the normal map's x and y.
    pub normal_scale: f32,
    /// Emitted radiance.
    pub emission: Vec3,
    /// An sRGB factor on the emission.
    pub emission_texture: Option<Texture>,
    /// Whether the back emits too.
    pub double_sided: bool,
    /// How alpha removes surface.
    pub alpha_mode: AlphaMode,
}

impl Default for Material {
    /// glTF's default: white, fully rough metal.
    fn default() -> Self {
        Self {
            name: String::new(),
            base_color: Vec4::ONE,
            base_color_texture: None,
            metallic: 1.0,
            roughness: 1.0,
            metallic_roughness_texture: None,
            specular: 1.0,
            normal_texture: None,
            normal_scale: 1.0,
            emission: Vec3::ZERO,
            emission_texture: None,
            double_sided: false,
            alpha_mode: AlphaMode::Opaque,
        }
    }
}

impl Material {
    /// A perfectly diffuse reflector.
    pub fn lambert(albedo: Vec3) -> Self {
        Self { base_color: albedo.extend(1.0), metallic: 0.0, specular: 0.0, ..Self::default() }
    }

    /// A metal with this reflectance at normal incidence.
    pub fn metal(reflectance: Vec3, roughness: f32) -> Self {
        Self { base_color: reflectance.extend(1.0), roughness, ..Self::default() }
    }

    /// A black surface whose front emits `radiance`.
    pub fn emitter(radiance: Vec3) -> Self {
        Self { emission: radiance, ..Self::lambert(Vec3::ZERO) }
    }
}

/// How a material's alpha removes surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    /// Alpha is ignored.
    Opaque,
    /// The surface exists where alpha is at least this cutoff.
    Mask(f32),
    /// Alpha is the chance that the surface exists.
    Blend,
}

/// An image and the way it lies on a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Texture {
    /// An index into [`Scene::images`].
    pub image: usize,
    /// An index into [`Mesh::uv_sets`]. A mesh without that set reads (0, 0).
    pub uv_set: usize,
    /// Applied to the coordinates before wrapping.
    pub transform: glam::Affine2,
    /// What lies outside the unit square, along u and v.
    pub wrap: [Wrap; 2],
    /// Whether to take the nearest texel instead of interpolating.
    pub nearest: bool,
}

impl Texture {
    /// A repeating, interpolated texture on the first UV set.
    pub fn new(image: usize) -> Self {
        Self { image, uv_set: 0, transform: glam::Affine2::IDENTITY, wrap: [Wrap::Repeat; 2], nearest: false }
    }
}

/// What a texture shows outside the unit interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    /// The image again.
    Repeat,
    /// The image again, mirrored every other time.
    Mirror,
    /// The edge texel.
    Clamp,
}

/// RGBA texels from the top left. The material slot that uses them decides between sRGB and linear.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// Texels per row.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
    /// `width × height` texels.
    pub texels: Vec<[u8; 4]>,
}

/// A light without area, as in `KHR_lights_punctual`.
#[derive(Clone, Debug, PartialEq)]
pub struct Light {
    /// Its shape and place.
    pub kind: LightKind,
    /// Radiant intensity, or a sun's irradiance, in the units of emitted radiance.
    pub intensity: Vec3,
}

/// The shape and place of a punctual light. Directions are those in which the light travels.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum LightKind {
    /// Parallel light.
    Sun { direction: Vec3 },
    /// The same intensity all round, fading to nothing at `range` if there is one.
    Point { position: Vec3, range: Option<f32> },
    /// A point light that fades between two angles from its axis, in radians.
    Spot { position: Vec3, range: Option<f32>, direction: Vec3, inner_angle: f32, outer_angle: f32 },
}

/// A view of the scene.
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    /// For choosing it; may be empty.
    pub name: String,
    /// From the camera's space, where it looks along −z with y up, to the world. Its axes have unit length.
    pub transform: Affine3A,
    /// How the picture maps to rays.
    pub projection: Projection,
    /// The width over the height that the camera was made for.
    pub aspect: Option<f32>,
}

impl Camera {
    /// A pinhole at `eye`, upright about +y where it can be, with a vertical field of view in radians.
    pub fn looking_at(eye: Vec3, target: Vec3, vertical_fov: f32) -> Self {
        let back = (eye - target).normalize();
        let right = Vec3::Y.cross(back).try_normalize().unwrap_or(Vec3::X);
        let transform = Affine3A::from_cols(right.into(), back.cross(right).into(), back.into(), eye.into());
        Self { name: String::new(), transform, projection: Projection::Perspective { vertical_fov }, aspect: None }
    }
}

/// How the picture maps to rays. Its width follows from its height and the picture's shape.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Projection {
    /// A pinhole, with its field of view in radians.
    Perspective { vertical_fov: f32 },
    /// Parallel rays from a window of this height.
    Orthographic { height: f32 },
}
