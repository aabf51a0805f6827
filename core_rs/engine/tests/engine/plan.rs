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

#[test]
fn an_attached_node_has_no_edges_no_cycle_and_no_result() {
    let line = || team("t", &["in > a", "a > b", "b > out"]);
    assert_eq!(refusal(line().members("a", &["b"])).code, "attached_has_edge");
    assert_eq!(refusal(line().members("a", &["m"]).undone_by("m", "a")).code, "recursive_member");
    assert_eq!(
        refusal(line().members("a", &["m"]).reading("b", "{{ results.m }}")).message,
        "B: Text names results.m, but M runs only when another node calls it. Name that node instead."
    );
}

#[test]
fn a_shared_member_may_name_only_what_comes_before_all_its_owners_and_is_told_so_once() {
    let owners = team("t", &["in > a", "in > b", "in > c", "c > d"]);
    let shared = ["a", "b", "d"].iter().fold(owners, |team, owner| team.members(owner, &["m"]));
    let problem = refusal(shared.reading("m", "{{ results.c }}"));
    assert_eq!((problem.code, problem.node.as_deref()), ("not_upstream", Some("m")));
}

#[test]
fn a_misspelt_field_is_a_problem_where_the_fields_are_declared() {
    let declaring = |when: &str| {
        let fields = |names: &[&str]| Some(names.iter().map(|&name| name.to_owned()).collect());
        team("t", &["in > a", &format!("a > b ?{when}"), "a.error > b ?input.code"])
            .with("in", |node| node.fields = fields(&["topic"]))
            .with("a", |node| (node.fields, node.details) = (fields(&["urgency", "team"]), fields(&[])))
    };
    assert!(Plan::compile(&[declaring("input.urgency and request.topic and details.in.any")]).is_ok());
    for (when, complaint) in [
        ("input.urgancy", "input.urgancy, but A has no such field. Did you mean 'urgency'?"),
        ("results['a'].colour", "results.a.colour, but A has no such field. Use one of: urgency, team."),
        ("details.a.score", "details.a.score, but A has no such field. Remove the name."),
        ("request.Topic", "request.Topic, but IN has no such field. Did you mean 'topic'?"),
    ] {
        let problem = refusal(declaring(when));
        let message = format!("The condition on A → B names {complaint}");
        assert_eq!((problem.code, problem.message), ("unknown_field", message));
    }
    assert_eq!(refusal(declaring("true").reading("b", "{{ results.a.teem }}")).code, "unknown_field");
}
