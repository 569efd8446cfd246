//! Reading a PLY file's rows: one by one in any layout, or in parallel blocks where all are equally long.

use rayon::prelude::*;

use super::header::{Element, Format, Scalar};
use crate::error::{Checked, Within, ensure};
use crate::import::source::Source;
use crate::import::text::{Words, expected};

/// Small enough to stay in the cache while it is taken apart.
pub const BLOCK_ROWS: usize = 1 << 12;

/// The data that has not been read yet.
pub struct Body {
    pub format: Format,
    rest: Source,
}

/// The values of one row, with those of each property in a list of their own.
pub type Row = [Vec<f64>];

impl Body {
    pub fn new(format: Format, rest: Source) -> Self {
        Self { format, rest }
    }

    /// Refuses a count of rows that the file is too short for.
    pub fn check_count(&self, element: &Element) -> Checked {
        let least = element.rows.saturating_mul(element.shortest_row(self.format).max(1) as u64);
        ensure!(least <= self.rest.len(), "{} rows cannot fit in the {} bytes left", element.rows, self.rest.len());
        Ok(())
    }

    pub fn skip(&mut self, bytes: u64) -> Checked {
        self.rest = self.rest.slice(bytes, self.rest.len().saturating_sub(bytes))?;
        Ok(())
    }

    /// The next rows, [`BLOCK_ROWS`] at a time, or `None` if the file ends before them. They are not skipped.
    pub fn blocks(
        &self,
        rows: usize,
        stride: usize,
    ) -> Option<impl IndexedParallelIterator<Item = Checked<Vec<u8>>> + use<>> {
        let table = self.rest.slice(0, (rows as u64).saturating_mul(stride as u64)).ok()?;
        let block = move |first: usize| {
            table.slice(first as u64 * stride as u64, (BLOCK_ROWS.min(rows - first) * stride) as u64)?.read()
        };
        Some((0..rows).into_par_iter().step_by(BLOCK_ROWS).map(block))
    }

    /// Visits and skips each of an element's rows.
    pub fn each_row(&mut self, element: &Element, mut visit: impl FnMut(usize, &Row) -> Checked) -> Checked {
        let bytes: Vec<u8> = self.rest.read()?;
        let mut values = Values { words: Words { rest: &bytes }, format: self.format };
        let mut row = vec![Vec::new(); element.properties.len()];
        for index in 0..element.rows as usize {
            values.read_row(element, &mut row).and_then(|()| visit(index, &row)).within(format_args!("row {index}"))?;
        }
        self.skip((bytes.len() - values.words.rest.len()) as u64)
    }
}

struct Values<'a> {
    words: Words<'a>,
    format: Format,
}

impl Values<'_> {
    fn read_row(&mut self, element: &Element, row: &mut Row) -> Checked {
        for (property, list) in element.properties.iter().zip(row) {
            list.clear();
            let length = property.length.map_or(Ok(1.0), |scalar| self.next(scalar))?;
            let most = self.words.rest.len().max(1) as f64;
            ensure!((0.0..=most).contains(&length), "a list of {length} values does not fit in the file");
            for _ in 0..length as usize {
                list.push(self.next(property.scalar)?);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn next(&mut self, scalar: Scalar) -> Checked<f64> {
        if self.format == Format::Ascii {
            self.words.peek_any_line();
            let word = self.words.word();
            return fast_float2::parse(word).map_err(|_| expected("a number", word));
        }
        let bytes = self.words.rest.split_off(..scalar.size()).ok_or("the data is cut short")?;
        Ok(scalar.decode(bytes, self.format))
    }
}
