//! Random teams, in random completion orders, against the reference and across restarts.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};
use studio_engine::journal::{Ending, Record};
use studio_engine::machine::{Command, Machine, Phase};
use studio_engine::plan::{Plan, TeamSpec};

use crate::bench::{Run, team, work};
use crate::reference::{CONDITION, Reference, behave};

fn random_team(rng: &mut Rng) -> TeamSpec {
    loop {
        let last = rng.usize(3..10);
        let name = |at: usize| {
            if at == 0 {
                "in".into()
            } else if at == last {
                "out".into()
            } else {
                format!("n{at}")
            }
        };
        let when = |rng: &mut Rng, one_in| {
            if rng.usize(..one_in) == 0 { format!("?{CONDITION}") } else { String::new() }
        };
        let mut edges = Vec::new();
        for target in 1..=last {
            for _ in 0..rng.usize(1..4) {
                let source = rng.usize(target.saturating_sub(3)..target);
                let port = if source == 0 {
                    "out"
                } else {
                    ["other", "error"].get(rng.usize(..12)).unwrap_or(&"out")
                };
                let required = if rng.usize(..15) == 0 { "!required" } else { "" };
                edges.push(format!("{}.{port} > {} {required} {}", name(source), name(target), when(rng, 4)));
            }
        }
        for _ in 0..rng.usize(..4) {
            let source = rng.usize(1..last);
            edges.push(format!(
                "{} > {} *{} {}",
                name(source),
                name(rng.usize(1..=source)),
                rng.u32(1..5),
                when(rng, 1)
            ));
            if rng.usize(..8) > 0 {
                edges.push(format!("{}.exhausted > {}", name(source), name(rng.usize(source + 1..=last))));
            }
        }
        rng.shuffle(&mut edges);
        let mut spec = team("main", &edges.iter().map(String::as_str).collect::<Vec<_>>());
        spec.nodes.iter_mut().for_each(|node| node.policy.optional = rng.usize(..8) > 0);
        if Plan::compile(std::slice::from_ref(&spec)).is_ok() {
            return spec;
        }
    }
}

/// Each step asks for one effect and then ends. Returns the steps whose effect was performed.
fn play(run: &mut Run, rng: &mut Rng) -> Vec<String> {
    let (mut in_flight, mut answered, mut performed) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    while let Some(key) = rng.choice(run.running()).map(str::to_owned) {
        if answered.contains(&key) {
            match behave(key.split('@').next().unwrap(), &run.input(&key)) {
                Some((port, value)) => run.finish_by(&key, port, value),
                None => run.fail(&key),
            }
        } else if in_flight.contains(&key) {
            run.performed(&key, 0, json!("done"));
            answered.insert(key);
        } else if let [Command::Perform { .. }] = run.request(&key, &[work(run.input(&key))])[..] {
            performed.push(key.clone());
            in_flight.insert(key);
        } else {
            answered.insert(key);
        }
        if rng.usize(..10) == 0 {
            let state = serde_json::to_string(run.machine.state()).unwrap();
            run.machine = Machine::restore(run.plan.clone(), serde_json::from_str(&state).unwrap());
        }
    }
    assert_eq!(run.machine.phase(), Phase::Ended, "the run hangs");
    performed
}

fn started(run: &Run) -> BTreeMap<String, Value> {
    let mut steps = BTreeMap::new();
    for record in run.records() {
        if let Record::StepStarted { place, input, .. } = record {
            assert_eq!(steps.insert(place.step.to_string(), Value::clone(input)), None, "a step ran twice");
        }
    }
    steps
}

#[test]
fn any_completion_order_matches_the_reference() {
    let (mut completed, mut nested) = (0, 0);
    for seed in 0..6000 {
        let rng = &mut Rng::with_seed(seed);
        let spec = random_team(rng);
        let reference = Reference::new(&spec);
        let expected = reference.steps();
        let mut run = Run::start(std::slice::from_ref(&spec), json!(1));
        play(&mut run, rng);
        assert_eq!(
            matches!(run.ending(), Some(Ending::Failed { .. })),
            *reference.fails.borrow(),
            "seed {seed}"
        );
        if let Some(Ending::Completed { output, .. }) = run.ending() {
            assert_eq!(started(&run), expected, "seed {seed}");
            assert_eq!(*output, expected.get("out").cloned().unwrap_or_default(), "seed {seed}");
            completed += 1;
            nested += usize::from(expected.keys().any(|key| key.ends_with("@2@2")));
        }
    }
    assert!(
        completed > 4000 && nested > 50,
        "the teams are too dull: {completed} completed, {nested} nested"
    );
}

#[test]
fn a_journal_cut_after_any_entry_resumes_to_the_same_result() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let mut whole = Run::start(&[random_team(rng)], json!(1));
        play(&mut whole, rng);
        for kept in 1..=whole.entries.len() {
            let mut run = whole.resumed_after(kept);
            let finished: Vec<_> = run
                .records()
                .filter_map(|record| {
                    if let Record::EffectFinished { step, .. } = record {
                        Some(step.to_string())
                    } else {
                        None
                    }
                })
                .collect();
            assert!(
                play(&mut run, rng).iter().all(|step| !finished.contains(step)),
                "seed {seed} repeats an effect"
            );
            match whole.ending() {
                // Of two failures, either may come first.
                Some(Ending::Failed { .. }) => drop(run.error()),
                ending => assert_eq!(
                    (run.ending(), started(&run)),
                    (ending, started(&whole)),
                    "seed {seed}, cut {kept}"
                ),
            }
        }
    }
}
