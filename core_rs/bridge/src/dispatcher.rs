//! Takes Python's inputs to the driver, which a background thread runs without ever taking the GIL.
//!
//! Waking a thread costs more than a small step does. So whoever has submitted a few inputs takes a turn at
//! the driver itself, and the thread is left with floods, timers, the inbox and whatever waits for the disk.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use pyo3::prelude::*;
use studio_engine::journal::Receipt;
use studio_engine::machine::{Input, Start, StepId};

use crate::direct::{Direct, DirectNodes, Lane};
use crate::driver::{Driver, Hand, Message, Ticket};
use crate::outbox::Outbox;
use crate::run::{self, Run, Unborn};
use crate::view::Trace;
use crate::{JournalError, Plan, lock, parse};

/// Inputs taken before their results go out, so that a flood cannot hold back the first of them.
const BATCH: usize = 64;
/// More inputs than this are worth waking the thread for, which then works beside Python.
const FEW: usize = 16;

#[derive(Default)]
struct Queue {
    messages: VecDeque<Message>,
    rung: bool,
    /// The thread sleeps until it is rung.
    is_idle: bool,
    stopping: bool,
}

struct Shared {
    queue: Mutex<Queue>,
    bell: Condvar,
    /// `None` once closed. Messages leave the queue only under this lock, which keeps their order.
    driver: Mutex<Option<Driver>>,
}

#[pyclass(frozen, module = "studio._core")]
pub struct Dispatcher {
    shared: Arc<Shared>,
    outbox: Arc<Outbox>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

#[pymethods]
impl Dispatcher {
    #[new]
    fn new(inbox: PathBuf) -> PyResult<Self> {
        let outbox = Arc::new(Outbox::new()?);
        let driver = Mutex::new(Some(Driver::new(inbox, outbox.clone())?));
        let shared = Arc::new(Shared { queue: Mutex::default(), bell: Condvar::new(), driver });
        let own = shared.clone();
        // Conditions and deeply nested teams recurse.
        let builder = thread::Builder::new().name("studio-dispatcher".into()).stack_size(16 << 20);
        Ok(Self { shared, outbox, thread: Mutex::new(Some(builder.spawn(move || own.drive())?)) })
    }

    fn socket(&self) -> u64 {
        self.outbox.socket()
    }

    #[pyo3(signature = (ticket, folder, plan, start, fork = None, direct = None))]
    fn start(
        this: PyRef<'_, Self>,
        ticket: Ticket,
        folder: PathBuf,
        plan: &Plan,
        start: &[u8],
        fork: Option<(PathBuf, PathBuf, Vec<u8>)>,
        direct: Option<(PyRef<'_, DirectNodes>, Lane, bool)>,
    ) -> PyResult<Trace> {
        let (py, mut start) = (this.py(), parse::<Start>(start)?);
        if let Some((parent, newest, fork)) = fork {
            let fork = parse(&fork)?;
            let inheritance = py.detach(|| run::inheritance(&parent, &newest, fork));
            start.inheritance = Some(inheritance.map_err(JournalError::new_err)?);
        }
        let is_crowded = direct.as_ref().is_some_and(|(_, _, is_crowded)| *is_crowded);
        let direct = direct.map(|(nodes, lane, _)| Direct::new(&nodes, lane));
        let run = Unborn { folder, plan: plan.0.clone(), trace: Arc::default(), direct };
        let (trace, start) = (Trace::live(run.trace.clone()), Input::Start(Box::new(start)));
        if is_crowded {
            this.shared.send(Message::Create(ticket, Box::new(run), start));
        } else {
            this.adopt(ticket, py.detach(|| run.create()).map_err(JournalError::new_err)?, start);
        }
        Ok(trace)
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
        self.shared.leave(Message::Feed(ticket, parse(input)?));
        Ok(())
    }

    fn returned(&self, ticket: Ticket, step: u64, value: &[u8]) -> PyResult<()> {
        let (step, value, receipt) = (StepId(step), parse(value)?, Receipt::default());
        self.shared.leave(Message::Feed(ticket, Input::Performed { step, position: 0, value, receipt }));
        Ok(())
    }

    fn release(&self, ticket: Ticket) {
        self.shared.send(Message::Release(ticket));
    }

    fn read_inbox(&self) {
        self.shared.send(Message::ReadInbox);
    }

    fn take(&self, py: Python<'_>) -> Vec<u8> {
        self.shared.take_turn(py, Hand::Performer);
        self.outbox.take()
    }

    fn calls(&self, py: Python<'_>, lane: Lane) -> Vec<u8> {
        crate::outbox::listed(self.shared.take_turn(py, Hand::Lane(lane)))
    }

    fn close(&self, py: Python<'_>) {
        lock(&self.shared.queue).stopping = true;
        self.shared.ring();
        let thread = lock(&self.thread).take();
        py.detach(|| thread.map(JoinHandle::join));
    }
}

impl Dispatcher {
    fn adopt(&self, ticket: Ticket, run: Run, first: Input) -> Trace {
        let (trace, has_lane) = (Trace::live(run.trace.clone()), run.direct.is_some());
        let message = Message::Adopt(ticket, Box::new(run), first);
        if has_lane {
            self.shared.leave(message)
        } else {
            self.shared.send(message)
        };
        trace
    }
}

impl Shared {
    /// For the thread.
    fn send(&self, message: Message) {
        self.leave(message);
        self.ring();
    }

    /// For the turn that the caller is about to take, or for the thread's next if the caller's loop stalls.
    /// After `close` the runs stay as interrupted.
    fn leave(&self, message: Message) {
        let mut queue = lock(&self.queue);
        if !queue.stopping {
            queue.messages.push_back(message);
        }
        let needs_thread = queue.is_idle || queue.messages.len() > FEW;
        drop(queue);
        if needs_thread {
            self.ring();
        }
    }

    fn ring(&self) {
        if !std::mem::replace(&mut lock(&self.queue).rung, true) {
            self.bell.notify_one();
        }
    }

    /// Gives the calls that are the lane's to make.
    fn take_turn(&self, py: Python<'_>, hand: Hand) -> Vec<u8> {
        let queue = lock(&self.queue);
        if queue.rung || queue.messages.is_empty() {
            return Vec::new();
        }
        drop(queue);
        py.detach(|| {
            let mut driver = self.driver.try_lock();
            let Ok(Some(driver)) = driver.as_deref_mut() else {
                self.ring();
                return Vec::new();
            };
            let calls = driver.turn(self.next(FEW), hand);
            if driver.needs_thread() {
                self.ring();
            }
            calls
        })
    }

    fn next(&self, most: usize) -> Vec<Message> {
        let mut queue = lock(&self.queue);
        let count = most.min(queue.messages.len());
        let messages = queue.messages.drain(..count).collect();
        drop(queue);
        if count == most {
            self.ring();
        }
        messages
    }

    fn drive(&self) {
        loop {
            let mut held = lock(&self.driver);
            let Some(driver) = held.as_mut() else { return };
            driver.turn(self.next(BATCH), Hand::Thread);
            let patience = driver.patience();
            let mut queue = lock(&self.queue);
            if queue.stopping && queue.messages.is_empty() {
                drop(queue);
                return held.take().map_or((), Driver::finish);
            }
            queue.is_idle = driver.is_idle();
            queue.rung |= queue.is_idle && !queue.messages.is_empty();
            drop(held);
            let woken = self.bell.wait_timeout_while(queue, patience, |queue| !queue.rung);
            let mut queue = woken.unwrap_or_else(PoisonError::into_inner).0;
            (queue.rung, queue.is_idle) = (false, false);
        }
    }
}
