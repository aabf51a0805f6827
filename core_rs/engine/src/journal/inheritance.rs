//! What a fork takes over from the run before it. This is a stored format, like the record that holds it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Gave, Outcome, StepKey, is_default};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Inheritance {
    /// For each step, in the order in which it asked for them.
    pub effects: BTreeMap<StepKey, VecDeque<Kept>>,
    /// Steps that give this instead of running.
    pub pins: BTreeMap<StepKey, Gave>,
    /// For each step that ran on the first value, the node that gave it. Reused effects take no time, so a
    /// race that was run again would go to whichever arm is shortest.
    #[serde(default, skip_serializing_if = "is_default")]
    pub winners: BTreeMap<StepKey, Arc<str>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    pub hash: String,
    pub basis: String,
    /// `None` for a change to the world that may or may not have happened.
    pub outcome: Option<Outcome>,
}

impl Inheritance {
    /// The first unused effect of a step that asked for the same thing.
    pub fn take(&mut self, step: &str, hash: &str, basis: &str) -> Option<Kept> {
        let kept = self.effects.get_mut(step)?;
        kept.remove(kept.iter().position(|one| one.hash == hash && one.basis == basis)?)
    }

    /// Drops a step's work, with that of all that it called and of its undo.
    pub(super) fn forget(&mut self, step: &str) {
        forget(&mut self.effects, step);
        forget(&mut self.pins, step);
    }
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
