//! The time that the dispatcher tells its machines.

use std::time::{Instant, SystemTime};

use studio_engine::value::Millis;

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
        let wall = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as Millis;
        let own = self.then + self.since.elapsed().as_millis() as Millis;
        if wall <= own + 1000 {
            return own;
        }
        *self = Self { since: Instant::now(), then: wall };
        wall
    }
}
