//! All that each step was given, asked for and got. It is read from the journal when somebody looks, so that
//! a live run need not hold every prompt.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use crate::journal::{Effect, Entry, Failure, Gave, Outcome, Place, REUSED, Receipt, Record, StepKey};
use crate::value::{Millis, Shared};

#[derive(Default)]
pub struct Details {
    steps: HashMap<StepKey, StepDetail>,
    /// By id, until they are decided.
    asked: HashMap<String, (Shared, Millis)>,
    decisions: Vec<Decision>,
}

#[derive(Debug, Serialize)]
pub struct StepDetail {
    #[serde(flatten)]
    pub place: Place,
    pub input: Shared,
    pub gave: Option<Gave>,
    pub error: Option<Failure>,
    pub warnings: Vec<String>,
    /// A step that it called has the effect's place in this list in its key, after the `#`.
    pub effects: Vec<EffectDetail>,
}

#[derive(Debug, Serialize)]
pub struct EffectDetail {
    pub label: String,
    pub effect: Effect,
    pub requested: Millis,
    /// When each attempt began.
    pub attempts: Vec<Millis>,
    pub setbacks: Vec<Setback>,
    pub ended: Option<Millis>,
    pub outcome: Option<Outcome>,
    pub receipt: Receipt,
    /// A fork took the outcome over from the run before it.
    pub reused: bool,
}

/// A failed attempt that another followed.
#[derive(Debug, Serialize)]
pub struct Setback {
    pub at: Millis,
    pub error: Failure,
    /// What took over, unless the same was tried again.
    pub fallback: Option<Arc<str>>,
}

#[derive(Debug, Serialize)]
pub struct Decision {
    #[serde(flatten)]
    pub place: Place,
    pub id: String,
    pub question: Shared,
    pub asked: Millis,
    pub answer: Shared,
    pub by: String,
    pub at: Millis,
}

impl Details {
    pub fn step(&self, key: &str) -> Option<&StepDetail> {
        self.steps.get(key)
    }

    /// Oldest first.
    pub fn decisions(&self) -> &[Decision] {
        &self.decisions
    }

    pub fn apply(&mut self, entry: Entry) {
        for record in entry.records {
            self.fold(record, entry.at);
        }
    }

    /// A record of a step that never started is passed over.
    fn fold(&mut self, record: Record, at: Millis) -> Option<()> {
        match record {
            Record::StepStarted { place, input, .. } => {
                let (warnings, effects) = Default::default();
                let step = StepDetail { place, input, gave: None, error: None, warnings, effects };
                self.steps.insert(step.place.step.clone(), step);
            }
            Record::StepFinished { step, gave } => self.steps.get_mut(&step)?.gave = Some(gave),
            Record::StepFailed { step, error } => self.steps.get_mut(&step)?.error = Some(error),
            Record::Warned { step, text } => self.steps.get_mut(&step)?.warnings.push(text),
            Record::EffectRequested { step, label, effect, .. } => {
                self.steps.get_mut(&step)?.effects.push(EffectDetail {
                    label,
                    effect,
                    requested: at,
                    attempts: Vec::new(),
                    setbacks: Vec::new(),
                    ended: None,
                    outcome: None,
                    receipt: Receipt::default(),
                    reused: false,
                })
            }
            Record::AttemptStarted { step, position, .. } => self.effect(&step, position)?.attempts.push(at),
            Record::AttemptFailed { step, position, error, .. } => {
                self.effect(&step, position)?.setbacks.push(Setback { at, error, fallback: None })
            }
            Record::FellBack { step, position, error, to } => {
                self.effect(&step, position)?.setbacks.push(Setback { at, error, fallback: Some(to) })
            }
            Record::EffectFinished { step, position, outcome, receipt } => {
                let effect = self.effect(&step, position)?;
                effect.reused = receipt.note.as_deref() == Some(REUSED);
                (effect.ended, effect.outcome, effect.receipt) = (Some(at), Some(outcome), receipt);
            }
            Record::Asked { id, question, .. } => drop(self.asked.insert(id, (question, at))),
            Record::Decided { step, id, answer, by } => {
                let (question, asked) = self.asked.remove(&id)?;
                let place = self.steps.get(&step)?.place.clone();
                self.decisions.push(Decision { place, id, question, asked, answer, by, at });
            }
            _ => {}
        }
        Some(())
    }

    fn effect(&mut self, step: &str, position: usize) -> Option<&mut EffectDetail> {
        self.steps.get_mut(step)?.effects.get_mut(position)
    }
}
