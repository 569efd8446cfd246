//! Whether two captures' samples may be added up, and the identity of their sum.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Identity;
use crate::{Error, Extra, Result};

/// The entries that say which samples were taken, where, how that went and how to show them, but not what they
/// estimate.
const CIRCUMSTANCES: [&str; 13] = [
    "format_version",
    "first_sample",
    "samples",
    "sample_ranges",
    "target_range",
    "shard",
    "finished",
    "device",
    "device_name",
    "invalid_samples",
    "notes",
    "biased_layers",
    "layers",
];

impl Identity {
    /// Fails unless samples can be added to the capture.
    pub(crate) fn require_sums(&self) -> Result<()> {
        if self.scene_digest.is_none() || self.luhdr.is_some() {
            return Err(Error::Capture("it does not record enough; only an EXR of format version 2 does".into()));
        }
        Ok(())
    }

    /// Fails, naming every difference, unless `other` estimates the same picture in the same layers. Only the variance
    /// may be in one and not in the other. The messages call this one `own_name`.
    pub(crate) fn require_match(&self, other: &Self, own_name: &str) -> Result<()> {
        let comparable = |identity: &Self| {
            let mut entries = identity.to_json();
            entries.retain(|name, _| !CIRCUMSTANCES.contains(&name.as_str()));
            let layers = identity.layers.iter().filter(|&&layer| layer != Extra::Variance);
            entries.insert("layers".into(), layers.map(|layer| layer.name()).collect());
            Value::Object(entries)
        };
        other.require_sums()?;
        let mut found = Vec::new();
        differences("", &comparable(other), &comparable(self), &mut |name, theirs, ours| {
            found.push(match name {
                "scene_digest" => format!("its scene differs from that of {own_name}"),
                _ => format!("its {name} is {theirs}, but that of {own_name} is {ours}"),
            });
        });
        if found.is_empty() { Ok(()) } else { Err(Error::Capture(found.join("; "))) }
    }

    /// Takes on the samples of `other`, unless it has any of them already.
    pub(crate) fn include(&mut self, other: &Self) -> Result<()> {
        for range in other.sample_ranges.iter() {
            if let Some(shared) = self.sample_ranges.within(range.clone()).next() {
                let (first, last) = (shared.start, shared.end - 1);
                return Err(Error::Capture(format!("its samples {first} to {last} overlap those of another capture")));
            }
            self.sample_ranges.insert(range);
        }
        self.invalid_samples = self.invalid_samples.saturating_add(other.invalid_samples);
        for (own, theirs) in [(&mut self.device, &other.device), (&mut self.device_name, &other.device_name)] {
            let all: BTreeSet<_> = [&*own, theirs].into_iter().flatten().flat_map(|list| list.split(" + ")).collect();
            *own = (!all.is_empty()).then(|| Vec::from_iter(all).join(" + "));
        }
        if !other.layers.contains(&Extra::Variance) {
            self.layers.remove(&Extra::Variance);
        }
        Ok(())
    }
}

/// Reports the path and both values of each entry in which `a` and `b` differ.
fn differences(path: &str, a: &Value, b: &Value, report: &mut impl FnMut(&str, String, String)) {
    if let (Value::Object(first), Value::Object(second)) = (a, b) {
        for name in first.keys().chain(second.keys()).collect::<BTreeSet<_>>() {
            differences(format!("{path} {name}").trim_start(), &a[name], &b[name], report);
        }
    } else if a != b {
        let [a, b] = [a, b].map(|value| if value.is_null() { "none".to_owned() } else { value.to_string() });
        report(path, a, b);
    }
}
