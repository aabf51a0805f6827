//! Works out from a journal what a fork of its run can reuse.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::Deserialize;

use super::{Effect, Entry, Gave, Inheritance, Kept, Outcome, Record, StepKey};
use crate::value::Shared;

#[derive(Debug, Default, Deserialize)]
pub struct Fork {
    /// Steps that do their work anew, with all that they call.
    pub again: Vec<StepKey>,
    pub pins: Vec<Pin>,
}

/// A value to take a step's place. `port` serves if the step never finished by one.
#[derive(Debug, Deserialize)]
pub struct Pin {
    pub step: StepKey,
    pub value: Shared,
    pub port: Arc<str>,
}

struct Seen {
    kept: Kept,
    role: Role,
    /// An attempt began, and nothing more was heard of it.
    unsettled: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Reads,
    Changes,
    Waits,
    /// A call is not reused itself, but its steps' effects are.
    Calls,
}

impl Inheritance {
    /// The first unused effect of a step that asked for the same thing.
    pub fn take(&mut self, step: &str, hash: &str, basis: &str) -> Option<Kept> {
        let kept = self.effects.get_mut(step)?;
        Some(kept.remove(kept.iter().position(|one| one.hash == hash && one.basis == basis)?))
    }

    fn forget(&mut self, step: &str) {
        self.effects.remove(step);
        self.pins.remove(step);
        for inner in [format!("{step}#"), format!("{step}!")] {
            let keys = self.effects.range(StepKey::from(inner.as_str())..).map(|(key, _)| key.clone());
            for key in keys.take_while(|key| key.starts_with(&inner)).collect::<Vec<_>>() {
                self.effects.remove(&key);
            }
            self.pins.retain(|key, _| !key.starts_with(&inner));
        }
    }
}

impl Fork {
    /// Failures are never reused, nor is the work of a step that was undone.
    pub fn inheritance(self, entries: &[Entry]) -> Inheritance {
        // What the run inherited itself and never got to is passed on.
        let mut passed_on = Inheritance::default();
        let mut seen: HashMap<&StepKey, BTreeMap<usize, Seen>> = HashMap::new();
        let (mut finished, mut undone) = (HashMap::new(), Vec::new());
        for record in entries.iter().flat_map(|entry| &entry.records) {
            let mut change = |step, position, change: &dyn Fn(&mut Seen)| {
                seen.get_mut(step).and_then(|effects| effects.get_mut(position)).map(change);
            };
            match record {
                Record::Inherited { inheritance } => passed_on = inheritance.clone(),
                Record::EffectRequested { step, position, hash, basis, effect, .. } => {
                    let role = match effect {
                        Effect::Perform { changes_world: false, .. } => Role::Reads,
                        Effect::Perform { changes_world: true, .. } => Role::Changes,
                        Effect::Ask { .. } | Effect::Wait { .. } => Role::Waits,
                        Effect::Call { .. } | Effect::CallMember { .. } => Role::Calls,
                        Effect::Note { .. } | Effect::Remember { .. } | Effect::Recall { .. } => continue,
                    };
                    let unsettled = passed_on.take(step, hash, basis).is_some();
                    let kept = Kept { hash: hash.clone(), basis: basis.clone(), outcome: None };
                    seen.entry(step).or_default().insert(*position, Seen { kept, role, unsettled });
                }
                Record::AttemptStarted { step, position, .. } => {
                    change(step, position, &|one| one.unsettled = true)
                }
                Record::AttemptFailed { step, position, .. } => {
                    change(step, position, &|one| one.unsettled = false)
                }
                Record::EffectFinished { step, position, outcome, .. } => change(step, position, &|one| {
                    one.unsettled = false;
                    one.kept.outcome = matches!(outcome, Outcome::Value { .. }).then(|| outcome.clone());
                }),
                // A step that had all it asked for and still failed could not use the last reply.
                Record::StepFailed { step, .. } => {
                    if let Some(effects) = seen.get_mut(step)
                        && effects.values().all(|one| one.kept.outcome.is_some())
                        && let Some(last) = effects.last_entry().filter(|last| last.get().role == Role::Reads)
                    {
                        last.remove();
                    }
                }
                Record::StepFinished { step, gave } => drop(finished.insert(step, gave)),
                Record::StepUndone { step } => undone.push(step),
                _ => {}
            }
        }

        let mut inheritance = passed_on;
        for (step, effects) in seen {
            let worth_keeping = |one: &Seen| match one.role {
                Role::Calls => false,
                Role::Changes => one.kept.outcome.is_some() || one.unsettled,
                Role::Reads | Role::Waits => one.kept.outcome.is_some(),
            };
            let kept = effects.into_values().filter(worth_keeping).map(|one| one.kept);
            inheritance.effects.entry(step.clone()).or_default().splice(..0, kept);
        }
        undone.into_iter().chain(&self.again).for_each(|step| inheritance.forget(step));
        inheritance.effects.retain(|_, kept| !kept.is_empty());
        for Pin { step, value, port } in self.pins {
            let gave = match finished.get(&step) {
                Some(&before) => Gave { value, ..before.clone() },
                None => Gave::new(&port, value),
            };
            inheritance.pins.insert(step, gave);
        }
        inheritance
    }
}
