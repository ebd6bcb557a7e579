//! Groups, datasets, named types, links and attributes.

use anyhow::Result;
use pentad_array::{Slice, native};
use pentad_engine::{Attribute, Dataset, Group, Link, NamedType, Object, ObjectKind, Order, Target};
use pentad_format::Datatype;
use pentad_format::datatype::Class;

use super::Dump;
use crate::console::{Quoted, Text, complain};
use crate::ddl::Printer;
use crate::values::{Bits, Extent, Source};

/// An open brace. They are kept in a list, not on the stack, since groups may nest to any depth.
struct Brace {
    level: usize,
    /// The group, and those of its links that are still to be shown, last first.
    links: Option<(Group, Vec<Link>)>,
    /// Whether an external link led here, so that even an object with one link may be met again.
    is_external: bool,
}

impl Dump<'_> {
    /// Shows `object` and all below it.
    pub(super) fn tree(&mut self, object: Object, name: &[u8], out: &mut Printer) -> Result<()> {
        let mut braces = Vec::new();
        let mut outcome = self.object(object, name, &mut braces, out);
        loop {
            out.tolerate(outcome)?;
            let Some(Brace { level, links, .. }) = braces.last_mut() else { return Ok(()) };
            out.pen.level = *level;
            outcome = match links.as_mut().and_then(|(group, links)| Some((links.pop()?, group.clone()))) {
                Some((link, group)) => {
                    out.pen.level += 1;
                    self.member(&group, &link, &mut braces, out)
                }
                None => {
                    braces.pop();
                    out.line("}");
                    Ok(())
                }
            };
            out.spill()?;
        }
    }

    fn member(&mut self, group: &Group, link: &Link, braces: &mut Vec<Brace>, out: &mut Printer) -> Result<()> {
        if let Target::Hard(address) = link.target {
            return self.object(group.file().object_at(address)?, &link.name, braces, out);
        }
        braces.push(Brace { level: out.pen.level, links: None, is_external: true });
        open_link(&link.name, &link.target, out);
        match &link.target {
            // A link that leads nowhere is no fault.
            Target::External { path, .. } if let Ok(object) = group.open(&link.name) => {
                out.pen.level += 2;
                if object.file() == self.file { Ok(()) } else { self.object(object, path, braces, out) }
            }
            _ => Ok(()),
        }
    }

    fn object(&mut self, object: Object, name: &[u8], braces: &mut Vec<Brace>, out: &mut Printer) -> Result<()> {
        let is_external = braces.last().is_some_and(|brace| brace.is_external);
        match object.kind() {
            ObjectKind::Dataset => self.dataset(&object.into_dataset(&self.plan.access)?, name, None, is_external, out),
            ObjectKind::NamedType => self.named_type(&object.into_named_type()?, name, is_external, out),
            ObjectKind::Group => {
                out.line(("GROUP ", Quoted(name), " {"));
                braces.push(Brace { level: out.pen.level, links: None, is_external });
                out.pen.level += 1;
                braces.last_mut().expect("it was just opened").links = self.group(object.into_group()?, name, out)?;
                Ok(())
            }
        }
    }

    /// Shows what stands before a group's links, and returns those.
    fn group(&mut self, group: Group, name: &[u8], out: &mut Printer) -> Result<Option<(Group, Vec<Link>)>> {
        if name == b"/" {
            for address in self.catalog.unnamed_types(group.file()).to_vec() {
                let named = group.file().object_at(address)?.into_named_type()?;
                self.named_type(&named, format!("#{address}").as_bytes(), false, out)?;
            }
        }
        self.object_id(&group, out);
        comment(&group, out)?;
        if !self.catalog.is_first(&group) {
            out.line(self.hard_link(&group));
            return Ok(None);
        }
        let outcome = self.attributes(&group, out);
        out.tolerate(outcome)?;
        let is_numbered = self.plan.order == Order::Creation && group.spec()?.link_order.is_tracked();
        let mut links = group.links(if is_numbered { Order::Creation } else { Order::Name })?;
        if !self.plan.is_reversed {
            links.reverse();
        }
        Ok(Some((group, links)))
    }

    fn is_repeat(&mut self, object: &Object, is_external: bool) -> Result<bool> {
        Ok((is_external || object.info()?.link_count > 1) && !self.catalog.is_first(object))
    }

    fn hard_link(&mut self, object: &Object) -> Vec<u8> {
        ("HARDLINK ", Quoted(&self.catalog.path(object).unwrap_or_default())).to_bytes()
    }

    fn object_id(&self, object: &Object, out: &mut Printer) {
        if self.plan.options.object_ids {
            out.line(("OBJECTID { ", object.address(), " }"));
        }
    }

    pub(super) fn named_type(
        &mut self,
        named: &NamedType,
        name: &[u8],
        is_external: bool,
        out: &mut Printer,
    ) -> Result<()> {
        out.line(("DATATYPE ", Quoted(name), " "));
        if self.is_repeat(named, is_external)? {
            out.put(self.hard_link(named));
            return Ok(());
        }
        out.definition(named.datatype());
        out.indented(|out| self.attributes(named, out))
    }

    /// Shows the type of a dataset or attribute, by its name if it has one.
    fn datatype(&mut self, datatype: &Datatype, named: Option<NamedType>, out: &mut Printer) {
        match &named {
            Some(named) if let Some(path) = self.catalog.path(named) => out.line(("DATATYPE  ", Quoted(&path))),
            Some(named) if self.catalog.unnamed_types(named.file()).contains(&named.address()) => {
                out.line(("DATATYPE  \"/#", named.address(), "\""));
            }
            _ => out.datatype(datatype),
        }
    }

    pub(super) fn dataset(
        &mut self,
        dataset: &Dataset,
        name: &[u8],
        subset: Option<&[Slice]>,
        is_external: bool,
        out: &mut Printer,
    ) -> Result<()> {
        let head = ("DATASET ", Quoted(name), " {");
        if self.is_repeat(dataset, is_external)? {
            return out.block(head, |out| {
                out.line(self.hard_link(dataset));
                Ok(())
            });
        }
        out.late_line(head);
        comment(dataset, out)?;
        out.indented(|out| {
            self.datatype(dataset.datatype(), dataset.named_type()?, out);
            out.dataspace(&dataset.dataspace());
            self.object_id(dataset, out);
            if self.plan.options.properties {
                out.properties(dataset)?;
            }
            if self.plan.has_dataset_values {
                self.dataset_values(dataset, subset, out)?;
            }
            if out.settings.binary.is_none() { self.attributes(dataset, out) } else { Ok(()) }
        })?;
        out.late_line("}");
        Ok(())
    }

    fn dataset_values(&self, dataset: &Dataset, subset: Option<&[Slice]>, out: &mut Printer) -> Result<()> {
        let (source, datatype) = (Source::Dataset(dataset), dataset.datatype());
        let show = |out: &mut Printer| match subset {
            _ if matches!(datatype.class, Class::Time(_)) => out.indented(|out| {
                out.late_line("DATA{ not yet implemented.}");
                Ok(())
            }),
            Some(slices) => out.subset(source, slices),
            None => out.data(source, &Extent::Whole),
        };
        for &Bits { offset, length } in &self.plan.bit_ranges {
            out.late_line(("PACKED_BITS OFFSET=", offset, " LENGTH=", length));
            let size = if matches!(datatype.class, Class::Integer { .. }) { 8 * native(datatype)?.size } else { 64 };
            let fits = (offset + length) as usize <= size;
            if !fits {
                complain(format_args!(
                    "-M {offset},{length} reaches past the {size} bits of an element: showing zeros"
                ));
            }
            out.style.bits = Some(Bits { offset, length: if fits { length } else { 0 } });
            show(out)?;
            out.style.bits = None;
        }
        if self.plan.bit_ranges.is_empty() { show(out) } else { Ok(()) }
    }

    /// The attributes of `object`, in the order that was asked for.
    pub(super) fn sorted_attributes(&self, object: &Object) -> Result<Vec<Attribute>> {
        let is_numbered = self.plan.order == Order::Creation && object.object_spec()?.attribute_order.is_tracked();
        let mut attributes = object.attributes(if is_numbered { Order::Creation } else { Order::Name })?;
        if self.plan.is_reversed {
            attributes.reverse();
        }
        Ok(attributes)
    }

    fn attributes(&mut self, object: &Object, out: &mut Printer) -> Result<()> {
        if !self.plan.has_attributes {
            return Ok(());
        }
        self.sorted_attributes(object)?.iter().try_for_each(|attribute| {
            out.block(("ATTRIBUTE ", Quoted(attribute.name()), " {"), |out| self.attribute(attribute, out))
        })
    }

    /// Shows what stands between an attribute's braces.
    pub(super) fn attribute(&mut self, attribute: &Attribute, out: &mut Printer) -> Result<()> {
        self.datatype(attribute.datatype(), attribute.named_type()?, out);
        out.dataspace(attribute.dataspace());
        self.object_id(attribute.owner(), out);
        if self.plan.has_attribute_values { out.data(Source::Attribute(attribute), &Extent::Whole) } else { Ok(()) }
    }
}

fn comment(object: &Object, out: &mut Printer) -> Result<()> {
    if let Some(comment) = object.comment()?.filter(|comment| !comment.is_empty()) {
        out.line(("COMMENT ", Quoted(&comment)));
    }
    Ok(())
}

/// Shows a link that is not hard, but for its closing brace.
pub(super) fn open_link(name: &[u8], target: &Target, out: &mut Printer) {
    let word = match target {
        Target::Soft(_) => "SOFTLINK ",
        Target::External { .. } => "EXTERNAL_LINK ",
        _ => "USERDEFINED_LINK ",
    };
    out.line((word, Quoted(name), " {"));
    out.pen.level += 1;
    match target {
        Target::Soft(path) => out.line(("LINKTARGET ", Quoted(path))),
        Target::External { file, path } => {
            out.line(("TARGETFILE ", Quoted(file)));
            out.line(("TARGETPATH ", Quoted(path)));
        }
        _ => out.line(("LINKCLASS ", u32::from(target.class()))),
    }
    out.pen.level -= 1;
}
