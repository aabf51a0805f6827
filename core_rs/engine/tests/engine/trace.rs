use serde_json::json;
use studio_engine::journal::{Entry, Record};
use studio_engine::trace::{Status, StepState, Trace};

use crate::bench::{Run, Tweak, ask, decide, team, value};

#[test]
fn questions_are_listed_oldest_first_until_they_are_decided_or_withdrawn() {
    let mut run = Run::start(&[team("main", &["in > a", "in > b"]).optional("a")], json!(0));
    run.request("b", &[ask(json!(0)), ask(json!(1))]);
    run.request("a", &[ask(json!(2)), ask(json!(3))]);
    let open = |run: &Run| {
        let asks = json!(run.trace().summary())["asks"].as_array().unwrap().clone();
        json!(asks.iter().map(|ask| [&ask["step"], &ask["question"]]).collect::<Vec<_>>())
    };
    let state_of_b = |run: &Run| run.trace().steps_since(0).last().unwrap().state;
    let ids = run.asked();
    run.feed(decide(&ids[0], json!(0)));
    assert_eq!((open(&run), state_of_b(&run)), (json!([["b", 1], ["a", 2], ["a", 3]]), StepState::Waiting));
    run.feed(decide(&ids[1], json!(0)));
    assert_eq!(state_of_b(&run), StepState::Running);
    run.fail("a");
    assert_eq!(open(&run), json!([]));
}

#[test]
fn changed_steps_come_once_each_in_the_order_in_which_they_started() {
    let mut run = Run::start(&[team("main", &["in > a", "in > b", "in > c"])], json!(0));
    let seen = run.trace().summary().version;
    run.request("c", &[ask(json!(0))]);
    run.feed(decide(&run.asked()[0], json!(0)));
    run.finish("a", json!(0));
    let trace = run.trace();
    assert_eq!(trace.steps_since(seen).map(|step| &*step.place.step).collect::<Vec<_>>(), ["a", "c"]);
    assert_eq!(trace.steps_since(trace.summary().version).count(), 0);
}

#[test]
fn a_run_that_gets_over_an_answer_too_deep_to_keep_shows_as_running() {
    let mut run = Run::start(&[team("main", &["in > a", "a.error > b"])], json!(0));
    run.request("a", &[ask(json!(0))]);
    run.feed(decide(&run.asked()[0], (0..70).fold(json!(0), |inner, _| json!([inner]))));
    assert_eq!((run.running(), run.trace().summary().status), (vec!["b"], Status::Running));
}

#[test]
fn costs_add_up_and_one_that_is_unknown_makes_the_sum_unknown() {
    let cost_of = |receipts: serde_json::Value| {
        let mut trace = Trace::default();
        for receipt in receipts.as_array().unwrap() {
            let (outcome, receipt) = (value(json!(0)), serde_json::from_value(receipt.clone()).unwrap());
            let records = vec![Record::EffectFinished { step: "a".into(), position: 0, outcome, receipt }];
            trace.apply(&Entry { at: 0, records });
        }
        trace.summary().cost.0
    };
    assert_eq!(cost_of(json!([{"cost": 0.1}, {"note": "a tool"}, {"cost": 0.2}])), Some(0.3));
    assert_eq!(cost_of(json!([{"unpriced": true}, {"cost": 0.1}])), None);
    assert_eq!(cost_of(json!([{"usage": {"input_tokens": 1, "output_tokens": 1}}])), None);
}
