//! Going through a large array in boxes of bounded size.

use pentad_format::Dims;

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
            let room = limit / shape.iter().fold(1_u64, |count, &size| count.saturating_mul(size));
            shape[axis] = shape[axis].saturating_mul(room.max(1)).min(dims[axis].max(1));
            if shape[axis] < dims[axis] {
                break;
            }
        }
        Self { dims: dims.into(), shape, next: (!dims.contains(&0)).then(|| Dims::from_elem(0, dims.len())) }
    }

    /// The shape of a box that no edge cuts.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }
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
}
