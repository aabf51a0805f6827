//! Moves values and skips along edges, and decides when a node runs.

use std::sync::Arc;

use super::state::{Carried, EdgeRun, Frame, FrameId, NodeRun};
use super::{Chore, Turn};
use crate::journal::{Failure, Gave, Record};
use crate::language::Context;
use crate::plan::{ERROR_PORT, EdgeIx, Join, LoopIx, NodeIx, Role, Team};
use crate::value::{Shared, past_limit};

/// The port by which an entry or an exit finishes.
const PLAIN_PORT: &str = "out";

impl Turn<'_> {
    /// Runs or skips a pending node, if its edges now allow.
    pub(super) fn examine(&mut self, id: FrameId, at: NodeIx) -> Result<(), Failure> {
        let (team, frame) = self.frame(id);
        let node = &team.nodes[at];
        let NodeRun::Pending(awaited) = frame.nodes[at] else { return Ok(()) };
        let early = node.policy.join == Join::First && awaited.any_value && awaited.open_required == 0;
        if awaited.open > 0 && !early {
            return Ok(());
        }
        let place = frame.place(team, at);
        let favourite = self.state.inheritance.winners.get(&place.step).cloned();
        let is_favoured = |edge: EdgeIx| favourite.as_ref() == Some(&team.nodes[team.edges[edge].source].id);
        let (_, frame) = self.frame(id);
        let is_open = |edge: EdgeIx| !matches!(frame.edges[edge], EdgeRun::Resolved { .. });
        if node.inbound.iter().any(|&edge| is_favoured(edge) && is_open(edge)) {
            return Ok(());
        }
        let arrived = frame.arrived(team, at, is_favoured);
        let input = match (&arrived[..], &frame.handed) {
            (_, Some(handed)) => handed.input.clone(),
            _ if node.role == Role::Entry => frame.request.clone(),
            ([], _) => {
                self.record(Record::StepSkipped { place });
                return self.settle(id, at, NodeRun::Skipped { why: None });
            }
            ([(_, only)], _) => only.clone(),
            (several, _) => {
                let values = several.iter().map(|(_, value)| &**value);
                if let Some(limit) = past_limit(values.clone()) {
                    let message = format!(
                        "What arrives at {} is {limit}. Pass less on, or loop less often.",
                        node.title
                    );
                    return Err(Failure {
                        code: "value_too_large".into(),
                        node: Some(node.id.clone()),
                        message,
                    });
                }
                Arc::new(values.cloned().collect())
            }
        };
        let step = place.step.clone();
        let edges = arrived.iter().map(|(edge, _)| edge.0).collect();
        let mut forward =
            arrived.iter().map(|(edge, _)| &team.edges[*edge]).filter(|edge| edge.max_rounds.is_none());
        let winner = forward.next().filter(|_| node.policy.join == Join::First);
        let winner = winner.map(|edge| team.nodes[edge.source].id.clone());
        self.record(Record::StepStarted { place, input: input.clone(), edges, winner });
        if node.role == Role::Task {
            let sources = arrived.iter().map(|(edge, _)| team.nodes[team.edges[*edge].source].title.clone());
            self.start_step(id, at, step, input, sources.collect());
            return Ok(());
        }
        let gave = Gave::new(PLAIN_PORT, input);
        self.record(Record::StepFinished { step, gave: gave.clone() });
        self.settle(id, at, NodeRun::Finished(gave))
    }

    /// Notes how a node ended, and resolves those of its edges that wait for no loop.
    pub(super) fn settle(&mut self, id: FrameId, at: NodeIx, how: NodeRun) -> Result<(), Failure> {
        let (team, frame) = self.frame(id);
        frame.nodes[at] = how;
        for &edge in &team.nodes[at].outbound {
            if team.edges[edge].max_rounds.is_none() && team.edges[edge].held_by.is_none() {
                self.resolve(id, edge)?;
            }
        }
        self.count_down(id, team.nodes[at].loops.first().copied());
        Ok(())
    }

    /// One more member of a loop, or of the team itself, has settled.
    pub(super) fn count_down(&mut self, id: FrameId, within: Option<LoopIx>) {
        let (_, frame) = self.frame(id);
        let (unsettled, then) = match within {
            Some(at) => (&mut frame.loops[at].unsettled, Chore::EndRound(at)),
            None => (&mut frame.unsettled, Chore::EndFrame),
        };
        *unsettled -= 1;
        if *unsettled == 0 {
            self.chores.push_back((id, then));
        }
    }

    pub(super) fn resolve(&mut self, id: FrameId, at: EdgeIx) -> Result<(), Failure> {
        let (team, frame) = self.frame(id);
        let edge = &team.edges[at];
        let carried = frame.carried(team, at)?;
        let has_value = matches!(carried, Carried::Value(_));
        frame.arrivals += 1;
        frame.edges[at] = EdgeRun::Resolved { carried, arrival: frame.arrivals };
        if let NodeRun::Pending(awaited) = &mut frame.nodes[edge.target] {
            awaited.open -= 1;
            awaited.open_required -= usize::from(edge.required);
            awaited.any_value |= has_value;
            self.chores.push_back((id, Chore::Examine(edge.target)));
        }
        Ok(())
    }
}

impl Frame {
    /// What an edge's port offers it, before its condition.
    pub(super) fn offered(&self, team: &Team, at: EdgeIx) -> Option<&Shared> {
        let edge = &team.edges[at];
        match (&self.edges[at], &self.nodes[edge.source]) {
            (EdgeRun::Overridden(Carried::Value(value)), _) => Some(value),
            (EdgeRun::Overridden(Carried::Skipped), _) => None,
            (_, NodeRun::Finished(gave)) if gave.takes(&edge.port) => Some(&gave.value),
            (_, NodeRun::Failed { error }) if &*edge.port == ERROR_PORT => error.as_ref(),
            _ => None,
        }
    }

    pub(super) fn carried(&self, team: &Team, at: EdgeIx) -> Result<Carried, Failure> {
        let Some(value) = self.offered(team, at) else { return Ok(Carried::Skipped) };
        let Some(condition) = &team.edges[at].condition else { return Ok(Carried::Value(value.clone())) };
        let table = |details| {
            self.results(team, &condition.needs, details).map(|(name, value)| (&**name, &**value)).collect()
        };
        let context =
            Context { input: value, request: &self.request, results: table(false), details: table(true) };
        match condition.program.holds(&context) {
            Ok(true) => Ok(Carried::Value(value.clone())),
            Ok(false) => Ok(Carried::Skipped),
            Err(why) => Err(Failure {
                code: "condition_failed".into(),
                node: Some(team.nodes[team.edges[at].source].id.clone()),
                message: format!(
                    "The condition on {} could not be worked out: {why}. Correct it.",
                    team.describe_edge(at)
                ),
            }),
        }
    }

    /// The values that a ready node runs on, in edge order. None means that it is skipped.
    fn arrived(
        &self,
        team: &Team,
        at: NodeIx,
        is_favoured: impl Fn(EdgeIx) -> bool,
    ) -> Vec<(EdgeIx, Shared)> {
        let node = &team.nodes[at];
        let mut values = Vec::new();
        for &edge in &node.inbound {
            match &self.edges[edge] {
                EdgeRun::Resolved { carried: Carried::Value(value), arrival } => {
                    values.push((*arrival, edge, value))
                }
                EdgeRun::Resolved { carried: Carried::Skipped, .. } if team.edges[edge].required => {
                    return Vec::new();
                }
                _ => {}
            }
        }
        if node.policy.join == Join::First {
            values = values
                .into_iter()
                .min_by_key(|&(arrival, edge, _)| (!is_favoured(edge), arrival))
                .into_iter()
                .collect();
        }
        let mut values: Vec<_> = values.into_iter().map(|(_, edge, value)| (edge, value.clone())).collect();
        for &around in node.loops.iter().filter(|&&around| team.loops[around].head == at) {
            values.extend(self.loops[around].entering.iter().cloned());
        }
        values.sort_by_key(|(edge, _)| *edge);
        values
    }
}
