//! The settings of the built-in drivers of local files.

use bstr::{BString, ByteSlice};
use pentad_engine::driver::{DirectSpec, MemberSpec, MultiSpec};

use super::choice::{Choice, choose, chosen, lacking, member_spec, other_driver};
use crate::ffi::heap;
use crate::plist::file_access::settings;
use crate::plist::{self, Kind, Parts};
use crate::prelude::*;

const TYPES: usize = H5FD_MEM_NTYPES as usize;

/// The settings of the multi driver. The arrays go by `H5FD_mem_t`, whose first value is no kind of data.
#[derive(Clone, PartialEq)]
pub struct Multi {
    homes: [H5FD_mem_t; TYPES],
    members: [Parts; TYPES],
    names: [BString; TYPES],
    starts: [haddr_t; TYPES],
    relax: bool,
}

impl From<MultiSpec> for Multi {
    fn from(MultiSpec { homes, members, relax }: MultiSpec) -> Self {
        let kind = |at: usize| at.saturating_sub(1);
        Self {
            homes: std::array::from_fn(|at| homes[kind(at)] as H5FD_mem_t + 1),
            members: Default::default(),
            names: std::array::from_fn(|at| members[kind(at)].name.as_encoded_bytes().into()),
            starts: std::array::from_fn(|at| members[kind(at)].start),
            relax,
        }
    }
}

impl Default for Multi {
    fn default() -> Self {
        MultiSpec::default().into()
    }
}

impl Multi {
    pub fn split(metadata_name: &[u8], metadata: Parts, raw_name: &[u8], raw: Parts) -> Self {
        let mut multi = Self::from(MultiSpec::split(metadata_name.to_os_str_lossy(), raw_name.to_os_str_lossy()));
        (multi.members[H5FD_MEM_SUPER as usize], multi.members[H5FD_MEM_DRAW as usize]) = (metadata, raw);
        multi
    }

    pub fn spec(&self) -> Result<MultiSpec> {
        let mut spec = MultiSpec { relax: self.relax, ..MultiSpec::default() };
        for (kind, at) in (1..TYPES).enumerate() {
            spec.homes[kind] = (self.homes[at] as usize).checked_sub(1).unwrap_or(kind);
            let (name, driver) = (self.names[at].to_os_str_lossy().into(), member_spec(&self.members[at])?);
            spec.members[kind] = MemberSpec { name, start: self.starts[at], driver };
        }
        Ok(spec)
    }
}

/// Chooses one ordinary file.
#[api]
pub fn H5Pset_fapl_sec2(list: hid_t) -> Result<()> {
    choose(list, Choice::Sec2)
}

/// Chooses one ordinary file, under the name of the buffered driver.
#[api]
pub fn H5Pset_fapl_stdio(list: hid_t) -> Result<()> {
    choose(list, Choice::Stdio)
}

/// Chooses a file in memory, which each flush may write to disk.
#[api]
pub fn H5Pset_fapl_core(list: hid_t, increment: usize, backing_store: bool) -> Result<()> {
    choose(list, Choice::Core { increment, backing_store })
}

/// Gives the settings of a file in memory.
#[api]
pub fn H5Pget_fapl_core(list: hid_t, increment: Out<usize>, backing_store: Out<bool>) -> Result<()> {
    let Choice::Core { increment: step, backing_store: is_backed } = chosen(list)? else { return Err(other_driver()) };
    increment.set(step);
    backing_store.set(is_backed);
    Ok(())
}

/// Chooses one file that is read and written around the system's cache. Zero stands for a default.
#[api]
pub fn H5Pset_fapl_direct(list: hid_t, alignment: usize, block_size: usize, buffer_size: usize) -> Result<()> {
    let (standard, or) = (DirectSpec::default(), |given, standard| if given == 0 { standard } else { given });
    let direct = DirectSpec {
        memory_alignment: or(alignment, standard.memory_alignment),
        block_size: or(block_size, standard.block_size),
        buffer_size: or(buffer_size, standard.buffer_size),
    };
    ensure!(direct.buffer_size.is_multiple_of(direct.block_size), "copy buffer size must be a multiple of block size");
    choose(list, Choice::Direct(direct))
}

/// Gives the settings of the direct driver.
#[api]
pub fn H5Pget_fapl_direct(
    list: hid_t,
    alignment: Out<usize>,
    block_size: Out<usize>,
    buffer_size: Out<usize>,
) -> Result<()> {
    let Choice::Direct(direct) = chosen(list)? else { return Err(other_driver()) };
    alignment.set(direct.memory_alignment);
    block_size.set(direct.block_size);
    buffer_size.set(direct.buffer_size);
    Ok(())
}

/// Chooses numbered files of equal size.
#[api]
pub fn H5Pset_fapl_family(list: hid_t, member_size: hsize_t, member_access: hid_t) -> Result<()> {
    choose(list, Choice::Family { member_size, member: Box::new(settings(member_access)?) })
}

/// Gives the settings of a family of files.
#[api]
pub fn H5Pget_fapl_family(list: hid_t, member_size: Out<hsize_t>, member_access: Out<hid_t>) -> Result<()> {
    let Choice::Family { member_size: size, member } = chosen(list)? else { return Err(other_driver()) };
    member_size.set(size);
    if member_access.is_null() { Ok(()) } else { member_access.put(plist::create(Kind::FileAccess, *member)?) }
}

/// Chooses one file for metadata and one for elements.
#[api]
pub fn H5Pset_fapl_split(
    list: hid_t,
    metadata_name: Text,
    metadata_access: hid_t,
    raw_name: Text,
    raw_access: hid_t,
) -> Result<()> {
    let (metadata_name, raw_name) =
        (metadata_name.optional().unwrap_or(b".meta"), raw_name.optional().unwrap_or(b".raw"));
    let multi = Multi::split(metadata_name, settings(metadata_access)?, raw_name, settings(raw_access)?);
    choose(list, Choice::Multi(Box::new(multi)))
}

/// Chooses a file for each kind of data. `NULL` stands for an array's default.
#[api]
pub fn H5Pset_fapl_multi(
    list: hid_t,
    homes: In<H5FD_mem_t>,
    member_access: In<hid_t>,
    names: In<Text>,
    starts: In<haddr_t>,
    relax: bool,
) -> Result<()> {
    let mut multi = Multi { relax, homes: [H5FD_MEM_DEFAULT; _], ..Multi::default() };
    homes.optional(TYPES).inspect(|homes| multi.homes.copy_from_slice(homes));
    starts.optional(TYPES).inspect(|starts| multi.starts.copy_from_slice(starts));
    ensure!(multi.homes.iter().all(|home| (0..H5FD_MEM_NTYPES).contains(home)), "file resource type out of range");
    // The items of members that hold nothing may be anything.
    for home in (1..TYPES).map(|at| if multi.homes[at] == H5FD_MEM_DEFAULT { at } else { multi.homes[at] as usize }) {
        if let Some(lists) = member_access.optional(TYPES) {
            multi.members[home] = settings(lists[home])?;
        }
        if let Some(names) = names.optional(TYPES) {
            multi.names[home] = names[home].name()?.into();
        }
    }
    choose(list, Choice::Multi(Box::new(multi)))
}

/// Gives the settings of the multi driver. The caller frees the names and closes the lists.
#[api]
pub fn H5Pget_fapl_multi(
    list: hid_t,
    homes: Out<H5FD_mem_t>,
    member_access: Out<hid_t>,
    names: Out<*mut c_char>,
    starts: Out<haddr_t>,
    relax: Out<bool>,
) -> Result<()> {
    let Choice::Multi(multi) = chosen(list)? else { return Err(other_driver()) };
    homes.set_all(&multi.homes);
    starts.set_all(&multi.starts);
    relax.set(multi.relax);
    for (out, member) in member_access.slice(TYPES).into_iter().flatten().zip(multi.members) {
        *out = plist::create(Kind::FileAccess, member)?;
    }
    for (out, name) in names.slice(TYPES).into_iter().flatten().zip(multi.names) {
        *out = heap::text(&name)?;
    }
    Ok(())
}

/// Fails, since there is no driver that logs.
#[api(unsupported)]
pub fn H5Pset_fapl_log(_list: hid_t, _log_file: Text, _flags: c_ulonglong, _buffer_size: usize) -> Result<()> {
    Err(lacking(b"log"))
}

/// Fails, since there is no driver that writes twice.
#[api(unsupported)]
pub fn H5Pset_fapl_splitter(_list: hid_t, _config: In<H5FD_splitter_vfd_config_t>) -> Result<()> {
    Err(lacking(b"splitter"))
}

/// Fails, since there is no driver that writes twice.
#[api(unsupported)]
pub fn H5Pget_fapl_splitter(_list: hid_t, _config: Out<H5FD_splitter_vfd_config_t>) -> Result<()> {
    Err(lacking(b"splitter"))
}

/// Fails, since there is no driver of revisions.
#[api(unsupported)]
pub fn H5Pset_fapl_onion(_list: hid_t, _config: In<H5FD_onion_fapl_info_t>) -> Result<()> {
    Err(lacking(b"onion"))
}

/// Fails, since there is no driver of revisions.
#[api(unsupported)]
pub fn H5Pget_fapl_onion(_list: hid_t, _config: Out<H5FD_onion_fapl_info_t>) -> Result<()> {
    Err(lacking(b"onion"))
}

/// Fails, since there is no driver of revisions.
#[api(unsupported)]
pub fn H5FDonion_get_revision_count(_name: Text, _access: hid_t, _count: Out<u64>) -> Result<()> {
    Err(lacking(b"onion"))
}
