//! The elements that one step of a conversion works on.

use crate::Result;
use crate::kernels::{Buffer, Stretches, prefetch};

/// Elements that are no further apart than this use every line of memory between them.
const DENSE: usize = 64;

/// The bytes from one element's start to the next. A source stride of zero repeats one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strides {
    /// In the source.
    pub src: usize,
    /// In the destination.
    pub dst: usize,
}

impl Strides {
    /// The same on both sides.
    #[inline]
    pub fn both(stride: usize) -> Self {
        Self { src: stride, dst: stride }
    }
}

/// At least one element on each side, where each buffer starts at its first.
pub(super) struct Batch<'a> {
    pub src: &'a [u8],
    pub dst: &'a mut [u8],
    pub sizes: Strides,
    pub strides: Strides,
    pub count: usize,
}

impl Batch<'_> {
    #[inline]
    pub fn is_dense(&self) -> bool {
        self.sizes == self.strides
    }

    /// Copies as many bytes of each element as a destination element has.
    #[inline]
    pub fn copy(self) {
        let (length, repeat) = if self.strides == Strides::both(self.sizes.dst) {
            (self.sizes.dst * self.count, 1)
        } else {
            (self.sizes.dst, self.count)
        };
        let to = Stretches { start: 0, length, stride: self.strides.dst, repeat };
        Buffer::new(self.dst).copy(to, self.src, Stretches { stride: self.strides.src, ..to });
    }

    /// One field of every element.
    #[inline]
    pub fn field(&mut self, offsets: Strides, sizes: Strides) -> Batch<'_> {
        Batch { src: &self.src[offsets.src..], dst: &mut self.dst[offsets.dst..], sizes, ..*self }
    }

    #[inline]
    pub fn for_each(&mut self, mut visit: impl FnMut(&[u8], &mut [u8]) -> Result<()>) -> Result<()> {
        let Self { sizes, strides, .. } = *self;
        (0..self.count).try_for_each(|n| {
            visit(&self.src[n * strides.src..][..sizes.src], &mut self.dst[n * strides.dst..][..sizes.dst])
        })
    }

    /// Visits up to `limit` elements at a time, in buffers that end with their last.
    #[inline]
    pub fn for_each_block(&mut self, limit: usize, mut visit: impl FnMut(Batch) -> Result<()>) -> Result<()> {
        let Self { sizes, strides, .. } = *self;
        let mut first = 0;
        while first < self.count {
            let count = limit.min(self.count - first);
            // Passes that stay in the cache make the processor stop loading ahead.
            for (bytes, stride) in [(self.src, strides.src), (self.dst, strides.dst)] {
                let next = bytes.get((first + count) * stride..).filter(|_| stride <= DENSE).unwrap_or_default();
                prefetch(&next[..next.len().min(count * stride)]);
            }
            let src = &self.src[first * strides.src..][..(count - 1) * strides.src + sizes.src];
            let dst = &mut self.dst[first * strides.dst..][..(count - 1) * strides.dst + sizes.dst];
            visit(Batch { src, dst, sizes, strides, count })?;
            first += count;
        }
        Ok(())
    }
}
