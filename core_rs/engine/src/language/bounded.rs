//! Bounds the work that MiniJinja would charge fuel for only after doing it.

use minijinja::value::{Kwargs, ValueKind};
use minijinja::{Environment, Error, State, Value, filters};

use super::json;
use crate::value::{ITEM_BYTES, MAX_BYTES, TOO_LARGE};

/// The scanner passes each sum that is assigned through this function.
pub const FUNCTION: &str = "_bounded";
const MAX_ITEMS: usize = MAX_BYTES / ITEM_BYTES;
const WIDEST_INDENT: usize = 16;

pub fn install(env: &mut Environment<'static>) {
    env.add_function(FUNCTION, sum);
    env.add_filter("split", split);
    env.add_filter("lines", lines);
    env.add_filter("tojson", tojson);
    env.add_filter("string", string);
    env.add_filter("pprint", pprint);
}

/// Lists are added lazily and for no fuel, so one can be doubled until it fits no memory.
fn sum(value: Value) -> Result<Value, Error> {
    if matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable) {
        at_most_items(value.len().unwrap_or(0))?;
    }
    Ok(value)
}

fn split(value: &Value, by: Option<&str>, most: Option<i64>) -> Result<Value, Error> {
    let text = value.as_str().unwrap_or_default();
    let wanted = most.and_then(|most| usize::try_from(most).ok()).unwrap_or(MAX_ITEMS).min(MAX_ITEMS) + 1;
    at_most_items(match by {
        Some(by) => text.split(by).take(wanted).count(),
        None => text.split_whitespace().take(wanted).count(),
    })?;
    filters::split(value, by.map(Into::into), most)
}

fn lines(value: &Value) -> Result<Value, Error> {
    at_most_items(value.as_str().unwrap_or_default().lines().take(MAX_ITEMS + 1).count())?;
    filters::lines(value)
}

fn tojson(state: &State, value: &Value, indent: Option<Value>, options: Kwargs) -> Result<Value, Error> {
    let indent = if indent.is_some() { indent } else { options.get("indent")? };
    let indent = indent.map(|width| match width.as_usize() {
        Some(spaces) if spaces > WIDEST_INDENT => Value::from(WIDEST_INDENT),
        _ => width,
    });
    charge_for_writing(state, value)?;
    filters::tojson(value, indent, options)
}

fn string(state: &State, value: &Value) -> Result<Value, Error> {
    charge_for_writing(state, value)?;
    filters::string(state, value)
}

fn pprint(state: &State, value: &Value) -> Result<String, Error> {
    charge_for_writing(state, value)?;
    Ok(filters::pprint(value))
}

/// A list that shares its parts is cheap to make, and may have no end as text.
fn charge_for_writing(state: &State, value: &Value) -> Result<(), Error> {
    if value.as_object().is_none() {
        return Ok(());
    }
    state.consume_fuel((json::size_of(value)? / ITEM_BYTES) as u64)
}

fn at_most_items(count: usize) -> Result<(), Error> {
    if count > MAX_ITEMS { Err(json::refuse(TOO_LARGE)) } else { Ok(()) }
}
