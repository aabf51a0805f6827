//! Converts between JSON and MiniJinja's values.

use minijinja::value::ValueKind;
use minijinja::{Error, ErrorKind, Value as Jinja};
use serde_json::{Map, Number, Value};

use crate::value::{ITEM_BYTES, MAX_BYTES, MAX_DEPTH, TOO_DEEP, TOO_LARGE};

pub fn to_jinja(value: &Value) -> Jinja {
    match value {
        Value::Null => Jinja::from(()),
        Value::Bool(flag) => Jinja::from(*flag),
        Value::Number(number) => match (number.as_i64(), number.as_u64()) {
            (Some(whole), _) => Jinja::from(whole),
            (_, Some(whole)) => Jinja::from(whole),
            _ => Jinja::from(number.as_f64().unwrap_or_default()),
        },
        Value::String(text) => Jinja::from(text.as_str()),
        Value::Array(items) => Jinja::from(items.iter().map(to_jinja).collect::<Vec<_>>()),
        Value::Object(fields) => {
            Jinja::from_pairs(fields.iter().map(|(key, item)| (key.as_str(), to_jinja(item))))
        }
    }
}

/// What is missing becomes empty text.
pub fn from_jinja(value: &Jinja) -> Result<Value, Error> {
    convert(value, MAX_DEPTH, &mut { MAX_BYTES })
}

/// What it counts for against the limit of a value.
pub fn size_of(value: &Jinja) -> Result<usize, Error> {
    let mut bytes_left = MAX_BYTES;
    convert(value, MAX_DEPTH, &mut bytes_left)?;
    Ok(MAX_BYTES - bytes_left)
}

pub fn refuse(limit: &str) -> Error {
    Error::new(ErrorKind::InvalidOperation, format!("its result is {limit}"))
}

/// Text as it is; anything else as JSON.
pub fn text_of(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => spaced(&other),
    }
}

/// One line, with the spaces that make it readable in a prompt.
fn spaced(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(spaced).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let field =
                |(key, item): (&String, &Value)| format!("{}: {}", Value::from(key.as_str()), spaced(item));
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        plain => plain.to_string(),
    }
}

/// Jinja's lists can share parts or be lazy, so a cheap one may expand without bound: hence the budget.
fn convert(value: &Jinja, levels_left: usize, bytes_left: &mut usize) -> Result<Value, Error> {
    *bytes_left = bytes_left
        .checked_sub(ITEM_BYTES + value.as_str().map_or(0, str::len))
        .ok_or_else(|| refuse(TOO_LARGE))?;
    let mut inner = |item: &Jinja| match levels_left.checked_sub(1) {
        Some(levels) => convert(item, levels, bytes_left),
        None => Err(refuse(TOO_DEEP)),
    };
    Ok(match value.kind() {
        ValueKind::Undefined => Value::from(""),
        ValueKind::None => Value::Null,
        ValueKind::Bool => Value::Bool(value.is_true()),
        ValueKind::Number => number(value).map_or_else(|| Value::from(value.to_string()), Value::Number),
        ValueKind::Seq | ValueKind::Iterable => {
            Value::Array(value.try_iter()?.checked().map(|item| inner(&item?)).collect::<Result<_, _>>()?)
        }
        ValueKind::Map => {
            let mut fields = Map::new();
            for key in value.try_iter()? {
                fields.insert(key.to_string(), inner(&value.get_item(&key)?)?);
            }
            Value::Object(fields)
        }
        _ => Value::from(value.to_string()),
    })
}

/// `None` for what JSON cannot hold exactly: infinity, or a whole number beyond 64 bits.
fn number(value: &Jinja) -> Option<Number> {
    if value.is_integer() {
        i128::try_from(value.clone()).ok().and_then(Number::from_i128)
    } else {
        f64::try_from(value.clone()).ok().and_then(Number::from_f64)
    }
}
