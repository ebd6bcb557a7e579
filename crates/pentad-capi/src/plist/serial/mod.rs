//! The built-in properties under libhdf5's names for them, and lists as bytes in its encoding.

mod records;
mod wire;

use bstr::BString;
use pentad_format::{Decoder, Widths};
use wire::{STRUCTURE, Wire, invalid};

use super::copying::Copying;
use super::dataset::Storage;
use super::dataset_access::DatasetSettings;
use super::file_access::FileAccess;
use super::file_create::FileCreation;
use super::file_hints::FileHints;
use super::link::{LinkCreation, NameCreation};
use super::object::{GroupCreation, ObjectCreation};
use super::{Kind, LinkSettings, List, Part, Parts, Transfer, create};
use crate::ffi::encoded;
use crate::prelude::*;

const VERSION: u8 = 0;

pub struct BuiltIn {
    pub name: &'static str,
    /// The bytes of its value in C, or zero if that is one of libhdf5's private structures.
    pub size: usize,
    class: Kind,
    pass: fn(&mut Wire, &mut Parts) -> pentad_format::Result<()>,
}

/// Lists each part's properties as `name, size => how(field);`, where `how` is a method of [`Wire`] or a function.
macro_rules! properties {
    ($($part:ty { $($name:literal, $size:literal => $how:path $(: $($field:tt).+)?;)* })*) => {
        &[$($(BuiltIn {
            name: $name,
            size: $size,
            class: <$part>::KIND,
            pass: |wire, parts| $how(wire, &mut (*parts.get_mut::<$part>())$($(.$field)+)?),
        },)*)*]
    };
}

static ALL: &[BuiltIn] = properties! {
    ObjectCreation {
        "max compact attr", 4 => Wire::unsigned: spec.attribute_phases.max_compact;
        "min dense attr", 4 => Wire::unsigned: spec.attribute_phases.min_dense;
        "object header flags", 1 => records::header_flags: spec;
        "pline", 0 => records::pipeline: pipeline;
    }
    GroupCreation {
        "group info", 0 => records::group_info;
        "link info", 0 => Wire::unsigned: link_order;
    }
    FileCreation {
        "block_size", 8 => Wire::size: user_block;
        "addr_byte_num", 1 => Wire::byte: widths.address;
        "obj_byte_num", 1 => Wire::byte: widths.length;
        "symbol_leaf", 4 => Wire::unsigned: btree_k.group_leaf;
        "btree_rank", 0 => records::btree_ranks: btree_k;
        "num_shmsg_indexes", 4 => Wire::unsigned: shared.count;
        "shmsg_message_types", 0 => records::per_index: shared.kinds;
        "shmsg_message_minsize", 0 => records::per_index: shared.min_sizes;
        "shmsg_list_max", 4 => Wire::unsigned: shared.max_list;
        "shmsg_btree_min", 4 => Wire::unsigned: shared.min_btree;
        "file_space_strategy", 4 => Wire::byte: space.strategy;
        "free_space_persist", 1 => Wire::byte: space.persist;
        "free_space_threshold", 8 => Wire::size: space.threshold;
        "file_space_page_size", 8 => Wire::size: space.page_size;
    }
    FileAccess {
        "libver_low_bound", 4 => Wire::byte: bounds.low;
        "libver_high_bound", 4 => Wire::byte: bounds.high;
        "threshold", 8 => Wire::size: alignment.threshold;
        "align", 8 => Wire::size: alignment.multiple;
        "close_degree", 4 => Wire::byte: close_degree;
        "rdcc_nslots", 8 => Wire::size: chunk_cache.slots;
        "rdcc_nbytes", 8 => Wire::size: chunk_cache.bytes;
        "rdcc_w0", 8 => Wire::wide: chunk_cache.preemption;
        "use_file_locking", 1 => Wire::byte: locks;
        "ignore_disabled_file_locks", 1 => Wire::byte: ignores_missing_locks;
        "page_buffer_size", 8 => Wire::size: page_buffer.size;
        "page_buffer_min_meta_perc", 4 => Wire::unsigned: page_buffer.metadata_percent;
        "page_buffer_min_raw_perc", 4 => Wire::unsigned: page_buffer.raw_percent;
        "family_offset", 8 => Wire::size: family_offset;
        "multi_type", 4 => Wire::byte: multi_type;
    }
    FileHints {
        "meta_block_size", 8 => Wire::size: metadata_block;
        "sdata_block_size", 8 => Wire::size: small_data_block;
        "sieve_buf_size", 8 => Wire::size: sieve_buffer;
        "efc_size", 4 => Wire::unsigned: external_files;
        "evict_on_close_flag", 1 => Wire::byte: evict_on_close;
        "gc_ref", 4 => Wire::unsigned: collect_references;
        "metadata_read_attempts", 4 => Wire::unsigned: read_attempts;
        "rfic_flags", 8 => Wire::wide: relaxed_checks;
        "mdc_initCacheCfg", 0 => records::cache_config: cache;
        "mdc_initCacheImageCfg", 0 => records::image_config: cache_image;
        "use_mdc_logging", 1 => Wire::byte: logs;
        "start_mdc_log_on_access", 1 => Wire::byte: logs_at_once;
        "mdc_log_location", 0 => Wire::counted: log_location;
    }
    Storage {
        "layout", 0 => records::layout;
        "efl", 0 => records::external_files: creation.external;
        "fill_value", 0 => records::fill: creation;
        "alloc_time_state", 4 => records::allocation_is_default: creation;
        "dset_oh_minimize", 1 => Wire::byte: creation.minimal_header;
    }
    DatasetSettings {
        "rdcc_nslots", 8 => records::size_unless_unset: chunk_cache.slots;
        "rdcc_nbytes", 8 => records::size_unless_unset: chunk_cache.bytes;
        "rdcc_w0", 8 => Wire::wide: chunk_cache.preemption;
        "vds_view", 4 => Wire::byte: view;
        "vds_printf_gap", 8 => Wire::size: printf_gap;
        "vds_prefix", 0 => records::prefix: virtual_prefix;
        "external file prefix", 0 => records::prefix: external_prefix;
        "tree", 1 => Wire::byte: spatial_tree;
    }
    Transfer {
        "max_temp_buf", 8 => Wire::size: buffer_size;
        "bkgr_buf_type", 4 => records::background: preserves;
        "btree_split_ratio", 0 => records::ratios: split_ratios;
        "vec_size", 8 => Wire::size: vector_size;
        "err_detect", 4 => Wire::byte: verifies;
        "data_transform", 0 => records::transform: transform;
        "selection_io_mode", 4 => Wire::byte: selection_mode;
        "modify_write_buf", 1 => Wire::byte: may_modify;
        "io_xfer_mode", 4 => Wire::byte: collective.mode;
        "mpio_collective_opt", 4 => Wire::byte: collective.independently;
        "mpio_chunk_opt_hard", 4 => Wire::byte: collective.chunk_mode;
        "mpio_chunk_opt_num", 4 => Wire::unsigned: collective.chunk_count;
        "mpio_chunk_opt_ratio", 4 => Wire::unsigned: collective.chunk_percent;
    }
    NameCreation { "character_encoding", 4 => Wire::byte: charset; }
    LinkCreation { "intermediate_group", 4 => Wire::unsigned: create_intermediate; }
    LinkSettings {
        "max soft links", 8 => Wire::size: max_links;
        "external link prefix", 0 => records::prefix: prefix;
        "external link flags", 4 => Wire::unsigned: flags;
        "external link fapl", 0 => nested_list: file_access;
    }
    Copying {
        "copy object", 4 => Wire::unsigned: flags;
        "merge committed dtype list", 0 => records::paths: type_paths;
    }
};

impl BuiltIn {
    /// Those that lists of a class have.
    pub fn all(class: Kind) -> impl Iterator<Item = &'static Self> {
        ALL.iter().filter(move |property| class.is(property.class))
    }

    pub fn named(class: Kind, name: &[u8]) -> Option<&'static Self> {
        Self::all(class).find(|property| property.name.as_bytes() == name)
    }

    fn check_public(&self) -> Result<()> {
        if self.size > 0 { Ok(()) } else { Err(Error::unsupported("reaching libhdf5's private structures by name")) }
    }

    pub fn get(&self, parts: &Parts, value: &mut [u8]) -> Result<()> {
        self.check_public()?;
        let mut wire = Wire::Get(0);
        (self.pass)(&mut wire, &mut parts.clone())?;
        if let Wire::Get(bits) = wire {
            value.copy_from_slice(&bits.to_le_bytes()[..self.size]);
        }
        Ok(())
    }

    pub fn set(&self, parts: &mut Parts, value: &[u8]) -> Result<()> {
        self.check_public()?;
        Ok((self.pass)(&mut Wire::Set(reader(value).uint(self.size)?), parts)?)
    }

    fn encode(&self, parts: &Parts, bytes: Vec<u8>) -> pentad_format::Result<Vec<u8>> {
        let mut wire = Wire::Out(bytes);
        (self.pass)(&mut wire, &mut parts.clone())?;
        Ok(if let Wire::Out(bytes) = wire { bytes } else { Vec::new() })
    }

    pub fn copy(&self, from: &Parts, to: &mut Parts) -> Result<()> {
        Ok((self.pass)(&mut Wire::In(reader(&self.encode(from, Vec::new())?)), to)?)
    }
}

fn reader(bytes: &[u8]) -> Decoder<'_> {
    Decoder::new(STRUCTURE, bytes, Widths::default())
}

fn encode(class: Kind, parts: &Parts) -> pentad_format::Result<Vec<u8>> {
    let mut bytes = vec![VERSION, class as u8];
    for property in BuiltIn::all(class) {
        bytes.extend(property.name.bytes().chain([0]));
        bytes = property.encode(parts, bytes)?;
    }
    bytes.push(0);
    Ok(bytes)
}

fn decode(bytes: &[u8]) -> pentad_format::Result<(Kind, Parts)> {
    let (mut input, mut parts) = (reader(bytes), Parts::default());
    input.version(VERSION..=VERSION)?;
    let class = Kind::numbered(input.u8()?).ok_or_else(|| invalid("its class is unknown"))?;
    let (mut wire, mut name) = (Wire::In(input), BString::default());
    while wire.text(&mut name).map(|()| !name.is_empty())? {
        let property = BuiltIn::named(class, &name).ok_or_else(|| invalid("it has an unknown property"))?;
        (property.pass)(&mut wire, &mut parts)?;
    }
    Ok((class, parts))
}

fn nested_list(wire: &mut Wire, list: &mut Option<Parts>) -> pentad_format::Result<()> {
    let mut is_set = list.is_some();
    wire.byte(&mut is_set)?;
    if is_set {
        let mut bytes = list.as_ref().map(|parts| encode(Kind::FileAccess, parts)).transpose()?.unwrap_or_default();
        wire.counted(&mut bytes)?;
        if bytes.get(1) != Some(&(Kind::FileAccess as u8)) {
            return Err(invalid("its list for external files is of another class"));
        }
        *list = Some(decode(&bytes)?.1);
    }
    Ok(())
}

/// Writes a list's built-in properties as bytes, but for its driver and its callbacks.
#[api(H5E_PLIST, H5E_CANTENCODE, "unable to encode property list")]
pub fn H5Pencode2(list: hid_t, buffer: Out<c_void>, size: Out<usize>, _file_access: hid_t) -> Result<()> {
    let list = id::get::<List>(list)?;
    encoded::give(&encode(list.class.kind, &list.parts)?, buffer, size)
}

/// Writes a list's built-in properties as bytes.
#[api(H5E_PLIST, H5E_CANTENCODE, "unable to encode property list")]
pub fn H5Pencode1(list: hid_t, buffer: Out<c_void>, size: Out<usize>) -> Result<()> {
    H5Pencode2(list, buffer, size, H5P_DEFAULT)
}

/// Makes a list from the bytes that `H5Pencode2` wrote.
#[api(H5E_PLIST, H5E_CANTDECODE, "unable to decode property list")]
pub fn H5Pdecode(buffer: In<c_void>) -> Result<hid_t> {
    encoded::take_unsized(buffer, decode).and_then(|(class, parts)| create(class, parts))
}
