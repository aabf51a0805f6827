//! The engine through its public face, with scripted steps and injected time.
#![allow(clippy::unwrap_used)]

mod bench;
mod budget;
mod calls;
mod corners;
mod deferred;
mod effects;
mod fork;
mod gates;
mod journal;
mod language;
mod log;
mod memory;
mod plan;
mod random;
mod routing;
mod sizes;
mod solo;
mod steering;
mod stray;
mod time;
mod trace;
mod undo;
mod ways;
