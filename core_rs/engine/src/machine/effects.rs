//! Carries a step's requests through to their outcomes, reusing those that a resume or a fork knows.

use super::state::{Awaiting, EffectId, EffectRun, Progress};
use super::{Chore, Command, Manner, StepId, Turn, Wanted};
use crate::journal::{Effect, Ending, Outcome, REUSED, Receipt, Record, StepKey, WHY_NOTHING};
use crate::value::{MAX_BYTES, Shared, TOO_LARGE, digest, size_of};

impl Turn<'_> {
    pub(super) fn effect(&mut self, (step, position): EffectId) -> Option<(StepKey, &mut EffectRun)> {
        let step = self.state.steps.get_mut(&step)?;
        Some((step.key.clone(), step.effects.get_mut(position)?))
    }

    pub(super) fn request(&mut self, id: StepId, wanted: Vec<Wanted>, manner: Manner) {
        let Some(step) = self.state.steps.get(&id).filter(|step| step.awaiting.is_none()) else { return };
        let positions = step.requested..step.requested + wanted.len();
        if let Some(error) =
            wanted.iter().find_map(|one| self.too_large(id, "tried to send", payload(&one.effect)?))
        {
            return self.abort_step(id, error);
        }
        let hashes: Vec<_> = wanted.iter().map(|one| hash_of(&one.effect)).collect();
        let recorded = &step.effects[positions.start..];
        if recorded.iter().zip(&hashes).any(|(recorded, hash)| recorded.hash != *hash) {
            let message = "now asks for something other than it did before the run stopped, so the run cannot safely go on. Retry it: that reuses all that is unchanged.";
            return self.end_run(Ending::Failed { error: self.blame(id, "request_changed", message) });
        }
        for ((one, hash), position) in wanted.into_iter().zip(hashes).zip(positions.clone()) {
            match self.effect((id, position)) {
                Some((_, run)) => run.ways = one.ways,
                None => self.add_effect(id, hash, one, manner.at_once.is_some()),
            }
        }

        let Some(step) = self.state.steps.get_mut(&id) else { return };
        let (mut unfinished, mut calling, mut gathered) = (0, 0, 0);
        for run in &step.effects[positions.clone()] {
            match &run.progress {
                Progress::Done(Outcome::Failed { error }) if manner.all_or_nothing => {
                    let error = error.clone();
                    return self.abort_step(id, error);
                }
                Progress::Done(outcome) => {
                    gathered += weight_of(outcome, manner);
                    continue;
                }
                Progress::Calling(_) => calling += 1,
                _ => {}
            }
            unfinished += 1;
        }
        step.requested = positions.end;
        let next = positions.start;
        step.awaiting =
            Some(Awaiting { positions: positions.clone(), unfinished, manner, calling, next, gathered });
        self.reckon(id);
        positions.for_each(|position| self.pursue((id, position)));
        self.next_calls(id);
        self.deliver(id);
    }

    pub(super) fn add_effect(&mut self, id: StepId, hash: String, wanted: Wanted, queued: bool) {
        let Wanted { effect, label, basis, ways } = wanted;
        let Some(step) = self.state.steps.get_mut(&id) else { return };
        let at = (id, step.effects.len());
        let inherited =
            if step.concludes { None } else { self.state.inheritance.take(&step.key, &hash, &basis) };
        step.effects.push(EffectRun {
            hash: hash.clone(),
            label: label.clone(),
            attempts: 0,
            failures: 0,
            progress: Progress::Due,
            effect: Some(effect.clone()),
            ways,
            way: 0,
            gated: false,
            reserved: None,
        });
        step.activity.tally(&Progress::Due, usize::saturating_add);
        let (frame, node, step) = (step.frame, step.node, step.key.clone());
        self.reckon(id);
        self.record(Record::EffectRequested {
            step,
            position: at.1,
            hash,
            label,
            effect: effect.clone(),
            basis,
            queued,
        });
        match inherited.map(|kept| kept.outcome) {
            Some(Some(outcome)) => {
                let note = Some(REUSED.into());
                return self.settle_effect(at, outcome, Receipt { note, ..Receipt::default() });
            }
            Some(None) => return self.set_progress(at, Progress::InFlight),
            None => {}
        }
        let outcome = match effect {
            Effect::Perform { .. } => return self.set_progress(at, Progress::Queued),
            Effect::Call { .. } | Effect::CallMember { .. } if queued => return,
            Effect::Call { .. } | Effect::CallMember { .. } => return self.call(at),
            Effect::Ask { question, expiry } => {
                return self.ask(
                    at,
                    None,
                    question,
                    expiry.map(|expiry| self.now.saturating_add(expiry.after)),
                );
            }
            Effect::Wait { millis } => {
                return self.set_progress(at, Progress::Sleeping { until: self.now.saturating_add(millis) });
            }
            Effect::Note { event, text, .. } => {
                if &*event == WHY_NOTHING {
                    self.frame(frame).1.reasons.insert(node, text);
                }
                Outcome::Value { value: Shared::default() }
            }
            Effect::Defer { handler, request, label } => {
                if let Some(step) = self.state.steps.get_mut(&id) {
                    step.deferred = Some((label, Effect::Perform { handler, request, changes_world: false }));
                }
                Outcome::Value { value: Shared::default() }
            }
            Effect::Remember { name, value, how } => self.remember(id, name, value, how),
            Effect::Recall { name } => self.recall(id, &name),
        };
        self.settle_effect(at, outcome, Receipt::default());
    }

    /// The one place where an effect takes up, and gives back, a timer or a question.
    pub(super) fn set_progress(&mut self, at: EffectId, progress: Progress) {
        let Some(step) = self.state.steps.get_mut(&at.0) else { return };
        let Some(run) = step.effects.get_mut(at.1) else { return };
        let before = std::mem::replace(&mut run.progress, progress.clone());
        step.activity.tally(&before, usize::saturating_sub);
        step.activity.tally(&progress, usize::saturating_add);
        match before {
            Progress::Sleeping { until } | Progress::BackingOff { until } => {
                self.state.timers.remove(&(until, at));
            }
            Progress::Calling(frame) => self.discard_frame(frame),
            Progress::Asking { id, due } => {
                self.state.asks.remove(&id);
                due.map(|due| self.state.timers.remove(&(due, at)));
            }
            Progress::Due | Progress::Queued | Progress::InFlight | Progress::Done(_) => {}
        }
        match progress {
            Progress::Sleeping { until } => drop(self.state.timers.insert((until, at))),
            Progress::Asking { id, due } => {
                self.state.asks.insert(id, at);
                self.state.timers.extend(due.map(|due| (due, at)));
            }
            // A back-off gets its timer from `pursue`, once a step is there to wait for the attempt.
            Progress::BackingOff { .. } => {}
            Progress::Due
            | Progress::Queued
            | Progress::InFlight
            | Progress::Calling(_)
            | Progress::Done(_) => {}
        }
        self.reckon(at.0);
    }

    /// Gets an attempt going now that its step waits for it. Only a resume or a fork meets one in flight.
    pub(super) fn pursue(&mut self, at: EffectId) {
        let Some((_, run)) = self.effect(at) else { return };
        let Some(Effect::Perform { changes_world, .. }) = run.effect else { return };
        match run.progress {
            Progress::InFlight if changes_world => self.ask_to_repeat(at),
            Progress::Due | Progress::Queued | Progress::InFlight => self.attempt(at),
            Progress::BackingOff { until } => drop(self.state.timers.insert((until, at))),
            Progress::Sleeping { .. }
            | Progress::Calling(_)
            | Progress::Asking { .. }
            | Progress::Done(_) => {}
        }
    }

    pub(super) fn settle_effect(&mut self, at: EffectId, outcome: Outcome, receipt: Receipt) {
        let Some((key, run)) = self.effect(at) else { return };
        let was_calling = matches!(run.progress, Progress::Calling(_));
        (run.effect, run.ways) = (None, Vec::new());
        self.set_progress(at, Progress::Done(outcome.clone()));
        self.record(Record::EffectFinished { step: key, position: at.1, outcome: outcome.clone(), receipt });

        let Some(step) = self.state.steps.get_mut(&at.0) else { return };
        if step.concludes {
            return self.concluded(at.0, outcome);
        }
        let Some(awaiting) = step.awaiting.as_mut().filter(|one| one.positions.contains(&at.1)) else {
            return;
        };
        awaiting.unfinished -= 1;
        awaiting.calling -= usize::from(was_calling);
        awaiting.gathered += weight_of(&outcome, awaiting.manner);
        // Its result would be refused too, but only after every item had been paid for and held in memory.
        if awaiting.gathered > MAX_BYTES {
            let message = format!("has gathered results {TOO_LARGE}. Split the work into smaller parts.");
            return self.abort_step(at.0, self.blame(at.0, "value_too_large", &message));
        }
        if let (Outcome::Failed { error }, true) = (outcome, awaiting.manner.all_or_nothing) {
            return self.abort_step(at.0, error);
        }
        if awaiting.manner.at_once.is_some() {
            self.chores.push_back((step.frame, Chore::NextCalls(at.0)));
        }
        self.deliver(at.0);
    }

    fn deliver(&mut self, id: StepId) {
        let Some(step) = self.state.steps.get_mut(&id) else { return };
        let Some(awaiting) = step.awaiting.take_if(|awaiting| awaiting.unfinished == 0) else { return };
        let outcomes = step.effects[awaiting.positions].iter().filter_map(|run| match &run.progress {
            Progress::Done(outcome) => Some(outcome.clone()),
            _ => None,
        });
        self.out.commands.push(Command::Deliver { step: id, outcomes: outcomes.collect() });
        self.reckon(id);
    }
}

fn weight_of(outcome: &Outcome, manner: Manner) -> usize {
    match outcome {
        Outcome::Value { value } if manner.at_once.is_some() => size_of(value),
        _ => 0,
    }
}

/// A note is known by its event alone, and deferred work without its label, so that rewording one strands no stored run.
fn hash_of(effect: &Effect) -> String {
    let hash = match effect {
        Effect::Note { event, .. } => digest(event),
        Effect::Defer { handler, request, .. } => digest(&(handler, request)),
        _ => digest(effect),
    };
    hash.to_hex()[..32].to_owned()
}

fn payload(effect: &Effect) -> Option<&Shared> {
    match effect {
        Effect::Perform { request: value, .. }
        | Effect::Defer { request: value, .. }
        | Effect::Call { input: value, .. }
        | Effect::CallMember { input: value, .. }
        | Effect::Ask { question: value, .. }
        | Effect::Note { data: value, .. }
        | Effect::Remember { value, .. } => Some(value),
        Effect::Wait { .. } | Effect::Recall { .. } => None,
    }
}
