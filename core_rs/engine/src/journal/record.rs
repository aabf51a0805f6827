//! What a journal says. This is a stored format: add to it, and never change what is here.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::value::{Millis, Shared};

pub const FORMAT: u32 = 1;

/// Names a step within its run: its scope, its node and the rounds of the loops around it.
///
/// `review@2#0/writer` is node `writer` in the team that `review`, in round 2, called as its effect 0.
pub type StepKey = Arc<str>;

/// Everything that followed from one input. It is one line, so a crash never leaves half of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Millis,
    pub records: Vec<Record>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record {
    /// `about` belongs to the caller: which project this is, and what it was granted.
    RunStarted {
        format: u32,
        team: Arc<str>,
        input: Shared,
        about: Shared,
    },
    RunResumed,
    /// Nothing can proceed until a person answers.
    RunWaiting,
    RunEnded {
        ending: Ending,
    },
    RoundStarted {
        head: Place,
        round: u32,
    },
    /// `edges` are those that brought the input.
    StepStarted {
        place: Place,
        input: Shared,
        edges: Vec<usize>,
    },
    StepFinished {
        step: StepKey,
        port: Arc<str>,
        value: Shared,
    },
    StepFailed {
        step: StepKey,
        error: Failure,
    },
    StepSkipped {
        place: Place,
    },
    StepCancelled {
        step: StepKey,
    },
    EffectRequested {
        step: StepKey,
        position: usize,
        hash: String,
        label: String,
        effect: Effect,
    },
    AttemptStarted {
        step: StepKey,
        position: usize,
    },
    AttemptFailed {
        step: StepKey,
        position: usize,
        error: Failure,
        retry_at: Millis,
    },
    EffectFinished {
        step: StepKey,
        position: usize,
        outcome: Outcome,
        receipt: Receipt,
    },
    Asked {
        step: StepKey,
        position: usize,
        id: String,
        question: Shared,
    },
    /// `by` is the sender's mark, by which it can tell whether its own answer counted.
    Decided {
        step: StepKey,
        id: String,
        answer: Shared,
        #[serde(default)]
        by: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub step: StepKey,
    pub team: Arc<str>,
    pub node: Arc<str>,
    pub title: Arc<str>,
}

/// Anything that a step asks for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Effect {
    /// Work for one of the performer's handlers.
    Perform { handler: Arc<str>, request: Shared, changes_world: bool },
    /// Runs a team in a child scope.
    Call { team: Arc<str>, input: Shared },
    /// Puts a question to a person.
    Ask { question: Shared },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Outcome {
    Value {
        value: Shared,
    },
    /// A called team's Output was skipped.
    Skipped {
        why: String,
    },
    Failed {
        error: Failure,
    },
}

/// What a handler says about its work, for the trace. No step reads it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thought: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub code: String,
    pub node: Option<Arc<str>>,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Ending {
    /// `note` says why, if Output was skipped.
    Completed {
        output: Shared,
        note: Option<String>,
    },
    Failed {
        error: Failure,
    },
    Cancelled,
}
