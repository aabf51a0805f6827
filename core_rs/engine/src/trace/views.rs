//! What a reader pulls from a trace: the run as a whole, and each step.

use std::sync::Arc;

use serde::Serialize;

use super::OpenAsks;
use crate::journal::{Failure, Place, Usage};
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
    pub warnings: Vec<String>,
    pub log_lines: usize,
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
