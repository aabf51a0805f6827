//! News that comes late or twice, and records that fit no live step, change nothing.

use serde_json::{Value, json};
use studio_engine::gates::Gate;
use studio_engine::journal::{Entry, Gave, Outcome, Receipt, Record, Spend};
use studio_engine::machine::{Input, Manner, Setback, Start, StepId, Way};
use studio_engine::trace::StepState;

use crate::bench::{Run, Tweak, ask, by, call, decide, delivered, failure, team, work};

/// `a` has finished, `b` has one piece of work done and one in flight, and `c` has asked for nothing yet.
fn under_way() -> (Run, StepId) {
    let mut run = Run::start(&[team("main", &["in > a", "in > b", "in > c", "b > out"])], json!(0));
    let ended = run.id("a");
    run.request("a", &[work(json!(0))]);
    run.performed("a", 0, json!(0));
    run.finish("a", json!(0));
    run.request("b", &[work(json!(1)), work(json!(2))]);
    run.performed("b", 0, json!("first"));
    (run, ended)
}

fn assert_ignored(run: &mut Run, input: Input) {
    let state = |run: &Run| format!("{:?}", (json!(run.machine.state()), &run.entries));
    let (before, named) = (state(run), format!("{input:?}"));
    assert_eq!(run.then(input), [], "{named}");
    assert_eq!(state(run), before, "{named}");
}

#[test]
fn news_of_an_attempt_that_is_not_in_flight_is_ignored() {
    let (mut run, ended) = under_way();
    let (b, c) = (run.id("b"), run.id("c"));
    for (step, position) in [(ended, 0), (b, 0), (b, 2), (c, 0), (StepId(99), 0)] {
        for input in [
            Input::Admitted { step, position },
            Input::Refused { step, position, closed_for: 1000 },
            Input::Performed { step, position, value: json!("late").into(), receipt: Receipt::default() },
            Input::NotPerformed { step, position, error: failure("Late."), setback: Setback::default() },
            Input::Lost { step, position },
        ] {
            assert_ignored(&mut run, input);
        }
    }
    let outcomes = delivered(run.performed("b", 1, json!("second")));
    assert_eq!(outcomes, ["first", "second"].map(|text| Outcome::Value { value: json!(text).into() }));
}

#[test]
fn a_step_that_has_ended_can_neither_ask_nor_end_again_and_a_run_starts_once() {
    let (mut run, step) = under_way();
    let request =
        |step| Input::Request { step, effects: vec![by(work(json!(3)), &[])], manner: Manner::default() };
    for input in [
        request(step),
        request(run.id("b")),
        Input::Finish { step, gave: Gave::new("out", json!("again").into()) },
        Input::Skip { step },
        Input::Fail { step, error: failure("Late.") },
        decide("no such question", json!(true)),
        Input::Start(Box::new(Start { team: "main".into(), ..Start::default() })),
    ] {
        assert_ignored(&mut run, input);
    }
}

#[test]
fn a_refusal_after_the_attempt_has_left_its_gate_is_ignored() {
    let mut run = Run::start(&[team("main", &["in > a"])], json!(0));
    run.request_by("a", &[Way { gate: Some(Gate::default()), ..Way::default() }]);
    run.admit("a");
    let step = run.id("a");
    run.not_performed("a", 0, Setback { retry: Some(0), ..Setback::default() });
    assert_ignored(&mut run, Input::Refused { step, position: 0, closed_for: 1000 });
}

#[test]
fn a_message_from_outside_may_only_decide_steer_or_cancel() {
    let is_heard = |message: Value| Input::from_message(message.to_string().as_bytes()).is_some();
    for kind in ["tick", "pause", "proceed", "single_step", "cancel"] {
        assert!(is_heard(json!({"type": kind})), "{kind}");
    }
    assert!(is_heard(json!({"type": "breakpoints", "at": []})));
    assert!(is_heard(json!({"type": "decide", "id": "x", "answer": true})));
    for message in [
        json!({"type": "resume"}),
        json!({"type": "start"}),
        json!({"type": "skip", "step": 1}),
        json!({"type": "finish", "step": 1, "port": "out", "value": 0}),
        json!({"type": "performed", "step": 1, "position": 0, "value": 0}),
    ] {
        assert!(serde_json::from_value::<Input>(message.clone()).is_ok(), "{message}");
        assert!(!is_heard(message.clone()), "{message}");
    }
}

#[test]
fn records_of_effects_that_no_live_step_has_are_passed_over_by_a_resume() {
    let (mut run, _) = under_way();
    let expected = json!(run.resumed().machine.state());
    let mut records = vec![
        Record::EffectRequested {
            step: "a".into(),
            position: 1,
            hash: String::new(),
            label: String::new(),
            effect: ask(json!("late?")),
            basis: String::new(),
            queued: false,
        },
        Record::StepHeld { step: "a".into() },
        Record::StepReleased { step: "a".into() },
        Record::StepReleased { step: "b".into() },
    ];
    for (step, position) in [("a", 0), ("b", 2), ("c", 0)] {
        let (step, error) = (|| step.into(), || failure("Late."));
        records.extend([
            Record::AttemptStarted { step: step(), position, reserved: Some(Spend::default()) },
            Record::Charged { step: step(), position, spend: Spend { calls: 1, tokens: 1, cost: 1 } },
            Record::AttemptFailed { step: step(), position, error: error(), retry_at: 0 },
            Record::FellBack { step: step(), position, error: error(), to: "other".into() },
            Record::Asked { step: step(), position, id: "x".into(), question: json!(0).into(), due: Some(1) },
        ]);
    }
    run.entries.push(Entry { at: 0, records });
    assert_eq!(json!(run.resumed().machine.state()), expected);
}

#[test]
fn a_trace_passes_over_records_of_a_step_that_never_started() {
    let (mut run, _) = under_way();
    let expected = json!(run.trace().steps_since(0).collect::<Vec<_>>());
    let step = || "nobody".into();
    let records = vec![
        Record::StepReleased { step: step() },
        Record::Asked { step: step(), position: 0, id: "x".into(), question: json!(0).into(), due: None },
        Record::Decided { step: step(), id: "x".into(), answer: json!(0).into(), by: String::new() },
        Record::StepCancelled { step: step() },
    ];
    run.entries.push(Entry { at: 0, records });
    let trace = run.trace();
    assert_eq!(json!(trace.steps_since(0).collect::<Vec<_>>()), expected);
    assert_eq!(trace.summary().asks.iter().count(), 0);
}

#[test]
fn a_call_whose_caller_ran_out_of_time_during_its_undo_answers_nobody() {
    let main = team("main", &["in > a", "a.error > b", "b > out"]).timeout("a", 10);
    let inner = team("inner", &["in > x", "x > y"]).undone_by("x", "back");
    let mut run = Run::start(&[main, inner], json!(0));
    run.request("a", &[call("inner", json!(0)), work(json!(0))]);
    run.finish("a#0/x", json!(0));
    run.fail("a#0/y");
    run.tick();
    assert_eq!(run.running(), ["a#0/x!undo/back"]);
    run.finish("a#0/x!undo/back", json!(0));
    assert_eq!((run.running(), &run.input("b")["code"]), (vec!["b"], &json!("step_timeout")));
    let trace = run.trace();
    assert_eq!(trace.steps_since(0).find(|step| &*step.place.step == "a").unwrap().state, StepState::Failed);
}
