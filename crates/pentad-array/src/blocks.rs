//! Going through a large array in boxes of bounded size.

use std::ops::Range;

use num_integer::gcd;
use pentad_format::{Dims, product};

use crate::Region;

/// Boxes that cover an array once, in row-major order of the boxes.
#[derive(Clone, Debug)]
pub struct Blocks {
    dims: Dims,
    shape: Dims,
    next: Option<Dims>,
}

impl Blocks {
    /// Boxes of at most `limit` elements that are made of whole chunks; one chunk, if that is larger.
    /// With no `chunk`, each box is a run of consecutive elements.
    pub fn new(dims: &[u64], chunk: Option<&[u64]>, limit: u64) -> Self {
        let unit = |axis: usize| chunk.map_or(1, |chunk| chunk[axis]).min(dims[axis]).max(1);
        let mut shape: Dims = (0..dims.len()).map(unit).collect();
        for axis in (0..dims.len()).rev() {
            let room = limit / product(&shape);
            shape[axis] = shape[axis].saturating_mul(room.max(1)).min(dims[axis].max(1));
            if shape[axis] < dims[axis] {
                break;
            }
        }
        Self { dims: dims.into(), shape, next: (!dims.contains(&0)).then(|| Dims::from_elem(0, dims.len())) }
    }

    /// Like [`new`](Self::new), for an array that is also read in chunks of `other`. Boxes grow past `limit`, up to
    /// `most` elements, while that cuts fewer of those.
    pub fn across(dims: &[u64], chunk: &[u64], other: &[u64], limit: u64, most: u64) -> Self {
        // How many times a chunk of `other` is read, on average, for boxes of this size on one axis.
        let rereads = |axis: usize, size: u64| {
            let across = other[axis].min(dims[axis]).max(1);
            if size >= dims[axis] { 1.0 } else { 1.0 + (across - gcd(size, across)) as f64 / size as f64 }
        };
        let mut shape = Self::new(dims, Some(chunk), 1).shape;
        while (0..dims.len()).map(|axis| rereads(axis, shape[axis])).product::<f64>() > 1.1 {
            let len = product(&shape);
            let steps = (0..dims.len()).flat_map(|axis| {
                let factors = [2, other[axis] / gcd(shape[axis], other[axis])];
                factors.map(|factor| (axis, shape[axis].saturating_mul(factor).min(dims[axis])))
            });
            let gains = steps.filter(|&(axis, size)| size > shape[axis] && size <= most / (len / shape[axis])).map(
                |(axis, size)| {
                    let saving = rereads(axis, shape[axis]) / rereads(axis, size);
                    (saving.log(size as f64 / shape[axis] as f64), axis, size)
                },
            );
            let best = gains.filter(|step| step.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0));
            let Some((_, axis, size)) = best else { break };
            shape[axis] = size;
        }
        Self::new(dims, Some(&shape), limit)
    }

    /// The shape of a box that no edge cuts.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }
}

/// The first and the second half of the elements of `region`, unless it has only one.
pub fn halves(region: &Region) -> Option<[Region; 2]> {
    let axis = region.iter().position(|side| side.end - side.start > 1)?;
    let (mut low, mut high, middle) = (region.clone(), region.clone(), region[axis].start.midpoint(region[axis].end));
    (low[axis].end, high[axis].start) = (middle, middle);
    Some([low, high])
}

/// The number of elements in a box, or `u64::MAX` if they are more.
#[inline]
pub fn volume(region: &[Range<u64>]) -> u64 {
    region.iter().fold(1, |count, side| count.saturating_mul(side.end.saturating_sub(side.start)))
}

impl Iterator for Blocks {
    type Item = Region;

    fn next(&mut self) -> Option<Region> {
        let mut start = self.next.take()?;
        let side = |axis: usize| start[axis]..start[axis].saturating_add(self.shape[axis]).min(self.dims[axis]);
        let region: Region = (0..start.len()).map(side).collect();
        if let Some(axis) = region.iter().zip(&self.dims).rposition(|(side, &dim)| side.end < dim) {
            start[axis] = region[axis].end;
            start[axis + 1..].fill(0);
            self.next = Some(start);
        }
        Some(region)
    }
}

#[cfg(test)]
mod tests {
    use super::Blocks;

    #[test]
    fn covers_the_array_in_whole_chunks() {
        let boxes: Vec<_> = Blocks::new(&[5, 7], Some(&[2, 3]), 12).map(|region| region.to_vec()).collect();
        assert_eq!(boxes, [[0..2, 0..6], [0..2, 6..7], [2..4, 0..6], [2..4, 6..7], [4..5, 0..6], [4..5, 6..7]]);
        assert_eq!(Blocks::new(&[5, 7], None, 15).shape(), [2, 7]);
        assert_eq!(Blocks::new(&[], None, 15).count(), 1);
        assert_eq!(Blocks::new(&[3, 0], None, 15).count(), 0);
    }

    #[test]
    fn grows_to_hold_whole_chunks_of_another_grid() {
        assert_eq!(Blocks::across(&[900, 900], &[20, 30], &[20, 30], 1, 10_000).shape(), [20, 30]);
        assert_eq!(Blocks::across(&[900, 900], &[20, 30], &[30, 20], 1, 10_000).shape(), [60, 60]);
        assert_eq!(Blocks::across(&[900, 900], &[1, 900], &[900, 1], 1, 1 << 20).shape(), [900, 900]);
        assert_eq!(Blocks::across(&[900, 900], &[1, 900], &[900, 1], 1, 10_000).shape(), [8, 900]);
    }
}
