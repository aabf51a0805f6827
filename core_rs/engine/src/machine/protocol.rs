//! What goes into a machine and what comes out.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::journal::{Effect, Failure, Outcome, Receipt, Record, StepKey};
use crate::value::{Millis, Shared};

/// A live step's number in one machine. Unlike its key, it is never stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StepId(pub u64);

/// An input about a step that is no longer live is ignored, so late news needs no care.
#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Input {
    Start {
        team: Arc<str>,
        input: Shared,
        about: Shared,
    },
    /// After [`super::Machine::replay`]: starts each unfinished step again.
    Resume,
    /// A step wants these effects, in parallel, and waits for all of them.
    Request {
        step: StepId,
        effects: Vec<Wanted>,
    },
    Performed {
        step: StepId,
        position: usize,
        value: Shared,
        #[serde(default)]
        receipt: Receipt,
    },
    /// `retry` is given if a later attempt may succeed: the least wait, which is usually 0.
    NotPerformed {
        step: StepId,
        position: usize,
        error: Failure,
        retry: Option<Millis>,
    },
    Finish {
        step: StepId,
        port: Arc<str>,
        value: Shared,
    },
    Skip {
        step: StepId,
    },
    Fail {
        step: StepId,
        error: Failure,
    },
    Decide {
        id: String,
        answer: Shared,
        #[serde(default)]
        by: String,
    },
    Cancel,
    /// Time has passed: see [`super::Machine::deadline`].
    Tick,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Wanted {
    /// What the log says the step is doing. Unlike the effect, it may differ on resume.
    #[serde(default)]
    pub label: String,
    pub effect: Effect,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Command {
    Run {
        step: StepId,
        key: StepKey,
        team: Arc<str>,
        node: Arc<str>,
        #[serde(flatten)]
        given: Given,
    },
    Perform {
        step: StepId,
        position: usize,
        handler: Arc<str>,
        request: Shared,
    },
    /// The outcomes of a step's last request, in its order.
    Deliver {
        step: StepId,
        outcomes: Vec<Outcome>,
    },
    /// Stops a step and whatever is being performed for it.
    Abort {
        step: StepId,
    },
    /// The run can go no further without a person.
    Waiting,
    Ended,
}

/// All that a step may read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Given {
    pub input: Shared,
    /// The title of each value's source. If there are several, `input` is their list.
    pub sources: Vec<Arc<str>>,
    /// Null unless the step's templates read it.
    pub request: Shared,
    /// Those that the step's templates name, if they exist.
    pub results: BTreeMap<Arc<str>, Shared>,
}

/// The records must reach the journal before any of the commands is carried out.
#[derive(Debug, Default)]
pub struct Output {
    pub records: Vec<Record>,
    pub commands: Vec<Command>,
    /// The records must reach the disk itself first: they hold an intent to change the world, or a decision.
    pub sync: bool,
}
