use serde_json::json;
use studio_engine::journal::{Ending, Outcome};
use studio_engine::machine::{Input, Manner};
use studio_engine::plan::TeamSpec;

use crate::bench::{Run, Tweak, call, delivered, failure, team};

fn order() -> TeamSpec {
    team("main", &["in > stock", "in > charge", "stock > ship", "charge > ship", "ship > out"])
        .undone_by("stock", "release")
        .undone_by("charge", "refund")
        .undone_by("ship", "recall")
        .reading("refund", "{{ results.charge }} {{ results.in }}")
}

fn about_to_ship(team: TeamSpec) -> Run {
    let mut run = Run::start(&[team], json!("q"));
    run.finish("charge", json!("receipt"));
    run.finish("stock", json!("shelf"));
    run
}

fn in_a_map(main: TeamSpec) -> Run {
    let mut run =
        Run::start(&[main, team("body", &["in > a", "a > b", "b > out"]).undone_by("a", "u")], json!(0));
    run.request("map", &[0, 1].map(|item| call("body", json!(item))));
    for key in ["map#1/a", "map#0/a", "map#0/b"] {
        run.finish(key, json!(0));
    }
    run
}

#[test]
fn finished_steps_are_undone_one_at_a_time_last_first_across_restarts() {
    let mut run = about_to_ship(order());
    run.fail("ship");
    let mut run = run.resumed();
    assert_eq!(
        (run.running(), run.input("stock!undo/release")),
        (vec!["stock!undo/release"], json!("shelf"))
    );
    run.finish("stock!undo/release", json!(0));
    let mut run = run.resumed();
    assert_eq!((run.running(), run.ending()), (vec!["charge!undo/refund"], None));
    assert_eq!(run.results("charge!undo/refund"), json!({"charge": "receipt", "in": "q"}));
    run.finish("charge!undo/refund", json!(0));
    assert_eq!(run.error(), failure("It broke. Undone: STOCK, CHARGE."));
}

#[test]
fn a_failed_undo_is_reported_even_if_it_is_optional_and_the_others_still_run() {
    for team in [order(), order().optional("release")] {
        let mut run = about_to_ship(team);
        run.fail("ship");
        run.fail("stock!undo/release");
        run.finish("charge!undo/refund", json!(0));
        assert_eq!(run.error(), failure("It broke. Undone: CHARGE. Not undone: STOCK."));
        assert_eq!(run.trace().summary().warnings, ["STOCK could not be undone. It broke."]);
    }
}

#[test]
fn cancelling_undoes_nothing_and_stops_an_undo() {
    for failing in [false, true] {
        let mut run = about_to_ship(order());
        if failing {
            run.fail("ship");
        }
        run.feed(Input::Cancel);
        assert_eq!((run.ending(), run.running()), (Some(Ending::Cancelled), vec![]));
        assert_eq!(run.started().iter().filter(|key| key.contains('!')).count(), usize::from(failing));
    }
}

#[test]
fn a_caught_failure_leaves_the_steps_before_it_alone() {
    let mut run = about_to_ship(order().optional("ship"));
    run.fail("ship");
    assert_eq!(run.note(), "Nothing reached OUT: SHIP failed.");
}

#[test]
fn a_failed_item_is_undone_alone_and_not_again_with_the_run() {
    let mut run = in_a_map(team("main", &["in > map"]));
    run.fail("map#1/b");
    assert_eq!((run.running(), &run.commands), (vec!["map", "map#1/a!undo/u"], &vec![]));
    run.finish("map#1/a!undo/u", json!(0));
    let outcomes = delivered(std::mem::take(&mut run.commands));
    assert_eq!(outcomes[1], Outcome::Failed { error: failure("It broke. Undone: A.") });
    run.fail("map");
    run.finish("map#0/a!undo/u", json!(0));
    assert_eq!(run.error(), failure("It broke. Undone: A."));
}

#[test]
fn an_error_port_waits_for_all_that_its_step_called_to_be_undone() {
    let main = team("main", &["in > map", "map.error > mend"]).timeout("map", 100);
    let mut run = in_a_map(main);
    run.tick();
    for undo in ["map#0/a!undo/u", "map#1/a!undo/u"] {
        assert_eq!(run.running(), [undo]);
        run.finish(undo, json!(0));
    }
    assert_eq!(run.input("mend")["code"], "step_timeout");
}

#[test]
fn a_later_failure_does_not_cut_an_undo_short() {
    let mut run = in_a_map(team("main", &["in > map", "in > other"]));
    run.fail("map#1/b");
    run.fail("other");
    for undo in ["map#1/a!undo/u", "map#0/a!undo/u"] {
        assert_eq!(run.running(), [undo]);
        run.finish(undo, json!(0));
    }
    assert_eq!(run.error().code, "boom");
}

#[test]
fn all_or_nothing_starts_no_more_items_while_the_failed_one_is_undone() {
    let body = team("body", &["in > a", "a > b", "b > out"]).undone_by("a", "u");
    let mut run = Run::start(&[team("main", &["in > map"]), body], json!(0));
    let calls = [0, 1, 2].map(|item| call("body", json!(item)));
    let manner = Manner { at_once: Some(2), all_or_nothing: true };
    run.request_in("map", &calls, manner);
    run.finish("map#0/a", json!(0));
    run.finish("map#1/a", json!(0));
    run.fail("map#0/b");
    let mut run = run.resumed();
    run.request_in("map", &calls, manner);
    run.finish("map#1/b", json!(0));
    assert_eq!(run.running(), ["map", "map#0/a!undo/u"]);
    run.finish("map#0/a!undo/u", json!(0));
    run.finish("map#1/a!undo/u", json!(0));
    assert_eq!(run.error().code, "boom");
}
