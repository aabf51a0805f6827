//! Everything that a machine knows about its run.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::protocol::{Given, Manner, StepId, Way};
use crate::journal::{Breakpoints, Effect, Failure, Gave, Inheritance, Limits, Outcome, Spend, StepKey};
use crate::plan::{EdgeIx, NodeIx, TeamIx};
use crate::value::{Millis, Shared};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FrameId(pub u64);

/// A step, and a position in the order of its requests.
pub type EffectId = (StepId, usize);

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    pub(super) phase: Phase,
    /// Spreads the retries of different runs apart.
    pub(super) seed: u64,
    pub(super) next_id: u64,
    pub(super) frames: BTreeMap<FrameId, Frame>,
    pub(super) steps: BTreeMap<StepId, Step>,
    /// How many steps will get further without a person.
    pub(super) moving: usize,
    pub(super) asks: BTreeMap<String, EffectId>,
    /// By the wall clock: back-offs, waits and the time limits of questions.
    pub(super) timers: BTreeSet<(Millis, EffectId)>,
    pub(super) root: Option<FrameId>,
    pub(super) limits: Limits,
    pub(super) clocks: Clocks,
    pub(super) purse: Purse,
    pub(super) undoing: Undoing,
    pub(super) steering: Steering,
    pub(super) inheritance: Inheritance,
    pub(super) remembered: BTreeMap<Arc<str>, Shared>,
    /// By scope.
    pub(super) withdrawn: BTreeMap<String, Outcome>,
}

/// Time limits go by the time that the run has worked, which stands still while none of its steps works.
#[derive(Default, Serialize, Deserialize)]
pub struct Clocks {
    pub worked: Millis,
    /// The wall clock when `worked` was last brought up to date.
    pub as_of: Millis,
    /// How many of the steps that no step called are working.
    pub working: usize,
    /// No step stands for the run itself.
    pub due: BTreeSet<(Millis, Option<StepId>)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Clock {
    Ticking { due: Millis },
    Held { left: Millis },
}

#[derive(Default, Serialize, Deserialize)]
pub struct Purse {
    /// Reservations included.
    pub spent: Spend,
    /// How many reservations may yet shrink.
    pub open: usize,
    pub queue: VecDeque<EffectId>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Undoing {
    /// The finished steps that have an undo node. One stays here until that has run.
    pub steps: BTreeMap<StepKey, Undoable>,
    /// The first is the one in hand.
    pub failures: VecDeque<Unwinding>,
    pub busy: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Undoable {
    pub order: u64,
    pub title: Arc<str>,
    pub by: TeamIx,
    pub given: Given,
}

/// A failure that waits for steps to be undone.
#[derive(Serialize, Deserialize)]
pub struct Unwinding {
    pub error: Failure,
    pub of: Failed,
    /// The last to finish comes last.
    pub steps: Vec<StepKey>,
    pub undone: Vec<Arc<str>>,
    pub not_undone: Vec<Arc<str>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Failed {
    Frame(Caller),
    /// One whose failure its team carries on from.
    Node(FrameId, NodeIx),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Caller {
    Run,
    Effect(EffectId),
    Undoing,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Steering {
    pub pausing: bool,
    pub breakpoints: Breakpoints,
    pub held: BTreeSet<StepId>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    #[default]
    New,
    Running,
    Waiting,
    Paused,
    Ended,
}

/// One execution of a team. A loop has one live round at a time, so its rounds reuse these slots.
#[derive(Serialize, Deserialize)]
pub struct Frame {
    pub team: TeamIx,
    /// What the keys of its steps start with.
    pub scope: String,
    pub caller: Caller,
    pub request: Shared,
    /// What its one step gets, if this is the call of an attached node.
    pub handed: Option<Given>,
    pub nodes: Vec<NodeRun>,
    pub edges: Vec<EdgeRun>,
    pub loops: Vec<LoopRun>,
    /// Of the nodes and loops that lie in no loop.
    pub unsettled: usize,
    pub arrivals: u64,
    pub deferred: Vec<Deferred>,
    /// The steps whose deferred work its answer waits for.
    pub concluding: Vec<StepId>,
    /// Why a node gives nothing, in its own words.
    pub reasons: BTreeMap<NodeIx, String>,
}

#[derive(Serialize, Deserialize)]
pub struct Deferred {
    pub key: StepKey,
    pub node: NodeIx,
    /// Among its step's effects.
    pub position: usize,
    pub label: String,
    pub effect: Effect,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum NodeRun {
    Pending(Awaited),
    Running(StepId),
    Finished(Gave),
    /// `error` is what its error port carries, if that is wired.
    Failed {
        error: Option<Shared>,
    },
    Skipped {
        why: Option<String>,
    },
}

/// The state of a pending node's forward edges, kept as counts so that a wide join stays linear.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Awaited {
    pub open: usize,
    pub open_required: usize,
    pub any_value: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum EdgeRun {
    Open,
    /// A loop ran out of rounds, and this replaces what the edge's source gave.
    Overridden(Carried),
    Resolved {
        carried: Carried,
        arrival: u64,
    },
}

/// Not an `Option`, which would be stored alike for no value and for the value null.
#[derive(Clone, Serialize, Deserialize)]
pub enum Carried {
    Value(Shared),
    Skipped,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LoopRun {
    pub round: u32,
    pub unsettled: usize,
    /// What came back along the loop edges to start this round.
    pub entering: Vec<(EdgeIx, Shared)>,
    pub round_before: BTreeMap<NodeIx, Gave>,
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub key: StepKey,
    pub frame: FrameId,
    pub node: NodeIx,
    pub given: Given,
    pub effects: Vec<EffectRun>,
    /// How many effects the step has asked for since it was last started.
    pub requested: usize,
    /// `None` while its code runs.
    pub awaiting: Option<Awaiting>,
    pub clock: Option<Clock>,
    /// The step that called its frame.
    pub caller: Option<StepId>,
    pub activity: Activity,
    /// The last position at which a call has failed, though that may still be waiting for its undo.
    pub failed_call: Option<usize>,
    /// The label and the work.
    pub deferred: Option<(String, Effect)>,
    /// It has finished already, and is back for that work.
    pub concludes: bool,
}

/// What a step is doing, kept as counts so that a wide map stays linear.
#[derive(Default, Serialize, Deserialize)]
pub struct Activity {
    /// Its effects with no outcome yet, and those of them that need neither a person nor another step.
    pub unfinished: usize,
    pub moving: usize,
    /// Its effects and called steps that are working, not waiting or queued.
    pub working: usize,
    /// How the step itself is counted, by its caller and by the run.
    pub works: bool,
    pub moves: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Awaiting {
    pub positions: Range<usize>,
    pub unfinished: usize,
    pub manner: Manner,
    /// How many of its calls are running, and from which position more may be queued.
    pub calling: usize,
    pub next: usize,
    /// The size of the answers so far, if its calls are queued.
    #[serde(default)]
    pub gathered: usize,
}

#[derive(Serialize, Deserialize)]
pub struct EffectRun {
    pub hash: String,
    pub label: String,
    pub attempts: u32,
    pub failures: u32,
    pub progress: Progress,
    /// Dropped once finished: a long conversation need not be held once per turn.
    pub effect: Option<Effect>,
    pub ways: Vec<Way>,
    pub way: usize,
    /// It has a place at a gate, or in the queue for one.
    pub gated: bool,
    pub reserved: Option<Spend>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Progress {
    /// Its next attempt has not been asked for yet.
    Due,
    /// For a gate, or for the budget.
    Queued,
    InFlight,
    Sleeping {
        until: Millis,
    },
    BackingOff {
        until: Millis,
    },
    Calling(FrameId),
    /// Either the effect's own question, or whether to repeat an effect whose outcome is unknown.
    Asking {
        id: String,
        due: Option<Millis>,
    },
    Done(Outcome),
}
