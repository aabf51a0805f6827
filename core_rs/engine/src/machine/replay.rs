//! Rebuilds a machine from its journal.
//!
//! Only what came from outside is fed back, by step key and in its recorded order, so a race is won by
//! the same step again. What the machine derived is derived anew, and its records are passed over.

use std::collections::HashMap;
use std::fmt;

use super::steps::StepEnd;
use super::{Command, Machine, Phase, StepId, Turn};
use crate::journal::{Entry, Record, StepKey};

/// The journal speaks of a step that this plan does not reach.
#[derive(Debug, PartialEq)]
pub struct Mismatch(pub StepKey);

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Its journal does not fit its project at step '{}'. Start a new run.", self.0)
    }
}

impl Machine {
    /// Runs nothing. Follow it with [`super::Input::Resume`].
    pub fn replay(&mut self, entries: &[Entry]) -> Result<(), Mismatch> {
        let mut started = HashMap::new();
        for entry in entries {
            let mut turn = self.turn(entry.at);
            for record in &entry.records {
                if turn.state.phase == Phase::Ended {
                    return Ok(());
                }
                turn.replay(record.clone(), &started)?;
                turn.do_chores();
                for command in turn.out.commands.drain(..) {
                    if let Command::Run { key, step, .. } = command {
                        started.insert(key, step);
                    }
                }
            }
        }
        Ok(())
    }
}

impl Turn<'_> {
    fn replay(&mut self, record: Record, started: &HashMap<StepKey, StepId>) -> Result<(), Mismatch> {
        let known = |key: StepKey| started.get(&key).copied().ok_or(Mismatch(key));
        // Entries, exits and nodes that were never reached end without having been started.
        let mut end = |key: StepKey, how| started.get(&key).map(|&step| self.end_step(step, how));
        match record {
            Record::StepFinished { step, port, value } => drop(end(step, StepEnd::Finished { port, value })),
            Record::StepSkipped { place } => drop(end(place.step, StepEnd::Skipped)),
            Record::StepFailed { step, error } => self.end_step(known(step)?, StepEnd::Failed(error)),
            Record::RunStarted { team, input, about, .. } => self.start(team, input, about),
            Record::RunEnded { ending } => self.end_run(ending),
            Record::EffectRequested { step, hash, label, effect, .. } => {
                self.add_effect(known(step)?, hash, label, effect)
            }
            Record::AttemptStarted { step, position } => self.attempt((known(step)?, position)),
            Record::AttemptFailed { step, position, error, retry_at } => {
                self.back_off((known(step)?, position), error, retry_at)
            }
            Record::EffectFinished { step, position, outcome, receipt } => {
                let at = (known(step)?, position);
                if self.in_flight(at) {
                    self.settle_effect(at, outcome, receipt);
                }
            }
            Record::Asked { step, position, id, question } => {
                self.ask((known(step)?, position), Some(id), question)
            }
            Record::Decided { id, answer, by, .. } => self.decide(id, answer, by),
            Record::RunResumed
            | Record::RunWaiting
            | Record::RoundStarted { .. }
            | Record::StepStarted { .. }
            | Record::StepCancelled { .. } => {}
        }
        Ok(())
    }
}
