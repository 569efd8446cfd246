//! Cuts the templates' passes out of the translated kernel, as files for users to edit.

use std::collections::{BTreeMap, BTreeSet};

use heck::{ToSnakeCase, ToUpperCamelCase};
use lampion_translate::{Wgsl, WgslItem};

use crate::interface;

/// The built-in graphs, in the order in which they are listed.
const TEMPLATES: [&str; 5] =
    ["ris-projected-solid-angle", "veach-guibas-mis", "polygonal-light-sampling", "restir-di", "tiled-vbuffer-nee"];
/// The file for what several passes of a template use.
const SHARED_FILE: &str = "shared.wgsl";
/// How the kernel reads a setting.
const SETTING: &str = "scene_job().graph.";

/// Rust for the array of `Template`s.
pub fn templates(wgsl: &Wgsl) -> std::io::Result<String> {
    let mut rust = "[\n".to_owned();
    for name in TEMPLATES {
        let graph = std::fs::read_to_string(format!("graphs/{name}.json"))?.replace("\r\n", "\n");
        let entries = graph.lines().filter_map(|line| line.trim().strip_prefix("\"entry\": \"")?.strip_suffix("\","));
        let reached: BTreeMap<_, _> = entries.map(|entry| (entry, reach(wgsl, entry))).collect();
        let file_of = |item: &str| {
            let users: Vec<_> = reached.iter().filter(|(_, items)| items.contains(item)).collect();
            users.first().map(|(entry, _)| if users.len() == 1 { format!("{entry}.wgsl") } else { SHARED_FILE.into() })
        };
        let mut files = BTreeMap::<String, Vec<String>>::new();
        // Callers come first, as they do in the kernel's files.
        for item in wgsl.items.iter().rev() {
            if let Some(file) = file_of(&item.name) {
                files.entry(file).or_default().push(exported_text(item));
            }
        }
        let shaders: Vec<_> = files.iter().map(|(file, texts)| (file, texts.join("\n"))).collect();
        let pass = |(entry, items): (&&str, &BTreeSet<&str>)| {
            let shares = items.iter().any(|item| file_of(item).is_some_and(|file| file == SHARED_FILE));
            let files: Vec<_> =
                shares.then(|| SHARED_FILE.into()).into_iter().chain([format!("{entry}.wgsl")]).collect();
            format!("({entry:?}, BuiltinPass::{}, &{files:?}),", entry.to_upper_camel_case())
        };
        let passes: String = reached.iter().map(pass).collect();
        rust +=
            &format!("Template {{ name: {name:?}, graph: {graph:?}, shaders: &{shaders:?}, passes: &[{passes}] }},\n");
    }
    Ok(rust + "]\n")
}

/// The items that `entry` reaches outside the interface, itself included.
fn reach<'a>(wgsl: &'a Wgsl, entry: &'a str) -> BTreeSet<&'a str> {
    let (mut reached, mut pending) = (BTreeSet::new(), vec![entry]);
    while let Some(name) = pending.pop() {
        let is_supplied = name == "scene_job" || name.starts_with("sink_load_") || name.starts_with("sink_store_");
        if !is_supplied && !interface::is_item(name) && reached.insert(name) {
            let item = wgsl.items.iter().find(|item| item.name == name && !name.starts_with("scene_"));
            let item = item.unwrap_or_else(|| panic!("`{entry}` reaches `{name}`, which is not in the interface"));
            pending.extend(item.uses.iter().map(String::as_str));
        }
    }
    reached
}

/// An item with its settings as constants, and its ports as plain functions.
fn exported_text(item: &WgslItem) -> String {
    let text = without_rust_links(&item.text).replace("sink_", "");
    let mut parts = text.split(SETTING);
    let mut exported = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (setting, rest) =
            part.split_at(part.find(|letter: char| !letter.is_alphabetic() && letter != '_').unwrap_or(0));
        exported += &(setting.to_uppercase() + rest);
    }
    assert!(!exported.contains("scene_job"), "`{}` reads the job, which is not in the interface", item.name);
    exported.lines().map(wrapped).collect()
}

/// A line of code with its line feed, broken after commas and before operators if it is long.
fn wrapped(line: &str) -> String {
    const WIDTH: usize = 120;
    let indent = line.len() - line.trim_start().len();
    let (mut text, mut rest, mut room) = (String::new(), line, WIDTH);
    while let Some(start) = rest.get(..=room).filter(|_| !line.trim_start().starts_with("//")) {
        let after_comma = start.rfind(", ").map(|comma| comma + 1);
        let Some(space) =
            after_comma.or_else(|| [" || ", " && ", " + ", " * "].iter().find_map(|sign| start.rfind(sign)))
        else {
            break;
        };
        text += &format!("{}\n{:indent$}    ", &rest[..space], "");
        (rest, room) = (&rest[space + 1..], WIDTH - indent - 4);
    }
    text + rest + "\n"
}

/// `text` with each link in its comments, such as [`crate::Type::method`], as the name in WGSL.
pub fn without_rust_links(text: &str) -> String {
    let mut parts = text.split("[`");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (path, rest) = part.split_once("`]").unwrap_or((part, ""));
        let mut names = path.rsplit("::");
        let (name, owner) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
        let is_member = owner.starts_with(char::is_uppercase) && owner != "Self";
        let owner = if is_member { owner.to_snake_case() + "_" } else { String::new() };
        plain += &format!("`{owner}{name}`{rest}");
    }
    plain
}
