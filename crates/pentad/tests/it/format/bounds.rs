//! Every chunk index under every pair of version bounds and every width of addresses, and space over many sessions.

use pentad::ndarray::Array2;
use pentad::{AllocationTime, Extent, File, FileBuilder, Release, Result};

use super::options;
use crate::Scratch;

/// The largest shapes that lead to each index from 1.10 on, for a dataset of 6 by 4. Before that, all have a B-tree.
const INDEXES: [(&str, [Option<usize>; 2]); 5] = [
    ("single", [Some(6), Some(4)]),
    ("implicit", [Some(8), Some(4)]),
    ("fixed", [Some(8), Some(4)]),
    ("extensible", [None, Some(4)]),
    ("tree", [None, None]),
];

const THEIR_TURN: &str = "
    import ctypes, glob
    for path in glob.glob(args[0] + '/*'):
        with h5py.File(path, 'r+') as f:
            length = f.id.get_create_plist().get_sizes()[1]
            for name, d in f.items():
                found, kind = ctypes.c_int(), name.split()[0]
                ctypes.CDLL(h5py.h5p.__file__).H5Dget_chunk_index_type(ctypes.c_int64(d.id.id), ctypes.byref(found))
                is_new = f.attrs['new'] and (length == 8 or kind not in ('extensible', 'tree'))
                expected = ['', 'single', 'implicit', 'fixed', 'extensible', 'tree'].index(kind) if is_new else 0
                assert found.value == expected and (d[:].ravel() == np.arange(24)).all(), (path, name, found)
                if kind != 'single':
                    d.resize((8, 4))
                d[4:] = 7
            assert f.attrs['text'] == 'words'
            # With 2-byte lengths, libhdf5 cannot read the fractal heaps that it writes.
            for n in range(5 if length == 2 else 0, 10):
                f.create_group(f'group/{n}').attrs[str(n)] = str(n)";

fn write(file: &File, is_new: bool) -> Result<()> {
    file.set_attr("new", &is_new).and_then(|()| file.set_attr("text", &"words"))?;
    for (index, max) in INDEXES {
        for is_filtered in [false, true].into_iter().take(if index == "implicit" { 1 } else { 2 }) {
            let builder =
                file.new_dataset::<u8>().shape([Extent { dim: 6, max: max[0] }, Extent { dim: 4, max: max[1] }]);
            let builder = builder.chunk(if index == "single" { (6, 4) } else { (2, 3) });
            let builder = if index == "implicit" { builder.alloc_time(AllocationTime::Early) } else { builder };
            let builder = if is_filtered { builder.deflate(1) } else { builder };
            builder.create(format!("{index} {is_filtered}"))?.write_raw(&(0..24).collect::<Vec<u8>>())?;
        }
    }
    Ok(())
}

/// Each of `all` comes with whether its bounds allow the indexes of 1.10.
fn take_turns(all: &[(FileBuilder, bool)]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = |number: usize| folder.path().join(number.to_string());
    all.iter()
        .enumerate()
        .try_for_each(|(number, (options, is_new))| write(&options.create(path(number))?, *is_new))?;
    pentad_testkit::h5py(THEIR_TURN, &[&folder.path()]);
    for (number, (options, _)) in all.iter().enumerate() {
        let file = options.open_rw(path(number))?;
        for dataset in file.datasets()? {
            let expected = Array2::from_shape_fn(
                (dataset.shape()[0], 4),
                |(row, column)| if row < 4 { 4 * row + column } else { 7 },
            );
            assert_eq!(dataset.read_2d::<usize>()?, expected, "{dataset:?}");
            dataset.resize((3, 2))?;
        }
        assert_eq!(file.group("group/9")?.attr("9")?.read_scalar::<String>()?, "9");
        (10..40).try_for_each(|number| file.link_hard("group/9", format!("group/{number}")))?;
        let report = file.check()?;
        assert!(report.is_clean(), "{options:?}: {report}");
        let report = file.unlink("group").and_then(|()| file.check())?;
        assert!(report.is_clean(), "{options:?}: {report}");
    }
    Ok(())
}

#[test]
fn every_pair_of_bounds_has_the_indexes_that_libhdf5_would_choose() -> Result<()> {
    let pairs = Release::ALL.into_iter().flat_map(|low| Release::ALL.map(|high| (low, high)));
    let pairs = pairs.filter(|&(low, high)| high >= low.max(Release::V1_8));
    take_turns(
        &pairs.map(|(low, high)| (options(low).libver_bounds(low, high), low >= Release::V1_10)).collect::<Vec<_>>(),
    )
}

#[test]
fn addresses_and_lengths_may_be_narrow() -> Result<()> {
    let widths = [(2, 2), (2, 4), (2, 8), (4, 2), (4, 4), (4, 8), (8, 2), (8, 4)];
    let each = |low| widths.map(|(address, length)| (options(low).sizes(address, length), low >= Release::V1_10));
    take_turns([Release::Earliest, Release::V1_8, Release::LATEST].map(each).as_flattened())
}

#[test]
fn twenty_rounds_of_deleting_and_rewriting_stay_within_two_and_a_half_times_the_data() -> Result<()> {
    let values: Vec<u32> = (0..100_000_u32).map(|number| number.wrapping_mul(0x9e37_79b9) >> 12).collect();
    for (is_theirs, chunk, level) in [(false, None, 0), (true, None, 0), (true, Some(1000), 0), (false, Some(9000), 1)]
    {
        let scratch =
            if is_theirs { Scratch::by_h5py("", "f['d'] = np.arange(100_000, dtype='u4')") } else { Scratch::new() };
        for round in 0..20 {
            let file = File::append(&scratch.path)?;
            if file.link_exists("d")? {
                file.unlink("d")?;
            }
            let builder = file
                .new_dataset_builder()
                .with_data(&values[..values.len() - [900, 0, 4000][round % 3] - 300 * (20 - round)]);
            let builder = chunk.into_iter().fold(builder, |builder, chunk| builder.chunk(chunk));
            let live = if level > 0 { builder.deflate(level) } else { builder }.create("d")?.storage_size()?;
            file.close()?;
            let size = scratch.open().size();
            assert!(size < live * 5 / 2, "{size} bytes for {live} of data in round {round}, in chunks of {chunk:?}");
        }
    }
    Ok(())
}

#[test]
fn libhdf5_can_resize_datasets_in_a_file_that_shares_dataspaces() -> Result<()> {
    let scratch = Scratch::new();
    let shared = pentad::SharedIndexSpec { kinds: 1 << 1, min_size: 0, max_list: 4, min_btree: 2 };
    let file = options(Release::V1_8).shared_messages(&[shared]).create(&scratch.path)?;
    (0..9).try_for_each(|n| file.new_dataset::<u8>().shape(0..).create(n.to_string()).map(drop))?;
    (0..9).try_for_each(|n| file.dataset(n.to_string())?.append(&vec![1_u8; n % 7]))?;
    drop(file);
    scratch.their_turn("assert [d[:].sum() for d in f.values()] == [n % 7 for n in range(9)]; del f['0']\nfor d in f.values(): d.resize((len(d) + 20,))");
    Ok(())
}

#[test]
fn a_damaged_dataset_can_be_deleted() -> Result<()> {
    let scratch = Scratch::by_h5py("libver='earliest'", "f.create_dataset('d', data=np.arange(9), chunks=(2,))");
    scratch.patch(b"TREE\x01", |bytes| bytes[0] = 0);
    let file = scratch.modify();
    file.set_attr("kept", &1).and_then(|()| file.unlink("d")).and_then(|()| file.close())?;
    scratch.their_turn("assert len(f) == 0 and f.attrs['kept'] == 1");
    Ok(())
}
