//! What a container holds, in plain values.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use anyhow::{Result, ensure};
use pentad::File;

/// Rows have this many elements, so that they and the units of checksums do not line up.
pub const COLUMNS: usize = 1500;

/// The value of an element that was never written.
pub const FILL: u32 = 7;

#[derive(Clone, Debug)]
pub enum Change {
    Create {
        name: String,
        id: u64,
        rows: usize,
        fill: u32,
    },
    Unlink {
        name: String,
    },
    /// Every selected element becomes `value` plus its column.
    Write {
        id: u64,
        rows: Range<usize>,
        columns: Range<usize>,
        value: u32,
    },
    Resize {
        id: u64,
        rows: usize,
    },
    Note {
        name: String,
        text: String,
    },
}

#[derive(Clone)]
pub struct Table {
    pub values: Rc<Vec<u32>>,
    fill: u32,
}

#[derive(Clone, Default)]
pub struct Content {
    pub names: BTreeMap<String, u64>,
    pub tables: BTreeMap<u64, Table>,
    notes: BTreeMap<String, String>,
}

pub fn row(columns: &Range<usize>, value: u32) -> Vec<u32> {
    columns.clone().map(|column| value + column as u32).collect()
}

impl Content {
    pub fn rows(&self, id: u64) -> usize {
        self.tables[&id].values.len() / COLUMNS
    }

    /// Makes a change, unless it conflicts. What loses its name lasts until [`reap`](Self::reap).
    pub fn apply(&mut self, change: &Change) -> Option<()> {
        match change {
            Change::Create { name, id, rows, fill } => {
                self.tables.insert(*id, Table { values: Rc::new(vec![*fill; rows * COLUMNS]), fill: *fill });
                self.names.insert(name.clone(), *id).is_none().then_some(())
            }
            Change::Unlink { name } => self.names.remove(name).map(drop),
            Change::Write { id, rows, columns, value } => {
                let (values, new) = (Rc::make_mut(&mut self.tables.get_mut(id)?.values), row(columns, *value));
                let mut inside = values.get_mut(rows.start * COLUMNS..rows.end * COLUMNS)?.chunks_mut(COLUMNS);
                inside.try_for_each(|row| row.get_mut(columns.clone()).map(|part| part.copy_from_slice(&new)))
            }
            Change::Resize { id, rows } => {
                let Table { values, fill } = self.tables.get_mut(id)?;
                Rc::make_mut(values).resize(rows * COLUMNS, *fill);
                Some(())
            }
            Change::Note { name, text } => self.notes.insert(name.clone(), text.clone()).is_none().then_some(()),
        }
    }

    pub fn reap(&mut self) {
        self.tables.retain(|id, _| self.names.values().any(|named| named == id));
    }

    /// Fails unless `file` holds just this.
    pub fn verify(&self, file: &File) -> Result<()> {
        let names = file.member_names()?;
        ensure!(names.iter().eq(self.names.keys()), "the names are {names:?}, not {:?}", self.names.keys());
        for (name, id) in &self.names {
            ensure!(file.dataset(name)?.read_raw::<u32>()? == *self.tables[id].values, "{name} differs");
        }
        ensure!(file.attr_names()?.len() == self.notes.len(), "the number of attributes differs");
        for (name, text) in &self.notes {
            ensure!(file.attr(name)?.read_scalar::<String>()? == *text, "the attribute {name} differs");
        }
        Ok(())
    }
}
