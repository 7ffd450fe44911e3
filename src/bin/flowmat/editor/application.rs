//! winit's event loop around an [`EditorWindow`].

use std::path::PathBuf;
use std::sync::Arc;

use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::WindowId;

use super::exit::append_backup_location;
use super::file_dialogs::show_native_dialog;
use super::frame_statistics::FrameLog;
use super::window::{EditorWindow, WindowOptions};
use super::workspace::{Services, Workspace};
use crate::document::{Document, Waker, describe_backup_location};
use crate::error::{AppError, Result};
use crate::host::capture;
use crate::host::gpu::GpuOptions;
use crate::host::swapchain::create_display_error;
use crate::interrupt;
use flowmat::scene::{Loader, Source};

pub struct ViewOptions {
    pub source: Source,
    pub loader: Loader,
    /// The number of frames after which the window closes.
    pub frame_limit: Option<u64>,
    /// Where to save a RenderDoc capture of an early frame.
    pub capture_path: Option<PathBuf>,
    pub frame_log_path: Option<PathBuf>,
}

/// Opens the window, and returns when it has closed.
pub fn run(options: ViewOptions, gpu: GpuOptions) -> Result<()> {
    let ViewOptions { source, mut loader, frame_limit, capture_path, frame_log_path } = options;
    capture::check_available(capture_path.as_deref())?;
    let frame_log = frame_log_path.map(FrameLog::new).transpose()?;
    let document = Document::read(&mut loader, source.absolute())?;
    document.print_notes();
    let event_loop = create_event_loop()?;
    let proxy = event_loop.create_proxy();
    // Sending fails only after the event loop has ended.
    let waker: Waker = Arc::new(move || proxy.send_event(()).unwrap_or_default());
    let services = Services {
        gpu_options: gpu.clone(),
        data_directory: dirs::data_local_dir().unwrap_or_else(std::env::temp_dir).join("flowmat"),
        dialog_backend: Box::new(show_native_dialog),
        waker,
    };
    let mut application = Application {
        workspace: Workspace::new(document, loader, services),
        window_options: Some(WindowOptions { gpu, frame_limit, capture_path, frame_log }),
        window: None,
        outcome: Ok(()),
    };
    let loop_outcome = event_loop.run_app(&mut application).map_err(|_| AppError::DisplayLost);
    loop_outcome.and(application.outcome).map_err(append_backup_location)
}

fn create_event_loop() -> Result<EventLoop<()>> {
    let mut builder = EventLoop::builder();
    if capture::attach_renderdoc() {
        // RenderDoc hides Wayland's surface extension.
        #[cfg(target_os = "linux")]
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
    }
    // The default menu's Quit item ends the process without an event. Without it, Cmd+Q arrives as a key.
    #[cfg(target_os = "macos")]
    winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(&mut builder, false);
    builder.build().map_err(create_display_error)
}

struct Application {
    workspace: Workspace,
    /// Taken when the window opens.
    window_options: Option<WindowOptions>,
    window: Option<EditorWindow>,
    /// The first error.
    outcome: Result<()>,
}

impl Application {
    fn exit_if_done(&mut self, event_loop: &ActiveEventLoop, outcome: Result<()>) {
        if self.outcome.is_ok() {
            self.outcome = outcome;
        }
        if self.outcome.is_err() || self.workspace.is_closed {
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for Application {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(options) = self.window_options.take() {
            let window = EditorWindow::open(event_loop, &mut self.workspace, options);
            let outcome = window.map(|window| self.window = Some(window));
            self.exit_if_done(event_loop, outcome);
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Some(window) = self.window.as_mut().filter(|_| !event_loop.exiting()) {
            let outcome = window.handle_event(&mut self.workspace, &event);
            self.exit_if_done(event_loop, outcome);
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, (): ()) {
        if let Some(window) = &mut self.window {
            window.request_frame();
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(window) = self.window.as_mut().filter(|_| !event_loop.exiting()) {
            let control_flow = interrupt::check().and_then(|()| window.schedule_frame(&mut self.workspace));
            let outcome = control_flow.map(|control_flow| event_loop.set_control_flow(control_flow));
            self.exit_if_done(event_loop, outcome);
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(frame_log) = self.window.as_ref().and_then(EditorWindow::frame_log)
            && self.outcome.is_ok()
        {
            self.outcome = frame_log.write_file();
        }
        // The surface must be destroyed while the connection to the display is open.
        self.window = None;
        // macOS ends the process after this call when the Dock or a logout quits it.
        self.workspace.finish_step();
        describe_backup_location();
    }
}
