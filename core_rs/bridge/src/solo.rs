//! A run that Python drives itself, with the time and the seed that it is told.

use std::sync::Mutex;

use pyo3::prelude::*;
use studio_engine::journal::Ending;
use studio_engine::machine::Input;
use studio_engine::solo;
use studio_engine::value::{Millis, to_json};

use crate::{JournalError, Plan, lock, parse};

#[pyclass(frozen, module = "studio._core")]
pub struct Solo(Mutex<solo::Solo>);

/// Long work lets go of the GIL, because other threads have heartbeats to send.
#[pymethods]
impl Solo {
    #[new]
    fn new(py: Python<'_>, plan: &Plan, seed: u64, journal: &[u8], starts: &[u8]) -> PyResult<Self> {
        let starts = parse(starts)?;
        let solo = py.detach(|| solo::Solo::new(plan.0.clone(), seed, journal, starts));
        Ok(Self(Mutex::new(solo.map_err(JournalError::new_err)?)))
    }

    fn feed(&self, py: Python<'_>, input: &[u8], now: Millis) -> PyResult<()> {
        let feed = || parse(input).map(|input| lock(&self.0).feed(input, now));
        if input.len() < 1 << 16 { feed() } else { py.detach(feed) }
    }

    fn hear(&self, message: &[u8], now: Millis) {
        lock(&self.0).feed(Input::from_message(message).unwrap_or(Input::Tick), now);
    }

    fn commands(&self, now: Millis, room: usize) -> Vec<u8> {
        to_json(&lock(&self.0).commands(now, room))
    }

    fn lines(&self) -> Vec<u8> {
        lock(&self.0).lines()
    }

    fn deadline(&self) -> Option<Millis> {
        lock(&self.0).deadline()
    }

    fn attempts(&self) -> usize {
        lock(&self.0).attempts()
    }

    fn is_timed(&self) -> bool {
        lock(&self.0).is_timed()
    }

    fn starts(&self, now: Millis) -> Vec<u8> {
        to_json(&lock(&self.0).starts(now))
    }

    fn ending(&self) -> Option<(&'static str, String)> {
        lock(&self.0).ending().map(|ending| match ending {
            Ending::Completed { .. } => ("completed", String::new()),
            Ending::Failed { error } => ("failed", error.code.clone()),
            Ending::Cancelled => ("cancelled", String::new()),
        })
    }
}
