//! Moving a part's elements between its chunk and memory.
//!
//! `chunk` holds the chunk's elements from position `first` on, at least over the part's span. A buffer that is too
//! short is the caller's fault, and panics.

use super::{Pair, Part};
use crate::kernels::{Buffer, Stretches};
use crate::{Context, Conversion, Result, Strides};

impl Pair {
    /// Copies its elements, of `size` bytes, from `memory` into a whole `chunk`.
    #[inline]
    pub fn gather(&self, memory: &[u8], chunk: &mut [u8], size: usize) {
        Buffer::new(chunk).copy(self.in_chunk(0, size), memory, self.in_memory(size));
    }

    /// The stretches in the chunk, in bytes.
    #[inline]
    fn in_chunk(&self, first: u64, size: usize) -> Stretches {
        Stretches::new(self.file - first, self.length, self.file_stride, self.repeat, size)
    }

    /// The stretches in memory, in bytes.
    #[inline]
    fn in_memory(&self, size: usize) -> Stretches {
        Stretches::new(self.memory, self.length, self.memory_stride, self.repeat, size)
    }
}

impl Part<'_> {
    /// Copies elements of `size` bytes from `memory` into `chunk`, which starts at position `first`.
    #[inline]
    pub fn gather(&self, memory: &[u8], chunk: &mut [u8], first: u64, size: usize) {
        let mut chunk = Buffer::new(chunk);
        self.for_each(&mut |pair| chunk.copy(pair.in_chunk(first, size), memory, pair.in_memory(size)));
    }

    /// Copies elements of `size` bytes from `chunk`, which starts at position `first`, into `memory`.
    #[inline]
    pub fn scatter(&self, chunk: &[u8], first: u64, memory: &mut [u8], size: usize) {
        self.scatter_into(chunk, first, &mut Buffer::new(memory), size);
    }

    /// Sets the part's elements in `memory` to `element`.
    pub fn fill(&self, memory: &mut [u8], element: &[u8]) {
        self.fill_into(&mut Buffer::new(memory), element);
    }

    /// Like [`gather`](Self::gather), through a conversion, for which `chunk` is the background.
    pub fn gather_converted(
        &self,
        memory: &[u8],
        chunk: &mut [u8],
        first: u64,
        conversion: &Conversion,
        context: &mut Context,
    ) -> Result<()> {
        let (from, to) = (conversion.src_size(), conversion.dst_size());
        if conversion.is_identity() {
            self.gather(memory, chunk, first, to);
            return Ok(());
        }
        let mut chunk = Buffer::new(chunk);
        self.try_for_each(|pair| {
            convert(memory, pair.in_memory(from), &mut chunk, pair.in_chunk(first, to), conversion, context)
        })
    }

    /// Like [`scatter`](Self::scatter), through a conversion, for which `memory` is the background.
    pub fn scatter_converted(
        &self,
        chunk: &[u8],
        first: u64,
        memory: &mut [u8],
        conversion: &Conversion,
        context: &mut Context,
    ) -> Result<()> {
        self.convert_into(chunk, first, &mut Buffer::new(memory), conversion, context)
    }

    /// Like [`fill`](Self::fill), but converts `element` anew for each place, as members that it lacks and data that
    /// it points to require.
    pub fn fill_converted(
        &self,
        memory: &mut [u8],
        element: &[u8],
        conversion: &Conversion,
        context: &mut Context,
    ) -> Result<()> {
        self.fill_converted_into(&mut Buffer::new(memory), element, conversion, context)
    }

    // These touch only the part's own elements of `memory`, which `Output` relies on.

    #[inline]
    pub(crate) fn scatter_into(&self, chunk: &[u8], first: u64, memory: &mut Buffer, size: usize) {
        match (self.points(), size) {
            (Some(points), 4) => scatter_points::<4>(points, chunk, first, memory),
            (Some(points), 8) => scatter_points::<8>(points, chunk, first, memory),
            _ => self.scatter_pairs(chunk, first, memory, size),
        }
    }

    #[inline]
    fn scatter_pairs(&self, chunk: &[u8], first: u64, memory: &mut Buffer, size: usize) {
        let mut last = None;
        self.for_each(&mut |pair| {
            let to = pair.in_memory(size);
            last.replace(to.start).into_iter().for_each(|last| memory.foresee(last, to));
            memory.copy(to, chunk, pair.in_chunk(first, size));
        });
    }

    pub(crate) fn fill_into(&self, memory: &mut Buffer, element: &[u8]) {
        self.for_each(&mut |pair| memory.fill(pair.in_memory(element.len()), element));
    }

    pub(crate) fn convert_into(
        &self,
        chunk: &[u8],
        first: u64,
        memory: &mut Buffer,
        conversion: &Conversion,
        context: &mut Context,
    ) -> Result<()> {
        let (from, to) = (conversion.src_size(), conversion.dst_size());
        if conversion.is_identity() {
            self.scatter_into(chunk, first, memory, to);
            return Ok(());
        }
        self.try_for_each(|pair| {
            convert(chunk, pair.in_chunk(first, from), memory, pair.in_memory(to), conversion, context)
        })
    }

    pub(crate) fn fill_converted_into(
        &self,
        memory: &mut Buffer,
        element: &[u8],
        conversion: &Conversion,
        context: &mut Context,
    ) -> Result<()> {
        let strides = Strides { src: 0, dst: conversion.dst_size() };
        if !conversion.needs_background() && conversion.is_thread_safe() && context.exceptions.is_none() {
            let mut converted = smallvec::SmallVec::<[u8; 64]>::from_elem(0, strides.dst);
            conversion.run(element, &mut converted, 1, context)?;
            self.fill_into(memory, &converted);
            return Ok(());
        }
        self.try_for_each(|pair| {
            pair.in_memory(strides.dst).ranges().try_for_each(|range| {
                conversion.run_strided(element, memory.slice(range), strides, pair.length as usize, context)
            })
        })
    }
}

/// A loop this short lets the processor wait for many cache lines at once.
fn scatter_points<const SIZE: usize>(points: &[[u64; 2]], chunk: &[u8], first: u64, memory: &mut Buffer) {
    let elements = chunk.as_chunks::<SIZE>().0;
    for &[from, to] in points {
        let start = (to as usize).saturating_mul(SIZE);
        memory.slice(start..start.saturating_add(SIZE)).copy_from_slice(&elements[(from - first) as usize]);
    }
}

fn convert(
    src: &[u8],
    from: Stretches,
    dst: &mut Buffer,
    to: Stretches,
    conversion: &Conversion,
    context: &mut Context,
) -> Result<()> {
    let count = to.length / conversion.dst_size();
    if count == 1 && to.stride == to.length {
        let strides = Strides { src: from.stride, dst: to.stride };
        return conversion.run_strided(&src[from.start..], dst.slice(to.start..to.end()), strides, to.repeat, context);
    }
    from.ranges().zip(to.ranges()).try_for_each(|(from, to)| conversion.run(&src[from], dst.slice(to), count, context))
}
