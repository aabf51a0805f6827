//! Puts records into words.

use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::StepView;
use crate::journal::{BY_TIME_LIMIT, Effect, Ending, Outcome, Record, StepKey};
use crate::value::{Millis, Shared};

#[derive(Debug, Clone, Serialize)]
pub struct Line {
    pub at: Millis,
    pub level: Level,
    /// `None` for the run as a whole, like `title`.
    pub step: Option<StepKey>,
    pub title: Option<Arc<str>>,
    pub text: String,
    /// What a step reports of itself, such as `routing`, with its data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Shared>,
}

/// Which lines to show.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    /// Words that must all occur in a line's title or text, in any case.
    pub words: String,
    /// The lowest that passes.
    pub level: Level,
    /// Only this step, and what it called or was undone by.
    pub step: Option<StepKey>,
}

impl Filter {
    pub(super) fn test(&self) -> impl Fn(&Line) -> bool {
        let words: Vec<_> = self.words.split_whitespace().map(str::to_lowercase).collect();
        let is_within = |line: &Line, wanted: &str| {
            let rest = line.step.as_deref().and_then(|step| step.strip_prefix(wanted));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['#', '!']))
        };
        move |line| {
            line.level >= self.level
                && self.step.as_deref().is_none_or(|step| is_within(line, step))
                && (words.is_empty() || {
                    let all = format!("{} {}", line.title.as_deref().unwrap_or(""), line.text).to_lowercase();
                    words.iter().all(|word| all.contains(word))
                })
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    #[default]
    Info,
    Warning,
    Error,
}

const LINE_CHARS: usize = 160;

pub fn step_of(record: &Record) -> Option<&StepKey> {
    match record {
        Record::RunStarted { .. }
        | Record::RunResumed
        | Record::RunWaiting
        | Record::RunEnded { .. }
        | Record::RunPaused
        | Record::RunFailing { .. }
        | Record::RunWithdrew { .. }
        | Record::Inherited { .. }
        | Record::Steered { .. } => None,
        Record::RoundStarted { head: place, .. }
        | Record::StepStarted { place, .. }
        | Record::StepSkipped { place } => Some(&place.step),
        Record::StepFinished { step, .. }
        | Record::StepFailed { step, .. }
        | Record::StepCancelled { step }
        | Record::StepHeld { step }
        | Record::StepReleased { step }
        | Record::StepUndoing { step }
        | Record::StepUndone { step }
        | Record::Warned { step, .. }
        | Record::Charged { step, .. }
        | Record::FellBack { step, .. }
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
        // A warning names its node itself.
        Record::Warned { .. }
        | Record::EffectRequested { effect: Effect::Note { warning: true, .. }, .. } => None,
        _ => step.map(|step| step.place.title.clone()),
    };
    let line = |level, text: &str| Line {
        at,
        level,
        step: step_of(record).cloned(),
        title: title.clone(),
        text: one_line(text),
        event: None,
        data: None,
    };
    let info = |text: &str| vec![line(Level::Info, text)];
    match record {
        Record::RunStarted { .. } => info("Run started"),
        Record::RunResumed => info("Run resumed"),
        Record::RunWaiting => info("Run is waiting for a person"),
        Record::RunPaused => info("Run is paused"),
        Record::RunEnded { ending: Ending::Completed { note: None, .. } } => info("Run completed"),
        Record::RunEnded { ending: Ending::Completed { note: Some(why), .. } } => {
            vec![line(Level::Warning, &format!("Run completed without an answer. {why}"))]
        }
        Record::RunEnded { ending: Ending::Failed { error } } => {
            vec![line(Level::Error, &format!("Run failed. {}", error.message))]
        }
        Record::RunWithdrew { outcome: Outcome::Skipped { why }, .. } => info(why),
        Record::RunEnded { ending: Ending::Cancelled } => info("Run cancelled"),
        Record::RoundStarted { round, .. } => info(&format!("begins round {round}")),
        Record::StepStarted { .. } if step.is_some_and(|step| step.pinned) => {
            info("does not run, since its result is pinned")
        }
        Record::StepStarted { .. } => info("started"),
        Record::StepFinished { gave, .. } => info(&format!("finished: {}", excerpt(&gave.value, LINE_CHARS))),
        Record::StepFailed { error, .. } => vec![line(Level::Error, &format!("failed: {}", error.message))],
        Record::StepSkipped { .. } => info("skipped"),
        Record::StepCancelled { .. } => info("stopped"),
        Record::StepHeld { .. } => info("is paused before its work"),
        Record::StepReleased { .. } => info("goes on"),
        Record::StepUndoing { .. } => info("is being undone"),
        Record::StepUndone { .. } => info("was undone"),
        Record::Warned { text, .. } => vec![line(Level::Warning, text)],
        Record::EffectRequested { effect: Effect::Note { event, text, data, warning }, .. } => {
            let level = if *warning { Level::Warning } else { Level::Info };
            vec![Line {
                event: Some(event.clone()),
                data: Some(data.clone()),
                ..line(level, &cut(text, 4 * LINE_CHARS))
            }]
        }
        Record::EffectRequested { label, queued: false, .. } if !label.is_empty() => {
            info(&cut(label, LINE_CHARS))
        }
        Record::EffectRequested { .. }
        | Record::AttemptStarted { .. }
        | Record::Charged { .. }
        | Record::Inherited { .. }
        | Record::RunFailing { .. }
        | Record::RunWithdrew { .. }
        | Record::Steered { .. } => Vec::new(),
        Record::FellBack { error, to, .. } => {
            vec![line(Level::Warning, &format!("falls back on '{to}': {}", error.message))]
        }
        Record::AttemptFailed { error, retry_at, .. } => {
            let wait = retry_at.saturating_sub(at) as f64 / 1000.0;
            vec![line(Level::Warning, &format!("tries again in {wait:.1} s: {}", error.message))]
        }
        Record::EffectFinished { receipt, .. } => {
            let note = receipt.note.iter().map(|note| line(Level::Info, &cut(note, LINE_CHARS)));
            note.chain(receipt.warning.iter().map(|warning| line(Level::Warning, warning))).collect()
        }
        Record::Asked { .. } => info("waits for a person"),
        Record::Decided { by, .. } if by == BY_TIME_LIMIT => {
            info("got no answer in time, and takes its default")
        }
        Record::Decided { answer, .. } => info(match answer["approved"].as_bool() {
            Some(true) if step.is_some_and(|step| step.wants_answer) => "was answered",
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
            let mut start = Start { bytes: Vec::new(), most: 4 * (chars + 1) };
            let _ = serde_json::to_writer(&mut start, other);
            cut(&String::from_utf8_lossy(&start.bytes), chars)
        }
    }
}

/// A writer that gives up when it is full, so a huge value costs no more than a small one.
struct Start {
    bytes: Vec<u8>,
    most: usize,
}

impl io::Write for Start {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let count = more.len().min(self.most - self.bytes.len());
        self.bytes.extend(&more[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn cut(text: &str, chars: usize) -> String {
    text.char_indices().nth(chars).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// Control characters go too, so that a model's text cannot drive the terminal that shows the log.
pub fn one_line(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    let mut line = String::with_capacity(text.len());
    for word in words.filter(|word| !word.is_empty()) {
        line.extend((!line.is_empty()).then_some(' '));
        line.push_str(word);
    }
    line
}
