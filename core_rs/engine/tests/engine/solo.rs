//! A run that is driven alone: its room for attempts, lost attempts, and going on from its journal.

use std::sync::Arc;

use serde_json::{Value, json};
use studio_engine::gates::Starts;
use studio_engine::plan::Plan;
use studio_engine::solo::Solo;

use crate::bench::team;

fn solo(journal: &[u8], starts: Starts) -> Solo {
    let plan = Plan::compile(&[team("main", &["in > a > out"])]).unwrap();
    Solo::new(Arc::new(plan), 7, journal, starts).unwrap()
}

fn feed(solo: &mut Solo, input: Value) {
    solo.feed(serde_json::from_value(input).unwrap(), 0);
}

fn commands(solo: &mut Solo, now: u64, room: usize) -> Vec<Value> {
    solo.commands(now, room).iter().map(|command| json!(command)).collect()
}

fn performs(solo: &mut Solo, now: u64, room: usize) -> Vec<Value> {
    let due = commands(solo, now, room).into_iter().filter(|command| command["type"] == "perform");
    due.map(|command| command["position"].clone()).collect()
}

/// Its step asks for three pieces of work. Gives that step's number.
fn asking(solo: &mut Solo, first: Value, changes_world: bool, ways: Value) -> Value {
    feed(solo, first);
    let step = commands(solo, 0, 0)[0]["step"].clone();
    let effect =
        |at| json!({"type": "perform", "handler": "h", "request": at, "changes_world": changes_world});
    let effects: Vec<_> = (0..3).map(|at| json!({"effect": effect(at), "ways": ways})).collect();
    feed(solo, json!({"type": "request", "step": step, "effects": effects}));
    step
}

fn start() -> Value {
    json!({"type": "start", "team": "main"})
}

fn performed(step: &Value, position: usize) -> Value {
    json!({"type": "performed", "step": step, "position": position, "value": 0})
}

#[test]
fn changes_that_had_no_room_are_not_in_doubt_for_whoever_goes_on() {
    let mut first = solo(b"", Starts::new());
    let step = asking(&mut first, start(), true, json!([]));
    assert_eq!(performs(&mut first, 0, 1), [0]);
    assert!(performs(&mut first, 0, 1).is_empty());
    feed(&mut first, performed(&step, 0));
    assert!(performs(&mut first, 0, 0).is_empty());
    assert_eq!(first.attempts(), 0);

    let mut second = solo(&first.lines(), Starts::new());
    asking(&mut second, json!({"type": "resume"}), true, json!([]));
    assert_eq!(performs(&mut second, 0, 9), [1, 2]);
}

#[test]
fn a_rate_limit_holds_for_whoever_goes_on() {
    let ways = json!([{"gate": {"server": "s", "per_minute": 1}}]);
    let mut first = solo(b"", Starts::new());
    let step = asking(&mut first, start(), false, ways.clone());
    assert_eq!(performs(&mut first, 0, 9), [0]);
    feed(&mut first, performed(&step, 0));

    let mut second = solo(&first.lines(), first.starts(0));
    asking(&mut second, json!({"type": "resume"}), false, ways);
    assert!(performs(&mut second, 0, 9).is_empty());
    assert_eq!(second.deadline(), Some(60_000));
    assert_eq!(performs(&mut second, 60_000, 9), [1]);
}

#[test]
fn a_lost_attempt_is_repeated_without_retries_unless_it_changes_the_world() {
    for changes_world in [false, true] {
        let mut run = solo(b"", Starts::new());
        let step = asking(&mut run, start(), changes_world, json!([]));
        assert_eq!(performs(&mut run, 0, 3), [0, 1, 2]);
        feed(&mut run, json!({"type": "lost", "step": step, "position": 1}));
        let again = if changes_world { vec![] } else { vec![1] };
        assert_eq!(performs(&mut run, 0, 3), again);
        let journal = run.lines();
        assert_eq!(String::from_utf8_lossy(&journal).contains("outcome_unknown"), changes_world);
        solo(&journal, Starts::new());
    }
}
