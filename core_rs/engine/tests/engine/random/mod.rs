//! Random projects, played in random orders and held against a reference and against invariants.

mod audit;
mod properties;
mod reference;
mod sample;
mod script;
mod world;
