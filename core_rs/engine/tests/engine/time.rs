//! Time limits, timers and questions that expire.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use studio_engine::gates::Gate;
use studio_engine::journal::{BY_TIME_LIMIT, Effect, Limits};
use studio_engine::machine::{Command, Input, Phase, Setback, Start, Way};
use studio_engine::trace::Status;

use crate::bench::{Run, Tweak, ask, ask_within, call, decide, delivered, performs, team, value, work};

const INNER: &str = "sub#0/a";

/// One run for each level at which 100 ms can be the limit, with the error that it then fails by.
fn limited_runs() -> [(Run, &'static str); 3] {
    [("run", "run_timeout"), ("sub", "step_timeout"), ("a", "step_timeout")].map(|(level, code)| {
        let limit = |at| (at == level).then_some(100);
        let teams = [
            team("main", &["in > sub", "sub > out"]).with("sub", |node| node.policy.timeout = limit("sub")),
            team("inner", &["in > a", "a > b", "b > out"]).with("a", |node| node.policy.timeout = limit("a")),
        ];
        let limits = Limits { timeout: limit("run"), ..Limits::default() };
        let mut run = Run::start_with(&teams, Start { limits, ..Start::default() });
        run.request("sub", &[call("inner", json!(0))]);
        (run, code)
    })
}

fn gated() -> [Way; 1] {
    [Way { gate: Some(Gate::default()), ..Way::default() }]
}

fn assert_has_left(mut run: Run, left: u64, code: &str) {
    assert_eq!(run.machine.deadline(), Some(run.now + left));
    run.now += left - 1;
    assert_eq!(run.then(Input::Tick), []);
    run.tick();
    if run.ending().is_none() {
        assert_eq!(json!(run.entries.last().unwrap().records[0])["error"]["code"], code);
    } else {
        assert_eq!(run.error().code, code);
    }
}

#[test]
fn arms_of_ten_times_20_ms_and_of_200_ms_finish_together() {
    let mut edges: Vec<_> = (1..10).map(|at| format!("n{at} > n{}", at + 1)).collect();
    edges.extend(["in > n1", "in > slow", "n10 > out", "slow > out"].map(String::from));
    let mut run =
        Run::start(&[team("main", &edges.iter().map(String::as_str).collect::<Vec<_>>())], json!(0));
    let mut due = BTreeMap::new();
    while run.ending().is_none() {
        for key in run.running() {
            due.entry(key.to_owned()).or_insert(run.now + if key == "slow" { 200 } else { 20 });
        }
        let next = run.running().into_iter().min_by_key(|key| due[*key]).unwrap().to_owned();
        run.now = due[&next];
        run.finish(&next, json!(run.now));
    }
    assert_eq!((run.output(), run.entries.last().unwrap().at), (json!([200, 200]), 200));
}

#[test]
fn a_step_past_its_limit_is_stopped_and_its_error_port_catches_that() {
    let mut run = Run::start(&[team("main", &["in > a", "a.error > out"]).timeout("a", 1500)], json!(0));
    let step = run.id("a");
    run.request("a", &[work(json!(0))]);
    run.tick();
    let message = "A took longer than its time limit of 1.5 s. Raise it (timeout), then retry.";
    assert_eq!(
        (run.now, run.output()),
        (1500, json!({"code": "step_timeout", "node": "a", "message": message}))
    );
    assert_eq!(run.then(Input::Skip { step }), []);
}

#[test]
fn waiting_for_a_person_is_not_work() {
    for (mut run, code) in limited_runs() {
        run.now = 30;
        run.request(INNER, &[ask(json!("ok?"))]);
        assert_eq!(run.machine.deadline(), None);
        run.now = 5000;
        run.then(decide(&run.asked()[0], json!("yes")));
        assert_has_left(run.resumed(), 70, code);
        assert_has_left(run, 70, code);
    }
}

#[test]
fn waiting_at_a_gate_is_not_work() {
    for (mut run, code) in limited_runs() {
        run.now = 30;
        run.request_by(INNER, &gated());
        assert_eq!((run.machine.deadline(), run.machine.phase()), (None, Phase::Running));
        run.now = 5000;
        run.admit(INNER);
        assert_has_left(run, 70, code);
    }
}

#[test]
fn time_with_no_process_is_not_work_and_nor_is_the_queue_after_it() {
    for (mut run, code) in limited_runs() {
        run.request_by(INNER, &gated());
        run.admit(INNER);
        run.now = 30;
        run.feed(Input::Breakpoints { at: [].into() });
        for _ in 0..2 {
            run.now += 5000;
            run = run.resumed();
            run.request_by(INNER, &gated());
            run.now += 5000;
            run.admit(INNER);
        }
        assert_has_left(run, 70, code);
    }
}

#[test]
fn a_pause_is_not_work() {
    for (mut run, code) in limited_runs().into_iter().take(2) {
        run.feed(Input::Pause);
        run.now = 30;
        run.finish(INNER, json!(0));
        run.now = 5000;
        run.then(Input::Proceed);
        assert_has_left(run, 70, code);
    }
}

#[test]
fn a_restart_does_not_count_the_queue_after_a_back_off() {
    let mut run = Run::start(&[team("main", &["in > a"]).timeout("a", 3000)], json!(0));
    run.request_by("a", &gated());
    run.admit("a");
    run.not_performed("a", 0, Setback { retry: Some(1000), ..Setback::default() });
    run.tick();
    run.now = 60_000;
    run.admit("a");
    run.performed("a", 0, json!(0));
    assert_has_left(run.resumed(), 2000, "step_timeout");
}

#[test]
fn work_beside_a_question_counts() {
    let mut run = Run::start(&[team("main", &["in > a"]).timeout("a", 100)], json!(0));
    assert_eq!(performs(&run.request("a", &[ask(json!("ok?")), work(json!(0))])), [1]);
    assert_has_left(run, 100, "step_timeout");
}

#[test]
fn a_run_whose_time_ran_out_as_it_began_to_wait_goes_on_to_undo() {
    let limits = Limits { timeout: Some(100), ..Limits::default() };
    let teams = [team("main", &["in > a", "a > b"]).undone_by("a", "u")];
    let mut run = Run::start_with(&teams, Start { limits, ..Start::default() });
    run.finish("a", json!(0));
    run.now = 100;
    run.request("b", &[ask(json!("ok?"))]);
    run.feed(decide(&run.asked()[0], json!("yes")));
    assert_eq!(run.running(), ["a!undo/u"]);
    assert_eq!((run.machine.phase(), run.trace().summary().status), (Phase::Running, Status::Running));
}

#[test]
fn a_question_expires_to_its_default_and_a_late_answer_never_beats_that() {
    let question = [ask_within(100, json!("default"))];
    for (at, counts, by) in [(99, "given", "test"), (100, "default", BY_TIME_LIMIT)] {
        let mut run = Run::start(&[team("main", &["in > a"])], json!(0));
        assert_eq!(run.request("a", &question), [Command::Waiting]);
        run.now = at;
        let mut run = run.resumed();
        run.request("a", &question);
        assert_eq!(run.machine.deadline(), Some(100));
        let id = &run.asked()[0];
        assert_eq!(delivered(run.then(decide(id, json!("given")))), [value(json!(counts))]);
        assert_eq!((run.trace().decider(id), run.machine.deadline()), (Some(by), None));
    }
}

#[test]
fn a_wait_ends_when_it_would_have_without_the_restart() {
    let wait = [Effect::Wait { millis: 1000 }];
    let mut run = Run::start(&[team("main", &["in > a"])], json!(0));
    assert_eq!(run.request("a", &wait), []);
    run.now = 600;
    let mut run = run.resumed();
    assert_eq!(run.request("a", &wait), []);
    assert_eq!((delivered(run.tick()), run.now), (vec![value(Value::Null)], 1000));
    assert_eq!(delivered(run.resumed().request("a", &wait)), [value(Value::Null)]);
}

#[test]
fn a_wait_and_a_back_off_do_not_grow_when_the_clock_is_set_back() {
    for effect in [Effect::Wait { millis: 1000 }, work(json!(0))] {
        let effects = [effect];
        let teams = [team("main", &["in > a"]).with("a", |node| node.policy.retries = 1)];
        let mut run = Run::start(&teams, json!(0));
        run.now = 9_000_000;
        if !run.request("a", &effects).is_empty() {
            run.not_performed("a", 0, Setback { retry: Some(1000), ..Setback::default() });
        }
        run.now = 5000;
        // The second restart finds the first in the journal.
        for _ in 0..2 {
            run = run.resumed();
            assert_eq!(run.request("a", &effects), []);
            assert_eq!(run.machine.deadline(), Some(6000));
        }
    }
}

#[test]
fn the_longest_limit_does_not_overflow() {
    let mut run = Run::start(&[team("main", &["in > a", "a > b"]).timeout("b", u64::MAX)], json!(0));
    run.now = 5000;
    let mut run = run.resumed();
    run.finish("a", json!(0));
    assert_eq!(run.machine.deadline(), Some(u64::MAX));
}
