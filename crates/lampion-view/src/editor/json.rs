//! Changing and writing JSON of any shape.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

/// The value at the end of `keys`. Whatever is in the way becomes an object.
pub fn place<'a>(root: &'a mut Value, keys: &[impl AsRef<str>]) -> &'a mut Value {
    keys.iter().map(AsRef::as_ref).fold(root, |value, key| {
        match key.parse::<usize>().ok().filter(|&index| value.get(index).is_some()) {
            Some(index) => &mut value[index],
            None => {
                if !value.is_object() {
                    *value = json!({});
                }
                &mut value[key]
            }
        }
    })
}

/// The value at the end of `keys`, or null.
pub fn at<'a>(root: &'a Value, keys: &[impl AsRef<str>]) -> &'a Value {
    let child = |value: &'a Value, key: &str| value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?));
    keys.iter().try_fold(root, |value, key| child(value, key.as_ref())).unwrap_or(&Value::Null)
}

/// The keys of an object, or the indices of an array.
pub fn keys(value: &Value) -> Vec<String> {
    match value {
        Value::Object(object) => object.keys().cloned().collect(),
        Value::Array(items) => (0..items.len()).map(|index| index.to_string()).collect(),
        _ => Vec::new(),
    }
}

/// Takes a key out of an object, or an index out of an array.
pub fn remove(value: &mut Value, key: &str) {
    match (value, key.parse::<usize>()) {
        (Value::Object(object), _) => drop(object.remove(key)),
        (Value::Array(items), Ok(index)) if index < items.len() => drop(items.remove(index)),
        _ => {}
    }
}

/// A string's content, or else the JSON.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Indented JSON, with its keys in the order that they have in `model`. New ones come last.
pub fn write_like(value: &Value, model: &str) -> String {
    serde_json::to_string_pretty(&Ordered { value, model }).expect("a value is valid JSON") + "\n"
}

struct Ordered<'a> {
    value: &'a Value,
    /// The text of the same value before any change.
    model: &'a str,
}

impl Serialize for Ordered<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde_json::value::RawValue;
        match self.value {
            Value::Object(object) => {
                let models: std::collections::HashMap<String, &RawValue> =
                    serde_json::from_str(self.model).unwrap_or_default();
                let model = |key: &str| models.get(key).map(|raw| raw.get());
                let mut entries: Vec<_> = object.iter().collect();
                entries.sort_by_key(|(key, _)| model(key).map_or(usize::MAX, |text| text.as_ptr().addr()));
                let entry =
                    |(key, value): (&String, _)| (key.clone(), Ordered { value, model: model(key).unwrap_or("") });
                serializer.collect_map(entries.into_iter().map(entry))
            }
            Value::Array(items) => {
                let models: Vec<&RawValue> = serde_json::from_str(self.model).unwrap_or_default();
                let models = models.into_iter().map(RawValue::get).chain(std::iter::repeat(""));
                serializer.collect_seq(items.iter().zip(models).map(|(value, model)| Ordered { value, model }))
            }
            other => other.serialize(serializer),
        }
    }
}
