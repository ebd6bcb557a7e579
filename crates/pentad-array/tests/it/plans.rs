use fastrand::Rng;
use pentad_array::{Context, Conversion, Error, Memory, Output, Plan, Rules, Selection};
use pentad_format::Datatype;

use crate::model::{self, point, size};

#[test]
fn parts_pair_the_selections_in_order() {
    let widening = Conversion::new(&Datatype::U32, &Datatype::U64, Rules::Exact).unwrap();
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let dims = model::dims(rng);
        let chunk: Vec<_> = dims.iter().map(|&dim| rng.u64(1..=dim + 1)).collect();
        let (file, in_file) = model::any(rng, &dims);
        let (memory_dims, (memory, in_memory)) = model::partner(rng, &file, in_file.len() as u64);
        let plan = Plan::new(&file, &dims, &chunk, &memory, &memory_dims).unwrap();
        let mut expected = vec![u64::MAX; size(&memory_dims) as usize];
        in_file.iter().zip(&in_memory).for_each(|(&from, &to)| expected[to as usize] = from);
        let (mut copied, mut converted) = (vec![u64::MAX; expected.len()], vec![u64::MAX; expected.len()]);
        let output = Output::new(&plan, bytemuck::cast_slice_mut(&mut copied), 8);
        assert!(plan.parts().is_sorted_by(|a, b| a.coords() < b.coords()), "seed {seed}");
        for part in plan.parts() {
            // Each element of the chunk holds its position in the array.
            let position = |inner| {
                let mut axes = point(inner, &chunk).into_iter().zip(part.coords()).zip(&chunk).zip(&dims);
                axes.try_fold(0, |sum, (((at, n), chunk), &dim)| {
                    Some(n * chunk + at).filter(|&at| at < dim).map(|at| sum * dim + at)
                })
            };
            let whole: Vec<_> = (0..size(&chunk)).map(|inner| position(inner).unwrap_or(1 << 30)).collect();
            let chosen: Vec<_> = whole.iter().map(|at| if in_file.contains(at) { *at } else { u64::MAX }).collect();
            let span = part.span();
            assert_eq!(chosen.iter().position(|&at| at != u64::MAX), Some(span.start as usize), "seed {seed}");
            assert_eq!(chosen.iter().rposition(|&at| at != u64::MAX), Some(span.end as usize - 1), "seed {seed}");
            let is_covered = whole.iter().zip(&chosen).all(|(&at, &chosen)| at == chosen || at == 1 << 30);
            assert_eq!(part.covers_chunk(), is_covered && !matches!(file, Selection::Points(_)), "seed {seed}");
            assert_eq!(part.origin(), whole[0]);

            let stored = bytemuck::cast_slice(&whole[span.start as usize..span.end as usize]);
            let mut target = output.claim(part.index());
            match target.contiguous() {
                Some(place) => place.copy_from_slice(stored),
                None => target.scatter(stored, span.start),
            }
            let narrow: Vec<_> = whole.iter().map(|&at| at as u32).collect();
            let (from, to) = (bytemuck::cast_slice(&narrow), bytemuck::cast_slice_mut(&mut converted));
            part.scatter_converted(from, 0, to, &widening, &mut Context::default()).unwrap();
            let mut gathered = vec![u64::MAX; whole.len()];
            part.gather(bytemuck::cast_slice(&expected), bytemuck::cast_slice_mut(&mut gathered), 0, 8);
            assert_eq!(gathered, chosen, "seed {seed}");
        }
        drop(output);
        assert_eq!(plan.parts().map(|part| part.count()).sum::<u64>(), in_file.len() as u64, "seed {seed}");
        assert_eq!((&copied, &converted), (&expected, &expected), "seed {seed}");
    }
}

#[test]
fn a_strip_moves_what_its_parts_would() {
    let mut strips = 0;
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let dims = model::dims(rng);
        let chunk: Vec<_> = dims.iter().map(|&dim| rng.u64(1..=dim.div_ceil(3))).collect();
        let (file, in_file) = model::any(rng, &dims);
        let (memory_dims, (memory, _)) = model::partner(rng, &file, in_file.len() as u64);
        let plan = Plan::new(&file, &dims, &chunk, &memory, &memory_dims).unwrap();
        for (first, len) in plan.parts().map(|part| (part.index(), part.strip_len())).filter(|strip| strip.1 > 1) {
            let chunks: Vec<_> = std::iter::repeat_with(|| rng.u8(1..)).take(len * size(&chunk) as usize).collect();
            let [mut together, mut apart] = [(); 2].map(|()| vec![0; size(&memory_dims) as usize]);
            Output::new(&plan, &mut together, 1).claim_strip(first, len).scatter(&chunks, 0);
            for (index, chunk) in (first..).zip(chunks.chunks(size(&chunk) as usize)) {
                plan.part(index).scatter(chunk, 0, &mut apart, 1);
            }
            assert_eq!(together, apart, "seed {seed}");
            strips += 1;
        }
    }
    assert!(strips > 100);
}

#[test]
fn rows_of_every_length_move_whole_and_alone() {
    const WIDTH: u64 = 2200;
    let (dims, array): (_, Vec<_>) = ([40, WIDTH], (0..40 * WIDTH).map(|at| (at % 251) as u8 + 1).collect());
    for length in 1..WIDTH - 7 {
        let (shape, block) = ([37, length], Selection::block(&[2, 7], &[37, length]));
        let is_inside = |at: u64| (2..39).contains(&(at / WIDTH)) && (7..7 + length).contains(&(at % WIDTH));
        let plan = Plan::new(&Selection::All, &shape, &shape, &block, &dims).unwrap();
        let (mut chunk, mut back) = (vec![0; 37 * length as usize], vec![0; array.len()]);
        plan.part(0).gather(&array, &mut chunk, 0, 1);
        let rows = array.chunks(WIDTH as usize).skip(2).map(|row| &row[7..][..length as usize]);
        assert!(rows.zip(chunk.chunks(length as usize)).all(|(row, copy)| row == copy), "{length}");
        plan.part(0).scatter(&chunk, 0, &mut back, 1);
        if length % 61 == 0 {
            assert!((0..).zip(&back).all(|(at, &byte)| byte == u8::from(is_inside(at)) * array[at as usize]));
        }
    }
}

#[test]
fn threads_that_share_a_point_take_turns() {
    let memory = Selection::points(1, [1; 64]).unwrap();
    let plan = Plan::new(&Selection::All, &[64], &[1], &memory, &[3]).unwrap();
    let mut bytes = [0; 300];
    let output = Output::new(&plan, &mut bytes, 100);
    assert!(output.claim(0).contiguous().is_none());
    std::thread::scope(|scope| {
        for half in [0..32, 32..64] {
            scope.spawn(|| half.for_each(|index| output.claim(index).scatter(&[index as u8 + 1; 100], 0)));
        }
    });
    drop(output);
    assert!([[32; 100], [64; 100]].iter().any(|last| bytes[100..200] == *last));
}

#[test]
#[should_panic(expected = "claimed twice")]
fn a_part_has_one_writer() {
    let plan = Plan::new(&Selection::All, &[2], &[1], &Selection::All, &[]).unwrap();
    let mut bytes = [0; 2];
    let output = Output::new(&plan, &mut bytes, 1);
    let _both = (output.claim(1), output.claim(1));
}

#[test]
fn bad_transfers_are_refused() {
    let row = Selection::block(&[3, 0], &[1, 4]);
    let plan = |dims, memory| Plan::new(&row, dims, &[2, 2], &Selection::All, memory).unwrap_err();
    assert!(matches!(plan(&[3, 4], &[4]), Error::OutOfBounds { axis: 0, index: 3, size: 3 }));
    assert!(matches!(plan(&[4, 4], &[5]), Error::Count { file: 4, memory: 5 }));
    assert!(matches!(plan(&[16], &[4]), Error::Rank { selection: 2, array: 1 }));
    let byte = Datatype::U8;
    let memory = Memory { dims: &[4, 4], selection: &row, ..Memory::flat(&byte, &[0; 15]) };
    assert!(matches!(memory.validate(4), Err(Error::Buffer { needed: 16, actual: 15 })));
}
