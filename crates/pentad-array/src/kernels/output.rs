//! One output buffer that many threads fill, each through the parts of a plan that it has claimed.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use smallvec::SmallVec;

use super::{Buffer, Stretches};
use crate::{Context, Conversion, Part, Plan, Result};

/// The memory side of a read, shared among threads.
pub struct Output<'a> {
    plan: &'a Plan<'a>,
    buffer: Buffer<'a>,
    size: usize,
    /// A bit for each part.
    claimed: SmallVec<[AtomicU64; 4]>,
    /// Present if the memory selection repeats a point, so that two parts may share an element.
    turns: Option<Mutex<()>>,
}

// SAFETY: the buffer is reached only through `Target`, which keeps threads to different elements or takes turns.
unsafe impl Sync for Output<'_> {}
// SAFETY: it stands for a mutable slice of bytes.
unsafe impl Send for Output<'_> {}

impl<'a> Output<'a> {
    /// Shares `memory`, whose elements have `size` bytes.
    pub fn new(plan: &'a Plan<'a>, memory: &'a mut [u8], size: usize) -> Self {
        let claimed = std::iter::repeat_with(AtomicU64::default).take(plan.len().div_ceil(64)).collect();
        let turns = (plan.len() > 1 && plan.memory().has_repeats()).then(Mutex::default);
        Self { plan, buffer: Buffer::for_total(memory, plan.count().saturating_mul(size as u64)), size, claimed, turns }
    }

    /// Takes the `index`th part of the plan until the result is dropped. It panics if that part is taken.
    #[inline]
    pub fn claim(&self, index: usize) -> Target<'_> {
        self.claim_strip(index, 1)
    }

    /// The same for a [strip](Plan::strip).
    #[inline]
    pub fn claim_strip(&self, index: usize, len: usize) -> Target<'_> {
        let part = self.plan.strip(index, len);
        for (word, bits) in self.bits(&part) {
            assert!(word.fetch_or(bits, Ordering::Acquire) & bits == 0, "a part of the output is claimed twice");
        }
        // SAFETY: the claim is exclusive, and a target names only its part's elements, at the one size. The parts
        // divide the selection's ordinals, and different ordinals have different positions, or else `turns` is held.
        let buffer = unsafe { self.buffer.alias() };
        Target { output: self, part, buffer }
    }

    #[inline]
    fn bits(&self, part: &Part) -> impl Iterator<Item = (&AtomicU64, u64)> {
        let Range { start, end } = part.indexes();
        (start / 64..end.div_ceil(64)).map(move |word| {
            let (low, high) = (start.saturating_sub(word * 64), ((word + 1) * 64).saturating_sub(end));
            (&self.claimed[word], u64::MAX << low & u64::MAX >> high)
        })
    }

    #[inline]
    fn take_turn(&self, size: usize) -> Option<MutexGuard<'_, ()>> {
        assert_eq!(size, self.size, "the elements differ in size from the output's");
        self.turns.as_ref().map(|turns| turns.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// The right to write one part of an [`Output`]. Its methods mirror those of [`Part`].
pub struct Target<'a> {
    output: &'a Output<'a>,
    part: Part<'a>,
    buffer: Buffer<'a>,
}

impl<'a> Target<'a> {
    /// The part.
    #[inline]
    pub fn part(&self) -> &Part<'a> {
        &self.part
    }

    /// Where to read or decode the part's [`span`](Part::span) to, if it is one stretch on both sides.
    #[inline]
    pub fn contiguous(&mut self) -> Option<&mut [u8]> {
        let pair = self.part.contiguous().filter(|_| self.output.turns.is_none())?;
        let stretch = Stretches::new(pair.memory, pair.length, 0, 1, self.output.size);
        Some(self.buffer.slice(stretch.start..stretch.end()))
    }

    /// Copies from `chunk`, which starts at position `first`.
    #[inline]
    pub fn scatter(&mut self, chunk: &[u8], first: u64) {
        let _turn = self.output.take_turn(self.output.size);
        self.part.scatter_into(chunk, first, &mut self.buffer, self.output.size);
    }

    /// Converts from `chunk`, which starts at position `first`.
    #[inline]
    pub fn scatter_converted(
        &mut self,
        chunk: &[u8],
        first: u64,
        conversion: &Conversion,
        context: &mut Context,
    ) -> Result<()> {
        let _turn = self.output.take_turn(conversion.dst_size());
        self.part.convert_into(chunk, first, &mut self.buffer, conversion, context)
    }

    /// Sets every element to `element`.
    pub fn fill(&mut self, element: &[u8]) {
        let _turn = self.output.take_turn(element.len());
        self.part.fill_into(&mut self.buffer, element);
    }

    /// Sets every element to the conversion of `element`.
    pub fn fill_converted(&mut self, element: &[u8], conversion: &Conversion, context: &mut Context) -> Result<()> {
        let _turn = self.output.take_turn(conversion.dst_size());
        self.part.fill_converted_into(&mut self.buffer, element, conversion, context)
    }
}

impl Drop for Target<'_> {
    #[inline]
    fn drop(&mut self) {
        self.output.bits(&self.part).for_each(|(word, bits)| _ = word.fetch_and(!bits, Ordering::Release));
    }
}
