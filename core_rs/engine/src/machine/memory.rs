//! The values that the steps of a run share. Each change is whole, so parallel steps lose none.

use std::sync::Arc;

use serde_json::{Number, Value};

use super::{StepId, Turn};
use crate::journal::{Change, Outcome};
use crate::value::Shared;

impl Turn<'_> {
    pub(super) fn remember(&mut self, step: StepId, name: Arc<str>, value: Shared, how: Change) -> Outcome {
        let kept = self.state.remembered.entry(name.clone()).or_default();
        let refusal = match (how, &**kept) {
            (Change::Add, _) if !value.is_number() => {
                return Outcome::Failed {
                    error: self.blame(
                        step,
                        "bad_state",
                        &format!("can add only a number to '{name}'. Give it one."),
                    ),
                };
            }
            (Change::Set, _) | (Change::Add, Value::Null) => {
                *kept = value;
                None
            }
            (Change::Append, Value::Null | Value::Array(_)) => {
                match Arc::make_mut(kept) {
                    Value::Array(items) => items.push(Value::clone(&value)),
                    nothing => *nothing = Value::Array(vec![Value::clone(&value)]),
                }
                None
            }
            (Change::Append, _) => Some(format!("cannot append to '{name}', which is no list")),
            (Change::Add, before) => match sum(before, &value) {
                Some(sum) => {
                    *kept = Arc::new(sum.into());
                    None
                }
                None => Some(format!("cannot add to '{name}', which is no number, or too large")),
            },
        };
        match refusal {
            None => Outcome::Value { value: Shared::default() },
            Some(why) => {
                Outcome::Failed { error: self.blame(step, "bad_state", &format!("{why}. Use another name.")) }
            }
        }
    }

    pub(super) fn recall(&self, step: StepId, name: &str) -> Outcome {
        let value = self.state.remembered.get(name).cloned().unwrap_or_default();
        self.too_large(step, "read", &value)
            .map_or(Outcome::Value { value }, |error| Outcome::Failed { error })
    }
}

fn sum(one: &Value, other: &Value) -> Option<Number> {
    if let Some(whole) = one.as_i64().zip(other.as_i64()).and_then(|(one, other)| one.checked_add(other)) {
        return Some(whole.into());
    }
    // Fifteen digits are all that a float vouches for, and people expect 0.1 and 0.2 to make 0.3.
    Number::from_f64(format!("{:.14e}", one.as_f64()? + other.as_f64()?).parse().ok()?)
}
