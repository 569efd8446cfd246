//! The scene interface of `graphs/interface.txt`, and its reference page.

use lampion_translate::Wgsl;

const LIST: &str = include_str!("../graphs/interface.txt");

const INTRODUCTION: &str = "# The scene interface, version 1

What a pass of a [render graph](graphs.md) can call, under what it must declare. Later releases add to it, and change
nothing that is here. A pass may declare a name for itself that is also here; then its own counts.

Directions have unit length, densities are over solid angle, and a ticket is a uniform `u32`. An `Option` type holds
its `value` if `some` is true. Make a struct with hidden fields by changing a copy of another.
";

/// Each entry, with its marks, after what a pass needs for it.
fn entries() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = LIST.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
    lines.flat_map(|(need, names)| names.split(' ').map(move |name| (need, name)))
}

/// Each item's name, after what a pass needs for it.
pub fn items() -> Vec<(&'static str, &'static str)> {
    entries().filter(|(_, name)| !name.contains('.')).map(|(need, name)| (need, name.trim_start_matches('~'))).collect()
}

/// The page that shows each item's comments and signature.
pub fn reference(wgsl: &Wgsl) -> String {
    let mut needs: Vec<_> = items().into_iter().map(|(need, _)| need).collect();
    needs.dedup();
    let section = |need: &str| {
        let heading = match need {
            "always" => "For every pass".to_owned(),
            "camera" | "scene" => format!("With a `{need}` input"),
            _ => format!("With the capability `{need}`"),
        };
        let own = items().into_iter().filter(|item| item.0 == need).map(|(_, name)| declaration(wgsl, name));
        format!("\n## {heading}\n\n```wgsl\n{}```\n", own.collect::<Vec<_>>().join("\n"))
    };
    INTRODUCTION.to_owned() + &needs.into_iter().map(section).collect::<String>()
}

fn declaration(wgsl: &Wgsl, name: &str) -> String {
    if name == "mul_high" {
        return "// The upper half of the product; so `mul_high(ticket, n)` picks one of `n`.\nfn mul_high(a: u32, b: u32) -> u32\n".into();
    }
    let item = wgsl.items.iter().find(|item| item.name == name).unwrap_or_else(|| panic!("`{name}` is not translated"));
    let is_marked = |marked: String| entries().any(|(_, entry)| entry == marked);
    let mut lines: Vec<String> = Vec::new();
    for line in item.text.lines() {
        let field = line.trim().split(':').next().unwrap_or_default();
        if line.starts_with("fn ") {
            let hidden =
                item.uses.iter().find(|used| line.split([' ', ',', ')']).any(|word| word == *used) && !is_item(used));
            assert!(hidden.is_none(), "the signature of `{name}` names {hidden:?}, which is not in the interface");
            lines.push(line.trim_end_matches(" {").into());
            break;
        } else if line.starts_with("struct ") && is_marked(format!("~{name}")) {
            lines.push(format!("{line} /* hidden */ }}"));
            break;
        } else if is_marked(format!("{name}.~{field}")) {
            while lines.pop_if(|line| line.starts_with("    //")).is_some() {}
            lines.push("    /* hidden */".into());
        } else {
            lines.push(line.into());
        }
    }
    crate::export::without_rust_links(&(lines.join("\n") + "\n"))
}

pub fn is_item(name: &str) -> bool {
    items().iter().any(|&(_, item)| item == name)
}
