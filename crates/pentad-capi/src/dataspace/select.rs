//! Making selections.

use pentad_array::{Selection, SetOp};
use pentad_format::Dataspace;

use super::{Space, create, get};
use crate::prelude::*;

#[cold]
fn invalid_operation() -> Error {
    Error::new(&H5E_ARGS, &H5E_UNSUPPORTED, "invalid selection operation")
}

fn set_operation(operation: H5S_seloper_t) -> Result<SetOp> {
    Ok(match operation {
        H5S_SELECT_OR => SetOp::Union,
        H5S_SELECT_AND => SetOp::Intersection,
        H5S_SELECT_XOR => SetOp::SymmetricDifference,
        H5S_SELECT_NOTB => SetOp::Difference,
        H5S_SELECT_NOTA => SetOp::ReverseDifference,
        _ => return Err(invalid_operation()),
    })
}

impl Space {
    /// The number of axes, for a kind of selection that needs some.
    #[inline]
    fn array_rank(&self, kind: &str) -> Result<usize> {
        match &self.extent {
            Dataspace::Simple { dims, .. } => Ok(dims.len()),
            Dataspace::Scalar => Err(Error::bad_type(format!("{kind} doesn't support H5S_SCALAR space"))),
            Dataspace::Null => Err(Error::bad_type(format!("{kind} doesn't support H5S_NULL space"))),
        }
    }

    #[inline]
    fn select_hyperslab(&mut self, operation: H5S_seloper_t, axes: [In<hsize_t>; 4]) -> Result<()> {
        let (rank, [start, stride, count, block]) = (self.array_rank("hyperslab")?, axes);
        let (stride, block) = (stride.optional(rank).unwrap_or(&[]), block.optional(rank).unwrap_or(&[]));
        let (start, count) = (start.slice(rank)?, count.slice(rank)?);
        if operation == H5S_SELECT_SET {
            return Ok(self.selection.set_hyperslab(start, stride, count, block)?);
        }
        self.combine(operation, &Selection::hyperslab(start, stride, count, block)?)
    }

    fn combine(&mut self, operation: H5S_seloper_t, other: &Selection) -> Result<()> {
        let operation = set_operation(operation)?;
        match self.selection {
            Selection::Points(_) => Err(invalid_operation()),
            Selection::All if operation == SetOp::Union => Ok(()),
            _ => Ok(self.selection.combine(operation, other, self.extent.dims())?),
        }
    }

    fn combine_with(&mut self, operation: H5S_seloper_t, other: &Space) -> Result<()> {
        ensure!(self.extent.rank() == other.extent.rank(), "dataspaces not same rank");
        let are_blocks = |space: &Space| matches!(space.selection, Selection::Slab(_) | Selection::Irregular(_));
        ensure!(are_blocks(self) && are_blocks(other), "dataspaces don't have hyperslab selections");
        self.combine(operation, &other.selection)
    }
}

/// Selects every element.
#[api]
pub fn H5Sselect_all(space: hid_t) -> Result<()> {
    id::get_mut::<Space>(space)?.selection = Selection::All;
    Ok(())
}

/// Selects no element.
#[api]
pub fn H5Sselect_none(space: hid_t) -> Result<()> {
    id::get_mut::<Space>(space)?.selection = Selection::None;
    Ok(())
}

/// Selects evenly spaced blocks, or combines them with the present selection.
#[api(H5E_DATASPACE, H5E_CANTINIT, "unable to set hyperslab selection")]
pub fn H5Sselect_hyperslab(
    space: hid_t,
    operation: H5S_seloper_t,
    start: In<hsize_t>,
    stride: In<hsize_t>,
    count: In<hsize_t>,
    block: In<hsize_t>,
) -> Result<()> {
    id::get_mut::<Space>(space)?.select_hyperslab(operation, [start, stride, count, block])
}

/// Like `H5Sselect_hyperslab`, on a copy of the dataspace.
#[api(H5E_DATASPACE, H5E_CANTINIT, "unable to set hyperslab selection")]
pub fn H5Scombine_hyperslab(
    space: hid_t,
    operation: H5S_seloper_t,
    start: In<hsize_t>,
    stride: In<hsize_t>,
    count: In<hsize_t>,
    block: In<hsize_t>,
) -> Result<hid_t> {
    let mut space = get(space)?.clone();
    space.select_hyperslab(operation, [start, stride, count, block])?;
    id::create(space)
}

/// Combines the hyperslabs of the second dataspace into those of the first.
#[api(H5E_DATASPACE, H5E_CANTINIT, "unable to modify hyperslab selection")]
pub fn H5Smodify_select(first: hid_t, operation: H5S_seloper_t, second: hid_t) -> Result<()> {
    let second = get(second)?.clone();
    id::get_mut::<Space>(first)?.combine_with(operation, &second)
}

/// Like `H5Smodify_select`, on a copy of the first dataspace.
#[api(H5E_DATASPACE, H5E_CANTINIT, "unable to create hyperslab selection")]
pub fn H5Scombine_select(first: hid_t, operation: H5S_seloper_t, second: hid_t) -> Result<hid_t> {
    let mut space = get(first)?.clone();
    space.combine_with(operation, &*get(second)?)?;
    id::create(space)
}

/// Selects single elements, or adds them before or after those that are selected.
#[api(H5E_DATASPACE, H5E_CANTDELETE, "can't select elements")]
pub fn H5Sselect_elements(
    space: hid_t,
    operation: H5S_seloper_t,
    count: usize,
    coordinates: In<hsize_t>,
) -> Result<()> {
    let space = &mut *id::get_mut::<Space>(space)?;
    let rank = space.array_rank("point")?;
    ensure!(count > 0, "elements not specified");
    let coordinates = coordinates.slice(count.saturating_mul(rank))?;
    match (operation, &mut space.selection) {
        (H5S_SELECT_APPEND, Selection::Points(points)) => points.append(coordinates)?,
        (H5S_SELECT_PREPEND, Selection::Points(points)) => points.prepend(coordinates)?,
        (H5S_SELECT_SET | H5S_SELECT_APPEND | H5S_SELECT_PREPEND, old) => {
            let mut copy = pentad_array::pages::roomy_vec(coordinates.len()).unwrap_or_default();
            copy.extend_from_slice(coordinates);
            *old = Selection::points(rank, copy)?;
        }
        _ => return Err(invalid_operation()),
    }
    Ok(())
}

/// Gives one dataspace the selection of another.
#[api]
pub fn H5Sselect_copy(destination: hid_t, source: hid_t) -> Result<()> {
    let Space { selection, offset, .. } = get(source)?.clone();
    let space = &mut *id::get_mut::<Space>(destination)?;
    let rank = space.extent.rank();
    ensure!(selection.rank().is_none_or(|given| given == rank), "dataspaces not same rank");
    (space.selection, space.offset) = (selection, offset.filter(|offset| offset.len() == rank));
    Ok(())
}

/// Sets an offset by which the selection is moved whenever it is used. Null means none.
#[api]
pub fn H5Soffset_simple(space: hid_t, offset: In<hssize_t>) -> Result<()> {
    let space = &mut *id::get_mut::<Space>(space)?;
    let rank = space.array_rank("an offset")?;
    space.offset = offset.optional(rank).filter(|offset| offset.iter().any(|&by| by != 0)).map(Box::from);
    Ok(())
}

/// Moves the selection back by `offset`.
#[api(H5E_DATASPACE, H5E_CANTSET, "can't adjust selection")]
pub fn H5Sselect_adjust(space: hid_t, offset: In<hssize_t>) -> Result<()> {
    let space = &mut *id::get_mut::<Space>(space)?;
    let forward: Vec<_> = offset.slice(space.extent.rank())?.iter().map(|by| by.saturating_neg()).collect();
    space.selection = space.selection.shifted(&forward)?;
    Ok(())
}

/// Pairs the selections of `source` and `destination`, and selects the partners of the elements that `window` has too.
#[api(H5E_DATASPACE, H5E_CANTCLIP, "can't project dataspace intersection")]
pub fn H5Sselect_project_intersection(source: hid_t, destination: hid_t, window: hid_t) -> Result<hid_t> {
    let (source, destination, window) = (get(source)?, get(destination)?, get(window)?);
    ensure!(source.count() == destination.count(), "the source and the destination differ in their number of elements");
    ensure!(source.extent.rank() == window.extent.rank(), "the source and the window differ in rank");
    let projected =
        source.selection.project(source.dims(), &window.selection, &destination.selection, destination.dims())?;
    create(destination.extent.clone(), projected)
}
