//! What an HDF5 file holds, as plain values, and the changes that workloads make to it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use pentad::{Dataset, File, Object, ObjectKind};

/// The groups and datasets of a file, by path. The root's is `/`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model(pub BTreeMap<String, Node>);

/// A group, or a dataset.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// Its attributes.
    pub attributes: BTreeMap<String, Vec<i32>>,
    /// Its elements, if it is a dataset.
    pub table: Option<Arc<Table>>,
}

/// A dataset of two axes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// The length of the second axis.
    pub columns: usize,
    /// The elements. A string stands for the number that it ends with.
    pub values: Vec<i32>,
    /// Which elements were never written.
    pub blank: Vec<bool>,
    /// What those hold.
    pub fill: i32,
    /// Whether rows can be added.
    pub is_growable: bool,
    /// Whether the elements are strings.
    pub is_text: bool,
}

impl Table {
    /// The length of the first axis.
    pub fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    pub(crate) fn resize(&mut self, rows: usize) {
        self.values.resize(rows * self.columns, self.fill);
        self.blank.resize(rows * self.columns, true);
    }

    fn read(dataset: &Dataset) -> Result<Self> {
        let is_text = dataset.dtype().is_indirect();
        let values = match is_text {
            true => dataset.read_raw::<String>()?.iter().map(|text| text.trim().parse().unwrap_or(0)).collect(),
            false => dataset.read_raw()?,
        };
        let fill = if is_text { 0 } else { dataset.fill_value()?.unwrap_or(0) };
        let (columns, is_growable) = (dataset.shape()[1], dataset.max_shape()[0].is_none());
        Ok(Self { columns, blank: vec![false; values.len()], values, fill, is_growable, is_text })
    }

    fn matches(&self, found: &Self, lenient: bool) -> bool {
        let where_written = || (0..self.values.len()).all(|at| self.blank[at] || self.values[at] == found.values[at]);
        (self.columns, self.values.len()) == (found.columns, found.values.len())
            && (self.values == found.values || (lenient && where_written()))
    }
}

/// How a dataset is stored.
#[derive(Clone, Copy, Debug)]
pub enum Storage {
    /// In one piece.
    Contiguous,
    /// In its header.
    Compact,
    /// In chunks of this shape.
    Chunked {
        /// The chunks' shape.
        shape: [usize; 2],
        /// How many of the leading axes are unlimited, which decides the index.
        unlimited: usize,
        /// Whether they are compressed.
        deflated: bool,
    },
}

/// One change, to the object at a path.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Creates a group.
    Group,
    /// Creates a dataset, none of which is written.
    Dataset(Table, Storage),
    /// Deletes it, and all below it.
    Unlink,
    /// Sets an attribute, or deletes it.
    Attribute(String, Option<Vec<i32>>),
    /// Changes the number of rows.
    Resize(usize),
    /// Overwrites these rows.
    Write(Range<usize>, Vec<i32>),
    /// Adds rows.
    Append(Vec<i32>),
}

impl Model {
    /// That of a new file.
    pub fn empty() -> Self {
        Self(BTreeMap::from([("/".into(), Node::default())]))
    }

    /// Reads all of a file.
    pub fn read(file: &File) -> Result<Self> {
        let (mut model, mut objects) = (Self::default(), vec![("/".to_owned(), file.object("/")?)]);
        file.visit(|member| member.open().map(|object| objects.push((format!("/{}", member.path()), object))))?;
        for (path, object) in objects {
            model.0.insert(path, Node::read(object)?);
        }
        Ok(model)
    }

    /// Whether `found` holds the same. If `lenient`, elements that were never written may hold anything.
    pub fn matches(&self, found: &Self, lenient: bool) -> bool {
        let agree = |(ours, theirs): (&Node, &Node)| match (&ours.table, &theirs.table) {
            _ if ours.attributes != theirs.attributes => false,
            (Some(ours), Some(theirs)) => ours.matches(theirs, lenient),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        };
        self.0.keys().eq(found.0.keys()) && self.0.values().zip(found.0.values()).all(agree)
    }

    /// Makes a change.
    pub fn apply(&mut self, path: &str, edit: &Edit) {
        let node = self.0.entry(path.to_owned()).or_default();
        match (edit, node.table.as_mut()) {
            (Edit::Group, _) => {}
            (Edit::Dataset(table, _), _) => node.table = Some(Arc::new(table.clone())),
            (Edit::Unlink, _) => self.0.retain(|other, _| other != path && !other.starts_with(&format!("{path}/"))),
            (Edit::Attribute(name, Some(values)), _) => _ = node.attributes.insert(name.clone(), values.clone()),
            (Edit::Attribute(name, None), _) => _ = node.attributes.remove(name),
            (Edit::Resize(rows), Some(table)) => Arc::make_mut(table).resize(*rows),
            (Edit::Write(rows, values), Some(table)) => {
                let (part, table) = (rows.start * table.columns..rows.end * table.columns, Arc::make_mut(table));
                table.values[part.clone()].copy_from_slice(values);
                table.blank[part].fill(false);
            }
            (Edit::Append(values), Some(table)) => {
                let table = Arc::make_mut(table);
                table.values.extend(values);
                table.blank.resize(table.values.len(), false);
            }
            (_, None) => panic!("{path} is not a dataset"),
        }
    }
}

impl Node {
    fn read(object: Object) -> Result<Self> {
        let attributes =
            object.attr_names()?.into_iter().map(|name| Ok((name.clone(), object.attr(name)?.read_raw()?)));
        let attributes = attributes.collect::<Result<_>>()?;
        let table = (object.kind() == ObjectKind::Dataset).then(|| Table::read(&object.into_dataset()?));
        Ok(Self { attributes, table: table.transpose()?.map(Arc::new) })
    }
}
