//! Text files, as bytes: only names are ever decoded, so numbers parse at full speed.

use std::fmt::{self, Display};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::paths;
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
        Self { file: paths::name_of(path).into(), number: 1 }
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

/// Reads the words and numbers of the first line of a text.
#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub rest: &'a [u8],
}

impl<'a> Words<'a> {
    /// Skips white space and returns the byte after it, or `None` at the end of the line.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.rest {
                [byte @ b'!'..=u8::MAX, ..] => return Some(byte),
                [] | [b'\n' | b'\r', ..] => return None,
                [_, ref rest @ ..] => self.rest = rest,
            }
        }
    }

    /// As [`Self::peek`], but it goes on to later lines.
    #[inline]
    pub fn peek_any_line(&mut self) -> Option<u8> {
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
    #[inline(always)]
    pub fn try_number(&mut self) -> Option<f32> {
        self.peek();
        let (number, rest) = short_decimal(self.rest).or_else(|| any_number(self.rest))?;
        self.rest = rest;
        Some(number)
    }

    #[inline(always)]
    pub fn number(&mut self) -> Checked<f32> {
        self.try_number().ok_or_else(|| expected("a number", self.rest))
    }

    /// Whether a number may end here: at white space, a comment or the end of a list.
    #[inline]
    pub fn is_between_words(self) -> bool {
        matches!(self.rest, [] | [..=b' ' | b'#' | b']', ..])
    }

    /// The integer of up to 16 digits that comes next, without white space before it.
    #[inline(always)]
    pub fn digits(&mut self) -> Option<i64> {
        let (is_negative, unsigned) = split_sign(self.rest);
        let (mut value, mut count) = leading_digits(unsigned);
        if count == 8 {
            let (more, more_count) = leading_digits(&unsigned[8..]);
            (value, count) = (value * POWERS_OF_TEN[more_count] + more, 8 + more_count);
        }
        (count > 0).then(|| {
            self.rest = &unsigned[count..];
            if is_negative { -value } else { value }
        })
    }

    /// The rest of the line, as one name.
    pub fn name(self) -> String {
        decode(self.rest[..memchr::memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len())].trim_ascii())
    }
}

const POWERS_OF_TEN: [i64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

#[inline(always)]
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', unsigned @ ..] => (true, unsigned),
        [b'+', unsigned @ ..] | unsigned => (false, unsigned),
    }
}

/// The value and the number of the digits among the first eight bytes, all converted at once within one word.
#[inline(always)]
fn leading_digits(text: &[u8]) -> (i64, usize) {
    const EACH_BYTE: u64 = u64::MAX / 255;
    let padded = || text.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    let digits = text.first_chunk().map_or_else(padded, |&bytes| u64::from_le_bytes(bytes)) ^ (0x30 * EACH_BYTE);
    let above_nine = (digits.wrapping_add(0x76 * EACH_BYTE) | digits) & (0x80 * EACH_BYTE);
    let count = above_nine.trailing_zeros() / 8;
    let digits = digits.unbounded_shl(64 - 8 * count);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    ((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64, count as usize)
}

/// The form that nearly all numbers in meshes have: up to eight digits on each side of the point.
#[inline(always)]
fn short_decimal(text: &[u8]) -> Option<(f32, &[u8])> {
    let (is_negative, unsigned) = split_sign(text);
    let (whole, count @ 1..) = leading_digits(unsigned) else { return None };
    let after_point = unsigned[count..].strip_prefix(b".")?;
    let (fraction, count) = leading_digits(after_point);
    let (scale, rest) = (POWERS_OF_TEN[count], &after_point[count..]);
    let number = ((whole * scale + fraction) as f64 / scale as f64) as f32;
    Words { rest }.is_between_words().then_some((if is_negative { -number } else { number }, rest))
}

#[inline(never)]
fn any_number(text: &[u8]) -> Option<(f32, &[u8])> {
    let (number, length) = fast_float2::parse_partial::<f32, _>(text).ok()?;
    let rest = &text[length..];
    (Words { rest }.is_between_words() && number.is_finite()).then_some((number, rest))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Words;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(4096) })]

        #[test]
        fn numbers_parse_as_in_the_standard_library(word in "[-+]?[0-9]{0,10}(\\.[0-9]{0,10})?(e-?[0-9]|[/:é])?", end in "( 12345678)?") {
            let text = format!("{word}{end}");
            let mut words = Words { rest: text.as_bytes() };
            if !word.is_empty() {
                prop_assert_eq!(words.clone().try_number(), word.parse().ok());
                prop_assert_eq!(words.digits().filter(|_| words.is_between_words()), word.parse().ok());
            }
        }
    }
}
