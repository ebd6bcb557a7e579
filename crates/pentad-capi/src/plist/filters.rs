//! The filter pipeline of a dataset's or a group's creation list.

use pentad_filters::spec::{self, Scale, SzipCoding};
use pentad_format::pipeline::{FilterSpec, MAX_FILTERS, Parameters};

use super::object::ObjectCreation;
use super::{Kind, edit, read, view};
use crate::filter::abilities_of;
use crate::prelude::*;

fn append(list: hid_t, filter: FilterSpec) -> Result<()> {
    edit(list, |it: &mut ObjectCreation| {
        ensure!(it.pipeline.filters.len() < MAX_FILTERS, "too many filters in pipeline");
        it.pipeline.filters.push(filter);
        Ok(())
    })?
}

/// Appends a filter that only datasets can have.
fn append_for_dataset(list: hid_t, filter: FilterSpec) -> Result<()> {
    view(list, Kind::DatasetCreate, |_| ())?;
    append(list, filter)
}

fn step(filter: H5Z_filter_t, flags: c_uint, parameters: &[c_uint]) -> Result<FilterSpec> {
    ensure!((0..=H5Z_FILTER_MAX).contains(&filter), "invalid filter identifier");
    ensure!(flags & !H5Z_FLAG_DEFMASK == 0, "invalid flags");
    Ok(FilterSpec::new(filter as u16, flags & H5Z_FLAG_OPTIONAL != 0, parameters))
}

fn position(filters: &[FilterSpec], id: H5Z_filter_t) -> Result<usize> {
    let found = filters.iter().position(|filter| H5Z_filter_t::from(filter.id) == id);
    found.ok_or_else(|| Error::new(&H5E_PLINE, &H5E_NOTFOUND, "filter not in pipeline"))
}

/// Appends a filter.
#[api]
pub fn H5Pset_filter(
    list: hid_t,
    filter: H5Z_filter_t,
    flags: c_uint,
    count: usize,
    parameters: In<c_uint>,
) -> Result<()> {
    append(list, step(filter, flags, parameters.slice(count)?)?)
}

/// Changes the flags and parameters of a filter.
#[api(H5E_PLINE, H5E_CANTINIT, "can't modify filter")]
pub fn H5Pmodify_filter(
    list: hid_t,
    filter: H5Z_filter_t,
    flags: c_uint,
    count: usize,
    parameters: In<c_uint>,
) -> Result<()> {
    let new = step(filter, flags, parameters.slice(count)?)?;
    edit(list, |ObjectCreation { pipeline, .. }| {
        let at = position(&pipeline.filters, filter)?;
        (pipeline.filters[at].optional, pipeline.filters[at].parameters) = (new.optional, new.parameters);
        Ok(())
    })?
}

/// Removes a filter, or all of them.
#[api(H5E_PLIST, H5E_CANTDELETE, "can't delete filter")]
pub fn H5Premove_filter(list: hid_t, filter: H5Z_filter_t) -> Result<()> {
    edit(list, |ObjectCreation { pipeline, .. }| {
        if filter == H5Z_FILTER_ALL || pipeline.is_empty() {
            pipeline.filters.clear();
        } else {
            pipeline.filters.remove(position(&pipeline.filters, filter)?);
        }
        Ok(())
    })?
}

/// Appends deflate compression.
#[api]
pub fn H5Pset_deflate(list: hid_t, level: c_uint) -> Result<()> {
    ensure!(level <= 9, "invalid deflate level");
    append(list, spec::deflate(level))
}

/// Appends the Fletcher32 checksum.
#[api]
pub fn H5Pset_fletcher32(list: hid_t) -> Result<()> {
    append(list, spec::fletcher32())
}

/// Appends byte shuffling.
#[api]
pub fn H5Pset_shuffle(list: hid_t) -> Result<()> {
    append_for_dataset(list, spec::shuffle())
}

/// Appends the n-bit filter.
#[api]
pub fn H5Pset_nbit(list: hid_t) -> Result<()> {
    append_for_dataset(list, spec::nbit())
}

/// Appends the scale-offset filter.
#[api]
pub fn H5Pset_scaleoffset(list: hid_t, scale_type: H5Z_SO_scale_type_t, factor: c_int) -> Result<()> {
    ensure!(factor >= 0, "scale factor must be >= 0");
    ensure!((H5Z_SO_FLOAT_DSCALE..=H5Z_SO_INT).contains(&scale_type), "invalid scale type");
    let parameters = Parameters::from_slice(&[scale_type as u32, factor as u32]);
    append_for_dataset(list, FilterSpec { parameters, ..spec::scale_offset(Scale::Integer(0)) })
}

/// Appends szip compression.
#[api]
pub fn H5Pset_szip(list: hid_t, options: c_uint, pixels_per_block: c_uint) -> Result<()> {
    ensure!(pixels_per_block.is_multiple_of(2), "pixels_per_block is not even");
    ensure!(pixels_per_block <= H5_SZIP_MAX_PIXELS_PER_BLOCK, "pixels_per_block is too large");
    let coding = if options & H5_SZIP_NN_OPTION_MASK == 0 { SzipCoding::Entropy } else { SzipCoding::NearestNeighbor };
    append_for_dataset(list, spec::szip(coding, pixels_per_block))
}

/// Counts the filters.
#[api]
pub fn H5Pget_nfilters(list: hid_t) -> Result<c_int> {
    Ok(read::<ObjectCreation>(list)?.pipeline.filters.len() as c_int)
}

/// Tells whether every filter is available.
#[api]
pub fn H5Pall_filters_avail(list: hid_t) -> Result<bool> {
    Ok(read::<ObjectCreation>(list)?.pipeline.filters.iter().all(|it| pentad_filters::lookup(it.id).is_some()))
}

/// Describes the filter at a position.
#[api]
pub fn H5Pget_filter2(
    list: hid_t,
    index: c_uint,
    flags: Out<c_uint>,
    count: Out<usize>,
    parameters: Out<c_uint>,
    name_size: usize,
    name: Out<c_char>,
    abilities: Out<c_uint>,
) -> Result<H5Z_filter_t> {
    let room = count.get().unwrap_or(0);
    ensure!(room <= 256, "probable uninitialized *cd_nelmts argument");
    ensure!(room == 0 || !parameters.is_null(), "client data values not supplied");
    let creation = read::<ObjectCreation>(list)?;
    let filter = creation.pipeline.filters.get(index as usize);
    let filter = filter.ok_or_else(|| Error::bad_value("filter number is invalid"))?;
    flags.set(filter.optional.into());
    parameters.set_all(&filter.parameters[..filter.parameters.len().min(room)]);
    count.set(filter.parameters.len());
    let known = (!name.is_null() || !abilities.is_null()).then(|| pentad_filters::registered(filter.id)).flatten();
    match &known {
        Some(known) if filter.name.is_empty() => name.text(name_size, known.name().as_bytes()),
        _ => name.text(name_size, &filter.name),
    };
    abilities.set(known.map_or(0, |known| abilities_of(&*known)));
    Ok(filter.id.into())
}

/// Describes the filter at a position, but for its abilities.
#[api]
pub fn H5Pget_filter1(
    list: hid_t,
    index: c_uint,
    flags: Out<c_uint>,
    count: Out<usize>,
    parameters: Out<c_uint>,
    name_size: usize,
    name: Out<c_char>,
) -> Result<H5Z_filter_t> {
    H5Pget_filter2(list, index, flags, count, parameters, name_size, name, Out::NULL)
}

/// Describes the filter with an id.
#[api(H5E_PLIST, H5E_CANTGET, "can't get filter info")]
pub fn H5Pget_filter_by_id2(
    list: hid_t,
    filter: H5Z_filter_t,
    flags: Out<c_uint>,
    count: Out<usize>,
    parameters: Out<c_uint>,
    name_size: usize,
    name: Out<c_char>,
    abilities: Out<c_uint>,
) -> Result<()> {
    let index = position(&read::<ObjectCreation>(list)?.pipeline.filters, filter)? as c_uint;
    H5Pget_filter2(list, index, flags, count, parameters, name_size, name, abilities).map(drop)
}

/// Describes the filter with an id, but for its abilities.
#[api(H5E_PLIST, H5E_CANTGET, "can't get filter info")]
pub fn H5Pget_filter_by_id1(
    list: hid_t,
    filter: H5Z_filter_t,
    flags: Out<c_uint>,
    count: Out<usize>,
    parameters: Out<c_uint>,
    name_size: usize,
    name: Out<c_char>,
) -> Result<()> {
    H5Pget_filter_by_id2(list, filter, flags, count, parameters, name_size, name, Out::NULL)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plist::{Parts, create};

    #[test]
    fn a_filter_that_only_decodes_says_so() -> Result<()> {
        extern "C" fn keep(
            _: c_uint,
            _: usize,
            _: *const c_uint,
            size: usize,
            _: *mut usize,
            _: *mut *mut c_void,
        ) -> usize {
            size
        }
        crate::library::start();
        let class = H5Z_class2_t {
            version: H5Z_CLASS_T_VERS,
            id: 300,
            decoder_present: 1,
            filter: Some(keep),
            ..Zeroable::zeroed()
        };
        crate::filter::H5Zregister(In::from(&[class][..]).untyped())?;
        let (list, mut abilities) = (create(Kind::DatasetCreate, Parts::default())?, 0);
        H5Pset_filter(list, class.id, H5Z_FLAG_OPTIONAL, 0, In::NULL)?;
        H5Pget_filter2(list, 0, Out::NULL, Out::NULL, Out::NULL, 0, Out::NULL, Out::from(&mut abilities))?;
        assert_eq!(abilities, H5Z_FILTER_CONFIG_DECODE_ENABLED);
        Ok(())
    }
}
