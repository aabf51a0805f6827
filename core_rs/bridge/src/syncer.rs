//! Syncs journals in groups, on a thread of its own, so that no step waits for the disk without need.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread::{self, JoinHandle};

use crate::store::JournalFile;

pub struct Syncer {
    queue: Sender<Arc<JournalFile>>,
    thread: JoinHandle<()>,
}

impl Syncer {
    pub fn start() -> std::io::Result<Self> {
        let (queue, files) = channel::<Arc<JournalFile>>();
        // A failure is kept by the file, and stops the run at its next write.
        let work = move || files.iter().for_each(|file| drop(file.sync()));
        Ok(Self { queue, thread: thread::Builder::new().name("studio-syncer".into()).spawn(work)? })
    }

    pub fn sync_soon(&self, file: Arc<JournalFile>) {
        let _ = self.queue.send(file);
    }

    pub fn finish(self) {
        drop(self.queue);
        let _ = self.thread.join();
    }
}
