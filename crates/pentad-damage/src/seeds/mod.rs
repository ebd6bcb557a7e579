//! Small, sound inputs that between them hold every structure.

mod contents;

use std::sync::Arc;

use bstr::ByteSlice;
use pentad::datatype::{Bits, ByteOrder, Class};
use pentad::filters::spec::{self, BitshuffleCodec, BloscCodec, BloscShuffle, Scale, SzipCoding};
use pentad::filters::{Codec, Scratch, localise};
use pentad::tiers::{Folder, Request};
use pentad::{Datatype, File, FileBuilder, FileSpace, Release, Result, SharedIndexSpec, Strategy};

use crate::Disk;
use crate::folder::{Buffered, RECORD_MARK};
use crate::targets::filters::frame;

type Setting = fn(FileBuilder) -> FileBuilder;
type Content = fn(&File) -> Result<()>;

const EARLIEST: Setting = |file| file.libver_bounds(Release::Earliest, Release::LATEST);
const LATEST: Setting = |file| file.libver_bounds(Release::LATEST, Release::LATEST).track_order(true);
const NARROW: Setting = |file| file.sizes(4, 4).userblock(512);
const PERSISTENT: Setting = |file| file.file_space(FileSpace { persist: true, ..FileSpace::default() });
const PAGED: Setting =
    |file| file.file_space(FileSpace { strategy: Strategy::Paged, persist: true, threshold: 1, page_size: 512 });
const SHARED_IN_LIST: Setting = |file| file.shared_messages(&[SHARE_ALL]);
const SHARED_IN_TREE: Setting =
    |file| file.shared_messages(&[SharedIndexSpec { max_list: 0, min_btree: 0, ..SHARE_ALL }]);
const SHARE_ALL: SharedIndexSpec = SharedIndexSpec { kinds: 0x182a, min_size: 1, max_list: 12, min_btree: 4 };

fn write(setting: Setting, content: Content) -> Result<Disk> {
    let disk = Disk::default();
    let file = setting(disk.options()).create(Disk::PATH)?;
    content(&file)?;
    file.close().map(|()| disk)
}

pub fn files() -> Result<Vec<Vec<u8>>> {
    let usual = contents::ALL.into_iter().flat_map(|content| [(EARLIEST, content), (LATEST, content)]);
    let special: [(Setting, Content); 9] = [
        (NARROW, contents::many_links),
        (NARROW, contents::variable_lengths),
        (NARROW, contents::growing),
        (PERSISTENT, contents::holes),
        (PAGED, contents::holes),
        (SHARED_IN_LIST, contents::holes),
        (SHARED_IN_LIST, contents::many_attributes),
        (SHARED_IN_TREE, contents::filtered),
        (LATEST, contents::paged_index),
    ];
    usual.chain(special).map(|(setting, content)| Ok(write(setting, content)?.image())).collect()
}

/// What kills leave of a writer, at every write.
pub fn crashed_files() -> Result<Vec<Vec<u8>>> {
    let mut states = Vec::new();
    for (setting, staging) in [(EARLIEST, 1 << 20), (LATEST, 0)] {
        let disk = write(setting, |file| file.new_dataset_builder().with_data(&[1; 1100]).create("all").map(drop))?;
        states.extend(disk.states_during(|| {
            let file = disk.options().staging_size(staging).open_rw(Disk::PATH)?;
            for round in 2..4 {
                file.dataset("all")?.write_raw(&[round; 1100])?;
                file.new_dataset_builder().with_data(&[round]).create(round.to_string())?;
                file.flush()?;
            }
            file.close()
        })?);
    }
    Ok(states)
}

/// What kills leave of a container, after each step and a few records short of that.
pub fn buffers() -> Result<Vec<Vec<u8>>> {
    let (buffered, mut states) = (Arc::new(Buffered::default()), Vec::new());
    let mut keep = || buffered.pack().map(|packed| states.push(packed));
    let container = buffered.options().create_container(Disk::PATH)?;
    let first = container.acquire(Request::Last)?;
    let (second, fifth) = (container.start(&first, 2)?, container.start(&first, 5)?);
    second.new_dataset_builder().with_data(&[1, 2, 3]).create("a")?;
    second.create_group("b")?;
    fifth.depend_on(4)?;
    second.finish()?;
    keep()?;
    let second = container.acquire(Request::Exact(2))?;
    let third = container.start(&second, 3)?;
    third.dataset("a")?.write_raw(&[4, 5, 6])?;
    third.unlink("b")?;
    third.finish()?;
    container.abort(4).and(container.skip(6, 2))?;
    keep()?;
    second.persist()?;
    keep()?;
    second.evict(&second.dataset("a")?)?;
    let replica = second.prefetch(&second.dataset("a")?, ..)?;
    keep()?;
    container.evict_replica(replica)?;
    container.acquire(Request::Last)?.persist()?;
    keep()?;
    // Enough of them start a new log, whose first record is the whole state.
    while buffered.list()?.contains(&"log.1".into()) {
        container.acquire(Request::Last)?;
    }
    keep()?;
    let shorter =
        |state: &Vec<u8>| Vec::from_iter(state.rfind_iter(RECORD_MARK).take(3).map(|end| state[..end].to_vec()));
    Ok([states.iter().flat_map(shorter).collect(), states].concat())
}

pub fn chunks() -> Result<Vec<Vec<u8>>> {
    use BloscCodec::{BloscLz, Lz4, Snappy, Zlib, Zstd};
    let mut filters = vec![spec::deflate(1), spec::deflate(6), spec::shuffle(), spec::fletcher32(), spec::nbit()];
    filters.extend([spec::lzf(), spec::zstd(1), spec::lz4(), spec::bzip2(1)]);
    filters.extend([Scale::Integer(0), Scale::Decimal(2)].map(spec::scale_offset));
    filters.extend([spec::szip(SzipCoding::Entropy, 8), spec::szip(SzipCoding::NearestNeighbor, 16)]);
    filters.extend([BitshuffleCodec::None, BitshuffleCodec::Lz4, BitshuffleCodec::Zstd(1)].map(spec::bitshuffle));
    for codec in [BloscLz, Lz4, Snappy, Zlib, Zstd] {
        filters.extend([BloscShuffle::Byte, BloscShuffle::Bit].map(|shuffle| spec::blosc(codec, 2, shuffle)));
    }
    let pairs = [vec![spec::shuffle(), spec::deflate(4)], vec![spec::fletcher32(), spec::nbit(), spec::lzf()]];

    let bits = Bits { precision: 12, offset: 1, ..Bits::whole(2, ByteOrder::Big) };
    let narrow = Datatype { size: 2, class: Class::Integer { bits, signed: true } };
    let record = Datatype::packed([("a", Datatype::array(narrow.clone(), &[3])), ("b", Datatype::opaque(2, "b"))]);
    let raw: Vec<u8> = (0..128_u32).flat_map(|at| (at % 50 * at / 40).to_le_bytes()).collect();
    let mut seeds = Vec::new();
    for filters in filters.into_iter().map(|filter| vec![filter]).chain(pairs) {
        for datatype in [&narrow, &record, &Datatype::U32, &Datatype::F32, &Datatype::F64] {
            let (mut pipeline, dims) = (filters.iter().cloned().collect(), [(raw.len() / datatype.size) as u64]);
            let fits = localise(&mut pipeline, datatype, &dims, Some(&raw[..datatype.size])).is_ok();
            if let (true, Ok((stored, 0))) = (fits, Codec::new(&pipeline).encode(&raw, &mut Scratch::default())) {
                seeds.push(frame(raw.len() as u16, &pipeline, stored)?);
            }
        }
    }
    Ok(seeds)
}
