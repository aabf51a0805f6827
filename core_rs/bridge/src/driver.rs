//! Drives every owned run: feeds its machine, keeps its timers and gates, and has its journal written.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::json;
use studio_engine::gates::{Gates, Verdict};
use studio_engine::machine::{Command, Input, Phase, StepId};
use studio_engine::value::{Millis, write_json};

use crate::clock::Clock;
use crate::direct::{Call, Lane};
use crate::inbox;
use crate::outbox::Outbox;
use crate::run::{Order, Run, Unborn};
use crate::syncer::Syncer;

/// How often the inbox is read and written journals are synced, while any run is owned.
const HOUSEKEEPING: Millis = 100;

/// Chosen by the performer for one spell of ownership, so that news of an earlier spell is dropped.
pub type Ticket = u64;

pub enum Message {
    Create(Ticket, Box<Unborn>, Input),
    Adopt(Ticket, Box<Run>, Input),
    Feed(Ticket, Input),
    Release(Ticket),
    ReadInbox,
}

/// Who takes a turn. Only the dispatcher's own thread may wait for the disk.
#[derive(Clone, Copy, PartialEq)]
pub enum Hand {
    Thread,
    Performer,
    Lane(Lane),
}

pub struct Driver {
    runs: HashMap<Ticket, Box<Run>>,
    /// The runs that were fed since their last flush.
    touched: BTreeSet<Ticket>,
    releasing: BTreeSet<Ticket>,
    deadlines: BTreeSet<(Millis, Ticket)>,
    gates: Gates<(Ticket, StepId, usize)>,
    next_housekeeping: Millis,
    /// When the thread takes its next turn, unless it is woken.
    wakes_at: Millis,
    /// So that short runs which follow each other need not wake it.
    on_call_until: Millis,
    clock: Clock,
    inbox: PathBuf,
    outbox: Arc<Outbox>,
    syncer: Syncer,
}

impl Driver {
    pub fn new(inbox: PathBuf, outbox: Arc<Outbox>) -> std::io::Result<Self> {
        Ok(Self {
            runs: HashMap::new(),
            touched: BTreeSet::new(),
            releasing: BTreeSet::new(),
            deadlines: BTreeSet::new(),
            gates: Gates::default(),
            next_housekeeping: 0,
            wakes_at: Millis::MAX,
            on_call_until: 0,
            clock: Clock::new(),
            inbox,
            outbox,
            syncer: Syncer::start()?,
        })
    }

    /// Gives the calls for a [`Hand::Lane`]. All other commands go to the outbox.
    pub fn turn(&mut self, messages: Vec<Message>, hand: Hand) -> Vec<u8> {
        let now = self.clock.now();
        for message in messages {
            match message {
                Message::Create(ticket, run, input) => match run.create() {
                    Ok(run) => self.adopt(ticket, Box::new(run), input, now),
                    Err(trouble) => {
                        let mut news = Vec::new();
                        push_released(&mut news, ticket, Some(trouble), false);
                        self.outbox.post(&mut news, true);
                    }
                },
                Message::Adopt(ticket, run, input) => self.adopt(ticket, run, input, now),
                Message::Feed(ticket, input) => self.feed(ticket, input, now),
                Message::Release(ticket) => {
                    self.releasing.insert(ticket);
                    self.touched.insert(ticket);
                }
                Message::ReadInbox => self.next_housekeeping = now,
            }
        }
        while let Some(&(_, ticket)) = self.deadlines.first().filter(|(due, _)| *due <= now) {
            self.deadlines.pop_first();
            self.feed(ticket, Input::Tick, now);
        }
        if hand == Hand::Thread && now >= self.next_housekeeping {
            self.keep_house(now);
        }
        self.open_gates(now);
        self.flush(hand)
    }

    /// How long the thread may sleep.
    pub fn patience(&mut self) -> Duration {
        let now = self.clock.now();
        self.wakes_at =
            if self.runs.is_empty() && now >= self.on_call_until { Millis::MAX } else { self.due() };
        Duration::from_millis(self.wakes_at.saturating_sub(now))
    }

    /// Whether its `patience` has no end.
    pub fn is_idle(&self) -> bool {
        self.wakes_at == Millis::MAX
    }

    /// After another's turn: whether something cannot wait until the thread wakes by itself.
    pub fn needs_thread(&self) -> bool {
        !self.touched.is_empty() || self.due() < self.wakes_at
    }

    pub fn finish(self) {
        self.runs.into_values().for_each(|run| self.syncer.sync_soon(run.file));
        self.syncer.finish();
    }

    fn due(&self) -> Millis {
        let deadlines = self.deadlines.first().map(|(due, _)| *due).into_iter().chain(self.gates.deadline());
        deadlines.fold(self.next_housekeeping, Millis::min)
    }

    fn adopt(&mut self, ticket: Ticket, run: Box<Run>, first: Input, now: Millis) {
        if matches!(first, Input::Resume) {
            self.next_housekeeping = now;
        }
        self.on_call_until = now + HOUSEKEEPING;
        self.runs.insert(ticket, run);
        self.feed(ticket, first, now);
    }

    fn feed(&mut self, ticket: Ticket, input: Input, now: Millis) {
        let Some(run) = self.runs.get_mut(&ticket) else { return };
        run.feed(input, now);
        self.touched.insert(ticket);
        for command in run.for_gates.drain(..) {
            match command {
                Command::Admit { step, position, gate } => self.gates.enter((ticket, step, position), gate),
                Command::Leave { step, position, health } => {
                    self.gates.leave((ticket, step, position), health, now)
                }
                _ => {}
            }
        }
    }

    /// A refusal may bring a fallback to another gate, so this goes on until nothing moves.
    fn open_gates(&mut self, now: Millis) {
        while let verdicts = self.gates.poll(now)
            && !verdicts.is_empty()
        {
            for ((ticket, step, position), verdict) in verdicts {
                let input = match verdict {
                    Verdict::Admitted => Input::Admitted { step, position },
                    Verdict::Refused(closed_for) => Input::Refused { step, position, closed_for },
                };
                self.feed(ticket, input, now);
            }
        }
    }

    fn keep_house(&mut self, now: Millis) {
        self.next_housekeeping = now + HOUSEKEEPING;
        self.runs.values_mut().for_each(|run| run.clear_messages());
        // A run's later messages must not overtake one that cannot be read yet.
        let mut held_up = BTreeSet::new();
        for (id, path) in inbox::list(&self.inbox) {
            if let Some((&ticket, run)) = self.runs.iter_mut().find(|(_, run)| run.id == id)
                && !held_up.contains(&ticket)
                && !run.has_heard(&path)
            {
                let Some(input) = inbox::read(&path) else {
                    held_up.insert(ticket);
                    continue;
                };
                run.consume(path);
                self.feed(ticket, input, now);
            }
        }
        for run in self.runs.values_mut() {
            // The syncer's own reference shows that the file is still in its queue.
            if run.unsynced && Arc::strong_count(&run.file) == 1 {
                run.unsynced = false;
                self.syncer.sync_soon(run.file.clone());
            }
        }
    }

    fn flush(&mut self, hand: Hand) -> Vec<u8> {
        let (mut batch, mut calls, mut gone) = (Vec::new(), Vec::new(), Vec::new());
        for ticket in std::mem::take(&mut self.touched) {
            if hand != Hand::Thread && self.runs.get(&ticket).is_some_and(|run| run.must_sync()) {
                self.touched.insert(ticket);
                continue;
            }
            let releasing = self.releasing.remove(&ticket);
            let Some(run) = self.runs.get_mut(&ticket) else { continue };
            let flushed = run.flush();
            let is_at_home = run.direct.as_ref().is_some_and(|direct| hand == Hand::Lane(direct.lane));
            for order in flushed.iter().flatten() {
                match order {
                    Order::Command(command) => push(&mut batch, &(ticket, command)),
                    Order::Call(Call { step, node, input }) => {
                        push(if is_at_home { &mut calls } else { &mut batch }, &(ticket, step, node, input))
                    }
                }
            }
            let phase = run.machine.phase();
            // A time limit moves whenever its clock stops, so the old deadlines must not pile up.
            let next = run.next_tick();
            if let Some(before) = std::mem::replace(&mut run.deadline, next) {
                self.deadlines.remove(&(before, ticket));
            }
            self.deadlines.extend(run.deadline.map(|due| (due, ticket)));
            if flushed.is_err() {
                self.gates.forget(|(holder, ..)| *holder == ticket);
            }
            let stands_still = matches!(phase, Phase::Waiting | Phase::Paused);
            if flushed.is_err() || phase == Phase::Ended || (releasing && stands_still) {
                // The lock goes before the news does, so whoever hears it finds the run free.
                let ended = flushed.is_ok() && phase == Phase::Ended;
                if let Some(run) = self.runs.remove(&ticket) {
                    self.syncer.sync_soon(run.file);
                    gone.extend(ended.then_some(run.id));
                }
                push_released(&mut batch, ticket, flushed.err(), ended);
            }
        }
        inbox::discard(&self.inbox, &gone);
        // The performer is about to look, and needs no bell.
        self.outbox.post(&mut batch, hand != Hand::Performer);
        calls
    }
}

fn push_released(batch: &mut Vec<u8>, ticket: Ticket, trouble: Option<String>, ended: bool) {
    push(batch, &(ticket, json!({"type": "released", "trouble": trouble, "ended": ended})));
}

fn push(batch: &mut Vec<u8>, item: &impl Serialize) {
    batch.push(b',');
    write_json(item, batch);
}
