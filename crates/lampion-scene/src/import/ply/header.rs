//! A PLY file's header, and the types that it names.

use crate::error::{Checked, Within, ensure};
use crate::import::source::Source;
use crate::import::text::{self, Words, expected};

const LONGEST_HEADER: u64 = 1 << 16;
const MOST_ELEMENTS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Ascii,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
    F64,
}

impl Scalar {
    fn parse(word: &[u8]) -> Checked<Self> {
        Ok(match word {
            b"char" | b"int8" => Self::I8,
            b"uchar" | b"uint8" => Self::U8,
            b"short" | b"int16" => Self::I16,
            b"ushort" | b"uint16" => Self::U16,
            b"int" | b"int32" => Self::I32,
            b"uint" | b"uint32" => Self::U32,
            b"float" | b"float32" => Self::F32,
            b"double" | b"float64" => Self::F64,
            _ => return Err(expected("a type", word)),
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// The value at the start of `bytes`, which must be long enough.
    #[inline(always)]
    pub fn decode(self, bytes: &[u8], format: Format) -> f64 {
        macro_rules! decode {
            ($type:ty) => {{
                let bytes = *bytes.first_chunk().expect("the caller checks the length");
                if format == Format::BigEndian { <$type>::from_be_bytes(bytes) } else { <$type>::from_le_bytes(bytes) }
            }};
        }
        match self {
            Self::I8 => decode!(i8).into(),
            Self::U8 => decode!(u8).into(),
            Self::I16 => decode!(i16).into(),
            Self::U16 => decode!(u16).into(),
            Self::I32 => decode!(i32).into(),
            Self::U32 => decode!(u32).into(),
            Self::F32 => decode!(f32).into(),
            Self::F64 => decode!(f64),
        }
    }
}

pub struct Property {
    pub name: String,
    pub scalar: Scalar,
    /// The type of a list's length.
    pub length: Option<Scalar>,
}

/// A table, such as that of the vertices.
pub struct Element {
    pub name: String,
    pub rows: u64,
    pub properties: Vec<Property>,
}

impl Element {
    /// The index of the property that has one of these names.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        self.properties.iter().position(|property| names.contains(&property.name.as_str()))
    }

    /// The fewest bytes that a row can take.
    pub fn shortest_row(&self, format: Format) -> usize {
        let size = |property: &Property| property.length.unwrap_or(property.scalar).size();
        self.properties.iter().map(|property| if format == Format::Ascii { 1 } else { size(property) }).sum()
    }
}

pub struct Header {
    pub format: Format,
    pub elements: Vec<Element>,
    /// The images named in `comment TextureFile` lines.
    pub textures: Vec<String>,
}

impl Header {
    /// Reads the header, and returns it with the data that follows.
    pub fn read(source: &Source) -> Checked<(Self, Source)> {
        let start: Vec<u8> = source.slice(0, source.len().min(LONGEST_HEADER))?.read()?;
        let mut header = Self { format: Format::Ascii, elements: Vec::new(), textures: Vec::new() };
        let mut length = 0;
        // Binary data may start with either byte, so only the header's own line end may end it.
        let before_line_feed = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let line_end = if before_line_feed.trim_ascii().contains(&b'\r') { b'\r' } else { b'\n' };
        for (line, number) in start.split_inclusive(|&byte| byte == line_end).zip(1..) {
            length += line.len() as u64;
            match line.trim_ascii() {
                b"end_header" if number > 1 => return Ok((header, source.slice(length, source.len() - length)?)),
                b"ply" | b"\xEF\xBB\xBFply" => {}
                _ if number == 1 => return Err("it is not a PLY file".into()),
                rest => header.add_line(Words { rest }).within(format_args!("line {number}"))?,
            }
        }
        Err("its header has no end".into())
    }

    fn add_line(&mut self, mut words: Words) -> Checked {
        match words.word() {
            b"format" => {
                self.format = match words.word() {
                    b"ascii" => Format::Ascii,
                    b"binary_little_endian" => Format::LittleEndian,
                    b"binary_big_endian" => Format::BigEndian,
                    other => return Err(expected("a format", other)),
                }
            }
            b"element" => {
                ensure!(self.elements.len() < MOST_ELEMENTS, "there are more than {MOST_ELEMENTS} elements");
                let (name, count) = (text::decode(words.word()), words.word());
                let rows = text::decode(count).parse().map_err(|_| expected("a count", count))?;
                self.elements.push(Element { name, rows, properties: Vec::new() });
            }
            b"property" => {
                let (length, scalar) = match words.word() {
                    b"list" => (Some(Scalar::parse(words.word())?), Scalar::parse(words.word())?),
                    scalar => (None, Scalar::parse(scalar)?),
                };
                let element = self.elements.last_mut().ok_or("a property comes before any element")?;
                element.properties.push(Property { name: words.name(), scalar, length });
            }
            b"comment" if words.word() == b"TextureFile" => self.textures.push(words.name()),
            b"comment" | b"obj_info" | b"" => {}
            other => return Err(expected("a header line", other)),
        }
        Ok(())
    }
}
