//! Puts records into words.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::StepView;
use crate::journal::{Effect, Ending, Record, StepKey};
use crate::value::Millis;

#[derive(Debug, Clone, Serialize)]
pub struct Line {
    pub at: Millis,
    pub level: Level,
    /// `None` for the run as a whole, like `title`.
    pub step: Option<StepKey>,
    pub title: Option<Arc<str>>,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Info,
    Warning,
    Error,
}

const LINE_CHARS: usize = 160;

pub fn step_of(record: &Record) -> Option<&StepKey> {
    match record {
        Record::RunStarted { .. } | Record::RunResumed | Record::RunWaiting | Record::RunEnded { .. } => None,
        Record::RoundStarted { head: place, .. }
        | Record::StepStarted { place, .. }
        | Record::StepSkipped { place } => Some(&place.step),
        Record::StepFinished { step, .. }
        | Record::StepFailed { step, .. }
        | Record::StepCancelled { step }
        | Record::EffectRequested { step, .. }
        | Record::AttemptStarted { step, .. }
        | Record::AttemptFailed { step, .. }
        | Record::EffectFinished { step, .. }
        | Record::Asked { step, .. }
        | Record::Decided { step, .. } => Some(step),
    }
}

pub fn lines(record: &Record, step: Option<&StepView>, at: Millis) -> Vec<Line> {
    let title = match record {
        Record::RoundStarted { head, .. } => Some(head.title.clone()),
        _ => step.map(|step| step.place.title.clone()),
    };
    let line = |level, text: &str| Line {
        at,
        level,
        step: step_of(record).cloned(),
        title: title.clone(),
        text: one_line(text),
    };
    let info = |text: &str| vec![line(Level::Info, text)];
    match record {
        Record::RunStarted { .. } => info("Run started"),
        Record::RunResumed => info("Run resumed"),
        Record::RunWaiting => info("Run is waiting for a person"),
        Record::RunEnded { ending: Ending::Completed { note: None, .. } } => info("Run completed"),
        Record::RunEnded { ending: Ending::Completed { note: Some(why), .. } } => {
            vec![line(Level::Warning, &format!("Run completed without an answer. {why}"))]
        }
        Record::RunEnded { ending: Ending::Failed { error } } => {
            vec![line(Level::Error, &format!("Run failed. {}", error.message))]
        }
        Record::RunEnded { ending: Ending::Cancelled } => info("Run cancelled"),
        Record::RoundStarted { round, .. } => info(&format!("begins round {round}")),
        Record::StepStarted { .. } => info("started"),
        Record::StepFinished { value, .. } => info(&format!("finished: {}", excerpt(value, LINE_CHARS))),
        Record::StepFailed { error, .. } => vec![line(Level::Error, &format!("failed: {}", error.message))],
        Record::StepSkipped { .. } => info("skipped"),
        Record::StepCancelled { .. } => info("stopped"),
        Record::EffectRequested { effect: Effect::Ask { .. }, .. } | Record::AttemptStarted { .. } => {
            Vec::new()
        }
        Record::EffectRequested { label, .. } => info(&cut(label, LINE_CHARS)),
        Record::AttemptFailed { error, retry_at, .. } => {
            let wait = retry_at.saturating_sub(at) as f64 / 1000.0;
            vec![line(Level::Warning, &format!("tries again in {wait:.1} s: {}", error.message))]
        }
        Record::EffectFinished { receipt, .. } => {
            let note = receipt.note.iter().map(|note| line(Level::Info, &cut(note, LINE_CHARS)));
            note.chain(receipt.warning.iter().map(|warning| line(Level::Warning, warning))).collect()
        }
        Record::Asked { .. } => info("waits for a person"),
        Record::Decided { answer, .. } => info(match answer["approved"].as_bool() {
            Some(true) if answer.get("value").is_some() => "was edited and approved",
            Some(true) => "was approved",
            Some(false) => "was rejected",
            None => "was answered",
        }),
    }
}

/// The start of a value: text as it is, anything else as JSON.
pub fn excerpt(value: &Value, chars: usize) -> String {
    match value {
        Value::String(text) => cut(text, chars),
        other => {
            // The writer gives up when it is full, so a huge value costs no more than a small one.
            let mut start = std::io::Cursor::new(vec![0; 4 * (chars + 1)].into_boxed_slice());
            let _ = serde_json::to_writer(&mut start, other);
            cut(&String::from_utf8_lossy(&start.get_ref()[..start.position() as usize]), chars)
        }
    }
}

fn cut(text: &str, chars: usize) -> String {
    text.char_indices().nth(chars).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// Control characters go too, so that a model's text cannot drive the terminal that shows the log.
fn one_line(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
