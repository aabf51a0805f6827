use serde_json::{Value, json};
use studio_engine::journal::Ending;
use studio_engine::machine::Input;

use crate::bench::{Run, Tweak, team};

fn start(edges: &[&str]) -> Run {
    Run::start(&[team("main", edges)], json!("q"))
}

#[test]
fn a_join_gets_values_in_edge_order_and_a_slow_arm_delays_nobody_else() {
    let mut run = start(&["in > slow", "in > a", "a > b", "slow > join", "b > join", "join > out"]);
    run.finish("a", json!(1));
    assert_eq!(run.running(), ["b", "slow"]);
    run.finish("b", json!(""));
    assert_eq!(run.running(), ["slow"]);
    run.finish("slow", Value::Null);
    assert_eq!(run.input("join"), json!([null, ""]));
    run.finish("join", json!("done"));
    assert_eq!(run.output(), json!("done"));
}

#[test]
fn a_join_waits_for_the_chosen_path() {
    let mut run = start(&[
        "in > quick",
        "in > slow",
        "slow > x ?input > 1",
        "slow > y ?input <= 1",
        "quick > out",
        "x > out",
        "y > out",
    ]);
    run.finish("quick", json!("quick"));
    run.finish("slow", json!(2));
    assert_eq!(run.running(), ["x"]);
    run.finish("x", json!("x"));
    assert_eq!(run.output(), json!(["quick", "x"]));
}

#[test]
fn first_runs_once_and_the_run_still_lets_the_rest_finish() {
    let mut run =
        Run::start(&[team("main", &["in > a", "in > b", "a > j", "b > j", "j > out"]).first("j")], json!(0));
    run.finish("b", json!("b"));
    assert_eq!(run.input("j"), json!("b"));
    run.finish("j", json!("j"));
    assert_eq!(run.running(), ["a"]);
    run.finish("a", json!("a"));
    assert_eq!(run.output(), json!("j"));
}

#[test]
fn a_race_is_won_by_the_same_step_after_a_restart() {
    let mut run =
        Run::start(&[team("main", &["in > a", "in > b", "a > j", "b > j", "j > out"]).first("j")], json!(0));
    run.finish("b", json!("b"));
    run.finish("a", json!("a"));
    assert_eq!(run.resumed().input("j"), json!("b"));
}

#[test]
fn a_skipped_required_edge_skips_its_target_even_under_first() {
    let edges = ["in > gate", "in > send", "gate.approved > send !required", "send > out"];
    let mut run = Run::start(&[team("main", &edges).first("send")], json!(0));
    assert_eq!(run.running(), ["gate"]);
    run.finish_by("gate", "rejected", json!(0));
    assert_eq!(run.note(), "Nothing reached OUT: GATE ended with 'rejected'.");
}

#[test]
fn a_skipped_output_says_why() {
    let run = start(&["in > a ?input == 'x'", "a > out"]);
    assert_eq!(run.note(), "Nothing reached OUT: the condition on IN → A (input == 'x') was false.");
    assert_eq!(start(&["a > out", "in > b ?false"]).note(), "Nothing reached OUT: no edge leads to A.");
}

#[test]
fn failure_takes_the_error_port_or_is_skipped_or_fails_the_run() {
    let mut run = start(&["in > a", "a > out", "a.error > out"]);
    run.fail("a");
    assert_eq!(run.output(), json!({"code": "boom", "node": null, "message": "It broke."}));

    let optional = team("main", &["in > a", "a > out"]).with("a", |node| node.policy.optional = true);
    let mut run = Run::start(&[optional], json!(0));
    run.fail("a");
    assert_eq!(run.note(), "Nothing reached OUT: A failed.");

    let mut run = start(&["in > a", "in > b", "b > out"]);
    run.fail("a");
    assert_eq!((run.error().message.as_str(), run.running()), ("It broke.", vec![]));
}

#[test]
fn a_condition_that_cannot_be_worked_out_fails_the_run() {
    let error = start(&["in > out ?input - 1"]).error();
    assert_eq!((error.code.as_str(), error.node.as_deref()), ("condition_failed", Some("in")));
}

#[test]
fn each_round_joins_its_own_two_values() {
    let mut run = start(&[
        "in > h",
        "h > quick",
        "h > slow",
        "quick > j",
        "slow > j",
        "j > h *3 ?input < 3",
        "j > out",
    ]);
    for round in 1..=3 {
        let expected = if round == 1 { json!("q") } else { json!(["q", round - 1]) };
        assert_eq!(run.input(&format!("h@{round}")), expected);
        run.finish(&format!("h@{round}"), json!(round));
        run.finish(&format!("quick@{round}"), json!(["quick", round]));
        run.finish(&format!("slow@{round}"), json!(["slow", round]));
        assert_eq!(run.input(&format!("j@{round}")), json!([["quick", round], ["slow", round]]));
        run.finish(&format!("j@{round}"), json!(round));
    }
    assert_eq!(run.output(), json!(3));
}

#[test]
fn a_loop_out_of_rounds_takes_exhausted_alone_or_fails() {
    let mut run = start(&["in > a", "a > a *2", "a > other", "a.exhausted > out"]);
    run.finish("a@1", json!(1));
    run.finish("a@2", json!(2));
    assert_eq!(run.output(), json!(2));

    let mut run = start(&["in > a", "a > a *1", "a > out"]);
    run.finish("a@1", json!(1));
    assert_eq!(run.error().code, "loop_exhausted");
    assert!(run.error().message.contains("A → A reached its maximum number of rounds (max_rounds 1)"));
}

#[test]
fn a_loop_starts_before_an_outside_edge_into_its_middle_resolves() {
    let mut run = start(&["in > h", "in > late", "h > s", "late > s", "s > h *2 ?input", "s > out"]);
    assert_eq!(run.running(), ["h@1", "late"]);
    run.finish("h@1", json!(1));
    run.finish("late", json!("late"));
    run.finish("s@1", json!(true));
    run.finish("h@2", json!(2));
    assert_eq!(run.input("s@2"), json!([2, "late"]));
}

#[test]
fn a_node_upstream_only_by_a_loop_edge_gives_the_round_before() {
    let edges = ["in > h", "h > q", "h > wait", "wait > p", "q > s", "p > s", "s > h *3"];
    let mut run = Run::start(
        &[team("main", &edges).reading("p", "{{ results.q }}{{ results.h }}{{ results.p }}")],
        json!(0),
    );
    for (round, expected) in [(1, json!({"h": "h1"})), (2, json!({"h": "h2", "p": "p1", "q": "q1"}))] {
        for node in ["h", "q", "wait", "p", "s"] {
            let key = format!("{node}@{round}");
            if node == "p" {
                assert_eq!(run.results(&key), expected);
            }
            run.finish(&key, json!(format!("{node}{round}")));
        }
    }
}

#[test]
fn an_inner_loop_starts_afresh_in_each_outer_round() {
    let edges = ["in > o", "o > i", "i > i *2 ?input == 'again'", "i > e", "e > o *2"];
    let mut run =
        Run::start(&[team("main", &edges).reading("i", "{{ results.i }}{{ results.e }}")], json!(0));
    for (key, value) in [("o@1", "o"), ("i@1@1", "again"), ("i@1@2", "done"), ("e@1", "e"), ("o@2", "o2")] {
        run.finish(key, json!(value));
    }
    assert_eq!((run.input("i@2@1"), run.results("i@2@1")), (json!("o2"), json!({"e": "e"})));
}

#[test]
fn a_long_chain_of_skips_needs_no_stack() {
    let mut spec = team("main", &["in > n ?false"]);
    for at in 2..10_000 {
        spec.nodes.push(spec.nodes[1].clone());
        spec.edges.push(studio_engine::plan::EdgeSpec { source: at - 1, target: at, ..Default::default() });
    }
    assert_eq!(Run::start(&[spec], json!(0)).note(), "The team has no Output.");
}

#[test]
fn a_value_past_the_limits_fails_its_step() {
    let mut run = start(&["in > a", "a > out"]);
    run.finish("a", (0..65).fold(json!(0), |inner, _| json!([inner])));
    assert_eq!(
        run.error().message,
        "A made a value nested more than 64 levels deep. Split the work into smaller parts."
    );
}

#[test]
fn cancelling_stops_every_step_and_late_news_is_ignored() {
    let mut run = start(&["in > a", "in > b", "a > out"]);
    let late = run.id("a");
    run.feed(Input::Cancel);
    assert_eq!((run.ending(), run.running()), (Some(Ending::Cancelled), vec![]));
    let entries = run.entries.len();
    run.feed(Input::Skip { step: late });
    assert_eq!(run.entries.len(), entries);
}

#[test]
fn values_that_are_too_large_together_fail_at_their_join() {
    let mut run = start(&["in > a", "a > j", "a > j", "j > out"]);
    run.finish("a", json!(vec![0; 300_000]));
    assert_eq!((run.error().code.as_str(), run.error().node.as_deref()), ("value_too_large", Some("j")));
}
