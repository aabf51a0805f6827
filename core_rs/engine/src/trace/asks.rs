//! The open questions of a run, of which a map can have many thousands.

use std::collections::{BTreeMap, HashMap};

use serde::{Serialize, Serializer};

use crate::journal::{Place, StepKey};
use crate::value::{Millis, Shared};

#[derive(Debug, Clone, Serialize)]
pub struct OpenAsk {
    pub id: String,
    #[serde(flatten)]
    pub place: Place,
    pub question: Shared,
    pub due: Option<Millis>,
}

/// Serialised as a list, oldest first.
#[derive(Debug, Clone, Default)]
pub struct OpenAsks {
    asked: usize,
    by_age: BTreeMap<usize, OpenAsk>,
    /// The age of each, by its step and its id.
    ages: HashMap<StepKey, HashMap<String, usize>>,
}

impl OpenAsks {
    pub fn iter(&self) -> impl Iterator<Item = &OpenAsk> {
        self.by_age.values()
    }

    pub(super) fn open(&mut self, ask: OpenAsk) {
        self.asked += 1;
        self.ages.entry(ask.place.step.clone()).or_default().insert(ask.id.clone(), self.asked);
        self.by_age.insert(self.asked, ask);
    }

    /// True if the step has no other question open.
    pub(super) fn close(&mut self, step: &str, id: &str) -> bool {
        let Some(ages) = self.ages.get_mut(step) else { return true };
        ages.remove(id).map(|age| self.by_age.remove(&age));
        ages.is_empty()
    }

    pub(super) fn withdraw(&mut self, step: &str) {
        for age in self.ages.remove(step).into_iter().flat_map(HashMap::into_values) {
            self.by_age.remove(&age);
        }
    }
}

impl Serialize for OpenAsks {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
