//! What an importer approximated or left out, said once for each kind of thing.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

/// The places at which each remark applies.
#[derive(Default)]
pub struct Notes(BTreeMap<String, Places>);

struct Places {
    first: String,
    all: BTreeSet<String>,
}

impl Notes {
    /// Records a remark, which is a sentence without its full stop.
    pub fn add(&mut self, remark: impl Into<String>, place: impl Display) {
        let new = || Places { first: place.to_string(), all: BTreeSet::new() };
        self.0.entry(remark.into()).or_insert_with(new).all.insert(place.to_string());
    }

    /// One sentence for each remark, with its first place and the number of others.
    pub fn into_sentences(self) -> Vec<String> {
        let sentence = |(remark, Places { first, all })| match all.len() - 1 {
            0 => format!("{remark} ({first})."),
            others => format!("{remark} ({first} and {others} more)."),
        };
        self.0.into_iter().map(sentence).collect()
    }
}
