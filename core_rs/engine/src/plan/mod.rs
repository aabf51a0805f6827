//! Teams compiled for running: checked once, then shared by every run.

mod attached;
mod compile;
mod fields;
mod graph;
mod loops;
mod needs;
mod spec;

use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::language::Program;
pub(crate) use attached::Calling;
pub use spec::{EdgeSpec, Join, NodeSpec, Policy, Problem, Role, TeamSpec};

/// Taken by a failure, if it is wired.
pub const ERROR_PORT: &str = "error";
/// Taken by a value that would start one round too many.
pub const EXHAUSTED_PORT: &str = "exhausted";

macro_rules! positions {
    ($($name:ident),*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub usize);

        impl<T> Index<$name> for Vec<T> {
            type Output = T;
            fn index(&self, at: $name) -> &T {
                &self[at.0]
            }
        }

        impl<T> IndexMut<$name> for Vec<T> {
            fn index_mut(&mut self, at: $name) -> &mut T {
                &mut self[at.0]
            }
        }
    )*};
}
positions!(TeamIx, NodeIx, EdgeIx, LoopIx);

pub struct Plan {
    pub(crate) teams: Vec<Team>,
    by_name: HashMap<String, TeamIx>,
    /// For each attached node, the team of one in which it runs.
    solos: HashMap<(TeamIx, NodeIx, Calling), TeamIx>,
}

impl Plan {
    pub fn compile(specs: &[TeamSpec]) -> Result<Self, Vec<Problem>> {
        let mut problems = Vec::new();
        let mut teams: Vec<_> = specs.iter().filter_map(|spec| compile::team(spec, &mut problems)).collect();
        let by_name = specs.iter().enumerate().map(|(at, spec)| (spec.name.clone(), TeamIx(at))).collect();
        if !problems.is_empty() {
            return Err(problems);
        }
        let solos = attached::add_solos(&mut teams);
        Ok(Self { teams, by_name, solos })
    }

    /// For each team and each of its nodes, how often the loops around it can run it.
    pub fn most_rounds(&self) -> Vec<Vec<u64>> {
        let of_team = |team: &Team| {
            let cap = |&at: &LoopIx| {
                team.loops[at].back_edges.iter().filter_map(|&edge| team.edges[edge].max_rounds).max()
            };
            let rounds =
                |node: &Node| node.loops.iter().filter_map(cap).map(u64::from).fold(1, u64::saturating_mul);
            team.nodes.iter().map(rounds).collect()
        };
        self.teams[..self.by_name.len()].iter().map(of_team).collect()
    }

    /// Where a node that is attached to one in `team` runs.
    pub(crate) fn solo(&self, team: TeamIx, node: NodeIx, calling: Calling) -> TeamIx {
        self.solos[&(self.teams[team].home.unwrap_or(team), node, calling)]
    }

    pub(crate) fn team_named(&self, name: &str) -> Option<TeamIx> {
        self.by_name.get(name).copied()
    }
}

pub(crate) struct Team {
    pub name: Arc<str>,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// Inner loops come before the loops around them.
    pub loops: Vec<Loop>,
    pub exit: Option<NodeIx>,
    /// How many nodes and loops lie in no loop.
    pub members: usize,
    /// For a team of one attached node: the team in which that was drawn.
    pub home: Option<TeamIx>,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub id: Arc<str>,
    pub title: Arc<str>,
    pub role: Role,
    pub policy: Policy,
    /// Forward edges only, in edge order.
    pub inbound: Vec<EdgeIx>,
    pub outbound: Vec<EdgeIx>,
    /// The loops around it, innermost first.
    pub loops: Vec<LoopIx>,
    /// Its own, and those of all that is attached to it.
    pub needs: Vec<Need>,
    pub reads_request: bool,
    pub members: Vec<NodeIx>,
    pub peers: Vec<NodeIx>,
    pub undo: Option<NodeIx>,
    /// It runs only when another node calls it, and is no part of the flow.
    pub attached: bool,
}

pub(crate) struct Edge {
    pub source: NodeIx,
    pub port: Arc<str>,
    pub target: NodeIx,
    pub condition: Option<Condition>,
    pub required: bool,
    pub max_rounds: Option<u32>,
    /// The outermost loop that this forward edge leaves. It resolves when that loop ends.
    pub held_by: Option<LoopIx>,
}

pub(crate) struct Condition {
    pub text: String,
    pub program: Program,
    pub needs: Vec<Need>,
}

pub(crate) struct Loop {
    pub head: NodeIx,
    pub source: NodeIx,
    pub back_edges: Vec<EdgeIx>,
    pub body: Vec<NodeIx>,
    pub parent: Option<LoopIx>,
    /// How many nodes and loops lie directly in it.
    pub members: usize,
    /// Forward edges out of the body, and the back edges of outer loops that start in it.
    pub leaving: Vec<EdgeIx>,
    /// Nodes whose result somebody reads a round later.
    pub remembered: Vec<NodeIx>,
}

/// A result that a step or a condition reads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Need {
    pub node: NodeIx,
    /// The loop whose previous round supplies it, if the node is upstream only by a loop edge.
    pub round_before: Option<LoopIx>,
    /// Its details are read, not its value.
    pub details: bool,
}

impl Team {
    /// "Writer → Reviewer", for messages.
    pub fn describe_edge(&self, edge: EdgeIx) -> String {
        let edge = &self.edges[edge];
        format!("{} → {}", self.nodes[edge.source].title, self.nodes[edge.target].title)
    }

    pub fn problem(&self, code: &'static str, node: NodeIx, edges: &[EdgeIx], message: String) -> Problem {
        Problem {
            code,
            team: self.name.to_string(),
            node: Some(self.nodes[node].id.to_string()),
            edges: edges.iter().map(|edge| edge.0).collect(),
            message,
        }
    }
}
