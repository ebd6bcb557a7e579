//! Datasets, checked against libhdf5.

mod cache;
mod checksums;
mod chunks;
mod copy;
mod external;
mod mapped;
mod model;
mod scales;
mod values;

use std::path::Path;

use pentad_array::{Memory, MemoryMut, Selection};
use pentad_engine::{
    Access, Creation, Dataset, DatasetAccess, DatasetCreation, DatasetSpec, Element, File, FillSpec, IfExists,
    LayoutSpec, LinkSpec, Result,
};
use pentad_filters::FilterSpec;
use pentad_format::{Bounds, Dataspace, Datatype, Release};

use crate::fails;

const INT: Datatype = Datatype::I32;

fn writable(low: Release) -> Access {
    let mut access = Access { bounds: Bounds { low, high: Release::LATEST }, ..Access::writable() };
    access.store.sync = false;
    access
}

fn create(path: &Path, low: Release) -> File {
    File::create(path, IfExists::Truncate, &Creation::default(), &writable(low)).unwrap()
}

fn modify(path: &Path) -> File {
    File::open(path, &writable(Release::Earliest)).unwrap()
}

fn chunked(chunk: &[u64], filters: &[FilterSpec]) -> DatasetCreation {
    let pipeline = filters.iter().cloned().collect();
    DatasetCreation { layout: LayoutSpec::Chunked(chunk.into()), pipeline, ..DatasetCreation::default() }
}

fn filled(value: i32) -> FillSpec {
    FillSpec::Value(Element::new(Memory::flat(&INT, &value.to_ne_bytes())).unwrap())
}

fn make(file: &File, name: &str, datatype: &Datatype, space: Dataspace, creation: DatasetCreation) -> Result<Dataset> {
    let spec = DatasetSpec { datatype: datatype.clone().into(), dataspace: space, creation };
    file.root()?.create_dataset(name.as_bytes(), &spec, &LinkSpec::default(), &DatasetAccess::DEFAULT)
}

fn open(file: &File, name: &str, chunk_cache: Option<usize>) -> Dataset {
    let access = DatasetAccess { chunk_cache, ..DatasetAccess::DEFAULT };
    file.root().unwrap().open(name.as_bytes()).unwrap().into_dataset(&access).unwrap()
}

fn put(dataset: &Dataset, selection: &Selection, values: &[i32]) -> Result<()> {
    dataset.write(selection, Memory::flat(&INT, bytemuck::cast_slice(values)))
}

fn get(dataset: &Dataset, selection: &Selection) -> Result<Vec<i32>> {
    let mut values = vec![-77; selection.count(&dataset.dims()) as usize];
    dataset.read(selection, MemoryMut::flat(&INT, bytemuck::cast_slice_mut(&mut values))).map(|()| values)
}

/// Runs a script that has `path`.
#[track_caller]
fn python(script: &str, path: &Path) -> String {
    pentad_testkit::h5py("import hdf5plugin; path = args[1]; exec(textwrap.dedent(args[0]))", &[&script, &path])
}

/// Closes a file that must be sound, and must have lost no space.
#[track_caller]
fn close_clean(file: File) {
    let report = file.check().unwrap();
    assert!(report.is_sound() && report.leaks.is_empty(), "{report:?}");
    file.close().unwrap();
}
