//! Selections of single elements.

use std::sync::Arc;

use pentad_format::MAX_RANK;

use super::Region;
use crate::{Error, Result};

/// Coordinates of single elements, in the order in which they are transferred.
#[derive(Clone, Debug)]
pub struct Points {
    coords: Arc<Vec<u64>>,
    /// The room at the start of `coords`, for points that are put first.
    room: usize,
    bounds: Region,
}

impl PartialEq for Points {
    fn eq(&self, other: &Self) -> bool {
        self.bounds == other.bounds && self.coords() == other.coords()
    }
}

impl Eq for Points {}

impl Points {
    pub(super) fn new(rank: usize, coords: Vec<u64>) -> Result<Self> {
        if !(1..=MAX_RANK).contains(&rank) {
            return Err(Error::selection("points need between 1 and 32 axes"));
        }
        let nothing = std::ops::Range { start: u64::MAX, end: 0 };
        let mut bounds = smallvec::smallvec![nothing; rank];
        widen(&mut bounds, &coords)?;
        Ok(Self { coords: Arc::new(coords), room: 0, bounds })
    }

    /// The number of axes.
    #[inline]
    pub fn rank(&self) -> usize {
        self.bounds.len()
    }

    /// The number of points.
    #[inline]
    pub fn len(&self) -> usize {
        self.coords().len() / self.rank()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.coords().is_empty()
    }

    /// The coordinates of one point after another.
    #[inline]
    pub fn coords(&self) -> &[u64] {
        &self.coords[self.room..]
    }

    /// The points.
    #[inline]
    pub fn iter(&self) -> std::slice::ChunksExact<'_, u64> {
        self.coords().chunks_exact(self.rank())
    }

    /// The smallest box around the points.
    pub fn bounds(&self) -> &Region {
        &self.bounds
    }

    /// Adds points after the others.
    pub fn append(&mut self, coords: &[u64]) -> Result<()> {
        widen(&mut self.bounds, coords)?;
        Arc::make_mut(&mut self.coords).extend_from_slice(coords);
        Ok(())
    }

    /// Adds points before the others.
    pub fn prepend(&mut self, coords: &[u64]) -> Result<()> {
        widen(&mut self.bounds, coords)?;
        let all = Arc::make_mut(&mut self.coords);
        if self.room < coords.len() {
            let more = coords.len() + all.len();
            all.splice(..0, std::iter::repeat_n(0, more));
            self.room += more;
        }
        self.room -= coords.len();
        all[self.room..][..coords.len()].copy_from_slice(coords);
        Ok(())
    }
}

fn widen(bounds: &mut Region, coords: &[u64]) -> Result<()> {
    let bounds = bounds.as_mut_slice();
    if !coords.len().is_multiple_of(bounds.len()) {
        return Err(Error::selection("the last point lacks some of its coordinates"));
    }
    if coords.contains(&u64::MAX) {
        return Err(Error::selection("a point lies outside every array"));
    }
    for point in coords.chunks_exact(bounds.len()) {
        for (range, &at) in bounds.iter_mut().zip(point) {
            *range = range.start.min(at)..range.end.max(at + 1);
        }
    }
    Ok(())
}
