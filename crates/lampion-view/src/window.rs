//! Opens the window.

use std::cell::Cell;

use anyhow::{Result, anyhow, ensure};
use eframe::UserEvent;
use eframe::egui::{self, ViewportBuilder};
use eframe::egui_wgpu::{WgpuSetup, WgpuSetupExisting};
use lampion::SharedGpu;
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::WindowId;

use crate::{Launch, Viewer, WindowGpu};

const ALTERNATIVE: &str = "`lampion render SCENE -o picture.png` needs none";

/// Shows the viewer until its window is closed. It must be called on the main thread.
pub fn run(launch: Launch) -> Result<()> {
    let event_loop = EventLoop::<UserEvent>::with_user_event().build().map_err(|cause| {
        // winit starts its messages with a place in its own source.
        let cause = cause.to_string();
        let cause = cause.split_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(&*cause, |(_, it)| it);
        anyhow!("there is no display to open a window on ({}); {ALTERNATIVE}", cause.trim_end_matches('.'))
    })?;
    let gpu = SharedGpu::open(launch.device, launch.traversal)?;
    let title = format!("{} - Lampion", launch.source.display());
    let viewport = ViewportBuilder::default().with_title(title).with_inner_size([1360.0, 820.0]);
    let viewport = viewport.with_min_inner_size([640.0, 400.0]).with_icon(egui::IconData::default());
    let mut options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    if let Some((instance, adapter, device, queue)) = gpu.as_ref().map(SharedGpu::handles) {
        options.wgpu_options.wgpu_setup = WgpuSetup::Existing(WgpuSetupExisting { instance, adapter, device, queue });
    }

    let has_opened = Cell::new(false);
    let create = |creation: &eframe::CreationContext| {
        has_opened.set(true);
        let painter = creation.wgpu_render_state.as_ref().map(|state| state.renderer.clone());
        let gpu = gpu.clone().zip(painter).map(|(gpu, painter)| WindowGpu { gpu, painter });
        Ok(Box::new(Viewer::new(launch, gpu, &creation.egui_ctx)) as Box<dyn eframe::App>)
    };
    let inner = eframe::create_native("lampion", options, Box::new(create), &event_loop);
    event_loop.run_app(&mut PausingOnResize { inner, gpu: gpu.as_ref() })?;
    ensure!(
        has_opened.get(),
        "no driver can draw on this display; a window needs Vulkan, Metal or Direct3D 12, even in software, and {ALTERNATIVE}"
    );
    Ok(())
}

impl eframe::App for Viewer {
    fn logic(&mut self, _: &egui::Context, _: &mut eframe::Frame) {
        self.attend();
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}

/// eframe's handler of events, with rendering paused while it resizes the surface.
struct PausingOnResize<'a> {
    inner: eframe::EframeWinitApplication<'a>,
    gpu: Option<&'a SharedGpu>,
}

impl ApplicationHandler<UserEvent> for PausingOnResize<'_> {
    fn window_event(&mut self, event_loop: &ActiveEventLoop, window: WindowId, event: WindowEvent) {
        let _pause = self.gpu.filter(|_| matches!(event, WindowEvent::Resized(_))).map(SharedGpu::pause);
        self.inner.window_event(event_loop, window, event);
    }

    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.inner.resumed(event_loop);
    }

    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        self.inner.new_events(event_loop, cause);
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, event: UserEvent) {
        self.inner.user_event(event_loop, event);
    }

    fn device_event(&mut self, event_loop: &ActiveEventLoop, device: DeviceId, event: DeviceEvent) {
        self.inner.device_event(event_loop, device, event);
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        self.inner.about_to_wait(event_loop);
    }

    fn suspended(&mut self, event_loop: &ActiveEventLoop) {
        self.inner.suspended(event_loop);
    }

    fn exiting(&mut self, event_loop: &ActiveEventLoop) {
        self.inner.exiting(event_loop);
    }
}
