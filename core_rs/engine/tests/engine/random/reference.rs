//! The rules of routing and calling as slow recursive functions, written to share nothing with the machine.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Value, json};
use studio_engine::plan::{EdgeSpec, Role, TeamSpec};

use super::sample::{Callee, Sample, behave, is_member, items};

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Value(Value),
    Nothing,
    Failure,
}

pub struct Expected {
    pub input: Value,
    /// False within a failure, which may stop the step before it starts.
    pub certain: bool,
}

/// By key. Undo steps are left out.
pub type Steps = BTreeMap<String, Expected>;

pub fn interpret(sample: &Sample, input: Value) -> (Answer, Steps) {
    Execution::new(sample, &sample.teams[0], input, String::new()).run()
}

type Ends = (usize, usize);
/// The ports that a step took, and its answer.
type Gave = (&'static [&'static str], Answer);
/// By node and rounds. `None` for a step that nothing reached.
type Memo = HashMap<(usize, Vec<u32>), Option<Gave>>;

struct Execution<'a> {
    sample: &'a Sample,
    team: &'a TeamSpec,
    request: Value,
    scope: String,
    /// For each node, the head and source of the loops around it, outermost first.
    around: Vec<Vec<Ends>>,
    memo: RefCell<Memo>,
    steps: RefCell<Steps>,
    fails: Cell<bool>,
}

impl<'a> Execution<'a> {
    fn new(sample: &'a Sample, team: &'a TeamSpec, request: Value, scope: String) -> Self {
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
        let (memo, steps, fails) = Default::default();
        Self { sample, team, request, scope, around: around.collect(), memo, steps, fails }
    }

    fn run(self) -> (Answer, Steps) {
        let mut answer = Answer::Nothing;
        for (node, spec) in self.team.nodes.iter().enumerate() {
            let mut scopes = vec![Vec::new()];
            for &ends in &self.around[node] {
                let rounds = |outer: Vec<u32>| {
                    (1..=self.last_round(ends, &outer).0).map(move |round| [&outer[..], &[round]].concat())
                };
                scopes = scopes.into_iter().flat_map(rounds).collect();
            }
            for rounds in scopes {
                if let (Some((_, gave)), Role::Exit) = (self.step(node, &rounds), spec.role) {
                    answer = gave;
                }
            }
        }
        let (fails, mut steps) = (self.fails.get(), self.steps.into_inner());
        steps.values_mut().for_each(|step| step.certain &= !fails);
        (if fails { Answer::Failure } else { answer }, steps)
    }

    fn step(&self, node: usize, rounds: &[u32]) -> Option<Gave> {
        if let Some(known) = self.memo.borrow().get(&(node, rounds.to_vec())) {
            return known.clone();
        }
        let spec = &self.team.nodes[node];
        let key =
            rounds.iter().fold(format!("{}{}", self.scope, spec.id), |key, round| format!("{key}@{round}"));
        let gave = self
            .input(node, rounds)
            .map(|input| self.perform(node, input, key, &mut self.steps.borrow_mut()));
        if let Some((_, Answer::Failure)) = gave {
            let caught = self.team.edges.iter().any(|e| e.source == node && e.port == "error");
            self.fails.set(self.fails.get() || !(caught || spec.policy.optional));
        }
        self.memo.borrow_mut().insert((node, rounds.to_vec()), gave.clone());
        gave
    }

    fn perform(&self, node: usize, input: Value, key: String, steps: &mut Steps) -> Gave {
        const FAILED: Gave = (&["error"], Answer::Failure);
        let spec = &self.team.nodes[node];
        steps.insert(key.clone(), Expected { input: input.clone(), certain: true });
        if spec.role != Role::Task {
            return (&["out"], Answer::Value(input));
        }
        let mut seen = vec![input.clone()];
        seen.extend(is_member(&spec.id).then(|| self.request.clone()));
        if let Some(calls) = self.sample.calls.get(&spec.id) {
            let (answers, inner): (Vec<_>, Vec<_>) =
                self.call(node, calls.callee, &input, &key).into_iter().unzip();
            let whole = calls.all_or_nothing || matches!(calls.callee, Callee::Team(_));
            let fails = whole && answers.contains(&Answer::Failure);
            for (key, step) in inner.into_iter().flatten() {
                steps.insert(key, Expected { certain: step.certain && !fails, ..step });
            }
            match (calls.callee, &answers[..]) {
                _ if fails => return FAILED,
                (Callee::Team(_), [Answer::Nothing]) => return (&[], Answer::Nothing),
                _ => {}
            }
            seen.extend(answers.into_iter().map(|answer| match answer {
                Answer::Value(value) => value,
                Answer::Nothing => Value::Null,
                Answer::Failure => json!("error"),
            }));
        }
        behave(&spec.id, &seen.into()).map_or(FAILED, |(ports, value)| (ports, Answer::Value(value)))
    }

    fn call(&self, node: usize, callee: Callee, input: &Value, key: &str) -> Vec<(Answer, Steps)> {
        let team = |team: usize, at: usize, input| {
            Execution::new(self.sample, &self.sample.teams[team], input, format!("{key}#{at}/")).run()
        };
        let member = |(at, &member): (usize, &usize)| {
            let (spec, mut steps) = (&self.team.nodes[member], Steps::new());
            match self.perform(member, input.clone(), format!("{key}#{at}/{}", spec.id), &mut steps).1 {
                Answer::Failure if spec.policy.optional => (Answer::Nothing, steps),
                answer => (answer, steps),
            }
        };
        match callee {
            Callee::Team(body) => vec![team(body, 0, input.clone())],
            Callee::Map(body) => {
                items(input).into_iter().enumerate().map(|(at, item)| team(body, at, item)).collect()
            }
            Callee::Members => self.team.nodes[node].members.iter().enumerate().map(member).collect(),
        }
    }

    fn input(&self, node: usize, rounds: &[u32]) -> Option<Value> {
        if self.team.nodes[node].role == Role::Entry {
            return Some(self.request.clone());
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
            None => match self.step(edge.source, rounds).filter(|(ports, _)| ports.contains(&&*edge.port))?.1
            {
                Answer::Value(value) => value,
                Answer::Nothing | Answer::Failure => json!("error"),
            },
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
                let wired = self.team.edges.iter().any(|e| e.source == source && e.port == "exhausted");
                self.fails.set(self.fails.get() || !wired);
                return (round, Some(value.clone()));
            }
            if fired.is_empty() {
                return (round, None);
            }
        }
        unreachable!()
    }
}
