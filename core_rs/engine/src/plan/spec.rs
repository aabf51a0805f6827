//! What the project hands over to be compiled, and the problems handed back.

use serde::{Deserialize, Serialize};

use crate::value::Millis;

#[derive(Debug, Clone, Deserialize)]
pub struct TeamSpec {
    pub name: String,
    pub nodes: Vec<NodeSpec>,
    pub edges: Vec<EdgeSpec>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct NodeSpec {
    pub id: String,
    pub title: String,
    pub role: Role,
    pub policy: Policy,
    /// The templates among the node's settings, each with its label. A step gets the results they name.
    pub templates: Vec<(String, String)>,
    /// The positions of the nodes that it may call.
    pub members: Vec<usize>,
    /// Further nodes that it may call, which keep their own places in the flow.
    pub peers: Vec<usize>,
    /// The position of the node that undoes it.
    pub undo: Option<usize>,
    /// The fields of its result, and of its details, where these are known.
    pub fields: Option<Vec<String>>,
    pub details: Option<Vec<String>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Yields the team's request.
    Entry,
    /// What reaches it is the team's result.
    Exit,
    /// Is run by the performer.
    #[default]
    Task,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Policy {
    pub join: Join,
    pub optional: bool,
    /// Further attempts at an effect after a failure that may pass.
    pub retries: u32,
    /// Counts while the step, or one that it called, works. To wait for a person, or in a queue, is not work.
    pub timeout: Option<Millis>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Join {
    #[default]
    All,
    First,
}

/// `source` and `target` are positions in the team's `nodes`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct EdgeSpec {
    pub source: usize,
    pub port: String,
    pub target: usize,
    pub when: Option<String>,
    pub required: bool,
    pub max_rounds: Option<u32>,
}

/// Why a team cannot run. `edges` are positions in the team's `edges`, to be marked on the canvas.
#[derive(Debug, Clone, Serialize)]
pub struct Problem {
    pub code: &'static str,
    pub team: String,
    pub node: Option<String>,
    pub edges: Vec<usize>,
    pub message: String,
}
