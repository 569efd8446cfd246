//! Which parts of the scene interface a pass uses, and whether it may.

use std::collections::HashSet;

use super::document::PassNode;
use super::source::Source;
use crate::Result;
use crate::wgsl_words::{Word, words};

/// The version of the scene interface.
pub(super) const VERSION: u32 = 1;

/// Each WGSL item of the interface, after what a pass needs for it.
const ITEMS: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/interface.rs"));

/// The words of a pass's shaders.
pub(crate) struct Scan<'a> {
    words: Vec<(&'a Source, Word<'a>)>,
    declared: HashSet<&'a str>,
}

impl<'a> Scan<'a> {
    pub fn new(shaders: &'a [Source]) -> Self {
        let words: Vec<_> =
            shaders.iter().flat_map(|shader| words(&shader.text).map(move |word| (shader, word))).collect();
        let declared = words.iter().filter(|(_, word)| word.is_declared).map(|(_, word)| word.text).collect();
        Self { words, declared }
    }

    pub fn calls(&self, function: &str) -> bool {
        self.words.iter().any(|(_, word)| word.is_called && word.text == function)
    }

    /// The items of the interface that the shaders name, and do not declare for themselves.
    pub fn imports(&self) -> Vec<&'static str> {
        let named: HashSet<_> = self.words.iter().map(|(_, word)| word.text).collect();
        ITEMS
            .iter()
            .map(|&(_, item)| item)
            .filter(|item| named.contains(item) && !self.declared.contains(item))
            .collect()
    }

    /// Fails at the first call that `node` has not declared a need for.
    pub(super) fn require_capabilities(&self, pass: &str, node: &PassNode) -> Result<()> {
        let calls = self.words.iter().filter(|(_, word)| word.is_called && !self.declared.contains(word.text));
        for (shader, word) in calls {
            let Some(&(need, item)) = ITEMS.iter().find(|(_, item)| *item == word.text) else { continue };
            let is_declared = || node.capabilities.iter().any(|own| serde_json::json!(own) == need);
            let lack = match need {
                "always" => continue,
                "camera" if node.camera.is_some() => continue,
                "camera" => "a `camera` input".to_owned(),
                _ if node.scene.is_none() => "a `scene` input".to_owned(),
                _ if need == "scene" || is_declared() => continue,
                _ => format!("the capability `{need}`"),
            };
            return Err(
                shader.error(shader.line(word.offset), format!("`{item}` needs {lack}, which the pass `{pass}` lacks"))
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    /// A change that shows here must keep users' passes working, or else needs a new version.
    #[test]
    fn the_published_interface_is_that_of_the_kernel() {
        let reference = include_str!(concat!(env!("OUT_DIR"), "/interface.md"));
        super::super::require_current("../../docs/scene-interface.md", reference);
    }
}
