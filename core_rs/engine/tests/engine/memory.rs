//! The values that the steps of a run share.

use serde_json::{Value, json};
use studio_engine::journal::{Change, Effect};

use crate::bench::{Run, delivered, team, value};

fn change(how: Change, value: Value) -> Effect {
    Effect::Remember { name: "x".into(), value: value.into(), how }
}

fn recall() -> Effect {
    Effect::Recall { name: "x".into() }
}

fn two_arms() -> Run {
    Run::start(&[team("main", &["in > a", "in > b"])], json!(0))
}

#[test]
fn a_restart_repeats_no_change_and_a_step_reads_what_it_read_before() {
    let effects = |item| [change(Change::Append, json!(item)), recall()];
    let mut run = two_arms();
    run.request("b", &effects("b"));
    run.request("a", &effects("a"));
    let mut run = run.resumed();
    assert_eq!(delivered(run.request("a", &effects("a")))[1], value(json!(["b", "a"])));
    assert_eq!(delivered(run.request("b", &effects("b")))[1], value(json!(["b"])));
    assert_eq!(delivered(run.request("b", &[recall()])), [value(json!(["b", "a"]))]);
}

#[test]
fn a_change_is_made_whole_or_not_at_all() {
    for (before, how, given, after, refused) in [
        (json!(null), Change::Add, json!(2), json!(2), false),
        (json!(0.1), Change::Add, json!(0.2), json!(0.3), false),
        (json!(i64::MAX - 1), Change::Add, json!(1), json!(i64::MAX), false),
        (json!([1]), Change::Append, json!([2]), json!([1, [2]]), false),
        (json!([1]), Change::Set, json!("new"), json!("new"), false),
        (json!(1e308), Change::Add, json!(1e308), json!(1e308), true),
        (json!("text"), Change::Add, json!(1), json!("text"), true),
        (json!(null), Change::Add, json!("text"), json!(null), true),
        (json!(1), Change::Append, json!(2), json!(1), true),
    ] {
        let outcomes =
            delivered(two_arms().request("a", &[change(Change::Set, before), change(how, given), recall()]));
        assert_eq!(
            (json!(outcomes[1])["error"]["code"] == "bad_state", &outcomes[2]),
            (refused, &value(after))
        );
    }
}
