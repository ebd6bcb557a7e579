//! Questions about selections.

use std::ops::ControlFlow;

use pentad_array::{Points, Region, Selection};

use super::{Space, get};
use crate::prelude::*;

impl Space {
    fn kind(&self) -> H5S_sel_type {
        match self.selection {
            Selection::All => H5S_SEL_ALL,
            Selection::Points(_) => H5S_SEL_POINTS,
            Selection::Slab(_) => H5S_SEL_HYPERSLABS,
            Selection::Irregular(_) if self.count() > 0 => H5S_SEL_HYPERSLABS,
            _ => H5S_SEL_NONE,
        }
    }

    fn hyperslabs(&self) -> Result<&Selection> {
        if self.kind() == H5S_SEL_HYPERSLABS {
            Ok(&self.selection)
        } else {
            Err(Error::bad_type("not a hyperslab selection"))
        }
    }

    fn blocks(&self) -> Result<&Selection> {
        if self.selection.unlimited_axis().is_some() {
            return Err(Error::new(&H5E_DATASPACE, &H5E_UNSUPPORTED, "an unlimited selection's blocks have no end"));
        }
        self.hyperslabs()
    }

    fn points(&self) -> Result<&Points> {
        if let Selection::Points(points) = &self.selection {
            Ok(points)
        } else {
            Err(Error::bad_type("not a point selection"))
        }
    }
}

/// Tells which kind of selection a dataspace has.
#[api]
pub fn H5Sget_select_type(space: hid_t) -> Result<H5S_sel_type> {
    Ok(get(space)?.kind())
}

/// Gives the number of selected elements.
#[api]
pub fn H5Sget_select_npoints(space: hid_t) -> Result<hssize_t> {
    Ok(get(space)?.count() as hssize_t)
}

/// Tells whether the selection, moved by its offset, lies within the extent.
#[api]
pub fn H5Sselect_valid(space: hid_t) -> Result<bool> {
    Ok(get(space)?.valid_selection().is_ok())
}

/// Gives the first and last corners of the box around the selection.
#[api(H5E_DATASPACE, H5E_CANTGET, "can't get selection bounds")]
pub fn H5Sget_select_bounds(space: hid_t, start: Out<hsize_t>, end: Out<hsize_t>) -> Result<()> {
    let space = get(space)?;
    let (selection, rank) = (space.selection()?, space.extent.rank());
    let bounds = match space.selection {
        Selection::All => Some(space.dims().iter().map(|&size| 0..size).collect()),
        _ => selection.bounds(space.dims()),
    };
    let bounds: Region = bounds.ok_or_else(|| Error::new(&H5E_DATASPACE, &H5E_BADSELECT, "nothing is selected"))?;
    for ((start, end), range) in start.slice(rank)?.iter_mut().zip(end.slice(rank)?).zip(bounds) {
        (*start, *end) = (range.start, if range.end == H5S_UNLIMITED { range.end } else { range.end.wrapping_sub(1) });
    }
    Ok(())
}

/// Gives the number of selected points.
#[api]
pub fn H5Sget_select_elem_npoints(space: hid_t) -> Result<hssize_t> {
    Ok(get(space)?.points()?.len() as hssize_t)
}

/// Gives the coordinates of `count` selected points, from the `first` on.
#[api]
pub fn H5Sget_select_elem_pointlist(space: hid_t, first: hsize_t, count: hsize_t, buffer: Out<hsize_t>) -> Result<()> {
    let space = get(space)?;
    let points = space.points()?;
    let index = |point: u64| (point as usize).min(points.len()) * points.rank();
    let coordinates = &points.coords()[index(first)..index(first.saturating_add(count))];
    buffer.slice(coordinates.len())?.copy_from_slice(coordinates);
    Ok(())
}

/// Gives the number of selected blocks.
#[api]
pub fn H5Sget_select_hyper_nblocks(space: hid_t) -> Result<hssize_t> {
    Ok(get(space)?.blocks()?.block_count() as hssize_t)
}

/// Gives the first and last corners of `count` selected blocks, from the `first` on.
#[api]
pub fn H5Sget_select_hyper_blocklist(space: hid_t, first: hsize_t, count: hsize_t, buffer: Out<hsize_t>) -> Result<()> {
    let space = get(space)?;
    let (selection, rank) = (space.blocks()?, space.extent.rank());
    let count = count.min(selection.block_count().saturating_sub(first)) as usize;
    let mut entries = buffer.slice(count.saturating_mul(2 * rank))?.chunks_exact_mut(2 * rank);
    selection.for_each_block(first, &mut |block| {
        let Some(entry) = entries.next() else { return ControlFlow::Break(()) };
        for (axis, range) in block.iter().enumerate() {
            (entry[axis], entry[rank + axis]) = (range.start, range.end - 1);
        }
        ControlFlow::Continue(())
    });
    Ok(())
}

/// Tells whether the selected blocks are alike and evenly spaced.
#[api]
pub fn H5Sis_regular_hyperslab(space: hid_t) -> Result<bool> {
    Ok(get(space)?.hyperslabs()?.as_regular().is_some())
}

/// Gives the arguments with which `H5Sselect_hyperslab` would make the selection.
#[api]
pub fn H5Sget_regular_hyperslab(
    space: hid_t,
    start: Out<hsize_t>,
    stride: Out<hsize_t>,
    count: Out<hsize_t>,
    block: Out<hsize_t>,
) -> Result<()> {
    let slab = get(space)?.hyperslabs()?.as_regular();
    let slab = slab.ok_or_else(|| Error::bad_type("not a regular hyperslab selection"))?;
    for (field, out) in [start, stride, count, block].into_iter().enumerate() {
        let values = slab.slices().iter().map(|axis| [axis.start, axis.stride, axis.count, axis.block][field]);
        out.set_all(&values.collect::<pentad_format::Dims>());
    }
    Ok(())
}

/// Tells whether two selections have the same shape.
#[api(H5E_DATASPACE, H5E_CANTCOMPARE, "can't compare selections")]
pub fn H5Sselect_shape_same(first: hid_t, second: hid_t) -> Result<bool> {
    let (first, second) = (get(first)?, get(second)?);
    Ok(first.selection.has_same_shape(first.dims(), &second.selection, second.dims())?)
}

/// Tells whether any selected element lies in the box from `start` to `end`, both included.
#[api]
pub fn H5Sselect_intersect_block(space: hid_t, start: In<hsize_t>, end: In<hsize_t>) -> Result<bool> {
    let space = get(space)?;
    let corners = start.slice(space.extent.rank())?.iter().zip(end.slice(space.extent.rank())?);
    let block: Region = corners.map(|(&start, end)| start..end.saturating_add(1)).collect();
    ensure!(block.iter().all(|range| !range.is_empty()), "the block starts after its end");
    Ok(space.selection()?.intersects(&block))
}
