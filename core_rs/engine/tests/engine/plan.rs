use studio_engine::plan::{Plan, Problem, TeamSpec};

use crate::bench::{Tweak, team};

fn refusal(team: TeamSpec) -> Problem {
    let mut problems = Plan::compile(&[team]).err().unwrap();
    assert_eq!(problems.len(), 1);
    problems.remove(0)
}

#[test]
fn a_cycle_needs_a_cap() {
    let problem = refusal(team("t", &["in > a", "a > b", "b > out", "b > a"]));
    assert_eq!((problem.code, problem.edges), ("unbounded_cycle", vec![1, 3]));
    assert!(problem.message.starts_with("A → B → A would go round for ever."));
}

#[test]
fn a_cap_needs_a_cycle() {
    let problem = refusal(team("t", &["in > a", "a > out *2"]));
    assert_eq!((problem.code, problem.edges), ("not_a_loop", vec![1]));
}

#[test]
fn loops_may_not_overlap() {
    let problem = refusal(team("t", &["in > a", "a > b", "b > c", "b > a *2", "c > b *2"]));
    assert_eq!((problem.code, problem.edges), ("loops_overlap", vec![3, 4]));
}

#[test]
fn loops_may_not_wait_for_each_other() {
    let mut problem =
        refusal(team("t", &["in > a", "in > c", "a > b", "c > d", "a > d", "c > b", "b > a *2", "d > c *2"]));
    problem.edges.sort_unstable();
    assert_eq!((problem.code, problem.edges), ("loops_wait", vec![6, 7]));
}

#[test]
fn only_upstream_results_may_be_named() {
    let fork = || team("t", &["in > a", "in > b", "a > out", "b > out"]);
    let sibling = refusal(fork().reading("a", "{{ results.b }}"));
    assert_eq!((sibling.code, sibling.node.as_deref()), ("not_upstream", Some("a")));
    assert_eq!(refusal(fork().reading("a", "{{ results['a'] }}")).code, "not_upstream");
    assert_eq!(
        refusal(fork().reading("a", "{{ results.nope }}")).message,
        "A: Text names results.nope, but no node has that id. Use one of: in."
    );
    assert_eq!(refusal(team("t", &["in > a ?results.a == 1"])).edges, vec![0]);
    assert_eq!(refusal(team("t", &["in > a ?input =="])).code, "bad_template");
}
