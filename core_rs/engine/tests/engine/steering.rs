//! Pausing, breakpoints and single steps.

use serde_json::json;
use studio_engine::machine::{Command, Input, Phase, Start};
use studio_engine::trace::Status;

use crate::bench::{Run, Tweak, team};

fn stopping_at(nodes: &[&str]) -> Run {
    let breakpoints = nodes.iter().map(|&node| ("main".into(), node.into())).collect();
    let main = team("main", &["in > a", "a > b", "a > c", "b > d", "d > out"]);
    Run::start_with(&[main], Start { breakpoints, ..Start::default() })
}

#[test]
fn a_pause_lets_running_steps_finish_and_holds_the_next_across_restarts() {
    let mut run = stopping_at(&[]);
    run.feed(Input::Pause);
    let mut run = run.resumed();
    assert_eq!((run.running(), run.machine.phase()), (vec!["a"], Phase::Running));
    run.finish("a", json!(0));
    let mut run = run.resumed();
    assert_eq!((run.running(), &run.commands), (vec![], &vec![Command::Waiting]));
    assert_eq!((run.machine.phase(), run.trace().summary().status), (Phase::Paused, Status::Paused));
    run.feed(Input::Proceed);
    let mut run = run.resumed();
    run.finish("b", json!(0));
    assert_eq!((run.running(), run.trace().summary().status), (vec!["c", "d"], Status::Running));
}

#[test]
fn a_single_step_releases_the_oldest_held_step_only() {
    let mut run = stopping_at(&["a"]);
    for next in ["a", "b", "c", "d"] {
        assert_eq!((run.running(), run.machine.phase()), (vec![], Phase::Paused));
        run.feed(Input::SingleStep);
        run = run.resumed();
        assert_eq!(run.running(), [next]);
        run.finish(next, json!(next));
    }
    assert_eq!(run.output(), json!("d"));
}

#[test]
fn breakpoints_can_be_changed_and_outlast_proceeding_and_restarts() {
    let mut run = stopping_at(&["a", "b"]);
    run.feed(Input::Breakpoints { at: [("main".into(), "d".into()), ("other".into(), "c".into())].into() });
    run.feed(Input::Proceed);
    let mut run = run.resumed();
    run.finish("a", json!(0));
    assert_eq!(run.running(), ["b", "c"]);
    run.finish("b", json!(0));
    assert_eq!((run.running(), run.machine.phase()), (vec!["c"], Phase::Running));
    run.finish("c", json!(0));
    assert_eq!(run.machine.phase(), Phase::Paused);
}

#[test]
fn a_step_that_is_held_and_stopped_in_one_moment_does_not_spoil_the_journal() {
    let edges = ["in > a", "a > b", "b > held", "b > out", "out > x ?input // 0"];
    let mut run = Run::start(&[team("main", &edges).undone_by("a", "u")], json!(0));
    run.finish("a", json!(1));
    run.feed(Input::Pause);
    run.finish("b", json!(1));
    let mut run = run.resumed();
    run.feed(Input::Proceed);
    run.finish("a!undo/u", json!(0));
    assert_eq!(run.error().code, "condition_failed");
}
