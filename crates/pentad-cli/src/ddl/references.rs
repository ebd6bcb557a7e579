//! Arrays of references, each with what it leads to.

use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use pentad_array::{Arena, Selection};
use pentad_engine::{Dataset, DatasetAccess, Object, ObjectKind};
use pentad_format::Decoder;
use pentad_format::reference::Part;

use super::Printer;
use crate::console::{List, Text};
use crate::values::{BREAK, Extent, Pen, Source};

/// The most datasets of references that are followed from one to the next.
const MAX_DEPTH: usize = 64;

/// The blocks of a regular hyperslab, times its rank. A few bytes describe any number, and the list is laid out whole.
const MOST_NUMBERS: u64 = 1 << 23;

impl Printer {
    /// Writes each reference on a line of its own.
    pub fn references(&mut self, source: Source) -> Result<()> {
        let (datatype, mut is_first) = (source.datatype().placed(Arena::PLACEMENT), true);
        source.read(&Extent::Whole, &datatype, false, |batch| {
            for element in batch.bytes.chunks_exact(datatype.size) {
                let reference = batch.arena.reference(element)?;
                let object = self.places.write(source.file(), &reference, &mut self.pending);
                self.line("");
                let outcome = match (&reference.part, object) {
                    (Part::Attribute(name), object) => self.attribute_target(object, name),
                    (_, None) => Ok(()),
                    (Part::Whole, Some(object)) => self.whole_target(object),
                    (Part::Region { selection, .. }, Some(object)) => self.region_target(object, selection, is_first),
                };
                self.tolerate(outcome)?;
                self.spill()?;
                is_first = false;
            }
            Ok(())
        })
    }

    fn whole_target(&mut self, object: Object) -> Result<()> {
        // A dataset may lead back to itself.
        if object.kind() != ObjectKind::Dataset || self.following.contains(&object) {
            return Ok(());
        }
        ensure!(self.following.len() < MAX_DEPTH, "references lead on through more than {MAX_DEPTH} datasets");
        let dataset = object.clone().into_dataset(&DatasetAccess::DEFAULT)?;
        self.following.push(object);
        let outcome = self.indented(|this| this.data(Source::Dataset(&dataset), &Extent::Whole));
        self.following.pop();
        outcome
    }

    fn attribute_target(&mut self, object: Option<Object>, name: &[u8]) -> Result<()> {
        self.put(" {");
        self.indented(|this| {
            let Some((Ok(attribute), object)) = object.map(|object| (object.attribute(name), object)) else {
                this.line("NULL");
                return Ok(());
            };
            this.datatype_indented(attribute.datatype(), 1);
            this.dataspace(attribute.dataspace());
            if !this.settings.has_regions || this.following.len() >= MAX_DEPTH || this.following.contains(&object) {
                return Ok(());
            }
            this.following.push(object);
            let outcome = this.data(Source::Attribute(&attribute), &Extent::Whole);
            this.following.pop();
            outcome
        })?;
        self.line("}");
        Ok(())
    }

    fn region_target(&mut self, object: Object, stored: &[u8], is_first: bool) -> Result<()> {
        let selection = Selection::decode(&mut Decoder::new("region reference", stored, object.file().widths()))?;
        let (open, kind) = match selection {
            Selection::All | Selection::None => return Ok(()),
            Selection::Slab(ref slab) if slab.unlimited_axis().is_some() => return Ok(()),
            Selection::Points(_) => ("{", "REGION_TYPE POINT  "),
            _ => (" {", "REGION_TYPE BLOCK  "),
        };
        let dataset = object.into_dataset(&DatasetAccess::DEFAULT)?;
        self.add(open);
        self.put_pending(!is_first);
        self.indented(|this| {
            this.add(kind);
            this.add_places(&selection)?;
            this.line("");
            this.datatype_indented(dataset.datatype(), 1);
            this.dataspace(&dataset.dataspace());
            if this.settings.has_regions { this.region_data(&dataset, &selection) } else { Ok(()) }
        })?;
        self.line("}");
        Ok(())
    }

    fn region_data(&mut self, dataset: &Dataset, selection: &Selection) -> Result<()> {
        self.block("DATA {", |this| {
            selection.validate(&dataset.dims())?;
            let mut pen = Pen::new(this.pen.rules, this.pen.level, true);
            this.values(Source::Dataset(dataset), &Extent::Region(selection), &mut pen)
        })
    }

    /// Adds the points of a selection, or the opposite corners of its boxes.
    pub(super) fn add_places(&mut self, selection: &Selection) -> Result<()> {
        let numbers = selection.block_count().saturating_mul(selection.rank().unwrap_or(0) as u64);
        let is_listed = !matches!(selection, Selection::Slab(_));
        ensure!(is_listed || numbers <= MOST_NUMBERS, "a selection has too many blocks to list");
        let (out, is_numbered, mut count) = (&mut self.pending, self.settings.numbers_regions, 0_u64);
        let mut add = |unit: &str, place: &dyn Text| {
            let separator = (count > 0).then_some(&[b',', BREAK, b' '][..]);
            (separator, is_numbered.then_some((unit, count, ": ")), "(", place, ")").append_to(out);
            count += 1;
        };
        if let Selection::Points(points) = selection {
            points.iter().for_each(|point| add("Pt", &List(point, ",")));
        }
        selection.for_each_block(0, &mut |sides| {
            let (first, last) = (sides.iter().map(|side| side.start), sides.iter().map(|side| side.end - 1));
            add("Blk", &(List(first, ","), ")-(", List(last, ",")));
            ControlFlow::Continue(())
        });
        Ok(())
    }
}
