//! The engine of Supervisor Studio: it decides what runs next, and performs nothing itself.
//!
//! A [`plan::Plan`] is compiled once. A [`machine::Machine`] runs it, turning inputs into commands and
//! [`journal::Record`]s. A [`trace::Trace`] folds those records into what a person sees.

pub mod gates;
pub mod journal;
pub mod language;
pub mod machine;
pub mod plan;
pub mod solo;
pub mod trace;
pub mod value;
