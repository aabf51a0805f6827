//! Makes up projects, and says what their nodes make of a value.

use std::collections::HashMap;
use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value, json};
use studio_engine::plan::{Join, NodeSpec, Plan, Role, TeamSpec};

use crate::bench::team;

const CONDITION: &str = "input is not number or input % 4 != 0";
const NAMES: [&str; 3] = ["a", "b", "c"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Callee {
    /// Once, with the node's input.
    Team(usize),
    /// Once for each of [`items`].
    Map(usize),
    Members,
}

#[derive(Debug, Clone, Copy)]
pub struct Calls {
    pub callee: Callee,
    pub at_once: Option<usize>,
    pub all_or_nothing: bool,
}

/// A team calls only those after it. The ids of tasks are unique across teams.
pub struct Sample {
    pub teams: Vec<TeamSpec>,
    pub calls: HashMap<String, Calls>,
}

/// Which of two failures comes first depends on the order, so all errors are made to look alike.
pub fn plain(value: &Value) -> Value {
    match value {
        Value::Object(_) => json!("error"),
        Value::Array(items) => items.iter().map(plain).collect(),
        other => other.clone(),
    }
}

pub fn number(node: &str, input: &Value) -> u64 {
    format!("{node}{}", plain(input)).bytes().fold(17, |sum, byte| (sum * 31 + u64::from(byte)) % 1009)
}

/// The ports that a task takes and its value, or `None` for a failure.
pub fn behave(node: &str, input: &Value) -> Option<(&'static [&'static str], Value)> {
    let number = number(node, input);
    let ports: &[&str] = match number % 11 {
        0 => &["other"],
        1 => &["out", "other"],
        2 => &["other", "out"],
        _ => &["out"],
    };
    (!number.is_multiple_of(13)).then(|| (ports, json!(number)))
}

pub fn items(input: &Value) -> Vec<Value> {
    let first = number("items", input);
    (first..first + first % 5).map(Value::from).collect()
}

/// Members are the nodes that read `request`.
pub fn is_member(node: &str) -> bool {
    node.contains("_member")
}

impl Sample {
    pub fn random(rng: &mut Rng) -> Self {
        let mut sample = Self { teams: Vec::new(), calls: HashMap::new() };
        let count = rng.usize(1..=NAMES.len());
        for (at, name) in NAMES[..count].iter().enumerate() {
            let mut spec = flow(rng, name, if count == 1 { 10 } else { 7 - at });
            sample.furnish(rng, &mut spec, at + 1..count);
            sample.teams.push(spec);
        }
        sample
    }

    /// Adds members and undo nodes to a team, and decides what each task calls.
    fn furnish(&mut self, rng: &mut Rng, spec: &mut TeamSpec, later: std::ops::Range<usize>) {
        let (members, undos) = (spec.nodes.len(), spec.nodes.len() + 3);
        for id in ["member1", "member2", "member3", "undo1", "undo2"] {
            let id = format!("{}_{id}", spec.name);
            let templates = is_member(&id).then(|| ("Text".into(), "{{ request }}".into()));
            let templates = templates.into_iter().collect();
            spec.nodes.push(NodeSpec { title: id.to_uppercase(), id, templates, ..NodeSpec::default() });
        }
        let hardy = rng.bool();
        for (at, node) in spec.nodes.iter_mut().enumerate().filter(|(_, node)| node.role == Role::Task) {
            node.policy.retries = 2;
            node.policy.optional = rng.usize(..8) < if hardy { 7 } else { 2 };
            node.undo = (at < undos && rng.usize(..3) == 0).then(|| undos + rng.usize(..2));
            let callee = match (rng.usize(..8), rng.choice(later.clone())) {
                (0, Some(team)) => Callee::Team(team),
                (1 | 2, Some(team)) if at < undos => Callee::Map(team),
                (3, _) if at + 1 < undos => {
                    node.members = (members.max(at + 1)..undos).filter(|_| rng.usize(..4) > 0).collect();
                    Callee::Members
                }
                _ => continue,
            };
            let at_once = (rng.usize(..4) > 0).then(|| rng.usize(1..4));
            self.calls
                .insert(node.id.clone(), Calls { callee, at_once, all_or_nothing: rng.usize(..3) == 0 });
        }
    }

    /// Some nodes run on their first value, so the result depends on the order and no reference knows it.
    pub fn with_races(&self, rng: &mut Rng) -> Self {
        let mut teams = self.teams.clone();
        for node in teams.iter_mut().flat_map(|team| &mut team.nodes).filter(|_| rng.usize(..3) == 0) {
            node.policy.join = Join::First;
        }
        Self { teams, calls: self.calls.clone() }
    }

    pub fn plan(&self) -> Arc<Plan> {
        Arc::new(Plan::compile(&self.teams).unwrap())
    }

    pub fn node(&self, team: &str, id: &str) -> (&TeamSpec, &NodeSpec) {
        let team = self.teams.iter().find(|one| one.name == team).unwrap();
        (team, team.nodes.iter().find(|one| one.id == id).unwrap())
    }
}

/// Branches, joins and loops over fewer than `size` tasks.
fn flow(rng: &mut Rng, title: &str, size: usize) -> TeamSpec {
    loop {
        let last = rng.usize(3..size);
        let name = |at: usize| match at {
            0 => "in".into(),
            _ if at == last => "out".into(),
            _ => format!("{title}{at}"),
        };
        let when = |rng: &mut Rng, one_in| {
            if rng.usize(..one_in) == 0 { format!("?{CONDITION}") } else { String::new() }
        };
        let mut edges = Vec::new();
        for target in 1..=last {
            for _ in 0..rng.usize(1..4) {
                let source = rng.usize(target.saturating_sub(3)..target);
                let port = ["other", "error"].get(rng.usize(..12)).filter(|_| source > 0).unwrap_or(&"out");
                let required = if rng.usize(..15) == 0 { "!required" } else { "" };
                edges.push(format!("{}.{port} > {} {required} {}", name(source), name(target), when(rng, 4)));
            }
        }
        for _ in 0..rng.usize(..size / 2) {
            let source = rng.usize(1..last);
            let (head, cap) = (name(rng.usize(1..=source)), rng.usize(1..size / 2 + 1));
            edges.push(format!("{} > {head} *{cap} {}", name(source), when(rng, 1)));
            if rng.usize(..8) > 0 {
                edges.push(format!("{}.exhausted > {}", name(source), name(rng.usize(source + 1..=last))));
            }
        }
        rng.shuffle(&mut edges);
        let spec = team(title, &edges.iter().map(String::as_str).collect::<Vec<_>>());
        if Plan::compile(std::slice::from_ref(&spec)).is_ok() {
            return spec;
        }
    }
}
