//! Members, maps, and what a step gives and is given.

use serde_json::{Value, json};
use studio_engine::journal::{Effect, Gave, Outcome};
use studio_engine::machine::{Command, Input, Manner};
use studio_engine::plan::{EdgeSpec, TeamSpec};

use crate::bench::{Run, Tweak, call, delivered, failure, member, team, value};

fn window(at_once: usize) -> Manner {
    Manner { at_once: Some(at_once), all_or_nothing: false }
}

fn mapping() -> (Run, Vec<Effect>) {
    let teams = [team("main", &["in > map", "map > out"]), team("body", &["in > a", "a > out"])];
    (Run::start(&teams, json!("q")), (0..4).map(|item| call("body", json!(item))).collect())
}

fn give(run: &mut Run, key: &str, value: Value, details: Value) {
    let gave = Gave { details: Some(details.into()), ..Gave::new("out", value.into()) };
    run.feed(Input::Finish { step: run.id(key), gave });
}

#[test]
fn a_window_slides_keeps_the_order_and_survives_a_restart() {
    let (mut run, calls) = mapping();
    run.request_in("map", &calls, window(2));
    assert_eq!(run.running(), ["map", "map#0/a", "map#1/a"]);
    run.finish("map#1/a", json!("one"));
    assert_eq!(run.running(), ["map", "map#0/a", "map#2/a"]);

    let mut run = run.resumed();
    run.request_in("map", &calls, window(2));
    assert_eq!(run.running(), ["map", "map#0/a", "map#2/a"]);
    run.fail("map#2/a");
    run.finish("map#3/a", json!("three"));
    run.finish("map#0/a", json!("zero"));
    let failed = Outcome::Failed { error: failure("It broke.") };
    assert_eq!(
        delivered(run.commands),
        [value(json!("zero")), value(json!("one")), failed, value(json!("three"))]
    );
}

#[test]
fn all_or_nothing_fails_at_the_first_failure_and_starts_no_more() {
    let manner = Manner { all_or_nothing: true, ..window(2) };
    for restart in [false, true] {
        let (mut run, calls) = mapping();
        run.request_in("map", &calls, manner);
        if restart {
            // The item fails before the map has asked for its items again.
            run = run.resumed();
            run.fail("map#1/a");
            run.request_in("map", &calls, manner);
        } else {
            run.fail("map#1/a");
        }
        assert_eq!((run.error(), run.running()), (failure("It broke."), vec![]));
        assert_eq!(run.started(), ["in", "map", "map#0/in", "map#1/in", "map#0/a", "map#1/a"]);
    }
}

#[test]
fn a_map_stops_as_soon_as_its_answers_are_too_large_together() {
    let (mut run, calls) = mapping();
    run.request_in("map", &calls, window(1));
    run.finish("map#0/a", json!("x".repeat(17 << 20)));
    let mut resumed = run.resumed();
    resumed.request_in("map", &calls, window(1));
    for mut run in [run, resumed] {
        run.finish("map#1/a", json!("y".repeat(17 << 20)));
        assert_eq!((&*run.error().code, run.running()), ("value_too_large", vec![]));
        assert_eq!(run.resumed().error(), run.error());
    }
}

#[test]
fn a_map_of_nothing_is_answered_at_once() {
    assert_eq!(delivered(mapping().0.request_in("map", &[], window(2))), []);
}

#[test]
fn a_map_over_two_shelves_of_two_books_runs_its_body_four_times() {
    let line = |name, node: &str| team(name, &[&format!("in > {node}"), &format!("{node} > out")]);
    let teams = [line("main", "shelves"), line("shelf", "books"), line("book", "read")];
    let mut run = Run::start(&teams, json!([["a", "b"], ["c", "d"]]));
    for (map, body) in [("shelves", "shelf"), ("shelves#0/books", "book"), ("shelves#1/books", "book")] {
        let calls: Vec<_> =
            run.input(map).as_array().unwrap().iter().map(|item| call(body, item.clone())).collect();
        run.request_in(map, &calls, window(8));
    }
    let gather = |run: &mut Run, map: &str| {
        let outcomes = json!(delivered(std::mem::take(&mut run.commands)));
        run.finish(map, outcomes.as_array().unwrap().iter().map(|one| one["value"].clone()).collect());
    };
    for shelf in ["shelves#1/books", "shelves#0/books"] {
        for book in [1, 0].map(|at| format!("{shelf}#{at}/read")) {
            run.finish(&book, json!(run.input(&book).as_str().unwrap().to_uppercase()));
        }
        gather(&mut run, shelf);
    }
    gather(&mut run, "shelves");
    assert_eq!(run.output(), json!([["A", "B"], ["C", "D"]]));
    assert_eq!(run.started().iter().filter(|key| key.ends_with("/read")).count(), 4);
}

fn office() -> TeamSpec {
    team("main", &["in > a", "a > boss", "boss > other", "other > out"])
        .members("boss", &["lead"])
        .members("lead", &["clerk"])
        .members("other", &["clerk"])
        .reading("clerk", "{{ request }} {{ results.a }} {{ details.a.score }}")
}

#[test]
fn members_nest_are_shared_and_see_what_their_owner_sees() {
    let mut run = Run::start(&[office()], json!("q"));
    assert_eq!(run.running(), ["a"]);
    give(&mut run, "a", json!("draft"), json!({"score": 3}));
    run.request("boss", &[member("lead", json!("plan"))]);
    run.request("boss#0/lead", &[member("clerk", json!("file"))]);
    let seen = |input| {
        json!({"input": input, "sources": [], "request": "q", "results": {"a": "draft"},
            "details": {"a": {"score": 3}}, "last_round": false, "execution": ""})
    };
    assert_eq!(json!(run.resumed().live["boss#0/lead#0/clerk"].1), seen("file"));
    run.finish("boss#0/lead#0/clerk", json!("filed"));
    assert_eq!(delivered(std::mem::take(&mut run.commands)), [value(json!("filed"))]);
    run.finish("boss#0/lead", json!(0));
    run.finish("boss", json!(0));
    run.request("other", &[member("clerk", json!("copy"))]);
    assert_eq!(json!(run.live["other#0/clerk"].1), seen("copy"));
    run.finish("other#0/clerk", json!(0));
    run.finish("other", json!("done"));
    assert_eq!(run.output(), json!("done"));
}

#[test]
fn a_peer_is_called_out_of_its_loop_keeps_its_turn_and_calls_no_peer() {
    let mut inner = team("inner", &["in > fact", "fact > a", "a > b", "b > out"])
        .reading("b", "{{ results.fact }} {{ results.a }}");
    let at = |id| inner.nodes.iter().position(|node| node.id == id).unwrap();
    let (a, b) = (at("a"), at("b"));
    (inner.nodes[a].peers, inner.nodes[b].peers) = (vec![b], vec![a]);
    inner.edges.push(EdgeSpec {
        source: b,
        target: a,
        port: "again".into(),
        max_rounds: Some(2),
        ..Default::default()
    });
    let mut run = Run::start(&[team("main", &["in > sub", "sub > out"]), inner], json!(0));
    run.request("sub", &[call("inner", json!(0))]);
    run.finish("sub#0/fact", json!(42));
    run.request("sub#0/a@1", &[member("b", json!("Why?"))]);

    let given = run.resumed().live["sub#0/a@1#0/b"].1.clone();
    assert_eq!((json!(given.results), &*given.execution), (json!({"fact": 42}), "sub#0/"));
    let refusal = json!(delivered(run.request("sub#0/a@1#0/b", &[member("a", json!(0))])));
    assert_eq!(refusal[0]["error"]["code"], "unknown_member");
    run.finish("sub#0/a@1#0/b", json!("Because."));
    assert_eq!(delivered(std::mem::take(&mut run.commands)), [value(json!("Because."))]);
    run.finish("sub#0/a@1", json!(0));
    assert_eq!(run.running(), ["sub", "sub#0/b@1"]);
}

#[test]
fn only_a_nodes_own_members_and_known_teams_can_be_called() {
    let mut run = Run::start(&[office()], json!("q"));
    run.finish("a", json!(0));
    let outcomes = json!(delivered(run.request_in(
        "boss",
        &[member("clerk", json!(0)), call("nope", json!(0))],
        window(1)
    )));
    assert_eq!([0, 1].map(|at| &outcomes[at]["error"]["code"]), ["unknown_member", "unknown_team"]);
}

#[test]
fn a_team_that_calls_itself_is_stopped() {
    let mut run = Run::start(&[team("main", &["in > a", "a > out"])], json!(0));
    let mut key = "a".to_owned();
    for _ in 0..100 {
        assert_eq!(run.request(&key, &[call("main", json!(0))]), []);
        key += "#0/a";
    }
    let commands = run.request(&key, &[call("main", json!(0))]);
    assert_eq!(json!(delivered(commands))[0]["error"]["code"], "nested_too_deep");
    assert_eq!(run.then(Input::Cancel), [Command::Ended]);
}

#[test]
fn a_step_may_finish_by_several_ports() {
    let mut run = Run::start(&[team("main", &["in > r", "r.x > x", "r.y > y", "r.z > z"])], json!(0));
    let gave = Gave { also: vec!["x".into()], ..Gave::new("z", json!("v").into()) };
    run.feed(Input::Finish { step: run.id("r"), gave });
    for run in [run.resumed(), run] {
        assert_eq!((run.running(), run.input("x"), run.input("z")), (vec!["x", "z"], json!("v"), json!("v")));
    }
}

#[test]
fn conditions_read_details_and_a_loop_knows_its_last_round() {
    let edges = ["in > draft", "draft > judge", "judge > draft *2 ?details.judge.again", "judge > out"];
    let mut run = Run::start(&[team("main", &edges).reading("draft", "{{ details.judge }}")], json!(0));
    for (round, before) in [(1, json!({})), (2, json!({"judge": {"again": true}}))] {
        let (draft, judge) = (format!("draft@{round}"), format!("judge@{round}"));
        assert_eq!((json!(run.live[&draft].1.details), run.live[&draft].1.last_round), (before, false));
        run.finish(&draft, json!(0));
        assert_eq!(run.live[&judge].1.last_round, round == 2);
        give(&mut run, &judge, json!(round), json!({"again": round == 1}));
    }
    assert_eq!(run.output(), json!(2));
}
