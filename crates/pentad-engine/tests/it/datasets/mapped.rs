//! Virtual datasets.

use std::sync::Arc;

use fastrand::Rng;
use pentad_array::{SetOp, Slice};
use pentad_engine::{ErrorKind, VirtualView};
use pentad_format::UNLIMITED;
use pentad_format::mapping::Mapping;

use super::*;

fn map(file: &str, dataset: &str, source: Selection, target: Selection) -> Mapping<Selection> {
    Mapping { file: file.as_bytes().into(), dataset: dataset.as_bytes().into(), source, target }
}

fn make_virtual(file: &File, name: &str, space: Dataspace, mappings: Vec<Mapping<Selection>>) -> Result<Dataset> {
    let layout = LayoutSpec::Virtual(Arc::new(mappings));
    make(file, name, &INT, space, DatasetCreation { layout, fill: filled(-1), ..DatasetCreation::default() })
}

/// A dataset that can grow, and counts up from `first`.
fn make_source(file: &File, name: &str, dims: &[u64], first: i32) -> Dataset {
    let creation = DatasetCreation { fill: filled(-2), ..chunked(&vec![3; dims.len()], &[]) };
    let dataset = make(file, name, &INT, Dataspace::growable(dims, &vec![UNLIMITED; dims.len()]), creation).unwrap();
    put(&dataset, &Selection::All, &(first..).take(Selection::All.count(dims) as usize).collect::<Vec<_>>()).unwrap();
    dataset
}

fn slab(slices: &[Slice]) -> Selection {
    Selection::from_slices(slices.iter().copied()).unwrap()
}

fn endless(start: u64, stride: u64, block: u64) -> Slice {
    Slice { start, stride, count: UNLIMITED, block }
}

/// `count` indexes below 12, in blocks.
fn random_slice(rng: &mut Rng, count: u64) -> Slice {
    let block = if rng.bool() { count } else { 1 + u64::from(count.is_multiple_of(2)) };
    Slice { start: rng.u64(..3), stride: block + rng.u64(..2), count: count / block, block }
}

/// One mapping into a dataset of rows of 12. `kind` says whether it is limited, growing or numbered.
fn random_mapping(rng: &mut Rng, kind: u64) -> Mapping<Selection> {
    let (rows, columns) = (rng.u64(1..5), rng.u64(1..5));
    let (file, name) = ([".", "near.h5", "absent.h5"][rng.usize(..5) / 2], format!("s{}", rng.u8(..4)));
    let [across, source_across] = [(); 2].map(|()| random_slice(rng, columns));
    let [down, source_down] = [(); 2].map(|()| match (rng.u64(1..4), rng.u8(..5)) {
        (_, 0) if kind == 1 => Slice::span(rng.u64(..3), UNLIMITED),
        (block, _) => endless(rng.u64(..3), block + rng.u64(..3), block),
    });
    match kind {
        0 if rng.bool() => {
            let (mut target, source) = (slab(&[Slice::span(0, 1), across]), slab(&[source_across, Slice::span(3, 2)]));
            target.combine(SetOp::Union, &slab(&[Slice::span(rows, 1), source_across]), &[12, 12]).unwrap();
            map(file, &name, source, target)
        }
        0 => {
            map(file, &name, slab(&[source_across, random_slice(rng, rows)]), slab(&[random_slice(rng, rows), across]))
        }
        1 => map(file, &name, slab(&[source_down, source_across]), slab(&[down, across])),
        _ => map(file, "s%b", slab(&[Slice::span(1, down.block), source_across]), slab(&[down, across])),
    }
}

fn random_selection(rng: &mut Rng, dims: &[u64]) -> Selection {
    let mut slice = |dim: u64| {
        let (start, stride) = (rng.u64(..dim), rng.u64(1..4));
        Slice { start, stride, count: rng.u64(1..=(dim - start).div_ceil(stride)), block: 1 }
    };
    let [mut first, second] = [(); 2].map(|()| slab(&[slice(dims[0]), slice(dims[1])]));
    match rng.u8(..3) {
        0 => Selection::points(2, (0..14).map(|at| rng.u64(..dims[at % 2])).collect::<Vec<_>>()).unwrap(),
        1 => first.combine(SetOp::Union, &second, dims).map(|()| first).unwrap(),
        _ => first,
    }
}

#[test]
fn random_mappings_read_as_in_libhdf5() {
    let (folder, rng) = (tempfile::tempdir().unwrap(), &mut Rng::with_seed(1));
    let path = folder.path().join("virtual.h5");
    let (file, near) = (create(&path, Release::V1_8), create(&folder.path().join("near.h5"), Release::V1_8));
    for (number, home) in [(0, &file), (1, &file), (3, &file), (0, &near), (1, &near), (2, &near), (5, &near)] {
        make_source(home, &format!("s{number}"), &[rng.u64(9..16), 12], 1000 * (number + 1));
    }
    for number in 0..120 {
        let kinds: Vec<_> = (0..rng.u8(1..4)).map(|_| rng.u64(..=number % 3)).collect();
        let mappings = kinds.into_iter().map(|kind| random_mapping(rng, kind)).collect();
        make_virtual(&file, &format!("v{number}"), Dataspace::growable(&[12, 12], &[UNLIMITED, 12]), mappings).unwrap();
    }
    close_clean(file);
    drop(near);

    // libhdf5 forgets the fill value when overlapping mappings add up to the request, so its buffer starts with it.
    let script = "
        for view, gap in (1, 0), (0, 0), (1, 1), (1, 2):
            with h5py.File(path) as f:
                access = h5py.h5p.create(h5py.h5p.DATASET_ACCESS)
                access.set_virtual_view(view); access.set_virtual_printf_gap(gap)
                for number in range(120):
                    d = h5py.h5d.open(f.id, b'v%d' % number, access)
                    values = np.full(d.shape, -1, 'i4')
                    d.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
                    print(*values.flat)";
    let (printed, file) = (python(script, &path), File::open(&path, &Access::default()).unwrap());
    let mut lines = printed.lines();
    let (first, last) = (VirtualView::FirstMissing, VirtualView::LastAvailable);
    for (view, printf_gap) in [(last, 0), (first, 0), (last, 1), (last, 2)] {
        for number in 0..120 {
            let expected: Vec<i32> =
                lines.next().unwrap().split_whitespace().map(|word| word.parse().unwrap()).collect();
            let access = DatasetAccess { view, printf_gap, ..DatasetAccess::DEFAULT };
            let dataset =
                file.root().unwrap().open(format!("v{number}").as_bytes()).unwrap().into_dataset(&access).unwrap();
            let context = format!("{access:?} {:?}", dataset.creation().unwrap().layout);
            assert_eq!(get(&dataset, &Selection::All).unwrap(), expected, "{context}");
            for _ in 0..if expected.is_empty() { 0 } else { 3 } {
                let (selection, mut part) = (random_selection(rng, &dataset.dims()), Vec::new());
                let mut take =
                    |run: pentad_array::Run| part.extend(run.stretches().flatten().map(|at| expected[at as usize]));
                selection.runs(&dataset.dims()).for_each(&mut take);
                assert_eq!(get(&dataset, &selection).unwrap(), part, "{selection:?} {context}");
            }
        }
    }
}

#[test]
fn what_libhdf5_maps_is_read_and_written() {
    let folder = tempfile::tempdir().unwrap();
    let script = "
        import os; os.chdir(path); os.mkdir('home'); os.mkdir('away')
        for name in 'home/near%.h5', 'away/far.h5':
            with h5py.File(name, 'w') as f:
                f['x'], f['one'], f['words'] = np.arange(4, dtype='>i2'), 7, ['a', 'bb']
                f.create_dataset('short', data=[1, 2], chunks=(2,), fillvalue=9)
        def virtual(name, shape, dtype, parts, **options):
            layout = h5py.VirtualLayout(shape, dtype)
            for where, file, source, size in parts:
                layout[where] = h5py.VirtualSource(file, source, shape=size)
            f.create_virtual_dataset(name, layout, **options)
        with h5py.File('home/v.h5', 'w', libver='latest') as f:
            rows = ['near%%.h5', '../away/far.h5', 'far.h5']
            virtual('rows', (4, 4), 'i4', [(n, file, 'x', (4,)) for n, file in enumerate(rows)], fillvalue=-1)
            virtual('odd', (5,), 'i4', [(slice(4), rows[0], 'short', (4,)), (4, rows[0], 'one', ())])
            virtual('scalar', (), 'i4', [(..., rows[0], 'one', ())])
            virtual('nested', (16,), 'i4', [(..., '.', 'rows', (4, 4))])
            virtual('ping', (2,), 'i4', [(..., '.', 'pong', (2,))])
            virtual('pong', (2,), 'i4', [(..., 'v.h5', 'ping', (2,))])";
    python(script, folder.path());
    let file = modify(&folder.path().join("home/v.h5"));
    let all = |name| get(&open(&file, name, None), &Selection::All);
    assert_eq!(all("nested").unwrap(), [0, 1, 2, 3, 0, 1, 2, 3, -1, -1, -1, -1, -1, -1, -1, -1]);
    assert_eq!((all("odd").unwrap(), all("scalar").unwrap()), (vec![1, 2, 9, 9, 7], vec![7]));
    fails(all("ping"), "among its own sources");
    fails(put(&open(&file, "ping", None), &Selection::All, &[1, 2]), "among its own sources");

    let (rows, row) = (open(&file, "rows", None), |row| Selection::block(&[row, 1], &[1, 2]));
    put(&rows, &row(0), &[5, 6]).unwrap();
    fails(put(&rows, &row(0), &[70_000, 6]), "70000");
    fails(put(&rows, &row(2), &[5, 6]), "have no source");
    fails(put(&open(&file, "odd", None), &Selection::All, &[0; 5]), "have no source");
    let error = put(&rows, &Selection::block(&[0, 0], &[2, 1]), &[8, 8]).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Confined { .. }) && error.to_string().contains("HDF5_VDS_PREFIX"));

    // A flush reaches the sources, and a copy of the dataset is trusted no more than the original.
    file.flush().unwrap();
    std::fs::copy(folder.path().join("home/near%.h5"), folder.path().join("flushed.h5")).unwrap();
    let root = file.root().unwrap();
    root.copy_object(b"copy", &rows, &Default::default(), &LinkSpec::default()).unwrap();
    drop(rows);
    fails(put(&open(&file, "copy", None), &row(1), &[1, 1]), "outside its own folder");
    let access = DatasetAccess { virtual_prefix: Some("${ORIGIN}/../away".into()), ..DatasetAccess::DEFAULT };
    put(&root.open(b"rows").unwrap().into_dataset(&access).unwrap(), &row(2), &[7, 8]).unwrap();
    root.unlink(b"rows").unwrap();
    drop(root);
    assert!(file.check().unwrap().is_clean());
    file.close().unwrap();
    let script = "
        assert list(h5py.File(path + '/flushed.h5')['x']) == [0, 5, 6, 3]
        assert h5py.File(path + '/home/v.h5')['copy'][:2].tolist() == [[0, 5, 6, 3], [0, 7, 8, 3]]";
    python(script, folder.path());
}

#[test]
fn the_shape_follows_the_sources() {
    let folder = tempfile::tempdir().unwrap();
    let file = create(&folder.path().join("v.h5"), Release::V1_8);
    let source = make_source(&file, "s", &[2], 1);
    let mapping = map(".", "s", slab(&[Slice::span(0, UNLIMITED)]), slab(&[endless(1, 2, 1)]));
    let dataset = make_virtual(&file, "v", Dataspace::growable(&[0], &[UNLIMITED]), vec![mapping]).unwrap();
    dataset.follow_sources().unwrap();
    source.resize(&[3]).unwrap();
    assert_eq!(get(&dataset, &Selection::All).unwrap(), [-1, 1, -1, 2]);
    dataset.refresh().unwrap();
    put(&dataset, &Selection::points(1, [5, 1]).unwrap(), &[9, 8]).unwrap();
    assert_eq!(get(&source, &Selection::All).unwrap(), [8, 2, 9]);
}

#[test]
fn more_sources_than_stay_open_are_written_and_read() {
    let (folder, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    for number in 0..140 {
        let file = create(&elsewhere.path().join(format!("{number}.h5")), Release::V1_8);
        make(&file, "x", &INT, Dataspace::fixed(&[600]), DatasetCreation::default()).unwrap();
    }
    let file = create(&folder.path().join("v.h5"), Release::V1_8);
    let target = slab(&[endless(0, 1, 1), Slice::span(0, 600)]);
    let mapping = map(elsewhere.path().join("%b.h5").to_str().unwrap(), "x", Selection::All, target);
    make_virtual(&file, "v", Dataspace::growable(&[0, 600], &[UNLIMITED, 600]), vec![mapping]).unwrap();
    let values: Vec<_> = (0..140 * 600).collect();
    put(&open(&file, "v", None), &Selection::All, &values).unwrap();
    assert!(get(&open(&file, "v", None), &Selection::All).unwrap() == values);
}

#[test]
fn impossible_mappings_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let file = create(&folder.path().join("v.h5"), Release::V1_8);
    let (some, unending) = (|count| Selection::block(&[0], &[count]), || slab(&[endless(0, 2, 2)]));
    for (name, source, target, why) in [
        ("a", some(3), some(4), "differ in their number"),
        ("a", some(9), some(9), "need a size of 9"),
        ("a%d", some(3), some(3), "followed by b or %"),
        ("a%b", some(3), some(3), "needs an unlimited target"),
        ("a", some(2), unending(), "needs an unlimited source"),
        ("a%b", some(3), unending(), "each block"),
        ("a", Selection::points(1, [1]).unwrap(), some(1), "points"),
    ] {
        let space = Dataspace::growable(&[8], &[UNLIMITED]);
        fails(make_virtual(&file, "v", space, vec![map(".", name, source, target)]), why);
    }
    let space = Dataspace::growable(&[8], &[UNLIMITED]);
    let dataset = make_virtual(&file, "v", space, vec![map(".", "s", Selection::All, some(5))]).unwrap();
    fails(dataset.resize(&[4]), "need a size of 5");
    make_source(&file, "s", &[2, 2], 0);
    fails(get(&dataset, &Selection::All), "does not suit");
    drop(dataset);
    close_clean(file);
}
