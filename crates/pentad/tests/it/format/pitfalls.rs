//! Ordinary files that have broken other implementations. libhdf5 makes each, Pentad reads it and adds the like,
//! and libhdf5 reads and changes the result.

use pentad::datatype::{Bits, ByteOrder, Charset, Class, Member, Padding};
use pentad::ndarray::Array2;
use pentad::{Dataset, Datatype, Extents, Order, Release, Result, Value, filters};

use super::options;
use crate::Scratch;

const EARLIEST: &str = "libver='earliest'";
const LATEST: &str = "libver='latest'";

fn numbers(count: usize) -> Vec<i32> {
    (0..count as i32).collect()
}

/// Reads `theirs`, which counts from zero, and makes `ours` with the same shape, chunks, filters and values.
fn read_and_imitate(scratch: &Scratch) -> Result<()> {
    let file = scratch.modify();
    let theirs = file.dataset("theirs")?;
    assert_eq!(theirs.read_raw::<i32>()?, numbers(theirs.size()));
    let axes = theirs.shape().into_iter().zip(theirs.max_shape()).map(|(dim, max)| pentad::Extent { dim, max });
    let builder = file.new_dataset_builder().empty_as(theirs.dtype()).shape(axes.collect::<Extents>());
    let builder =
        theirs.filters()?.into_iter().fold(builder.chunk(theirs.chunk().unwrap()), |ours, step| ours.filter(step));
    builder.create("ours")?.write_raw(&numbers(theirs.size()))
}

/// Has libhdf5 read both datasets and negate them, and reads that.
fn negate_both(scratch: &Scratch) -> Result<()> {
    scratch.their_turn(
        "for d in f['ours'], f['theirs']: assert (d[...].ravel() == np.arange(d.size)).all(); d[...] = -d[...]",
    );
    for dataset in scratch.open().datasets()? {
        assert!(dataset.read_raw::<i32>()?.into_iter().zip(0..).all(|(found, number)| found == -number));
    }
    Ok(())
}

fn exchange(libver: &str, dataset: &str) -> Result<Scratch> {
    let script = format!("d = f.create_dataset('theirs', {dataset}); d[...] = np.arange(d.size).reshape(d.shape)");
    let scratch = Scratch::by_h5py(libver, &script);
    read_and_imitate(&scratch).and_then(|()| negate_both(&scratch)).map(|()| scratch)
}

#[test]
fn a_fixed_array_has_pages_above_1024_chunks() -> Result<()> {
    [1024, 1025, 2100]
        .into_iter()
        .try_for_each(|count| exchange(LATEST, &format!("({count},), 'i4', chunks=(1,)")).map(drop))
}

#[test]
fn extensible_array_blocks_grow_unevenly() -> Result<()> {
    exchange(LATEST, "(2500,), 'i4', chunks=(1,), maxshape=(None,)").map(|scratch| assert!(scratch.has(b"EASB")))
}

#[test]
fn array_slots_follow_the_largest_shape_with_the_unlimited_axis_first() -> Result<()> {
    exchange(LATEST, "(3, 4, 5), 'i4', chunks=(2, 1, 2), maxshape=(9, None, 8)")?;
    exchange(LATEST, "(3, 4, 5), 'i4', chunks=(2, 1, 2), maxshape=(9, 7, 8)").map(drop)
}

#[test]
fn one_chunk_may_skip_a_filter() -> Result<()> {
    let script = "
        d = f.create_dataset('d', data=np.arange(8, dtype='u1'), chunks=(4,), compression='gzip')
        d.id.write_direct_chunk((4,), bytes([9, 8, 7, 6]), filter_mask=1)";
    let scratch = Scratch::by_h5py(LATEST, script);
    let dataset = scratch.modify().dataset("d")?;
    assert_eq!(dataset.read_raw::<u8>()?, [0, 1, 2, 3, 9, 8, 7, 6]);
    dataset.write_chunk(&[0], &[5; 4], 1)?;
    dataset.write_slice_raw(&[0_u8], 5)?;
    drop(dataset);
    scratch.their_turn("assert list(f['d']) == [5, 5, 5, 5, 9, 0, 7, 6]");
    Ok(())
}

#[test]
fn a_checksum_before_shuffle_leaves_bytes_over() -> Result<()> {
    let options = "(lambda p: (p.set_chunk((5,)), p.set_fletcher32(), p.set_shuffle(), p)[-1])";
    let scratch =
        exchange(EARLIEST, &format!("(12,), 'i8', dcpl={options}(h5py.h5p.create(h5py.h5p.DATASET_CREATE))"))?;
    let ids: Vec<_> = scratch.open().dataset("ours")?.filters()?.iter().map(|filter| filter.id).collect();
    assert_eq!(ids, [filters::id::FLETCHER32, filters::id::SHUFFLE]);
    Ok(())
}

#[test]
fn fletcher32_folds_its_sums() -> Result<()> {
    let scratch =
        Scratch::by_h5py(EARLIEST, "f.create_dataset('theirs', data=np.full(900, -1, 'i4'), fletcher32=True)");
    let file = scratch.modify();
    assert_eq!(file.dataset("theirs")?.read_raw::<i32>()?, [-1; 900]);
    file.new_dataset_builder().with_data(&[-1_i32; 900]).fletcher32().create("ours")?;
    drop(file);
    scratch.their_turn("assert (f['ours'][:] == -1).all()");
    Ok(())
}

#[test]
fn shuffle_works_on_heap_references() -> Result<()> {
    let script = "f.create_dataset('theirs', data=['a', 'bb', ''], chunks=(2,), shuffle=True, compression='gzip')";
    let scratch = Scratch::by_h5py(EARLIEST, script);
    let file = scratch.modify();
    assert_eq!(file.dataset("theirs")?.read_raw::<String>()?, ["a", "bb", ""]);
    file.dataset("theirs")?.write_slice_raw(&["c"], 0)?;
    file.new_dataset_builder().with_data(&["c", "bb", ""]).chunk(2).shuffle().deflate(1).create("ours")?;
    drop(file);
    scratch.their_turn("assert list(f['ours']) == list(f['theirs']) == [b'c', b'bb', b'']");
    Ok(())
}

#[test]
fn both_pipeline_messages_and_the_first_layout_message_are_in_use() -> Result<()> {
    exchange(LATEST, "(9,), 'i4', chunks=(4,), shuffle=True, compression='lzf'")?;
    let scratch = exchange(EARLIEST, "(9,), 'i4', chunks=(4,), shuffle=True, compression='lzf'")?;
    // Version 3 is class, rank, index and sizes; version 1 is rank, class, padding and the same, in as many bytes.
    scratch.patch(b"\x08\0\x18\0\0\0\0\0\x03\x02\x02", |bytes| {
        bytes.copy_within(11..27, 16);
        bytes[8..16].copy_from_slice(b"\x01\x02\x02\0\0\0\0\0");
    });
    scratch.modify().dataset("theirs")?.write_slice_raw(&[5], 8)?;
    scratch.their_turn("assert list(f['theirs'][6:]) == [-6, -7, 5]");
    Ok(())
}

#[test]
fn an_index_and_an_attributes_elements_may_be_absent() -> Result<()> {
    let script = "f.create_dataset('d', (4,), 'i4', chunks=(2,), fillvalue=3).attrs['theirs'] = h5py.Empty('f4')";
    let scratch = Scratch::by_h5py(EARLIEST, script);
    let dataset = scratch.modify().dataset("d")?;
    assert_eq!((dataset.read_raw::<i32>()?, dataset.num_chunks()?), (vec![3; 4], 0));
    assert!(dataset.attr("theirs")?.is_null() && dataset.attr("theirs")?.read_raw::<f32>()?.is_empty());
    dataset.new_attr::<f32>().shape(Extents::NULL).create("ours")?;
    dataset.write_slice_raw(&[1], 3)?;
    drop(dataset);
    scratch.their_turn("assert list(f['d']) == [3, 3, 3, 1] and f['d'].attrs['ours'] == h5py.Empty('f4')");
    Ok(())
}

#[test]
fn many_or_large_links_and_attributes_leave_the_header() -> Result<()> {
    let script = "
        for n in range(12): f.attrs[f'theirs {n}'] = np.arange(200 * n); f[f'theirs {n}'] = h5py.SoftLink('y' * 500 * (n + 1))";
    let scratch = Scratch::by_h5py(LATEST, script);
    let file = scratch.modify();
    for n in 0..12 {
        assert_eq!(file.attr(format!("theirs {n}"))?.read_raw::<i32>()?, numbers(200 * n));
        assert_eq!(file.link(format!("theirs {n}"))?.target.value(), &b"y".repeat(500 * (n + 1))[..]);
        file.new_attr_builder().with_data(&numbers(2000 * n)).create(format!("ours {n}"))?;
        file.link_soft("x".repeat(500 * (n + 1)), format!("ours {n}"))?;
    }
    file.delete_attr("theirs 11").and_then(|()| file.unlink("theirs 11"))?;
    drop(file);
    scratch.their_turn(
        "
        for n in range(12):
            assert list(f.attrs.pop(f'ours {n}')) == list(range(2000 * n))
            assert f.get(f'ours {n}', getlink=True).path == 'x' * 500 * (n + 1); del f[f'ours {n}']
        assert len(f) == len(f.attrs) == 11",
    );
    Ok(())
}

#[test]
fn a_fractal_heap_outgrows_its_first_rows() -> Result<()> {
    let scratch = Scratch::by_h5py(LATEST, "for n in range(140): f[f'link {n}'] = f");
    let file = scratch.modify();
    (140..700).try_for_each(|n| file.link_hard("/", format!("link {n}")))?;
    drop(file);
    scratch.their_turn(
        "assert set(f) == {f'link {n}' for n in range(700)}\nfor n in range(700, 2000): f[f'link {n}'] = f",
    );
    assert_eq!(scratch.open().links(Order::Name)?.len(), 2000);
    Ok(())
}

#[test]
fn a_pointer_to_a_named_type_is_no_inline_type() -> Result<()> {
    let script = "f['t'] = np.dtype('>f8'); f.create_dataset('theirs', data=[1.5], dtype=f['t']).attrs.create('a', 2.5, dtype=f['t'])";
    let scratch = Scratch::by_h5py(EARLIEST, script);
    let file = scratch.modify();
    let (named, theirs) = (file.named_type("t")?, file.dataset("theirs")?);
    assert_eq!((theirs.read_raw::<f64>()?, theirs.attr("a")?.read_scalar::<f64>()?), (vec![1.5], 2.5));
    assert_eq!([theirs.named_type()?, theirs.attr("a")?.named_type()?], [Some(named.clone()), Some(named.clone())]);
    file.new_dataset_builder().with_data(&[3.5]).named_type(&named).create("ours")?;
    file.unlink("theirs")?;
    drop((file, named, theirs));
    scratch.their_turn("del f['t']; assert f['ours'].id.get_type().committed() and f['ours'][0] == 3.5");
    Ok(())
}

#[test]
fn members_have_their_own_byte_orders_and_wide_offsets() -> Result<()> {
    let script = "
        kind = np.dtype(dict(names=['0', '1'], formats=['>i2', '<i4'], offsets=[1, 70_000], itemsize=70_008))
        f['theirs'] = np.array([(258, 772)], kind)";
    let scratch = Scratch::by_h5py(LATEST, script);
    let file = scratch.modify();
    assert_eq!(file.dataset("theirs")?.read_raw::<(i16, i32)>()?, [(258, 772)]);
    let member = |name: &str, offset, size, order| Member {
        name: name.into(),
        offset,
        datatype: Datatype::integer(size, true, order),
    };
    let kind =
        Datatype::compound(70_008, [member("0", 1, 2, ByteOrder::Big), member("1", 70_000, 4, ByteOrder::Little)]);
    file.new_dataset_builder().with_data_as(&[(258_i16, 772_i32)], &kind).create("ours")?;
    drop(file);
    scratch.their_turn("assert f['ours'].dtype == f['theirs'].dtype and f['ours'][0].tolist() == (258, 772)");
    Ok(())
}

#[test]
fn narrow_addresses_leave_chunk_keys_and_heap_headers_wide() -> Result<()> {
    let scratch = Scratch::new();
    let file = options(Release::Earliest).sizes(4, 4).create(&scratch.path)?;
    file.new_dataset_builder().with_data(&["a", "bb", "ccc"]).chunk(2).create("ours")?;
    drop(file);
    scratch.their_turn("f.create_dataset('theirs', data=[word + b'!' for word in f['ours']], chunks=(1,))");
    assert_eq!(scratch.open().dataset("theirs")?.read_raw::<String>()?, ["a!", "bb!", "ccc!"]);
    Ok(())
}

#[test]
fn a_heap_collection_holds_at_most_65535_objects() -> Result<()> {
    let scratch = Scratch::by_h5py(EARLIEST, "f['theirs'] = ['t'] * 66_000");
    let file = scratch.modify();
    assert!(file.dataset("theirs")?.read_raw::<String>()? == ["t"; 66_000]);
    file.new_dataset_builder().with_data(&vec![""; 66_000]).create("ours")?.write_slice_raw(&["last"], 65_999)?;
    drop(file);
    scratch.their_turn("assert list(f['ours'][:]) == [b''] * 65_999 + [b'last']");
    Ok(())
}

#[test]
fn a_new_style_group_has_the_message_that_libhdf5_needs_to_add_to_it() -> Result<()> {
    let scratch = Scratch::by_h5py(EARLIEST, "f.create_group('converted')");
    let file = options(Release::V1_8).open_rw(&scratch.path)?;
    file.create_group("ours")?;
    file.link_external("other.h5", "/", "converted/link")?;
    drop(file);
    scratch.their_turn("for n in range(12): f['ours'][str(n)] = f['converted'][str(n)] = f");
    assert_eq!(scratch.open().group("converted")?.len()?, 13);
    Ok(())
}

#[test]
fn a_chunk_layout_may_misstate_the_element_size() -> Result<()> {
    let scratch = Scratch::by_h5py(EARLIEST, "f.create_dataset('d', data=np.arange(200, dtype='i4'), chunks=(77,))");
    scratch.patch(b"\x4d\0\0\0\x04\0\0\0", |bytes| bytes[4] = 1);
    assert_eq!(scratch.open().dataset("d")?.read_raw::<i32>()?, numbers(200));
    let file = scratch.modify();
    file.copy(&file.dataset("d")?, "mended")?;
    drop(file);
    scratch.their_turn("assert list(f['mended']) == list(range(200))");
    Ok(())
}

#[test]
fn a_string_may_fill_its_field_and_an_integer_may_not() -> Result<()> {
    let script = "
        f['text'] = np.array([b'full', b'ab'], 'S4')
        kind = h5py.h5t.STD_I32BE.copy(); kind.set_precision(11); kind.set_offset(5)
        h5py.Dataset(h5py.h5d.create(f.id, b'theirs', kind, h5py.h5s.create_simple((2,))))[:] = [-1024, 1023]";
    let scratch = Scratch::by_h5py(EARLIEST, script);
    let file = scratch.modify();
    let (text, narrow): (Dataset, _) =
        (file.dataset("text")?, Bits { offset: 5, precision: 11, ..Bits::whole(4, ByteOrder::Big) });
    assert_eq!(*text.dtype(), Datatype::string(4, Padding::NullPadded, Charset::Ascii));
    assert_eq!(text.read_raw::<String>()?, ["full", "ab"]);
    assert_eq!(
        file.dataset("theirs")?.read_values()?.as_slice().unwrap(),
        [Value::Integer(-1024), Value::Integer(1023)]
    );
    text.write_slice_raw(&["four"], 1)?;
    let kind = Datatype { size: 4, class: Class::Integer { bits: narrow, signed: true } };
    file.new_dataset_builder().with_data_as(&[-1024, 1023], &kind).create("ours")?;
    drop((file, text));
    scratch.their_turn("assert list(f['text']) == [b'full', b'four'] and list(f['ours']) == [-1024, 1023]");
    Ok(())
}

#[test]
fn a_user_block_shifts_every_address() -> Result<()> {
    let scratch = exchange("libver='earliest', userblock_size=1024", "(9,), 'i4', chunks=(4,)")?;
    assert_eq!(scratch.open().userblock(), 1024);
    pentad::File::with_options()
        .userblock(512)
        .create(&scratch.path)?
        .new_dataset_builder()
        .with_data(&["a"])
        .create("d")?;
    scratch.their_turn("assert f.userblock_size == 512 and list(f['d']) == [b'a']; f['e'] = 1");
    // Older MATLAB loads nothing newer.
    assert!(std::fs::read(&scratch.path)?[512 + 8] <= 2);
    Ok(())
}

#[test]
fn the_earliest_format_has_only_the_oldest_structures() -> Result<()> {
    let scratch = Scratch::new();
    let file = options(Release::Earliest).create(&scratch.path)?;
    for n in 0..40 {
        let dataset =
            file.new_dataset_builder().with_data(&Array2::<u8>::ones((9, 9))).chunk((1, 1)).create(format!("g/{n}"))?;
        (0..n).try_for_each(|n| dataset.set_attr(n.to_string(), &n))?;
    }
    drop(file);
    assert!(
        scratch.has(b"\x1a\n\0")
            && scratch.has(b"SNOD")
            && [b"OHDR", b"FRHP", b"BTHD"].iter().all(|new| !scratch.has(*new))
    );
    scratch.their_turn("assert [(d[:].sum(), len(d.attrs)) for d in (f[f'g/{n}'] for n in range(40))] == [(81, n) for n in range(40)]; del f['g']");
    Ok(())
}
