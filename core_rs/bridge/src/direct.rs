//! Answers for steps that are one call of a function, so that only the call itself crosses into Python.
//!
//! The machine hears exactly what the step's own code would have told it, so the journal is the same.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use pyo3::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use studio_engine::journal::{Effect, Gave, Outcome};
use studio_engine::machine::{Command, Input, Manner, StepId, Wanted};
use studio_engine::value::Shared;

use crate::parse;

/// The field of a request that holds the step's input, as a list of one.
const GIVEN: &str = "given";

/// Names the event loop on which a run's functions are called.
pub type Lane = u64;

#[derive(Deserialize)]
struct Spec {
    team: Arc<str>,
    node: Arc<str>,
    wanted: Wanted,
}

/// By team and node: a number for Python, and the one effect.
type Table = HashMap<(Arc<str>, Arc<str>), (usize, Wanted)>;

#[pyclass(frozen, module = "studio._core")]
pub struct DirectNodes(Arc<Table>);

#[pymethods]
impl DirectNodes {
    #[new]
    fn new(nodes: &[u8]) -> PyResult<Self> {
        let nodes = parse::<Vec<Spec>>(nodes)?.into_iter().enumerate();
        Ok(Self(Arc::new(nodes.map(|(at, one)| ((one.team, one.node), (at, one.wanted))).collect())))
    }
}

pub struct Call {
    pub step: StepId,
    pub node: usize,
    pub input: Shared,
}

pub enum Answer {
    Feed(Input),
    Call(Call),
    PassOn(Command),
}

/// For one run.
pub struct Direct {
    pub lane: Lane,
    table: Arc<Table>,
    steps: BTreeMap<StepId, (usize, Shared)>,
}

impl Direct {
    pub fn new(nodes: &DirectNodes, lane: Lane) -> Self {
        Self { lane, table: nodes.0.clone(), steps: BTreeMap::new() }
    }

    pub fn is_live(&self, step: StepId) -> bool {
        self.steps.contains_key(&step)
    }

    pub fn answer(&mut self, command: Command) -> Answer {
        match command {
            Command::Run { step, ref team, ref node, ref given, .. } => {
                let Some((at, wanted)) = self.table.get(&(team.clone(), node.clone())) else {
                    return Answer::PassOn(command);
                };
                self.steps.insert(step, (*at, given.input.clone()));
                let effects = vec![filled(wanted.clone(), &given.input)];
                Answer::Feed(Input::Request { step, effects, manner: Manner::default() })
            }
            Command::Perform { step, .. } => match self.steps.get(&step) {
                Some((node, input)) => Answer::Call(Call { step, node: *node, input: input.clone() }),
                None => Answer::PassOn(command),
            },
            Command::Deliver { step, mut outcomes } if self.steps.contains_key(&step) => {
                self.steps.remove(&step);
                Answer::Feed(match outcomes.pop() {
                    Some(Outcome::Value { value }) => Input::Finish { step, gave: Gave::new("out", value) },
                    Some(Outcome::Failed { error }) => Input::Fail { step, error },
                    Some(Outcome::Skipped { .. }) | None => Input::Skip { step },
                })
            }
            Command::Abort { step } => {
                self.steps.remove(&step);
                Answer::PassOn(command)
            }
            _ => Answer::PassOn(command),
        }
    }
}

fn filled(mut wanted: Wanted, input: &Value) -> Wanted {
    if let Effect::Perform { request, .. } = &mut wanted.effect
        && let Some(given) = Arc::make_mut(request).get_mut(GIVEN)
    {
        *given = Value::Array(vec![input.clone()]);
    }
    wanted
}
