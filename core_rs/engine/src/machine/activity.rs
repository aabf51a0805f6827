//! Keeps count of which steps are working, for the time limits, and of which can go on without a person.

use super::state::{Activity, Progress};
use super::{Command, Phase, StepId, Turn};
use crate::journal::Record;

impl Activity {
    /// Counts an effect in, or out.
    pub fn tally(&mut self, progress: &Progress, operation: fn(usize, usize) -> usize) {
        let (unfinished, moving, working) = match progress {
            Progress::Done(_) => (0, 0, 0),
            // The steps of a call count for themselves.
            Progress::Due | Progress::Asking { .. } | Progress::Calling(_) => (1, 0, 0),
            Progress::Queued => (1, 1, 0),
            Progress::InFlight | Progress::Sleeping { .. } | Progress::BackingOff { .. } => (1, 1, 1),
        };
        self.unfinished = operation(self.unfinished, unfinished);
        self.moving = operation(self.moving, moving);
        self.working = operation(self.working, working);
    }
}

impl Turn<'_> {
    /// Follows every change to a step's effects, to what it awaits, or to whether it is held.
    pub(super) fn reckon(&mut self, id: StepId) {
        let Some(step) = self.state.steps.get(&id) else { return };
        let (free, counts) = (!self.state.steering.held.contains(&id), &step.activity);
        // Work is judged without `awaiting`, which no journal records, so that a replay counts the same time.
        let works = free && (counts.unfinished == 0 || counts.working > 0);
        self.count_as(id, works, free && (step.awaiting.is_none() || counts.moving > 0));
    }

    pub(super) fn count_as(&mut self, id: StepId, works: bool, moves: bool) {
        let Some(step) = self.state.steps.get_mut(&id) else { return };
        let recount = |count: &mut usize, was, is| *count = *count + usize::from(is) - usize::from(was);
        recount(&mut self.state.moving, std::mem::replace(&mut step.activity.moves, moves), moves);
        if std::mem::replace(&mut step.activity.works, works) == works {
            return;
        }
        let caller = step.caller;
        self.set_clock(id, works);
        match caller.and_then(|caller| self.state.steps.get_mut(&caller)) {
            Some(step) => recount(&mut step.activity.working, !works, works),
            None => recount(&mut self.state.clocks.working, !works, works),
        }
        caller.into_iter().for_each(|caller| self.reckon(caller));
    }

    pub(super) fn notice_waiting(&mut self) {
        let held = &self.state.steering.held;
        if self.state.phase == Phase::Running
            && self.state.moving == 0
            && !(self.state.asks.is_empty() && held.is_empty())
        {
            let (phase, record) = if held.is_empty() {
                (Phase::Waiting, Record::RunWaiting)
            } else {
                (Phase::Paused, Record::RunPaused)
            };
            self.state.phase = phase;
            self.record(record);
            self.out.commands.push(Command::Waiting);
            self.out.sync = true;
        }
    }
}
