//! Makes a model's changes to a real file.

use std::collections::BTreeMap;

use pentad::{Dataset, Extent, File, Result};

use super::model::{Edit, Storage, Table};

/// An open file, whose datasets stay open so that their caches take part.
pub struct Editor {
    /// The file.
    pub file: File,
    datasets: BTreeMap<String, Dataset>,
}

/// Strings of many lengths.
fn texts(values: &[i32]) -> Vec<String> {
    values.iter().map(|value| format!("{value:>0$}", value.rem_euclid(60) as usize)).collect()
}

impl Editor {
    /// Edits `file`.
    pub fn new(file: File) -> Self {
        Self { file, datasets: BTreeMap::new() }
    }

    /// Closes the file.
    pub fn close(self) -> Result<()> {
        drop(self.datasets);
        self.file.close()
    }

    fn dataset(&mut self, path: &str) -> Result<&Dataset> {
        if !self.datasets.contains_key(path) {
            self.datasets.insert(path.to_owned(), self.file.dataset(path)?);
        }
        Ok(&self.datasets[path])
    }

    fn create(&self, path: &str, table: &Table, storage: Storage) -> Result<Dataset> {
        let builder = match table.fill {
            _ if table.is_text => self.file.new_dataset::<String>(),
            0 => self.file.new_dataset::<i32>(),
            fill => self.file.new_dataset::<i32>().fill_value(fill),
        };
        let dims = [table.rows(), table.columns];
        let builder = match storage {
            Storage::Contiguous => builder.shape(dims),
            Storage::Compact => builder.shape(dims).compact(),
            Storage::Chunked { shape, unlimited, deflated } => {
                let axis = |axis: usize| if axis < unlimited { Extent::from(dims[axis]..) } else { dims[axis].into() };
                let builder = builder.shape([axis(0), axis(1)]).chunk(shape);
                if deflated { builder.deflate(1) } else { builder }
            }
        };
        // About half the tables have checksums.
        builder.checksums(table.columns.is_multiple_of(2)).create(path)
    }

    /// Makes a change.
    pub fn apply(&mut self, path: &str, edit: &Edit) -> Result<()> {
        match edit {
            Edit::Group => self.file.create_group(path).map(drop),
            Edit::Dataset(table, storage) => {
                self.create(path, table, *storage).map(|dataset| _ = self.datasets.insert(path.to_owned(), dataset))
            }
            Edit::Unlink => {
                self.datasets.remove(path);
                self.file.unlink(path)
            }
            Edit::Attribute(name, Some(values)) => {
                self.file.object(path)?.new_attr_builder().with_data(values).replace(name).map(drop)
            }
            Edit::Attribute(name, None) => self.file.object(path)?.delete_attr(name),
            Edit::Resize(rows) => self.dataset(path).and_then(|dataset| dataset.resize([*rows, dataset.shape()[1]])),
            Edit::Write(rows, values) => match self.dataset(path)? {
                text if text.dtype().is_indirect() => text.write_slice_raw(&texts(values), (rows.clone(), ..)),
                numbers => numbers.write_slice_raw(values, (rows.clone(), ..)),
            },
            Edit::Append(values) => match self.dataset(path)? {
                text if text.dtype().is_indirect() => text.append(&texts(values)),
                numbers => numbers.append(values),
            },
        }
    }
}
