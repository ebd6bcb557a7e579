//! Finding the boxes that meet another among very many: a packed tree of bounding boxes.

use std::ops::Range;

use pentad_array::Region;

const FAN_OUT: usize = 8;

pub(super) struct Finder {
    /// The number of each box in the lowest level.
    numbers: Vec<usize>,
    /// In each level above the first, a box holds [`FAN_OUT`] of the level below.
    levels: Vec<Vec<Region>>,
}

fn hull(boxes: &[Region]) -> Region {
    let mut hull = boxes[0].clone();
    for (side, other) in boxes.iter().flat_map(|other| other.iter().enumerate()) {
        hull[side] = hull[side].start.min(other.start)..hull[side].end.max(other.end);
    }
    hull
}

impl Finder {
    /// The boxes are numbered, and all of one rank.
    pub fn new(mut boxes: Vec<(usize, Region)>) -> Self {
        boxes.sort_by(|a, b| a.1.iter().map(|side| side.start).cmp(b.1.iter().map(|side| side.start)));
        let (numbers, lowest): (_, Vec<_>) = boxes.into_iter().unzip();
        let above = |level: &Vec<Region>| (level.len() > FAN_OUT).then(|| level.chunks(FAN_OUT).map(hull).collect());
        Self { numbers, levels: std::iter::successors(Some(lowest), above).collect() }
    }

    /// The numbers of the boxes that meet `region`, ascending.
    pub fn meeting(&self, region: &[Range<u64>]) -> Vec<usize> {
        let meets = |other: &Region| other.iter().zip(region).all(|(a, b)| a.start < b.end && b.start < a.end);
        let mut found = vec![0];
        for level in self.levels.iter().rev() {
            let below = found.iter().flat_map(|parent| parent * FAN_OUT..level.len().min((parent + 1) * FAN_OUT));
            found = below.filter(|&at| meets(&level[at])).collect();
        }
        found.iter_mut().for_each(|at| *at = self.numbers[*at]);
        found.sort_unstable();
        found
    }
}
