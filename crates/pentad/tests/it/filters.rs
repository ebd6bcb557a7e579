//! Datasets with each built-in filter, made by either library and changed by the other.

use pentad::filters::FilterSpec;
use pentad::filters::spec::{self, BitshuffleCodec, BloscCodec, BloscShuffle, Scale, SzipCoding};
use pentad::ndarray::Array2;
use pentad::{File, Result, s};

use crate::Scratch;

fn filters() -> Vec<FilterSpec> {
    let blosc = [BloscCodec::BloscLz, BloscCodec::Zstd].map(|codec| spec::blosc(codec, 5, BloscShuffle::Byte));
    let mut filters =
        vec![spec::deflate(4), spec::shuffle(), spec::fletcher32(), spec::nbit(), spec::lzf(), spec::lz4()];
    filters.extend([spec::scale_offset(Scale::Integer(0)), spec::szip(SzipCoding::NearestNeighbor, 16)]);
    filters.extend([spec::zstd(3), spec::bzip2(5), spec::bitshuffle(BitshuffleCodec::Lz4)].into_iter().chain(blosc));
    filters
}

#[test]
fn every_filter_passes_both_ways_with_partial_and_edge_chunks() -> Result<()> {
    let (scratch, filters) = (Scratch::new(), filters());
    let mut expected = Array2::from_shape_fn((100, 150), |(row, column)| (row + column / 8) as i32 - 40);
    let file = scratch.create();
    for (index, filter) in filters.iter().enumerate() {
        file.new_dataset_builder()
            .with_data(&expected)
            .chunk((32, 64))
            .filter(filter.clone())
            .create(format!("ours/{index}"))?;
    }
    file.close()?;
    let given = Vec::from_iter(filters.iter().map(|filter| (filter.id, &filter.parameters[..])));
    scratch.h5py(&format!(
        "
        import hdf5plugin
        values = np.add.outer(np.arange(100), np.arange(150) // 8).astype('i4') - 40
        for index, (filter, parameters) in enumerate({given:?}):
            creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            creation.set_chunk((32, 64))
            creation.set_filter(filter, 0, tuple(parameters))
            f.create_dataset(f'theirs/{{index}}', data=values, dcpl=creation, chunks=(32, 64))
            ours = f[f'ours/{{index}}']
            assert (ours[:] == values).all() and ours.id.read_direct_chunk((0, 0))[0] == 0, filter
            ours[30:70, 60:] = 5"
    ));
    let file = File::open_rw(&scratch.path)?;
    for (index, filter) in filters.iter().enumerate() {
        let theirs = file.dataset(format!("theirs/{index}"))?;
        assert!(theirs.filters()?[0].id == filter.id && theirs.read_2d::<i32>()? == expected, "{filter:?}");
        theirs.write_slice(&Array2::from_elem((40, 90), 5), s![30..70, 60..])?;
    }
    file.close()?;
    expected.slice_mut(s![30..70, 60..]).fill(5);
    for ours in scratch.open().group("ours")?.datasets()? {
        assert!(ours.read_2d::<i32>()? == expected, "{}", ours.name());
    }
    scratch.h5py(
        "import hdf5plugin\nfor name in f['ours']: assert (f['ours'][name][:] == f['theirs'][name][:]).all(), name",
    );
    Ok(())
}
