//! Cuts the translated kernel down to what one shader runs.
//!
//! A driver inlines every call before it folds constants, so code behind a feature that is off would still take
//! seconds to compile. This works on the translator's regular layout; whatever it does not recognise stays in.

use std::collections::{HashMap, HashSet};

/// The declarations of `kernel` that `roots` reaches once its features have these values, in the order of their fields.
pub(super) fn specialize(kernel: &str, features: &[u32], roots: &str) -> String {
    let declarations: HashMap<&str, &str> =
        kernel.split("\n\n").filter_map(|text| Some((declared_name(text)?, text))).collect();
    let fields = declarations["Features"].lines().filter_map(|line| line.trim().strip_suffix(": u32,"));
    let folder = Folder { features: fields.zip(features.iter().copied()).collect(), declarations: &declarations };

    let mut reached = HashSet::new();
    let mut texts = vec![roots.to_owned()];
    let mut next = 0;
    while let Some(text) = texts.get(next) {
        let named = text
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .filter_map(|word| declarations.get_key_value(word));
        let new: Vec<_> = named.filter(|(name, _)| reached.insert(**name)).map(|(_, text)| folder.fold(text)).collect();
        texts.extend(new);
        next += 1;
    }
    texts.concat()
}

fn declared_name(text: &str) -> Option<&str> {
    text.lines().find(|line| !line.starts_with("//"))?.split([' ', '(', ':']).nth(1)
}

struct Folder<'a> {
    features: HashMap<&'a str, u32>,
    declarations: &'a HashMap<&'a str, &'a str>,
}

impl Folder<'_> {
    /// A declaration without its comments, and without the branches that the features rule out.
    fn fold(&self, declaration: &str) -> String {
        let mut lines: Vec<String> =
            declaration.lines().filter(|line| !line.trim_start().starts_with("//")).map(Into::into).collect();
        let mut index = 0;
        while let Some(line) = lines.get(index) {
            let indent = &line[..line.len() - line.trim_start().len()];
            let condition = line.trim_start().strip_prefix("if ").and_then(|rest| rest.strip_suffix(" {"));
            let Some(taken) = condition.and_then(|condition| self.decide(condition)) else {
                index += 1;
                continue;
            };
            let (indent, closing) = (indent.to_owned(), format!("{indent}}}"));
            let find = |test: &dyn Fn(&String) -> bool| {
                index + lines[index..].iter().position(test).expect("blocks are closed")
            };
            let (arm_end, chain_end) = (find(&|line| line.starts_with(&closing)), find(&|line| *line == closing));
            if taken {
                lines.drain(arm_end..chain_end);
                lines[index] = indent + "{";
            } else {
                let rest = lines[arm_end][closing.len()..].strip_prefix(" else ").map(|rest| indent + rest);
                lines.splice(index..=arm_end, rest);
            }
        }
        lines.join("\n") + "\n"
    }

    /// The value of a condition that begins by comparing a feature, directly or as the whole body of a function.
    fn decide(&self, condition: &str) -> Option<bool> {
        if let Some((first, _)) = condition.split_once(" && ") {
            return self.decide(first).filter(|&holds| !holds);
        }
        let Some(comparison) = condition.strip_prefix("scene_features().") else {
            let (function, arguments) = condition.strip_suffix(')')?.split_once('(')?;
            let body = self.declarations.get(function)?.split_once("{\n    return ")?.1.strip_suffix(";\n}")?;
            return if arguments.contains([')', '(']) { None } else { self.decide(body) };
        };
        let [feature, operator, value] = comparison.split(' ').collect::<Vec<_>>()[..] else { return None };
        let literal = self.declarations.get(value).and_then(|constant| constant.rsplit(' ').next()).unwrap_or(value);
        let equal = *self.features.get(feature)? == literal.trim_end_matches([';', 'u']).parse::<u32>().ok()?;
        [("==", equal), ("!=", !equal)].into_iter().find_map(|(symbol, holds)| (symbol == operator).then_some(holds))
    }
}

#[cfg(test)]
mod tests {
    use lampion_kernel::scene::{ADAPTIVE, FORM_FACTOR, Features};

    use super::super::shaders::KERNEL;
    use super::specialize;

    #[test]
    fn a_shader_keeps_only_the_code_of_its_features() {
        let declares = |features: Features, function: &str| {
            specialize(KERNEL, bytemuck::cast_slice(&[features]), "scatter").contains(&format!("fn {function}("))
        };
        let plain = Features { sampler: ADAPTIVE, ..Features::default() };
        assert!(declares(plain, "descend"));
        for (function, features) in [
            ("texture_value", Features { attributes: 1, ..plain }),
            ("layered_bsdf_sample", Features { layers: 1, ..plain }),
            ("pick_by_power", Features { sampler: FORM_FACTOR, ..plain }),
        ] {
            assert!(declares(features, function) && !declares(plain, function), "{function}");
        }
    }
}
