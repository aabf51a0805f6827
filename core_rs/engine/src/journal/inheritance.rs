//! What a fork takes over from the run before it. This is a stored format, like the record that holds it.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Gave, Outcome, StepKey, is_default};

pub type Pinned = BTreeMap<Arc<str>, BTreeMap<Arc<str>, Gave>>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Inheritance {
    /// For each step, in the order in which it asked for them.
    pub effects: BTreeMap<StepKey, VecDeque<Kept>>,
    /// Steps that give this instead of running.
    pub pins: BTreeMap<StepKey, Gave>,
    /// For each team, the nodes that do so in every round and call. Each run is told its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pinned: Pinned,
    /// For each step that ran on the first value, the node that gave it. Reused effects take no time, so a
    /// race that was run again would go to whichever arm is shortest.
    #[serde(default, skip_serializing_if = "is_default")]
    pub winners: BTreeMap<StepKey, Arc<str>>,
    /// Steps that do their work anew, and so borrow from no other.
    #[serde(default, skip_serializing_if = "is_default")]
    pub anew: BTreeSet<StepKey>,
    /// For each path of nodes and each request, the steps that may still have it. Made when first needed.
    #[serde(skip)]
    pub(super) lenders: Option<HashMap<(String, String), VecDeque<StepKey>>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    pub hash: String,
    pub basis: String,
    /// `None` for a change to the world that may or may not have happened.
    pub outcome: Option<Outcome>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub changes_world: bool,
}

impl Inheritance {
    /// The first unused effect of a step that asked for the same thing; or else of the same node in another
    /// item, call or round, so that a list which gains an item does not repeat the work of those behind it.
    pub fn take(&mut self, step: &str, hash: &str, basis: &str) -> Option<Kept> {
        let Self { effects, lenders, anew, .. } = self;
        let take_from = |effects: &mut BTreeMap<StepKey, VecDeque<Kept>>, step: &str| {
            let kept = effects.get_mut(step)?;
            kept.remove(kept.iter().position(|one| one.hash == hash && one.basis == basis)?)
        };
        let own = take_from(effects, step);
        let mut within = step.match_indices(['#', '!']).map(|(at, _)| &step[..at]).chain([step]);
        if own.is_some() || effects.is_empty() || within.any(|key| anew.contains(key)) {
            return own;
        }
        let lenders = lenders.get_or_insert_with(|| {
            let mut lenders: HashMap<_, VecDeque<_>> = HashMap::new();
            for (step, kept) in
                effects.iter().flat_map(|(step, kept)| kept.iter().map(move |one| (step, one)))
            {
                lenders
                    .entry((path_of(step), format!("{}{}", kept.hash, kept.basis)))
                    .or_default()
                    .push_back(step.clone());
            }
            lenders
        });
        let steps = lenders.get_mut(&(path_of(step), format!("{hash}{basis}")))?;
        std::iter::from_fn(|| steps.pop_front()).find_map(|lender| take_from(effects, &lender))
    }

    /// Drops a step's work, with that of all that it called and of its undo.
    pub(super) fn forget(&mut self, step: &str) {
        forget(&mut self.effects, step);
        forget(&mut self.pins, step);
    }
}

/// A step's key without its rounds and positions.
fn path_of(step: &str) -> String {
    let node = |part: &str| {
        let id = part.split(['@', '#', '!']).next().unwrap_or_default();
        format!("{id}{}/", if part.contains('!') { "!" } else { "" })
    };
    step.split('/').map(node).collect()
}

fn forget<T>(by_step: &mut BTreeMap<StepKey, T>, step: &str) {
    by_step.remove(step);
    for key in [below(by_step, step, '#'), below(by_step, step, '!')].concat() {
        by_step.remove(&key);
    }
}

/// The keys of the steps that a step called (`#`), or that undid it (`!`).
pub(super) fn below<T>(by_step: &BTreeMap<StepKey, T>, step: &str, mark: char) -> Vec<StepKey> {
    let scope = StepKey::from(format!("{step}{mark}"));
    by_step
        .range(scope.clone()..)
        .map(|(key, _)| key.clone())
        .take_while(|key| key.starts_with(&*scope))
        .collect()
}
