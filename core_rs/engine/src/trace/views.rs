//! What a reader pulls from a trace: the run as a whole, and each step.

use std::sync::Arc;

use serde::Serialize;

use super::OpenAsks;
use crate::journal::{Failure, Place, Receipt, Usage};
use crate::value::{Millis, Shared};

#[derive(Debug, Clone, Default, Serialize)]
pub struct Summary {
    /// Grows with every change.
    pub version: u64,
    pub status: Status,
    pub started: Millis,
    pub updated: Millis,
    pub team: Option<Arc<str>>,
    pub about: Shared,
    /// The start of the input.
    pub question: String,
    pub output: Shared,
    pub note: Option<String>,
    pub error: Option<Failure>,
    pub asks: OpenAsks,
    /// `None` until a server reports some.
    pub usage: Option<Usage>,
    pub cost: Cost,
    /// How long work stands. Like a streaming reply, it is never journaled.
    pub progress: Option<String>,
    pub warnings: Vec<String>,
    pub log_lines: usize,
}

/// `None` once any call's cost is unknown, since a part of the sum would pass for the whole.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Cost(pub Option<f64>);

impl Default for Cost {
    fn default() -> Self {
        Self(Some(0.0))
    }
}

impl Cost {
    pub(super) fn add(&mut self, receipt: &Receipt) {
        let free = !receipt.unpriced && receipt.usage.is_none();
        let more = receipt.cost.or(free.then_some(0.0));
        // Rounded to billionths, so that 0.1 and 0.2 make 0.3.
        self.0 = self.0.zip(more).map(|(sum, more)| ((sum + more) * 1e9).round() / 1e9);
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Running,
    Waiting,
    Paused,
    Completed,
    Failed,
    Cancelled,
}

#[derive(Debug, Clone, Serialize)]
pub struct StepView {
    #[serde(flatten)]
    pub place: Place,
    pub state: StepState,
    pub started: Millis,
    pub ended: Option<Millis>,
    /// The edges that brought its input.
    pub edges: Vec<usize>,
    /// The reply that is streaming in, and in the end the start of the result or the error.
    pub text: String,
    pub thought: String,
    pub usage: Option<Usage>,
    pub cost: Cost,
    /// Attempts that failed and were made again, or given to a fallback.
    pub retries: u32,
    /// It gave a result that was set beforehand, and did not run.
    pub pinned: bool,
    /// Its latest question has fields, and is not one to approve.
    #[serde(skip)]
    pub(super) wants_answer: bool,
    #[serde(skip)]
    pub(super) version: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    Running,
    Waiting,
    Paused,
    Done,
    Failed,
    Skipped,
    Cancelled,
}
