//! Fallbacks, and what a machine tells the gates.

use serde_json::{Value, json};
use studio_engine::gates::Gate;
use studio_engine::journal::Outcome;
use studio_engine::machine::{Command, Input, Setback, Way};

use crate::bench::{Run, Tweak, delivered, failure, team};

const DOWN: Setback = Setback { retry: Some(0), down: true, free: true, in_doubt: false };

fn ways() -> [Way; 2] {
    ["first", "spare"].map(|name| {
        let gate = Gate { endpoint: name.into(), ..Gate::default() };
        Way { name: Some(name.into()), gate: Some(gate), meter: None }
    })
}

fn at_the_first_gate() -> Run {
    let mut run =
        Run::start(&[team("main", &["in > a"]).with("a", |node| node.policy.retries = 1)], json!(0));
    assert_eq!(told(run.request_by("a", &ways())), ["admit first"]);
    run
}

fn told(commands: Vec<Command>) -> Vec<String> {
    let words = |command| match command {
        Command::Admit { gate, .. } => format!("admit {}", gate.endpoint),
        Command::Perform { way, .. } => format!("perform {}", way.unwrap()),
        Command::Leave { health, .. } => format!("leave {health:?}"),
        other => json!(other)["type"].as_str().unwrap().to_owned(),
    };
    commands.into_iter().map(words).collect()
}

#[test]
fn each_way_gets_its_retries_and_the_fallback_survives_a_restart() {
    let mut run = at_the_first_gate();
    assert_eq!(told(run.admit("a")), ["perform first"]);
    assert_eq!(told(run.not_performed("a", 0, DOWN)), ["leave Faltering"]);
    assert_eq!(told(run.tick()), ["admit first"]);
    run.admit("a");
    assert_eq!(told(run.not_performed("a", 0, DOWN)), ["leave Down", "admit spare"]);

    let mut run = run.resumed();
    assert_eq!(told(run.request_by("a", &ways())), ["admit spare"]);
    assert_eq!(told(run.admit("a")), ["perform spare"]);
    assert_eq!(told(run.not_performed("a", 0, DOWN)), ["leave Faltering"]);
    run.tick();
    run.admit("a");
    let last = run.not_performed("a", 0, DOWN).split_off(1);
    assert_eq!(delivered(last), [Outcome::Failed { error: failure("Busy. (Tried 2 times.)") }]);
    assert_eq!(run.trace().summary().warnings, ["The fallback 'spare' took over: Busy. (Tried 2 times.)"]);
}

#[test]
fn a_refused_request_falls_back_at_once_and_says_nothing_against_the_endpoint() {
    let mut run = at_the_first_gate();
    run.admit("a");
    assert_eq!(told(run.not_performed("a", 0, Setback::default())), ["leave Up", "admit spare"]);
    run.admit("a");
    assert_eq!(told(run.performed("a", 0, Value::Null)), ["leave Up", "deliver"]);
}

#[test]
fn an_open_breaker_means_the_next_way_with_no_leave() {
    let mut run = at_the_first_gate();
    let refused = Input::Refused { step: run.id("a"), position: 0, closed_for: 1200 };
    assert_eq!(told(run.then(refused.clone())), ["admit spare"]);
    let error = &json!(delivered(run.then(refused)))[0]["error"];
    assert_eq!(error["code"], "circuit_open");
    assert_eq!(
        error["message"],
        "A did not try spare, because it has failed again and again. See that it works; it is tried again in 2 s."
    );
}

#[test]
fn a_stopped_step_leaves_its_gate_whether_or_not_it_was_admitted() {
    for admitted in [false, true] {
        let mut run = at_the_first_gate();
        if admitted {
            run.admit("a");
        }
        assert_eq!(told(run.then(Input::Cancel)), ["leave Unknown", "ended"]);
    }
}
