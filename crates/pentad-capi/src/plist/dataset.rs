//! What a dataset is created with.

use pentad_array::{MemoryMut, Rules, Selection};
use pentad_engine::{DatasetCreation, Element, ExternalFile, FillSpec, LayoutSpec};
use pentad_format::datatype::Class;
use pentad_format::fill::{AllocationTime, FillTime};
use pentad_format::pipeline::Pipeline;
use pentad_format::{Dataspace, Datatype, Dims};

use super::object::ObjectCreation;
use super::{Kind, Parts, create, edit, read, view};
use crate::datatype;
use crate::prelude::*;

/// By `H5D_alloc_time_t`.
pub const ALLOCATION_TIMES: [Option<AllocationTime>; 4] =
    [None, Some(AllocationTime::Early), Some(AllocationTime::Late), Some(AllocationTime::Incremental)];

/// By `H5D_fill_time_t`.
pub const FILL_TIMES: [FillTime; 3] = [FillTime::Allocation, FillTime::Never, FillTime::IfSet];

#[derive(Clone, Default, PartialEq)]
pub struct Storage {
    /// Its `object` and `pipeline` are unused: groups have those too, so they are in another part.
    pub creation: DatasetCreation,
    /// For each mapping that the program made, the shapes of the virtual dataset and of the source.
    pub mapped_shapes: Vec<(Dataspace, Dataspace)>,
    /// The shape of the virtual dataset whose list this is.
    pub own_shape: Option<Dataspace>,
}

impl Storage {
    pub fn layout(&self) -> H5D_layout_t {
        match self.creation.layout {
            LayoutSpec::Compact => H5D_COMPACT,
            LayoutSpec::Contiguous => H5D_CONTIGUOUS,
            LayoutSpec::Chunked(_) => H5D_CHUNKED,
            LayoutSpec::Virtual(_) => H5D_VIRTUAL,
        }
    }
}

#[inline]
pub fn creation(list: hid_t) -> Result<DatasetCreation> {
    view(list, Kind::DatasetCreate, |parts| {
        let ObjectCreation { spec, pipeline } = parts.get();
        DatasetCreation { object: *spec, pipeline: pipeline.clone(), ..parts.get::<Storage>().creation.clone() }
    })
}

/// The creation list of a dataset.
pub fn wrap(mut storage: Storage) -> Result<hid_t> {
    let (spec, pipeline) =
        (std::mem::take(&mut storage.creation.object), std::mem::take(&mut storage.creation.pipeline));
    create(Kind::DatasetCreate, Parts::default().with(ObjectCreation { spec, pipeline }).with(storage))
}

pub fn pipeline(list: hid_t) -> Result<Pipeline> {
    Ok(read::<ObjectCreation>(list)?.pipeline.clone())
}

fn change<T>(list: hid_t, change: impl FnOnce(&mut DatasetCreation) -> T) -> Result<T> {
    edit(list, |it: &mut Storage| change(&mut it.creation))
}

fn set_layout(list: hid_t, layout: LayoutSpec) -> Result<()> {
    edit(list, |it: &mut Storage| (it.creation.layout, it.mapped_shapes) = (layout, Vec::new()))
}

fn chunk_dims(creation: &DatasetCreation) -> Result<&[u64]> {
    let LayoutSpec::Chunked(dims) = &creation.layout else { return Err(Error::bad_value("not a chunked layout")) };
    Ok(dims)
}

/// Sets where a dataset's elements are kept.
#[api]
pub fn H5Pset_layout(list: hid_t, layout: H5D_layout_t) -> Result<()> {
    let layout = match layout {
        H5D_COMPACT => LayoutSpec::Compact,
        H5D_CONTIGUOUS => LayoutSpec::Contiguous,
        H5D_CHUNKED => LayoutSpec::Chunked(Dims::new()),
        H5D_VIRTUAL => LayoutSpec::Virtual(Default::default()),
        _ => return Err(Error::bad_range("raw data layout method is not valid")),
    };
    set_layout(list, layout)
}

/// Tells where a dataset's elements are kept.
#[api]
pub fn H5Pget_layout(list: hid_t) -> Result<H5D_layout_t> {
    Ok(read::<Storage>(list)?.layout())
}

/// Keeps a dataset in chunks of a shape.
#[api]
pub fn H5Pset_chunk(list: hid_t, rank: c_int, dims: In<hsize_t>) -> Result<()> {
    ensure!((1..=H5S_MAX_RANK).contains(&rank), "a chunk's rank must be from 1 to 32");
    let dims = dims.slice(rank as usize)?;
    ensure!(!dims.contains(&0), "all chunk dimensions must be positive");
    set_layout(list, LayoutSpec::Chunked(dims.into()))
}

/// Gives the shape of the chunks, and returns their rank.
#[api]
pub fn H5Pget_chunk(list: hid_t, max_rank: c_int, dims: Out<hsize_t>) -> Result<c_int> {
    let storage = read::<Storage>(list)?;
    let found = chunk_dims(&storage.creation)?;
    dims.set_all(&found[..found.len().min(max_rank.max(0) as usize)]);
    Ok(found.len() as c_int)
}

/// Sets whether chunks that reach past the dataset's edge skip the filters.
#[api]
pub fn H5Pset_chunk_opts(list: hid_t, options: c_uint) -> Result<()> {
    ensure!(options & !H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS == 0, "unknown chunk options");
    change(list, |it| chunk_dims(it).map(drop).map(|()| it.raw_edges = options != 0))?
}

/// Tells whether chunks that reach past the dataset's edge skip the filters.
#[api]
pub fn H5Pget_chunk_opts(list: hid_t, options: Out<c_uint>) -> Result<()> {
    let creation = &read::<Storage>(list)?.creation;
    chunk_dims(creation).map(|_| options.set(if creation.raw_edges { H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS } else { 0 }))
}

/// Sets when a dataset's elements get their space.
#[api]
pub fn H5Pset_alloc_time(list: hid_t, time: H5D_alloc_time_t) -> Result<()> {
    let time =
        *ALLOCATION_TIMES.get(time as usize).ok_or_else(|| Error::bad_value("invalid allocation time setting"))?;
    change(list, |it| it.allocation = time)
}

/// Tells when a dataset's elements get their space.
#[api]
pub fn H5Pget_alloc_time(list: hid_t, time: Out<H5D_alloc_time_t>) -> Result<()> {
    let creation = &read::<Storage>(list)?.creation;
    time.set(creation.allocation.unwrap_or(creation.layout.default_allocation()) as H5D_alloc_time_t);
    Ok(())
}

/// Sets whether new space is given the fill value.
#[api]
pub fn H5Pset_fill_time(list: hid_t, time: H5D_fill_time_t) -> Result<()> {
    let time = *FILL_TIMES.get(time as usize).ok_or_else(|| Error::bad_value("invalid fill time setting"))?;
    change(list, |it| it.fill_time = time)
}

/// Tells whether new space is given the fill value.
#[api]
pub fn H5Pget_fill_time(list: hid_t, time: Out<H5D_fill_time_t>) -> Result<()> {
    read::<Storage>(list).map(|it| time.set(it.creation.fill_time as H5D_fill_time_t))
}

/// h5py passes the fill value of fixed strings as a variable-length one.
fn rules(given: &Datatype) -> Rules {
    if matches!(given.class, Class::VarString(_)) { Rules::Lossy } else { Rules::Libhdf5 }
}

/// Sets the value of elements that were never written. `NULL` leaves it undefined.
#[api(H5E_PLIST, H5E_CANTSET, "can't set fill value")]
pub fn H5Pset_fill_value(list: hid_t, datatype: hid_t, value: In<c_void>) -> Result<()> {
    if value.is_null() {
        return change(list, |it| it.fill = FillSpec::Undefined);
    }
    let bytes = value.bytes(datatype::get(datatype)?.datatype().size)?;
    let element = datatype::writing(datatype, H5P_DEFAULT, None, &[], &Selection::All, bytes, |memory| {
        let rules = rules(memory.datatype);
        Ok(Element::new(memory.with_rules(rules))?)
    })?;
    change(list, |it| it.fill = FillSpec::Value(element))
}

fn read_fill(fill: &Element, datatype: hid_t, bytes: &mut [u8]) -> Result<()> {
    datatype::reading(datatype, H5P_DEFAULT, None, &[], &Selection::All, bytes, |memory: MemoryMut| {
        let rules = rules(memory.datatype);
        Ok(fill.read(memory.with_rules(rules))?)
    })
}

/// Gives the value of elements that were never written, in a type.
#[api(H5E_PLIST, H5E_CANTGET, "can't get fill value")]
pub fn H5Pget_fill_value(list: hid_t, datatype: hid_t, value: Out<c_void>) -> Result<()> {
    let bytes = value.bytes(datatype::get(datatype)?.datatype().size)?;
    match &read::<Storage>(list)?.creation.fill {
        FillSpec::Undefined => return Err(Error::new(&H5E_PLIST, &H5E_BADVALUE, "no fill value defined")),
        FillSpec::Default => bytes.fill(0),
        FillSpec::Value(element) => {
            read_fill(element, datatype, bytes).or_else(|error| {
                // The program's own conversions need real pointers, and take over what those point to.
                let own = element.datatype().is_indirect().then(|| datatype::create(element.datatype(), None));
                let own = id::Owned::new(own.ok_or(error)??);
                let mut plain = vec![0; datatype::H5Tget_size(own.get())?];
                read_fill(element, own.get(), &mut plain)?;
                let converted = datatype::convert(&datatype::cloned(own.get())?, &datatype::cloned(datatype)?, &plain);
                converted.map(|converted| bytes.copy_from_slice(&converted))
            })?;
        }
    }
    Ok(())
}

/// Tells whether there is a fill value, and whose it is.
#[api]
pub fn H5Pfill_value_defined(list: hid_t, status: Out<H5D_fill_value_t>) -> Result<()> {
    status.put(match read::<Storage>(list)?.creation.fill {
        FillSpec::Undefined => H5D_FILL_VALUE_UNDEFINED,
        FillSpec::Default => H5D_FILL_VALUE_DEFAULT,
        FillSpec::Value(_) => H5D_FILL_VALUE_USER_DEFINED,
    })
}

/// Appends a range of a plain file to those that hold a dataset's bytes.
#[api]
pub fn H5Pset_external(list: hid_t, name: Text, offset: HDoff_t, size: hsize_t) -> Result<()> {
    ensure!(offset >= 0, "negative external file offset");
    let new = ExternalFile { name: name.name()?.into(), offset: offset as u64, size };
    change(list, |it| {
        ensure!(it.external.last().is_none_or(|last| last.size != H5F_UNLIMITED), "previous file size is unlimited");
        let total = it.external.iter().try_fold(size, |total, file| total.checked_add(file.size));
        ensure!(size == H5F_UNLIMITED || total.is_some(), "total external data size overflowed");
        it.external.push(new);
        Ok(())
    })?
}

/// Counts the ranges of plain files that hold a dataset's bytes.
#[api]
pub fn H5Pget_external_count(list: hid_t) -> Result<c_int> {
    Ok(read::<Storage>(list)?.creation.external.len() as c_int)
}

/// Describes one range of a plain file that holds some of a dataset's bytes.
#[api]
pub fn H5Pget_external(
    list: hid_t,
    index: c_uint,
    name_size: usize,
    name: Out<c_char>,
    offset: Out<HDoff_t>,
    size: Out<hsize_t>,
) -> Result<()> {
    let files = &read::<Storage>(list)?.creation.external;
    let file = files.get(index as usize).ok_or_else(|| Error::bad_range("external file index is out of range"))?;
    // As with `strncpy`, a name that fills the buffer gets no closing zero.
    name.set_all(&file.name.iter().chain(&[0]).take(name_size).map(|&byte| byte as c_char).collect::<Vec<_>>());
    offset.set(file.offset as HDoff_t);
    size.set(file.size);
    Ok(())
}

/// Sets whether the file keeps checksums of a dataset's data. Reads verify them unless `H5Pset_edc_check` says not to.
#[api]
pub fn pentad_set_checksums(list: hid_t, has_checksums: bool) -> Result<()> {
    change(list, |it| it.checksums = has_checksums)
}

/// Tells whether the file keeps checksums of a dataset's data.
#[api]
pub fn pentad_get_checksums(list: hid_t, has_checksums: Out<bool>) -> Result<()> {
    has_checksums.put(read::<Storage>(list)?.creation.checksums)
}

/// Sets whether a dataset's header is made with no room to spare for attributes.
#[api]
pub fn H5Pset_dset_no_attrs_hint(list: hid_t, minimize: bool) -> Result<()> {
    change(list, |it| it.minimal_header = minimize)
}

/// Tells whether a dataset's header is made with no room to spare for attributes.
#[api]
pub fn H5Pget_dset_no_attrs_hint(list: hid_t, minimize: Out<bool>) -> Result<()> {
    minimize.put(read::<Storage>(list)?.creation.minimal_header)
}
