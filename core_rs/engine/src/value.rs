//! The values that travel along edges, and their limits.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

/// JSON that is shared, not copied, when an edge fans out.
pub type Shared = Arc<Value>;

/// Milliseconds since the Unix epoch, as told by whoever drives the machine.
pub type Millis = u64;

pub const MAX_BYTES: usize = 32 << 20;
/// Leaves room for a journal line's own nesting within the 128 levels that serde_json reads.
pub const MAX_DEPTH: usize = 64;

/// Says which limit a value is past, as the end of a sentence.
pub fn past_limit(value: &Value) -> Option<String> {
    match weigh(value, MAX_DEPTH) {
        None => Some(format!("nested more than {MAX_DEPTH} levels deep")),
        Some(bytes) if bytes > MAX_BYTES => Some(format!("larger than {} MB", MAX_BYTES >> 20)),
        Some(_) => None,
    }
}

fn weigh(value: &Value, levels_left: usize) -> Option<usize> {
    let inner = |item| weigh(item, levels_left.checked_sub(1)?);
    Some(match value {
        Value::String(text) => text.len() + 2,
        Value::Array(items) => 2 + items.iter().map(inner).sum::<Option<usize>>()?,
        Value::Object(fields) => {
            2 + fields.iter().map(|(key, item)| Some(key.len() + inner(item)?)).sum::<Option<usize>>()?
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => 4,
    })
}

/// The hash of a value's JSON text.
pub fn digest(value: &impl Serialize) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&to_json(value));
    hasher.finalize()
}

/// The JSON text of one of this crate's own types.
pub fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("every map in these types has text or number keys")
}
