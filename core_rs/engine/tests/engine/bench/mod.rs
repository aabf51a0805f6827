//! Plays the performer by hand.

mod specs;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use studio_engine::journal::{Effect, Ending, Entry, Expiry, Failure, Fork, Gave, Outcome, Receipt, Record};
use studio_engine::machine::{Command, Given, Input, Machine, Manner, Setback, Start, StepId, Wanted, Way};
use studio_engine::plan::{Plan, TeamSpec};
use studio_engine::trace::Trace;

pub use specs::{Tweak, team};

pub fn work(request: Value) -> Effect {
    Effect::Perform { handler: "work".into(), request: request.into(), changes_world: false }
}

pub fn send(request: Value) -> Effect {
    Effect::Perform { handler: "send".into(), request: request.into(), changes_world: true }
}

pub fn defer(request: Value) -> Effect {
    Effect::Defer { handler: "mark".into(), request: request.into(), label: "marks".into() }
}

pub fn ask(question: Value) -> Effect {
    Effect::Ask { question: question.into(), expiry: None }
}

pub fn ask_within(after: u64, default: Value) -> Effect {
    Effect::Ask { question: json!("soon?").into(), expiry: Some(Expiry { after, answer: default.into() }) }
}

pub fn call(team: &str, input: Value) -> Effect {
    Effect::Call { team: team.into(), input: input.into() }
}

pub fn member(node: &str, input: Value) -> Effect {
    Effect::CallMember { node: node.into(), input: input.into() }
}

pub fn by(effect: Effect, ways: &[Way]) -> Wanted {
    Wanted { effect, label: "works".into(), basis: String::new(), ways: ways.to_vec() }
}

pub fn decide(id: &str, answer: Value) -> Input {
    Input::Decide { id: id.into(), answer: answer.into(), by: "test".into() }
}

/// The positions of the effects that are to be performed.
pub fn performs(commands: &[Command]) -> Vec<usize> {
    commands
        .iter()
        .filter_map(
            |command| if let Command::Perform { position, .. } = command { Some(*position) } else { None },
        )
        .collect()
}

pub fn delivered(commands: Vec<Command>) -> Vec<Outcome> {
    let [Command::Deliver { outcomes, .. }] = &commands[..] else { panic!("{commands:?}") };
    outcomes.clone()
}

pub fn failure(message: &str) -> Failure {
    Failure { code: "boom".into(), node: None, message: message.into() }
}

pub fn value(value: Value) -> Outcome {
    Outcome::Value { value: value.into() }
}

pub struct Run {
    pub plan: Arc<Plan>,
    pub machine: Machine,
    pub now: u64,
    pub entries: Vec<Entry>,
    pub live: BTreeMap<String, (StepId, Given)>,
    /// The commands other than `Run` that nobody has taken yet.
    pub commands: Vec<Command>,
    pub synced: bool,
}

impl Run {
    pub fn start(teams: &[TeamSpec], input: Value) -> Self {
        Self::start_with(teams, Start { input: input.into(), ..Start::default() })
    }

    pub fn start_with(teams: &[TeamSpec], start: Start) -> Self {
        let mut run = Self::blank(Arc::new(Plan::compile(teams).unwrap()));
        run.feed(Input::Start(Box::new(Start { team: teams[0].name.as_str().into(), ..start })));
        run
    }

    pub fn forked(&self, fork: Fork) -> Self {
        let Some(Record::RunStarted { team, input, .. }) =
            self.records().find(|record| matches!(record, Record::RunStarted { .. })).cloned()
        else {
            panic!()
        };
        let mut run = Self::blank(self.plan.clone());
        let inheritance = Some(fork.inheritance(&self.entries, None));
        run.feed(Input::Start(Box::new(Start { team, input, inheritance, ..Start::default() })));
        run
    }

    fn blank(plan: Arc<Plan>) -> Self {
        let machine = Machine::new(plan.clone(), 7);
        Self {
            plan,
            machine,
            now: 0,
            entries: Vec::new(),
            live: BTreeMap::new(),
            commands: Vec::new(),
            synced: false,
        }
    }

    /// A new process that finds the first `kept` entries.
    pub fn resumed_after(&self, kept: usize) -> Self {
        let mut run = Self::blank(self.plan.clone());
        (run.entries, run.now) = (self.entries[..kept].to_vec(), self.now);
        run.machine.replay(&run.entries).unwrap();
        run.feed(Input::Resume);
        run
    }

    pub fn resumed(&self) -> Self {
        self.resumed_after(self.entries.len())
    }

    pub fn feed(&mut self, input: Input) {
        if let Input::Finish { step, .. } | Input::Fail { step, .. } | Input::Skip { step } = &input {
            self.live.retain(|_, (id, _)| id != step);
        }
        let out = self.machine.step(input, self.now);
        self.synced = out.sync;
        if !out.records.is_empty() {
            self.entries.push(Entry { at: self.now, records: out.records });
        }
        for command in out.commands {
            match command {
                Command::Run { step, key, given, .. } => {
                    drop(self.live.insert(key.to_string(), (step, given)))
                }
                Command::Conclude { step, key, .. } => {
                    drop(self.live.insert(key.to_string(), (step, Given::default())))
                }
                Command::Abort { step } => self.live.retain(|_, (id, _)| *id != step),
                other => self.commands.push(other),
            }
        }
    }

    pub fn running(&self) -> Vec<&str> {
        self.live.keys().map(String::as_str).collect()
    }

    pub fn id(&self, key: &str) -> StepId {
        self.live.get(key).unwrap_or_else(|| panic!("{key} is not among {:?}", self.running())).0
    }

    pub fn input(&self, key: &str) -> Value {
        Value::clone(&self.live[key].1.input)
    }

    pub fn results(&self, key: &str) -> Value {
        json!(self.live[key].1.results)
    }

    pub fn finish(&mut self, key: &str, value: Value) {
        self.finish_by(key, "out", value);
    }

    pub fn finish_by(&mut self, key: &str, port: &str, value: Value) {
        self.feed(Input::Finish { step: self.id(key), gave: Gave::new(port, value.into()) });
    }

    pub fn fail(&mut self, key: &str) {
        self.feed(Input::Fail { step: self.id(key), error: failure("It broke.") });
    }

    /// Returns the commands that followed.
    pub fn request(&mut self, key: &str, effects: &[Effect]) -> Vec<Command> {
        self.request_in(key, effects, Manner::default())
    }

    pub fn request_in(&mut self, key: &str, effects: &[Effect], manner: Manner) -> Vec<Command> {
        let effects = effects.iter().map(|effect| by(effect.clone(), &[])).collect();
        self.then(Input::Request { step: self.id(key), effects, manner })
    }

    /// Asks for one piece of work, to be done in one of these ways.
    pub fn request_by(&mut self, key: &str, ways: &[Way]) -> Vec<Command> {
        let effects = vec![by(work(Value::Null), ways)];
        self.then(Input::Request { step: self.id(key), effects, manner: Manner::default() })
    }

    pub fn admit(&mut self, key: &str) -> Vec<Command> {
        self.then(Input::Admitted { step: self.id(key), position: 0 })
    }

    pub fn not_performed(&mut self, key: &str, position: usize, setback: Setback) -> Vec<Command> {
        self.then(Input::NotPerformed { step: self.id(key), position, error: failure("Busy."), setback })
    }

    /// Moves the time to the machine's deadline.
    pub fn tick(&mut self) -> Vec<Command> {
        self.now = self.machine.deadline().unwrap();
        self.then(Input::Tick)
    }

    pub fn trace(&self) -> Trace {
        let mut trace = Trace::default();
        self.entries.iter().for_each(|entry| trace.apply(entry));
        trace
    }

    pub fn performed(&mut self, key: &str, position: usize, value: Value) -> Vec<Command> {
        self.then(Input::Performed {
            step: self.id(key),
            position,
            value: value.into(),
            receipt: Receipt::default(),
        })
    }

    pub fn then(&mut self, input: Input) -> Vec<Command> {
        self.feed(input);
        std::mem::take(&mut self.commands)
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.entries.iter().flat_map(|entry| &entry.records)
    }

    pub fn started(&self) -> Vec<&str> {
        self.records()
            .filter_map(|record| {
                if let Record::StepStarted { place, .. } = record { Some(&*place.step) } else { None }
            })
            .collect()
    }

    pub fn asked(&self) -> Vec<String> {
        self.records()
            .filter_map(|record| if let Record::Asked { id, .. } = record { Some(id.clone()) } else { None })
            .collect()
    }

    pub fn ending(&self) -> Option<Ending> {
        self.records().find_map(|record| {
            if let Record::RunEnded { ending } = record { Some(ending.clone()) } else { None }
        })
    }

    pub fn output(&self) -> Value {
        let Some(Ending::Completed { output, note: None }) = self.ending() else {
            panic!("{:?}", self.ending())
        };
        Value::clone(&output)
    }

    pub fn note(&self) -> String {
        let Some(Ending::Completed { note: Some(note), .. }) = self.ending() else {
            panic!("{:?}", self.ending())
        };
        note
    }

    pub fn error(&self) -> Failure {
        let Some(Ending::Failed { error }) = self.ending() else { panic!("{:?}", self.ending()) };
        error
    }
}
