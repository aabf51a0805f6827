//! Carries a step's requests through to their outcomes: reuse on resume, attempts, retries and calls.

use super::state::{EffectId, EffectRun, Progress};
use super::{Command, StepId, Turn, Wanted};
use crate::journal::{Effect, Ending, Failure, Outcome, Receipt, Record, StepKey};
use crate::value::{Millis, Shared, digest};

const FIRST_BACKOFF: Millis = 500;
const LONGEST_BACKOFF: Millis = 8_000;
/// A server that asks for a longer wait is not coming back soon, and the user should hear of it.
const LONGEST_ASKED_WAIT: Millis = 120_000;

impl Turn<'_> {
    pub(super) fn effect(&mut self, (step, position): EffectId) -> Option<(StepKey, &mut EffectRun)> {
        let step = self.state.steps.get_mut(&step)?;
        Some((step.key.clone(), step.effects.get_mut(position)?))
    }

    pub(super) fn request(&mut self, id: StepId, wanted: Vec<Wanted>) {
        let Some(step) = self.state.steps.get(&id).filter(|step| step.awaiting.is_none()) else { return };
        let positions = step.requested..step.requested + wanted.len();
        if let Some(error) =
            wanted.iter().find_map(|one| self.too_large(id, "tried to send", payload(&one.effect)))
        {
            return self.abort_step(id, error);
        }
        let hashes: Vec<_> = wanted.iter().map(|one| digest(&one.effect).to_hex()[..32].to_owned()).collect();
        if step
            .effects
            .iter()
            .skip(positions.start)
            .zip(&hashes)
            .any(|(recorded, hash)| recorded.hash != *hash)
        {
            let message = "now asks for something other than it did before the run stopped, so the run cannot safely go on. Start a new run.";
            return self.end_run(Ending::Failed { error: self.blame(id, "request_changed", message) });
        }
        let recorded = step.effects.len() - positions.start;
        for (one, hash) in wanted.into_iter().zip(hashes).skip(recorded) {
            self.add_effect(id, hash, one.label, one.effect);
        }
        let Some(step) = self.state.steps.get_mut(&id) else { return };
        let unfinished =
            step.effects[positions.clone()].iter().filter(|run| !matches!(run.progress, Progress::Done(_)));
        (step.requested, step.awaiting) = (positions.end, Some((positions.clone(), unfinished.count())));
        for position in positions {
            self.pursue((id, position));
        }
        self.deliver(id);
    }

    pub(super) fn add_effect(&mut self, id: StepId, hash: String, label: String, effect: Effect) {
        let Some(step) = self.state.steps.get_mut(&id) else { return };
        let at = (id, step.effects.len());
        let record = Record::EffectRequested {
            step: step.key.clone(),
            position: at.1,
            hash: hash.clone(),
            label: label.clone(),
            effect: effect.clone(),
        };
        step.effects.push(EffectRun {
            hash,
            label,
            attempts: 0,
            failures: 0,
            progress: Progress::Due,
            effect: Some(effect.clone()),
        });
        self.record(record);
        match effect {
            Effect::Perform { .. } => {}
            Effect::Ask { question } => self.ask(at, None, question),
            Effect::Call { team, input } => match self.open_frame(&team, input, Some(at)) {
                Ok(frame) => self.set_progress(at, Progress::Calling(frame)),
                Err(error) => self.settle_effect(at, Outcome::Failed { error }, Receipt::default()),
            },
        }
    }

    pub(super) fn set_progress(&mut self, at: EffectId, progress: Progress) {
        if let Some((_, run)) = self.effect(at) {
            run.progress = progress;
        }
    }

    /// Gets an effect moving now that its step waits for it. Only a resumed run meets one in flight.
    pub(super) fn pursue(&mut self, at: EffectId) {
        let Some((_, run)) = self.effect(at) else { return };
        match (&run.progress, &run.effect) {
            (Progress::InFlight, Some(Effect::Perform { changes_world: true, .. })) => self.ask_to_repeat(at),
            (Progress::Due | Progress::InFlight, _) => self.attempt(at),
            (&Progress::BackingOff { until }, _) => drop(self.state.timers.insert((until, at))),
            (Progress::Calling(_) | Progress::Asking { .. } | Progress::Done(_), _) => {}
        }
    }

    pub(super) fn attempt(&mut self, at: EffectId) {
        let Some((step, run)) = self.effect(at) else { return };
        let Some(Effect::Perform { handler, request, changes_world }) = run.effect.clone() else { return };
        run.progress = Progress::InFlight;
        run.attempts += 1;
        self.record(Record::AttemptStarted { step, position: at.1 });
        self.out.sync |= changes_world;
        self.out.commands.push(Command::Perform { step: at.0, position: at.1, handler, request });
    }

    pub(super) fn performed(&mut self, at: EffectId, value: Shared, receipt: Receipt) {
        if self.in_flight(at) {
            let refusal = self.too_large(at.0, "received", &value);
            self.settle_effect(
                at,
                refusal.map_or(Outcome::Value { value }, |error| Outcome::Failed { error }),
                receipt,
            );
        }
    }

    pub(super) fn not_performed(&mut self, at: EffectId, mut error: Failure, retry: Option<Millis>) {
        if !self.in_flight(at) {
            return;
        }
        let (retries, seed) = (self.node_of(at.0).map_or(0, |node| node.policy.retries), self.state.seed);
        let Some((step, run)) = self.effect(at) else { return };
        let failures = run.failures;
        if let Some(asked) = retry.filter(|&asked| failures < retries && asked <= LONGEST_ASKED_WAIT) {
            let backoff = (FIRST_BACKOFF << failures.min(16)).min(LONGEST_BACKOFF);
            let chance = u64::from(digest(&(seed, &step, at.1, failures)).as_bytes()[0]);
            let until = self.now + asked.max(backoff - backoff * chance / 1024);
            self.back_off(at, error, until);
            self.state.timers.insert((until, at));
        } else {
            if failures > 0 {
                error.message += &format!(" (Tried {} times.)", failures + 1);
            }
            self.settle_effect(at, Outcome::Failed { error }, Receipt::default());
        }
    }

    pub(super) fn back_off(&mut self, at: EffectId, error: Failure, until: Millis) {
        let Some((step, run)) = self.effect(at) else { return };
        run.failures += 1;
        run.progress = Progress::BackingOff { until };
        self.record(Record::AttemptFailed { step, position: at.1, error, retry_at: until });
    }

    pub(super) fn tick(&mut self) {
        while let Some(&(_, at)) = self.state.timers.first().filter(|(due, _)| *due <= self.now) {
            self.state.timers.pop_first();
            self.attempt(at);
        }
    }

    pub(super) fn in_flight(&mut self, at: EffectId) -> bool {
        self.effect(at).is_some_and(|(_, run)| matches!(run.progress, Progress::InFlight))
    }

    pub(super) fn settle_effect(&mut self, (id, position): EffectId, outcome: Outcome, receipt: Receipt) {
        let Some(step) = self.state.steps.get_mut(&id) else { return };
        let run = &mut step.effects[position];
        (run.progress, run.effect) = (Progress::Done(outcome.clone()), None);
        if let Some((_, unfinished)) =
            step.awaiting.as_mut().filter(|(positions, _)| positions.contains(&position))
        {
            *unfinished -= 1;
        }
        let step = step.key.clone();
        self.record(Record::EffectFinished { step, position, outcome, receipt });
        self.deliver(id);
    }

    fn deliver(&mut self, id: StepId) {
        let Some(step) = self.state.steps.get_mut(&id) else { return };
        let Some((positions, _)) = step.awaiting.take_if(|(_, unfinished)| *unfinished == 0) else { return };
        let outcomes = step.effects[positions].iter().filter_map(|run| match &run.progress {
            Progress::Done(outcome) => Some(outcome.clone()),
            _ => None,
        });
        self.out.commands.push(Command::Deliver { step: id, outcomes: outcomes.collect() });
    }
}

fn payload(effect: &Effect) -> &Shared {
    match effect {
        Effect::Perform { request: value, .. }
        | Effect::Call { input: value, .. }
        | Effect::Ask { question: value } => value,
    }
}
