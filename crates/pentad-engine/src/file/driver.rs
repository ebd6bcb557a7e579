//! What the choice of driver means for a file: the superblock's record of it, divided addresses, pages and images.

use std::any::Any;
use std::borrow::Cow;
use std::io;
use std::path::Path;

use pentad_format::file_space::Strategy;
use pentad_format::header::MessageKind;
use pentad_format::superblock::{DriverInfo, OPEN_FOR_SWMR, Superblock};
use pentad_format::{Address, Encoder};
use pentad_store::spec::{DriverSpec, KINDS, RemoteSpec};
use pentad_store::{Driver, Family, Multi, Store};

use super::File;
use super::commit::Occasion;
use crate::meta::{Meta, zeroed};
use crate::object::{header, set_file_message};
use crate::{Access, BurstBuffer, Creation, Error, ErrorKind, Kind, Result};

/// The kinds in the multi driver's order. libhdf5 keeps global heaps with the elements, whatever their own member.
const HOMES: [Kind; KINDS] = [Kind::Superblock, Kind::BTree, Kind::Raw, Kind::Raw, Kind::LocalHeap, Kind::Header];

/// Only the members of a multi file start at addresses like these.
const FAR_OUT: u64 = 1 << 56;

fn downcast<D: Driver>(store: &Store) -> Option<&D> {
    (store.driver() as &dyn Any).downcast_ref()
}

/// The name to keep and to show: a URL loses what may be a credential.
pub(super) fn public_name(name: &Path) -> Cow<'_, Path> {
    RemoteSpec::without_secrets(name).map_or(name.into(), |url| Cow::Owned(url.into()))
}

/// Refuses what libhdf5 could not open again, before anything is touched.
pub(super) fn plan(creation: &Creation, access: &Access) -> Result<()> {
    let space = creation.file_space;
    if let DriverSpec::Multi(spec) = &access.driver {
        if space.strategy == Strategy::Paged || space.persist {
            return Err(Error::invalid("a multi or split file can have neither pages nor persistent free space"));
        }
        let mut starts = spec.homes.iter().filter_map(|&home| Some(spec.members.get(home)?.start));
        if starts.any(|start| start.checked_shr(8 * creation.widths.address as u32).is_some_and(|rest| rest > 0)) {
            return Err(Error::invalid("the members of the multi file start beyond what its addresses can reach"));
        }
    }
    match space.page() {
        _ if access.page_buffer == 0 => Ok(()),
        None => Err(Error::invalid("a page buffer needs a paged file")),
        Some(page) if page > access.page_buffer as u64 => Err(Error::invalid("the page buffer is smaller than a page")),
        Some(_) => Ok(()),
    }
}

/// Gives each kind of space the addresses of its member, if there are several. Returns where the last ends.
pub(super) fn divide(meta: &mut Meta) -> u64 {
    let (storage, base) = (meta.storage.clone(), meta.storage.base);
    if let Some(parts) = downcast::<Multi>(&storage.store).map(Multi::parts) {
        let part = |kind: Kind| &parts[kind as usize];
        meta.space.divide(&HOMES.map(part).map(|part| part.start.saturating_sub(base)..part.end.saturating_sub(base)));
    }
    base + meta.space.end()
}

/// Records the driver of a new file, if it needs that.
pub(super) fn record(meta: &mut Meta) -> Result<()> {
    let Some(pentad_store::DriverInfo { name, data }) = meta.storage.store.driver().info() else { return Ok(()) };
    let info = DriverInfo { name, data };
    if info.data.len() > usize::from(u16::MAX) / 2 {
        return Err(Error::limit("the driver's information takes more than 32 KiB"));
    }
    if meta.superblock.version >= 2 {
        return set_file_message(meta, MessageKind::DRIVER_INFO, 0, &|out| info.encode(out));
    }
    let mut block = Vec::new();
    info.encode_block(&mut Encoder::new(&mut block, meta.widths));
    let address = match meta.superblock.driver_info {
        Some(address) => address,
        None => meta.allocate(Kind::Superblock, block.len() as u64)?,
    };
    meta.superblock.driver_info = Some(address);
    meta.storage.write(address, &block)
}

const BLOCK: &str = "driver information";

impl Meta {
    /// The address and the size of the block in which an old superblock records its driver.
    pub fn driver_block(&mut self) -> Result<Option<(Address, u64)>> {
        let Some(address) = self.superblock.driver_info else { return Ok(None) };
        let size = DriverInfo::block_size(&mut self.source().read(BLOCK, address, DriverInfo::BLOCK_PREFIX as u64)?)?;
        Ok(Some((address, size as u64)))
    }
}

fn recorded(meta: &mut Meta) -> Result<Option<pentad_store::DriverInfo>> {
    let info = if let Some((address, size)) = meta.driver_block()? {
        Some(DriverInfo::decode_block(&mut meta.source().read(BLOCK, address, size)?)?)
    } else if let Some(address) = meta.superblock.extension {
        let extension = header::get(meta, address)?;
        header::decode(meta, &extension, MessageKind::DRIVER_INFO, DriverInfo::decode)?
    } else {
        None
    };
    Ok(info.map(|DriverInfo { name, data }| pentad_store::DriverInfo { name, data }))
}

/// Hands an opened file's record to its driver, checks that all the bytes are there, and returns where they end.
pub(super) fn load(meta: &mut Meta, access: &Access) -> Result<u64> {
    let storage = meta.storage.clone();
    let (store, end) = (&storage.store, meta.superblock.end);
    if let Some(multi) = downcast::<Multi>(store) {
        // Until the record is read, any member may hold it.
        meta.space.divide(&std::array::from_fn(|_| 0..u64::MAX - storage.base));
        let info = recorded(meta).or_else(|error| {
            // The members may lie elsewhere than the user said, but the extension is the first of all headers.
            let Some(extension) = meta.superblock.extension else { return Err(error) };
            multi.assume_start(Kind::Header as usize, extension.saturating_add(storage.base));
            store.refresh()?;
            recorded(meta).map_err(|_| error)
        });
        let info = info?.ok_or_else(|| Error::invalid("the file was not written by the multi driver"))?;
        store.driver().accept_info(&info)?;
        store.refresh()?;
        return Ok(divide(meta));
    }
    if meta.superblock.extension.is_some_and(|address| address >= FAR_OUT.max(end)) {
        // The record is in another member, so only its address tells.
        store.driver().accept_info(&pentad_store::DriverInfo { name: Multi::NAME, data: Vec::new() })?;
    }
    // A wrong driver is the likelier cause of a short file, and a short file that of an unreadable record.
    let info = if store.len() < end {
        // What the record says of its own size is held against the bytes that there are.
        let superblock = Superblock { end: store.len().max(storage.base), ..meta.superblock.clone() };
        recorded(&mut Meta::new(storage.clone(), superblock, meta.bounds))
    } else {
        recorded(meta)
    };
    if let Ok(Some(info)) = &info {
        store.driver().accept_info(info)?;
    }
    let is_growing = access.is_swmr_reader() && meta.superblock.status & OPEN_FOR_SWMR != 0;
    match downcast::<Family>(store).and_then(|family| family.missing_member(end)) {
        _ if store.len() >= end || is_growing => info.map(|_| end),
        Some(name) => Err(io::Error::new(io::ErrorKind::InvalidData, format!("the member {name:?} is missing")).into()),
        None => Err(ErrorKind::Truncated { actual: store.len(), expected: end }.into()),
    }
}

/// Brings the record up to date for a commit, and returns the end of file that the superblock gives.
pub(super) fn settle(meta: &mut Meta) -> Result<u64> {
    let storage = meta.storage.clone();
    let Some(multi) = downcast::<Multi>(&storage.store) else { return Ok(storage.base + meta.space.end()) };
    for kind in HOMES {
        multi.set_end(kind as usize, storage.base + meta.space.end_of(kind))?;
    }
    if recorded(meta)? != multi.info() {
        record(meta)?;
    }
    Ok(storage.base + meta.space.end_of(Kind::Superblock))
}

/// Whether the file has members that [`trim`] cuts.
pub(super) fn is_divided(store: &Store) -> bool {
    downcast::<Multi>(store).is_some()
}

/// Cuts off what lies past the end of each member, when the file is in a committed state.
pub(super) fn trim(store: &Store) -> Result<()> {
    downcast::<Multi>(store).map_or(Ok(()), |multi| Ok(multi.trim().map(|()| store.refresh())??))
}

/// Sets up the page buffer, and returns `access` as it has turned out.
pub(super) fn fit_access(meta: &Meta, mut access: Access) -> Access {
    let page = meta.space.settings().page().filter(|_| access.page_buffer > 0).map(|page| page as usize);
    access.page_buffer = page.map_or(0, |page| (access.page_buffer / page).max(1) * page);
    page.into_iter().for_each(|page| meta.storage.store.buffer_pages(page, access.page_buffer));
    if let (DriverSpec::Family(spec), Some(family)) = (&mut access.driver, downcast::<Family>(&meta.storage.store)) {
        spec.member_size = Some(family.member_size());
    }
    access
}

impl File {
    /// How to open the files that this one names. A remote file leads only to its own server or bucket. Ranks follow
    /// links alone, and so may only read what those lead to.
    pub fn linked_access(&self) -> Access {
        let mut access = self.access.clone();
        if let BurstBuffer::Custom(_) = access.buffer {
            access.buffer = BurstBuffer::Off;
        }
        access.store.writable &= access.ranks.take().is_none();
        match &mut access.driver {
            DriverSpec::Core(spec) => spec.image = None,
            DriverSpec::Remote(spec) => spec.confine_to(&self.name),
            _ => {}
        }
        access
    }

    /// Flushes, and gives the bytes of the file after the user block: a whole HDF5 file.
    pub fn image(&self) -> Result<Vec<u8>> {
        if self.storage.store.driver().info().is_some() {
            return Err(Error::unsupported("an image of a file in several members").in_file(&self.name));
        }
        let mut committed = self.between_transactions("no image can be taken")?;
        if self.is_writable() {
            self.commit(&mut committed, Occasion::Flush)?;
        }
        self.view(|meta| {
            let mut image = zeroed(usize::try_from(meta.space.end()).unwrap_or(usize::MAX))?;
            self.storage.store.read(self.storage.base, &mut image)?;
            Ok(image)
        })
    }

    /// The stretches of addresses that are allocated: one, or one for each member of a multi file.
    pub(crate) fn allocated(&self) -> Vec<std::ops::Range<u64>> {
        self.meta.lock().space.parts().collect()
    }
}
