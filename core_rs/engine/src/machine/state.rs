//! Everything that a machine knows about its run.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::protocol::{Given, StepId};
use crate::journal::{Effect, Outcome, StepKey};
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
    pub(super) asks: BTreeMap<String, EffectId>,
    pub(super) timers: BTreeSet<(Millis, EffectId)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    #[default]
    New,
    Running,
    Waiting,
    Ended,
}

/// One execution of a team. A loop has one live round at a time, so its rounds reuse these slots.
#[derive(Serialize, Deserialize)]
pub struct Frame {
    pub team: TeamIx,
    /// What the keys of its steps start with.
    pub scope: String,
    pub caller: Option<EffectId>,
    pub request: Shared,
    pub nodes: Vec<NodeRun>,
    pub edges: Vec<EdgeRun>,
    pub loops: Vec<LoopRun>,
    /// Of the nodes and loops that lie in no loop.
    pub unsettled: usize,
    pub arrivals: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum NodeRun {
    Pending(Awaited),
    Running(StepId),
    Finished {
        port: Arc<str>,
        value: Shared,
    },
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
    pub round_before: BTreeMap<NodeIx, Shared>,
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
    /// The positions it is waiting for, and how many of them are unfinished. `None` while its code runs.
    pub awaiting: Option<(Range<usize>, usize)>,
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
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Progress {
    Due,
    InFlight,
    BackingOff {
        until: Millis,
    },
    Calling(FrameId),
    /// Either the effect's own question, or whether to repeat an effect whose outcome is unknown.
    Asking {
        id: String,
    },
    Done(Outcome),
}
