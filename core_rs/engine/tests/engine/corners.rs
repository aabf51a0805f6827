//! Teams, budgets and comparisons at the edge of what makes sense.

use serde_json::{Value, json};
use studio_engine::journal::{Effect, Limits, WHY_NOTHING};
use studio_engine::language::{Context, Program};
use studio_engine::machine::{Command, Input, Meter, Start, Way};
use studio_engine::plan::{Plan, TeamSpec};

use crate::bench::{Run, Tweak, ask, member, team, work};

fn refusal(team: TeamSpec) -> String {
    Plan::compile(&[team]).err().unwrap().remove(0).message
}

fn passes(condition: &str) -> bool {
    let run = Run::start(&[team("main", &[&format!("in > a ?{condition}")])], json!("word"));
    run.running() == ["a"]
}

#[test]
fn a_team_without_nodes_ends_at_once() {
    assert_eq!(Run::start(&[team("main", &[])], json!(0)).note(), "The team has no Output.");
}

#[test]
fn an_edge_to_no_node_is_refused() {
    let mut spec = team("t", &["in > a"]);
    spec.edges[0].target = 2;
    assert_eq!(refusal(spec), "An edge ends at no node. Delete it.");
}

#[test]
fn a_long_cycle_is_told_by_its_ends() {
    let ring = ["a > b", "b > c", "c > d", "d > e", "e > f", "f > g", "g > h", "h > a"];
    assert!(refusal(team("t", &ring)).starts_with("A → B → C → D → … → G → H → A would go round for ever."));
}

#[test]
fn an_unknown_name_is_answered_with_the_names_that_could_be_read() {
    let message = refusal(team("t", &["in > a", "a > b ?results.nope"]));
    assert!(message.ends_with("but no node has that id. Use one of: in, a."), "{message}");
    let message = refusal(team("t", &["a > b"]).reading("a", "{{ results.nope }}"));
    assert!(message.ends_with("but no node has that id. Remove the name."), "{message}");
}

#[test]
fn results_as_a_whole_are_all_that_comes_before() {
    let spec = team("main", &["in > a", "in > b", "a > c"]).reading("c", "{{ results }}");
    let mut run = Run::start(&[spec], json!(0));
    run.finish("b", json!(2));
    run.finish("a", json!(1));
    assert_eq!(run.results("c"), json!({"a": 1, "in": 0}));
}

#[test]
fn only_values_of_one_kind_have_an_order() {
    for operator in ["<=", ">="] {
        assert!(passes(&format!("3 {operator} 3")));
        assert!(!passes(&format!("input {operator} 3")) && !passes(&format!("3 {operator} input")));
        assert!(!passes(&format!("none {operator} none")));
    }
}

#[test]
fn a_condition_that_cannot_be_worked_out_fails_the_run() {
    let mut run = Run::start(&[team("main", &["in > a", "a > out ?1 // input"])], json!(0));
    run.finish("a", json!(0));
    assert_eq!(run.error().code, "condition_failed");
}

#[test]
fn a_run_without_an_answer_says_why() {
    let mut run = Run::start(&[team("main", &["in > a", "a.error > out ?input.code == 'other'"])], json!(0));
    run.fail("a");
    assert_eq!(
        run.note(),
        "Nothing reached OUT: the condition on A → OUT (input.code == 'other') was false."
    );

    let note = |event: &str, text: &str| Effect::Note {
        event: event.into(),
        text: text.into(),
        data: Value::Null.into(),
        warning: false,
    };
    let mut run = Run::start(&[team("main", &["in > a", "a > out"])], json!(0));
    run.request("a", &[note(WHY_NOTHING, "No mail has come."), note("said", "Something else.")]);
    run.feed(Input::Skip { step: run.id("a") });
    assert_eq!(run.note(), "No mail has come.");
}

#[test]
fn a_model_that_is_free_has_all_the_room_that_it_wants_under_any_highest_cost() {
    let limits = Limits { max_cost: Some(0.0), ..Limits::default() };
    let mut run = Run::start_with(&[team("main", &["in > a"])], Start { limits, ..Start::default() });
    let meter = Meter { input_tokens: 100, output_tokens: 200, prices: Some((0.0, 0.0)) };
    let commands = run.request_by("a", &[Way { meter: Some(meter), ..Way::default() }]);
    assert!(matches!(commands[..], [Command::Perform { allowance: Some(200), .. }]), "{commands:?}");
}

#[test]
fn time_is_running_out_only_while_a_step_with_a_limit_works() {
    let mut run = Run::start(&[team("main", &["in > a", "a > b"]).timeout("b", 10)], json!(0));
    assert!(!run.machine.is_timed());
    run.finish("a", json!(0));
    run.request("b", &[work(json!(0))]);
    assert!(run.machine.is_timed());
    run.performed("b", 0, json!(0));
    run.request("b", &[ask(json!(0))]);
    assert!(!run.machine.is_timed());
}

#[test]
fn a_peer_that_reads_all_results_sees_those_before_its_caller() {
    let mut spec = team("main", &["in > fact", "fact > a", "a > b"]).reading("b", "{{ results }}");
    spec.nodes[2].peers = vec![3];
    let mut run = Run::start(&[spec], json!(0));
    run.finish("fact", json!(42));
    run.request("a", &[member("b", json!("Why?"))]);
    assert_eq!(run.results("a#0/b"), json!({"fact": 42, "in": 0}));
}

#[test]
fn a_template_gives_a_fraction_as_a_number() {
    let context = Context { input: &json!(3), request: &Value::Null, results: vec![], details: vec![] };
    assert_eq!(Program::template("{{ input / 2 }}").unwrap().render(&context), Ok(json!(1.5)));
}
