//! A value past the limits fails the step that it concerns, and never reaches the journal.

use serde_json::{Value, json};
use studio_engine::journal::{Gave, Outcome};
use studio_engine::machine::Input;

use crate::bench::{Run, delivered, performs, team, work};

const TOO_DEEP: &str = "a value nested more than 64 levels deep. Split the work into smaller parts.";

fn too_deep() -> Value {
    (0..70).fold(json!("core"), |inner, _| json!([inner]))
}

fn line(input: Value) -> Run {
    Run::start(&[team("main", &["in > a", "a > out"])], input)
}

fn assert_not_kept(run: &Run) {
    assert!(!json!(run.entries).to_string().contains("core"));
}

#[test]
fn an_input_fails_the_run_before_its_first_step() {
    let run = line(too_deep());
    let message = "The input is nested more than 64 levels deep. Split it into smaller parts.";
    assert_eq!((&*run.error().message, run.started()), (message, vec![]));
    assert_not_kept(&run);
}

#[test]
fn a_request_fails_its_step_before_any_part_of_it_goes_out() {
    let mut run = line(json!(0));
    assert_eq!(performs(&run.request("a", &[work(json!(0)), work(too_deep())])), [0; 0]);
    assert_eq!(run.error().message, format!("A tried to send {TOO_DEEP}"));
    assert_not_kept(&run);
}

#[test]
fn a_reply_is_a_failure_of_its_effect() {
    let mut run = line(json!(0));
    run.request("a", &[work(json!(0))]);
    let outcomes = delivered(run.performed("a", 0, too_deep()));
    let [Outcome::Failed { error }] = &outcomes[..] else { panic!("{outcomes:?}") };
    assert_eq!(error.message, format!("A received {TOO_DEEP}"));
    assert_not_kept(&run);
}

#[test]
fn details_are_dropped_with_a_warning_and_the_result_goes_on() {
    let mut run = line(json!(0));
    let gave = Gave { details: Some(too_deep().into()), ..Gave::new("out", json!("kept").into()) };
    run.feed(Input::Finish { step: run.id("a"), gave });
    assert_eq!(run.output(), json!("kept"));
    assert_eq!(run.trace().summary().warnings, [format!("A has, as its details, {TOO_DEEP}")]);
    assert_not_kept(&run);
}
