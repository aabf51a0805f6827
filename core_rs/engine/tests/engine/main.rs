//! The engine through its public face, with scripted steps and injected time.
#![allow(clippy::unwrap_used)]

mod bench;
mod effects;
mod journal;
mod language;
mod plan;
mod properties;
mod reference;
mod routing;
