//! What runs share: limits on calls to a server, and a circuit breaker for each endpoint.
//!
//! Like a machine, this has no clock. `K` names one attempt of one run.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::value::Millis;

const MINUTE: Millis = 60_000;

/// The terms on which an attempt may go out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gate {
    /// Attempts that name the same server count against each other's limits.
    pub server: Arc<str>,
    pub at_once: Option<usize>,
    pub per_minute: Option<usize>,
    /// Attempts that name the same endpoint share a breaker. Messages show it.
    pub endpoint: Arc<str>,
    /// So many calls in a row that find the endpoint down open the breaker, for `rest`.
    pub failures: u32,
    pub rest: Millis,
}

/// What an attempt learnt of its endpoint.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Health {
    Up,
    /// Down, but the call will be tried again. Only a probe counts this, or one bad second would end a map.
    Faltering,
    Down,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verdict {
    Admitted,
    /// The breaker is open for this much longer.
    Refused(Millis),
}

/// For each server, when each attempt of the last minute went out.
pub type Starts = BTreeMap<Arc<str>, VecDeque<Millis>>;

pub struct Gates<K> {
    holders: BTreeMap<K, Holder>,
    servers: BTreeMap<Arc<str>, Server<K>>,
    /// The servers with a queue. A map of web requests can leave thousands of others behind.
    crowded: BTreeSet<Arc<str>>,
    breakers: BTreeMap<Arc<str>, Breaker<K>>,
}

struct Holder {
    gate: Gate,
    admitted: bool,
}

struct Server<K> {
    active: usize,
    /// When each attempt of the last minute went out.
    starts: VecDeque<Millis>,
    queue: VecDeque<K>,
    /// When the rate limit lets the first in the queue go.
    next_start: Option<Millis>,
}

impl<K> Server<K> {
    fn blank() -> Self {
        Self { active: 0, starts: VecDeque::new(), queue: VecDeque::new(), next_start: None }
    }
}

struct Breaker<K> {
    failures: u32,
    open_until: Option<Millis>,
    probe: Option<K>,
    /// Those that wait to hear how the probe fares.
    parked: Vec<K>,
}

impl<K> Default for Gates<K> {
    fn default() -> Self {
        Self {
            holders: BTreeMap::new(),
            servers: BTreeMap::new(),
            crowded: BTreeSet::new(),
            breakers: BTreeMap::new(),
        }
    }
}

impl<K: Ord + Copy> Gates<K> {
    /// Gates that keep to the rates which earlier ones have begun to use up.
    pub fn after(starts: Starts) -> Self {
        let servers = starts.into_iter().map(|(name, starts)| (name, Server { starts, ..Server::blank() }));
        Self { servers: servers.collect(), ..Self::default() }
    }

    pub fn starts(&self, now: Millis) -> Starts {
        let recent = |server: &Server<K>| server.starts.back().is_some_and(|last| last + MINUTE > now);
        let servers = self.servers.iter().filter(|(_, server)| recent(server));
        servers.map(|(name, server)| (name.clone(), server.starts.clone())).collect()
    }

    /// The answer comes from [`Self::poll`].
    pub fn enter(&mut self, who: K, gate: Gate) {
        self.servers.entry(gate.server.clone()).or_insert_with(Server::blank).queue.push_back(who);
        self.crowded.insert(gate.server.clone());
        self.holders.insert(who, Holder { gate, admitted: false });
    }

    pub fn leave(&mut self, who: K, health: Health, now: Millis) {
        let Some(Holder { gate, admitted: true }) = self.holders.remove(&who) else { return };
        let Some(server) = self.servers.get_mut(&gate.server) else { return };
        server.active -= 1;
        let blank = || Breaker { failures: 0, open_until: None, probe: None, parked: Vec::new() };
        let breaker = self.breakers.entry(gate.endpoint).or_insert_with(blank);
        let probed = breaker.probe.take_if(|probe| *probe == who).is_some();
        match health {
            Health::Up => (breaker.failures, breaker.open_until, breaker.probe) = (0, None, None),
            Health::Down | Health::Faltering if probed => {
                breaker.open_until = Some(now.saturating_add(gate.rest))
            }
            Health::Down => {
                breaker.failures += 1;
                if breaker.failures >= gate.failures && breaker.open_until.is_none() {
                    breaker.open_until = Some(now.saturating_add(gate.rest));
                }
            }
            Health::Faltering | Health::Unknown => {}
        }
        if breaker.probe.is_some() {
            return;
        }
        for parked in breaker.parked.drain(..).rev() {
            if let Some(Holder { gate, .. }) = self.holders.get(&parked)
                && let Some(server) = self.servers.get_mut(&gate.server)
            {
                server.queue.push_front(parked);
                self.crowded.insert(gate.server.clone());
            }
        }
    }

    /// For a run that was dropped without its attempts having left.
    pub fn forget(&mut self, gone: impl Fn(&K) -> bool) {
        for who in self.holders.keys().copied().filter(gone).collect::<Vec<_>>() {
            self.leave(who, Health::Unknown, 0);
        }
    }

    /// Those that can be answered now. At each server it is first come, first served.
    pub fn poll(&mut self, now: Millis) -> Vec<(K, Verdict)> {
        self.poll_within(now, usize::MAX)
    }

    /// Admits no more than there is `room` for.
    pub fn poll_within(&mut self, now: Millis, mut room: usize) -> Vec<(K, Verdict)> {
        let mut verdicts = Vec::new();
        self.crowded.retain(|name| {
            let Some(server) = self.servers.get_mut(name) else { return false };
            server.next_start = None;
            server.starts.drain(..server.starts.partition_point(|start| start + MINUTE <= now));
            while let Some(who) = server.queue.pop_front() {
                let Some(holder) = self.holders.get_mut(&who) else { continue };
                let mut open =
                    self.breakers.get_mut(&holder.gate.endpoint).filter(|one| one.open_until.is_some());
                match &mut open {
                    Some(Breaker { open_until: Some(until), .. }) if *until > now => {
                        verdicts.push((who, Verdict::Refused(*until - now)));
                        self.holders.remove(&who);
                        continue;
                    }
                    Some(Breaker { probe: Some(_), parked, .. }) => {
                        parked.push(who);
                        continue;
                    }
                    _ => {}
                }
                let oldest_counted =
                    holder.gate.per_minute.and_then(|most| server.starts.len().checked_sub(most));
                server.next_start = oldest_counted.and_then(|at| Some(server.starts.get(at)? + MINUTE));
                if room == 0
                    || server.next_start.is_some()
                    || holder.gate.at_once.is_some_and(|most| server.active >= most.max(1))
                {
                    server.queue.push_front(who);
                    break;
                }
                if let Some(breaker) = open {
                    breaker.probe = Some(who);
                }
                room -= 1;
                holder.admitted = true;
                server.active += 1;
                server.starts.push_back(now);
                verdicts.push((who, Verdict::Admitted));
            }
            !server.queue.is_empty()
        });
        verdicts
    }

    /// When [`Self::poll`] is next worth calling, if nobody enters or leaves.
    pub fn deadline(&self) -> Option<Millis> {
        self.crowded.iter().filter_map(|name| self.servers.get(name)?.next_start).min()
    }
}
