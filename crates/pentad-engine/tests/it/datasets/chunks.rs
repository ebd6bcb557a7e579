//! Chunks as they are stored.

use std::ops::ControlFlow;

use pentad_filters::spec;

use super::*;

#[test]
fn chunks_are_listed_and_copied_as_libhdf5_sees_them() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f");
    let file = create(&path, Release::LATEST);
    let made =
        |name| make(&file, name, &INT, Dataspace::fixed(&[100, 59]), chunked(&[2, 2], &[spec::deflate(1)])).unwrap();
    let (source, copy, values) = (made("source"), made("copy"), (0..5900).collect::<Vec<_>>());
    put(&source, &Selection::All, &values).unwrap();
    put(&copy, &Selection::block(&[0, 0], &[1, 3]), &[9; 3]).unwrap();
    let (mut listed, mut bytes, mut count) = (String::new(), Vec::new(), 0);
    let mut visit = |chunk: &pentad_engine::ChunkInfo| {
        assert_eq!(source.chunk_at(count).unwrap().as_ref(), Some(chunk));
        assert_eq!(source.chunk_info(&chunk.start).unwrap().as_ref(), Some(chunk));
        let mask = source.read_chunk(&chunk.start, &mut bytes).unwrap();
        copy.write_chunk(&chunk.start, mask, &bytes).unwrap();
        listed += &format!("{:?} {} {}\n", chunk.start, chunk.offset, chunk.size);
        count += 1;
        ControlFlow::Continue(())
    };
    source.chunks(&mut visit).unwrap();
    assert_eq!((count, copy.chunk_count().unwrap()), (1500, 1500));
    assert_eq!(get(&copy, &Selection::All).unwrap(), values);
    fails(copy.write_chunk(&[1, 0], 0, &bytes), "no chunk starts");
    fails(copy.read_chunk(&[100, 0], &mut bytes), "outside");
    copy.write_chunk(&[0, 0], 1, bytemuck::cast_slice(&[4, 3, 2, 1])).unwrap();
    listed += &format!("{} [[4, 3], [2, 1]]\n", source.storage_size().unwrap());
    drop((source, copy));
    close_clean(file);
    let script = "
        f = h5py.File(path)
        f['source'].id.chunk_iter(lambda c: print(list(c.chunk_offset), c.byte_offset, c.size))
        print(f['source'].id.get_storage_size(), f['copy'][:2, :2].tolist())";
    assert_eq!(python(script, &path), listed);
}

#[test]
fn a_missing_filter_or_a_bad_checksum_is_named_and_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f");
    let script = "
        with h5py.File(path, 'w') as f:
            f.create_dataset('foreign', data=np.zeros(4000, 'i4'), chunks=(2000,), **hdf5plugin.Blosc2())
            d = f.create_dataset('summed', (2,), 'i4', chunks=(2,), fletcher32=True)
            d.id.write_direct_chunk((0,), np.array([1, 2, 3], 'i4').tobytes())";
    python(script, &path);
    let file = modify(&path);
    let (foreign, summed) = (open(&file, "foreign", None), open(&file, "summed", None));
    fails(get(&foreign, &Selection::All), "\"/foreign\": filter 32026 (Blosc2) is not available");
    fails(put(&foreign, &Selection::block(&[0], &[1]), &[1]), "HDF5_PLUGIN_PATH");
    fails(foreign.resize(&[3000]), "Blosc2");

    let mut values = [0; 2];
    summed.read_unverified(&Selection::All, MemoryMut::flat(&INT, bytemuck::cast_slice_mut(&mut values))).unwrap();
    assert_eq!(values, [1, 2]);
    fails(get(&summed, &Selection::All), "checksum");
    put(&summed, &Selection::All, &[5, 6]).unwrap();
    assert_eq!(get(&summed, &Selection::All).unwrap(), [5, 6]);
    file.flush().unwrap();
}

#[test]
fn a_chunk_may_be_larger_than_4_gib() {
    let folder = tempfile::tempdir().unwrap();
    let (path, dims) = (folder.path().join("f"), [40_000, 30_000]);
    let file = create(&path, Release::V1_8);
    let dataset = make(&file, "d", &INT, Dataspace::fixed(&dims), chunked(&dims, &[])).unwrap();
    put(&dataset, &Selection::block(&[39_999, 29_998], &[1, 2]), &[1, 2]).unwrap();
    assert_eq!(dataset.storage_size().unwrap(), 4_800_000_000);
    drop(dataset);
    close_clean(file);
    python("with h5py.File(path, 'r+') as f: f['d'][-1, -3] = f['d'][-1, -1] + 5", &path);
    let last = Selection::block(&[39_999, 29_996], &[1, 4]);
    assert_eq!(get(&open(&modify(&path), "d", None), &last).unwrap(), [0, 7, 1, 2]);
}

#[test]
fn a_wrong_element_size_in_the_layout_is_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f");
    let script = "
        with h5py.File(path, 'w', libver='earliest') as f:
            f.create_dataset('plain', data=np.arange(200, dtype='i4'), chunks=(77,))
            f.create_dataset('packed', data=np.arange(200, dtype='i4'), chunks=(77,), compression='gzip')
        image, stated = open(path, 'rb').read(), lambda size: np.array([77, size], '<u4').tobytes()
        assert image.count(stated(4)) == 2
        open(path, 'wb').write(image.replace(stated(4), stated(1)))";
    python(script, &path);
    for name in ["plain", "packed"] {
        let mut expected: Vec<_> = (0..200).collect();
        assert_eq!(get(&open(&modify(&path), name, None), &Selection::All).unwrap(), expected);
        put(&open(&modify(&path), name, None), &Selection::block(&[150], &[10]), &[0; 10]).unwrap();
        expected[150..160].fill(0);
        assert_eq!(get(&open(&modify(&path), name, None), &Selection::All).unwrap(), expected);
    }
}

#[test]
fn large_requests_share_out_chunks_of_every_size() {
    let folder = tempfile::tempdir().unwrap();
    let (path, dims) = (folder.path().join("f"), [1000, 701]);
    let (file, values) = (create(&path, Release::V1_8), (0..701_000).collect::<Vec<_>>());
    let cases =
        [chunked(&[9, 7], &[]), chunked(&[90, 70], &[spec::lz4()]), chunked(&[600, 500], &[]), Default::default()];
    for (number, creation) in cases.into_iter().enumerate() {
        let creation = DatasetCreation { fill: filled(-1), ..creation };
        let dataset = make(&file, &number.to_string(), &INT, Dataspace::fixed(&dims), creation).unwrap();
        put(&dataset, &Selection::block(&[0, 0], &[990, 701]), &values[..990 * 701]).unwrap();
        let found = get(&dataset, &Selection::All).unwrap();
        assert!(found[..990 * 701] == values[..990 * 701] && found[990 * 701..] == [-1; 7010]);
        let column = Selection::hyperslab(&[1, 5], &[7, 1], &[140, 1], &[]).unwrap();
        assert!(get(&dataset, &column).unwrap().into_iter().eq((0..140).map(|row| (1 + 7 * row) * 701 + 5)));
    }
    close_clean(file);
    let script = "
        expected = np.arange(701_000).reshape(1000, 701)
        expected[990:] = -1
        print([bool((d[:] == expected).all()) for d in h5py.File(path).values()])";
    assert_eq!(python(script, &path), "[True, True, True, True]\n");
}
