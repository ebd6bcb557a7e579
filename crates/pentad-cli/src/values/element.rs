//! One element as text, by a plan that is made once for its type.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::pod_read_unaligned as load;
use foldhash::HashMap;
use pentad_array::{Arena, Number, native_with};
use pentad_engine::{Element, File};
use pentad_format::Datatype;
use pentad_format::datatype::{Class, Padding, ReferenceKind};

use super::escape::{self, Hex, Table};
use super::pen::FILLER;
use super::read::Batch;
use super::{Bits, INDENT, Places, Style, Template};
use crate::console::{Name, Spaces, Text};

/// Spells the elements of one type.
pub struct Writer {
    /// The type to read them as.
    pub datatype: Datatype,
    pub style: Style,
    root: Node,
    /// Where references lead, if there are any.
    references: Option<(File, Arc<Places>)>,
}

enum Node {
    Integer {
        is_signed: bool,
    },
    Character,
    Float,
    Complex,
    Bytes,
    String {
        is_terminated: bool,
    },
    VarString,
    Enum(HashMap<Box<[u8]>, Vec<u8>>),
    Reference(ReferenceKind),
    /// The members, each with the text before it, and the text after the last.
    Record(Vec<Field>, Vec<u8>),
    Array(Box<Items>),
    Sequence(Box<Node>, usize),
}

struct Field {
    before: Vec<u8>,
    offset: usize,
    size: usize,
    node: Node,
}

struct Items {
    node: Node,
    size: usize,
    /// How many stand on a line.
    row: usize,
    indent: usize,
}

impl Node {
    fn new(datatype: &Datatype, style: &Style, level: usize) -> Self {
        let (marks, inner) = (style.marks, |datatype| Self::new(datatype, style, level + 1));
        let new_line = |level: usize| marks.is_tall.then_some(("\n", Spaces(INDENT * level)));
        match &datatype.class {
            Class::Integer { .. } if style.has_characters => Self::Character,
            Class::Integer { signed, .. } => Self::Integer { is_signed: *signed },
            Class::Float(_) => Self::Float,
            Class::Complex(_) => Self::Complex,
            Class::Time(_) | Class::Bitfield(_) | Class::Opaque(_) => Self::Bytes,
            Class::String(text) => Self::String { is_terminated: text.padding == Padding::NullTerminated },
            Class::VarString(_) => Self::VarString,
            Class::Reference(kind) => Self::Reference(*kind),
            Class::Enum(labels) => Self::Enum(
                labels.variants.iter().map(|label| (label.value[..].into(), escape::label(&label.name))).collect(),
            ),
            Class::Sequence(base) => Self::Sequence(Box::new(inner(base)), base.size),
            Class::Array(array) => {
                let row = array.dims.last().filter(|_| marks.is_tall).map_or(usize::MAX, |&row| row as usize);
                let indent = INDENT * (level + 1);
                Self::Array(Box::new(Items { node: inner(&array.base), size: array.base.size, row, indent }))
            }
            Class::Compound(members) => {
                let [open, separator, close] = marks.record;
                let fields = members.iter().enumerate().map(|(index, member)| {
                    let label = style.has_labels.then_some((Name(&member.name), "="));
                    let before = (if index == 0 { open } else { separator }, new_line(level + 1), label).to_bytes();
                    Field { before, offset: member.offset, size: member.datatype.size, node: inner(&member.datatype) }
                });
                Self::Record(fields.collect(), (members.is_empty().then_some(open), new_line(level), close).to_bytes())
            }
        }
    }
}

impl Writer {
    /// For elements that `file` stores as `stored`, on lines that are indented to `level`.
    pub fn new(stored: &Datatype, file: &File, places: &Arc<Places>, style: Style, level: usize) -> Result<Self> {
        let is_raw = style.is_raw && !stored.is_indirect();
        let datatype = if is_raw { stored.clone() } else { native_with(stored, Arena::PLACEMENT)? };
        let root = if is_raw { Node::Bytes } else { Node::new(&datatype, &style, level) };
        Ok(Self { datatype, style, root, references: stored.has_references().then(|| (file.clone(), places.clone())) })
    }

    /// Whether an element's text may hold a [`BREAK`](super::BREAK).
    pub fn is_breakable(&self) -> bool {
        self.style.marks.is_breakable && matches!(self.root, Node::Record(..) | Node::Array(_) | Node::Sequence(..))
    }

    /// Whether writing looks into the file, which the pool's threads must not.
    pub fn needs_file(&self) -> bool {
        self.references.is_some()
    }

    /// The text of one element.
    pub fn spell(&self, element: &Element) -> Result<Vec<u8>> {
        let (batch, mut text) = (Batch::filled(1, &self.datatype, |memory| element.read(memory))?, Vec::new());
        self.write_node(&self.root, &batch.bytes, &batch.arena, &mut text)?;
        text.retain(|&byte| byte != FILLER);
        Ok(text)
    }

    /// Appends each element, and calls `after` behind it.
    #[inline(always)]
    pub fn write_all(
        &self,
        elements: &[u8],
        arena: &Arena,
        out: &mut Vec<u8>,
        mut after: impl FnMut(&mut Vec<u8>),
    ) -> Result<()> {
        for element in elements.chunks_exact(self.datatype.size) {
            self.write_part(&self.root, element, arena, out)?;
            after(out);
        }
        Ok(())
    }

    /// Like [`write_node`](Self::write_node), with no call for a number.
    #[inline(always)]
    fn write_part(&self, node: &Node, bytes: &[u8], arena: &Arena, out: &mut Vec<u8>) -> Result<bool> {
        match node {
            Node::Integer { is_signed } => write_integer(bytes, *is_signed, self.style.bits, out),
            Node::Float => write_float(bytes, self.template(bytes.len()), out),
            _ => return self.write_node(node, bytes, arena, out),
        }
        Ok(false)
    }

    /// Returns whether the text holds an array.
    fn write_node(&self, node: &Node, bytes: &[u8], arena: &Arena, out: &mut Vec<u8>) -> Result<bool> {
        let (style, mut has_array) = (&self.style, false);
        let terminated = |text: &[u8]| memchr::memchr(0, text).unwrap_or(text.len());
        match node {
            Node::Integer { .. } | Node::Float => return self.write_part(node, bytes, arena, out),
            Node::Character => Table::of(style.escapes).write(bytes, out),
            Node::Complex => {
                let (real, imaginary) = bytes.split_at(bytes.len() / 2);
                let template = self.template(real.len());
                write_float(real, template, out);
                write_float(imaginary, &Template { before: "", format: template.format.signed(), ..*template }, out);
                out.push(b'i');
            }
            Node::Bytes => Hex(bytes).append_to(out),
            Node::String { is_terminated: true } => escape::write_string(&bytes[..terminated(bytes)], style, out),
            Node::String { is_terminated: false } => escape::write_string(bytes, style, out),
            Node::VarString => match arena.get(bytes)? {
                Some(text) => escape::write_string(&text[..terminated(text)], style, out),
                None => "NULL".append_to(out),
            },
            Node::Enum(labels) => match labels.get(bytes) {
                Some(label) => label.append_to(out),
                None => Hex(bytes).append_to(out),
            },
            Node::Reference(kind) => {
                let (file, places) = self.references.as_ref().expect("the type has references");
                places.write_member(file, &arena.reference(bytes)?, *kind, style.numbers_files, out);
            }
            Node::Record(fields, close) => {
                for field in fields {
                    field.before.append_to(out);
                    has_array |= self.write_part(&field.node, &bytes[field.offset..][..field.size], arena, out)?;
                }
                close.append_to(out);
            }
            Node::Array(items) => return self.write_array(items, bytes, arena, out).map(|()| true),
            Node::Sequence(node, size) => {
                let [open, separator, close] = style.marks.sequence;
                open.append_to(out);
                for (index, item) in arena.get(bytes)?.unwrap_or_default().chunks_exact(*size).enumerate() {
                    (index > 0).then_some(separator).append_to(out);
                    has_array |= self.write_part(node, item, arena, out)?;
                }
                close.append_to(out);
            }
        }
        Ok(has_array)
    }

    fn write_array(&self, items: &Items, bytes: &[u8], arena: &Arena, out: &mut Vec<u8>) -> Result<()> {
        let marks = self.style.marks;
        let ([open, separator, close], mut follows_array, mut in_row) = (marks.array, false, 0);
        open.append_to(out);
        for item in bytes.chunks_exact(items.size) {
            if in_row > 0 {
                out.extend(separator.bytes());
                if in_row == items.row {
                    ("\n", Spaces(items.indent)).append_to(out);
                    in_row = 0;
                } else if follows_array && !marks.is_breakable {
                    ("\n ", Spaces(items.indent)).append_to(out);
                } else if !marks.is_breakable {
                    out.push(b' ');
                }
            }
            follows_array = self.write_part(&items.node, item, arena, out)?;
            in_row += 1;
        }
        close.append_to(out);
        Ok(())
    }

    #[inline]
    fn template(&self, size: usize) -> &Template {
        &self.style.floats[usize::from(size > 4) + usize::from(size > 8)]
    }
}

#[inline(always)]
fn write_integer(bytes: &[u8], is_signed: bool, bits: Option<Bits>, out: &mut Vec<u8>) {
    let (mut value, unused) = match bytes.len() {
        1 => (bytes[0].into(), 56),
        2 => (load::<u16>(bytes).into(), 48),
        4 => (load::<u32>(bytes).into(), 32),
        _ => (load::<u64>(bytes), 0),
    };
    if let Some(Bits { offset, length }) = bits {
        value = (value >> offset) & u64::MAX.unbounded_shr(64 - length);
    }
    if is_signed { ((value << unused) as i64 >> unused).append_to(out) } else { value.append_to(out) }
}

#[inline]
fn write_float(bytes: &[u8], template: &Template, out: &mut Vec<u8>) {
    out.extend(template.before.bytes());
    let value = match bytes.len() {
        4 => Some(load::<f32>(bytes).into()),
        8 => Some(load::<f64>(bytes)),
        _ => None,
    };
    match value {
        Some(value) => template.format.write(value, out),
        None => write_long_double(bytes, template, out),
    }
    out.extend(template.after.bytes());
}

#[inline(never)]
fn write_long_double(bytes: &[u8], template: &Template, out: &mut Vec<u8>) {
    let number = Number::decode(&pentad_array::NATIVE_LONG_DOUBLE, bytes).expect("a native float");
    template.format.write_real(number.to_real(), out);
}
