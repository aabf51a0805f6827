//! Compensation: before a failure goes on, the steps that finished within it are undone, last first.
//!
//! One undo runs at a time, outside the frames that failed, so that no later failure can cut it short.

use std::sync::Arc;

use super::Turn;
use super::state::{Caller, Failed, Step, Undoable, Unwinding};
use crate::journal::{Failure, Gave, Outcome, Record, StepKey};
use crate::plan::Calling;

const SCOPE: &str = "!undo/";
const MOST_NAMED: usize = 8;

impl Turn<'_> {
    /// What an undo does is not undone in its turn.
    pub(super) fn note_undoable(&mut self, step: Step, gave: &Gave) {
        let (team, frame) = self.frame(step.frame);
        let (at, node) = (frame.team, &team.nodes[step.node]);
        let Some(undo) = node.undo.filter(|_| !step.key.contains(SCOPE)) else { return };
        let mut given = step.given;
        (given.input, given.sources, given.last_round) = (gave.value.clone(), Vec::new(), false);
        given.results.insert(node.id.clone(), gave.value.clone());
        given.details.extend(gave.details.clone().map(|details| (node.id.clone(), details)));
        let undoable = Undoable {
            order: self.next_id(),
            title: node.title.clone(),
            by: self.plan.solo(at, undo, Calling::Attached),
            given,
        };
        self.state.undoing.steps.insert(step.key, undoable);
    }

    /// `scope` is what the keys of the steps within the failure start with.
    pub(super) fn unwind(&mut self, scope: &str, of: Failed, error: Failure) {
        let undoing = &mut self.state.undoing;
        let within =
            undoing.steps.range(StepKey::from(scope)..).take_while(|(key, _)| key.starts_with(scope));
        let mut steps: Vec<_> = within.map(|(key, step)| (step.order, key.clone())).collect();
        if steps.is_empty() {
            return self.pass_on(of, error);
        }
        steps.sort();
        let steps = steps.into_iter().map(|(_, key)| key).collect();
        undoing.failures.push_back(Unwinding {
            error,
            of,
            steps,
            undone: Vec::new(),
            not_undone: Vec::new(),
        });
        self.undo_next();
    }

    fn undo_next(&mut self) {
        while !self.state.undoing.busy
            && let Some(failure) = self.state.undoing.failures.front_mut()
        {
            let Some(key) = failure.steps.last().cloned() else {
                let (of, error) = (failure.of, failure.told());
                self.state.undoing.failures.pop_front();
                self.pass_on(of, error);
                continue;
            };
            // A failure further in may have undone it already.
            let Some(step) = self.state.undoing.steps.get(&key) else {
                failure.steps.pop();
                continue;
            };
            let (by, given) = (step.by, step.given.clone());
            self.state.undoing.busy = true;
            self.open_frame(by, given.request.clone(), Some(given), format!("{key}{SCOPE}"), Caller::Undoing);
            self.record(Record::StepUndoing { step: key });
        }
    }

    /// An undo that fails is reported, and the others still run.
    pub(super) fn undone(&mut self, outcome: Outcome) {
        let undoing = &mut self.state.undoing;
        undoing.busy = false;
        let Some(failure) = undoing.failures.front_mut() else { return };
        let Some((step, Undoable { title, .. })) =
            failure.steps.pop().and_then(|key| undoing.steps.remove_entry(&key))
        else {
            return;
        };
        let record = match outcome {
            Outcome::Failed { error } => {
                failure.not_undone.push(title.clone());
                Record::Warned { step, text: format!("{title} could not be undone. {}", error.message) }
            }
            Outcome::Value { .. } | Outcome::Skipped { .. } => {
                failure.undone.push(title);
                Record::StepUndone { step }
            }
        };
        self.record(record);
        self.undo_next();
    }

    fn pass_on(&mut self, of: Failed, error: Failure) {
        match of {
            Failed::Frame(caller) => self.answer(caller, Outcome::Failed { error }),
            Failed::Node(frame, node) => self.carry_on(frame, node, &error),
        }
    }
}

impl Unwinding {
    /// The error, with what became of the steps before it.
    fn told(&self) -> Failure {
        let listed = |what: &str, titles: &[Arc<str>]| {
            let counted = titles.chunk_by(Arc::eq).map(|same| match same.len() {
                1 => same[0].to_string(),
                count => format!("{} ({count} times)", same[0]),
            });
            match counted.collect::<Vec<_>>() {
                named if named.is_empty() => String::new(),
                named if named.len() <= MOST_NAMED => format!(" {what}: {}.", named.join(", ")),
                _ => format!(" {what}: {} steps.", titles.len()),
            }
        };
        let message = [
            self.error.message.clone(),
            listed("Undone", &self.undone),
            listed("Not undone", &self.not_undone),
        ];
        Failure { message: message.concat(), ..self.error.clone() }
    }
}
