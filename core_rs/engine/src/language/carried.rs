//! Bounds what a namespace carries from one round of a loop to the next.
//!
//! MiniJinja's lists are lazy and share their parts, and a namespace can hold itself. A value that grows by
//! a layer each round would cost no fuel, and then overflow the stack or take for ever to read.

use std::sync::Arc;

use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind};
use minijinja::{Error, State, Value};

use super::json::refuse;
use crate::value::{ITEM_BYTES, MAX_BYTES, MAX_DEPTH, TOO_DEEP, TOO_LARGE};

/// The scanner passes all that is assigned to a namespace through this function.
pub const FUNCTION: &str = "_carried";
const ITEMS_FOR_A_UNIT_OF_FUEL: u64 = 2;

/// A plain copy of a list or a map. It knows its measures, so a list that gains a row copies no other row.
#[derive(Debug)]
struct Carried {
    plain: Value,
    measures: Measures,
}

#[derive(Debug, Clone, Copy, Default)]
struct Measures {
    levels: usize,
    bytes: usize,
}

impl Object for Carried {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        if self.plain.kind() == ValueKind::Map { ObjectRepr::Map } else { ObjectRepr::Seq }
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.plain.as_object()?.get_value(key)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        self.plain.as_object().map_or(Enumerator::Empty, |plain| plain.enumerate())
    }
}

pub fn carry(state: &State, value: Value) -> Result<Value, Error> {
    let mut items = 0;
    let (value, _) = copy(value, MAX_DEPTH, &mut items)?;
    state.consume_fuel(items / ITEMS_FOR_A_UNIT_OF_FUEL)?;
    Ok(value)
}

fn copy(value: Value, levels_left: usize, items: &mut u64) -> Result<(Value, Measures), Error> {
    *items += 1;
    if let Some(&Carried { measures, .. }) = value.downcast_object_ref() {
        return if measures.levels > levels_left { Err(refuse(TOO_DEEP)) } else { Ok((value, measures)) };
    }
    let mut measures = Measures { levels: 0, bytes: ITEM_BYTES + value.as_str().map_or(0, str::len) };
    let mut inner = |item| {
        let (item, own) = copy(item, levels_left.checked_sub(1).ok_or_else(|| refuse(TOO_DEEP))?, items)?;
        measures =
            Measures { levels: measures.levels.max(own.levels + 1), bytes: measures.bytes + own.bytes };
        if measures.bytes > MAX_BYTES { Err(refuse(TOO_LARGE)) } else { Ok(item) }
    };
    let plain = match value.kind() {
        ValueKind::Seq | ValueKind::Iterable => {
            Value::from(value.try_iter()?.checked().map(|item| inner(item?)).collect::<Result<Vec<_>, _>>()?)
        }
        ValueKind::Map => {
            let pair = |key: Value| Ok((inner(key.clone())?, inner(value.get_item(&key)?)?));
            Value::from_pairs(value.try_iter()?.map(pair).collect::<Result<Vec<_>, Error>>()?)
        }
        _ => return Ok((value, measures)),
    };
    Ok((Value::from_object(Carried { plain, measures }), measures))
}
