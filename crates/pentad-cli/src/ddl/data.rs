//! `DATA` blocks.

use anyhow::Result;
use pentad_array::{Selection, Slice};
use pentad_format::Datatype;
use pentad_format::datatype::Class;

use super::Printer;
use crate::console::{List, complain};
use crate::values::{Extent, Marks, Pen, Rules, Source, Writer, write_binary, write_text};

pub(super) fn has_time(datatype: &Datatype) -> bool {
    datatype.contains(&|class| matches!(class, Class::Time(_)))
}

impl Printer {
    /// Writes a `SUBSET` block.
    pub fn subset(&mut self, source: Source, slices: &[Slice]) -> Result<()> {
        self.line("SUBSET {");
        self.indented(|this| {
            for (field, name) in ["START", "STRIDE", "COUNT", "BLOCK"].into_iter().enumerate() {
                let field = |slice: &Slice| [slice.start, slice.stride, slice.count, slice.block][field];
                if slices.is_empty() && matches!(name, "COUNT" | "BLOCK") {
                    this.line((name, " ( DEFAULT );"));
                } else {
                    this.line((name, " ( ", List(slices.iter().map(field), ", "), " );"));
                }
            }
            this.data(source, &if slices.is_empty() { Extent::Whole } else { Extent::Subset(slices) })
        })?;
        self.late_line("}");
        Ok(())
    }

    /// Writes a `DATA` block.
    pub fn data(&mut self, source: Source, extent: &Extent) -> Result<()> {
        self.line("DATA {");
        let (outer, has_indexes) = (self.pen, self.settings.has_indexes);
        if matches!(source.datatype().class, Class::Reference(_)) {
            self.indented(|this| this.references(source))?;
        } else if self.settings.has_text && self.settings.binary.is_none() && source.is_bytes() {
            let mut pen = Pen::new(Rules { is_hanging: has_indexes, ..outer.rules }, outer.level + 1, true);
            pen.start_line("\"", self.streams.outputs[0].buffer());
            pen.rules.leads = if has_indexes { ["\""; 2] } else { [""; 2] };
            let outcome = self.characters(source, extent, &mut pen);
            self.tolerate(outcome)?;
            self.pen.rules = Rules { end: "\"", ..outer.rules };
        } else {
            let mut pen = Pen::new(Rules { is_hanging: has_indexes, has_indexes, ..outer.rules }, outer.level, true);
            let outcome = self.values(source, extent, &mut pen);
            self.tolerate(outcome)?;
        }
        self.late_line("}");
        self.pen.rules = outer.rules;
        Ok(())
    }

    /// Writes one-byte integers as text. Each line but the last ends with a quote.
    pub fn characters(&mut self, source: Source, extent: &Extent, pen: &mut Pen) -> Result<()> {
        static JOINED: Marks = Marks {
            record: [""; 3],
            array: [""; 3],
            sequence: [""; 3],
            separator: "",
            is_tall: false,
            is_breakable: false,
        };
        let style = self.style.clone();
        (self.style.marks, self.style.has_characters) = (&JOINED, true);
        (pen.rules.gap, pen.rules.end) = ("", "\"");
        let outcome = self.values(source, extent, pen);
        self.style = style;
        outcome
    }

    /// Writes elements to the stream that takes them.
    pub fn values(&mut self, source: Source, extent: &Extent, pen: &mut Pen) -> Result<()> {
        if let Extent::Subset(slices) = extent {
            Selection::from_slices(slices.iter().copied())?.validate(source.dataspace().dims())?;
        }
        let datatype = source.datatype();
        if !self.style.is_raw && has_time(datatype) {
            complain("values that hold a time are left out, since the format does not say what it means");
            return Ok(());
        }
        let stream = match source {
            Source::Attribute(_) if self.settings.binary.is_none() => self.streams.attributes,
            _ => self.streams.datasets,
        };
        let out = &mut self.streams.outputs[stream];
        if let Some(form) = self.settings.binary {
            return write_binary(source, extent, form, out);
        }
        let writer = Writer::new(datatype, source.file(), &self.places, self.style.clone(), pen.level)?;
        write_text(source, extent, writer, pen, out)
    }
}
