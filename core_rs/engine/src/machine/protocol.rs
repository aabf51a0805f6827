//! What goes into a machine and what comes out.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::gates::{Gate, Health};
use crate::journal::{
    Breakpoints, Effect, Failure, Gave, Inheritance, Limits, Outcome, Pinned, Receipt, Record, StepKey,
};
use crate::value::{Millis, Shared};

/// A live step's number in one machine. Unlike its key, it is never stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StepId(pub u64);

/// An input about a step that is no longer live is ignored, so late news needs no care.
#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Input {
    Start(Box<Start>),
    /// After [`super::Machine::replay`]: starts each unfinished step again.
    Resume,
    /// A step wants these effects, in parallel, and waits for all of them.
    Request {
        step: StepId,
        effects: Vec<Wanted>,
        #[serde(flatten)]
        manner: Manner,
    },
    /// The answers to [`Command::Admit`].
    Admitted {
        step: StepId,
        position: usize,
    },
    Refused {
        step: StepId,
        position: usize,
        closed_for: Millis,
    },
    Performed {
        step: StepId,
        position: usize,
        value: Shared,
        #[serde(default)]
        receipt: Receipt,
    },
    NotPerformed {
        step: StepId,
        position: usize,
        error: Failure,
        #[serde(flatten)]
        setback: Setback,
    },
    /// Whoever made the attempt is gone, and nothing more will be heard of it.
    Lost {
        step: StepId,
        position: usize,
    },
    Finish {
        step: StepId,
        #[serde(flatten)]
        gave: Gave,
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
    /// Ends one execution of a team from outside, as when another run has taken over its work.
    Withdraw {
        scope: String,
        outcome: Outcome,
    },
    /// Steps that are running finish, and each next one is held before it starts.
    Pause,
    Proceed,
    /// Lets the oldest held step run, and stays paused.
    SingleStep,
    /// A step of one of these nodes pauses the run.
    Breakpoints {
        at: Breakpoints,
    },
    /// Time has passed: see [`super::Machine::deadline`].
    Tick,
}

impl Input {
    /// The input in a message from outside the run, which may only decide, steer or cancel.
    pub fn from_message(json: &[u8]) -> Option<Self> {
        let input = serde_json::from_slice(json).ok()?;
        let steers = matches!(
            input,
            Self::Tick | Self::Pause | Self::Proceed | Self::SingleStep | Self::Breakpoints { .. }
        );
        (steers || matches!(input, Self::Decide { .. } | Self::Cancel)).then_some(input)
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Start {
    pub team: Arc<str>,
    pub input: Shared,
    pub about: Shared,
    pub limits: Limits,
    pub breakpoints: Breakpoints,
    pub inheritance: Option<Inheritance>,
    pub pinned: Pinned,
    /// Why the run cannot be carried out here. It is recorded, and fails before its first step.
    pub refusal: Option<Failure>,
}

/// All but the effect may differ on resume.
#[derive(Debug, Clone, Deserialize)]
pub struct Wanted {
    pub effect: Effect,
    /// What the log says the step is doing.
    #[serde(default)]
    pub label: String,
    #[serde(default)]
    pub basis: String,
    /// The ways to have it performed. Each is the fallback of the one before.
    #[serde(default)]
    pub ways: Vec<Way>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Way {
    /// For the handler, and for the log.
    pub name: Option<Arc<str>>,
    pub gate: Option<Gate>,
    /// Given if an attempt counts against the run's budget.
    pub meter: Option<Meter>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Meter {
    /// Upper bounds. The handler is told if it must keep to less output.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Of a million tokens in, and out.
    pub prices: Option<(f64, f64)>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manner {
    /// How many of the calls may run at a time.
    pub at_once: Option<usize>,
    /// The first effect that fails is the step's failure, and the others are stopped.
    pub all_or_nothing: bool,
}

/// What is known of a failed attempt.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Setback {
    /// Given if a later attempt may succeed: the least wait, which is usually 0.
    pub retry: Option<Millis>,
    /// The endpoint is out of order, not merely busy or displeased with the request.
    pub down: bool,
    /// No work was begun, so no tokens are charged.
    pub free: bool,
    /// What was asked may have been done all the same.
    pub in_doubt: bool,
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
    /// A finished step is live again, until it is aborted, for the `Perform` of what it deferred.
    Conclude {
        step: StepId,
        key: StepKey,
        team: Arc<str>,
        node: Arc<str>,
    },
    /// What this step deferred will never be done. A crash may lose the news.
    Lapsed {
        key: StepKey,
    },
    Perform {
        step: StepId,
        position: usize,
        handler: Arc<str>,
        request: Shared,
        way: Option<Arc<str>>,
        /// The most tokens that the budget allows the reply.
        allowance: Option<u64>,
    },
    /// These two are for [`crate::gates::Gates`]. Each `Admit` that is not refused has its `Leave`.
    Admit {
        step: StepId,
        position: usize,
        gate: Gate,
    },
    Leave {
        step: StepId,
        position: usize,
        health: Health,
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
    /// The run can go no further until a person answers or releases it.
    Waiting,
    Ended,
}

/// All that a step may read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Given {
    pub input: Shared,
    /// The title of each value's source. If there are several, `input` is their list.
    pub sources: Vec<Arc<str>>,
    /// Null unless the step's templates read it.
    pub request: Shared,
    /// Those that the step's templates name, if they exist.
    pub results: BTreeMap<Arc<str>, Shared>,
    pub details: BTreeMap<Arc<str>, Shared>,
    /// A loop edge from its node has used up its rounds.
    pub last_round: bool,
    /// The scope of the execution of its team, which an attached node shares with its caller.
    pub execution: Arc<str>,
}

/// The records must reach the journal before any of the commands is carried out.
#[derive(Debug, Default)]
pub struct Output {
    pub records: Vec<Record>,
    pub commands: Vec<Command>,
    /// The records must reach the disk itself first: they hold an intent to change the world, or a decision.
    pub sync: bool,
    /// They hold such an intent, so a journal that loses them could have the change made twice.
    pub acts: bool,
}
