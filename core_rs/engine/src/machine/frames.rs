//! Opens and closes the executions of teams, and reads their results.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use super::state::{Awaited, Carried, EdgeRun, EffectId, Frame, FrameId, LoopRun, NodeRun};
use super::{Chore, Command, Turn, skipped};
use crate::journal::{Ending, Failure, Outcome, Place, Receipt, Record};
use crate::plan::{Loop, Need, NodeIx, Team};
use crate::value::Shared;

const MAX_CALL_DEPTH: usize = 100;

impl<'a> Turn<'a> {
    pub(super) fn frame(&mut self, id: FrameId) -> (&'a Team, &mut Frame) {
        let frame = self.state.frames.get_mut(&id).expect("steps and chores end with their frame");
        (&self.plan.teams[frame.team], frame)
    }

    pub(super) fn open_frame(
        &mut self,
        name: &str,
        request: Shared,
        caller: Option<EffectId>,
    ) -> Result<FrameId, Failure> {
        let scope = caller
            .map(|(step, position)| format!("{}#{position}/", self.state.steps[&step].key))
            .unwrap_or_default();
        let refuse = |code: &str, message| Failure { code: code.into(), node: None, message };
        let Some(at) = self.plan.team_named(name) else {
            return Err(refuse("unknown_team", format!("There is no team called '{name}'. Choose another.")));
        };
        if scope.matches('/').count() > MAX_CALL_DEPTH {
            let message =
                format!("Teams are nested more than {MAX_CALL_DEPTH} deep at '{name}'. Nest fewer.");
            return Err(refuse("nested_too_deep", message));
        }
        let team = &self.plan.teams[at];
        let mut frame = Frame {
            team: at,
            scope,
            caller,
            request,
            nodes: Vec::new(),
            edges: vec![EdgeRun::Open; team.edges.len()],
            loops: team.loops.iter().map(LoopRun::first).collect(),
            unsettled: team.members,
            arrivals: 0,
        };
        let nodes = (0..team.nodes.len()).map(NodeIx);
        frame.nodes = nodes.clone().map(|node| frame.pending(team, node)).collect();
        let id = FrameId(self.next_id());
        self.state.frames.insert(id, frame);
        self.chores.extend(
            nodes.filter(|&node| team.nodes[node].inbound.is_empty()).map(|node| (id, Chore::Examine(node))),
        );
        if team.members == 0 {
            self.chores.push_back((id, Chore::EndFrame));
        }
        Ok(id)
    }

    /// Every node has settled, not only Output: a side branch that sends something is never cut off.
    pub(super) fn finish_frame(&mut self, id: FrameId) {
        let (team, frame) = self.frame(id);
        let outcome = match team.exit.and_then(|exit| frame.result(exit)) {
            Some(value) => Outcome::Value { value: value.clone() },
            None => Outcome::Skipped { why: skipped::explain(team, frame) },
        };
        self.close_frame(id, outcome);
    }

    pub(super) fn close_frame(&mut self, id: FrameId, outcome: Outcome) {
        let caller = self.frame(id).1.caller;
        self.discard_frame(id);
        match (caller, outcome) {
            (Some(effect), outcome) => self.settle_effect(effect, outcome, Receipt::default()),
            (None, Outcome::Value { value }) => self.end_run(Ending::Completed { output: value, note: None }),
            (None, Outcome::Skipped { why }) => {
                self.end_run(Ending::Completed { output: Shared::default(), note: Some(why) })
            }
            (None, Outcome::Failed { error }) => self.end_run(Ending::Failed { error }),
        }
    }

    /// Stops all that still runs in a frame, at any depth.
    pub(super) fn discard_frame(&mut self, id: FrameId) {
        for node in self.state.frames.remove(&id).map(|frame| frame.nodes).unwrap_or_default() {
            if let NodeRun::Running(id) = node
                && let Some(step) = self.remove_step(id)
            {
                self.out.commands.push(Command::Abort { step: id });
                self.record(Record::StepCancelled { step: step.key });
            }
        }
    }
}

impl LoopRun {
    pub fn first(planned: &Loop) -> Self {
        Self { round: 1, unsettled: planned.members, entering: Vec::new(), round_before: BTreeMap::new() }
    }
}

impl Frame {
    /// A node at the start of a round, in which edges from outside its loop may have resolved already.
    pub fn pending(&self, team: &Team, node: NodeIx) -> NodeRun {
        let mut awaited = Awaited::default();
        for &edge in &team.nodes[node].inbound {
            if let EdgeRun::Resolved { carried, .. } = &self.edges[edge] {
                awaited.any_value |= matches!(carried, Carried::Value(_));
            } else {
                awaited.open += 1;
                awaited.open_required += usize::from(team.edges[edge].required);
            }
        }
        NodeRun::Pending(awaited)
    }

    pub fn result(&self, node: NodeIx) -> Option<&Shared> {
        match &self.nodes[node] {
            NodeRun::Finished { value, .. } => Some(value),
            _ => None,
        }
    }

    /// Those of the needed results that exist.
    pub fn results<'a>(
        &'a self,
        team: &'a Team,
        needs: &'a [Need],
    ) -> impl Iterator<Item = (&'a Arc<str>, &'a Shared)> {
        needs.iter().filter_map(|need| {
            let value = match need.round_before {
                Some(at) => self.loops[at].round_before.get(&need.node),
                None => self.result(need.node),
            };
            Some((&team.nodes[need.node].id, value?))
        })
    }

    pub fn place(&self, team: &Team, node: NodeIx) -> Place {
        let node = &team.nodes[node];
        let mut key = format!("{}{}", self.scope, node.id);
        for &around in node.loops.iter().rev() {
            let _ = write!(key, "@{}", self.loops[around].round);
        }
        Place { step: key.into(), team: team.name.clone(), node: node.id.clone(), title: node.title.clone() }
    }
}
