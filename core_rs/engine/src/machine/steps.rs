//! Starts and ends the steps that the performer runs.

use std::sync::Arc;

use serde_json::{Value, json};

use super::state::{FrameId, NodeRun, Progress, Step};
use super::{Command, Given, StepId, Turn};
use crate::journal::{Failure, Outcome, Record, StepKey};
use crate::plan::{ERROR_PORT, Node, NodeIx};
use crate::value::{Shared, past_limit};

pub enum StepEnd {
    Finished { port: Arc<str>, value: Shared },
    Skipped,
    Failed(Failure),
}

impl<'a> Turn<'a> {
    pub(super) fn start_step(
        &mut self,
        id: FrameId,
        node: NodeIx,
        key: StepKey,
        input: Shared,
        sources: Vec<Arc<str>>,
    ) {
        let step = StepId(self.next_id());
        let (team, frame) = self.frame(id);
        frame.nodes[node] = NodeRun::Running(step);
        let planned = &team.nodes[node];
        let given = Given {
            input,
            sources,
            request: if planned.reads_request { frame.request.clone() } else { Shared::default() },
            results: frame
                .results(team, &planned.needs)
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect(),
        };
        self.state.steps.insert(
            step,
            Step { key, frame: id, node, given, effects: Vec::new(), requested: 0, awaiting: None },
        );
        self.launch(step);
    }

    /// Has a step's code run from its beginning. What it already asked for is fed back to it.
    pub(super) fn launch(&mut self, id: StepId) {
        let Some(step) = self.state.steps.get_mut(&id) else { return };
        (step.requested, step.awaiting) = (0, None);
        let team = &self.plan.teams[self.state.frames[&step.frame].team];
        self.out.commands.push(Command::Run {
            step: id,
            key: step.key.clone(),
            team: team.name.clone(),
            node: team.nodes[step.node].id.clone(),
            given: step.given.clone(),
        });
    }

    pub(super) fn end_step(&mut self, id: StepId, end: StepEnd) {
        let Some(step) = self.remove_step(id) else { return };
        let (team, frame) = self.frame(step.frame);
        let node = &team.nodes[step.node];
        let how = match end {
            StepEnd::Finished { port, value } => {
                self.record(Record::StepFinished {
                    step: step.key,
                    port: port.clone(),
                    value: value.clone(),
                });
                Ok(NodeRun::Finished { port, value })
            }
            StepEnd::Skipped => {
                let place = frame.place(team, step.node);
                self.record(Record::StepSkipped { place });
                let why = step.effects.into_iter().rev().find_map(|effect| match effect.progress {
                    Progress::Done(Outcome::Skipped { why }) => Some(why),
                    _ => None,
                });
                Ok(NodeRun::Skipped { why: Some(why.unwrap_or_default()) })
            }
            StepEnd::Failed(error) => {
                self.record(Record::StepFailed { step: step.key, error: error.clone() });
                if node.outbound.iter().any(|&edge| &*team.edges[edge].port == ERROR_PORT) {
                    Ok(NodeRun::Failed { error: Some(Arc::new(json!(error))) })
                } else if node.policy.optional {
                    Ok(NodeRun::Failed { error: None })
                } else {
                    Err(error)
                }
            }
        };
        if let Err(error) = how.and_then(|how| self.settle(step.frame, step.node, how)) {
            self.close_frame(step.frame, Outcome::Failed { error });
        }
    }

    /// Fails a step whose code has not ended by itself.
    pub(super) fn abort_step(&mut self, id: StepId, error: Failure) {
        self.out.commands.push(Command::Abort { step: id });
        self.end_step(id, StepEnd::Failed(error));
    }

    /// Forgets a step, and withdraws its questions, timers and calls.
    pub(super) fn remove_step(&mut self, id: StepId) -> Option<Step> {
        let step = self.state.steps.remove(&id)?;
        for (position, effect) in step.effects.iter().enumerate() {
            match &effect.progress {
                Progress::Asking { id } => drop(self.state.asks.remove(id)),
                Progress::BackingOff { until } => drop(self.state.timers.remove(&(*until, (id, position)))),
                Progress::Calling(frame) => self.discard_frame(*frame),
                Progress::Due | Progress::InFlight | Progress::Done(_) => {}
            }
        }
        Some(step)
    }

    pub(super) fn node_of(&self, id: StepId) -> Option<&'a Node> {
        let step = self.state.steps.get(&id)?;
        Some(&self.plan.teams[self.state.frames[&step.frame].team].nodes[step.node])
    }

    /// A failure of a live step. The message follows the node's title.
    pub(super) fn blame(&self, id: StepId, code: &str, message: &str) -> Failure {
        let node = self.node_of(id);
        let title = node.map_or("A step", |node| &node.title);
        Failure {
            code: code.into(),
            node: node.map(|node| node.id.clone()),
            message: format!("{title} {message}"),
        }
    }

    pub(super) fn too_large(&self, id: StepId, verb: &str, value: &Value) -> Option<Failure> {
        let limit = past_limit([value])?;
        Some(self.blame(
            id,
            "value_too_large",
            &format!("{verb} a value {limit}. Split the work into smaller parts."),
        ))
    }
}
