//! Times a graph's passes by the GPU's timestamps.

use std::time::Duration;

use super::adapter::Context;
use crate::Result;

/// The timestamps that may be waiting to be read.
const CAPACITY: u32 = 4096;

pub(super) struct Timer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    /// The pass of each pair of timestamps.
    pending: Vec<usize>,
    totals: Vec<Duration>,
}

impl Timer {
    /// A timer for this many passes, if the GPU has timestamps.
    pub fn new(context: &Context, passes: usize) -> Option<Self> {
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: CAPACITY };
        context.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            queries: context.device.create_query_set(&descriptor),
            resolved: context.buffer(u64::from(CAPACITY * wgpu::QUERY_SIZE), wgpu::BufferUsages::QUERY_RESOLVE),
            pending: Vec::new(),
            totals: vec![Duration::ZERO; passes],
        })
    }

    /// Makes room for timing this many more dispatches.
    pub fn reserve(&mut self, context: &Context, dispatches: usize) -> Result<()> {
        if 2 * (self.pending.len() + dispatches) > CAPACITY as usize { self.read(context) } else { Ok(()) }
    }

    /// The timestamps around one dispatch of `pass`.
    pub fn around(&mut self, pass: usize) -> wgpu::ComputePassTimestampWrites<'_> {
        let first = 2 * self.pending.len() as u32;
        self.pending.push(pass);
        wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        }
    }

    /// Each pass's time since the last call.
    pub fn take(&mut self, context: &Context) -> Result<Vec<Duration>> {
        self.read(context)?;
        Ok(self.totals.iter_mut().map(std::mem::take).collect())
    }

    fn read(&mut self, context: &Context) -> Result<()> {
        let count = self.pending.len();
        context.submit(|encoder| encoder.resolve_query_set(&self.queries, 0..2 * count as u32, &self.resolved, 0));
        let seconds_per_tick = f64::from(context.queue.get_timestamp_period()) * 1e-9;
        context.read(&self.resolved, count, |pairs: &[[u64; 2]]| {
            for (pass, [start, end]) in self.pending.drain(..).zip(pairs) {
                self.totals[pass] += Duration::from_secs_f64(end.saturating_sub(*start) as f64 * seconds_per_tick);
            }
        })
    }
}
