//! Conversions, fill values, variable-length data, and what is refused.

use pentad_array::{Arena, Rules};
use pentad_engine::Allocated;
use pentad_filters::spec;
use pentad_format::UNLIMITED;
use pentad_format::datatype::Charset;
use pentad_format::fill::{AllocationTime, FillTime};

use super::*;

#[test]
fn a_value_that_does_not_fit_leaves_everything_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let file = create(&folder.path().join("f"), Release::V1_8);
    for len in [10, 1_000_000] {
        let name = len.to_string();
        let dataset = make(&file, &name, &Datatype::U8, Dataspace::fixed(&[len]), chunked(&[len / 10], &[])).unwrap();
        let mut values = vec![7; len as usize];
        put(&dataset, &Selection::All, &values).unwrap();
        values.fill(8);
        values[len as usize - 1] = 256;
        fails(put(&dataset, &Selection::All, &values), "256");
        assert!(get(&dataset, &Selection::All).unwrap().iter().all(|&value| value == 7));
    }
    close_clean(file);
}

#[test]
fn writing_some_members_keeps_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let (path, pair) = (folder.path().join("f"), Datatype::packed([("a", INT), ("b", INT)]));
    let file = create(&path, Release::V1_8);
    let dataset = make(&file, "d", &pair, Dataspace::fixed(&[3]), chunked(&[2], &[spec::deflate(1)])).unwrap();
    dataset.write(&Selection::All, Memory::flat(&pair, bytemuck::cast_slice(&[1, 2, 3, 4, 5, 6]))).unwrap();
    let only_b = Datatype::packed([("b", INT)]);
    dataset.write(&Selection::block(&[1], &[2]), Memory::flat(&only_b, bytemuck::cast_slice(&[8, 9]))).unwrap();
    drop(dataset);
    close_clean(file);
    assert_eq!(python("print(h5py.File(path)['d'][:].tolist())", &path), "[(1, 2), (3, 8), (5, 9)]\n");
}

#[test]
fn overwriting_shrinking_and_deleting_free_variable_length_data() {
    let folder = tempfile::tempdir().unwrap();
    let (file, text) =
        (create(&folder.path().join("f"), Release::V1_8), Datatype::var_string(Charset::Utf8, Arena::PLACEMENT));
    let mut arena = Arena::new();
    let elements = arena.push(&[b'x'; 900]).repeat(300);
    for round in 0..12 {
        let (space, creation) = match round % 3 {
            0 => (Dataspace::fixed(&[300]), DatasetCreation::default()),
            1 => (Dataspace::fixed(&[300]), DatasetCreation { layout: LayoutSpec::Compact, ..Default::default() }),
            _ => (Dataspace::growable(&[300], &[UNLIMITED]), chunked(&[64], &[spec::shuffle(), spec::deflate(1)])),
        };
        let dataset = make(&file, "d", &text, space, creation).unwrap();
        for _ in 0..3 {
            dataset.write(&Selection::All, Memory::flat(&text, &elements).with_source(&mut arena)).unwrap();
            file.flush().unwrap();
        }
        if round % 3 == 2 {
            dataset.resize(&[100]).unwrap();
        }
        file.root().unwrap().unlink(b"d").unwrap();
    }
    assert!(file.size() < 4 * 300 * 900, "{}", file.size());
    close_clean(file);
}

#[test]
fn text_in_a_copied_chunk_outlives_the_original() {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) = (folder.path().join("f"), Datatype::var_string(Charset::Utf8, Arena::PLACEMENT));
    let (file, mut arena, mut bytes) = (create(&path, Release::V1_8), Arena::new(), Vec::new());
    let [original, copy] =
        ["a", "b"].map(|name| make(&file, name, &text, Dataspace::fixed(&[1]), chunked(&[1], &[spec::lzf()])).unwrap());
    original.write(&Selection::All, Memory::flat(&text, &arena.push(b"kept")).with_source(&mut arena)).unwrap();
    let mask = original.read_chunk(&[0], &mut bytes).unwrap();
    copy.write_chunk(&[0], mask, &bytes).unwrap();
    drop((original, copy));
    file.root().unwrap().unlink(b"a").unwrap();
    close_clean(file);
    assert_eq!(python("print(h5py.File(path)['b'][0])", &path), "b'kept'\n");
}

#[test]
fn space_comes_at_the_time_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    let file = create(&folder.path().join("f"), Release::V1_8);
    let (first, times) =
        (Selection::block(&[0], &[1]), [AllocationTime::Early, AllocationTime::Late, AllocationTime::Incremental]);
    let expected = [[Allocated::All; 2], [Allocated::None, Allocated::All], [Allocated::None, Allocated::Part]];
    for (time, expected) in times.into_iter().zip(expected) {
        let creation = DatasetCreation { allocation: Some(time), fill: filled(5), ..chunked(&[2], &[]) };
        let dataset = make(&file, &format!("{time:?}"), &INT, Dataspace::fixed(&[5]), creation).unwrap();
        let before = dataset.allocated().unwrap();
        put(&dataset, &first, &[1]).unwrap();
        assert_eq!([before, dataset.allocated().unwrap()], expected);
        assert_eq!(get(&dataset, &Selection::All).unwrap(), [1, 5, 5, 5, 5]);
    }

    let never = DatasetCreation { fill: filled(5), fill_time: FillTime::Never, ..Default::default() };
    let dataset = make(&file, "never", &INT, Dataspace::fixed(&[2]), never).unwrap();
    assert_eq!((dataset.storage_size().unwrap(), dataset.offset()), (0, None));
    put(&dataset, &first, &[1]).unwrap();
    assert_eq!((get(&dataset, &Selection::All).unwrap(), dataset.storage_size().unwrap()), (vec![1, 0], 8));

    let undefined = DatasetCreation { fill: FillSpec::Undefined, ..Default::default() };
    let dataset = make(&file, "undefined", &INT, Dataspace::Scalar, undefined).unwrap();
    fails(
        dataset.read(&Selection::All, MemoryMut::flat(&INT, &mut [0; 4]).with_rules(Rules::Libhdf5)),
        "no fill value",
    );
    let null = make(&file, "null", &INT, Dataspace::Null, DatasetCreation::default()).unwrap();
    put(&null, &Selection::All, &[]).unwrap();
    fails(put(&null, &Selection::All, &[1]), "0 elements");
    close_clean(file);
}

#[test]
fn impossible_requests_are_refused_and_harm_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let file = create(&folder.path().join("f"), Release::V1_10);
    let (fixed, growing) = (Dataspace::fixed(&[20_000]), Dataspace::growable(&[1], &[UNLIMITED]));
    let compact = DatasetCreation { layout: LayoutSpec::Compact, ..Default::default() };
    let unchunked = DatasetCreation { layout: LayoutSpec::Contiguous, ..chunked(&[1], &[spec::deflate(1)]) };
    for (space, creation, why) in [
        (&growing, DatasetCreation::default(), "needs the chunked layout"),
        (&fixed, compact, "64 KiB"),
        (&fixed, unchunked, "filters need"),
        (&fixed, chunked(&[2, 2], &[]), "rank"),
        (&fixed, chunked(&[0], &[]), "empty"),
        (&fixed, chunked(&[20_001], &[]), "larger than"),
        (&fixed, chunked(&[5], &[FilterSpec::new(32013, false, &[])]), "ZFP"),
    ] {
        fails(make(&file, "d", &INT, space.clone(), creation), why);
    }
    let dataset = make(&file, "d", &INT, growing, chunked(&[1], &[])).unwrap();
    fails(put(&dataset, &Selection::block(&[1], &[1]), &[1]), "\"/d\": the selection reaches index 1");
    fails(dataset.resize(&[1, 1]), "1 axes");
    dataset.resize(&[1 << 40]).unwrap();
    fails(put(&dataset, &Selection::block(&[1 << 39], &[1]), &[1]), "beyond");
    put(&dataset, &Selection::block(&[1 << 20], &[1]), &[1]).unwrap();
    dataset.resize(&[5]).unwrap();
    assert_eq!(dataset.chunk_count().unwrap(), 0);
    close_clean(file);
}

#[test]
fn threads_append_and_read_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let file = create(&folder.path().join("f"), Release::V1_8);
    let space = Dataspace::growable(&[0, 300], &[UNLIMITED, 300]);
    drop(make(&file, "d", &INT, space, chunked(&[16, 100], &[spec::deflate(1)])).unwrap());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for turn in 0..100 {
                    let dataset = open(&file, "d", None);
                    let row = dataset.grow(0, 1).unwrap();
                    let (selection, values) = (Selection::block(&[row, 0], &[1, 300]), [row as i32; 300]);
                    put(&dataset, &selection, &values).unwrap();
                    assert_eq!(get(&dataset, &selection).unwrap(), values);
                    if turn % 30 == 0 {
                        file.flush().unwrap();
                    }
                }
            });
        }
    });
    assert!(get(&open(&file, "d", None), &Selection::All).unwrap().into_iter().eq((0..400 * 300).map(|at| at / 300)));
    close_clean(file);
}
