//! One run with gates and a journal of its own, for a driver that must be deterministic, as a workflow must.
//!
//! Like a machine, this has no clock, thread or I/O. Every attempt passes a gate here, and only so many are
//! let through at a time. The rest have not begun, so they use up no time limit, and a run whose room is
//! taken away soon has nothing in flight: it can then go on from its journal alone, with nothing repeated.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::gates::{Gate, Gates, Starts, Verdict};
use crate::journal::{Decoder, Effect, Encoder, Ending, Entry, Record};
use crate::machine::{Command, Input, Machine, StepId, Way};
use crate::plan::Plan;
use crate::value::Millis;

type Attempt = (StepId, usize);

pub struct Solo {
    machine: Machine,
    gates: Gates<Attempt>,
    admitted: BTreeSet<Attempt>,
    encoder: Encoder,
    lines: Vec<u8>,
    commands: Vec<Command>,
    ending: Option<Ending>,
}

impl Solo {
    /// Follow it with [`Input::Start`] if the journal is empty, and else with [`Input::Resume`].
    pub fn new(plan: Arc<Plan>, seed: u64, journal: &[u8], starts: Starts) -> Result<Self, String> {
        let (mut machine, mut decoder, mut entries) = (Machine::new(plan, seed), Decoder::default(), vec![]);
        decoder.decode(journal, &mut entries).map_err(|why| why.to_string())?;
        machine.replay(&entries).map_err(|why| why.to_string())?;
        Ok(Self {
            machine,
            gates: Gates::after(starts),
            admitted: BTreeSet::new(),
            encoder: decoder.into_encoder(),
            lines: Vec::new(),
            commands: Vec::new(),
            ending: None,
        })
    }

    pub fn feed(&mut self, mut input: Input, now: Millis) {
        if let Input::Request { effects, .. } = &mut input {
            for wanted in effects {
                if wanted.ways.is_empty() && matches!(wanted.effect, Effect::Perform { .. }) {
                    let open = Gate { failures: u32::MAX, ..Gate::default() };
                    wanted.ways.push(Way { gate: Some(open), ..Way::default() });
                }
            }
        }
        let out = self.machine.step(input, now);
        if let Some(Record::RunEnded { ending }) = out.records.last() {
            self.ending = Some(ending.clone());
        }
        if !out.records.is_empty() {
            self.encoder.encode(&Entry { at: now, records: out.records }, &mut self.lines);
        }
        for command in out.commands {
            match command {
                Command::Admit { step, position, gate } => self.gates.enter((step, position), gate),
                Command::Leave { step, position, health } => {
                    self.admitted.remove(&(step, position));
                    self.gates.leave((step, position), health, now);
                }
                other => self.commands.push(other),
            }
        }
    }

    /// Lets attempts begin while fewer than `room` have, and gives the commands that are due.
    pub fn commands(&mut self, now: Millis, room: usize) -> Vec<Command> {
        while let verdicts = self.gates.poll_within(now, room.saturating_sub(self.admitted.len()))
            && !verdicts.is_empty()
        {
            // All are noted first, since what follows from one may stop another.
            let admitted = verdicts.iter().filter(|(_, verdict)| *verdict == Verdict::Admitted);
            self.admitted.extend(admitted.map(|(attempt, _)| *attempt));
            for ((step, position), verdict) in verdicts {
                let input = match verdict {
                    Verdict::Admitted => Input::Admitted { step, position },
                    Verdict::Refused(closed_for) => Input::Refused { step, position, closed_for },
                };
                self.feed(input, now);
            }
        }
        std::mem::take(&mut self.commands)
    }

    /// What the journal has gained. It must be kept before any [`Command::Perform`] is carried out.
    pub fn lines(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.lines)
    }

    /// When an [`Input::Tick`] is next wanted.
    pub fn deadline(&self) -> Option<Millis> {
        self.machine.deadline().into_iter().chain(self.gates.deadline()).min()
    }

    /// Those that have passed their gate, and not ended.
    pub fn attempts(&self) -> usize {
        self.admitted.len()
    }

    pub fn is_timed(&self) -> bool {
        self.machine.is_timed()
    }

    pub fn starts(&self, now: Millis) -> Starts {
        self.gates.starts(now)
    }

    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }
}
