//! Ends a loop's round: starts the next, lets the loop's edges out, or reports its cap.

use super::state::{Carried, EdgeRun, FrameId, LoopRun};
use super::{Chore, Turn};
use crate::journal::{Failure, Record};
use crate::plan::{EXHAUSTED_PORT, EdgeIx, LoopIx};
use crate::value::Shared;

impl Turn<'_> {
    pub(super) fn end_round(&mut self, id: FrameId, at: LoopIx) -> Result<(), Failure> {
        let (team, frame) = self.frame(id);
        let planned = &team.loops[at];
        let round = frame.loops[at].round;
        let mut returning = Vec::new();
        for &edge in &planned.back_edges {
            if let Carried::Value(value) = frame.carried(team, edge)? {
                returning.push((edge, value));
            }
        }
        match returning.iter().find(|(edge, _)| team.edges[*edge].max_rounds.is_some_and(|cap| round >= cap))
        {
            Some((edge, value)) => self.exhaust(id, at, *edge, value)?,
            None if returning.is_empty() => {}
            None => {
                self.next_round(id, at, returning);
                return Ok(());
            }
        }
        for &edge in planned.leaving.iter().filter(|&&edge| team.edges[edge].held_by == Some(at)) {
            self.resolve(id, edge)?;
        }
        self.count_down(id, planned.parent);
        Ok(())
    }

    fn exhaust(&mut self, id: FrameId, at: LoopIx, back_edge: EdgeIx, value: &Shared) -> Result<(), Failure> {
        let (team, frame) = self.frame(id);
        let planned = &team.loops[at];
        let mut wired = false;
        for &edge in &planned.leaving {
            let takes_it =
                team.edges[edge].source == planned.source && &*team.edges[edge].port == EXHAUSTED_PORT;
            frame.edges[edge] =
                EdgeRun::Overridden(if takes_it { Carried::Value(value.clone()) } else { Carried::Skipped });
            wired |= takes_it;
        }
        if wired {
            return Ok(());
        }
        let source = &team.nodes[planned.source];
        Err(Failure {
            code: "loop_exhausted".into(),
            node: Some(source.id.clone()),
            message: format!(
                "The loop {} reached its maximum number of rounds (max_rounds {}). Raise it, or wire the 'exhausted' port of {}.",
                team.describe_edge(back_edge),
                team.edges[back_edge].max_rounds.unwrap_or_default(),
                source.title
            ),
        })
    }

    fn next_round(&mut self, id: FrameId, at: LoopIx, entering: Vec<(EdgeIx, Shared)>) {
        let (team, frame) = self.frame(id);
        let planned = &team.loops[at];
        let round = frame.loops[at].round + 1;
        let round_before =
            planned.remembered.iter().filter_map(|&node| Some((node, frame.result(node)?.clone()))).collect();
        for &node in &planned.body {
            for &edge in &team.nodes[node].outbound {
                frame.edges[edge] = EdgeRun::Open;
            }
            for &inner in team.nodes[node].loops.iter().take_while(|&&around| around != at) {
                frame.loops[inner] = LoopRun::first(&team.loops[inner]);
            }
        }
        for &node in &planned.body {
            frame.nodes[node] = frame.pending(team, node);
        }
        frame.loops[at] = LoopRun { round, unsettled: planned.members, entering, round_before };
        let head = frame.place(team, planned.head);
        self.record(Record::RoundStarted { head, round });
        self.chores.extend(planned.body.iter().map(|&node| (id, Chore::Examine(node))));
    }
}
