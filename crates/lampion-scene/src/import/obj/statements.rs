//! Parsing a run of an OBJ file's lines, without knowing what came before it, so that runs parse in parallel.

use glam::{Vec2, Vec3};

use crate::error::{Checked, ensure};
use crate::import::text::{Words, expected};

/// The lists that faces index.
#[derive(Default)]
pub struct Pool {
    pub positions: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
    /// Ends at the last position that has a colour.
    pub colors: Vec<Vec3>,
}

impl Pool {
    /// The lengths of the lists, in the order of a corner's indices.
    pub fn counts(&self) -> [u32; 3] {
        [self.positions.len(), self.uvs.len(), self.normals.len()].map(|length| length as u32)
    }

    /// Empties `later` onto the end.
    pub fn append(&mut self, later: &mut Self) {
        if !later.colors.is_empty() {
            self.colors.resize(self.positions.len(), Vec3::ONE);
            self.colors.append(&mut later.colors);
        }
        self.positions.append(&mut later.positions);
        self.uvs.append(&mut later.uvs);
        self.normals.append(&mut later.normals);
    }
}

/// A position, texture coordinate and normal, as written: from 1 up or from −1 down, or 0 if absent.
pub type Corner = [i32; 3];

pub enum Statement {
    /// The next so many corners, and the [`Pool::counts`] of the run so far.
    Face {
        corners: u32,
        counts: [u32; 3],
    },
    Named(Box<(Keyword, String)>),
    SmoothingGroup(u32),
    LeftOut(&'static &'static str),
}

#[derive(Clone, Copy)]
pub enum Keyword {
    Object,
    Material,
    Library,
}

/// What some whole lines say. Lines count from 0 at its start.
#[derive(Default)]
pub struct Run {
    pub pool: Pool,
    pub corners: Vec<Corner>,
    pub statements: Vec<(u32, Statement)>,
    /// How many lines were parsed.
    pub lines: u32,
    /// What is wrong with the next one.
    pub error: Option<String>,
}

impl Run {
    /// Replaces the contents, but keeps the memory. The pool must be empty.
    pub fn parse(&mut self, mut text: &[u8]) {
        self.corners.clear();
        self.statements.clear();
        self.lines = 0;
        while !text.is_empty() {
            let (mut words, corners) = (Words { rest: text }, self.corners.len());
            let mut result = self.parse_line(&mut words);
            let mut lines = 1;
            if let (Ok(()), [b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..]) = (&result, words.rest) {
                text = rest;
            } else {
                let (length, statement);
                (length, lines) = first_statement(text);
                (statement, text) = text.split_at(length);
                // An escaped line end is rare, so it is only looked for once it has caused an error.
                if result.is_err() && lines > 1 {
                    self.corners.truncate(corners);
                    result = self.parse_line(&mut Words { rest: &join(statement) });
                }
            }
            if let Err(error) = result {
                self.error = Some(error);
                return;
            }
            self.lines += lines;
        }
    }

    #[inline(always)]
    fn parse_line(&mut self, words: &mut Words) -> Checked {
        let named = |keyword, words: &Words| Statement::Named(Box::new((keyword, words.name())));
        let statement = match words.word() {
            b"v" => return self.parse_position(words),
            b"vt" => {
                self.pool.uvs.push(Vec2::new(words.number()?, 1.0 - optional_number(words)?.unwrap_or(0.0)));
                return Ok(());
            }
            b"vn" => {
                self.pool.normals.push(vector(words)?);
                return Ok(());
            }
            b"f" => self.parse_face(words)?,
            b"o" => named(Keyword::Object, words),
            b"usemtl" => named(Keyword::Material, words),
            b"mtllib" => named(Keyword::Library, words),
            b"s" => Statement::SmoothingGroup(match words.word() {
                b"on" => 1,
                rest => Words { rest }.digits().unwrap_or(0) as u32,
            }),
            b"p" | b"l" => Statement::LeftOut(&"Points and lines are left out"),
            b"curv" | b"curv2" | b"surf" => Statement::LeftOut(&"Free-form curves and surfaces are left out"),
            [] | [b'#', ..] | b"g" | b"mg" | b"vp" | b"cstype" | b"deg" | b"parm" | b"end" => return Ok(()),
            [first, ..] if first.is_ascii_alphabetic() => Statement::LeftOut(&"Unknown statements are ignored"),
            other => return Err(expected("a statement", other)),
        };
        self.statements.push((self.lines, statement));
        Ok(())
    }

    /// A fourth number is a weight, which only curves use; with two more it is a colour.
    #[inline(always)]
    fn parse_position(&mut self, words: &mut Words) -> Checked {
        let position = vector(words)?;
        if let Some(red) = optional_number(words)?
            && let Some(green) = optional_number(words)?
        {
            self.pool.colors.resize(self.pool.positions.len(), Vec3::ONE);
            self.pool.colors.push(Vec3::new(red, green, words.number()?));
        }
        self.pool.positions.push(position);
        Ok(())
    }

    #[inline(always)]
    fn parse_face(&mut self, words: &mut Words) -> Checked<Statement> {
        let first = self.corners.len();
        while !is_at_end(words) {
            let written = words.rest;
            self.corners.push(corner(words).ok_or_else(|| expected("a corner such as 1/2/3", written))?);
        }
        let corners = (self.corners.len() - first) as u32;
        ensure!(corners > 0, "a face has no corners");
        Ok(Statement::Face { corners, counts: self.pool.counts() })
    }
}

#[inline(always)]
fn is_at_end(words: &mut Words) -> bool {
    matches!(words.peek(), None | Some(b'#'))
}

#[inline(always)]
fn optional_number(words: &mut Words) -> Checked<Option<f32>> {
    if is_at_end(words) { Ok(None) } else { words.number().map(Some) }
}

#[inline(always)]
fn vector(words: &mut Words) -> Checked<Vec3> {
    Ok(Vec3::new(words.number()?, words.number()?, words.number()?))
}

#[inline(always)]
fn corner(words: &mut Words) -> Option<Corner> {
    let mut corner = [i32::try_from(words.digits()?).ok().filter(|&position| position != 0)?, 0, 0];
    for index in &mut corner[1..] {
        let [b'/', rest @ ..] = words.rest else { break };
        words.rest = rest;
        *index = words.digits().unwrap_or(0).try_into().ok()?;
    }
    words.is_between_words().then_some(corner)
}

/// Whether a line's end is escaped. Comments are exempt, since they often end in a Windows folder.
fn continues(line: &[u8]) -> bool {
    line.trim_ascii_end().ends_with(b"\\") && !line.contains(&b'#')
}

fn line_length(text: &[u8]) -> usize {
    match memchr::memchr2(b'\n', b'\r', text) {
        Some(end) if text[end..].starts_with(b"\r\n") => end + 2,
        Some(end) => end + 1,
        None => text.len(),
    }
}

/// The bytes and the lines that the first statement takes.
pub fn first_statement(text: &[u8]) -> (usize, u32) {
    let (mut start, mut lines) = (0, 1);
    loop {
        let end = start + line_length(&text[start..]);
        if end == text.len() || !continues(&text[start..end]) {
            return (end, lines);
        }
        (start, lines) = (end, lines + 1);
    }
}

/// A continued statement as one line.
fn join(lines: &[u8]) -> Vec<u8> {
    lines.iter().map(|&byte| if b"\\\r\n".contains(&byte) { b' ' } else { byte }).collect()
}

/// The length of the longest start of `text` that certainly ends between two statements.
pub fn whole_statements(text: &[u8]) -> usize {
    let is_break = |&end: &usize| {
        let may_be_half = text[end] == b'\r' && text.get(end + 1).is_none_or(|&next| next == b'\n');
        !may_be_half && !text[..end].trim_ascii_end().ends_with(b"\\")
    };
    memchr::memrchr2_iter(b'\n', b'\r', text).find(is_break).map_or(0, |end| end + 1)
}
