//! What a file is created with.

use pentad_engine::{Creation, File, SharedIndexSpec};
use pentad_format::Widths;
use pentad_format::file_space::{FileSpace, Strategy};
use pentad_format::superblock::BTreeK;

use super::{Kind, Parts, create, edit, narrow, read, view};
use crate::prelude::*;

const INDEXES: usize = H5O_SHMESG_MAX_NINDEXES as usize;

#[derive(Clone, PartialEq)]
pub struct FileCreation {
    pub user_block: u64,
    pub widths: Widths,
    pub btree_k: BTreeK,
    pub space: FileSpace,
    /// That of the file whose list this is.
    pub superblock_version: u8,
    pub shared: SharedMessages,
}

#[derive(Clone, PartialEq)]
pub struct SharedMessages {
    pub count: c_uint,
    pub kinds: [c_uint; INDEXES],
    pub min_sizes: [c_uint; INDEXES],
    pub max_list: u16,
    pub min_btree: u16,
}

impl Default for FileCreation {
    fn default() -> Self {
        let Creation { user_block, widths, btree_k, file_space, .. } = Creation::default();
        let shared = SharedMessages { count: 0, kinds: [0; _], min_sizes: [250; _], max_list: 50, min_btree: 40 };
        Self { user_block, widths, btree_k, space: file_space, superblock_version: 0, shared }
    }
}

pub fn creation(list: hid_t) -> Result<Creation> {
    view(list, Kind::FileCreate, |parts| {
        let &FileCreation { user_block, widths, btree_k, space, ref shared, .. } = parts.get();
        let index = |at: usize| SharedIndexSpec {
            kinds: shared.kinds[at] as u16,
            min_size: shared.min_sizes[at],
            max_list: shared.max_list,
            min_btree: shared.min_btree,
        };
        let shared_indexes = (0..INDEXES.min(shared.count as usize)).map(index).collect();
        Creation { user_block, widths, btree_k, file_space: space, root: parts.group_spec(), shared_indexes }
    })
}

/// The creation list of an open file.
pub fn of(file: &File) -> Result<hid_t> {
    let (superblock, mut shared) = (file.superblock(), FileCreation::default().shared);
    for (at, index) in file.shared_indexes()?.into_iter().take(INDEXES).enumerate() {
        (shared.kinds[at], shared.min_sizes[at]) = (index.kinds.into(), index.min_size);
        (shared.count, shared.max_list, shared.min_btree) = (at as c_uint + 1, index.max_list, index.min_btree);
    }
    let own = FileCreation {
        user_block: file.user_block(),
        widths: superblock.widths,
        btree_k: superblock.btree_k,
        space: file.file_space()?,
        superblock_version: superblock.version,
        shared,
    };
    create(Kind::FileCreate, Parts::from(file.root()?.spec()?).with(own))
}

/// Sets the size of the user block.
#[api]
pub fn H5Pset_userblock(list: hid_t, size: hsize_t) -> Result<()> {
    ensure!(size == 0 || size >= 512, "userblock size is non-zero and less than 512");
    ensure!(size == 0 || size.is_power_of_two(), "userblock size is non-zero and not a power of two");
    edit(list, |it: &mut FileCreation| it.user_block = size)
}

/// Gives the size of the user block.
#[api]
pub fn H5Pget_userblock(list: hid_t, size: Out<hsize_t>) -> Result<()> {
    read::<FileCreation>(list).map(|it| size.set(it.user_block))
}

/// Sets the widths of addresses and lengths. Zero keeps one as it is.
#[api]
pub fn H5Pset_sizes(list: hid_t, address: usize, length: usize) -> Result<()> {
    ensure!([address, length].iter().all(|width| [0, 2, 4, 8, 16].contains(width)), "a width must be 2, 4, 8 or 16");
    edit(list, |FileCreation { widths, .. }| {
        widths.address = if address == 0 { widths.address } else { address };
        widths.length = if length == 0 { widths.length } else { length };
    })
}

/// Gives the widths of addresses and lengths.
#[api]
pub fn H5Pget_sizes(list: hid_t, address: Out<usize>, length: Out<usize>) -> Result<()> {
    let widths = read::<FileCreation>(list)?.widths;
    address.set(widths.address);
    length.set(widths.length);
    Ok(())
}

/// Sets the node sizes of old-style groups. Zero keeps one as it is.
#[api]
pub fn H5Pset_sym_k(list: hid_t, internal: c_uint, leaf: c_uint) -> Result<()> {
    ensure!(internal < 1 << 15 && leaf < 1 << 15, "a B-tree's K must be below 32,768");
    edit(list, |FileCreation { btree_k: k, .. }| {
        k.group_internal = if internal == 0 { k.group_internal } else { internal as u16 };
        k.group_leaf = if leaf == 0 { k.group_leaf } else { leaf as u16 };
    })
}

/// Gives the node sizes of old-style groups.
#[api]
pub fn H5Pget_sym_k(list: hid_t, internal: Out<c_uint>, leaf: Out<c_uint>) -> Result<()> {
    let k = read::<FileCreation>(list)?.btree_k;
    internal.set(k.group_internal.into());
    leaf.set(k.group_leaf.into());
    Ok(())
}

/// Sets the node size of old-style chunk indexes.
#[api]
pub fn H5Pset_istore_k(list: hid_t, k: c_uint) -> Result<()> {
    ensure!((1..1 << 15).contains(&k), "a B-tree's K must be from 1 to 32,767");
    edit(list, |it: &mut FileCreation| it.btree_k.chunk = k as u16)
}

/// Gives the node size of old-style chunk indexes.
#[api]
pub fn H5Pget_istore_k(list: hid_t, k: Out<c_uint>) -> Result<()> {
    read::<FileCreation>(list).map(|it| k.set(it.btree_k.chunk.into()))
}

/// Gives the versions of the superblock and of three structures that have only ever had one.
#[api]
pub fn H5Pget_version(
    list: hid_t,
    superblock: Out<c_uint>,
    free_list: Out<c_uint>,
    symbol_table: Out<c_uint>,
    shared_header: Out<c_uint>,
) -> Result<()> {
    superblock.set(read::<FileCreation>(list)?.superblock_version.into());
    [free_list, symbol_table, shared_header].into_iter().for_each(|version| version.set(0));
    Ok(())
}

/// Sets the number of indexes of shared messages.
#[api]
pub fn H5Pset_shared_mesg_nindexes(list: hid_t, count: c_uint) -> Result<()> {
    ensure!(count <= H5O_SHMESG_MAX_NINDEXES, "number of indexes is greater than H5O_SHMESG_MAX_NINDEXES");
    edit(list, |it: &mut FileCreation| it.shared.count = count)
}

/// Gives the number of indexes of shared messages.
#[api]
pub fn H5Pget_shared_mesg_nindexes(list: hid_t, count: Out<c_uint>) -> Result<()> {
    read::<FileCreation>(list).map(|it| count.set(it.shared.count))
}

impl SharedMessages {
    fn position(&self, index: c_uint) -> Result<usize> {
        ensure!(index < self.count.min(H5O_SHMESG_MAX_NINDEXES), "there is no index number {index}");
        Ok(index as usize)
    }
}

/// Sets which messages an index shares.
#[api]
pub fn H5Pset_shared_mesg_index(list: hid_t, index: c_uint, kinds: c_uint, min_size: c_uint) -> Result<()> {
    ensure!(kinds <= H5O_SHMESG_ALL_FLAG, "unrecognized flags in mesg_type_flags");
    edit(list, |FileCreation { shared, .. }| {
        shared.position(index).map(|at| (shared.kinds[at], shared.min_sizes[at]) = (kinds, min_size))
    })?
}

/// Tells which messages an index shares.
#[api]
pub fn H5Pget_shared_mesg_index(list: hid_t, index: c_uint, kinds: Out<c_uint>, min_size: Out<c_uint>) -> Result<()> {
    let shared = &read::<FileCreation>(list)?.shared;
    let at = shared.position(index)?;
    kinds.set(shared.kinds[at]);
    min_size.set(shared.min_sizes[at]);
    Ok(())
}

/// Sets when an index of shared messages becomes a B-tree and when a list.
#[api]
pub fn H5Pset_shared_mesg_phase_change(list: hid_t, max_list: c_uint, min_btree: c_uint) -> Result<()> {
    ensure!(max_list.max(min_btree) <= H5O_SHMESG_MAX_LIST_SIZE, "a limit is larger than H5O_SHMESG_MAX_LIST_SIZE");
    ensure!(min_btree <= max_list + 1, "minimum B-tree value is greater than maximum list value");
    let limits = (narrow(max_list, "the list")?, if max_list == 0 { 0 } else { min_btree as u16 });
    edit(list, |FileCreation { shared, .. }| (shared.max_list, shared.min_btree) = limits)
}

/// Tells when an index of shared messages becomes a B-tree and when a list.
#[api]
pub fn H5Pget_shared_mesg_phase_change(list: hid_t, max_list: Out<c_uint>, min_btree: Out<c_uint>) -> Result<()> {
    let shared = &read::<FileCreation>(list)?.shared;
    max_list.set(shared.max_list.into());
    min_btree.set(shared.min_btree.into());
    Ok(())
}

/// Sets how file space is managed.
#[api]
pub fn H5Pset_file_space_strategy(
    list: hid_t,
    strategy: H5F_fspace_strategy_t,
    persist: bool,
    threshold: hsize_t,
) -> Result<()> {
    let strategy = *Strategy::ALL.get(strategy as usize).ok_or_else(|| Error::bad_value("invalid strategy"))?;
    edit(list, |FileCreation { space, .. }| {
        space.strategy = strategy;
        if strategy.tracks_free_space() {
            (space.persist, space.threshold) = (persist, threshold);
        }
    })
}

/// Tells how file space is managed.
#[api]
pub fn H5Pget_file_space_strategy(
    list: hid_t,
    strategy: Out<H5F_fspace_strategy_t>,
    persist: Out<bool>,
    threshold: Out<hsize_t>,
) -> Result<()> {
    let space = read::<FileCreation>(list)?.space;
    strategy.set(space.strategy as H5F_fspace_strategy_t);
    persist.set(space.persist);
    threshold.set(space.threshold);
    Ok(())
}

/// Sets how file space is managed, in the terms of 1.10.0. Zero keeps a choice as it is.
#[api]
pub fn H5Pset_file_space(list: hid_t, strategy: H5F_file_space_type_t, threshold: hsize_t) -> Result<()> {
    let old = read::<FileCreation>(list)?.space;
    let (strategy, persist) = match strategy {
        H5F_FILE_SPACE_DEFAULT => (old.strategy, old.persist),
        H5F_FILE_SPACE_ALL_PERSIST | H5F_FILE_SPACE_ALL => (Strategy::Reuse, strategy == H5F_FILE_SPACE_ALL_PERSIST),
        H5F_FILE_SPACE_AGGR_VFD => (Strategy::Grouped, false),
        H5F_FILE_SPACE_VFD => (Strategy::Append, false),
        _ => return Err(Error::bad_value("invalid strategy")),
    };
    H5Pset_file_space_strategy(list, strategy as c_int, persist, if threshold == 0 { old.threshold } else { threshold })
}

/// Tells how file space is managed, in the terms of 1.10.0.
#[api]
pub fn H5Pget_file_space(list: hid_t, strategy: Out<H5F_file_space_type_t>, threshold: Out<hsize_t>) -> Result<()> {
    let space = read::<FileCreation>(list)?.space;
    strategy.set(match space.strategy {
        Strategy::Reuse if space.persist => H5F_FILE_SPACE_ALL_PERSIST,
        Strategy::Reuse => H5F_FILE_SPACE_ALL,
        Strategy::Grouped => H5F_FILE_SPACE_AGGR_VFD,
        Strategy::Append => H5F_FILE_SPACE_VFD,
        Strategy::Paged => return Err(Error::bad_value("the old terms have no name for paging")),
    });
    threshold.set(space.threshold);
    Ok(())
}

/// Sets the size of a paged file's pages.
#[api]
pub fn H5Pset_file_space_page_size(list: hid_t, size: hsize_t) -> Result<()> {
    ensure!(FileSpace::PAGE_SIZES.contains(&size), "a page's size must be from 512 bytes to 1 GiB");
    edit(list, |it: &mut FileCreation| it.space.page_size = size)
}

/// Gives the size of a paged file's pages.
#[api]
pub fn H5Pget_file_space_page_size(list: hid_t, size: Out<hsize_t>) -> Result<()> {
    read::<FileCreation>(list).map(|it| size.set(it.space.page_size))
}
