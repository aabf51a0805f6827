//! The state machine of one run: `step(input, now) -> commands`, with no clock, thread or I/O.

mod activity;
mod asks;
mod attempts;
mod budget;
mod calls;
mod clocks;
mod deferred;
mod effects;
mod frames;
mod memory;
mod protocol;
mod replay;
mod rounds;
mod routing;
mod skipped;
mod state;
mod steering;
mod steps;
mod undo;

use std::collections::VecDeque;
use std::sync::Arc;

use crate::journal::{Ending, FORMAT, Failure, Outcome, Record};
use crate::plan::{LoopIx, NodeIx, Plan};
use crate::value::{Millis, Shared, past_limit};
pub use protocol::{Command, Given, Input, Manner, Meter, Output, Setback, Start, StepId, Wanted, Way};
pub use replay::Mismatch;
use state::{Caller, FrameId};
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
    NextCalls(StepId),
}

/// One transition in progress.
struct Turn<'a> {
    plan: &'a Plan,
    state: &'a mut State,
    now: Millis,
    replaying: bool,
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
        let State { timers, clocks, .. } = &self.state;
        let limit = clocks.due.first().filter(|_| clocks.working > 0);
        let limit = limit.map(|(due, _)| clocks.as_of.saturating_add(due.saturating_sub(clocks.worked)));
        timers.first().map(|(at, _)| *at).into_iter().chain(limit).min()
    }

    /// Whether the time of a step, or of the run, is running out.
    pub fn is_timed(&self) -> bool {
        self.state.clocks.working > 0 && !self.state.clocks.due.is_empty()
    }

    pub fn step(&mut self, input: Input, now: Millis) -> Output {
        let mut turn = self.turn(now);
        if turn.state.phase != Phase::Ended {
            turn.count_time(matches!(input, Input::Resume));
            turn.accept(input);
            turn.do_chores();
            turn.fund_queue();
            turn.notice_waiting();
        }
        turn.out
    }

    fn turn(&mut self, now: Millis) -> Turn<'_> {
        Turn {
            plan: &self.plan,
            state: &mut self.state,
            now,
            replaying: false,
            chores: VecDeque::new(),
            out: Output::default(),
        }
    }
}

impl Turn<'_> {
    fn accept(&mut self, input: Input) {
        match input {
            Input::Start(start) => self.start(*start),
            Input::Resume => self.resume(),
            Input::Request { step, effects, manner } => self.request(step, effects, manner),
            Input::Admitted { step, position } => self.admitted((step, position)),
            Input::Refused { step, position, closed_for } => self.refused((step, position), closed_for),
            Input::Performed { step, position, value, receipt } => {
                self.performed((step, position), value, receipt)
            }
            Input::NotPerformed { step, position, error, setback } => {
                self.not_performed((step, position), error, setback)
            }
            Input::Lost { step, position } => self.lost((step, position)),
            Input::Finish { step, gave } => match self.too_large(step, "made", &gave.value) {
                None => self.finish_step(step, gave),
                Some(error) => self.end_step(step, StepEnd::Failed(error)),
            },
            Input::Skip { step } => self.end_step(step, StepEnd::Skipped),
            Input::Fail { step, error } => self.end_step(step, StepEnd::Failed(error)),
            Input::Decide { id, answer, by } => {
                // An answer that comes after its time limit must not beat the default.
                self.tick();
                self.decide(id, answer, by);
            }
            Input::Pause => self.steer(true, None),
            Input::Proceed => self.proceed(),
            Input::SingleStep => self.single_step(),
            Input::Breakpoints { at } => self.steer(self.state.steering.pausing, Some(at)),
            Input::Withdraw { scope, outcome } => self.withdraw(scope, outcome),
            Input::Cancel => self.end_run(Ending::Cancelled),
            Input::Tick => self.tick(),
        }
    }

    fn start(&mut self, start: Start) {
        let Start { team, input, about, limits, breakpoints, mut inheritance, pinned, refusal } = start;
        if self.state.phase != Phase::New {
            return;
        }
        self.state.phase = Phase::Running;
        let too_large = past_limit([&*input]).map(|limit| Failure {
            code: "value_too_large".into(),
            node: None,
            message: format!("The input is {limit}. Split it into smaller parts."),
        });
        let input = if too_large.is_some() { Shared::default() } else { input };
        let refusal = too_large.or(refusal);
        if !pinned.is_empty() {
            inheritance.get_or_insert_default().pinned = pinned;
        }
        if let Some(inheritance) = inheritance {
            self.state.inheritance = inheritance.clone();
            self.record(Record::Inherited { inheritance });
        }
        self.record(Record::RunStarted {
            format: FORMAT,
            team: team.clone(),
            input: input.clone(),
            about,
            limits,
        });
        if !breakpoints.is_empty() {
            self.steer(false, Some(breakpoints));
        }
        self.state.limits = limits;
        self.state.clocks.due.extend(limits.timeout.map(|due| (due, None)));
        match refusal.map_or_else(|| self.open_team(&team, input, String::new(), Caller::Run), Err) {
            Ok(root) => self.state.root = Some(root),
            Err(error) => self.end_run(Ending::Failed { error }),
        }
    }

    fn resume(&mut self) {
        self.record(Record::RunResumed);
        self.take_over();
        for id in self.state.steps.keys().copied().collect::<Vec<_>>() {
            if !self.state.steering.held.contains(&id) {
                self.launch(id);
            }
        }
    }

    /// Nothing that the last process had in flight will be heard of again.
    fn take_over(&mut self) {
        self.state.phase = Phase::Running;
        self.write_off_reservations();
        self.queue_lost_attempts();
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
                Chore::NextCalls(step) => {
                    self.next_calls(step);
                    Ok(())
                }
            };
            if let Err(error) = done {
                self.close_frame(frame, Outcome::Failed { error });
            }
        }
    }

    /// Ends the run for a reason that no error port can catch, unless it is failing already.
    fn fail_run(&mut self, error: &Failure) {
        let Some(root) = self.state.root.filter(|root| self.state.frames.contains_key(root)) else { return };
        self.state.phase = Phase::Running;
        self.record(Record::RunFailing { error: error.clone() });
        self.close_frame(root, Outcome::Failed { error: error.clone() });
    }

    fn end_run(&mut self, ending: Ending) {
        // The oldest frame takes those that it called with it.
        while let Some(&oldest) = self.state.frames.keys().next() {
            self.discard_frame(oldest);
        }
        self.state.clocks.due.clear();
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
