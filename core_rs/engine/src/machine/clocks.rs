//! Time: the limits on steps and on the run, and the timers of effects.

use super::state::{Caller, Clock, Progress};
use super::{Phase, StepId, Turn};
use crate::journal::{Failure, Outcome, Receipt};
use crate::value::{Millis, Shared};

impl Turn<'_> {
    /// `after_gap` is true if no process was working on the run since its last input.
    pub(super) fn count_time(&mut self, after_gap: bool) {
        let clocks = &mut self.state.clocks;
        if self.state.phase == Phase::Running && !after_gap {
            clocks.worked += self.now.saturating_sub(clocks.as_of);
        }
        clocks.as_of = self.now;
    }

    pub(super) fn wind_clock(&mut self, step: StepId, left: Option<Millis>) -> Option<Clock> {
        let due = self.state.clocks.worked.saturating_add(left?);
        self.state.clocks.due.insert((due, Some(step)));
        Some(Clock::Ticking { due })
    }

    pub(super) fn hold_clock(&mut self, id: StepId) {
        let Some(clock) = self.state.steps.get_mut(&id).and_then(|step| step.clock.as_mut()) else { return };
        *clock = match *clock {
            Clock::Held { left, holds } => Clock::Held { left, holds: holds + 1 },
            Clock::Ticking { due } => {
                self.state.clocks.due.remove(&(due, Some(id)));
                Clock::Held { left: due.saturating_sub(self.state.clocks.worked), holds: 1 }
            }
        };
    }

    pub(super) fn release_clock(&mut self, id: StepId) {
        let clock = match self.state.steps.get(&id).and_then(|step| step.clock) {
            Some(Clock::Held { left, holds: 1 }) => self.wind_clock(id, Some(left)),
            Some(Clock::Held { left, holds }) => Some(Clock::Held { left, holds: holds - 1 }),
            Some(Clock::Ticking { .. }) | None => return,
        };
        self.state.steps.entry(id).and_modify(|step| step.clock = clock);
    }

    /// Of a step and those that called it, the ones with a time limit.
    pub(super) fn timed_callers(&self, id: StepId) -> Vec<StepId> {
        let caller = |id: &StepId| match self.state.frames.get(&self.state.steps.get(id)?.frame)?.caller {
            Caller::Effect((step, _)) => Some(step),
            Caller::Run | Caller::Undoing => None,
        };
        let timed = |id: &StepId| self.state.steps.get(id).is_some_and(|step| step.clock.is_some());
        std::iter::successors(Some(id), caller).filter(timed).collect()
    }

    pub(super) fn tick(&mut self) {
        while let Some(&(_, at)) = self.state.timers.first().filter(|(due, _)| *due <= self.now) {
            self.state.timers.pop_first();
            match self.effect(at).map(|(_, run)| &run.progress) {
                Some(Progress::BackingOff { .. }) => self.attempt(at),
                Some(Progress::Sleeping { .. }) => {
                    self.settle_effect(at, Outcome::Value { value: Shared::default() }, Receipt::default())
                }
                _ => self.expire(at),
            }
            self.do_chores();
        }
        while let Some(&(_, whose)) =
            self.state.clocks.due.first().filter(|(due, _)| *due <= self.state.clocks.worked)
        {
            self.state.clocks.due.pop_first();
            self.time_out(whose);
            self.do_chores();
        }
    }

    fn time_out(&mut self, whose: Option<StepId>) {
        let past = |limit: Option<Millis>| {
            format!(
                "took longer than its time limit of {} s. Raise it (timeout), then retry.",
                limit.unwrap_or_default() as f64 / 1000.0
            )
        };
        match whose {
            Some(step) => {
                let message = past(self.node_of(step).and_then(|node| node.policy.timeout));
                self.abort_step(step, self.blame(step, "step_timeout", &message));
            }
            None => {
                let message = format!("The run {}", past(self.state.limits.timeout));
                self.fail_run(&Failure { code: "run_timeout".into(), node: None, message });
            }
        }
    }
}
