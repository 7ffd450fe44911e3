//! Loads documents on a worker thread, and again whenever one of their files changes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use crate::document::{Document, Waker};
use crate::error::Result;
use crate::output::print_stderr;
use flowmat::scene::{FileFingerprint, Loader, Source};

/// Files are read once they have not changed for this long, because editors save in several steps.
const DEBOUNCE_INTERVAL: Duration = Duration::from_millis(100);

enum Request {
    Open(Source),
    Watch(Source),
    /// A watched directory has changed.
    CheckFiles,
    Stop,
}

pub struct LoadResult {
    pub source: Source,
    /// It answers [`Reloader::open_scene`], and is not a reload of the watched scene.
    pub was_requested: bool,
    pub document: Result<Document>,
}

pub struct Reloader {
    requests: Sender<Request>,
    results: Receiver<LoadResult>,
}

impl Reloader {
    /// Watches `document`, which `loader` has just loaded. `waker` is called after each result.
    pub fn new(loader: Loader, document: &Document, waker: Waker) -> Self {
        let (requests, request_receiver) = channel();
        let (result_sender, results) = channel();
        let worker = Worker {
            loader,
            watched_scene: document.source.clone(),
            watched_files: document.report.files.clone(),
            requests: requests.clone(),
            results: result_sender,
            waker,
        };
        std::thread::spawn(move || worker.run(&request_receiver));
        Self { requests, results }
    }

    /// Loads `source` once. The watched scene stays the same.
    pub fn open_scene(&self, source: Source) {
        self.send_request(Request::Open(source));
    }

    /// Loads `source` now, and whenever one of its files changes.
    pub fn watch_scene(&self, source: Source) {
        self.send_request(Request::Watch(source));
    }

    pub fn try_receive(&self) -> Option<LoadResult> {
        self.results.try_recv().ok()
    }

    fn send_request(&self, request: Request) {
        // The worker runs until `Request::Stop`.
        let _ = self.requests.send(request);
    }
}

impl Drop for Reloader {
    fn drop(&mut self) {
        self.send_request(Request::Stop);
    }
}

struct Worker {
    loader: Loader,
    watched_scene: Source,
    /// As they were at the last load, whether or not that succeeded.
    watched_files: BTreeMap<Source, FileFingerprint>,
    requests: Sender<Request>,
    results: Sender<LoadResult>,
    waker: Waker,
}

impl Worker {
    fn run(mut self, requests: &Receiver<Request>) {
        loop {
            let watcher = self.create_watcher();
            if let Err(error) = &watcher {
                print_stderr!("note: files will not reload: {error}");
            }
            // The first check finds changes that were made before the watcher existed.
            let mut requests = std::iter::once(Request::CheckFiles).chain(requests);
            match requests
                .find(|request| !matches!(request, Request::CheckFiles) || self.have_files_changed())
            {
                None | Some(Request::Stop) => return,
                Some(Request::Open(source)) => self.load_document(source, true),
                Some(Request::Watch(source)) => self.load_document(source, false),
                Some(Request::CheckFiles) => {
                    self.wait_until_files_are_stable();
                    self.load_document(self.watched_scene.clone(), false);
                }
            }
        }
    }

    fn read_fingerprints(&self) -> Vec<FileFingerprint> {
        self.watched_files.keys().map(Source::fingerprint).collect()
    }

    fn have_files_changed(&self) -> bool {
        self.watched_files.values().ne(&self.read_fingerprints())
    }

    fn wait_until_files_are_stable(&self) {
        loop {
            let fingerprints = self.read_fingerprints();
            std::thread::sleep(DEBOUNCE_INTERVAL);
            if fingerprints == self.read_fingerprints() {
                return;
            }
        }
    }

    fn load_document(&mut self, source: Source, was_requested: bool) {
        let document = Document::read(&mut self.loader, source.clone());
        if !was_requested {
            let report = document.as_ref().map_or(self.loader.report(), |document| &document.report);
            self.watched_files = report.files.clone();
            self.watched_scene = source.clone();
        }
        if self.results.send(LoadResult { source, was_requested, document }).is_ok() {
            (self.waker)();
        }
    }

    /// It watches directories, because many editors save by renaming a new file over the old one.
    fn create_watcher(&self) -> notify::Result<RecommendedWatcher> {
        let requests = self.requests.clone();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = requests.send(Request::CheckFiles);
            }
        })?;
        let mut directories = BTreeSet::new();
        for source in self.watched_files.keys().flat_map(|source| [source.clone(), source.canonical()]) {
            if let Some(Ok(path)) = source.path().map(std::path::absolute)
                && let Some(directory) = path.ancestors().skip(1).find(|directory| directory.is_dir())
            {
                directories.insert(directory.to_owned());
            }
        }
        for directory in &directories {
            watcher.watch(directory, RecursiveMode::NonRecursive)?;
        }
        Ok(watcher)
    }
}
