//! The background thread that drives every owned run. It never takes the GIL.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use pyo3::prelude::*;
use serde::Serialize;
use serde_json::json;
use studio_engine::gates::{Gates, Verdict};
use studio_engine::machine::{Command, Input, Phase, Start, StepId};
use studio_engine::value::{Millis, to_json};

use crate::clock::Clock;
use crate::outbox::Outbox;
use crate::run::{self, Run};
use crate::syncer::Syncer;
use crate::view::Trace;
use crate::{JournalError, Plan, inbox, lock, parse};

/// How often the inbox is read and written journals are synced, while any run is owned.
const HOUSEKEEPING: Millis = 100;
/// Inputs taken before their results go out, so that a flood cannot hold back the first of them.
const BATCH: usize = 256;

/// Chosen by the performer for one spell of ownership, so that news of an earlier spell is dropped.
type Ticket = u64;

enum Message {
    Adopt(Ticket, Box<Run>, Input),
    Feed(Ticket, Input),
    Release(Ticket),
    ReadInbox,
    Stop,
}

#[pyclass(frozen, module = "studio._core")]
pub struct Dispatcher {
    messages: Sender<Message>,
    outbox: Arc<Outbox>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

#[pymethods]
impl Dispatcher {
    #[new]
    fn new(inbox: PathBuf) -> PyResult<Self> {
        let (messages, receiver) = channel();
        let outbox = Arc::new(Outbox::new()?);
        let driver = Driver::new(inbox, outbox.clone())?;
        // Conditions and deeply nested teams recurse.
        let builder = thread::Builder::new().name("studio-dispatcher".into()).stack_size(16 << 20);
        let thread = builder.spawn(move || driver.drive(&receiver))?;
        Ok(Self { messages, outbox, thread: Mutex::new(Some(thread)) })
    }

    fn socket(&self) -> u64 {
        self.outbox.socket()
    }

    #[pyo3(signature = (ticket, folder, plan, start, fork = None))]
    fn start(
        &self,
        py: Python<'_>,
        ticket: Ticket,
        folder: PathBuf,
        plan: &Plan,
        start: &[u8],
        fork: Option<(PathBuf, PathBuf, Vec<u8>)>,
    ) -> PyResult<Trace> {
        let mut start: Start = parse(start)?;
        if let Some((parent, newest, fork)) = fork {
            let fork = parse(&fork)?;
            let inheritance = py.detach(|| run::inheritance(&parent, &newest, fork));
            start.inheritance = Some(inheritance.map_err(JournalError::new_err)?);
        }
        let run = py.detach(|| Run::create(&folder, plan.0.clone())).map_err(JournalError::new_err)?;
        Ok(self.adopt(ticket, run, Input::Start(Box::new(start))))
    }

    fn resume(
        &self,
        py: Python<'_>,
        ticket: Ticket,
        folder: PathBuf,
        plan: &Plan,
    ) -> PyResult<Option<Trace>> {
        let run = py.detach(|| Run::reopen(&folder, plan.0.clone())).map_err(JournalError::new_err)?;
        Ok(run.map(|run| self.adopt(ticket, run, Input::Resume)))
    }

    fn submit(&self, ticket: Ticket, input: &[u8]) -> PyResult<()> {
        self.send(Message::Feed(ticket, parse(input)?));
        Ok(())
    }

    fn release(&self, ticket: Ticket) {
        self.send(Message::Release(ticket));
    }

    fn read_inbox(&self) {
        self.send(Message::ReadInbox);
    }

    fn take(&self) -> Vec<u8> {
        self.outbox.take()
    }

    fn close(&self, py: Python<'_>) {
        self.send(Message::Stop);
        let thread = lock(&self.thread).take();
        py.detach(|| thread.map(JoinHandle::join));
    }
}

impl Dispatcher {
    fn adopt(&self, ticket: Ticket, run: Run, first: Input) -> Trace {
        let trace = Trace::live(run.trace.clone());
        self.send(Message::Adopt(ticket, Box::new(run), first));
        trace
    }

    /// After `close` nobody listens, and the runs stay as interrupted.
    fn send(&self, message: Message) {
        let _ = self.messages.send(message);
    }
}

struct Driver {
    runs: HashMap<Ticket, Box<Run>>,
    /// The runs that were fed since their last flush.
    touched: BTreeSet<Ticket>,
    releasing: BTreeSet<Ticket>,
    deadlines: BTreeSet<(Millis, Ticket)>,
    gates: Gates<(Ticket, StepId, usize)>,
    next_housekeeping: Millis,
    clock: Clock,
    inbox: PathBuf,
    outbox: Arc<Outbox>,
    syncer: Syncer,
}

impl Driver {
    fn new(inbox: PathBuf, outbox: Arc<Outbox>) -> std::io::Result<Self> {
        Ok(Self {
            runs: HashMap::new(),
            touched: BTreeSet::new(),
            releasing: BTreeSet::new(),
            deadlines: BTreeSet::new(),
            gates: Gates::default(),
            next_housekeeping: 0,
            clock: Clock::new(),
            inbox,
            outbox,
            syncer: Syncer::start()?,
        })
    }

    fn drive(mut self, messages: &Receiver<Message>) {
        let mut stopping = false;
        while !stopping {
            let first = match messages.recv_timeout(self.patience()) {
                Err(RecvTimeoutError::Disconnected) => Some(Message::Stop),
                received => received.ok(),
            };
            let now = self.clock.now();
            for message in first.into_iter().chain(messages.try_iter().take(BATCH)) {
                match message {
                    Message::Adopt(ticket, run, input) => {
                        if matches!(input, Input::Resume) {
                            self.next_housekeeping = now;
                        }
                        self.runs.insert(ticket, run);
                        self.feed(ticket, input, now);
                    }
                    Message::Feed(ticket, input) => self.feed(ticket, input, now),
                    Message::Release(ticket) => {
                        self.releasing.insert(ticket);
                        self.touched.insert(ticket);
                    }
                    Message::ReadInbox => self.next_housekeeping = now,
                    Message::Stop => stopping = true,
                }
            }
            while let Some(&(_, ticket)) = self.deadlines.first().filter(|(due, _)| *due <= now) {
                self.deadlines.pop_first();
                self.feed(ticket, Input::Tick, now);
            }
            if now >= self.next_housekeeping {
                self.keep_house(now);
            }
            self.open_gates(now);
            self.flush();
        }
        self.runs.into_values().for_each(|run| self.syncer.sync_soon(run.file));
        self.syncer.finish();
    }

    fn patience(&mut self) -> Duration {
        if self.runs.is_empty() {
            return Duration::MAX;
        }
        let deadlines = self.deadlines.first().map(|(due, _)| *due).into_iter().chain(self.gates.deadline());
        let due = deadlines.fold(self.next_housekeeping, Millis::min);
        Duration::from_millis(due.saturating_sub(self.clock.now()))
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

    fn flush(&mut self) {
        let mut batch = Vec::new();
        for ticket in std::mem::take(&mut self.touched) {
            let releasing = self.releasing.remove(&ticket);
            let Some(run) = self.runs.get_mut(&ticket) else { continue };
            let flushed = run.flush();
            flushed.iter().flatten().for_each(|command| push(&mut batch, ticket, command));
            let phase = run.machine.phase();
            // A time limit moves whenever its clock stops, so the old deadlines must not pile up.
            if let Some(before) = std::mem::replace(&mut run.deadline, run.machine.deadline()) {
                self.deadlines.remove(&(before, ticket));
            }
            self.deadlines.extend(run.deadline.map(|due| (due, ticket)));
            if flushed.is_err() {
                self.gates.forget(|(holder, ..)| *holder == ticket);
            }
            let stands_still = matches!(phase, Phase::Waiting | Phase::Paused);
            if flushed.is_err() || phase == Phase::Ended || (releasing && stands_still) {
                // The lock goes before the news does, so whoever hears it finds the run free.
                if let Some(run) = self.runs.remove(&ticket) {
                    self.syncer.sync_soon(run.file);
                }
                push(&mut batch, ticket, &json!({"type": "released", "trouble": flushed.err()}));
            }
        }
        self.outbox.post(&mut batch);
    }
}

fn push(batch: &mut Vec<u8>, ticket: Ticket, command: &impl Serialize) {
    batch.push(b',');
    batch.extend(to_json(&(ticket, command)));
}
