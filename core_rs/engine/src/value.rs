//! The values that travel along edges, and their limits.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

/// JSON that is shared, not copied, when an edge fans out.
pub type Shared = Arc<Value>;

/// Milliseconds since the Unix epoch, as told by whoever drives the machine.
pub type Millis = u64;

pub const MAX_BYTES: usize = 32 << 20;
/// What each item counts for beside its text, which is about what it takes in memory.
pub const ITEM_BYTES: usize = 64;
/// Leaves room for a journal line's own nesting within the 128 levels that serde_json reads.
pub const MAX_DEPTH: usize = 64;
pub const TOO_LARGE: &str = "larger than 32 MB or half a million items";
pub const TOO_DEEP: &str = "nested more than 64 levels deep";

/// Says which limit these values are past when taken together, as the end of a sentence.
pub fn past_limit<'a>(values: impl IntoIterator<Item = &'a Value>) -> Option<&'static str> {
    let mut bytes_left = MAX_BYTES;
    values.into_iter().try_for_each(|value| spend(value, MAX_DEPTH, &mut bytes_left)).err()
}

/// What a value counts for against the limit, or more than that if it is past it.
pub fn size_of(value: &Value) -> usize {
    let mut bytes_left = MAX_BYTES;
    spend(value, MAX_DEPTH, &mut bytes_left).map_or(MAX_BYTES + 1, |()| MAX_BYTES - bytes_left)
}

fn spend(value: &Value, levels_left: usize, bytes_left: &mut usize) -> Result<(), &'static str> {
    let text = match value {
        Value::String(text) => text.len(),
        Value::Object(fields) => fields.keys().map(String::len).sum(),
        _ => 0,
    };
    *bytes_left = bytes_left.checked_sub(ITEM_BYTES + text).ok_or(TOO_LARGE)?;
    let inner = |item| spend(item, levels_left.checked_sub(1).ok_or(TOO_DEEP)?, bytes_left);
    match value {
        Value::Array(items) => items.iter().try_for_each(inner),
        Value::Object(fields) => fields.values().try_for_each(inner),
        _ => Ok(()),
    }
}

/// The hash of a value's JSON text.
pub fn digest(value: &impl Serialize) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&to_json(value));
    hasher.finalize()
}

/// The JSON text of one of this crate's own types.
pub fn to_json(value: &impl Serialize) -> Vec<u8> {
    let mut json = Vec::with_capacity(256);
    write_json(value, &mut json);
    json
}

pub fn write_json(value: &impl Serialize, out: &mut Vec<u8>) {
    serde_json::to_writer(out, value).expect("every map in these types has text or number keys");
}
