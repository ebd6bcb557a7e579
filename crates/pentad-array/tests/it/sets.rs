use std::ops::ControlFlow;

use fastrand::Rng;
use pentad_array::{Selection, Slice};
use pentad_format::{Bounds, Decoder, Encoder, Release, UNLIMITED, Widths};

use crate::model::{self, OPS, point, positions, size};

fn encode(selection: &Selection, low: Release) -> Vec<u8> {
    let mut bytes = Vec::new();
    selection.encode(Bounds { low, high: Release::LATEST }, &mut Encoder::new(&mut bytes, Widths::default())).unwrap();
    bytes
}

#[test]
fn selections_match_the_model() {
    for seed in 0..800 {
        let rng = &mut Rng::with_seed(seed);
        let dims = model::dims(rng);
        let (selection, expected) = model::any(rng, &dims);
        assert_eq!(positions(&selection, &dims), expected, "seed {seed}");
        let (start, mut part) = (rng.usize(..=expected.len()), Vec::new());
        let end = rng.usize(start..=expected.len());
        selection.runs(&dims).for_each_in(start as u64..end as u64, &mut |run| part.extend(run.stretches().flatten()));
        assert_eq!(part, expected[start..end], "seed {seed}");

        let mut masked =
            Selection::mask(&dims, &Vec::from_iter((0..size(&dims)).map(|at| expected.contains(&at)))).unwrap();
        masked.combine(OPS[1], &selection, &dims).unwrap();
        assert_eq!(masked.count(&dims), 0, "seed {seed}");

        let region: Vec<_> =
            model::slices(rng, &dims).iter().map(|slice| slice.start..slice.start + slice.block).collect();
        let is_inside = |&at: &u64| point(at, &dims).iter().zip(&region).all(|(at, range)| range.contains(at));
        assert_eq!(selection.intersects(&region), expected.iter().any(is_inside), "seed {seed}");

        let bytes = encode(&selection, Release::ALL[rng.usize(..6)]);
        let decode = |bytes| Selection::decode(&mut Decoder::new("selection", bytes, Widths::default()));
        let decoded = decode(&bytes).unwrap();
        assert_eq!(positions(&decoded, &dims), expected, "seed {seed}");
        assert!(decode(&bytes[..rng.usize(..bytes.len())]).is_err());
        let moved = decoded.shifted(&vec![3; dims.len()]).unwrap();
        assert!(selection.has_same_shape(&dims, &moved, &dims).unwrap(), "seed {seed}");
    }
}

#[test]
fn a_union_is_the_same_whether_or_not_each_step_is_looked_at() {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let dims = model::dims(rng);
        let [mut watched, mut unwatched] = [Selection::None, Selection::None];
        for _ in 0..8 {
            let slab = Selection::from_slices(model::slices(rng, &dims)).unwrap();
            for selection in [&mut watched, &mut unwatched] {
                selection.combine(pentad_array::SetOp::Union, &slab, &dims).unwrap();
            }
            assert_eq!(watched.count(&dims), positions(&watched, &dims).len() as u64, "seed {seed}");
        }
        assert_eq!((&watched, watched.bounds(&dims)), (&unwatched, unwatched.bounds(&dims)), "seed {seed}");
    }
}

#[test]
fn projections_match_the_model() {
    for seed in 0..1200 {
        let rng = &mut Rng::with_seed(seed);
        let dims = model::dims(rng);
        let ((from, in_from), (window, in_window)) = (model::any(rng, &dims), model::any(rng, &dims));
        let (onto_dims, (onto, in_onto)) = model::partner(rng, &from, in_from.len() as u64);
        let projected = positions(&from.project(&dims, &window, &onto, &onto_dims).unwrap(), &onto_dims);
        let expected: Vec<_> = if matches!(window, Selection::Points(_)) && !matches!(from, Selection::Points(_)) {
            in_window.iter().filter_map(|at| in_from.binary_search(at).ok()).map(|n| in_onto[n]).collect()
        } else {
            in_from.iter().zip(in_onto).filter(|(at, _)| in_window.contains(at)).map(|(_, at)| at).collect()
        };
        assert_eq!(projected, expected, "seed {seed}");
    }
}

#[test]
fn unlimited_slabs_are_clipped() {
    let slice = Slice { start: 1, stride: 4, count: UNLIMITED, block: 2 };
    let selection = Selection::from_slices([slice]).unwrap();
    assert_eq!(positions(&selection.clipped(10).unwrap(), &[10]), [1, 2, 5, 6, 9]);
    assert_eq!(selection.clipped(1).unwrap(), Selection::None);
    assert_eq!([0, 3, 4].map(|count| [false, true].map(|gap| slice.extent_for(count, gap))), [[0, 1], [6, 6], [7, 9]]);
    for low in Release::ALL {
        let bytes = encode(&selection, low);
        assert_eq!(Selection::decode(&mut Decoder::new("selection", &bytes, Widths::default())).unwrap(), selection);
    }
}

#[test]
fn blocks_and_encodings_are_libhdf5s() {
    const SCRIPT: &str = "
        import ctypes as c, json
        from h5py import h5s, h5p
        encode = c.CDLL(h5s.__file__).H5Sencode2
        for line in open(args[0]):
            dims, low, steps = json.loads(line)
            space, access = h5s.create_simple(tuple(dims)), h5p.create(h5p.FILE_ACCESS)
            access.set_libver_bounds(low, h5py.h5f.LIBVER_LATEST)
            for op, axes in steps:
                start, stride, count, block = zip(*axes)
                space.select_hyperslab(start, count, stride, block, op)
            blocks = space.get_select_hyper_blocklist().ravel().tolist() if space.get_select_npoints() else []
            out, size = c.create_string_buffer(1 << 16), c.c_size_t(1 << 16)
            assert encode(c.c_int64(space.id), out, c.byref(size), c.c_int64(access.id)) == 0
            print(blocks, out.raw[7 + out.raw[3]:].hex().rstrip('0'))
    ";
    let (mut cases, mut ours) = (Vec::new(), Vec::new());
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let (dims, low) = (model::dims(rng), rng.usize(..5));
        let (mut selection, mut steps) = (Selection::None, Vec::new());
        let step_count = rng.usize(1..5);
        for step in 0..step_count {
            let (mut slices, op) = (model::slices(rng, &dims), if step == 0 { 0 } else { rng.usize(..5) });
            // After an operation, whether libhdf5 lists blocks that touch as one depends on the route that it took.
            slices.iter_mut().filter(|_| step_count > 1).for_each(|slice| *slice = slice.joined());
            selection.combine(OPS[op], &Selection::from_slices(slices.clone()).unwrap(), &dims).unwrap();
            let axes: Vec<_> =
                slices.iter().map(|slice| [slice.start, slice.stride, slice.count, slice.block]).collect();
            steps.push(format!("[{}, {axes:?}]", if step == 0 { 0 } else { [1, 3, 4, 2, 5][op] }));
        }
        let mut corners = Vec::new();
        selection.for_each_block(0, &mut |block| {
            corners.extend(block.iter().map(|range| range.start).chain(block.iter().map(|range| range.end - 1)));
            ControlFlow::Continue(())
        });
        cases.push(format!("[{dims:?}, {low}, [{}]]", steps.join(",")));
        ours.push(format!("{corners:?} {}", hex::encode(encode(&selection, Release::ALL[low])).trim_end_matches('0')));
    }
    let theirs = crate::libhdf5::ask(SCRIPT, &cases);
    for ((case, ours), theirs) in cases.iter().zip(ours).zip(theirs) {
        assert_eq!(ours, theirs, "{case}");
    }
}
