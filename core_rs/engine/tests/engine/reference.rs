//! The routing rules as a slow recursive function, written to share nothing with the machine.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Value, json};
use studio_engine::plan::{EdgeSpec, Role, TeamSpec};

use crate::bench::failure;

pub const CONDITION: &str = "input is not number or input % 4 != 0";

/// What a task does with its input: a port and a value, or `None` for a failure.
pub fn behave(node: &str, input: &Value) -> Option<(&'static str, Value)> {
    let number =
        format!("{node}{input}").bytes().fold(17_u64, |sum, byte| (sum * 31 + u64::from(byte)) % 1009);
    (number % 13 != 0).then(|| (if number % 7 == 0 { "other" } else { "out" }, json!(number)))
}

type Ends = (usize, usize);
/// A step's input, and the port and value it gave.
type Ran = Option<(Value, Option<(&'static str, Value)>)>;

pub struct Reference<'a> {
    team: &'a TeamSpec,
    /// For each node, the head and source of the loops around it, outermost first.
    around: Vec<Vec<Ends>>,
    memo: RefCell<HashMap<(usize, Vec<u32>), Ran>>,
    pub fails: RefCell<bool>,
}

impl<'a> Reference<'a> {
    pub fn new(team: &'a TeamSpec) -> Self {
        fn leads(team: &TeamSpec, from: usize, to: usize) -> bool {
            from == to
                || team
                    .edges
                    .iter()
                    .any(|e| e.max_rounds.is_none() && e.source == from && leads(team, e.target, to))
        }
        let inside = |node, (head, source): Ends| leads(team, head, node) && leads(team, node, source);
        let ends: BTreeSet<_> =
            team.edges.iter().filter(|e| e.max_rounds.is_some()).map(|e| (e.target, e.source)).collect();
        let mut loops = Vec::from_iter(ends);
        loops.sort_by_key(|&ends| (0..team.nodes.len()).filter(|&node| !inside(node, ends)).count());
        let around = (0..team.nodes.len())
            .map(|node| loops.iter().copied().filter(|&ends| inside(node, ends)).collect());
        Self { team, around: around.collect(), memo: RefCell::default(), fails: false.into() }
    }

    /// The input of every step that runs, by its key.
    pub fn steps(&self) -> BTreeMap<String, Value> {
        let mut steps = BTreeMap::new();
        for (node, spec) in self.team.nodes.iter().enumerate() {
            let mut scopes = vec![Vec::new()];
            for &ends in &self.around[node] {
                let rounds = |outer: Vec<u32>| {
                    (1..=self.last_round(ends, &outer).0).map(move |round| [&outer[..], &[round]].concat())
                };
                scopes = scopes.into_iter().flat_map(rounds).collect();
            }
            for rounds in scopes {
                if let Some((input, _)) = self.step(node, &rounds) {
                    steps.insert(
                        rounds.iter().fold(spec.id.clone(), |key, round| format!("{key}@{round}")),
                        input,
                    );
                }
            }
        }
        steps
    }

    fn step(&self, node: usize, rounds: &[u32]) -> Ran {
        if let Some(known) = self.memo.borrow().get(&(node, rounds.to_vec())) {
            return known.clone();
        }
        let spec = &self.team.nodes[node];
        let ran = self.input(node, rounds).map(|input| {
            let gave =
                if spec.role == Role::Task { behave(&spec.id, &input) } else { Some(("out", input.clone())) };
            let caught = self.team.edges.iter().any(|e| e.source == node && e.port == "error");
            *self.fails.borrow_mut() |= gave.is_none() && !caught && !spec.policy.optional;
            (input, gave.or(Some(("error", json!(failure("It broke."))))))
        });
        self.memo.borrow_mut().insert((node, rounds.to_vec()), ran.clone());
        ran
    }

    fn input(&self, node: usize, rounds: &[u32]) -> Option<Value> {
        if self.team.nodes[node].role == Role::Entry {
            return Some(json!(1));
        }
        let mut values = Vec::new();
        for edge in self.team.edges.iter().filter(|e| e.target == node) {
            if edge.max_rounds.is_none() {
                let shared = self.around[node]
                    .iter()
                    .zip(&self.around[edge.source])
                    .take_while(|(a, b)| a == b)
                    .count();
                match self.carried(edge, &rounds[..shared]) {
                    None if edge.required => return None,
                    value => values.extend(value),
                }
            } else {
                let level = self.around[node].iter().position(|&ends| ends == (node, edge.source)).unwrap();
                if rounds[level] > 1 {
                    values.extend(self.carried(edge, &[&rounds[..level], &[rounds[level] - 1]].concat()));
                }
            }
        }
        if values.len() > 1 { Some(values.into()) } else { values.pop() }
    }

    /// What an edge carries, seen from outside those loops of its source that `rounds` does not cover.
    fn carried(&self, edge: &EdgeSpec, rounds: &[u32]) -> Option<Value> {
        let value = match self.around[edge.source].get(rounds.len()) {
            None => self.step(edge.source, rounds)?.1.filter(|(port, _)| *port == edge.port)?.1,
            Some(&ends) => match self.last_round(ends, rounds) {
                (_, Some(value)) if edge.source == ends.1 && edge.port == "exhausted" => value,
                (_, Some(_)) => return None,
                (last, None) => return self.carried(edge, &[rounds, &[last]].concat()),
            },
        };
        (edge.when.is_none() || value.as_u64().is_none_or(|number| number % 4 != 0)).then_some(value)
    }

    /// The number of a loop's last round, and the value that wanted one more.
    fn last_round(&self, (head, source): Ends, outer: &[u32]) -> (u32, Option<Value>) {
        for round in 1.. {
            let back = self
                .team
                .edges
                .iter()
                .filter(|e| e.max_rounds.is_some() && (e.target, e.source) == (head, source));
            let fired: Vec<_> = back
                .filter_map(|e| Some((e.max_rounds?, self.carried(e, &[outer, &[round]].concat())?)))
                .collect();
            if let Some((_, value)) = fired.iter().find(|(cap, _)| round >= *cap) {
                *self.fails.borrow_mut() |=
                    !self.team.edges.iter().any(|e| e.source == source && e.port == "exhausted");
                return (round, Some(value.clone()));
            }
            if fired.is_empty() {
                return (round, None);
            }
        }
        unreachable!()
    }
}
