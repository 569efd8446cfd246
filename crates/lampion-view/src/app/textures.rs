//! Hands the worker's pictures to egui.

use std::sync::Arc;

use eframe::egui::mutex::RwLock;
use eframe::egui::{Context, TextureHandle, TextureId, TextureOptions};
use eframe::egui_wgpu::Renderer;

use crate::worker::Image;

pub type Painter = Arc<RwLock<Renderer>>;

enum Texture {
    /// The renderer's own, which egui draws from.
    Native(wgpu::Texture, TextureId),
    Uploaded(TextureHandle),
}

/// The last picture of each side.
pub struct Textures {
    gpu: Option<(wgpu::Device, Painter)>,
    sides: [Option<Texture>; 2],
}

impl Textures {
    pub fn new(gpu: Option<(wgpu::Device, Painter)>) -> Self {
        Self { gpu, sides: [None, None] }
    }

    pub fn id(&self, side: usize) -> Option<TextureId> {
        self.sides[side].as_ref().map(|texture| match texture {
            Texture::Native(_, id) => *id,
            Texture::Uploaded(handle) => handle.id(),
        })
    }

    pub fn update(&mut self, context: &Context, images: [Option<Image>; 2]) {
        for (side, image) in self.sides.iter_mut().zip(images) {
            match (image, &mut *side, &self.gpu) {
                (Some(Image::Cpu(image)), Some(Texture::Uploaded(handle)), _) => {
                    handle.set(image, TextureOptions::LINEAR)
                }
                (Some(Image::Cpu(image)), ..) => {
                    *side = Some(Texture::Uploaded(context.load_texture("picture", image, TextureOptions::LINEAR)));
                }
                (Some(Image::Gpu(texture)), Some(Texture::Native(known, _)), _) if texture == *known => {}
                (Some(Image::Gpu(texture)), last, Some((device, painter))) => {
                    let mut painter = painter.write();
                    if let Some(Texture::Native(_, id)) = last {
                        painter.free_texture(id);
                    }
                    let view = texture.create_view(&Default::default());
                    let id = painter.register_native_texture(device, &view, wgpu::FilterMode::Linear);
                    *side = Some(Texture::Native(texture, id));
                }
                _ => {}
            }
        }
    }
}
