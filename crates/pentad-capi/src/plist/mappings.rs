//! The mappings in a virtual dataset's creation list.

use std::sync::Arc;

use pentad_array::Selection;
use pentad_engine::LayoutSpec;
use pentad_format::mapping::Mapping;
use pentad_format::{Dataspace, Dims};

use super::dataset::Storage;
use super::{edit, read};
use crate::dataspace;
use crate::prelude::*;

impl Storage {
    fn mappings(&self) -> Result<&[Mapping<Selection>]> {
        let LayoutSpec::Virtual(mappings) = &self.creation.layout else {
            return Err(Error::bad_value("not a virtual storage layout"));
        };
        Ok(mappings)
    }

    fn mapping(&self, index: usize) -> Result<&Mapping<Selection>> {
        self.mappings()?.get(index).ok_or_else(|| Error::bad_range("invalid index (out of range)"))
    }

    /// The shapes of the two sides of a mapping. A file records neither, so they may have to be inferred.
    pub fn shapes(&self, index: usize) -> Result<(Dataspace, Dataspace)> {
        let (mapping, inherited) = (self.mapping(index)?, self.mappings()?.len() - self.mapped_shapes.len());
        Ok(match index.checked_sub(inherited) {
            Some(added) => self.mapped_shapes[added].clone(),
            None => (self.own_shape.clone().unwrap_or_else(|| enclosing(&mapping.target)), enclosing(&mapping.source)),
        })
    }

    pub fn add_mapping(&mut self, mapping: Mapping<Selection>, shapes: (Dataspace, Dataspace)) {
        match &mut self.creation.layout {
            LayoutSpec::Virtual(mappings) => Arc::make_mut(mappings).push(mapping),
            other => *other = LayoutSpec::Virtual(Arc::new(vec![mapping])),
        }
        self.mapped_shapes.push(shapes);
    }
}

/// The smallest shape that holds `selection`. As in libhdf5, it is all zeros if the selection has no end.
fn enclosing(selection: &Selection) -> Dataspace {
    let dims: Dims = match selection.rank() {
        Some(rank) if selection.unlimited_axis().is_some() => Dims::from_elem(0, rank),
        _ => selection.bounds(&[]).iter().flat_map(|region| region.iter().map(|range| range.end)).collect(),
    };
    Dataspace::growable(&dims, &dims)
}

fn side(space: hid_t) -> Result<(Dataspace, Selection)> {
    let space = dataspace::get(space)?;
    let selection = space.selection()?.into_owned();
    Ok((space.extent().clone(), selection))
}

/// Makes a selection of a virtual dataset show a selection of another dataset.
#[api]
pub fn H5Pset_virtual(list: hid_t, virtual_space: hid_t, file: Text, dataset: Text, source_space: hid_t) -> Result<()> {
    let ((own_shape, target), (source_shape, source)) = (side(virtual_space)?, side(source_space)?);
    if target.unlimited_axis().is_none() {
        let is_even = target.count(own_shape.dims()) == source.count(source_shape.dims());
        ensure!(is_even, "virtual and source space selections have different numbers of elements");
    }
    let mapping = Mapping { file: file.bytes()?.into(), dataset: dataset.bytes()?.into(), source, target };
    pentad_engine::check_mapping(&mapping, own_shape.dims())?;
    edit(list, |it: &mut Storage| it.add_mapping(mapping, (own_shape, source_shape)))
}

/// Counts the mappings of a virtual dataset.
#[api]
pub fn H5Pget_virtual_count(list: hid_t, count: Out<usize>) -> Result<()> {
    read::<Storage>(list)?.mappings().map(|mappings| count.set(mappings.len()))
}

/// Gives the name of a mapping's source file.
#[api]
pub fn H5Pget_virtual_filename(list: hid_t, index: usize, name: Out<c_char>, size: usize) -> Result<isize> {
    Ok(name.text(size, &read::<Storage>(list)?.mapping(index)?.file))
}

/// Gives the path of a mapping's source dataset.
#[api]
pub fn H5Pget_virtual_dsetname(list: hid_t, index: usize, name: Out<c_char>, size: usize) -> Result<isize> {
    Ok(name.text(size, &read::<Storage>(list)?.mapping(index)?.dataset))
}

/// Gives a mapping's selection in the virtual dataset.
#[api]
pub fn H5Pget_virtual_vspace(list: hid_t, index: usize) -> Result<hid_t> {
    let storage = read::<Storage>(list)?;
    dataspace::create(storage.shapes(index)?.0, storage.mapping(index)?.target.clone())
}

/// Gives a mapping's selection in its source.
#[api]
pub fn H5Pget_virtual_srcspace(list: hid_t, index: usize) -> Result<hid_t> {
    let storage = read::<Storage>(list)?;
    dataspace::create(storage.shapes(index)?.1, storage.mapping(index)?.source.clone())
}
