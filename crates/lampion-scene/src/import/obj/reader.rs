//! Streaming an OBJ file: runs of lines are parsed in parallel while the runs before them are gathered in order.

use std::io::Read;
use std::path::Path;

use rayon::prelude::*;

use super::parts::Parts;
use super::statements::{Run, Statement, whole_statements};
use crate::Mesh;
use crate::error::{Checked, Within, ensure};
use crate::import::budget::Budget;
use crate::import::gzip;
use crate::import::text::{self, Line};

const RUN_BYTES: u64 = 1 << 18;
const LONGEST_STATEMENT: usize = 1 << 22;
const RUNS_PER_THREAD: usize = 4;

/// Reads the geometry. `handle` gets each statement that is neither a vertex nor a face, and may change the part
/// or the smoothing group of the faces after it.
pub fn read(
    path: &Path,
    budget: &Budget,
    mut handle: impl FnMut(&Statement, Line, &mut Parts) -> Checked + Send,
) -> Checked<Vec<Mesh>> {
    let source = gzip::open(path, budget)?;
    // For the lists that faces index.
    budget.spend::<u8>(source.len())?;
    let mut splitter = Splitter { stream: text::stream(&source)?, carried: Vec::new() };
    let batch = || (0..RUNS_PER_THREAD * rayon::current_num_threads()).map(|_| Run::default()).collect::<Vec<_>>();
    let (mut parsed, mut next) = (batch(), batch());
    let mut texts = vec![Vec::new(); next.len()];
    let (mut parts, mut line) = (Parts::default(), Line::first_of(path));
    loop {
        let (gathered, read) = rayon::join(
            || parsed.iter_mut().try_for_each(|run| gather(run, &mut parts, &mut line, &mut handle)),
            || -> Checked {
                texts.iter_mut().try_for_each(|text| splitter.next(text))?;
                next.par_iter_mut().zip(&texts).for_each(|(run, text)| run.parse(text));
                Ok(())
            },
        );
        gathered.and(read)?;
        budget.spend::<u8>(next.iter().map(cost).sum())?;
        if texts[0].is_empty() {
            return Ok(parts.into_meshes());
        }
        std::mem::swap(&mut parsed, &mut next);
    }
}

/// Roughly the most memory that a run's faces, and the notes or parts of its other statements, come to.
fn cost(run: &Run) -> u64 {
    let others = run.statements.iter().filter(|(_, statement)| !matches!(statement, Statement::Face { .. }));
    (64 * run.corners.len() + 512 * others.count()) as u64
}

/// Adds a run that starts at `start`, and moves that past it.
fn gather(
    run: &mut Run,
    parts: &mut Parts,
    start: &mut Line,
    handle: &mut impl FnMut(&Statement, Line, &mut Parts) -> Checked,
) -> Checked {
    let before = parts.pool.counts();
    parts.pool.append(&mut run.pool);
    let mut corners = run.corners.as_slice();
    let line = |offset: u32| start.at(start.number + offset as usize);
    for &(offset, ref statement) in &run.statements {
        if let &Statement::Face { corners: count, counts } = statement {
            let face;
            (face, corners) = corners.split_at(count as usize);
            let counts = std::array::from_fn(|list| before[list] + counts[list]);
            parts.add_face(face, counts).map_err(|cause| format!("{}: {cause}", line(offset)))?;
        } else {
            handle(statement, line(offset), parts).within(line(offset))?;
        }
    }
    *start = line(run.lines);
    run.error.take().map_or(Ok(()), Err).within(start)
}

/// Cuts a stream into runs of whole statements.
struct Splitter<R> {
    stream: R,
    carried: Vec<u8>,
}

impl<R: Read> Splitter<R> {
    /// Replaces `text` with the next run, which is empty at the end.
    fn next(&mut self, text: &mut Vec<u8>) -> Checked {
        text.clear();
        text.append(&mut self.carried);
        while self.stream.by_ref().take(RUN_BYTES).read_to_end(text).map_err(|error| error.to_string())? > 0 {
            let length = whole_statements(text);
            if length > 0 {
                self.carried.extend(text.drain(length..));
                break;
            }
            ensure!(text.len() <= LONGEST_STATEMENT, "a line is longer than {} MiB", LONGEST_STATEMENT >> 20);
        }
        Ok(())
    }
}
