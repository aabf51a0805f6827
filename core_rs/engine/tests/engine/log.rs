//! What the trace shows of a run: its log, its warnings and what streams in.

use serde_json::{Value, json};
use studio_engine::journal::{Effect, Receipt};
use studio_engine::machine::{Input, Manner, Start, Wanted};
use studio_engine::trace::{Channel, Filter, Level, Trace};

use crate::bench::{Run, Tweak, ask, by, call, decide, team, work};

fn note(text: &str, warning: bool) -> Effect {
    Effect::Note { event: "said".into(), text: text.into(), data: Value::Null.into(), warning }
}

fn one_step() -> Run {
    Run::start(&[team("main", &["in > a", "a > out"])], json!(0))
}

fn found(trace: &Trace, filter: Value) -> Vec<String> {
    let filter: Filter = serde_json::from_value(filter).unwrap();
    let lines = trace.find(&filter, 0).into_iter().map(|at| &trace.log()[at]);
    lines.map(|line| format!("{}: {}", line.step.as_deref().unwrap_or("run"), line.text)).collect()
}

#[test]
fn the_log_is_filtered_by_level_step_and_words() {
    let teams = [team("main", &["in > a", "in > ab"]).optional("ab"), team("inner", &["in > x"])];
    let mut run = Run::start(&teams, json!(0));
    run.request("a", &[note("Chose the Red one", false), note("Nearly full", true)]);
    run.request("a", &[call("inner", json!(0))]);
    run.fail("ab");
    let trace = run.trace();
    assert_eq!(found(&trace, json!({})).len(), trace.log().len());
    assert_eq!(found(&trace, json!({"level": "warning"})), ["a: Nearly full", "ab: failed: It broke."]);
    assert_eq!(found(&trace, json!({"level": "error"})), ["ab: failed: It broke."]);
    assert_eq!(found(&trace, json!({"words": "RED chose"})), ["a: Chose the Red one"]);
    assert_eq!(found(&trace, json!({"words": "red blue"})), [""; 0]);
    let within = found(&trace, json!({"step": "a", "words": "started"}));
    assert_eq!(within, ["a: started", "a#2/in: started", "a#2/x: started"]);
}

#[test]
fn an_effect_without_a_label_has_no_line() {
    let mut run = one_step();
    let effects = vec![Wanted { label: String::new(), ..by(work(json!(0)), &[]) }, by(work(json!(1)), &[])];
    run.feed(Input::Request { step: run.id("a"), effects, manner: Manner::default() });
    assert_eq!(found(&run.trace(), json!({"step": "a"})), ["a: started", "a: works"]);
}

#[test]
fn a_decision_is_worded_by_what_was_asked_and_answered() {
    for (question, answer, words) in [
        (json!({}), json!({"approved": true}), "was approved"),
        (json!({}), json!({"approved": true, "value": 2}), "was edited and approved"),
        (json!({}), json!({"approved": false}), "was rejected"),
        (json!({"fields": []}), json!({"approved": true, "value": 2}), "was answered"),
    ] {
        let mut run = one_step();
        run.request("a", &[ask(question)]);
        run.feed(decide(&run.asked()[0], answer));
        let last = run.trace().log().last().unwrap().clone();
        assert_eq!((&*last.text, last.level), (words, Level::Info));
    }
}

#[test]
fn the_summary_holds_each_warning_once_and_only_the_first_twenty() {
    let mut run = one_step();
    let notes: Vec<_> = (0..50).map(|number| note(&format!("{}", number / 2), true)).collect();
    run.request("a", &notes);
    let mut expected: Vec<_> = (0..20).map(|number| format!("{number}")).collect();
    expected.push("The log has more warnings.".into());
    assert_eq!(run.trace().summary().warnings, expected);
    assert_eq!(found(&run.trace(), json!({"level": "warning"})).len(), 50);
}

#[test]
fn a_stream_is_shown_up_to_a_limit_and_only_while_its_step_runs() {
    let mut run = one_step();
    let mut trace = run.trace();
    for _ in 0..5 {
        trace.stream("a", Channel::Text, &"x".repeat(50_000));
    }
    trace.stream("in", Channel::Text, "late");
    trace.progress("Half\nway");
    let texts: Vec<_> = trace.steps_since(0).map(|step| step.text.len()).collect();
    assert_eq!((texts, trace.summary().progress.as_deref()), (vec![1, 100_000], Some("Half way")));

    run.request("a", &[work(json!(0))]);
    let receipt = Receipt { thought: Some("Hm.".into()), ..Receipt::default() };
    run.feed(Input::Performed { step: run.id("a"), position: 0, value: json!(0).into(), receipt });
    run.finish("a", json!("done"));
    let mut trace = run.trace();
    trace.progress("Late");
    assert_eq!(trace.summary().progress, None);
    assert_eq!(trace.steps_since(0).nth(1).unwrap().thought, "Hm.");
}

#[test]
fn steps_that_are_pinned_or_skipped_are_listed_once() {
    let pinned = serde_json::from_value(json!({"main": {"a": {"port": "out", "value": 0.5}}})).unwrap();
    let spec = team("main", &["in > a", "a > b", "b > c"]);
    let mut run = Run::start_with(&[spec], Start { pinned, ..Start::default() });
    assert_eq!(run.input("b"), json!(0.5));
    run.feed(Input::Skip { step: run.id("b") });
    let trace = run.trace();
    let steps: Vec<_> = trace.steps_since(0).map(|step| json!([step.place.step, step.state])).collect();
    assert_eq!(json!(steps), json!([["in", "done"], ["a", "done"], ["b", "skipped"], ["c", "skipped"]]));
    let lines = ["a: does not run, since its result is pinned", "a: finished: 0.5"];
    assert_eq!(found(&trace, json!({"step": "a"})), lines);
}
