use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use studio_engine::gates::Verdict::{Admitted, Refused};
use studio_engine::gates::{Gate, Gates, Health};

fn gate() -> Gate {
    Gate { server: "server".into(), endpoint: "model".into(), failures: 2, rest: 1000, ..Gate::default() }
}

fn entered(gate: &Gate, count: u32) -> Gates<u32> {
    let mut gates = Gates::default();
    (0..count).for_each(|who| gates.enter(who, gate.clone()));
    gates
}

/// Its breaker is open until 1000.
fn broken() -> Gates<u32> {
    let mut gates = entered(&gate(), 2);
    gates.poll(0);
    (0..2).for_each(|who| gates.leave(who, Health::Down, 0));
    gates
}

#[test]
fn a_free_place_goes_to_whoever_came_first_and_still_waits() {
    let mut gates = entered(&Gate { at_once: Some(2), ..gate() }, 5);
    assert_eq!(gates.poll(0), [(0, Admitted), (1, Admitted)]);
    gates.leave(2, Health::Unknown, 0);
    assert_eq!(gates.poll(0), []);
    gates.leave(1, Health::Up, 0);
    assert_eq!(gates.poll(0), [(3, Admitted)]);
    gates.forget(|&who| who < 4);
    assert_eq!(gates.poll(0), [(4, Admitted)]);
}

#[test]
fn the_minute_slides() {
    let limited = Gate { per_minute: Some(2), ..gate() };
    let mut gates = entered(&limited, 1);
    gates.poll(0);
    (1..4).for_each(|who| gates.enter(who, limited.clone()));
    assert_eq!((gates.poll(10_000), gates.deadline()), (vec![(1, Admitted)], Some(60_000)));
    assert_eq!(gates.poll(59_999), []);
    assert_eq!((gates.poll(60_000), gates.deadline()), (vec![(2, Admitted)], Some(70_000)));
    assert_eq!((gates.poll(70_000), gates.deadline()), (vec![(3, Admitted)], None));
}

#[test]
fn only_calls_in_a_row_that_failed_for_good_open_a_breaker() {
    use Health::{Down, Faltering, Unknown, Up};
    let mut gates = Gates::default();
    for (who, health) in (0..).zip([Down, Up, Down, Faltering, Faltering, Unknown, Down]) {
        gates.enter(who, gate());
        assert_eq!(gates.poll(0), [(who, Admitted)]);
        gates.leave(who, health, 0);
    }
    gates.enter(7, gate());
    gates.enter(8, Gate { endpoint: "other".into(), ..gate() });
    assert_eq!(gates.poll(400), [(7, Refused(600)), (8, Admitted)]);
}

#[test]
fn one_probe_goes_through_and_the_others_share_its_fate() {
    for (health, then) in [
        (Health::Up, vec![(3, Admitted), (4, Admitted)]),
        (Health::Down, vec![(3, Refused(1000)), (4, Refused(1000))]),
        (Health::Faltering, vec![(3, Refused(1000)), (4, Refused(1000))]),
        (Health::Unknown, vec![(3, Admitted)]),
    ] {
        let mut gates = broken();
        (2..5).for_each(|who| gates.enter(who, gate()));
        assert_eq!(gates.poll(1000), [(2, Admitted)]);
        gates.leave(2, health, 1500);
        assert_eq!(gates.poll(1500), then);
    }
}

#[test]
fn limits_are_never_exceeded_and_nobody_starves() {
    let (mut refused, mut queued, mut throttled) = (0, 0, 0);
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let limits: Vec<_> = (0..2).map(|_| (rng.usize(1..4), rng.usize(2..30))).collect();
        let failures = if rng.bool() { rng.u32(1..4) } else { u32::MAX };
        let (mut gates, mut now, mut entered) = (Gates::default(), 0, 0);
        // The server of each, in the order in which they came.
        let (mut waiting, mut inside) = (BTreeMap::new(), BTreeMap::new());
        let mut starts = BTreeSet::new();
        while entered < 80 || !waiting.is_empty() {
            now += rng.u64(..300);
            if entered < 80 && rng.bool() {
                let server = rng.usize(..2);
                let (at_once, per_minute) = (Some(limits[server].0), Some(limits[server].1));
                let endpoint = rng.usize(..3).to_string().into();
                gates.enter(
                    entered,
                    Gate {
                        server: server.to_string().into(),
                        at_once,
                        per_minute,
                        endpoint,
                        failures,
                        rest: 1000,
                    },
                );
                waiting.insert(entered, server);
                entered += 1;
            } else if let Some(&who) = rng.choice(waiting.keys()).filter(|_| rng.usize(..10) == 0) {
                waiting.remove(&who);
                gates.leave(who, Health::Unknown, now);
            } else if let Some(&who) = rng.choice(inside.keys()) {
                inside.remove(&who);
                gates.leave(
                    who,
                    [Health::Up, Health::Down, Health::Down, Health::Faltering, Health::Unknown]
                        [rng.usize(..5)],
                    now,
                );
            } else if !waiting.is_empty() {
                now = now.max(gates.deadline().expect("somebody starves"));
                throttled += 1;
            }
            for (who, verdict) in gates.poll(now) {
                let server = waiting.remove(&who).expect("one verdict each");
                if verdict != Admitted {
                    refused += 1;
                    continue;
                }
                inside.insert(who, server);
                starts.insert((server, now, who));
                let in_a_minute = starts.range((server, now.saturating_sub(59_999), 0)..(server + 1, 0, 0));
                assert!(in_a_minute.count() <= limits[server].1, "seed {seed}");
                assert!(
                    inside.values().filter(|&&at| at == server).count() <= limits[server].0,
                    "seed {seed}"
                );
                // Only a wait for a probe lets others pass.
                assert!(
                    failures < u32::MAX || waiting.range(..who).all(|(_, &at)| at != server),
                    "seed {seed}"
                );
            }
            queued += waiting.len().min(1);
        }
    }
    assert!(
        refused > 1000 && queued > 10_000 && throttled > 1000,
        "too dull: {refused}, {queued}, {throttled}"
    );
}
