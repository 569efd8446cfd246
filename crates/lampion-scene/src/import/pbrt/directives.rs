//! The state machine that a pbrt file's directives drive.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use glam::{Affine3A, Mat3};

use super::options::Options;
use super::tokens::Tokens;
use super::{colors, transforms};
use crate::error::{Checked, Within, ensure};
use crate::import::assembly::plugin::{Parameter, Plugin};
use crate::import::assembly::{Assembly, Includes};
use crate::import::paths;
use crate::import::text::Line;

const DEEPEST: usize = 10_000;
const MOST_ATTRIBUTES: usize = 64;

/// What the world's contents can refer to.
pub struct Definitions {
    pub options: Options,
    pub float_textures: HashMap<String, Plugin>,
    pub color_textures: HashMap<String, Plugin>,
    pub materials: HashMap<String, Plugin>,
    /// Those of `Material` directives, after the default.
    pub unnamed_materials: Vec<Plugin>,
}

#[derive(Default)]
pub struct World {
    pub lights: Vec<(Plugin, Affine3A)>,
    pub shapes: Vec<Shape>,
    pub objects: HashMap<String, Vec<Shape>>,
    pub object_uses: Vec<(String, Affine3A, Line)>,
}

pub struct Shape {
    pub plugin: Plugin,
    pub style: Style,
}

/// What a shape takes from the graphics state.
#[derive(Clone)]
pub struct Style {
    pub transform: Affine3A,
    pub is_reversed: bool,
    pub material: MaterialName,
    pub area_light: Option<Rc<Plugin>>,
}

#[derive(Clone)]
pub enum MaterialName {
    Unnamed(usize),
    Named(Rc<str>),
}

/// pbrt's graphics state.
#[derive(Clone)]
struct State {
    style: Style,
    /// Whether transforms only apply to the end of the exposure, which is not shown.
    moves_only_the_end: bool,
    to_rgb: Mat3,
    /// The parameters that `Attribute` gave to each target.
    attributes: Rc<Vec<(String, Parameter)>>,
}

pub fn read(path: &Path, assembly: &mut Assembly) -> Checked<(Definitions, World)> {
    let start = Line::first_of(path);
    let style = Style {
        transform: Affine3A::IDENTITY,
        is_reversed: false,
        material: MaterialName::Unnamed(0),
        area_light: None,
    };
    let mut machine = Machine {
        assembly,
        folder: paths::folder_of(path),
        includes: Includes::default(),
        definitions: Definitions {
            options: Options::new(&start),
            float_textures: HashMap::new(),
            color_textures: HashMap::new(),
            materials: HashMap::new(),
            unnamed_materials: vec![Plugin::implied("Material", "diffuse", &start)],
        },
        world: World::default(),
        is_in_world: false,
        state: State { style, moves_only_the_end: false, to_rgb: Mat3::IDENTITY, attributes: Rc::default() },
        open_blocks: Vec::new(),
        open_object: None,
        coordinate_systems: HashMap::new(),
    };
    machine.run(path)?;
    if let Some((block, line, _)) = machine.open_blocks.last() {
        return Err(format!("{line}: {block}Begin has no {block}End"));
    }
    ensure!(machine.is_in_world, "it has no WorldBegin");
    Ok((machine.definitions, machine.world))
}

struct Machine<'a> {
    assembly: &'a mut Assembly,
    folder: &'a Path,
    includes: Includes,
    definitions: Definitions,
    world: World,
    is_in_world: bool,
    state: State,
    /// Each block's kind and start, and the state before it.
    open_blocks: Vec<(&'static str, Line, State)>,
    open_object: Option<(String, Vec<Shape>)>,
    coordinate_systems: HashMap<String, Affine3A>,
}

impl Machine<'_> {
    fn run(&mut self, path: &Path) -> Checked {
        let text = self.includes.enter(path, &self.assembly.budget)?;
        let mut tokens = Tokens::new(&text, Line::first_of(path));
        while tokens.peek().is_some() {
            let line = tokens.line();
            tokens.keyword().and_then(|directive| self.follow(directive, &mut tokens, &line)).within(&line)?;
        }
        self.includes.leave();
        Ok(())
    }

    fn follow(&mut self, directive: &str, tokens: &mut Tokens, line: &Line) -> Checked {
        let current = self.state.style.transform;
        if let Some(transform) = transforms::apply(directive, tokens, current, &self.coordinate_systems)? {
            if self.state.moves_only_the_end {
                self.assembly.notes.add("Motion blur is left out, so everything stays at its start", line);
            } else {
                self.state.style.transform = transform;
            }
            return Ok(());
        }
        match directive {
            "Include" => self.run(&paths::resolve(&[self.folder], &tokens.string()?)?)?,
            "Import" => {
                let outer = self.state.clone();
                self.follow("Include", tokens, line)?;
                self.state = outer;
            }
            "CoordinateSystem" => {
                self.assembly.budget.spend::<(String, Affine3A)>(4)?;
                self.coordinate_systems.insert(tokens.string()?, current);
            }
            "ActiveTransform" => self.state.moves_only_the_end = tokens.keyword()? == "EndTime",
            "TransformTimes" => _ = tokens.numbers::<2>()?,
            "ColorSpace" => self.state.to_rgb = colors::color_space(&tokens.string()?, line, &mut self.assembly.notes)?,
            "Option" => tokens.string().and_then(|_| tokens.skip_value())?,
            "Attribute" => self.add_attributes(tokens)?,
            "MakeNamedMedium" => {
                self.plugin(directive, "", tokens, line)?;
                self.assembly.notes.add("Participating media are left out", line);
            }
            "MediumInterface" => {
                while tokens.peek() == Some(b'"') {
                    tokens.string()?;
                }
            }
            "Camera" | "Film" | "Sampler" | "PixelFilter" | "Integrator" | "Accelerator" | "WorldBegin" => {
                ensure!(!self.is_in_world, "{directive} may not follow WorldBegin");
                self.follow_option(directive, tokens, line)?;
            }
            _ => {
                self.follow_in_world(directive, tokens, line)?;
                ensure!(self.is_in_world, "{directive} may not come before WorldBegin");
            }
        }
        Ok(())
    }

    fn follow_option(&mut self, directive: &str, tokens: &mut Tokens, line: &Line) -> Checked {
        if directive == "WorldBegin" {
            self.is_in_world = true;
            self.state.style.transform = Affine3A::IDENTITY;
            self.state.moves_only_the_end = false;
            self.coordinate_systems.insert("world".into(), Affine3A::IDENTITY);
            return Ok(());
        }
        let plugin = self.plugin(directive, "", tokens, line)?;
        let options = &mut self.definitions.options;
        match directive {
            "Camera" => {
                options.camera = plugin;
                options.camera_to_world = self.state.style.transform.inverse();
                self.coordinate_systems.insert("camera".into(), options.camera_to_world);
            }
            "Film" => options.film = plugin,
            "Sampler" => options.sampler = plugin,
            "PixelFilter" => options.filter = plugin,
            "Integrator" => options.integrator = plugin,
            _ => {}
        }
        Ok(())
    }

    fn follow_in_world(&mut self, directive: &str, tokens: &mut Tokens, line: &Line) -> Checked {
        let transform = self.state.style.transform;
        match directive {
            "AttributeBegin" | "TransformBegin" => self.begin("Attribute", line)?,
            "AttributeEnd" | "TransformEnd" => self.end("Attribute")?,
            "ObjectBegin" => {
                ensure!(self.open_object.is_none(), "objects may not be defined inside objects");
                self.open_object = Some((tokens.string()?, Vec::new()));
                self.begin("Object", line)?;
            }
            "ObjectEnd" => {
                self.end("Object")?;
                let (name, shapes) = self.open_object.take().expect("its block was open");
                ensure!(!self.world.objects.contains_key(&name), "the object {name:?} is defined twice");
                self.world.objects.insert(name, shapes);
            }
            "ObjectInstance" => {
                ensure!(self.open_object.is_none(), "objects may not hold instances");
                self.assembly.budget.spend::<(String, Affine3A, Line)>(4)?;
                self.world.object_uses.push((tokens.string()?, transform, line.clone()));
            }
            "ReverseOrientation" => self.state.style.is_reversed ^= true,
            "Shape" => {
                let shape =
                    Shape { plugin: self.plugin(directive, "shape", tokens, line)?, style: self.state.style.clone() };
                self.open_object.as_mut().map_or(&mut self.world.shapes, |(_, shapes)| shapes).push(shape);
            }
            "LightSource" => {
                let light = self.plugin(directive, "light", tokens, line)?;
                self.world.lights.push((light, transform));
            }
            "AreaLightSource" => {
                self.state.style.area_light = Some(self.plugin(directive, "light", tokens, line)?.into())
            }
            "Material" => {
                let material = self.plugin(directive, "material", tokens, line)?;
                self.state.style.material = MaterialName::Unnamed(self.definitions.unnamed_materials.len());
                self.definitions.unnamed_materials.push(material);
            }
            "MakeNamedMaterial" => {
                let mut material = self.plugin("Material", "material", tokens, line)?;
                let kind = material.text("type")?.ok_or("it needs \"string type\"")?.into();
                material.id = std::mem::replace(&mut material.kind, kind);
                self.definitions.materials.insert(material.id.clone(), material);
            }
            "NamedMaterial" => self.state.style.material = MaterialName::Named(tokens.string()?.into()),
            "Texture" => {
                let (name, kind) = (tokens.string()?, tokens.string()?);
                let texture = self.plugin(directive, "texture", tokens, line)?;
                match kind.as_str() {
                    "float" => self.definitions.float_textures.insert(name, texture),
                    "spectrum" | "color" => self.definitions.color_textures.insert(name, texture),
                    _ => return Err(format!("a texture is \"float\" or \"spectrum\", not {kind:?}")),
                };
            }
            "WorldEnd" => {}
            _ => return Err(format!("{directive} is not a directive")),
        }
        Ok(())
    }

    fn begin(&mut self, block: &'static str, line: &Line) -> Checked {
        ensure!(self.open_blocks.len() < DEEPEST, "blocks are nested more than {DEEPEST} deep");
        self.open_blocks.push((block, line.clone(), self.state.clone()));
        Ok(())
    }

    fn end(&mut self, block: &str) -> Checked {
        let opened = self.open_blocks.pop_if(|(open, ..)| *open == block);
        self.state = opened.ok_or_else(|| format!("{block}End has no {block}Begin"))?.2;
        Ok(())
    }

    fn add_attributes(&mut self, tokens: &mut Tokens) -> Checked {
        let target = tokens.string()?;
        self.assembly.budget.spend::<(String, Parameter)>(2 * self.state.attributes.len() as u64)?;
        let attributes = Rc::make_mut(&mut self.state.attributes);
        for parameter in tokens.parameters(self.state.to_rgb)? {
            attributes.retain(|(other, old)| (other, &old.name) != (&target, &parameter.name));
            ensure!(attributes.len() < MOST_ATTRIBUTES, "there are more than {MOST_ATTRIBUTES} attributes");
            attributes.push((target.clone(), Parameter { is_read: true.into(), ..parameter }));
        }
        Ok(())
    }

    /// Reads a type and its parameters, and adds the attributes of its target.
    fn plugin(&self, class: &str, target: &str, tokens: &mut Tokens, line: &Line) -> Checked<Plugin> {
        let mut plugin = Plugin::implied(class, &tokens.string()?, line);
        plugin.parameters = tokens.parameters(self.state.to_rgb)?;
        for (_, parameter) in self.state.attributes.iter().filter(|(other, _)| other == target) {
            self.assembly.budget.spend::<u8>(parameter.name.len() as u64)?;
            plugin.parameters.push(parameter.clone());
        }
        self.assembly.budget.spend::<Shape>(2 + plugin.parameters.len() as u64)?;
        Ok(plugin)
    }
}
