//! Writes unsaved work to a backup directory, on a worker thread.
//!
//! The worker keeps a replica of the document, which change sets update after every command. It can
//! therefore back up a stroke that is under way without access to the window's thread.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use super::backup_directory::BackupDirectory;
use super::backup_format::write_backup;
use super::command::Command;
use super::model::Document;
use super::save_state::SaveState;
use crate::error::Result;
use crate::interrupt;
use crate::output::print_stderr;
use flowmat::scene::{ChangeSet, Source};

/// The queue of the newest [`Autosave`]. It is global because Xlib's error handler takes no context.
static ACTIVE_QUEUE: Mutex<Option<Sender<Request>>> = Mutex::new(None);

/// Wakes the event loop from another thread.
pub type Waker = Arc<dyn Fn() + Send + Sync>;

enum Request {
    Apply(Vec<Command>),
    ReplaceReplica(Box<Document>, Box<SaveState>),
    UseDirectory(BackupDirectory),
    Write,
    /// Writes, and replies with the description of the backup's location.
    Flush(Sender<Option<String>>),
    Discard,
    Stop,
}

pub struct Autosave {
    backup_root: PathBuf,
    requests: Sender<Request>,
    thread: Option<JoinHandle<()>>,
}

impl Autosave {
    /// `waker` is called if a termination signal was deferred during a write.
    pub fn start(backup_root: PathBuf, waker: Waker, document: &Document, save_state: &SaveState) -> Self {
        let worker = Worker {
            backup_root: backup_root.clone(),
            replica: document.clone(),
            save_state: save_state.clone(),
            directory: None,
            written_images: BTreeSet::new(),
            is_backup_stale: false,
            write_error: None,
            waker,
        };
        let (requests, receiver) = channel();
        *ACTIVE_QUEUE.lock().unwrap_or_else(PoisonError::into_inner) = Some(requests.clone());
        Self { backup_root, requests, thread: Some(std::thread::spawn(move || worker.run(&receiver))) }
    }

    pub fn backup_root(&self) -> &std::path::Path {
        &self.backup_root
    }

    pub fn record_changes(&self, document: &Document, changes: &ChangeSet) {
        self.send_request(Request::Apply(Command::from_changes(document, changes)));
    }

    pub fn replace_replica(&self, document: &Document, save_state: &SaveState) {
        self.send_request(Request::ReplaceReplica(Box::new(document.clone()), Box::new(save_state.clone())));
    }

    /// Continues in a directory whose backup has been restored.
    pub fn use_directory(&self, directory: BackupDirectory) {
        self.send_request(Request::UseDirectory(directory));
    }

    /// Returns without waiting for the write.
    pub fn request_backup(&self) {
        self.send_request(Request::Write);
    }

    pub fn discard_backup(&self) {
        self.send_request(Request::Discard);
    }

    fn send_request(&self, request: Request) {
        // The worker runs until `Request::Stop`.
        let _ = self.requests.send(request);
    }
}

impl Drop for Autosave {
    fn drop(&mut self) {
        self.send_request(Request::Stop);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// Waits until all unsaved work is written, and says where it is. Returns `None` if there is none.
pub fn describe_backup_location() -> Option<String> {
    let queue = ACTIVE_QUEUE.lock().unwrap_or_else(PoisonError::into_inner).clone()?;
    let (sender, receiver) = channel();
    queue.send(Request::Flush(sender)).ok()?;
    receiver.recv().ok()?
}

struct Worker {
    backup_root: PathBuf,
    replica: Document,
    save_state: SaveState,
    directory: Option<BackupDirectory>,
    /// The images whose copy in `directory` is current.
    written_images: BTreeSet<Source>,
    is_backup_stale: bool,
    /// The error of the last write.
    write_error: Option<String>,
    waker: Waker,
}

impl Worker {
    fn run(mut self, requests: &Receiver<Request>) {
        while let Ok(first_request) = requests.recv() {
            // One write serves all the requests that are queued.
            let mut is_write_requested = false;
            for request in std::iter::once(first_request).chain(requests.try_iter()) {
                match request {
                    Request::Apply(commands) => self.apply_commands(commands),
                    Request::ReplaceReplica(document, save_state) => {
                        self.replace_replica(*document, *save_state)
                    }
                    Request::UseDirectory(directory) => self.directory = Some(directory),
                    Request::Write => is_write_requested = true,
                    Request::Flush(reply) => {
                        self.update_backup();
                        let _ = reply.send(self.describe_location());
                    }
                    Request::Discard => {
                        self.remove_directory();
                        self.is_backup_stale = false;
                    }
                    Request::Stop => return self.update_backup(),
                }
            }
            if is_write_requested {
                self.update_backup();
            }
            if interrupt::check().is_err() {
                (self.waker)();
            }
        }
    }

    fn apply_commands(&mut self, commands: Vec<Command>) {
        let mut changes = ChangeSet::default();
        for mut command in commands {
            changes.merge(command.apply(&mut self.replica));
        }
        self.save_state.record_changes(&self.replica, &changes);
        self.written_images.retain(|source| !changes.images.contains_key(source));
        self.is_backup_stale = true;
    }

    fn replace_replica(&mut self, document: Document, save_state: SaveState) {
        // The directory is named after the scene, which a save has just given a new file.
        if document.source != self.replica.source {
            self.remove_directory();
        }
        self.replica = document;
        self.save_state = save_state;
        self.written_images.clear();
        self.is_backup_stale = true;
    }

    fn update_backup(&mut self) {
        if !self.is_backup_stale {
            return;
        }
        self.write_error = None;
        if !self.save_state.has_unsaved_work() {
            self.remove_directory();
        } else if let Err(error) = self.write_replica() {
            print_stderr!("note: unsaved work is not backed up: {error}");
            self.write_error = Some(error.to_string());
            return;
        }
        self.is_backup_stale = false;
    }

    fn write_replica(&mut self) -> Result<()> {
        let directory = match self.directory.take() {
            Some(directory) if directory.path().is_dir() => directory,
            _ => {
                self.written_images.clear();
                BackupDirectory::create(&self.backup_root, &self.replica.source)?
            }
        };
        let directory = self.directory.insert(directory);
        self.written_images =
            write_backup(directory.path(), &self.replica, &self.save_state, &self.written_images)?;
        Ok(())
    }

    fn remove_directory(&mut self) {
        if let Some(Err(error)) = self.directory.take().map(BackupDirectory::remove) {
            print_stderr!("note: an obsolete backup was not removed: {error}");
        }
    }

    fn describe_location(&self) -> Option<String> {
        if let Some(error) = &self.write_error {
            return Some(format!("the latest unsaved work could not be kept: {error}"));
        }
        let directory = self.directory.as_ref()?.path().display();
        Some(format!(
            "your unsaved work is kept in {directory}; open {} again to get it back",
            self.replica.source
        ))
    }
}
