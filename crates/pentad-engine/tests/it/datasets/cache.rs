//! How much passes through the filters beyond what was asked for.

use pentad_filters::spec;

use super::*;

const CHUNK: u64 = 20;
const SIDE: u64 = 20 * CHUNK;

/// The bytes asked for over the bytes filtered, when `windows` are read or written with a cache of `size`.
fn efficiency(file: &File, size: Option<usize>, writes: bool, windows: &[([u64; 2], u64)]) -> f64 {
    let dataset = open(file, "d", size);
    let (before, mut touched) = (dataset.cache_stats(), vec![false; (SIDE * SIDE) as usize]);
    for (start, side) in windows {
        let selection = Selection::block(start, &start.map(|at| (SIDE - at).min(*side)));
        let mut bytes = vec![1; selection.count(&[]) as usize];
        if writes {
            dataset.write(&selection, Memory::flat(&Datatype::U8, &bytes)).unwrap();
        } else {
            dataset.read(&selection, MemoryMut::flat(&Datatype::U8, &mut bytes)).unwrap();
        }
        let mut mark = |run: std::ops::Range<u64>| touched[run.start as usize..run.end as usize].fill(true);
        selection.runs(&[SIDE; 2]).for_each(&mut |run| run.stretches().for_each(&mut mark));
        assert!(dataset.cache_stats().bytes_held <= size.unwrap_or(usize::MAX) as u64);
    }
    file.flush().unwrap();
    let after = dataset.cache_stats();
    let filtered = after.bytes_decoded + after.bytes_encoded - before.bytes_decoded - before.bytes_encoded;
    touched.iter().filter(|&&touched| touched).count() as f64 / filtered as f64
}

fn square(path: &Path) -> File {
    let file = create(path, Release::V1_8);
    let creation = chunked(&[CHUNK; 2], &[spec::fletcher32()]);
    let dataset = make(&file, "d", &Datatype::U8, Dataspace::fixed(&[SIDE; 2]), creation).unwrap();
    dataset.write(&Selection::All, Memory::flat(&Datatype::U8, &[0; (SIDE * SIDE) as usize])).unwrap();
    file
}

#[test]
fn a_row_major_sweep_filters_each_chunk_once() {
    let folder = tempfile::tempdir().unwrap();
    let file = square(&folder.path().join("f"));
    for (size, writes) in [(Some(25 * 400), false), (Some(25 * 400), true), (None, true)] {
        for side in (1..=10).map(|halves| halves * CHUNK / 2) {
            let starts = || (0..SIDE).step_by(side as usize);
            let windows: Vec<_> = starts().flat_map(|row| starts().map(move |column| ([row, column], side))).collect();
            let found = efficiency(&file, size, writes, &windows);
            assert!(found >= 0.97, "{found} for {side} with {size:?}, writing: {writes}");
        }
    }
    close_clean(file);
}

#[test]
fn a_diagonal_sweep_does_no_worse_than_in_libhdf5() {
    let folder = tempfile::tempdir().unwrap();
    let file = square(&folder.path().join("f"));
    let reading = [0.26, 0.51, 0.62, 1.0, 0.72, 0.80, 0.78, 1.0, 0.84, 0.89];
    let writing = [0.13, 0.26, 0.31, 1.0, 0.41, 0.53, 0.49, 1.0, 0.58, 0.69];
    for (writes, theirs) in [(false, reading), (true, writing)] {
        for (side, theirs) in (1..).map(|halves| halves * CHUNK / 2).zip(theirs) {
            let windows: Vec<_> = (0..=SIDE - side / 2).step_by(side as usize / 2).map(|at| ([at; 2], side)).collect();
            let found = efficiency(&file, Some(25 * 400), writes, &windows);
            assert!(found > theirs - 0.005, "{found} for {side}, writing: {writes}");
        }
    }
}

#[test]
fn a_dataset_that_is_opened_for_each_read_keeps_its_chunks() {
    let folder = tempfile::tempdir().unwrap();
    let file = square(&folder.path().join("f"));
    for row in 0..CHUNK - 1 {
        get(&open(&file, "d", None), &Selection::block(&[row, 0], &[1, SIDE])).unwrap();
    }
    let stats = open(&file, "d", None).cache_stats();
    assert_eq!((stats.bytes_decoded, stats.hits, stats.misses), (CHUNK * SIDE, 18 * 20, 20));
}

#[test]
fn a_sweep_reads_ahead_and_sees_what_is_written_meanwhile() {
    let folder = tempfile::tempdir().unwrap();
    let file = create(&folder.path().join("f"), Release::V1_8);
    let dataset = make(&file, "d", &INT, Dataspace::fixed(&[40, 2000]), chunked(&[1, 2000], &[spec::lz4()])).unwrap();
    put(&dataset, &Selection::All, &vec![0; 80_000]).unwrap();
    for row in 0..39 {
        let found = get(&dataset, &Selection::block(&[row, 0], &[1, 2000])).unwrap();
        assert_eq!(found[0], if row % 5 == 0 { row as i32 } else { 0 });
        if row % 5 == 4 {
            put(&dataset, &Selection::block(&[row + 1, 0], &[1, 1]), &[row as i32 + 1]).unwrap();
        }
    }
    close_clean(file);
}

#[test]
fn scattered_small_writes_take_little_memory() {
    let folder = tempfile::tempdir().unwrap();
    let file = create(&folder.path().join("f"), Release::V1_8);
    for (name, creation) in [("contiguous", DatasetCreation::default()), ("chunked", chunked(&[1 << 16], &[]))] {
        let dataset = make(&file, name, &INT, Dataspace::fixed(&[1 << 24]), creation).unwrap();
        let places: Vec<u64> = (0..400).map(|number| number * 7_654_321 % (1 << 24)).collect();
        places.iter().for_each(|&at| put(&dataset, &Selection::block(&[at], &[1]), &[at as i32]).unwrap());
        assert!(dataset.cache_stats().bytes_held <= 1 << 20);
        let found = get(&dataset, &Selection::points(1, places.clone()).unwrap()).unwrap();
        assert!(found.into_iter().eq(places.iter().map(|&at| at as i32)));
    }
    close_clean(file);
}

#[test]
fn datasets_share_the_budget_and_lose_nothing() {
    const BUDGET: usize = 400_000;
    // The budget belongs to the process, so the test runs in one of its own.
    if std::env::var_os("PENTAD_TEST_ALONE").is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        alone.env("PENTAD_TEST_ALONE", "1").arg("datasets_share_the_budget_and_lose_nothing");
        return assert!(pentad_testkit::output(&mut alone).contains("1 passed"));
    }
    pentad_engine::set_chunk_cache_budget(BUDGET);
    let folder = tempfile::tempdir().unwrap();
    let files = ["a", "b"].map(|name| create(&folder.path().join(name), Release::V1_8));
    let fill = |number: usize| {
        let creation = chunked(&[64, 32], &[spec::lz4()][..number / 2 % 2]);
        let dataset =
            make(&files[number % 2], &number.to_string(), &INT, Dataspace::fixed(&[1024, 64]), creation).unwrap();
        for column in 0..64 {
            let (selection, values) = (Selection::block(&[0, column], &[1024, 1]), [column as i32; 1024]);
            put(&dataset, &selection, &values).unwrap();
            if column % 16 == 5 {
                assert_eq!(get(&dataset, &selection).unwrap(), values);
                files[0].flush().unwrap();
            }
        }
        dataset
    };
    let datasets: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..4).map(|first| scope.spawn(move || [first, first + 4].map(fill))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    // Each may overdraw by the one block that it cannot do without.
    let held: u64 = datasets.iter().map(|dataset| dataset.cache_stats().bytes_held).sum();
    assert!(held <= BUDGET as u64 + 8 * 8192, "{held}");
    for dataset in datasets {
        assert!(get(&dataset, &Selection::All).unwrap().into_iter().eq((0..1 << 16).map(|at| at % 64)));
    }
    files.into_iter().for_each(close_clean);
}

#[test]
fn appending_rows_turns_over_a_few_buffers() {
    let folder = tempfile::tempdir().unwrap();
    let file = create(&folder.path().join("f"), Release::V1_8);
    let space = Dataspace::growable(&[0, 1024], &[pentad_format::UNLIMITED, 1024]);
    let dataset = make(&file, "d", &INT, space, chunked(&[16, 1024], &[])).unwrap();
    for row in 0..4000 {
        put(&dataset, &Selection::block(&[dataset.grow(0, 1).unwrap(), 0], &[1, 1024]), &[row; 1024]).unwrap();
    }
    assert!(dataset.cache_stats().bytes_held <= 6 << 20);
    assert!(get(&dataset, &Selection::block(&[0, 9], &[4000, 1])).unwrap().into_iter().eq(0..4000));
    close_clean(file);
}

#[test]
fn tiles_of_plain_data_are_read_ahead_and_see_what_is_written_meanwhile() {
    const SIDE: u64 = 700;
    let folder = tempfile::tempdir().unwrap();
    let file = create(&folder.path().join("f"), Release::V1_8);
    let layouts = [("contiguous", DatasetCreation::default()), ("chunked", chunked(&[37, 41], &[]))];
    for (name, creation) in layouts {
        let dataset = make(&file, name, &INT, Dataspace::fixed(&[SIDE; 2]), creation).unwrap();
        let mut model: Vec<i32> = (0..(SIDE * SIDE) as i32).collect();
        put(&dataset, &Selection::All, &model).unwrap();
        for (turn, column) in (0..SIDE).step_by(70).enumerate() {
            for row in (0..SIDE).step_by(50) {
                let inside = (row..row + 50).flat_map(|row| &model[(row * SIDE + column) as usize..][..70]);
                assert!(get(&dataset, &Selection::block(&[row, column], &[50, 70])).unwrap().iter().eq(inside));
                if turn % 3 == 1 && row + 120 < SIDE {
                    put(&dataset, &Selection::block(&[row + 120, column + 9], &[1, 1]), &[-1]).unwrap();
                    model[((row + 120) * SIDE + column + 9) as usize] = -1;
                }
            }
        }
    }
    close_clean(file);
}

#[test]
fn writing_part_of_a_damaged_chunk_is_an_error_that_loses_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f");
    let make = "
        with h5py.File(path, 'w') as f:
            d = f.create_dataset('d', data=np.zeros(400, 'i4'), chunks=(100,), compression='gzip')
            d.id.write_direct_chunk((200,), b'this was never deflated')";
    python(make, &path);
    let file = modify(&path);
    let dataset = open(&file, "d", None);
    let write = |start, len, value| put(&dataset, &Selection::block(&[start], &[len]), &vec![value; len as usize]);
    write(0, 10, 1).unwrap();
    fails(write(150, 100, 2), "deflate");
    file.flush().unwrap();

    // A sweep finds out only when it leaves the chunk incomplete.
    let sweep = |value| (170..230).step_by(10).try_for_each(|start| write(start, 10, value));
    let transaction = file.begin().unwrap();
    sweep(3).unwrap();
    fails(transaction.commit(), "writing part of it had no effect");
    assert_eq!(get(&dataset, &Selection::block(&[170], &[1])).unwrap(), [0]);
    sweep(4).unwrap();
    fails(file.flush(), "writing part of it had no effect");
    write(390, 10, 5).unwrap();
    drop(dataset);
    file.close().unwrap();
    let look =
        "d = h5py.File(path)['d']; print(d[:200].sum(), d[300:].sum(), d.id.read_direct_chunk((200,))[1].decode())";
    assert_eq!(python(look, &path).trim(), "130 50 this was never deflated");
}
