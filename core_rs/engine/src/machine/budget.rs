//! Reserves an upper bound of each attempt's cost before it goes out, so that no budget is overshot.

use super::state::{EffectId, Progress};
use super::{Meter, Turn};
use crate::journal::{Limits, Record, Spend, Usage};

/// A reply with less room than this is not worth asking for.
const LEAST_OUTPUT: u64 = 16;
const BILLION: f64 = 1e9;

enum Funding {
    Granted(Spend, Option<u64>),
    /// With less room for its reply than it wants.
    Tight(Spend, u64),
    Never(&'static str, String),
}

impl Meter {
    fn spend(&self, usage: Usage) -> Spend {
        let (input, output) = self.prices.unwrap_or_default();
        let cost =
            (usage.input_tokens as f64 * input + usage.output_tokens as f64 * output) * (BILLION / 1e6);
        Spend {
            calls: 1,
            tokens: usage.input_tokens.saturating_add(usage.output_tokens),
            cost: cost.round() as u64,
        }
    }

    fn judge(&self, limits: &Limits, spent: Spend) -> Funding {
        let past = |what: String, key| {
            let message =
                format!("would take the run past its budget of {what}. Raise it ({key}), then retry.");
            Funding::Never("budget_exceeded", message)
        };
        if let Some(most) = limits.max_calls.filter(|&most| spent.calls >= most) {
            return past(format!("{most} model call{}", if most == 1 { "" } else { "s" }), "max_calls");
        }
        let with_output =
            |output_tokens| self.spend(Usage { input_tokens: self.input_tokens, output_tokens });
        // How many tokens each limit leaves for the reply, if the request itself fits.
        let mut rooms = Vec::new();
        if let Some(most) = limits.max_tokens {
            let room = most.checked_sub(spent.tokens.saturating_add(self.input_tokens));
            rooms.push((room, format!("{most} tokens"), "max_tokens"));
        }
        if let Some(most) = limits.max_cost {
            let Some((_, price)) = self.prices else {
                let message = "uses a model with no price, so the run's highest cost cannot be kept to. Enter its prices, or remove that limit.";
                return Funding::Never("price_unknown", message.into());
            };
            let left =
                ((most * BILLION).round() as u64).checked_sub(spent.cost.saturating_add(with_output(0).cost));
            let room = |left: u64| {
                if price > 0.0 {
                    (left.saturating_sub(1) as f64 / (price * BILLION / 1e6)) as u64
                } else {
                    u64::MAX
                }
            };
            rooms.push((left.map(room), format!("{most} in cost"), "max_cost"));
        }
        match rooms.into_iter().min() {
            None => Funding::Granted(with_output(self.output_tokens), None),
            Some((Some(room), ..)) if room >= self.output_tokens => {
                Funding::Granted(with_output(self.output_tokens), Some(self.output_tokens))
            }
            Some((Some(room), ..)) if room >= LEAST_OUTPUT => Funding::Tight(with_output(room), room),
            Some((_, what, key)) => past(what, key),
        }
    }
}

impl Turn<'_> {
    fn meter(&mut self, at: EffectId) -> Option<Meter> {
        self.effect(at)?.1.way()?.meter
    }

    /// Begins an attempt that has passed its gate, as soon as the budget allows.
    pub(super) fn fund(&mut self, at: EffectId) {
        let has_budget = Limits { timeout: None, ..self.state.limits } != Limits::default();
        if has_budget && self.meter(at).is_some() {
            self.state.purse.queue.push_back(at);
        } else {
            self.begin(at, None, None);
        }
    }

    pub(super) fn fund_queue(&mut self) {
        while let Some(at) = self.state.purse.queue.pop_front() {
            let queued = self.effect(at).is_some_and(|(_, run)| matches!(run.progress, Progress::Queued));
            let Some(meter) = self.meter(at).filter(|_| queued) else { continue };
            match meter.judge(&self.state.limits, self.state.purse.spent) {
                Funding::Granted(spend, allowance) => self.begin(at, Some(spend), allowance),
                // Attempts in flight may give some back, and are heard out so that a retry can reuse them.
                _ if self.state.purse.open > 0 => return self.state.purse.queue.push_front(at),
                Funding::Tight(spend, allowance) => self.begin(at, Some(spend), Some(allowance)),
                Funding::Never(code, message) => {
                    let error = self.blame(at.0, code, &message);
                    self.fail_run(&error);
                    // An undo outlives the frames of the run.
                    if self.state.steps.contains_key(&at.0) {
                        self.abort_step(at.0, error);
                    }
                    self.do_chores();
                }
            }
        }
    }

    pub(super) fn reserve(&mut self, at: EffectId, reserved: Option<Spend>) {
        if let (Some((_, run)), Some(spend)) = (self.effect(at), reserved) {
            run.reserved = reserved;
            self.state.purse.open += 1;
            self.state.purse.spent = self.state.purse.spent.with(spend, u64::saturating_add);
        }
    }

    /// Where the usage is not known, the whole reservation stays spent. The meter's prices are the highest
    /// that could apply, so a `cost` that is known counts instead.
    pub(super) fn charge_for(&mut self, at: EffectId, usage: Option<Usage>, cost: Option<f64>) {
        let spend = self.meter(at).zip(usage).map(|(meter, usage)| meter.spend(usage));
        let cost = cost.map(|cost| (cost * BILLION).round() as u64);
        self.charge(at, spend.map(|spend| Spend { cost: cost.unwrap_or(spend.cost), ..spend }));
    }

    pub(super) fn charge(&mut self, at: EffectId, spend: Option<Spend>) {
        let Some((step, run)) = self.effect(at) else { return };
        let Some(reserved) = run.reserved.take() else { return };
        let purse = &mut self.state.purse;
        purse.open -= 1;
        if let Some(spend) = spend {
            purse.spent = purse.spent.with(reserved, u64::saturating_sub).with(spend, u64::saturating_add);
            self.record(Record::Charged { step, position: at.1, spend });
        }
    }

    /// What was in flight when the process died may have been billed in full.
    pub(super) fn write_off_reservations(&mut self) {
        self.state.purse.open = 0;
        self.state.steps.values_mut().flat_map(|step| &mut step.effects).for_each(|run| run.reserved = None);
    }
}

impl Spend {
    fn with(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        Self {
            calls: operation(self.calls, other.calls),
            tokens: operation(self.tokens, other.tokens),
            cost: operation(self.cost, other.cost),
        }
    }
}
