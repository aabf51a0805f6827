//! Pausing, breakpoints and single steps.

use std::sync::Arc;

use super::{Phase, StepId, Turn};
use crate::journal::{Breakpoints, Record};

impl Turn<'_> {
    pub(super) fn steer(&mut self, pausing: bool, breakpoints: Option<Breakpoints>) {
        let steering = &mut self.state.steering;
        steering.pausing = pausing;
        if let Some(breakpoints) = breakpoints {
            steering.breakpoints = breakpoints;
        }
        let breakpoints = steering.breakpoints.clone();
        self.record(Record::Steered { pausing, breakpoints });
    }

    pub(super) fn proceed(&mut self) {
        self.steer(false, None);
        while let Some(&oldest) = self.state.steering.held.first() {
            self.release_step(oldest);
        }
    }

    pub(super) fn single_step(&mut self) {
        match self.state.steering.held.first() {
            Some(&oldest) => self.release_step(oldest),
            None => self.steer(true, None),
        }
    }

    /// A journal says for itself which steps were held.
    pub(super) fn must_hold(&self, team: &Arc<str>, node: &Arc<str>) -> bool {
        let steering = &self.state.steering;
        !self.replaying && (steering.pausing || steering.breakpoints.contains(&(team.clone(), node.clone())))
    }

    pub(super) fn hold_step(&mut self, id: StepId) {
        let Some(step) = self.state.steps.get(&id).map(|step| step.key.clone()) else { return };
        self.state.steering.pausing = true;
        self.state.steering.held.insert(id);
        self.reckon(id);
        self.record(Record::StepHeld { step });
    }

    pub(super) fn release_step(&mut self, id: StepId) {
        if self.state.steering.held.remove(&id) {
            self.state.phase = Phase::Running;
            self.record(Record::StepReleased { step: self.state.steps[&id].key.clone() });
            self.launch(id);
        }
    }
}
