//! Connects the native window, the GPU and the workspace, one frame at a time.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::Window;

use super::dispatch;
use super::frame_statistics::{FrameLog, FrameStatistics, read_thread_time};
use super::interface::Interface;
use super::keys::{self, Action};
use super::shader_reloader::ShaderReloader;
use super::theme::install_theme;
use super::ui_renderer::UiFrame;
use super::ui_textures::UiTextures;
use super::window_renderer::WindowRenderer;
use super::workspace::{CloseTarget, Workspace};
use crate::error::{AppError, Result};
use crate::host::capture;
use crate::host::device_recovery::DeviceRecovery;
use crate::host::gpu::GpuOptions;
use crate::host::swapchain::{create_display_error, get_window_size};
use crate::output::{self, Overwrite};

const WINDOW_SIZE: LogicalSize<f32> = LogicalSize::new(1280.0, 720.0);
/// A software device shares its cores with background work, which gets most of them at this frame interval.
const BUSY_FRAME_INTERVAL: Duration = Duration::from_millis(1000);
/// How often a paused window checks whether the terrain or the overlay of live water is ready.
const LOAD_POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How often the figures in the title change.
const TITLE_INTERVAL: Duration = Duration::from_millis(500);
/// The delay before the next attempt after a frame that was not presented.
const RETRY_DELAY: Duration = Duration::from_millis(50);

pub struct WindowOptions {
    pub gpu: GpuOptions,
    pub frame_limit: Option<u64>,
    pub capture_path: Option<PathBuf>,
    pub frame_log: Option<FrameLog>,
}

struct CaptureRequest {
    path: PathBuf,
    /// The command line asked for it, so the command fails without it.
    is_required: bool,
}

pub struct EditorWindow {
    recovery: DeviceRecovery<WindowRenderer>,
    shader_reloader: Option<ShaderReloader>,
    input: egui_winit::State,
    window: Arc<Window>,
    gpu_options: GpuOptions,
    interface: Interface,
    ui_textures: UiTextures,
    statistics: FrameStatistics,
    /// At the end of the last frame.
    thread_time: Option<Duration>,
    frame_log: Option<FrameLog>,
    is_occluded: bool,
    /// The last frame was not presented.
    is_stalled: bool,
    /// `None` sleeps until an event.
    next_frame_at: Option<Instant>,
    /// The part of the title that names the document.
    title_name: String,
    title_updated_at: Instant,
    frame_limit: Option<u64>,
    frame_count: u64,
    capture_request: Option<CaptureRequest>,
    /// Actions that need the device, and were requested while there was none.
    postponed_actions: Vec<Action>,
}

impl EditorWindow {
    pub fn open(
        event_loop: &ActiveEventLoop,
        workspace: &mut Workspace,
        options: WindowOptions,
    ) -> Result<Self> {
        let attributes = Window::default_attributes().with_title("flowmat").with_inner_size(WINDOW_SIZE);
        // Wayland's application id and X11's class, by which desktops group windows.
        #[cfg(target_os = "linux")]
        let attributes =
            winit::platform::wayland::WindowAttributesExtWayland::with_name(attributes, "flowmat", "flowmat");
        let window = Arc::new(event_loop.create_window(attributes).map_err(create_display_error)?);
        #[cfg(target_os = "linux")]
        super::x11::install_error_handlers(&window);
        let shader_reloader = ShaderReloader::start(workspace.waker.clone());
        let recovery = DeviceRecovery::new(WindowRenderer::new(&window, workspace, &options.gpu)?);
        let context = egui::Context::default();
        install_theme(&context);
        Ok(Self {
            recovery,
            shader_reloader,
            input: egui_winit::State::new(context, egui::ViewportId::ROOT, &window, None, None, None),
            window,
            gpu_options: options.gpu,
            interface: Interface::new(workspace),
            ui_textures: UiTextures::default(),
            statistics: FrameStatistics::default(),
            thread_time: read_thread_time(),
            frame_log: options.frame_log,
            is_occluded: false,
            is_stalled: false,
            next_frame_at: Some(Instant::now()),
            title_name: String::new(),
            title_updated_at: Instant::now(),
            frame_limit: options.frame_limit,
            frame_count: 0,
            capture_request: options.capture_path.map(|path| CaptureRequest { path, is_required: true }),
            postponed_actions: vec![],
        })
    }

    pub fn handle_event(&mut self, workspace: &mut Workspace, event: &WindowEvent) -> Result<()> {
        match event {
            WindowEvent::RedrawRequested => return self.run_frame(workspace),
            WindowEvent::CloseRequested => {
                workspace.request_close(CloseTarget::Quit);
                self.window.set_minimized(false);
            }
            WindowEvent::Destroyed => return Err(AppError::DisplayLost),
            WindowEvent::Occluded(is_occluded) => self.is_occluded = *is_occluded,
            _ => {}
        }
        if self.input.on_window_event(&self.window, event).repaint {
            self.request_frame();
        }
        Ok(())
    }

    pub fn frame_log(&self) -> Option<&FrameLog> {
        self.frame_log.as_ref()
    }

    pub fn request_frame(&mut self) {
        self.next_frame_at = Some(Instant::now());
    }

    /// Starts a frame if one is due, and returns how long the event loop may wait.
    pub fn schedule_frame(&mut self, workspace: &mut Workspace) -> Result<ControlFlow> {
        let Some(next_frame_at) = self.next_frame_at else { return Ok(ControlFlow::Wait) };
        if self.is_hidden() {
            // Reloaded documents would otherwise accumulate until the next frame.
            workspace.poll_solver();
            workspace.commit_if_idle();
            while workspace.receive_document() {}
            return Ok(ControlFlow::Wait);
        }
        if next_frame_at > Instant::now() {
            return Ok(ControlFlow::WaitUntil(next_frame_at));
        }
        if self.is_stalled {
            // Wayland may withhold a redraw until the last frame has been displayed, which it never will be.
            self.run_frame(workspace)?;
            return Ok(self.next_frame_at.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
        }
        self.window.request_redraw();
        Ok(ControlFlow::Wait)
    }

    fn is_hidden(&self) -> bool {
        #[cfg(target_os = "linux")]
        if super::x11::is_unmapped(&self.window) {
            return true;
        }
        self.is_occluded
            || get_window_size(&self.window).min_element() == 0
            || self.window.is_minimized() == Some(true)
    }

    fn run_frame(&mut self, workspace: &mut Workspace) -> Result<()> {
        let started_at = Instant::now();
        self.recovery.recreate_device(|| WindowRenderer::new(&self.window, workspace, &self.gpu_options))?;
        self.reload_shaders(workspace)?;
        workspace.playback.advance_to(started_at);

        let mut input = self.input.take_egui_input(&self.window);
        let queued_events = input.events.split_off(keys::count_frame_events(&input.events));
        let has_queued_events = !queued_events.is_empty();
        self.input.egui_input_mut().events = queued_events;
        let mut actions = std::mem::take(&mut self.postponed_actions);
        let context = self.input.egui_ctx().clone();
        let mut output =
            context.run_ui(input, |ui| self.interface.show(ui, workspace, self.statistics, &mut actions));
        self.input.handle_platform_output(&self.window, output.platform_output);
        self.ui_textures.apply_delta(&mut output.textures_delta);
        self.recovery.with_device(|renderer| renderer.ui_renderer.update_textures(&self.ui_textures))?;
        for &action in &actions {
            self.perform_action(workspace, action)?;
        }
        // Last, because the input so far was directed at the document that was on screen.
        let has_received_document = !has_queued_events && dispatch::poll_background_work(workspace);

        let primitives = context.tessellate(output.shapes, output.pixels_per_point);
        let ui_frame = UiFrame {
            primitives: &primitives,
            pixels_per_point: output.pixels_per_point,
            viewport: self.interface.viewport_rect(),
        };
        let statistics = self.present_frame(workspace, ui_frame)?;
        self.is_stalled = statistics.is_none();
        if let Some(statistics) = statistics {
            self.record_statistics(statistics, started_at, workspace.session.has_open_step());
            self.recovery.record_presented_frame();
            self.frame_count += 1;
            workspace.is_closed |= self.frame_limit == Some(self.frame_count);
        }
        for error in self.recovery.take_recovered_errors() {
            workspace.messages.log_notice(format!(
                "note: the device was recreated, and the document is unchanged: {error}"
            ));
        }

        let has_activity = has_received_document || has_queued_events || !actions.is_empty();
        self.update_title(workspace, started_at, has_activity);
        let is_software = self.recovery.with_device(|renderer| Ok(renderer.is_software()))? == Some(true);
        let is_busy = is_software && (workspace.dialogs.is_open() || workspace.has_long_job());
        if self.is_stalled {
            self.next_frame_at = Some(started_at + RETRY_DELAY);
        } else if is_busy && !has_activity && !context.input(|input| !input.events.is_empty()) {
            self.next_frame_at = Some(Instant::now() + BUSY_FRAME_INTERVAL);
        } else if has_activity || !workspace.playback.is_paused || self.frame_limit.is_some() {
            self.next_frame_at = Some(started_at);
            // While the window is moved or resized, Windows runs a modal loop that delivers redraws but
            // never calls `about_to_wait`.
            if !self.is_hidden() {
                self.window.request_redraw();
            }
        } else if workspace.derived_assets.is_loading() || workspace.live_overlay.is_outdated() {
            self.next_frame_at = Some(Instant::now() + LOAD_POLL_INTERVAL);
        } else {
            let viewport = output.viewport_output.get(&egui::ViewportId::ROOT);
            self.next_frame_at = viewport.and_then(|viewport| started_at.checked_add(viewport.repaint_delay));
        }
        Ok(())
    }

    fn record_statistics(&mut self, statistics: FrameStatistics, started_at: Instant, is_editing: bool) {
        let previous_thread_time = std::mem::replace(&mut self.thread_time, read_thread_time());
        let cpu_time = self.thread_time.zip(previous_thread_time).map(|(end, start)| end - start);
        self.statistics = FrameStatistics {
            cpu_ms: cpu_time.map(|time| time.as_secs_f64() * 1e3),
            frame_ms: started_at.elapsed().as_secs_f64() * 1e3,
            ..statistics
        };
        if let Some(frame_log) = &mut self.frame_log {
            frame_log.add_frame(self.statistics, is_editing);
        }
    }

    fn reload_shaders(&mut self, workspace: &mut Workspace) -> Result<()> {
        while let Some(result) = self.shader_reloader.as_ref().and_then(ShaderReloader::try_receive) {
            match result {
                Err(error) => workspace.messages.set_persistent_error(error),
                Ok(changes) => {
                    self.recovery
                        .with_device(|renderer| renderer.scene_view.reload_shaders(workspace, &changes))?;
                    workspace.messages.clear_persistent_error();
                    workspace.messages.log_notice("reloaded the shaders".into());
                }
            }
        }
        Ok(())
    }

    /// Returns `None` if the frame was not presented.
    fn present_frame(
        &mut self,
        workspace: &mut Workspace,
        ui_frame: UiFrame,
    ) -> Result<Option<FrameStatistics>> {
        // The first frame is mostly uploads, so it is captured only if it is also the last.
        let capture_request =
            self.capture_request.take_if(|_| self.frame_count > 0 || self.frame_limit == Some(1));
        let mut capture_outcome = Ok(());
        let statistics = self.recovery.with_device(|renderer| {
            renderer.scene_view.update_scene(workspace)?;
            let Some(request) = &capture_request else { return renderer.present_frame(workspace, ui_frame) };
            let mut statistics = Ok(None);
            capture_outcome = capture::capture_frame(&request.path, &renderer.instance(), || {
                statistics = renderer.present_frame(workspace, ui_frame);
            });
            statistics
        })?;
        match capture_request {
            None => {}
            // It waits for the next device.
            Some(_) if statistics.is_none() => self.capture_request = capture_request,
            Some(request) => match capture_outcome {
                Ok(()) => workspace.messages.log_notice(format!("saved {}", request.path.display())),
                Err(error) if request.is_required => return Err(error),
                Err(error) => workspace.messages.log_error(error),
            },
        }
        Ok(statistics.flatten())
    }

    fn perform_action(&mut self, workspace: &mut Workspace, action: Action) -> Result<()> {
        match action {
            Action::Screenshot => self.save_screenshot(workspace)?,
            Action::RestartWater => {
                self.recovery.with_device(|renderer| renderer.scene_view.restart_water(workspace))?;
            }
            Action::Capture => {
                let path = output::find_unused_name("rdc");
                match capture::check_available(Some(&path)) {
                    Ok(()) => self.capture_request = Some(CaptureRequest { path, is_required: false }),
                    Err(error) => workspace.messages.log_error(error),
                }
            }
            _ => dispatch::perform_action(workspace, action),
        }
        Ok(())
    }

    /// Fails only if the device cannot be recovered. A failed write is a message.
    fn save_screenshot(&mut self, workspace: &mut Workspace) -> Result<()> {
        let Some((size, pixels)) =
            self.recovery.with_device(|renderer| renderer.scene_view.render_to_pixels(workspace))?
        else {
            self.postponed_actions.push(Action::Screenshot);
            return Ok(());
        };
        let path = output::find_unused_name("png");
        let png = output::encode_png(size, output::get_png_layout(false), pixels.as_flattened());
        let png = png.map_err(|cause| AppError::write(&path, cause.into()));
        match png.and_then(|png| output::write_file(&path, &png, Overwrite::Never)) {
            Ok(()) => workspace.messages.log_notice(format!("saved {}", path.display())),
            Err(error) => workspace.messages.log_error(error),
        }
        Ok(())
    }

    /// The figures change every [`TITLE_INTERVAL`] unless `is_urgent`, and the name at once.
    fn update_title(&mut self, workspace: &Workspace, now: Instant, is_urgent: bool) {
        let suffix = if workspace.is_confirming_close() {
            " (save first?)"
        } else if workspace.session.has_unsaved_work() {
            " (unsaved)"
        } else {
            ""
        };
        let name = format!("{}{suffix}", workspace.session.document().source.name());
        if !is_urgent && name == self.title_name && now - self.title_updated_at <= TITLE_INTERVAL {
            return;
        }
        let time = workspace.playback.time;
        let speed = (workspace.playback.speed * 1e3).round() / 1e3;
        let state = if workspace.playback.is_paused { " paused" } else { "" };
        let gpu_time = self.statistics.format_gpu_time();
        self.window.set_title(&format!("flowmat - {name} - {time:.2} s at {speed}x{state} - GPU {gpu_time}"));
        self.title_name = name;
        self.title_updated_at = now;
    }
}
