//! The time that the dispatcher tells its machines.

use std::time::{Instant, SystemTime};

use studio_engine::value::Millis;

/// A smaller difference from the wall clock is no jump.
const DRIFT: Millis = 1000;

/// Follows the wall clock forwards, as after sleep, but keeps its own pace if that is set back.
pub struct Clock {
    since: Instant,
    then: Millis,
}

impl Clock {
    pub fn new() -> Self {
        Self { since: Instant::now(), then: 0 }
    }

    pub fn now(&mut self) -> Millis {
        let wall = wall();
        let own = self.then + self.since.elapsed().as_millis() as Millis;
        if wall <= own + DRIFT {
            return own;
        }
        *self = Self { since: Instant::now(), then: wall };
        wall
    }
}

/// How far a `Clock` that says `now` has run ahead of a wall clock that was set back.
pub fn lead_of(now: Millis) -> Millis {
    Some(now.saturating_sub(wall())).filter(|&lead| lead > DRIFT).unwrap_or_default()
}

fn wall() -> Millis {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as Millis
}
