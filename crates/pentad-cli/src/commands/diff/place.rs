//! What the command line names in one file.

use anyhow::{Context, Result, ensure};
use bstr::{BString, ByteSlice};
use pentad_diff::{Slice, Subject};
use pentad_engine::{DatasetAccess, File, Group};

pub struct Place {
    pub root: Group,
    /// With a slash before each name; empty for the root.
    pub path: BString,
    pub subset: Vec<Slice>,
}

impl Place {
    pub fn new(file: &File, text: &[u8], may_have_subset: bool) -> Result<Self> {
        let root = file.root()?;
        let split = text.strip_suffix(b"]").and_then(|rest| rest.rsplit_once_str("[")).filter(|_| may_have_subset);
        let Some((path, fields)) = split.filter(|_| !root.exists(text).unwrap_or(false)) else {
            return Ok(Self { root, path: pentad_diff::normalise(text), subset: Vec::new() });
        };
        let dims = root.open(path)?.into_dataset(&DatasetAccess::DEFAULT)?.dims();
        let subset =
            subset(&fields.to_str_lossy(), &dims).with_context(|| format!("the subset of {:?}", text.as_bstr()))?;
        Ok(Self { root, path: pentad_diff::normalise(path), subset })
    }

    /// The path in the file of what is at `path` from here.
    pub fn absolute(&self, path: &[u8]) -> BString {
        if self.path.is_empty() && path.is_empty() { "/".into() } else { [&self.path[..], path].concat().into() }
    }

    /// The reverse, for a path that leads through here.
    pub fn relative(&self, path: &[u8]) -> Option<BString> {
        let path = pentad_diff::normalise(path);
        path.strip_prefix(&self.path[..]).filter(|rest| matches!(rest, [] | [b'/', ..])).map(BString::from)
    }

    /// What reports call `subject` on this side.
    pub fn name(&self, subject: &Subject) -> BString {
        let path = self.absolute(subject.path);
        subject.attribute.map(|name| [name, &b" of <"[..], &path, b">"].concat().into()).unwrap_or(path)
    }
}

/// Parses `START;STRIDE;COUNT;BLOCK`. With no count, the blocks go on to the end of `dims`.
fn subset(text: &str, dims: &[u64]) -> Result<Vec<Slice>> {
    let numbers =
        |field: &str| field.split(',').filter(|it| !it.trim().is_empty()).map(|it| it.trim().parse()).collect();
    let fields = text.split(';').map(numbers).collect::<Result<Vec<Vec<u64>>, _>>()?;
    ensure!(
        fields.len() <= 4 && fields.iter().all(|field| field.is_empty() || field.len() == dims.len()),
        "it must be START;STRIDE;COUNT;BLOCK, each with {} numbers or none",
        dims.len()
    );
    let slice = |axis: usize| {
        let [start, stride, count, block] = [0, 1, 2, 3].map(|field| fields.get(field)?.get(axis).copied());
        let (start, stride, block) = (start.unwrap_or(0), stride.unwrap_or(1), block.unwrap_or(1));
        let fitting = || dims[axis].saturating_sub(start.saturating_add(block)) / stride.max(block).max(1) + 1;
        Slice { start, stride, count: count.unwrap_or_else(fitting), block }
    };
    Ok((0..dims.len()).map(slice).collect())
}
