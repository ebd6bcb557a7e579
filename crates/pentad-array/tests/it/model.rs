//! Random selections, each with the positions of its elements worked out the slow way.

use fastrand::Rng;
use pentad_array::{Selection, SetOp, Slice};

pub const OPS: [SetOp; 5] =
    [SetOp::Union, SetOp::SymmetricDifference, SetOp::Difference, SetOp::Intersection, SetOp::ReverseDifference];

pub fn size(dims: &[u64]) -> u64 {
    dims.iter().product()
}

pub fn point(position: u64, dims: &[u64]) -> Vec<u64> {
    (0..dims.len()).map(|axis| position / size(&dims[axis + 1..]) % dims[axis]).collect()
}

pub fn dims(rng: &mut Rng) -> Vec<u64> {
    let rank = rng.usize(1..=4);
    (0..rank).map(|_| rng.u64(1..=[40, 14, 7, 5][rank - 1])).collect()
}

pub fn slices(rng: &mut Rng, dims: &[u64]) -> Vec<Slice> {
    let slice = |&dim: &u64| {
        let start = rng.u64(0..dim) / rng.u64(1..4);
        let block = rng.u64(1..=(dim - start).div_ceil(rng.clone().u64(1..5)));
        let stride = block + rng.u64(0..4);
        Slice { start, stride, count: rng.u64(1..=(dim - start - block) / stride + 1), block }
    };
    dims.iter().map(slice).collect()
}

pub fn slab(slices: &[Slice], dims: &[u64]) -> (Selection, Vec<u64>) {
    let holds = |(at, slice): (u64, &Slice)| {
        (0..slice.count).any(|n| at.wrapping_sub(slice.start + n * slice.stride) < slice.block)
    };
    let positions = (0..size(dims)).filter(|&position| point(position, dims).into_iter().zip(slices).all(holds));
    (Selection::from_slices(slices.iter().copied()).unwrap(), positions.collect())
}

pub fn irregular(rng: &mut Rng, dims: &[u64]) -> (Selection, Vec<u64>) {
    let (mut selection, mut positions) = slab(&slices(rng, dims), dims);
    for _ in 0..rng.usize(1..8) {
        let (op, (other, others)) = (OPS[rng.usize(..5).min(rng.usize(..5))], slab(&slices(rng, dims), dims));
        selection.combine(op, &other, dims).unwrap();
        let keeps = |at: &u64| op.keeps(positions.binary_search(at).is_ok(), others.binary_search(at).is_ok());
        positions = (0..size(dims)).filter(keeps).collect();
        if rng.u8(..6) == 0 {
            assert_eq!(selection.count(dims), positions.len() as u64);
        }
    }
    (selection, positions)
}

pub fn points(positions: Vec<u64>, dims: &[u64]) -> (Selection, Vec<u64>) {
    let coords: Vec<_> = positions.iter().flat_map(|&position| point(position, dims)).collect();
    (Selection::points(dims.len(), coords).unwrap(), positions)
}

pub fn any(rng: &mut Rng, dims: &[u64]) -> (Selection, Vec<u64>) {
    match rng.u8(..8) {
        0 => (Selection::All, (0..size(dims)).collect()),
        1 => points((0..rng.usize(..30)).map(|_| rng.u64(..size(dims))).collect(), dims),
        2 | 3 => irregular(rng, dims),
        _ => slab(&slices(rng, dims), dims),
    }
}

/// A shape, and a selection in it with as many elements as `like`.
pub fn partner(rng: &mut Rng, like: &Selection, count: u64) -> (Vec<u64>, (Selection, Vec<u64>)) {
    let mut dims = vec![rng.u64(2..5), count.div_ceil(2).max(1)];
    let mut shuffled: Vec<_> = (0..size(&dims)).collect();
    rng.shuffle(&mut shuffled);
    shuffled.truncate(count as usize);
    let chosen = match (rng.u8(..6), like) {
        (0, _) => points(shuffled, &dims),
        (1, _) => {
            shuffled.sort_unstable();
            (
                Selection::mask(&dims, &Vec::from_iter((0..size(&dims)).map(|at| shuffled.binary_search(&at).is_ok())))
                    .unwrap(),
                shuffled,
            )
        }
        (2..5, Selection::Slab(like)) => {
            let mut sizes: Vec<_> = like.slices().iter().map(Slice::size).collect();
            if rng.bool() {
                sizes.reverse();
                sizes.insert(0, 1);
            }
            let slices: Vec<_> = sizes
                .iter()
                .map(|&count| Slice { start: rng.u64(..2), stride: rng.u64(1..5).div_ceil(3), count, block: 1 })
                .collect();
            dims = slices.iter().map(Slice::end).collect();
            slab(&slices, &dims)
        }
        _ => {
            dims = vec![count];
            (Selection::All, (0..count).collect())
        }
    };
    (dims, chosen)
}

pub fn positions(selection: &Selection, dims: &[u64]) -> Vec<u64> {
    let mut positions = Vec::new();
    selection.runs(dims).for_each(&mut |run| positions.extend(run.stretches().flatten()));
    positions
}
