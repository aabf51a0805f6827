use serde_json::{Value, json};
use studio_engine::journal::{Effect, Fork, Pin};
use studio_engine::machine::{Command, Input, Manner, Setback, Wanted, Way};

use crate::bench::{Run, Tweak, ask, by, call, decide, delivered, performs, send, team, value, work};

fn start() -> Run {
    let main = team("main", &["in > a", "a > ab", "a.other > x", "ab > out"]).undone_by("a", "u");
    Run::start(&[main, team("inner", &["in > c", "c > out"])], json!("q"))
}

fn done(run: &mut Run, key: &str, position: usize, effect: Effect) {
    assert_eq!(performs(&run.request(key, &[effect])), [position]);
    run.performed(key, position, json!(format!("{key}{position}")));
}

fn assert_reused(run: &mut Run, key: &str, effect: Effect, reply: &str) {
    assert_eq!(delivered(run.request(key, &[effect])), [value(json!(reply))]);
}

fn fork(run: &Run) -> Run {
    run.forked(Fork::default())
}

fn completed() -> Run {
    let mut run = start();
    done(&mut run, "a", 0, work(json!(1)));
    run.request("a", &[call("inner", json!(0))]);
    done(&mut run, "a#1/c", 0, work(json!(2)));
    run.finish("a#1/c", json!(0));
    run.finish("a", json!(0));
    run.commands.clear();
    done(&mut run, "ab", 0, work(json!(3)));
    run.finish("ab", json!(0));
    run
}

#[test]
fn an_effect_is_reused_once_if_its_step_request_and_basis_are_the_same() {
    let mut run = fork(&completed());
    assert_eq!(performs(&run.request("a", &[work(json!(3))])), [0]);
    run.performed("a", 0, Value::Null);
    let effects = vec![Wanted { basis: "another model".into(), ..by(work(json!(1)), &[]) }];
    assert_eq!(
        performs(&run.then(Input::Request { step: run.id("a"), effects, manner: Manner::default() })),
        [1]
    );
    run.performed("a", 1, Value::Null);
    assert_reused(&mut run, "a", work(json!(1)), "a0");
    assert_eq!(performs(&run.request("a", &[work(json!(1))])), [3]);
}

#[test]
fn a_step_to_do_again_takes_its_calls_with_it_but_not_a_step_with_a_longer_name() {
    let mut run = completed().forked(Fork { again: vec!["a".into()], pins: Vec::new() });
    done(&mut run, "a", 0, work(json!(1)));
    run.request("a", &[call("inner", json!(0))]);
    done(&mut run, "a#1/c", 0, work(json!(2)));
    run.finish("a#1/c", json!(0));
    run.finish("a", json!(0));
    run.commands.clear();
    assert_reused(&mut run, "ab", work(json!(3)), "ab0");
}

#[test]
fn an_answer_is_reused_and_a_failure_is_not() {
    let mut run = start();
    run.request("a", &[ask(json!("ok?"))]);
    run.then(decide(&run.asked()[0], json!("yes")));
    done(&mut run, "a", 1, work(json!(1)));
    run.request("a", &[send(json!(2))]);
    run.not_performed("a", 2, Setback::default());
    run.fail("a");
    let mut run = fork(&run);
    assert_reused(&mut run, "a", ask(json!("ok?")), "yes");
    assert_reused(&mut run, "a", work(json!(1)), "a1");
    assert_eq!(performs(&run.request("a", &[send(json!(2))])), [2]);
}

#[test]
fn the_last_replies_of_a_failed_step_are_not_reused_though_it_got_over_an_earlier_failure() {
    let last = [work(json!(2)), send(json!(3)), work(json!(4))];
    let mut run = start();
    run.request("a", &[work(json!(0))]);
    run.not_performed("a", 0, Setback::default());
    done(&mut run, "a", 1, work(json!(1)));
    run.request("a", &last);
    (2..5).for_each(|position| drop(run.performed("a", position, Value::Null)));
    run.fail("a");
    let mut run = fork(&run);
    done(&mut run, "a", 0, work(json!(0)));
    assert_reused(&mut run, "a", work(json!(1)), "a1");
    assert_eq!(performs(&run.request("a", &last)), [2, 4]);
}

#[test]
fn an_unknown_outcome_asks_in_a_fork_in_its_resume_and_in_its_fork() {
    let mail = [send(json!("mail"))];
    let mut killed = start();
    killed.request("a", &mail);
    let mut asking = fork(&killed);
    asking.request("a", &mail);
    for mut run in
        [fork(&killed), fork(&killed).resumed(), asking.resumed(), fork(&asking), fork(&fork(&killed))]
    {
        assert_eq!(run.request("a", &mail), [Command::Waiting]);
        assert_eq!(run.trace().summary().asks.iter().next().unwrap().question["kind"], "outcome_unknown");
        assert_eq!(performs(&run.then(decide(&run.asked()[0], json!({"approved": true})))), [0]);
    }
}

#[test]
fn a_change_that_is_known_to_have_failed_asks_nothing() {
    let mut run = start();
    let ways = [Way::default(), Way { gate: Some(Default::default()), ..Way::default() }];
    run.feed(Input::Request {
        step: run.id("a"),
        effects: vec![by(send(json!(0)), &ways)],
        manner: Manner::default(),
    });
    run.not_performed("a", 0, Setback::default());
    assert_eq!(performs(&fork(&run).request("a", &[send(json!(0))])), [0]);
}

#[test]
fn a_change_is_reused_until_its_undo_touches_the_world_and_is_made_anew_once_undone() {
    let charge = || send(json!("charge"));
    let mut run = start();
    done(&mut run, "a", 0, charge());
    run.finish("a", json!(0));
    run.fail("ab");
    assert_reused(&mut fork(&run), "a", charge(), "a0");
    run.request("a!undo/u", &[send(json!("refund"))]);
    assert_eq!(fork(&run).request("a", &[charge()]), [Command::Waiting]);
    run.performed("a!undo/u", 0, Value::Null);
    assert_eq!(fork(&run).request("a", &[charge()]), [Command::Waiting]);
    run.finish("a!undo/u", json!(0));

    let mut run = fork(&run);
    done(&mut run, "a", 0, charge());
    run.finish("a", json!(0));
    run.fail("ab");
    done(&mut run, "a!undo/u", 0, send(json!("refund")));
}

#[test]
fn a_pin_stands_in_for_its_step_by_the_port_that_it_took_and_is_passed_on() {
    let pin = |port: Option<&str>| {
        let pins = vec![Pin { step: "a".into(), value: json!("pinned").into(), port: port.map(Into::into) }];
        Fork { again: Vec::new(), pins }
    };
    let pinned = completed().forked(pin(None));
    for run in [pinned.resumed(), fork(&pinned), pinned] {
        assert_eq!((run.running(), run.input("ab")), (vec!["ab"], json!("pinned")));
    }
    assert_eq!(completed().forked(pin(Some("other"))).running(), ["x"]);
    let never_finished = start().forked(pin(Some("other")));
    assert_eq!(never_finished.running(), ["x"]);
    assert_eq!(never_finished.forked(Fork { again: vec!["a".into()], pins: Vec::new() }).running(), ["a"]);
}

#[test]
fn a_fork_passes_on_what_it_did_not_get_to_and_resumes_from_its_own_journal() {
    let mut first = fork(&completed());
    assert_reused(&mut first, "a", work(json!(1)), "a0");
    for mut run in [first.resumed(), fork(&first)] {
        assert_reused(&mut run, "a", work(json!(1)), "a0");
        run.finish("a", json!(0));
        assert_reused(&mut run, "ab", work(json!(3)), "ab0");
    }
}

#[test]
fn a_race_goes_to_the_same_arm_in_a_fork_unless_that_gives_nothing() {
    let main = team("main", &["in > a", "in > b", "a > j", "b > j", "j > out"]).first("j").optional("b");
    let mut raced = Run::start(&[main], json!(0));
    raced.finish("b", json!("b"));
    for (mut run, gives, input) in
        [(fork(&raced), true, "b"), (fork(&fork(&raced)), true, "b"), (fork(&raced), false, "a")]
    {
        run.finish("a", json!("a"));
        let mut run = run.resumed();
        assert_eq!(run.running(), ["b"]);
        if gives {
            run.finish("b", json!("b"))
        } else {
            run.fail("b")
        }
        assert_eq!(run.input("j"), json!(input));
    }
}

#[test]
fn a_failure_that_may_have_taken_effect_asks() {
    let mut run = start();
    run.request("a", &[send(json!(0))]);
    run.not_performed("a", 0, Setback { in_doubt: true, ..Setback::default() });
    run.fail("a");
    assert_eq!(fork(&run).request("a", &[send(json!(0))]), [Command::Waiting]);
}

#[test]
fn work_is_found_in_another_item_once_unless_the_step_is_to_be_done_anew() {
    let items = [call("inner", json!(0)), call("inner", json!(0)), call("inner", json!(0))];
    let mut first = start();
    first.request("a", &items);
    done(&mut first, "a#0/c", 0, send(json!("x")));
    for resumes in [false, true] {
        let mut run = fork(&first);
        run.request("a", &items);
        assert_reused(&mut run, "a#1/c", send(json!("x")), "a#0/c0");
        let mut run = if resumes { run.resumed() } else { run };
        done(&mut run, "a#2/c", 0, send(json!("x")));
    }
    let mut run = first.forked(Fork { again: vec!["a#1/c".into()], pins: Vec::new() });
    run.request("a", &items);
    done(&mut run, "a#1/c", 0, send(json!("x")));
}
