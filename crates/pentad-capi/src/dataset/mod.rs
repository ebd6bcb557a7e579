//! Datasets (H5D): making and opening them, and their shapes.

mod chunks;
mod transfer;
mod transform;

use std::sync::atomic::Ordering::Relaxed;

pub use chunks::{H5Dread_chunk1, H5Dwrite_chunk};
use pentad_array::Memory;
use pentad_engine::{Allocated, Dataset, DatasetSpec, Element, FillSpec, LayoutSpec, Object};
use pentad_format::{Datatype, Dims};
pub use transfer::H5Dwrite;
pub use transform::Transform;

use crate::fast_forward::Movable;
use crate::location::{self, Location};
use crate::plist::dataset::Storage;
use crate::plist::dataset_access::DatasetSettings;
use crate::plist::file_access::FileAccess;
use crate::plist::{self, Kind, Parts, Shared};
use crate::prelude::*;
use crate::{dataspace, datatype, filter, object};

/// What a dataset's id holds.
pub struct OpenDataset {
    pub dataset: Dataset,
    pub location: Location,
    pub settings: Shared<DatasetSettings>,
    /// The list that this id made a virtual dataset from. It has the shapes of the mappings, which no file records.
    mapped_by: Option<Shared<Storage>>,
}

id::handle!(OpenDataset, H5I_DATASET, "a dataset", |OpenDataset { dataset, location, .. }| {
    drop(dataset);
    location.close()
});

impl Movable for OpenDataset {
    fn moved_to(&self, object: Object) -> Result<Self> {
        let (location, settings) = (self.location.moved_to(object.clone()), self.settings.clone());
        Ok(Self {
            dataset: object.into_dataset(&settings.access())?,
            location,
            settings,
            mapped_by: self.mapped_by.clone(),
        })
    }
}

#[inline]
#[track_caller]
pub fn get(dataset: hid_t) -> Result<id::Ref<OpenDataset>> {
    id::get(dataset)
}

/// Gives the dataset at `location` an id.
#[inline]
pub fn open(location: Location, access: hid_t) -> Result<hid_t> {
    let settings = plist::read::<DatasetSettings>(access)?;
    let dataset = Object::clone(&location).into_dataset(&settings.access())?;
    id::create(OpenDataset { dataset, location, settings, mapped_by: None })
}

/// Converts a plain fill value here, since the way to the dataset's type may be a function of the program's.
fn convert_fill(fill: &mut Element, datatype: &Datatype) -> Result<()> {
    if fill.datatype() != datatype && !fill.datatype().is_indirect() && !datatype.is_indirect() {
        *fill = Element::new(Memory::flat(datatype, &datatype::convert(fill.datatype(), datatype, fill.bytes())?))?;
    }
    Ok(())
}

#[inline]
fn spec(parent: &Location, datatype: hid_t, space: hid_t, creation: hid_t) -> Result<DatasetSpec> {
    let mut creation = plist::dataset::creation(creation)?;
    creation.minimal_header |= parent.opening().minimal_headers.load(Relaxed);
    let datatype = datatype::spec(datatype)?;
    if let FillSpec::Value(fill) = &mut creation.fill {
        convert_fill(fill, datatype.datatype())?;
    }
    Ok(DatasetSpec { datatype, dataspace: dataspace::get(space)?.extent().clone(), creation })
}

#[inline]
fn mapped_by(spec: &DatasetSpec, creation: hid_t) -> Result<Option<Shared<Storage>>> {
    matches!(spec.creation.layout, LayoutSpec::Virtual(_)).then(|| plist::read(creation)).transpose()
}

/// Creates a dataset.
#[api(H5E_DATASET, H5E_CANTCREATE, "unable to create dataset", async = H5Dcreate_async)]
pub fn H5Dcreate2(
    location: hid_t,
    name: Text,
    datatype: hid_t,
    space: hid_t,
    link_creation: hid_t,
    creation: hid_t,
    access: hid_t,
) -> Result<hid_t> {
    location::with(location, |parent| {
        let (path, settings) = (name.name()?, plist::read::<DatasetSettings>(access)?);
        let (spec, link) = (spec(parent, datatype, space, creation)?, plist::link_spec(link_creation, access)?);
        let dataset =
            filter::creating(creation, || parent.group().create_dataset(path, &spec, &link, &settings.access()))?;
        let mapped_by = mapped_by(&spec, creation)?;
        id::create(OpenDataset { location: parent.child(path, Object::clone(&dataset)), dataset, settings, mapped_by })
    })
}

/// Creates a dataset, with default properties for its link and its access.
#[api(H5E_DATASET, H5E_CANTINIT, "unable to create dataset")]
pub fn H5Dcreate1(location: hid_t, name: Text, datatype: hid_t, space: hid_t, creation: hid_t) -> Result<hid_t> {
    H5Dcreate2(location, name, datatype, space, H5P_DEFAULT, creation, H5P_DEFAULT)
}

/// Creates a dataset with no link to it.
#[api(H5E_DATASET, H5E_CANTCREATE, "unable to create dataset")]
pub fn H5Dcreate_anon(location: hid_t, datatype: hid_t, space: hid_t, creation: hid_t, access: hid_t) -> Result<hid_t> {
    let (parent, settings) = (location::get(location)?, plist::read::<DatasetSettings>(access)?);
    let spec = spec(&parent, datatype, space, creation)?;
    let dataset = filter::creating(creation, || parent.file().create_anonymous_dataset(&spec, &settings.access()))?;
    let mapped_by = mapped_by(&spec, creation)?;
    id::create(OpenDataset { location: parent.at(Object::clone(&dataset)), dataset, settings, mapped_by })
}

/// Opens a dataset.
#[api(H5E_DATASET, H5E_CANTOPENOBJ, "unable to open dataset", async = H5Dopen_async)]
pub fn H5Dopen2(location: hid_t, name: Text, access: hid_t) -> Result<hid_t> {
    open(location::find(location, name, access)?, access)
}

/// Opens a dataset, with default properties.
#[api(H5E_DATASET, H5E_CANTOPENOBJ, "unable to open dataset")]
pub fn H5Dopen1(location: hid_t, name: Text) -> Result<hid_t> {
    H5Dopen2(location, name, H5P_DEFAULT)
}

/// Closes a dataset.
#[api(H5E_DATASET, H5E_CANTDEC, "can't decrement count on dataset ID", async = H5Dclose_async)]
pub fn H5Dclose(dataset: hid_t) -> Result<()> {
    id::close::<OpenDataset>(dataset)
}

/// Gives the shape of a dataset.
#[api(async = H5Dget_space_async)]
pub fn H5Dget_space(dataset: hid_t) -> Result<hid_t> {
    let dataset = &get(dataset)?.dataset;
    dataset.follow_sources()?;
    dataspace::create_whole(|| dataset.dataspace())
}

/// Gives the type of a dataset's elements.
#[api(H5E_DATASET, H5E_CANTGET, "unable to get datatype")]
pub fn H5Dget_type(dataset: hid_t) -> Result<hid_t> {
    let OpenDataset { dataset, location, .. } = &*get(dataset)?;
    datatype::create(dataset.datatype(), dataset.named_type()?.map(|named| location.at(named.into())))
}

/// Gives what a dataset was created with.
#[api(H5E_DATASET, H5E_CANTGET, "unable to get dataset creation properties")]
pub fn H5Dget_create_plist(dataset: hid_t) -> Result<hid_t> {
    let OpenDataset { dataset, mapped_by, .. } = &*get(dataset)?;
    let mapped_shapes = mapped_by.as_ref().map_or_else(Vec::new, |list| list.mapped_shapes.clone());
    plist::dataset::wrap(Storage { creation: dataset.creation()?, mapped_shapes, own_shape: Some(dataset.dataspace()) })
}

/// Gives how a dataset is open.
#[api]
pub fn H5Dget_access_plist(dataset: hid_t) -> Result<hid_t> {
    let open = get(dataset)?;
    let chunk_cache = open.settings.chunk_cache.or(open.location.opening().settings.get::<FileAccess>().chunk_cache);
    let mut settings = DatasetSettings { chunk_cache, ..DatasetSettings::clone(&open.settings) };
    for prefix in [&mut settings.external_prefix, &mut settings.virtual_prefix].into_iter().flatten() {
        *prefix = pentad_engine::expand_origin(prefix, open.location.file().folder());
    }
    plist::create(Kind::DatasetAccess, Parts::default().with(settings))
}

/// Tells how much of a dataset has its space.
#[api(H5E_DATASET, H5E_CANTGET, "unable to get space status")]
pub fn H5Dget_space_status(dataset: hid_t, status: Out<H5D_space_status_t>) -> Result<()> {
    status.put(match get(dataset)?.dataset.allocated()? {
        Allocated::None => H5D_SPACE_STATUS_NOT_ALLOCATED,
        Allocated::Part => H5D_SPACE_STATUS_PART_ALLOCATED,
        Allocated::All => H5D_SPACE_STATUS_ALLOCATED,
    })
}

/// Gives the bytes that a dataset's elements take in the file.
#[api(H5E_DATASET, H5E_CANTGET, "unable to get storage size")]
pub fn H5Dget_storage_size(dataset: hid_t) -> Result<hsize_t> {
    Ok(get(dataset)?.dataset.storage_size()?)
}

/// Tells whether reads of a dataset are verified: it has checksums, and no other library has changed or copied it.
#[api]
pub fn pentad_is_verified(dataset: hid_t) -> Result<bool> {
    Ok(get(dataset)?.dataset.checksum_state() == pentad_engine::ChecksumState::Verified)
}

/// Tells where a contiguous dataset's elements start in the file.
#[api]
pub fn H5Dget_offset(dataset: hid_t) -> Result<haddr_t> {
    Ok(get(dataset)?.dataset.offset().unwrap_or(HADDR_UNDEF))
}

/// Changes the shape of a dataset.
#[api(H5E_DATASET, H5E_CANTSET, "unable to set dataset extent", async = H5Dset_extent_async)]
pub fn H5Dset_extent(dataset: hid_t, dims: In<hsize_t>) -> Result<()> {
    let dataset = &get(dataset)?.dataset;
    Ok(dataset.resize(dims.slice(dataset.max_dims().len())?)?)
}

/// Makes a dataset at least as large as a shape.
#[api(H5E_DATASET, H5E_CANTSET, "unable to extend dataset")]
pub fn H5Dextend(dataset: hid_t, dims: In<hsize_t>) -> Result<()> {
    let dataset = &get(dataset)?.dataset;
    let old = dataset.dims();
    Ok(dataset.resize(&old.iter().zip(dims.slice(old.len())?).map(|(old, new)| *old.max(new)).collect::<Dims>())?)
}

/// Commits the file that holds a dataset.
#[api(H5E_DATASET, H5E_CANTFLUSH, "unable to flush dataset")]
pub fn H5Dflush(dataset: hid_t) -> Result<()> {
    get(dataset).map(drop).and_then(|()| object::H5Oflush(dataset))
}

/// Shows a SWMR reader what the writer has flushed.
#[api(H5E_DATASET, H5E_CANTLOAD, "unable to refresh dataset")]
pub fn H5Drefresh(dataset: hid_t) -> Result<()> {
    Ok(get(dataset)?.dataset.refresh()?)
}

/// Fails: `pentad repack` makes a copy for older readers.
#[api(unsupported)]
pub fn H5Dformat_convert(_dataset: hid_t) -> Result<()> {
    Err(Error::unsupported("converting a dataset in place; `pentad repack` makes a copy in an older format"))
}

/// Fails: `H5Dchunk_iter` lists the chunks.
#[api(unsupported)]
pub fn H5Ddebug(_dataset: hid_t) -> Result<()> {
    Err(Error::unsupported("printing a dataset's index"))
}
