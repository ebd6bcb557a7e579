//! New space holds only what was written to it: no stale memory, and nothing that was deleted.

use bstr::ByteSlice;
use pentad::filters::spec;
use pentad::{AllocationTime, Dataset, DatasetBuilder, Datatype, File, FileBuilder, FileSpace, FillTime};
use pentad::{Group, Release, Result, Strategy, datatype::Class, s, types::Element};

use crate::Scratch;

const MARK: u8 = b'Z';
const MARKS: u64 = u64::from_ne_bytes([MARK; 8]);

type Storage = fn(DatasetBuilder) -> DatasetBuilder;

/// The filters leave marks recognisable.
const STORAGES: [(usize, Storage); 7] = [
    (500, |it| it.compact()),
    (3000, |it| it),
    (200_000, |it| it),
    (3000, |it| it.chunk(700)),
    (200_000, |it| it.chunk(90_000)),
    (3000, |it| it.chunk(700).shuffle().fletcher32()),
    (200_000, |it| it.chunk(90_000).filter(spec::deflate(0))),
];

fn files() -> [FileBuilder; 4] {
    let any = || File::with_options().sync(false);
    [
        any().libver_bounds(Release::Earliest, Release::LATEST),
        any().libver_bounds(Release::LATEST, Release::LATEST).alignment(64, 512),
        any().file_space(FileSpace { strategy: Strategy::Paged, persist: true, ..FileSpace::default() }),
        any().in_place(true),
    ]
}

/// Passes marks through every cache and buffer, and into every kind of space.
fn fill_with_marks(group: &Group) -> Result<()> {
    let text = |len| char::from(MARK).to_string().repeat(len);
    for (number, (len, storage)) in STORAGES.into_iter().enumerate() {
        let dataset = storage(group.new_dataset::<u64>().shape(len)).create(number.to_string())?;
        dataset.write_raw(&vec![MARKS; len])?;
        dataset.write_slice_raw(&[MARKS as i64; 99], s![9..108])?;
        assert_eq!(dataset.read_slice_raw::<i64>(s![1..len;2])?[0], MARKS as i64);
    }
    group.new_dataset_builder().with_data(&vec![text(100); 300]).create("texts")?;
    for number in 0..40 {
        group.set_attr(format!("{}{number}", text(40)), &text(200))?;
        group.link_soft(text(100), format!("{}{number}", text(40)))?;
    }
    group.set_comment(&text(300))
}

/// Takes much space, and writes to little of it.
fn write_sparsely(group: &Group) -> Result<Vec<Dataset>> {
    let mut datasets = Vec::new();
    for (len, storage) in STORAGES {
        for (fill, allocation) in
            [(FillTime::IfSet, None), (FillTime::Never, None), (FillTime::Never, Some(AllocationTime::Early))]
        {
            let builder = storage(group.new_dataset::<u64>().shape(len)).fill_time(fill);
            let builder = allocation.into_iter().fold(builder, DatasetBuilder::alloc_time);
            let dataset = builder.create(datasets.len().to_string())?;
            dataset.write_slice_raw(&[1_u8; 3], s![5..8])?;
            dataset.write_slice_raw(&[1_u64], s![len - 1..])?;
            datasets.push(dataset);
        }
    }
    let grown = group.new_dataset::<u64>().shape(0..).chunk(700).create("grown")?;
    (0..3).try_for_each(|_| grown.append(&[1_u64; 300]))?;
    group.new_dataset::<String>().shape(300).create("texts")?.write_slice_raw(&["one"], s![7..8])?;
    for number in 0..40 {
        group.set_attr(format!("attribute {number}"), &"text")?;
        group.new_attr::<u64>().shape(30).create(format!("unwritten {number}"))?;
        group.create_group(format!("group {number}"))?;
    }
    Ok(datasets)
}

/// Counts runs of marks, which no checksum or address has by chance.
fn marks_in(bytes: &[u8]) -> usize {
    bytes.find_iter(&[MARK; 6]).count()
}

/// The file with zeros where it is free or leaked.
fn bytes_in_use(scratch: &Scratch) -> Result<Vec<u8>> {
    let (file, mut bytes) =
        (pentad_engine::File::open(&scratch.path, &Default::default())?, std::fs::read(&scratch.path)?);
    let free = file.free_sections()?.into_iter().map(|free| free.address..free.address + free.size);
    free.chain(file.check()?.leaks).for_each(|range| bytes[range.start as usize..range.end as usize].fill(0));
    Ok(bytes)
}

#[test]
fn no_buffer_carries_bytes_from_another_file() -> Result<()> {
    for options in files() {
        let (first, second) = (Scratch::new(), Scratch::new());
        fill_with_marks(&*options.create(&first.path)?)?;
        assert!(marks_in(&std::fs::read(&first.path)?) > 100_000);
        // The allocator hands these out again.
        drop(std::hint::black_box((3..400).map(|step| vec![MARK; step * step]).collect::<Vec<_>>()));
        write_sparsely(&*options.create(&second.path)?)?;
        assert_eq!(marks_in(&std::fs::read(&second.path)?), 0, "{options:?}");
    }
    Ok(())
}

#[test]
fn reused_space_shows_nothing_that_was_deleted() -> Result<()> {
    for (options, pause) in files().iter().flat_map(|options| [0, 1, 2].map(|pause| (options, pause))) {
        let scratch = Scratch::new();
        let mut file = options.create(&scratch.path)?;
        fill_with_marks(&file.create_group("old")?)?;
        // This keeps the file from being cut short.
        file.new_dataset_builder().with_data(&vec![0_u8; 100_000]).create("last")?;
        for step in 0..2 {
            match pause {
                0 => {}
                1 => file.flush()?,
                _ => file = file.close().and_then(|()| options.open_rw(&scratch.path))?,
            }
            if step == 0 {
                file.unlink("old")?;
            }
        }
        let size = file.size();
        let count = write_sparsely(&file.create_group("new")?)?.len();
        file.close()?;

        let file = scratch.open();
        assert!(file.size() < size + 13_000_000, "no space was reused");
        for number in 0..count {
            let dataset = file.dataset(format!("new/{number}"))?;
            assert_eq!(dataset.read_raw::<u64>()?.iter().sum::<u64>(), 4, "{number} in {options:?}");
        }
        assert_eq!(marks_in(&bytes_in_use(&scratch)?), 0, "{pause} {options:?}");
    }
    Ok(())
}

#[test]
fn structures_that_grow_do_not_take_deleted_members_along() -> Result<()> {
    for options in files() {
        let scratch = Scratch::new();
        let file = options.create(&scratch.path)?;
        fill_with_marks(&file)?;
        file.set_attr("stays", &"text")?;
        file.flush()?;
        file.set_comment("")?;
        file.member_names()?.iter().try_for_each(|name| file.unlink(name))?;
        file.attr_names()?.iter().filter(|&name| name != "stays").try_for_each(|name| file.delete_attr(name))?;
        file.flush()?;
        let before = std::fs::read(&scratch.path)?;
        for number in 0..500 {
            file.set_attr(format!("attribute {number}"), &"text")?;
            file.link_soft("somewhere", format!("a link with a long name, which is number {number}"))?;
        }
        file.close()?;
        let after = std::fs::read(&scratch.path)?;
        let is_new = |&at: &usize| before.get(at..at + 6) != Some(&[MARK; 6]);
        assert_eq!(after.find_iter(&[MARK; 6]).filter(is_new).count(), 0, "{options:?}");
    }
    Ok(())
}

#[test]
fn shrinking_forgets_what_falls_outside() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    for (number, fill) in [FillTime::IfSet, FillTime::Never].into_iter().enumerate() {
        for (name, storage) in [("plain", (|it| it) as Storage), ("filtered", |it| it.fletcher32())] {
            let builder = file.new_dataset::<u64>().shape(0..).chunk(700).fill_time(fill);
            let dataset = storage(builder).create(format!("{name} {number}"))?;
            dataset.append(&[MARKS; 1000])?;
            file.flush()?;
            dataset.resize(1)?;
            dataset.resize(1000)?;
            assert_eq!(dataset.read_slice_raw::<u64>(1..)?, [0; 999]);
        }
    }
    Ok(())
}

/// A byte, and a number of 8 at `offset`, in 24 bytes.
fn padded(offset: usize) -> Datatype {
    let mut datatype = <(u8, u64)>::datatype();
    datatype.size = 24;
    let Class::Compound(members) = &mut datatype.class else { unreachable!() };
    members.to_mut()[1].offset = offset;
    datatype
}

#[test]
fn a_conversion_does_not_carry_the_padding_of_structs() -> Result<()> {
    let larger = Datatype { size: 32, ..padded(8) };
    for (stored, (len, storage)) in [padded(16), larger].iter().flat_map(|stored| STORAGES.map(|it| (stored, it))) {
        let scratch = Scratch::new();
        let file = scratch.create();
        let mut element = [MARK; 24];
        element[0] = 1;
        element[8..16].fill(2);
        let dataset = storage(file.new_dataset_builder().empty_as(stored).shape(len)).create("data")?;
        dataset.write_bytes_as(&padded(8), &element.repeat(len))?;
        file.new_attr_builder().empty_as(stored).create("note")?.write_bytes_as(&padded(8), &element)?;
        file.flush()?;
        assert_eq!(marks_in(&std::fs::read(&scratch.path)?), 0, "{stored:?}");
    }
    Ok(())
}
