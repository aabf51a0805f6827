//! Decisions, cancels and pauses that other processes leave for a run's owner.
//!
//! A message is a file named `RUN.ANYTHING.json` that holds one input. All runs share the folder, so that
//! one look serves any number of them.

use std::fs;
use std::path::{Path, PathBuf};

use studio_engine::machine::Input;

/// Windows' ERROR_SHARING_VIOLATION and ERROR_LOCK_VIOLATION.
const IN_USE: [i32; 2] = [32, 33];

/// The messages with their runs' ids, oldest first.
pub fn list(folder: &Path) -> Vec<(String, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut messages: Vec<_> = entries
        .filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            Some((name.strip_suffix(".json")?.split_once('.')?.0.to_owned(), entry.path()))
        })
        .collect();
    messages.sort();
    messages
}

/// What came too late for runs that have ended.
pub fn discard(folder: &Path, runs: &[String]) {
    if !runs.is_empty() {
        let late = list(folder).into_iter().filter(|(run, _)| runs.contains(run));
        late.for_each(|(_, path)| drop(fs::remove_file(path)));
    }
}

/// `None` while another program keeps readers out, as a virus scanner on Windows may with a new file.
/// Whatever else cannot be used counts as a tick, so that it is cleared away.
pub fn read(path: &Path) -> Option<Input> {
    match fs::read(path) {
        Err(error) if cfg!(windows) && error.raw_os_error().is_some_and(|code| IN_USE.contains(&code)) => {
            None
        }
        bytes => Some(bytes.ok().and_then(|bytes| Input::from_message(&bytes)).unwrap_or(Input::Tick)),
    }
}
