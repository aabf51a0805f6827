//! Time: the limits on steps and on the run, and the timers of effects.

use super::state::{Clock, Progress};
use super::{StepId, Turn};
use crate::journal::{Failure, Outcome, Receipt};
use crate::value::{Millis, Shared};

impl Turn<'_> {
    /// `after_gap` is true if no process was working on the run since its last input.
    pub(super) fn count_time(&mut self, after_gap: bool) {
        let clocks = &mut self.state.clocks;
        if clocks.working > 0 && !after_gap {
            clocks.worked += self.now.saturating_sub(clocks.as_of);
        }
        let set_back = std::mem::replace(&mut clocks.as_of, self.now).saturating_sub(self.now);
        if after_gap && set_back > 0 {
            self.bring_forward(set_back);
        }
    }

    /// Or a wait of a second would last for as long as the computer's clock was set back by.
    fn bring_forward(&mut self, by: Millis) {
        let mut moved = Vec::new();
        for (&id, step) in &self.state.steps {
            for (position, run) in step.effects.iter().enumerate() {
                let progress = match run.progress {
                    Progress::Sleeping { until } => Progress::Sleeping { until: until.saturating_sub(by) },
                    Progress::BackingOff { until } => {
                        Progress::BackingOff { until: until.saturating_sub(by) }
                    }
                    _ => continue,
                };
                moved.push(((id, position), progress));
            }
        }
        moved.into_iter().for_each(|(at, progress)| self.set_progress(at, progress));
    }

    /// Starts or stops a step's clock, if it has a time limit.
    pub(super) fn set_clock(&mut self, id: StepId, ticking: bool) {
        let Some(clock) = self.state.steps.get_mut(&id).and_then(|step| step.clock.as_mut()) else { return };
        let clocks = &mut self.state.clocks;
        match (*clock, ticking) {
            (Clock::Held { left }, true) => {
                let due = clocks.worked.saturating_add(left);
                clocks.due.insert((due, Some(id)));
                *clock = Clock::Ticking { due };
            }
            (Clock::Ticking { due }, false) => {
                clocks.due.remove(&(due, Some(id)));
                *clock = Clock::Held { left: due.saturating_sub(clocks.worked) };
            }
            (Clock::Held { .. }, false) | (Clock::Ticking { .. }, true) => {}
        }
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
