//! The lines of h5ls that name objects and links.

use anyhow::{Context, Result};
use bstr::ByteSlice;
use foldhash::HashSet;
use pentad_engine::{DatasetAccess, Object, ObjectKind, Order, Target};
use pentad_format::{Dataspace, UNLIMITED};

use super::types::Escaped;
use super::{Options, Start, data, details};
use crate::console::{List, Name, Padded, Text};
use crate::ddl::Printer;
use crate::values::Source;
use crate::walk::{Found, Way, walk};

/// The listing of one argument.
pub struct Listing<'a> {
    options: &'a Options,
    start: &'a Start<'a>,
    /// The bytes that are left off the front of each path.
    hidden: usize,
    followed: HashSet<Target>,
}

impl<'a> Listing<'a> {
    pub fn new(options: &'a Options, start: &'a Start) -> Self {
        Self { options, start, hidden: start.path.is_some().into(), followed: HashSet::default() }
    }

    pub fn run(mut self, has_start: bool, out: &mut Printer) -> Result<()> {
        let Start { file, path } = self.start;
        let (root, path) = (file.root()?, path.unwrap_or(b"/"));
        out.places.number(file);
        if self.options.verbose {
            out.raw((
                "Opened \"",
                Name(self.start.name()),
                "\" with ",
                file.access().driver.name().replace("split", "multi"),
                " driver.\n",
            ));
        }
        if path != b"/" {
            match root.link(path.trim_end_with(|c| c == '/')) {
                Ok(link) if !matches!(link.target, Target::Hard(_)) => return self.link(path, &link.target, out),
                Ok(_) => {}
                Err(_) if root.open(path).is_ok() => {}
                Err(error) => {
                    out.raw(self.name(path, "**NOT FOUND**"));
                    return Err(error.into());
                }
            }
        }
        let object = root.open(path)?;
        if object.kind() != ObjectKind::Group || self.options.group {
            return self.named_object(path, object, None, out);
        }
        self.members(path, object, has_start, out)
    }

    fn members(&mut self, path: &[u8], group: Object, has_start: bool, out: &mut Printer) -> Result<()> {
        self.hidden = self.start.path.map_or(0, |path| path.strip_suffix(b"/").unwrap_or(path).len());
        let way = Way { order: Order::Name, is_reversed: false, is_recursive: self.options.recursive, has_start };
        walk(&group.into_group()?, path, way, &mut |path, found| {
            let outcome = match found {
                Found::Object(object, first) => self.named_object(path, object, first, out),
                Found::Link(target) => self.link(path, target, out),
            };
            out.tolerate(outcome)?;
            out.spill()
        })
    }

    /// The first column, with `note` at its right.
    fn name<'b>(&self, path: &'b [u8], note: &'static str) -> impl Text + use<'a, 'b> {
        let (path, is_full) = (&path[self.hidden.min(path.len())..], self.options.full || self.options.recursive);
        let file = (is_full && self.options.files.len() > 1).then_some((Escaped::name(self.start.name()), "/"));
        let name = if is_full { path } else { path.rsplit_str("/").next().unwrap_or(path) };
        (Padded((file, Escaped::name(name)), 24 - note.len()), note, " ")
    }

    fn named_object(&self, path: &[u8], object: Object, first: Option<&[u8]>, out: &mut Printer) -> Result<()> {
        out.raw(self.name(path, ""));
        match first {
            Some(first) => out.raw((word(&object), ", same as ", Escaped::name(first), "\n")),
            None => self.object(object, "\n", out)?,
        }
        Ok(())
    }

    /// Shows what follows an object's name. `end` ends its first line.
    fn object(&self, object: Object, end: &str, out: &mut Printer) -> Result<()> {
        let options = self.options;
        out.raw(word(&object));
        if object.kind() != ObjectKind::Dataset {
            out.raw(end);
            return if options.verbose { details::object(&object, options, out) } else { Ok(()) };
        }
        let dataset = object.into_dataset(&DatasetAccess::DEFAULT).inspect_err(|_| out.raw(" *ERROR*\n"))?;
        match dataset.dataspace() {
            Dataspace::Null => out.raw((" {NULL}", end)),
            Dataspace::Scalar => out.raw((" {SCALAR}", end)),
            Dataspace::Simple { dims, max } => {
                let axes = dims.iter().zip(&max).map(|(&dim, &max)| {
                    let shows_max = max != UNLIMITED && (max != dim || options.verbose);
                    (dim, (max == UNLIMITED).then_some("/Inf"), shows_max.then_some(("/", max)))
                });
                out.raw((" {", List(axes, ", "), "}", end));
            }
        }
        if options.verbose {
            details::object(&dataset, options, out)?;
            details::storage(&dataset, options, out)?;
        }
        if options.data { data::show(Source::Dataset(&dataset), options, out) } else { Ok(()) }
    }

    fn link(&mut self, path: &[u8], target: &Target, out: &mut Printer) -> Result<()> {
        let options = self.options;
        out.raw(self.name(path, ""));
        let is_followed = match target {
            Target::Soft(inner) => {
                out.raw(("Soft Link {", Name(inner), "}"));
                options.follow_symlinks
            }
            Target::External { file, path: inner } => {
                let slashes = if inner.starts_with(b"/") { "/" } else { "//" };
                out.raw(("External Link {", Name(file), slashes, Name(inner), "}"));
                options.follow_symlinks || options.external
            }
            _ => {
                out.raw("UD Link {cannot follow UD links}");
                false
            }
        };
        if !is_followed {
            out.raw("\n");
            return Ok(());
        }
        // The whole path is resolved, so the limit on links in a path also ends this recursion.
        let object = self.start.file.root()?.open(path);
        match object {
            _ if !self.followed.insert(target.clone()) => out.raw(" {Already Visited}\n"),
            Err(_) => out.raw(" {**NOT FOUND**}\n"),
            Ok(ref object) => {
                out.raw(" {");
                let outcome = self.object(object.clone(), if options.verbose { "\n" } else { "" }, out);
                out.raw("}\n");
                outcome?;
                if object.kind() == ObjectKind::Group && options.recursive {
                    self.members(path, object.clone(), false, out)?;
                }
            }
        }
        if options.no_dangling_links {
            object.with_context(|| format!("the link {:?} leads nowhere", path.as_bstr()))?;
        }
        Ok(())
    }
}

fn word(object: &Object) -> &'static str {
    match object.kind() {
        ObjectKind::Group => "Group",
        ObjectKind::Dataset => "Dataset",
        ObjectKind::NamedType => "Type",
    }
}
