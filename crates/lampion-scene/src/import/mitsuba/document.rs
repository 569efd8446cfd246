//! From Mitsuba's XML to a tree of plugins: includes, defaults, substitution and identifiers.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use roxmltree::Node;

use super::properties::{self, Element};
use crate::error::{Checked, Within, ensure};
use crate::import::assembly::Includes;
use crate::import::assembly::plugin::{Parameter, Plugin, Value};
use crate::import::budget::Budget;
use crate::import::paths;
use crate::import::text::{self, Line};

const DEEPEST: usize = 64;
/// Roughly what the XML tree takes for a tag with the text after it, or for an attribute.
const BYTES_PER_NODE: u64 = 192;

pub struct Document {
    pub root: Rc<Plugin>,
    pub by_id: HashMap<String, Rc<Plugin>>,
    /// Where files are looked for, in order.
    pub folders: Vec<PathBuf>,
}

pub fn read(path: &Path, definitions: &[(String, String)], budget: &Budget) -> Checked<Document> {
    let mut reader = Reader {
        budget,
        includes: Includes::default(),
        definitions: definitions.iter().cloned().collect(),
        unused: definitions.iter().map(|(key, _)| key.clone()).collect(),
        by_id: HashMap::new(),
        folders: vec![paths::folder_of(path).into()],
    };
    let mut root = Plugin::implied("scene", "scene", &Line::first_of(path));
    reader.read_file(path, &mut root, 0)?;
    if let Some(key) = reader.unused.first() {
        return Err(format!("-D sets {key:?}, which the scene does not use"));
    }
    Ok(Document { root: root.into(), by_id: reader.by_id, folders: reader.folders })
}

struct Reader<'a> {
    budget: &'a Budget,
    includes: Includes,
    definitions: HashMap<String, String>,
    /// The user's keys that have not been substituted yet.
    unused: BTreeSet<String>,
    by_id: HashMap<String, Rc<Plugin>>,
    folders: Vec<PathBuf>,
}

/// The file that is being read.
struct File<'a> {
    folder: &'a Path,
    /// Whether it is for Mitsuba 0.6 or earlier, which wrote names in camel case.
    is_old: bool,
    /// The latest element's line and offset.
    line: Line,
    offset: usize,
}

impl File<'_> {
    /// Nodes must come in the file's order.
    fn line_of(&mut self, node: Node) -> Line {
        let passed = &node.document().input_text().as_bytes()[self.offset..node.range().start];
        self.offset += passed.len();
        self.line.number += memchr::memchr_iter(b'\n', passed).count();
        self.line.clone()
    }
}

impl Reader<'_> {
    /// Adds what a file's `<scene>` holds, or else its root, to `parent`.
    fn read_file(&mut self, path: &Path, parent: &mut Plugin, depth: usize) -> Checked {
        let text = text::decode(&self.includes.enter(path, self.budget)?);
        let mut file = File { folder: paths::folder_of(path), is_old: false, line: Line::first_of(path), offset: 0 };
        self.budget.spend::<u8>(BYTES_PER_NODE * memchr::memchr2_iter(b'<', b'=', text.as_bytes()).count() as u64)?;
        let tree = roxmltree::Document::parse(&text).within(&file.line.file)?;
        let root = tree.root_element();
        let version = root.attribute("version");
        ensure!(version.is_some() || depth > 0, "it is not a Mitsuba scene: its root has no version");
        file.is_old = version.is_some_and(|version| version.starts_with("0."));
        if root.has_tag_name("scene") {
            self.read_children(root, &mut file, parent, depth)?;
        } else {
            self.read_node(root, &mut file, parent, depth)?;
        }
        self.includes.leave();
        Ok(())
    }

    fn read_children(&mut self, node: Node, file: &mut File, parent: &mut Plugin, depth: usize) -> Checked {
        ensure!(depth < DEEPEST, "{}: elements are nested more than {DEEPEST} deep", file.line);
        node.children().filter(Node::is_element).try_for_each(|child| self.read_node(child, file, parent, depth + 1))
    }

    fn read_node(&mut self, node: Node, file: &mut File, parent: &mut Plugin, depth: usize) -> Checked {
        let line = file.line_of(node);
        let element = self.substitute(node).within(&line)?;
        let value = if element.get("type").is_some() {
            let mut plugin = Plugin::implied(element.tag, element.required("type")?, &line);
            plugin.id = element.get("id").unwrap_or("").into();
            self.read_children(node, file, &mut plugin, depth)?;
            let plugin = Rc::new(plugin);
            self.name(&plugin.id, &plugin).within(&line)?;
            Some(Value::Plugin(plugin))
        } else if element.tag == "transform" {
            let mut transform = glam::Affine3A::IDENTITY;
            for step in node.children().filter(Node::is_element) {
                let step =
                    self.substitute(step).and_then(|step| properties::transform(&step)).within(file.line_of(step))?;
                transform = step * transform;
            }
            Some(Value::Transform(transform))
        } else {
            self.read_leaf(&element, file, parent, depth).within(&line)?
        };
        if let Some(value) = value {
            let name = element.get("name").unwrap_or("");
            parent.parameters.push(Parameter::new(if file.is_old { snake_case(name) } else { name.into() }, value));
        }
        Ok(())
    }

    /// A property's value, or `None` after following an instruction.
    fn read_leaf(
        &mut self,
        element: &Element,
        file: &File,
        parent: &mut Plugin,
        depth: usize,
    ) -> Checked<Option<Value>> {
        let resolve = |name: &str| {
            let folders: Vec<_> = [file.folder].into_iter().chain(self.folders.iter().map(PathBuf::as_path)).collect();
            paths::resolve(&folders, name)
        };
        match (element.tag, element.get("filename")) {
            ("default", _) => {
                self.definitions.entry(element.required("name")?.into()).or_insert(element.required("value")?.into());
            }
            ("include", _) => self.read_file(&resolve(element.required("filename")?)?, parent, depth)?,
            ("path", _) => {
                ensure!(self.folders.len() < DEEPEST, "there are more than {DEEPEST} search paths");
                self.folders.insert(0, resolve(element.required("value")?)?);
            }
            ("alias", _) => {
                let id = element.required("id")?;
                let plugin = self.by_id.get(id).ok_or_else(|| format!("nothing has the id {id:?}"))?.clone();
                self.name(element.required("as")?, &plugin)?;
            }
            ("spectrum", Some(name)) => return properties::spectrum_file(&resolve(name)?, self.budget).map(Some),
            _ => return properties::value(element).map(Some),
        }
        Ok(None)
    }

    fn name(&mut self, id: &str, plugin: &Rc<Plugin>) -> Checked {
        ensure!(id.is_empty() || self.by_id.insert(id.into(), plugin.clone()).is_none(), "the id {id:?} is used twice");
        Ok(())
    }

    fn substitute<'a>(&mut self, node: Node<'a, '_>) -> Checked<Element<'a>> {
        self.budget.spend::<(Plugin, Parameter)>(1)?;
        let attributes = node.attributes().map(|attribute| Ok((attribute.name(), self.expand(attribute.value())?)));
        Ok(Element { tag: node.tag_name().name(), attributes: attributes.collect::<Checked<_>>()? })
    }

    /// Replaces each `$key`. The longest key that fits is taken, and `\$` is a dollar.
    fn expand(&mut self, mut rest: &str) -> Checked<String> {
        const LONGEST_KEY: usize = 256;
        let mut text = String::new();
        while let Some((before, after)) = rest.split_once('$') {
            if let Some(before) = before.strip_suffix('\\') {
                text.extend([before, "$"]);
                rest = after;
                continue;
            }
            let is_in_key = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte) || !byte.is_ascii();
            let word = after.bytes().take(LONGEST_KEY).take_while(is_in_key).count();
            let known = (1..=word).rev().find_map(|length| self.definitions.get_key_value(after.get(..length)?));
            let key = &after[..after.floor_char_boundary(word)];
            let (key, value) = known.ok_or_else(|| format!("${key} has no default; pass -D {key}=VALUE"))?;
            // Several copies of it are alive at once.
            self.budget.spend::<[u8; 16]>(value.len() as u64)?;
            self.unused.remove(key);
            text.extend([before, value]);
            rest = &after[key.len()..];
        }
        Ok(text + rest)
    }
}

/// `toWorld` becomes `to_world`, and `intIOR` `int_ior`.
fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for (before, letter) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
        snake.extend((before.is_ascii_lowercase() && letter.is_ascii_uppercase()).then_some('_'));
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
