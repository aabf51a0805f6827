//! Teams compiled for running: checked once, then shared by every run.

mod compile;
mod graph;
mod loops;
mod needs;
mod spec;

use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::language::Program;
pub use spec::{EdgeSpec, Join, NodeSpec, Policy, Problem, Role, TeamSpec};

/// Taken by a failure, if it is wired.
pub const ERROR_PORT: &str = "error";
/// Taken by a value that would start one round too many.
pub const EXHAUSTED_PORT: &str = "exhausted";

macro_rules! positions {
    ($($name:ident),*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
}

impl Plan {
    pub fn compile(specs: &[TeamSpec]) -> Result<Self, Vec<Problem>> {
        let mut problems = Vec::new();
        let teams: Vec<_> = specs.iter().filter_map(|spec| compile::team(spec, &mut problems)).collect();
        let by_name = specs.iter().enumerate().map(|(at, spec)| (spec.name.clone(), TeamIx(at))).collect();
        if problems.is_empty() { Ok(Self { teams, by_name }) } else { Err(problems) }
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
}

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
    pub needs: Vec<Need>,
    pub reads_request: bool,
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
