//! The allocator against a map of who has which bytes, over commits and reopenings.

use std::collections::BTreeMap;

use pentad_format::Widths;
use pentad_format::file_space::{FileSpace, Strategy};

use super::{Alignment, Kind};
use crate::{Access, Creation, ErrorKind, File, IfExists};

/// The kind, the length and the filling of each block, by address.
type Blocks = BTreeMap<u64, (Kind, u64, u8)>;

fn read(file: &File, address: u64, len: u64) -> Vec<u8> {
    let mut bytes = vec![1; len as usize];
    file.storage.read(address, &mut bytes).unwrap();
    bytes
}

fn step(file: &File, blocks: &mut Blocks, random: &mut fastrand::Rng) {
    let chosen = blocks.iter().nth(random.usize(..80)).map(|(&address, &block)| (address, block));
    let (address, kind, old_len, len, filling) = match chosen {
        Some((address, (kind, len, filling))) if random.u8(..5) == 0 => {
            let extra = random.u64(1..200);
            if !file.edit(|meta| meta.try_extend(kind, address, len, extra)).unwrap() {
                return;
            }
            (address, kind, len, len + extra, filling)
        }
        Some((address, (kind, len, _))) => {
            blocks.remove(&address);
            return file.edit(|meta| meta.free(kind, address, len)).unwrap();
        }
        None => {
            let (kind, limit) = ([Kind::Raw, Kind::Header][random.usize(..2)], [100, 1000, 9000][random.usize(..3)]);
            let len = random.u64(1..limit);
            let address = file.edit(|meta| meta.allocate(kind, len)).unwrap();
            let alignment = file.access().alignment;
            assert!(len < alignment.threshold || address.is_multiple_of(alignment.multiple));
            if let Some(page) = file.file_space().unwrap().page() {
                assert!(address.is_multiple_of(page) || address % page + len <= page, "{len} bytes at {address}");
            }
            (address, kind, 0, len, random.u8(1..))
        }
    };
    assert!(read(file, address + old_len, len - old_len) == vec![0; (len - old_len) as usize], "not cleared");
    file.storage.write(address, &vec![filling; len as usize]).unwrap();
    blocks.insert(address, (kind, len, filling));
}

/// Gives the size of the file after churning about 70 KB of blocks.
fn churn(file_space: FileSpace, alignment: Alignment) -> u64 {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut access) = (folder.path().join("space.h5"), Access { alignment, ..Access::writable() });
    access.store.sync = false;
    let mut file =
        File::create(&path, IfExists::Fail, &Creation { file_space, ..Creation::default() }, &access).unwrap();
    let (mut blocks, mut random) = (Blocks::new(), fastrand::Rng::with_seed(3));
    for round in 0..60 {
        (0..40).for_each(|_| step(&file, &mut blocks, &mut random));
        if round % 2 == 0 {
            file.flush().unwrap();
        } else {
            file.close().unwrap();
            file = File::open(&path, &access).unwrap();
        }
        for (&address, &(_, len, filling)) in &blocks {
            assert!(read(&file, address, len) == vec![filling; len as usize], "{len} bytes at {address} changed");
        }
        let free = file.free_sections().unwrap();
        let mut all: Vec<_> = blocks.iter().map(|(&address, block)| (address, block.1)).collect();
        all.extend(free.iter().map(|section| (section.address, section.size)));
        all.sort_unstable();
        assert!(all.is_sorted_by(|a, b| a.0 + a.1 <= b.0));
    }
    file.size()
}

#[test]
fn blocks_never_overlap_and_space_is_reused() {
    for strategy in Strategy::ALL {
        for persist in [false, true] {
            let size = churn(FileSpace { strategy, persist, page_size: 1024, threshold: 1 }, Alignment::default());
            assert_eq!(size < 300_000, strategy.tracks_free_space(), "{strategy:?}, {persist}: {size}");
        }
    }
}

#[test]
fn large_blocks_are_aligned() {
    assert!(churn(FileSpace::default(), Alignment { threshold: 500, multiple: 768 }) < 300_000);
}

fn in_memory(creation: &Creation) -> File {
    File::create_on(Box::new(pentad_store::Memory::default()), "space".as_ref(), creation, &Access::default()).unwrap()
}

#[test]
fn running_out_of_addresses_is_an_error_that_loses_nothing() {
    let file = in_memory(&Creation { widths: Widths { address: 2, length: 4 }, ..Creation::default() });
    let error = file.edit(|meta| meta.allocate(Kind::Raw, 65_500)).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Limit(why) if why.contains("addresses are 2 bytes wide")), "{error}");
    file.edit(|meta| meta.allocate(Kind::Raw, 65_000)).unwrap();
    file.close().unwrap();
}

#[test]
fn committed_space_waits_for_the_next_commit() {
    let file = in_memory(&Creation::default());
    let allocate = || file.edit(|meta| meta.allocate(Kind::Raw, 5000)).unwrap();
    let free = |address| file.edit(|meta| meta.free(Kind::Raw, address, 5000));
    let (first, _) = (allocate(), allocate());
    free(first).unwrap();
    assert_eq!(allocate(), first);
    file.sync().unwrap();
    free(first).unwrap();
    assert!(free(first).unwrap_err().to_string().contains("free already"));
    assert_ne!(allocate(), first);
    file.sync().unwrap();
    assert_eq!(allocate(), first);
}

#[test]
fn small_allocations_of_a_kind_stay_together() {
    let file = in_memory(&Creation::default());
    let allocate = |kind, len| file.edit(|meta| meta.allocate(kind, len)).unwrap();
    let headers: Vec<_> = (0..20_000).map(|_| (allocate(Kind::Header, 300), allocate(Kind::Raw, 100)).0).collect();
    assert!(headers.windows(2).filter(|pair| pair[0] + 300 != pair[1]).count() < 600);
    file.flush().unwrap();
    assert!(file.size() < 20_000 * 400 * 102 / 100);
}

#[test]
fn each_kind_can_have_addresses_of_its_own() {
    let file = in_memory(&Creation::default());
    let allocate = |meta: &mut crate::meta::Meta| {
        let (metadata, raw) = (0..meta.space.end(), 1 << 20..1 << 20);
        meta.space.divide(&std::array::from_fn(|kind| if kind == 2 { raw.clone() } else { metadata.clone() }));
        assert_eq!((meta.allocate(Kind::Raw, 10)?, meta.allocate(Kind::BTree, 20)?), (1 << 20, metadata.end));
        assert_eq!((meta.space.end_of(Kind::Header), meta.space.end()), (metadata.end + 20, (1 << 20) + 10));
        assert!(meta.allocate(Kind::Header, 1 << 20).is_err());
        Ok(())
    };
    file.edit(allocate).unwrap();
}
