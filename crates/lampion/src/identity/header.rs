//! An identity as the text entries of a file's header.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Identity, unknown};

/// The entries that hold plain text. The others hold JSON.
const TEXT_ENTRIES: [&str; 7] = ["light_sampling", "filter", "scene_digest", "graph", "device", "device_name", "notes"];

impl Identity {
    /// The text of each entry, for a file's header.
    pub(crate) fn to_entries(&self) -> BTreeMap<String, String> {
        let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.to_json().into_iter().map(|(name, value)| (name, text(value))).collect()
    }

    /// Reads a header's entries. Version 1 did not record the size, so it is taken to be that of the pixels.
    pub(crate) fn from_entries(
        mut entries: BTreeMap<String, String>,
        [width, height]: [u32; 2],
    ) -> Result<Self, String> {
        let first_sample = entries.remove("first_sample");
        let samples = entries.remove("samples");
        match entries.get("format_version") {
            Some(version) if *version == Self::FORMAT_VERSION.to_string() => {}
            Some(version) => return Err(unknown("capture format version", version)),
            None => {
                let number = |text: Option<String>| text.and_then(|text| text.parse::<u32>().ok());
                let (first, count) = number(first_sample).zip(number(samples)).ok_or("it records no samples")?;
                entries.retain(|name, value| name != "secondary_range" || value != "inf");
                let implied = [
                    ("format_version", "1".to_owned()),
                    ("sample_ranges", format!("[[{first},{}]]", first.saturating_add(count))),
                    ("finished", "true".to_owned()),
                    ("width", width.to_string()),
                    ("height", height.to_string()),
                ];
                entries.extend(implied.map(|(name, value)| (name.to_owned(), value)));
            }
        }
        let parse = |(name, text): (String, String)| {
            let value = if TEXT_ENTRIES.contains(&name.as_str()) { None } else { serde_json::from_str(&text).ok() };
            (name, value.unwrap_or(Value::String(text)))
        };
        let identity: Self = serde_path_to_error::deserialize(Value::Object(entries.into_iter().map(parse).collect()))
            .map_err(|cause| format!("its identity is damaged, or is that of a newer Lampion: {cause}"))?;
        if identity.graph.is_none() && Self::mode(identity.sampler_version)?.name() != identity.light_sampling {
            return Err(format!("sampler version {} is not {}", identity.sampler_version, identity.light_sampling));
        }
        identity.window().validate(identity.width, identity.height).map_err(|cause| cause.to_string())?;
        Ok(identity)
    }
}
