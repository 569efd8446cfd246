//! Large buffers. On small pages, touching one for the first time costs more than filling it.

use bytemuck::Zeroable;
use rayon::prelude::*;

/// The size of a huge page on most systems, and a multiple of every small one's.
const HUGE_PAGE: usize = 2 << 20;

/// `count` zeros that are not touched yet, or `None` if there is no room.
pub fn try_zeroed<T: Zeroable>(count: usize) -> Option<Vec<T>> {
    let mut values = bytemuck::try_zeroed_vec(count).ok()?;
    prefer_huge_pages(&mut values);
    Some(values)
}

/// An empty list with room for `count` values.
pub fn with_room<T>(count: usize) -> Vec<T> {
    let mut values = Vec::with_capacity(count);
    prefer_huge_pages(values.spare_capacity_mut());
    values
}

/// Collects `values` on all threads.
pub fn collect<T: Send>(values: impl IndexedParallelIterator<Item = T>) -> Vec<T> {
    let mut list = with_room(values.len());
    list.par_extend(values.with_min_len(1 << 13));
    list
}

/// `count` zeros. All threads write them, because the allocator would clear aligned records on one.
pub fn zeroed<T: Zeroable + Send>(count: usize) -> Vec<T> {
    collect((0..count).into_par_iter().map(|_| T::zeroed()))
}

fn prefer_huge_pages<T>(values: &mut [T]) {
    let start = values.as_mut_ptr().cast::<u8>();
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let length = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: the pages lie within `values`, and this advice changes neither their contents nor their protection.
        unsafe {
            libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE)
        };
    }
}
