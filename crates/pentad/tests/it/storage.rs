//! Layouts, filters and stored chunks.

use pentad::filters::id;
use pentad::{AllocationTime, Layout, Result};

use crate::Scratch;

#[test]
fn a_file_that_was_overwritten_while_open_is_read_anew() -> Result<()> {
    let (old, new) = (Scratch::new(), Scratch::new());
    old.create().new_dataset_builder().with_data(&[1, 2]).create("old")?;
    new.create().new_dataset_builder().with_data(&[3, 4, 5]).create("new")?;
    let first = pentad::File::open(&old.path)?;
    assert_eq!(first.dataset("old")?.read_raw::<i32>()?, [1, 2]);
    std::fs::copy(&new.path, &old.path).unwrap();
    assert_eq!(pentad::File::open(&old.path)?.dataset("new")?.read_raw::<i32>()?, [3, 4, 5]);
    Ok(())
}

#[test]
fn h5py_sees_the_builders_options() -> Result<()> {
    let scratch = Scratch::new();
    let (file, values) = (scratch.create(), Vec::from_iter(0..1000));
    let packed = file.new_dataset_builder().with_data(&values).deflate(6).shuffle().fletcher32().create("packed")?;
    assert!(packed.filters()?.iter().map(|filter| filter.id).eq([id::SHUFFLE, id::DEFLATE, id::FLETCHER32]));
    assert_eq!((packed.layout()?, packed.chunk()), (Layout::Chunked, Some(vec![1000])));
    file.new_dataset_builder().with_data(&values).lzf().chunk(300).create("lzf")?;
    file.new_dataset_builder().with_data(&values).compact().create("compact")?;
    let raw = scratch.path.with_extension("raw");
    let builder = file.new_dataset_builder().with_data(&values);
    builder.external(raw.as_os_str().as_encoded_bytes(), 16, 4000).create("external")?;
    let early = file.new_dataset::<f32>().shape(5).fill_value(2).alloc_time(AllocationTime::Early).create("early")?;
    assert_eq!((early.fill_value::<u8>()?, early.storage_size()?), (Some(2), 20));
    file.new_dataset::<String>().shape(2).fill_value("none").create("text")?;
    drop((file, packed, early));
    assert_eq!(std::fs::read(raw)?[20..24], 1_i32.to_ne_bytes());
    scratch.h5py(
        "
        for name in ('packed', 'lzf', 'compact', 'external'):
            assert f[name][:].tolist() == list(range(1000)), name
        assert (f['packed'].compression_opts, f['packed'].shuffle, f['packed'].fletcher32) == (6, True, True)
        assert f['early'][:].tolist() == [2] * 5 and f['text'][:].tolist() == [b'none'] * 2
        ",
    );
    assert_eq!(scratch.open().dataset("text")?.fill_value::<String>()?.as_deref(), Some("none"));
    Ok(())
}

#[test]
fn stored_chunks_pass_between_the_libraries() -> Result<()> {
    let scratch = Scratch::new();
    scratch.h5py("f.create_dataset('data', (12,), 'u1', chunks=(4,), compression='gzip')[:4] = [1, 2, 3, 4]");
    let data = pentad::File::open_rw(&scratch.path)?.dataset("data")?;
    let (bytes, mask) = data.read_chunk(&[0])?;
    assert_eq!((data.num_chunks()?, data.chunk_holding(&[5])?), (1, None));
    data.write_chunk(&[4], &bytes, mask)?;
    data.write_chunk(&[8], &[9; 4], 1)?;
    assert_eq!(data.chunk_info(2)?.map(|chunk| (chunk.start[0], chunk.size, chunk.mask)), Some((8, 4, 1)));
    drop(data);
    scratch.h5py("assert f['data'][:].tolist() == [1, 2, 3, 4] * 2 + [9] * 4");
    Ok(())
}
