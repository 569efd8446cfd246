//! Text files, as bytes: only names are ever decoded, so numbers parse at full speed.

use std::fmt::{self, Display};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::source::Source;
use crate::error::Checked;

/// A line of a file, shown as `scene.pbrt:12`.
#[derive(Clone, Debug)]
pub struct Line {
    pub file: Arc<str>,
    pub number: usize,
}

impl Line {
    pub fn first_of(path: &Path) -> Self {
        Self { file: path.file_name().unwrap_or_default().to_string_lossy().into(), number: 1 }
    }

    pub fn at(&self, number: usize) -> Self {
        Self { file: self.file.clone(), number }
    }
}

impl Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.number)
    }
}

/// Streams a text without its byte-order mark. UTF-16 becomes UTF-8, and other bytes pass unchanged.
pub fn stream(source: &Source) -> Checked<impl Read> {
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source.reader()?))
}

/// The whole of [`stream`].
pub fn read(source: &Source) -> Checked<Vec<u8>> {
    let mut text = Vec::new();
    let reserved = text.try_reserve_exact(source.len() as usize).map_err(io::Error::from);
    let mut stream = stream(source)?;
    reserved.and_then(|()| stream.read_to_end(&mut text)).map_err(|error| error.to_string())?;
    Ok(text)
}

/// A name in UTF-8, with any other bytes read as Latin-1.
pub fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().copied().map(char::from));
    }
    text
}

/// Says what should have come in place of the first word of `rest`.
#[cold]
pub fn expected(what: &str, rest: &[u8]) -> String {
    const LONGEST_QUOTE: usize = 40;
    match (Words { rest }).word() {
        [] => format!("expected {what}, but found nothing"),
        word => format!("expected {what}, but found {:?}", decode(&word[..word.len().min(LONGEST_QUOTE)])),
    }
}

/// Reads words and numbers that white space separates.
#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub rest: &'a [u8],
}

impl<'a> Words<'a> {
    /// Skips white space and returns the byte after it.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        while let [..=b' ', rest @ ..] = self.rest {
            self.rest = rest;
        }
        self.rest.first().copied()
    }

    /// The next word, which is empty at the end.
    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        self.peek();
        let word;
        (word, self.rest) = self.rest.split_at(self.rest.iter().take_while(|&&byte| byte > b' ').count());
        word
    }

    /// The next word, if it is a finite number.
    #[inline]
    pub fn try_number(&mut self) -> Option<f32> {
        self.peek();
        let (number, length) = fast_float2::parse_partial::<f32, _>(self.rest).ok()?;
        let after = Words { rest: &self.rest[length..] };
        (after.is_between_words() && number.is_finite()).then(|| {
            *self = after;
            number
        })
    }

    /// Whether a number may end here: at white space, a comment or the end of a list.
    #[inline]
    pub fn is_between_words(self) -> bool {
        matches!(self.rest, [] | [..=b' ' | b'#' | b']', ..])
    }

    #[inline]
    pub fn number(&mut self) -> Checked<f32> {
        self.try_number().ok_or_else(|| expected("a number", self.rest))
    }

    /// The signed decimal digits that come next, without white space before them, if there are from one to ten.
    #[inline]
    pub fn digits(&mut self) -> Option<i64> {
        let (sign, unsigned) = match self.rest {
            [b'-', unsigned @ ..] => (-1, unsigned),
            [b'+', unsigned @ ..] | unsigned => (1, unsigned),
        };
        let (mut value, mut count) = (0_i64, 0);
        while let Some(&digit @ b'0'..=b'9') = unsigned.get(count) {
            value = value.wrapping_mul(10).wrapping_add((digit - b'0').into());
            count += 1;
        }
        (1..=10).contains(&count).then(|| {
            self.rest = &unsigned[count..];
            sign * value
        })
    }

    /// All that is left, as one name.
    pub fn name(self) -> String {
        decode(self.rest.trim_ascii())
    }
}
