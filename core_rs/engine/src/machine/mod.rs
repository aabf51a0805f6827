//! The state machine of one run: `step(input, now) -> commands`, with no clock, thread or I/O.

mod asks;
mod effects;
mod frames;
mod protocol;
mod replay;
mod rounds;
mod routing;
mod skipped;
mod state;
mod steps;

use std::collections::VecDeque;
use std::sync::Arc;

use crate::journal::{Ending, FORMAT, Failure, Outcome, Record};
use crate::plan::{LoopIx, NodeIx, Plan};
use crate::value::{Millis, Shared, past_limit};
pub use protocol::{Command, Given, Input, Output, StepId, Wanted};
pub use replay::Mismatch;
use state::{FrameId, Progress};
pub use state::{Phase, State};
use steps::StepEnd;

pub struct Machine {
    plan: Arc<Plan>,
    state: State,
}

/// What is left to do within one transition. A queue, so that a long chain of skips needs no stack.
#[derive(Clone, Copy)]
enum Chore {
    Examine(NodeIx),
    EndRound(LoopIx),
    EndFrame,
}

/// One transition in progress.
struct Turn<'a> {
    plan: &'a Plan,
    state: &'a mut State,
    now: Millis,
    chores: VecDeque<(FrameId, Chore)>,
    out: Output,
}

impl Machine {
    pub fn new(plan: Arc<Plan>, seed: u64) -> Self {
        Self::restore(plan, State { seed, ..State::default() })
    }

    /// Continues from a serialised [`Self::state`] of the same plan and the same build.
    pub fn restore(plan: Arc<Plan>, state: State) -> Self {
        Self { plan, state }
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn phase(&self) -> Phase {
        self.state.phase
    }

    /// When an [`Input::Tick`] is next wanted.
    pub fn deadline(&self) -> Option<Millis> {
        self.state.timers.first().map(|(at, _)| *at)
    }

    pub fn step(&mut self, input: Input, now: Millis) -> Output {
        let mut turn = self.turn(now);
        if turn.state.phase != Phase::Ended {
            turn.accept(input);
            turn.do_chores();
            turn.notice_waiting();
        }
        turn.out
    }

    fn turn(&mut self, now: Millis) -> Turn<'_> {
        Turn {
            plan: &self.plan,
            state: &mut self.state,
            now,
            chores: VecDeque::new(),
            out: Output::default(),
        }
    }
}

impl Turn<'_> {
    fn accept(&mut self, input: Input) {
        match input {
            Input::Start { team, input, about } => self.start(team, input, about),
            Input::Resume => self.resume(),
            Input::Request { step, effects } => self.request(step, effects),
            Input::Performed { step, position, value, receipt } => {
                self.performed((step, position), value, receipt)
            }
            Input::NotPerformed { step, position, error, retry } => {
                self.not_performed((step, position), error, retry)
            }
            Input::Finish { step, port, value } => match self.too_large(step, "made", &value) {
                None => self.end_step(step, StepEnd::Finished { port, value }),
                Some(error) => self.end_step(step, StepEnd::Failed(error)),
            },
            Input::Skip { step } => self.end_step(step, StepEnd::Skipped),
            Input::Fail { step, error } => self.end_step(step, StepEnd::Failed(error)),
            Input::Decide { id, answer, by } => self.decide(id, answer, by),
            Input::Cancel => self.end_run(Ending::Cancelled),
            Input::Tick => self.tick(),
        }
    }

    fn start(&mut self, team: Arc<str>, input: Shared, about: Shared) {
        if self.state.phase != Phase::New {
            return;
        }
        self.state.phase = Phase::Running;
        let refusal = past_limit([&*input]).map(|limit| Failure {
            code: "value_too_large".into(),
            node: None,
            message: format!("The input is {limit}. Split it into smaller parts."),
        });
        let input = if refusal.is_some() { Shared::default() } else { input };
        self.record(Record::RunStarted { format: FORMAT, team: team.clone(), input: input.clone(), about });
        let opened = refusal.map_or_else(|| self.open_frame(&team, input, None), Err);
        if let Err(error) = opened {
            self.end_run(Ending::Failed { error });
        }
    }

    fn resume(&mut self) {
        self.state.phase = Phase::Running;
        self.record(Record::RunResumed);
        for id in self.state.steps.keys().copied().collect::<Vec<_>>() {
            self.launch(id);
        }
    }

    fn do_chores(&mut self) {
        while let Some((frame, chore)) = self.chores.pop_front() {
            if !self.state.frames.contains_key(&frame) {
                continue;
            }
            let done = match chore {
                Chore::Examine(node) => self.examine(frame, node),
                Chore::EndRound(at) => self.end_round(frame, at),
                Chore::EndFrame => {
                    self.finish_frame(frame);
                    Ok(())
                }
            };
            if let Err(error) = done {
                self.close_frame(frame, Outcome::Failed { error });
            }
        }
    }

    fn notice_waiting(&mut self) {
        let blocked = |step: &state::Step| {
            step.awaiting.as_ref().is_some_and(|(positions, _)| {
                step.effects[positions.clone()].iter().all(|effect| {
                    matches!(
                        effect.progress,
                        Progress::Asking { .. } | Progress::Calling(_) | Progress::Done(_)
                    )
                })
            })
        };
        if self.state.phase == Phase::Running
            && !self.state.asks.is_empty()
            && self.state.steps.values().rev().all(blocked)
        {
            self.state.phase = Phase::Waiting;
            self.record(Record::RunWaiting);
            self.out.commands.push(Command::Waiting);
            self.out.sync = true;
        }
    }

    fn end_run(&mut self, ending: Ending) {
        // The root frame is the oldest, and takes the others with it.
        if let Some(&root) = self.state.frames.keys().next() {
            self.discard_frame(root);
        }
        self.state.phase = Phase::Ended;
        self.record(Record::RunEnded { ending });
        self.out.commands.push(Command::Ended);
    }

    fn record(&mut self, record: Record) {
        self.out.records.push(record);
    }

    fn next_id(&mut self) -> u64 {
        self.state.next_id += 1;
        self.state.next_id
    }
}
