//! Strided copies, checked once for all their stretches.

use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::copy_nonoverlapping;

use super::prefetch::{self, LINE};

/// A transfer of this many bytes outgrows the processor's caches.
const STREAMED_TOTAL: u64 = 16 << 20;

/// A shorter stretch has too few whole cache lines to gain from streaming.
const STREAMED_STRETCH: usize = 512;

/// Up to this length, a stretch ends before the processor has learnt to load its lines ahead.
const SHORT_ROW: usize = 2048;

/// About how many bytes ahead of a copy such rows are asked for.
const LEAD: usize = 4096;

/// `repeat` stretches of `length` bytes, whose starts lie `stride` apart.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stretches {
    pub start: usize,
    pub length: usize,
    pub stride: usize,
    pub repeat: usize,
}

impl Stretches {
    /// From counts of elements of `size` bytes. What overflows saturates, and so lies in no buffer.
    #[inline]
    pub fn new(start: u64, length: u64, stride: u64, repeat: u64, size: usize) -> Self {
        let bytes = |count: u64| usize::try_from(count).unwrap_or(usize::MAX).saturating_mul(size);
        Self { start: bytes(start), length: bytes(length), stride: bytes(stride), repeat: repeat as usize }
    }

    #[inline]
    pub fn end(&self) -> usize {
        self.repeat.saturating_sub(1).saturating_mul(self.stride).saturating_add(self.start).saturating_add(self.length)
    }

    #[inline]
    pub fn ranges(self) -> impl Iterator<Item = Range<usize>> {
        (0..self.repeat).map(move |n| self.start + n * self.stride).map(move |start| start..start + self.length)
    }
}

/// A mutable slice that never borrows more of itself than each call names.
pub(crate) struct Buffer<'a> {
    start: *mut u8,
    len: usize,
    /// Whether long stretches go past the processor's caches.
    streams: bool,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> Buffer<'a> {
    #[inline]
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self { start: bytes.as_mut_ptr(), len: bytes.len(), streams: false, borrow: PhantomData }
    }

    /// A buffer into which `total` bytes will be copied. If no cache can hold them, reading the old bytes is spared.
    #[inline]
    pub(super) fn for_total(bytes: &'a mut [u8], total: u64) -> Self {
        Self { streams: total >= STREAMED_TOTAL, ..Self::new(bytes) }
    }

    /// A second handle on the same bytes.
    ///
    /// # Safety
    /// While it lives, no other handle may touch a byte that is named in a call on it.
    #[inline]
    pub(super) unsafe fn alias(&self) -> Self {
        Self { ..*self }
    }

    #[inline]
    pub fn slice(&mut self, range: Range<usize>) -> &mut [u8] {
        assert!(range.start <= range.end && range.end <= self.len, "a stretch lies outside its buffer");
        // SAFETY: the range is inside the borrowed bytes, and only this handle touches it.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start), range.len()) }
    }

    /// Copies the stretches `from` in `src` to the stretches `to`, which have the same length and number.
    #[inline]
    pub fn copy(&mut self, to: Stretches, src: &[u8], from: Stretches) {
        let from = Stretches { length: to.length, repeat: to.repeat, ..from };
        assert!(to.end() <= self.len && from.end() <= src.len(), "a stretch lies outside its buffer");
        if self.streams && to.length >= STREAMED_STRETCH {
            to.ranges().zip(from.ranges()).for_each(|(to, from)| stream(&src[from], self.slice(to)));
            return end_streaming();
        }
        // SAFETY: every stretch was just checked to be inside its buffer, and a shared borrow cannot overlap ours.
        unsafe { copy(src.as_ptr().add(from.start), from.stride, self.start.add(to.start), to) }
    }

    /// Asks for the bytes that are due some steps after `next`, if the step to that from `last` is repeated.
    #[inline]
    pub fn foresee(&self, last: usize, next: Stretches) {
        if next.stride == next.length && (LINE..=SHORT_ROW).contains(&(next.length * next.repeat)) {
            let ahead = next.start.wrapping_add(next.start.wrapping_sub(last).wrapping_mul(6));
            prefetch::lines(self.start.wrapping_add(ahead), next.length * next.repeat);
        }
    }

    /// Fills stretches whose length is a multiple of `element`'s.
    pub fn fill(&mut self, to: Stretches, element: &[u8]) {
        if to.length == element.len() {
            self.copy(to, element, Stretches { start: 0, stride: 0, ..to });
        } else {
            to.ranges().for_each(|range| fill(self.slice(range), element));
        }
    }
}

/// Copies whole cache lines straight to memory. [`end_streaming`] must come before `dst` is used.
#[cfg(target_arch = "x86_64")]
#[inline]
fn stream(src: &[u8], dst: &mut [u8]) {
    use std::arch::x86_64::{_mm_loadu_si128, _mm_stream_si128};

    let start = (dst.as_ptr().addr().wrapping_neg() % 64).min(dst.len());
    let end = start + (dst.len() - start) / 64 * 64;
    dst[..start].copy_from_slice(&src[..start]);
    let (from, to) = (src[start..end].as_chunks::<64>().0, dst[start..end].as_chunks_mut::<64>().0);
    for (from, to) in from.iter().zip(to) {
        for at in [0, 16, 32, 48] {
            // SAFETY: both have 16 bytes from `at`, and `to` starts a cache line. Every x86-64 has SSE2.
            unsafe { _mm_stream_si128(to[at..].as_mut_ptr().cast(), _mm_loadu_si128(from[at..].as_ptr().cast())) };
        }
    }
    dst[end..].copy_from_slice(&src[end..]);
}

#[cfg(not(target_arch = "x86_64"))]
fn stream(src: &[u8], dst: &mut [u8]) {
    dst.copy_from_slice(src);
}

/// Orders streamed stores before whatever follows.
#[inline]
fn end_streaming() {
    // SAFETY: every x86-64 has SSE.
    #[cfg(target_arch = "x86_64")]
    #[allow(unused_unsafe)]
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

/// Repeats `element` throughout `bytes`. An empty one means zeros.
pub fn fill(bytes: &mut [u8], element: &[u8]) {
    /// Copies from a prefix no longer than this stay in the first cache.
    const PREFIX: usize = 8192;
    let first = element.first().copied().unwrap_or(0);
    if element.iter().all(|&byte| byte == first) {
        return bytes.fill(first);
    }
    let mut done = element.len().min(bytes.len());
    bytes[..done].copy_from_slice(&element[..done]);
    let mut prefix = done;
    while done < bytes.len() {
        let length = prefix.min(bytes.len() - done);
        bytes.copy_within(..length, done);
        done += length;
        if prefix < PREFIX {
            prefix = done;
        }
    }
}

/// # Safety
/// The stretches of `to`, and the same ones `src_stride` apart, must lie in two separate buffers from `dst` and `src`.
#[inline]
unsafe fn copy(src: *const u8, src_stride: usize, dst: *mut u8, to: Stretches) {
    let Stretches { length, stride, repeat, .. } = to;
    let starts = (0..repeat).map(|n| (src.wrapping_add(n * src_stride), dst.wrapping_add(n * stride)));
    // A call to `memcpy` costs more than a short stretch, so those take one or two moves of a fixed size.
    macro_rules! moves {
        ($size:expr, $($offset:expr),+) => {
            for (src, dst) in starts {
                // SAFETY: each move lies within the first `length` bytes of its stretch.
                $(unsafe { copy_nonoverlapping(src.add($offset), dst.add($offset), $size) };)+
            }
        };
    }
    match length {
        1 => moves!(1, 0),
        2 => moves!(2, 0),
        3 => moves!(2, 0, 1),
        4 => moves!(4, 0),
        5..8 => moves!(4, 0, length - 4),
        8 => moves!(8, 0),
        9..=16 => moves!(8, 0, length - 8),
        17..=32 => moves!(16, 0, length - 16),
        33..=64 => moves!(32, 0, length - 32),
        65..=96 => moves!(32, 0, 32, length - 32),
        97..=128 => moves!(64, 0, length - 64),
        // SAFETY: the caller vouches for the same.
        ..=SHORT_ROW if repeat > 1 && stride.max(src_stride) > length => unsafe { copy_rows(src, src_stride, dst, to) },
        _ => moves!(length, 0),
    }
}

/// Copies line by line, and with each asks for the same line of a later row.
///
/// # Safety
/// As for [`copy`], and a stretch must be at least a line long.
#[inline(never)]
unsafe fn copy_rows(src: *const u8, src_stride: usize, dst: *mut u8, to: Stretches) {
    let Stretches { length, stride, repeat, .. } = to;
    let (far, far_stride) = if src_stride > stride { (src, src_stride) } else { (dst.cast_const(), stride) };
    let lead = LEAD.div_ceil(length);
    (1..lead.min(repeat)).for_each(|n| prefetch::lines(far.wrapping_add(n * far_stride), length));
    for n in 0..repeat {
        let (src, dst) = (src.wrapping_add(n * src_stride), dst.wrapping_add(n * stride));
        let later = far.wrapping_add((n + lead).min(repeat - 1) * far_stride);
        let step = |at: usize| {
            prefetch::line(later.wrapping_add(at));
            // SAFETY: a line from `at` lies within the first `length` bytes of both stretches.
            unsafe { copy_nonoverlapping(src.add(at), dst.add(at), LINE) };
        };
        (0..(length - 1) / LINE).for_each(|line| step(line * LINE));
        step(length - LINE);
        prefetch::line(later.wrapping_add(length - 1));
    }
}
