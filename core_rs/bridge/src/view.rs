//! A run's trace as Python pulls it: live from the dispatcher, or played back from its journal.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use studio_engine::journal::{Decoder, Entry};
use studio_engine::trace::{self, Channel};
use studio_engine::value::to_json;

use crate::{JournalError, lock, parse, run, store};

#[pyclass(frozen, module = "studio._core")]
pub struct Trace {
    trace: Arc<Mutex<trace::Trace>>,
    playback: Option<(PathBuf, Mutex<Decoder>)>,
}

impl Trace {
    pub fn live(trace: Arc<Mutex<trace::Trace>>) -> Self {
        Self { trace, playback: None }
    }
}

#[pymethods]
impl Trace {
    #[new]
    #[pyo3(signature = (folder, *, skim = false))]
    fn new(folder: PathBuf, skim: bool) -> Self {
        let decoder = if skim { Decoder::skimming() } else { Decoder::default() };
        Self { trace: Arc::default(), playback: Some((folder, Mutex::new(decoder))) }
    }

    fn refresh(&self, py: Python<'_>) -> PyResult<()> {
        let Some((folder, decoder)) = &self.playback else { return Ok(()) };
        py.detach(|| read_on(folder, decoder, |entry| lock(&self.trace).apply(&entry)))
    }

    fn version(&self) -> u64 {
        lock(&self.trace).summary().version
    }

    fn summary(&self) -> Vec<u8> {
        to_json(lock(&self.trace).summary())
    }

    fn input(&self) -> Vec<u8> {
        to_json(lock(&self.trace).input())
    }

    fn steps(&self, since: u64) -> Vec<u8> {
        to_json(&lock(&self.trace).steps_since(since).collect::<Vec<_>>())
    }

    fn log(&self, start: usize, count: usize) -> Vec<u8> {
        let trace = lock(&self.trace);
        let rest = trace.log().get(start..).unwrap_or_default();
        to_json(&&rest[..count.min(rest.len())])
    }

    fn find(&self, py: Python<'_>, filter: &[u8], start: usize) -> PyResult<Vec<usize>> {
        let filter = parse(filter)?;
        Ok(py.detach(|| lock(&self.trace).find(&filter, start)))
    }

    fn events(&self, name: &str) -> Vec<u8> {
        let trace = lock(&self.trace);
        to_json(&trace.log().iter().filter(|line| line.event.as_deref() == Some(name)).collect::<Vec<_>>())
    }

    fn progress(&self, text: &str) {
        lock(&self.trace).progress(text);
    }

    fn decider(&self, id: &str) -> Option<String> {
        lock(&self.trace).decider(id).map(str::to_owned)
    }

    #[pyo3(signature = (step, piece, *, thought))]
    fn stream(&self, step: &str, piece: &str, thought: bool) {
        lock(&self.trace).stream(step, if thought { Channel::Thought } else { Channel::Text }, piece);
    }
}

#[pyclass(frozen, module = "studio._core")]
pub struct Details {
    details: Mutex<trace::Details>,
    folder: PathBuf,
    decoder: Mutex<Decoder>,
}

#[pymethods]
impl Details {
    #[new]
    fn new(folder: PathBuf) -> Self {
        Self { details: Mutex::default(), folder, decoder: Mutex::default() }
    }

    fn refresh(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| read_on(&self.folder, &self.decoder, |entry| lock(&self.details).apply(entry)))
    }

    fn step(&self, key: &str) -> Vec<u8> {
        to_json(&lock(&self.details).step(key))
    }

    fn decisions(&self) -> Vec<u8> {
        to_json(&lock(&self.details).decisions())
    }
}

/// What can be read of a damaged journal is still applied.
fn read_on(folder: &Path, decoder: &Mutex<Decoder>, apply: impl FnMut(Entry)) -> PyResult<()> {
    let (mut decoder, mut entries) = (lock(decoder), Vec::new());
    let bytes =
        store::read_from(folder, decoder.offset).map_err(run::cannot_read).map_err(JournalError::new_err)?;
    let read = decoder.decode(&bytes, &mut entries);
    entries.into_iter().for_each(apply);
    read.map_err(|why| JournalError::new_err(why.to_string()))
}
