//! Seeded selections, beside the same slicing of an array in memory.

use fastrand::Rng;
use pentad::ndarray::{self, Array3, ArrayD, Slice};
use pentad::{Axis, Result, Selection};

use crate::{Scratch, assert_fails};

/// One axis of a selection, and the indices that it means.
fn axis(rng: &mut Rng, size: usize) -> (Axis, Vec<usize>) {
    let (start, end) = (rng.usize(..size), rng.usize(..=size));
    match rng.u8(..5) {
        0 => ((..).into(), (0..size).collect()),
        1 => {
            let (step, end) = (rng.choice([1, 2, 3, -1, -2]).unwrap(), end.max(start));
            let slice = Slice::new(start as isize, Some(end as isize), step);
            (slice.into(), ndarray::Array::from_iter(0..size).slice_axis(ndarray::Axis(0), slice).to_vec())
        }
        2 => {
            let list: Vec<_> = (0..end).map(|_| rng.usize(..size)).collect();
            ((&list).into(), list)
        }
        3 => {
            let mask: Vec<_> = (0..size).map(|_| rng.bool()).collect();
            ((&mask).into(), (0..size).filter(|&index| mask[index]).collect())
        }
        _ => (Axis::blocks(0, 3, size / 3, 2), (0..size / 3 * 3).filter(|index| index % 3 < 2).collect()),
    }
}

#[test]
fn reads_and_writes_touch_what_ndarray_would() -> Result<()> {
    let (scratch, mut rng) = (Scratch::new(), Rng::with_seed(2));
    let file = scratch.create();
    for round in 0..30 {
        let shape = [(); 3].map(|()| rng.usize(1..12));
        let mut model = Array3::from_shape_simple_fn(shape, || rng.i32(..));
        let builder = file.new_dataset_builder().with_data(model.view());
        let builder = if round % 3 == 0 { builder } else { builder.chunk(shape.map(|size| rng.usize(1..=size))) };
        let data = if round % 3 == 2 { builder.deflate(1) } else { builder }.create(format!("{round}"))?;
        for _ in 0..20 {
            let (axes, lists): (Vec<_>, Vec<_>) = shape.iter().map(|&size| axis(&mut rng, size)).unzip();
            let some: Selection = axes.into_iter().collect();
            let place = |(i, j, k): (usize, usize, usize)| [lists[0][i], lists[1][j], lists[2][k]];
            let mut part = Array3::from_shape_fn([0, 1, 2].map(|axis| lists[axis].len()), |at| model[place(at)]);
            assert_eq!(data.read_slice::<i32, _>(some.clone())?, part, "{some:?}");
            part.mapv_inplace(|value| value.wrapping_mul(3));
            part.indexed_iter().for_each(|(at, &value)| model[place(at)] = value);
            data.write_slice(&part, some)?;
        }
        assert_eq!(data.read::<i32, _>()?, model);
    }
    Ok(())
}

#[test]
fn masks_and_set_operations_agree() -> Result<()> {
    let scratch = Scratch::new();
    let grid = ndarray::Array2::from_shape_fn((9, 9), |(row, column)| 9 * row + column);
    let data = scratch.create().new_dataset_builder().with_data(&grid).chunk((4, 2)).create("grid")?;
    let (left, right) = (Selection::from((1..6, 1..6)), (3.., 4..8));
    type Rule = fn(bool, bool) -> bool;
    let cases: [(Selection, Rule); 4] = [
        (left.clone().union(right.clone()), |a, b| a || b),
        (left.clone().intersection(right.clone()), |a, b| a && b),
        (left.clone().difference(right.clone()), |a, b| a && !b),
        (left.symmetric_difference(right), |a, b| a != b),
    ];
    for (some, rule) in cases {
        let mask = grid.map(|n| {
            let (row, column) = (n / 9, n % 9);
            rule((1..6).contains(&row) && (1..6).contains(&column), row >= 3 && (4..8).contains(&column))
        });
        let expected: Vec<_> = grid.iter().zip(&mask).filter(|(_, chosen)| **chosen).map(|(n, _)| *n).collect();
        assert_eq!(data.read_slice_raw::<usize>(some)?, expected);
        assert_eq!(data.read_slice_raw::<usize>(Selection::mask(&mask))?, expected);
    }
    Ok(())
}

#[test]
fn blocks_cover_a_dataset_once() -> Result<()> {
    let scratch = Scratch::new();
    let data = scratch.create().new_dataset::<u8>().shape((10, 7)).chunk((3, 2)).create("data")?;
    for ranges in data.block_ranges(12) {
        let block: ArrayD<u8> = data.read_slice(&ranges[..])?;
        assert!(block.len() <= 12 && ranges[0].start % 3 == 0 && ranges[1].start % 2 == 0);
        data.write_slice(&(block + 1), &ranges[..])?;
    }
    assert_eq!(data.read_raw::<u8>()?, [1; 70]);
    Ok(())
}

#[test]
fn long_axes_beside_a_list_give_an_answer_or_an_error() -> Result<()> {
    let data = pentad::File::in_memory()?.new_dataset::<u8>().shape((1 << 60, 4)).chunk((9, 4)).create("vast")?;
    let read = |selection: Selection| data.read_slice_raw::<u8>(selection);
    assert_eq!(read(Selection::from((.., vec![0, 2])).intersection(7..9))?, [0; 4]);
    assert_fails(read((.., vec![2, 0]).into()), "no memory");
    assert_fails(read(ndarray::s![..;-1, ..].into()), "no memory");
    assert_fails(read((vec![0], Axis::blocks(0, 2, 3, 1)).into()), "index 4 on axis 1");
    assert_fails(read((vec![0], Axis::unlimited(0, 2, 1)).into()), "unlimited");
    Ok(())
}
