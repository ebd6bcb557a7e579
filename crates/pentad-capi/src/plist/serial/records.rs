//! The encodings of the properties that are more than one number.

use std::path::PathBuf;

use bstr::{BString, ByteSlice, ByteVec};
use pentad_array::{Memory, Rules, Selection};
use pentad_engine::{CreationOrder, DatasetCreation, Element, ExternalFile, FillSpec, LayoutSpec, ObjectSpec};
use pentad_format::mapping::Mapping;
use pentad_format::pipeline::{FilterSpec, Pipeline};
use pentad_format::superblock::BTreeK;
use pentad_format::{Bounds, Dataspace, Error, Result};

use super::wire::{STRUCTURE, Wire, invalid};
use crate::abi::*;
use crate::dataset::Transform;
use crate::plist::dataset::{ALLOCATION_TIMES, Storage};
use crate::plist::object::GroupCreation;
use crate::{dataspace, datatype};

pub fn header_flags(wire: &mut Wire, spec: &mut ObjectSpec) -> Result<()> {
    let mut flags = spec.attribute_order.bits() << 2 | u8::from(spec.track_times) << 5;
    wire.byte(&mut flags)?;
    (spec.attribute_order, spec.track_times) = (CreationOrder::from_bits(flags >> 2), flags & 1 << 5 != 0);
    Ok(())
}

pub fn pipeline(wire: &mut Wire, Pipeline { filters }: &mut Pipeline) -> Result<()> {
    /// All of a name that libhdf5 keeps here.
    const NAME: usize = 12;
    let mut count = filters.len();
    wire.width(4).and_then(|_| wire.size(&mut count))?;
    wire.items(count, filters, FilterSpec::new(0, false, &[]), |wire, filter| {
        let (mut flags, mut has_name, mut name) = (u32::from(filter.optional), false, Vec::new());
        wire.plain(4, &mut filter.id)?;
        wire.plain(4, &mut flags)?;
        wire.byte(&mut has_name)?;
        wire.bytes(if has_name { NAME } else { 0 }, &mut name)?;
        let (mut count, mut parameters) = (filter.parameters.len(), filter.parameters.to_vec());
        wire.size(&mut count)?;
        wire.items(count, &mut parameters, 0, |wire, parameter| wire.plain(4, parameter))?;
        (filter.optional, filter.parameters) = (flags & H5Z_FLAG_OPTIONAL != 0, parameters.into());
        Ok(())
    })
}

pub fn group_info(wire: &mut Wire, GroupCreation { info, heap_size_hint, .. }: &mut GroupCreation) -> Result<()> {
    wire.plain(4, heap_size_hint)?;
    let phases = &mut info.phases;
    let numbers =
        [&mut phases.max_compact, &mut phases.min_dense, &mut info.estimated_links, &mut info.estimated_name_length];
    numbers.into_iter().try_for_each(|number| wire.plain(2, number))
}

pub fn btree_ranks(wire: &mut Wire, k: &mut BTreeK) -> Result<()> {
    wire.all(4, [&mut k.group_internal, &mut k.chunk])
}

pub fn per_index(wire: &mut Wire, values: &mut [c_uint; 8]) -> Result<()> {
    wire.all(4, values)
}

pub fn cache_config(wire: &mut Wire, it: &mut H5AC_cache_config_t) -> Result<()> {
    wire.width(4).and(wire.width(8)).and(wire.plain(4, &mut it.version))?;
    let flags = [&mut it.rpt_fcn_enabled, &mut it.open_trace_file, &mut it.close_trace_file];
    flags.into_iter().try_for_each(|flag| wire.plain(4, flag))?;
    bytemuck::cast_slice_mut::<_, u8>(&mut it.trace_file_name).iter_mut().try_for_each(|byte| wire.byte(byte))?;
    macro_rules! fields {
        ($($field:ident $width:literal),*) => {$(
            if $width == 0 { wire.size(&mut it.$field) } else { wire.plain($width, &mut it.$field) }?;
        )*};
    }
    fields! {
        evictions_enabled 4, set_initial_size 4, initial_size 0, min_clean_fraction 8, max_size 0, min_size 0,
        epoch_length 8, incr_mode 1, lower_hr_threshold 8, increment 8, apply_max_increment 4, max_increment 0,
        flash_incr_mode 1, flash_multiple 8, flash_threshold 8, decr_mode 1, upper_hr_threshold 8, decrement 8,
        apply_max_decrement 4, max_decrement 0, epochs_before_eviction 4, apply_empty_reserve 4, empty_reserve 8,
        dirty_bytes_threshold 4, metadata_write_strategy 4
    }
    Ok(())
}

pub fn image_config(wire: &mut Wire, it: &mut H5AC_cache_image_config_t) -> Result<()> {
    wire.unsigned(&mut it.version)?;
    wire.plain(4, &mut it.generate_image)?;
    wire.plain(4, &mut it.save_resize_status)?;
    wire.plain(4, &mut it.entry_ageout)
}

fn space(wire: &mut Wire, side: &mut (Dataspace, Selection)) -> Result<()> {
    if let Wire::In(input) = wire {
        return dataspace::decode(input).map(|found| *side = found);
    }
    let mut bytes = dataspace::encode(&side.0, &side.1, Bounds::default())?;
    wire.bytes(bytes.len(), &mut bytes)
}

fn mappings(wire: &mut Wire, storage: &mut Storage) -> Result<()> {
    let known = if let LayoutSpec::Virtual(known) = &storage.creation.layout { known.as_slice() } else { &[] };
    let entry = |(at, it): (usize, &Mapping<Selection>)| {
        let (own, source) = storage.shapes(at).ok()?;
        Some((
            [&it.file, &it.dataset].map(|name| BString::from(&**name)),
            [(source, it.source.clone()), (own, it.target.clone())],
        ))
    };
    let (mut entries, mut count) = (known.iter().enumerate().filter_map(entry).collect(), known.len());
    let blank = (Default::default(), [(); 2].map(|()| (Dataspace::Null, Selection::All)));
    wire.plain(8, &mut count)?;
    wire.items(count, &mut entries, blank, |wire, (names, sides)| {
        names.iter_mut().try_for_each(|name| wire.text(name))?;
        sides.iter_mut().try_for_each(|side| space(wire, side))
    })?;
    (storage.creation.layout, storage.mapped_shapes) = (LayoutSpec::Virtual(Default::default()), Vec::new());
    for ([file, dataset], [(source_shape, source), (own_shape, target)]) in entries {
        let mapping = Mapping { file: file.as_slice().into(), dataset: dataset.as_slice().into(), source, target };
        storage.add_mapping(mapping, (own_shape, source_shape));
    }
    Ok(())
}

pub fn layout(wire: &mut Wire, storage: &mut Storage) -> Result<()> {
    let mut class = storage.layout();
    wire.byte(&mut class)?;
    storage.creation.layout = match class {
        H5D_COMPACT => LayoutSpec::Compact,
        H5D_CONTIGUOUS => LayoutSpec::Contiguous,
        H5D_CHUNKED => {
            let mut dims =
                if let LayoutSpec::Chunked(dims) = &storage.creation.layout { dims.to_vec() } else { Vec::new() };
            let mut rank = dims.len();
            wire.byte(&mut rank)?;
            wire.items(rank, &mut dims, 0, |wire, size| wire.plain(4, size))?;
            LayoutSpec::Chunked(dims.into())
        }
        H5D_VIRTUAL => return mappings(wire, storage),
        _ => return Err(invalid("the layout is unknown")),
    };
    storage.mapped_shapes.clear();
    Ok(())
}

pub fn external_files(wire: &mut Wire, files: &mut Vec<ExternalFile>) -> Result<()> {
    let mut count = files.len();
    wire.size(&mut count)?;
    wire.items(count, files, ExternalFile { name: BString::default(), offset: 0, size: 0 }, |wire, file| {
        wire.counted_text(&mut file.name).and(wire.size(&mut file.offset)).and(wire.size(&mut file.size))
    })
}

fn fill_value(wire: &mut Wire, fill: &mut FillSpec) -> Result<()> {
    let has_pointers = || Error::unencodable(STRUCTURE, "its fill value holds pointers");
    let (mut size, mut bytes, mut encoded_type) = match &*fill {
        FillSpec::Undefined => (-1, Vec::new(), Vec::new()),
        FillSpec::Default => (0, Vec::new(), Vec::new()),
        FillSpec::Value(value) if value.datatype().is_indirect() => return Err(has_pointers()),
        FillSpec::Value(value) => {
            (value.bytes().len() as i64, value.bytes().into(), datatype::encode(value.datatype())?)
        }
    };
    wire.plain(8, &mut size)?;
    *fill = match size {
        ..0 => FillSpec::Undefined,
        0 => FillSpec::Default,
        _ => {
            wire.bytes(size as usize, &mut bytes)?;
            wire.counted(&mut encoded_type)?;
            let datatype = datatype::decode(&encoded_type)?;
            let value = Element::new(Memory::flat(&datatype, &bytes).with_rules(Rules::Libhdf5));
            FillSpec::Value(value.map_err(|_| invalid("its fill value does not suit its type"))?)
        }
    };
    Ok(())
}

pub fn fill(wire: &mut Wire, creation: &mut DatasetCreation) -> Result<()> {
    let mut time = creation.allocation.unwrap_or(creation.layout.default_allocation()) as usize;
    wire.byte(&mut time)?;
    let time = *ALLOCATION_TIMES.get(time).ok_or_else(|| invalid("the time of allocation is unknown"))?;
    // Whether the program chose it is another property, which may come before this one or after it.
    creation.allocation =
        time.filter(|&time| creation.allocation.is_some() || time != creation.layout.default_allocation());
    wire.byte(&mut creation.fill_time)?;
    fill_value(wire, &mut creation.fill)
}

pub fn allocation_is_default(wire: &mut Wire, creation: &mut DatasetCreation) -> Result<()> {
    let mut is_default = creation.allocation.is_none();
    wire.unsigned(&mut is_default)?;
    creation.allocation = creation.allocation.or(Some(creation.layout.default_allocation())).filter(|_| !is_default);
    Ok(())
}

/// A size that takes no bytes while it is not set.
pub fn size_unless_unset(wire: &mut Wire, size: &mut usize) -> Result<()> {
    match wire.width(if *size == usize::MAX { 0 } else { pentad_format::bytes_for(*size as u64).max(1) })? {
        0 if matches!(wire, Wire::In(_) | Wire::Out(_)) => *size = usize::MAX,
        width => wire.plain(width, size)?,
    }
    Ok(())
}

pub fn prefix(wire: &mut Wire, prefix: &mut Option<PathBuf>) -> Result<()> {
    let mut bytes = prefix.take().map(|prefix| prefix.into_os_string().into_encoded_bytes()).unwrap_or_default();
    wire.counted(&mut bytes)?;
    *prefix = (!bytes.is_empty()).then(|| bytes.into_path_buf_lossy());
    Ok(())
}

pub fn background(wire: &mut Wire, preserves: &mut bool) -> Result<()> {
    let mut kind = if *preserves { H5T_BKG_YES } else { H5T_BKG_NO };
    wire.byte(&mut kind).map(|()| *preserves = kind != H5T_BKG_NO)
}

pub fn ratios(wire: &mut Wire, ratios: &mut [f64; 3]) -> Result<()> {
    wire.all(8, ratios)
}

pub fn transform(wire: &mut Wire, transform: &mut Option<Transform>) -> Result<()> {
    let mut text = transform.as_ref().map_or(&[][..], Transform::text).as_bstr().to_owned();
    wire.counted_text(&mut text)?;
    let parsed = (!text.is_empty()).then(|| Transform::parse(&text)).transpose();
    parsed.map(|parsed| *transform = parsed).map_err(|_| invalid("its data transform is malformed"))
}

/// Paths, of which an empty one is the end.
pub fn paths(wire: &mut Wire, paths: &mut Vec<BString>) -> Result<()> {
    let mut known = std::mem::take(paths).into_iter();
    loop {
        let mut path = known.next().unwrap_or_default();
        wire.text(&mut path)?;
        if path.is_empty() {
            return Ok(());
        }
        paths.push(path);
    }
}
