use serde_json::{Value, json};
use studio_engine::journal::{Limits, Receipt, Usage};
use studio_engine::machine::{Command, Input, Meter, Setback, Start, Way};
use studio_engine::plan::TeamSpec;

use crate::bench::{Run, Tweak, call, performs, team};

const METER: Meter = Meter { input_tokens: 100, output_tokens: 200, prices: Some((1000.0, 2000.0)) };

fn within(limits: Limits, teams: &[TeamSpec]) -> Run {
    Run::start_with(teams, Start { limits, ..Start::default() })
}

fn two_arms(limits: Limits) -> Run {
    within(limits, &[team("main", &["in > a", "in > b", "a.error > out", "b.error > out"])])
}

fn tokens(most: u64) -> Limits {
    Limits { max_tokens: Some(most), ..Limits::default() }
}

fn calls(most: u64) -> Limits {
    Limits { max_calls: Some(most), ..Limits::default() }
}

fn spend(run: &mut Run, key: &str, meter: Meter) -> Vec<u64> {
    allowances(run.request_by(key, &[Way { meter: Some(meter), ..Way::default() }]))
}

fn allowances(commands: Vec<Command>) -> Vec<u64> {
    let allowance = |command| match command {
        Command::Perform { allowance, .. } => Some(allowance.unwrap_or(u64::MAX)),
        _ => None,
    };
    commands.into_iter().filter_map(allowance).collect()
}

fn used(run: &mut Run, key: &str, output_tokens: u64) -> Vec<u64> {
    let receipt = Receipt { usage: Some(Usage { input_tokens: 100, output_tokens }), ..Receipt::default() };
    allowances(run.then(Input::Performed {
        step: run.id(key),
        position: 0,
        value: Value::Null.into(),
        receipt,
    }))
}

#[test]
fn an_attempt_waits_for_what_another_may_give_back_and_then_takes_what_is_left() {
    for (first_used, allowed) in [(0, 200), (200, 50)] {
        let mut run = two_arms(tokens(450));
        assert_eq!(spend(&mut run, "a", METER), [200]);
        assert!(spend(&mut run, "b", METER).is_empty());
        assert_eq!(used(&mut run, "a", first_used), [allowed]);
    }
}

#[test]
fn money_limits_the_reply_too_and_needs_a_price() {
    let cost = Limits { max_cost: Some(0.301), ..Limits::default() };
    assert_eq!(spend(&mut two_arms(cost), "a", METER), [100]);
    let mut run = two_arms(cost);
    spend(&mut run, "a", Meter { prices: None, ..METER });
    assert_eq!(run.error().code, "price_unknown");
}

#[test]
fn a_call_is_charged_what_it_cost_if_that_is_known() {
    for (cost, next) in [(Some(0.05), 200), (None, 99)] {
        let mut run = two_arms(Limits { max_cost: Some(0.8), ..Limits::default() });
        spend(&mut run, "a", METER);
        let usage = Some(Usage { input_tokens: 100, output_tokens: 200 });
        let receipt = Receipt { usage, cost, ..Receipt::default() };
        run.feed(Input::Performed { step: run.id("a"), position: 0, value: Value::Null.into(), receipt });
        assert_eq!(spend(&mut run, "b", METER), [next]);
    }
}

#[test]
fn no_error_port_catches_an_exceeded_budget_at_any_depth() {
    let teams = [team("main", &["in > sub", "sub.error > out"]), team("inner", &["in > a", "a.error > out"])];
    let mut run = within(calls(0), &teams);
    run.request("sub", &[call("inner", json!(0))]);
    spend(&mut run, "sub#0/a", METER);
    let message = "A would take the run past its budget of 0 model calls. Raise it (max_calls), then retry.";
    assert_eq!(json!(run.error()), json!({"code": "budget_exceeded", "node": "a", "message": message}));
}

#[test]
fn a_request_that_does_not_fit_is_refused_even_if_it_wants_no_reply() {
    let mut run = two_arms(tokens(99));
    assert!(spend(&mut run, "a", Meter { output_tokens: 0, ..METER }).is_empty());
    assert_eq!(run.error().code, "budget_exceeded");
}

#[test]
fn an_attempt_lost_in_a_crash_stays_spent() {
    let mut run = two_arms(tokens(750));
    for allowed in [200, 200, 50] {
        assert_eq!(spend(&mut run, "a", METER), [allowed]);
        run = run.resumed();
    }
    spend(&mut run, "a", METER);
    assert_eq!(run.error().code, "budget_exceeded");
}

#[test]
fn a_failed_attempt_costs_its_reservation_unless_no_work_was_begun() {
    for (free, again) in [(true, vec![0]), (false, vec![])] {
        let mut run = two_arms(tokens(300));
        spend(&mut run, "a", METER);
        run.not_performed("a", 0, Setback { retry: Some(0), down: true, free, in_doubt: false });
        assert_eq!(performs(&run.tick()), again);
    }
}

#[test]
fn an_undo_that_exceeds_the_budget_ends_the_run() {
    let inner = team("inner", &["in > a", "a > b"]).undone_by("a", "u");
    let mut run = within(calls(0), &[team("main", &["in > sub", "sub.error > out"]), inner]);
    run.request("sub", &[call("inner", json!(0))]);
    run.finish("sub#0/a", json!(0));
    run.fail("sub#0/b");
    spend(&mut run, "sub#0/a!undo/u", METER);
    assert_eq!(run.error().code, "budget_exceeded");
    assert_eq!(run.resumed().error(), run.error());
}
