//! The attempts at work for a handler: through its gate, within the budget, again, and by a fallback.

use super::state::{EffectId, EffectRun, Progress};
use super::{Command, Setback, Turn, Way};
use crate::gates::Health;
use crate::journal::{Effect, Failure, Outcome, Receipt, Record, Spend, Usage};
use crate::value::{Millis, Shared, digest};

const FIRST_BACKOFF: Millis = 500;
const LONGEST_BACKOFF: Millis = 8_000;
/// A server that asks for a longer wait is not coming back soon, and the user should hear of it.
const LONGEST_ASKED_WAIT: Millis = 120_000;

impl EffectRun {
    pub fn way(&self) -> Option<&Way> {
        self.ways.get(self.way)
    }
}

impl Turn<'_> {
    pub(super) fn attempt(&mut self, at: EffectId) {
        self.set_progress(at, Progress::Queued);
        let Some((_, run)) = self.effect(at) else { return };
        let Some(gate) = run.way().and_then(|way| way.gate.clone()) else { return self.fund(at) };
        run.gated = true;
        self.out.commands.push(Command::Admit { step: at.0, position: at.1, gate });
    }

    /// Those that may have changed the world stay in flight, until a person is asked about them.
    pub(super) fn queue_lost_attempts(&mut self) {
        let mut lost = Vec::new();
        for (&id, step) in &self.state.steps {
            for (position, run) in step.effects.iter().enumerate() {
                if let (Progress::InFlight, Some(Effect::Perform { changes_world: false, .. })) =
                    (&run.progress, &run.effect)
                {
                    lost.push((id, position));
                }
            }
        }
        lost.into_iter().for_each(|at| self.set_progress(at, Progress::Queued));
    }

    pub(super) fn admitted(&mut self, at: EffectId) {
        if self.effect(at).is_some_and(|(_, run)| matches!(run.progress, Progress::Queued)) {
            self.fund(at);
        }
    }

    pub(super) fn refused(&mut self, at: EffectId, closed_for: Millis) {
        let Some((_, run)) = self.effect(at).filter(|(_, run)| run.gated) else { return };
        run.gated = false;
        let endpoint =
            run.way().and_then(|way| way.gate.as_ref()).map_or("its server", |gate| &gate.endpoint);
        let message = format!(
            "did not try {endpoint}, because it has failed again and again. See that it works; it is tried again in {} s.",
            closed_for.div_ceil(1000)
        );
        self.give_up(at, self.blame(at.0, "circuit_open", &message), false);
    }

    /// Also starts a call that has waited its turn.
    pub(super) fn begin(&mut self, at: EffectId, reserved: Option<Spend>, allowance: Option<u64>) {
        let Some((step, run)) = self.effect(at) else { return };
        run.attempts += 1;
        let (effect, way) = (run.effect.clone(), run.way().and_then(|way| way.name.clone()));
        self.record(Record::AttemptStarted { step, position: at.1, reserved });
        let Some(Effect::Perform { handler, request, changes_world }) = effect else { return self.call(at) };
        self.set_progress(at, Progress::InFlight);
        self.reserve(at, reserved);
        self.out.sync |= changes_world;
        self.out.acts |= changes_world;
        self.out.commands.push(Command::Perform {
            step: at.0,
            position: at.1,
            handler,
            request,
            way,
            allowance,
        });
    }

    pub(super) fn performed(&mut self, at: EffectId, value: Shared, receipt: Receipt) {
        if self.in_flight(at) {
            self.leave_gate(at, Health::Up);
            self.charge_for(at, receipt.usage, receipt.cost);
            let refusal = self.too_large(at.0, "received", &value);
            let receipt = Receipt { in_doubt: receipt.in_doubt || refusal.is_some(), ..receipt };
            self.settle_effect(
                at,
                refusal.map_or(Outcome::Value { value }, |error| Outcome::Failed { error }),
                receipt,
            );
        }
    }

    pub(super) fn not_performed(&mut self, at: EffectId, mut error: Failure, setback: Setback) {
        if !self.in_flight(at) {
            return;
        }
        self.charge_for(at, setback.free.then(Usage::default), None);
        let (retries, seed) = (self.node_of(at.0).map_or(0, |node| node.policy.retries), self.state.seed);
        let Some((step, run)) = self.effect(at) else { return };
        let failures = run.failures;
        let retry = setback.retry.filter(|&asked| failures < retries && asked <= LONGEST_ASKED_WAIT);
        let health = match (setback.down, retry) {
            (false, _) => Health::Up,
            (true, Some(_)) => Health::Faltering,
            (true, None) => Health::Down,
        };
        self.leave_gate(at, health);
        if let Some(asked) = retry {
            let backoff = (FIRST_BACKOFF << failures.min(16)).min(LONGEST_BACKOFF);
            let chance = u64::from(digest(&(seed, &step, at.1, failures)).as_bytes()[0]);
            self.back_off(at, error, self.now + asked.max(backoff - backoff * chance / 1024));
            return self.pursue(at);
        }
        if failures > 0 {
            error.message += &format!(" (Tried {} times.)", failures + 1);
        }
        self.give_up(at, error, setback.in_doubt);
    }

    /// As on a resume: it is no failure, it may have been billed in full, and only a person repeats a change.
    pub(super) fn lost(&mut self, at: EffectId) {
        if !self.in_flight(at) {
            return;
        }
        self.leave_gate(at, Health::Unknown);
        self.charge(at, None);
        let text = self.blame(at.0, "", "lost the worker that was doing its work.").message;
        self.record(Record::Warned { step: self.state.steps[&at.0].key.clone(), text });
        self.pursue(at);
    }

    pub(super) fn back_off(&mut self, at: EffectId, error: Failure, until: Millis) {
        let Some((step, run)) = self.effect(at) else { return };
        run.failures += 1;
        self.set_progress(at, Progress::BackingOff { until });
        self.record(Record::AttemptFailed { step, position: at.1, error, retry_at: until });
    }

    fn give_up(&mut self, at: EffectId, error: Failure, in_doubt: bool) {
        let Some((step, run)) = self.effect(at) else { return };
        let Some(to) = run.ways.get(run.way + 1).map(|way| way.name.clone().unwrap_or_default()) else {
            return self.settle_effect(
                at,
                Outcome::Failed { error },
                Receipt { in_doubt, ..Receipt::default() },
            );
        };
        self.record(Record::FellBack { step, position: at.1, error, to });
        self.take_next_way(at);
        self.attempt(at);
    }

    pub(super) fn take_next_way(&mut self, at: EffectId) {
        if let Some((_, run)) = self.effect(at) {
            (run.way, run.failures) = (run.way + 1, 0);
            self.set_progress(at, Progress::Queued);
        }
    }

    pub(super) fn leave_gate(&mut self, at: EffectId, health: Health) {
        if self.effect(at).is_some_and(|(_, run)| std::mem::take(&mut run.gated)) {
            self.out.commands.push(Command::Leave { step: at.0, position: at.1, health });
        }
    }

    fn in_flight(&mut self, at: EffectId) -> bool {
        self.effect(at).is_some_and(|(_, run)| matches!(run.progress, Progress::InFlight))
    }
}
