//! Making dataspaces, and their extents.

use pentad_array::Selection;
use pentad_format::{Bounds, Dataspace, Decoder, Dims, Encoder, Release, Widths};

use super::{Space, create, create_whole, get};
use crate::ffi::encoded;
use crate::plist;
use crate::prelude::*;

/// An encoded dataspace starts with the type of its header message, and a version.
const SIGNATURE: [u8; 2] = [1, 0];

#[inline]
fn simple<'a>(rank: c_int, dims: In<'a, hsize_t>, max_dims: In<'a, hsize_t>) -> Result<[&'a [u64]; 2]> {
    ensure!((0..=H5S_MAX_RANK).contains(&rank), "the rank {rank} is not between 0 and 32");
    let dims = dims.slice(rank as usize)?;
    let max = max_dims.optional(dims.len()).unwrap_or(dims);
    ensure!(!dims.contains(&H5S_UNLIMITED), "current dimension must have a specific size, not H5S_UNLIMITED");
    ensure!(dims.iter().zip(max).all(|(size, limit)| size <= limit), "maxdims is smaller than dims");
    Ok([dims, max])
}

/// Creates a scalar, null or simple dataspace.
#[api]
pub fn H5Screate(kind: H5S_class_t) -> Result<hid_t> {
    let extent = match kind {
        H5S_SCALAR => Dataspace::Scalar,
        H5S_SIMPLE => Dataspace::Simple { dims: Dims::new(), max: Dims::new() },
        H5S_NULL => Dataspace::Null,
        _ => return Err(Error::bad_value("invalid dataspace type")),
    };
    create_whole(|| extent)
}

/// Creates the dataspace of an array.
#[api]
pub fn H5Screate_simple(rank: c_int, dims: In<hsize_t>, max_dims: In<hsize_t>) -> Result<hid_t> {
    let [dims, max] = simple(rank, dims, max_dims)?;
    create_whole(|| Dataspace::growable(dims, max))
}

/// Copies a dataspace with its selection.
#[api]
pub fn H5Scopy(space: hid_t) -> Result<hid_t> {
    id::create(get(space)?.clone())
}

/// Closes a dataspace.
#[api]
pub fn H5Sclose(space: hid_t) -> Result<()> {
    id::close::<Space>(space)
}

/// Sets the size and the maximum size of each axis.
#[api]
pub fn H5Sset_extent_simple(space: hid_t, rank: c_int, dims: In<hsize_t>, max_dims: In<hsize_t>) -> Result<()> {
    let (mut space, [dims, max]) = (id::get_mut::<Space>(space)?, simple(rank, dims, max_dims)?);
    space.set_extent(Dataspace::growable(dims, max));
    Ok(())
}

/// Makes a dataspace null.
#[api]
pub fn H5Sset_extent_none(space: hid_t) -> Result<()> {
    id::get_mut::<Space>(space)?.set_extent(Dataspace::Null);
    Ok(())
}

/// Gives one dataspace the extent of another.
#[api]
pub fn H5Sextent_copy(destination: hid_t, source: hid_t) -> Result<()> {
    let extent = get(source)?.extent.clone();
    id::get_mut::<Space>(destination)?.set_extent(extent);
    Ok(())
}

/// Tells whether two dataspaces have the same size and maximum size.
#[api]
pub fn H5Sextent_equal(first: hid_t, second: hid_t) -> Result<bool> {
    Ok(get(first)?.extent == get(second)?.extent)
}

/// Tells whether a dataspace is simple or scalar.
#[api]
pub fn H5Sis_simple(space: hid_t) -> Result<bool> {
    Ok(get(space)?.extent != Dataspace::Null)
}

/// Tells whether a dataspace is scalar, simple or null.
#[api]
pub fn H5Sget_simple_extent_type(space: hid_t) -> Result<H5S_class_t> {
    Ok(match get(space)?.extent {
        Dataspace::Null => H5S_NULL,
        Dataspace::Scalar => H5S_SCALAR,
        Dataspace::Simple { .. } => H5S_SIMPLE,
    })
}

/// Gives the number of axes.
#[api]
pub fn H5Sget_simple_extent_ndims(space: hid_t) -> Result<c_int> {
    Ok(get(space)?.extent.rank() as c_int)
}

/// Gives the size and the maximum size of each axis, and returns their number.
#[api]
pub fn H5Sget_simple_extent_dims(space: hid_t, dims: Out<hsize_t>, max_dims: Out<hsize_t>) -> Result<c_int> {
    let extent = &get(space)?.extent;
    dims.set_all(extent.dims());
    max_dims.set_all(extent.max_dims());
    Ok(extent.rank() as c_int)
}

/// Gives the number of elements, selected or not.
#[api]
pub fn H5Sget_simple_extent_npoints(space: hid_t) -> Result<hssize_t> {
    Ok(match &get(space)?.extent {
        Dataspace::Simple { dims, .. } if dims.is_empty() => 0,
        extent => extent.element_count() as hssize_t,
    })
}

/// A dataspace as `H5Sencode2` writes it.
pub fn encode(extent: &Dataspace, selection: &Selection, bounds: Bounds) -> pentad_format::Result<Vec<u8>> {
    let (widths, mut message) = (Widths::default(), Vec::new());
    let oldest = Bounds { low: Release::Earliest, high: Release::LATEST };
    extent.encode(extent.version(oldest)?, &mut Encoder::new(&mut message, widths))?;
    let mut bytes = SIGNATURE.to_vec();
    let out = &mut Encoder::new(&mut bytes, widths);
    out.u8(widths.length as u8);
    out.u32(message.len() as u32);
    out.bytes(&message);
    selection.encode(bounds, out).map(|()| bytes)
}

/// The reverse of [`encode`].
pub fn decode(input: &mut Decoder) -> pentad_format::Result<(Dataspace, Selection)> {
    input.signature(&SIGNATURE)?;
    let (length, size) = (input.u8()?.into(), input.u32()?);
    input.require(matches!(length, 2 | 4 | 8), "its width of lengths is unknown")?;
    let widths = Widths { length, ..Widths::default() };
    let extent = Dataspace::decode(&mut Decoder::new("dataspace message", input.bytes(size as usize)?, widths))?;
    let selection = Selection::decode(input)?;
    input.require(selection.rank().is_none_or(|rank| rank == extent.rank()), "its selection has another rank")?;
    Ok((extent, selection))
}

/// Writes a dataspace and its selection as bytes, in a form that the version bounds of `file_access` allow.
#[api(H5E_DATASPACE, H5E_CANTENCODE, "can't encode dataspace")]
pub fn H5Sencode2(space: hid_t, buffer: Out<c_void>, size: Out<usize>, file_access: hid_t) -> Result<()> {
    let space = get(space)?;
    encoded::give(&encode(&space.extent, &space.selection, plist::bounds(file_access)?)?, buffer, size)
}

/// Writes a dataspace and its selection as bytes.
#[api(H5E_DATASPACE, H5E_CANTENCODE, "can't encode dataspace")]
pub fn H5Sencode1(space: hid_t, buffer: Out<c_void>, size: Out<usize>) -> Result<()> {
    H5Sencode2(space, buffer, size, H5P_DEFAULT)
}

/// Makes a dataspace from the bytes that `H5Sencode2` wrote.
#[api(H5E_DATASPACE, H5E_CANTDECODE, "can't decode object")]
pub fn H5Sdecode(buffer: In<c_void>) -> Result<hid_t> {
    let (extent, selection) = encoded::take_unsized(buffer, |bytes| {
        decode(&mut Decoder::new("encoded dataspace", bytes, Widths::default()))
    })?;
    create(extent, selection)
}
