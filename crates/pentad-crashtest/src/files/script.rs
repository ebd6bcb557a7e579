//! Seeded changes.

use fastrand::Rng;

use super::model::{Edit, Model, Storage, Table};

/// Chooses changes that suit a model.
pub struct Script {
    /// The source of every choice.
    pub random: Rng,
    names: usize,
}

impl Script {
    /// The script with this seed.
    pub fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), names: 0 }
    }

    /// Numbers that compress to about half.
    pub fn values(&mut self, count: usize) -> Vec<i32> {
        (0..count).map(|_| self.random.i32(1..50_000)).collect()
    }

    /// A count that is mostly small.
    fn count(&mut self, most: usize) -> usize {
        let limit = if self.random.bool() { most.min(3) } else { most };
        self.random.usize(1..=limit)
    }

    fn dataset(&mut self) -> Edit {
        let is_text = self.random.u8(..6) == 0;
        let (rows, columns) = if is_text { (self.count(20), self.count(4)) } else { (self.count(150), self.count(80)) };
        let unlimited = self.random.usize(..3);
        let storage = match self.random.u8(..6) {
            0 if rows * columns < 500 => Storage::Compact,
            0..3 => Storage::Contiguous,
            _ => {
                let shape =
                    [self.random.usize(rows.div_ceil(12)..=rows), self.random.usize(columns.div_ceil(3)..=columns)];
                Storage::Chunked { shape, unlimited, deflated: self.random.bool() }
            }
        };
        let fill = if is_text || self.random.bool() { 0 } else { -7 };
        let is_growable = matches!(storage, Storage::Chunked { unlimited: 1.., .. });
        let mut table = Table { columns, fill, is_growable, is_text, ..Table::default() };
        table.resize(rows);
        Edit::Dataset(table, storage)
    }

    /// The next change, and the path that it applies to.
    pub fn next(&mut self, model: &Model) -> (String, Edit) {
        let (path, node) = self.random.choice(&model.0).expect("there is a root");
        let edit = match (self.random.u8(..12), &node.table) {
            (0, _) if path != "/" => Edit::Unlink,
            (1, _) if !node.attributes.is_empty() => {
                Edit::Attribute(self.random.choice(node.attributes.keys()).expect("there is one").clone(), None)
            }
            (0..4, _) => {
                let count = self.count(400);
                Edit::Attribute(format!("a{}", self.random.u8(..14)), Some(self.values(count)))
            }
            (_, None) => {
                self.names += 1;
                let path = format!("{}/n{}", path.trim_end_matches('/'), self.names);
                return (path, if self.random.u8(..4) == 0 { Edit::Group } else { self.dataset() });
            }
            (4, Some(table)) if table.is_growable => Edit::Resize(self.count(table.rows() + 10)),
            (5..8, Some(table)) if table.is_growable => {
                let rows = self.count(12);
                Edit::Append(self.values(rows * table.columns))
            }
            (choice, Some(table)) => {
                let rows = if choice > 9 { table.rows() } else { self.count(table.rows()) };
                let first = self.random.usize(..=table.rows() - rows);
                Edit::Write(first..first + rows, self.values(rows * table.columns))
            }
        };
        (path.clone(), edit)
    }
}
