//! Objects that are asked for by their paths.

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use pentad_array::Slice;
use pentad_engine::{Object, ObjectKind, Target};

use super::Dump;
use super::objects::open_link;
use super::options::{Request, Subset};
use crate::console::Quoted;
use crate::ddl::Printer;
use crate::walk::{Found, walk};

impl Dump<'_> {
    pub(super) fn request(&mut self, request: &Request, out: &mut Printer) -> Result<()> {
        let root = self.file.root()?;
        // h5dump leaves room for its complaint.
        let mut missing = |word, path, rest| out.raw(("\n", word, Quoted(path), rest));
        match *request {
            Request::Attribute(path) => self.attribute_at(&root, path, out),
            Request::Group(path) => {
                let group = root
                    .open(path)
                    .and_then(Object::into_group)
                    .inspect_err(|_| missing("GROUP ", path, " {\n   }"))?;
                self.tree(group.into(), path, out)
            }
            Request::Datatype(path) => {
                let address = path.strip_prefix(b"/#").and_then(|digits| digits.to_str().ok()?.parse().ok());
                let object = match address.filter(|address| self.catalog.unnamed_types(self.file).contains(address)) {
                    Some(address) => self.file.object_at(address),
                    None => root.open(path),
                };
                let named =
                    object.and_then(Object::into_named_type).inspect_err(|_| missing("DATATYPE ", path, " \n   "))?;
                self.named_type(&named, path, false, out)
            }
            Request::Dataset(path, ref subset) => {
                let dataset = match root.open(path).and_then(|object| object.into_dataset(&self.plan.access)) {
                    Err(_) if root.link(path).is_ok_and(|link| !matches!(link.target, Target::Hard(_))) => {
                        return self.request(&Request::Link(path), out);
                    }
                    outcome => outcome?,
                };
                let slices = subset.as_ref().map(|subset| slices(subset, dataset.dims().len())).transpose()?;
                self.dataset(&dataset, path, slices.as_deref(), false, out)
            }
            Request::Link(path) => {
                let target = root.link(path)?.target;
                ensure!(!matches!(target, Target::Hard(_)), "{:?} is a hard link", path.as_bstr());
                open_link(path, &target, out);
                out.line("}");
                Ok(())
            }
            Request::Any(wanted) => self.search(wanted, out),
        }
    }

    fn attribute_at(&mut self, start: &Object, path: &[u8], out: &mut Printer) -> Result<()> {
        let (owner, name) = split_attribute(path);
        let owner = start.open(if owner.is_empty() { b"/" } else { owner });
        let head = ("ATTRIBUTE ", Quoted(if owner.is_ok() { &name } else { path }), " {");
        out.block(head, |out| self.attribute(&owner?.attribute(&name)?, out))
    }

    fn search(&mut self, wanted: &[u8], out: &mut Printer) -> Result<()> {
        let (root, name) = (self.file.root()?, split_attribute(wanted).1);
        let relative = wanted.strip_prefix(b"/").unwrap_or(wanted);
        walk(&root, b"/", self.plan.walk(), &mut |path, found| {
            let Found::Object(object, _) = found else {
                return if path[1..] == *relative { self.request(&Request::Link(wanted), out) } else { Ok(()) };
            };
            if object.has_attribute(&name)? {
                self.attribute_at(
                    &root,
                    &if wanted == relative { [path, b"/", wanted].concat() } else { wanted.into() },
                    out,
                )?;
            }
            match object.kind() {
                _ if path != wanted => Ok(()),
                ObjectKind::Group => self.request(&Request::Group(path), out),
                ObjectKind::Dataset => self.request(&Request::Dataset(path, None), out),
                ObjectKind::NamedType => self.request(&Request::Datatype(path), out),
            }
        })
    }
}

/// The path of an attribute's owner, and its name.
fn split_attribute(path: &[u8]) -> (&[u8], Vec<u8>) {
    let slash = (0..path.len()).rfind(|&at| path[at] == b'/' && !path[..at].ends_with(b"\\"));
    let (owner, name) = path.split_at(slash.map_or(0, |at| at + 1));
    (owner, name.replace("\\/", "/"))
}

fn slices(subset: &Subset, rank: usize) -> Result<Vec<Slice>> {
    for (field, name) in subset.iter().zip(["start", "stride", "count", "block"]) {
        ensure!(field.len() <= rank, "the {name} has {} numbers, but the dataset has {rank} axes", field.len());
    }
    let slice = |axis: usize| {
        let field = |field: usize| subset[field].get(axis).copied().unwrap_or(u64::from(field > 0));
        let slice = Slice { start: field(0), stride: field(1), count: field(2), block: field(3) };
        ensure!(slice.count < 2 || slice.stride >= slice.block, "the blocks overlap on axis {axis}");
        Ok(slice)
    };
    (0..rank).map(slice).collect()
}
