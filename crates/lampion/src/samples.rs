//! Sets of absolute sample indices.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Settings;

/// The samples that every pixel holds, as ascending ranges that do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<[u32; 2]>")]
pub struct SampleRanges(Vec<[u32; 2]>);

impl SampleRanges {
    /// Each range.
    pub fn iter(&self) -> impl Iterator<Item = Range<u32>> {
        self.0.iter().map(|&[start, end]| start..end)
    }

    /// The number of samples.
    pub fn count(&self) -> u32 {
        self.count_within(0..u32::MAX)
    }

    /// From the first sample to the last, if there are any.
    pub fn hull(&self) -> Option<Range<u32>> {
        Some(self.0.first()?[0]..self.0.last()?[1])
    }

    /// The parts of the set that lie in `window`.
    pub(crate) fn within(&self, window: Range<u32>) -> impl Iterator<Item = Range<u32>> {
        let clipped = self.iter().map(move |range| range.start.max(window.start)..range.end.min(window.end));
        clipped.filter(|range| !range.is_empty())
    }

    pub(crate) fn count_within(&self, window: Range<u32>) -> u32 {
        self.within(window).map(|range| range.end - range.start).sum()
    }

    /// The first run of `wanted` that the set lacks.
    pub(crate) fn first_gap(&self, wanted: Range<u32>) -> Option<Range<u32>> {
        let mut start = wanted.start;
        for range in self.within(wanted.clone()) {
            if range.start > start {
                return Some(start..range.start);
            }
            start = range.end;
        }
        (start < wanted.end).then_some(start..wanted.end)
    }

    pub(crate) fn insert(&mut self, range: Range<u32>) {
        self.0.insert(self.0.partition_point(|other| other[0] < range.start), [range.start, range.end]);
        self.0.dedup_by(|later, earlier| {
            let touches = later[0] <= earlier[1];
            if touches {
                earlier[1] = earlier[1].max(later[1]);
            }
            touches
        });
    }
}

impl TryFrom<Vec<[u32; 2]>> for SampleRanges {
    type Error = String;

    fn try_from(ranges: Vec<[u32; 2]>) -> Result<Self, String> {
        let bounds = ranges.as_flattened();
        if !bounds.is_sorted_by(|a, b| a < b) || bounds.last() > Some(&Settings::MAX_SAMPLES) {
            return Err(format!("sample ranges must ascend and end by {}", Settings::MAX_SAMPLES));
        }
        Ok(Self(ranges))
    }
}

impl fmt::Display for SampleRanges {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let ranges: Vec<_> = self.iter().map(|range| format!("{} to {}", range.start, range.end - 1)).collect();
        formatter.write_str(&ranges.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_join_and_leave_gaps() {
        let mut set = SampleRanges::default();
        [8..12, 0..2, 20..21, 2..4].into_iter().for_each(|range| set.insert(range));
        assert_eq!((set.to_string(), set.count()), ("0 to 3, 8 to 11, 20 to 20".to_owned(), 9));
        let gaps = [0..30, 5..30, 9..15, 8..12, 20..30].map(|wanted| set.first_gap(wanted));
        assert_eq!(gaps, [Some(4..8), Some(5..8), Some(12..15), None, Some(21..30)]);
        assert!(SampleRanges::try_from(vec![[0, 5], [4, 9]]).is_err());
    }
}
