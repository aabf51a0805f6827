//! The append-only record of a run, and its encoding as lines.
//!
//! A line is eight hex digits of CRC-32, a space and JSON: an [`Entry`], or `{"value": …}`, which defines
//! the next numbered value (see [`pack`]). Nothing here touches a file.

mod effect;
mod fork;
mod inheritance;
mod pack;
mod record;

use std::fmt;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::value::{Millis, to_json, write_json};
pub use effect::*;
pub use fork::{Fork, Pin};
pub use inheritance::{Inheritance, Kept, Pinned};
pub use record::*;

/// A shorter entry is written as it is, which spares most steps the cost of packing.
const PACK_FROM: usize = 1024;
/// The checksum and its space.
const HEAD: usize = 9;
/// In the year 2984. Every system can write a time up to this as a date.
const LATEST: Millis = 32_000_000_000_000;
const VALUE_LINE: &[u8] = b"{\"value\":";

#[derive(Default)]
pub struct Encoder {
    packer: pack::Packer,
}

impl Encoder {
    pub fn encode(&mut self, entry: &Entry, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend([b' '; HEAD]);
        write_json(entry, out);
        let (head, plain) = out[start..].split_at_mut(HEAD);
        if plain.len() < PACK_FROM && !mentions_marker(plain) {
            head.copy_from_slice(&head_of(plain));
            return out.push(b'\n');
        }
        out.truncate(start);
        let mut define = |text: &[u8]| write_line(&[VALUE_LINE, text, b"}"].concat(), out);
        let records = entry.records.iter().map(|record| self.packer.pack_fields(json!(record), &mut define));
        let line = to_json(&json!({"at": entry.at, "records": records.collect::<Vec<_>>()}));
        write_line(&line, out);
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn write_line(json: &[u8], out: &mut Vec<u8>) {
    out.extend(head_of(json));
    out.extend(json);
    out.push(b'\n');
}

fn head_of(json: &[u8]) -> [u8; HEAD] {
    let (sum, mut head) = (crc32fast::hash(json), [b' '; HEAD]);
    for (at, digit) in head[..HEAD - 1].iter_mut().rev().enumerate() {
        *digit = b"0123456789abcdef"[(sum >> (4 * at)) as usize & 15];
    }
    head
}

fn mentions_marker(json: &[u8]) -> bool {
    json.contains(&b'$') && json.windows(4).any(|four| four == b"\"$\":")
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unreadable {
    /// A line other than the last fails its checksum, or a value is larger than any that a run can make.
    Damaged {
        line: usize,
    },
    Newer,
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Damaged { line } => write!(f, "Its journal is damaged at line {line}. Start a new run."),
            Self::Newer => write!(f, "It was made by a newer Supervisor Studio. Update the app to open it."),
        }
    }
}

/// Reads a journal, in as many pieces as it grows by.
#[derive(Default)]
pub struct Decoder {
    values: Vec<Value>,
    extents: Vec<pack::Extent>,
    lines: usize,
    skimming: bool,
    /// The length of the whole lines read so far. The next piece starts here.
    pub offset: u64,
}

impl Decoder {
    /// Reads only the records that say how the run as a whole stands, and so expands few values.
    pub fn skimming() -> Self {
        Self { skimming: true, ..Self::default() }
    }

    /// Appends the entries in `bytes`. A torn last line is left unread.
    pub fn decode(&mut self, bytes: &[u8], entries: &mut Vec<Entry>) -> Result<(), Unreadable> {
        let mut lines = bytes.split_inclusive(|&byte| byte == b'\n').peekable();
        while let Some(line) = lines.next() {
            match checked(line) {
                Some(json) => entries.extend(self.read(json)?),
                None if lines.peek().is_none() => break,
                None => return Err(Unreadable::Damaged { line: self.lines + 1 }),
            }
            self.lines += 1;
            self.offset += line.len() as u64;
        }
        Ok(())
    }

    /// `None` for a line that defines a value.
    fn read(&mut self, json: &[u8]) -> Result<Option<Entry>, Unreadable> {
        let Some(rest) = json.strip_prefix(VALUE_LINE) else {
            return self.entry(json).ok_or(Unreadable::Newer).map(Some);
        };
        let packed = rest.strip_suffix(b"}").and_then(|text| serde_json::from_slice(text).ok());
        let packed = packed.ok_or(Unreadable::Newer)?;
        let extent = pack::Extent::of(&packed, &self.extents);
        if !extent.is_credible() {
            return Err(Unreadable::Damaged { line: self.lines + 1 });
        }
        self.values.push(packed);
        self.extents.push(extent);
        Ok(None)
    }

    /// `None` if the line is sound but not understood.
    fn entry(&self, json: &[u8]) -> Option<Entry> {
        let mut entry: Entry = if self.skimming || mentions_marker(json) {
            let mut packed: Value = serde_json::from_slice(json).ok()?;
            if self.skimming {
                let of_the_run =
                    |kind: &str| kind.starts_with("run_") || matches!(kind, "decided" | "step_released");
                packed
                    .get_mut("records")?
                    .as_array_mut()?
                    .retain(|record| record["type"].as_str().is_some_and(of_the_run));
            }
            Entry::deserialize(pack::unpack(&packed, &self.values)?).ok()?
        } else {
            serde_json::from_slice(json).ok()?
        };
        let newer = |record: &Record| matches!(record, Record::RunStarted { format, .. } if *format > FORMAT);
        entry.at = entry.at.min(LATEST);
        (!entry.records.iter().any(newer)).then_some(entry)
    }

    /// An encoder that appends to what was read, and reuses its values.
    pub fn into_encoder(self) -> Encoder {
        Encoder { packer: pack::Packer::knowing(&self.values) }
    }
}

fn checked(line: &[u8]) -> Option<&[u8]> {
    let (head, json) = line.strip_suffix(b"\n")?.split_at_checked(HEAD)?;
    (head == head_of(json)).then_some(json)
}
