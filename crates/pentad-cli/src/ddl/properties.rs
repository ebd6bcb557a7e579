//! How a dataset is stored: its layout, filters and fill value.

use anyhow::Result;
use pentad_array::{Selection, Slice};
use pentad_engine::{Dataset, DatasetCreation, FillSpec, LayoutSpec};
use pentad_format::datatype::Placement;
use pentad_format::fill::{AllocationTime, FillTime};
use pentad_format::mapping::Mapping;
use pentad_format::pipeline::{FilterSpec, id};

use super::Printer;
use super::data::has_time;
use super::types::limit;
use crate::console::{List, Name, Quoted, Spaces};
use crate::values::{INDENT, Writer};

/// The name that a filter was stored with, or else libhdf5's for one of its own.
pub fn filter_name(filter: &FilterSpec) -> &[u8] {
    const OWN: [&str; 6] = ["deflate", "shuffle", "fletcher32", "szip", "nbit", "scaleoffset"];
    match filter.id {
        _ if !filter.name.is_empty() => &filter.name,
        1..=6 => OWN[usize::from(filter.id) - 1].as_bytes(),
        ..256 => b"Unknown library filter",
        _ => b"",
    }
}

impl Printer {
    /// Writes all that a dataset was created with.
    pub fn properties(&mut self, dataset: &Dataset) -> Result<()> {
        let creation = dataset.creation()?;
        let is_virtual = matches!(creation.layout, LayoutSpec::Virtual(_));
        self.block("STORAGE_LAYOUT {", |this| this.layout(dataset, &creation))?;
        if !is_virtual {
            self.block("FILTERS {", |this| {
                if creation.pipeline.filters.is_empty() {
                    this.line("NONE");
                }
                creation.pipeline.filters.iter().try_for_each(|filter| this.filter(filter))
            })?;
        }
        self.block("FILLVALUE {", |this| this.fill(dataset, &creation))?;
        if is_virtual {
            return Ok(());
        }
        self.block("ALLOCATION_TIME {", |this| {
            this.line(match creation.allocation.unwrap_or(creation.layout.default_allocation()) {
                AllocationTime::Early => "H5D_ALLOC_TIME_EARLY",
                AllocationTime::Late => "H5D_ALLOC_TIME_LATE",
                AllocationTime::Incremental => "H5D_ALLOC_TIME_INCR",
            });
            Ok(())
        })
    }

    fn layout(&mut self, dataset: &Dataset, creation: &DatasetCreation) -> Result<()> {
        let stored = self.tolerate(dataset.storage_size())?.unwrap_or(0);
        match &creation.layout {
            LayoutSpec::Compact => {
                self.line("COMPACT");
                self.line(("SIZE ", stored));
            }
            LayoutSpec::Contiguous if creation.external.is_empty() => {
                self.line("CONTIGUOUS");
                self.line(("SIZE ", stored));
                self.line(("OFFSET ", dataset.offset(), dataset.offset().is_none().then_some("HADDR_UNDEF")));
            }
            LayoutSpec::Contiguous => {
                self.line("CONTIGUOUS");
                self.block("EXTERNAL {", |this| {
                    for file in &creation.external {
                        this.line(("FILENAME ", Name(&file.name), " SIZE ", file.size, " OFFSET ", file.offset));
                    }
                    Ok(())
                })?;
            }
            LayoutSpec::Chunked(chunk) => {
                self.line(("CHUNKED ( ", List(chunk, ", "), " )"));
                self.add(("SIZE ", stored));
                if !creation.pipeline.filters.is_empty() {
                    let size = dataset.datatype().placed(Placement::C).size as f64;
                    let plain = dataset.dataspace().element_count() as f64 * size;
                    self.add(format_args!(
                        " ({:.3}:1 COMPRESSION)",
                        if stored > 0 { plain / stored as f64 } else { 0.0 }
                    ));
                }
                self.line("");
            }
            LayoutSpec::Virtual(mappings) => {
                mappings.iter().enumerate().try_for_each(|(number, mapping)| self.mapping(number, mapping))?;
            }
        }
        Ok(())
    }

    fn mapping(&mut self, number: usize, mapping: &Mapping<Selection>) -> Result<()> {
        self.block(("MAPPING ", number, " { "), |this| {
            this.block("VIRTUAL {", |this| this.selection(&mapping.target))?;
            this.block("SOURCE {", |this| {
                this.line(("FILE ", Quoted(&mapping.file)));
                this.line(("DATASET ", Quoted(&mapping.dataset)));
                this.selection(&mapping.source)
            })
        })?;
        self.spill()
    }

    fn selection(&mut self, selection: &Selection) -> Result<()> {
        match selection {
            Selection::All => self.line("SELECTION ALL"),
            Selection::None => self.line("SELECTION NONE"),
            Selection::Points(_) => {
                self.add("SELECTION POINT { ");
                self.add_places(selection)?;
                self.put(" }");
            }
            _ if let Some(slab) = selection.as_regular() => {
                let list = |field: fn(&Slice) -> u64| {
                    ("(", List(slab.slices().iter().map(move |slice| limit(field(slice))), ","), ")")
                };
                let next = ("\n", Spaces(INDENT * self.pen.level));
                self.line("SELECTION REGULAR_HYPERSLAB { ");
                self.add((Spaces(INDENT), "START ", list(|slice| slice.start)));
                self.add((&next, "STRIDE ", list(|slice| slice.stride), &next, "COUNT ", list(|slice| slice.count)));
                self.put((&next, "BLOCK ", list(|slice| slice.block)));
                self.line("}");
            }
            _ => {
                self.line("SELECTION IRREGULAR_HYPERSLAB { ");
                self.pen.level += 1;
                self.pen.start_line("", self.streams.outputs[0].buffer());
                self.pen.level -= 1;
                self.add_places(selection)?;
                self.put("");
                self.line("}");
            }
        }
        Ok(())
    }

    fn filter(&mut self, filter: &FilterSpec) -> Result<()> {
        let parameter = |index: usize| i64::from(filter.parameters.get(index).map_or(0, |&value| value as i32));
        match filter.id {
            id::DEFLATE => self.line(("COMPRESSION DEFLATE { LEVEL ", parameter(0), " }")),
            id::SHUFFLE => self.line("PREPROCESSING SHUFFLE"),
            id::FLETCHER32 => self.line("CHECKSUM FLETCHER32"),
            id::NBIT => self.line("COMPRESSION NBIT"),
            id::SCALE_OFFSET => self.line(("COMPRESSION SCALEOFFSET { MIN BITS ", parameter(0), " }")),
            id::SZIP => self.block("COMPRESSION SZIP {", |this| {
                this.line(("PIXELS_PER_BLOCK ", parameter(1)));
                let options: [&[(i64, &str)]; 4] = [
                    &[(2, "MODE HARDWARE"), (1, "MODE K13")],
                    &[(4, "CODING ENTROPY"), (32, "CODING NEAREST NEIGHBOUR")],
                    &[(8, "BYTE_ORDER LSB"), (16, "BYTE_ORDER MSB")],
                    &[(128, "HEADER RAW")],
                ];
                let chosen =
                    options.iter().filter_map(|choices| choices.iter().find(|(bit, _)| parameter(0) & bit != 0));
                chosen.for_each(|(_, text)| this.line(text));
                Ok(())
            })?,
            _ => self.block("USER_DEFINED_FILTER {", |this| {
                this.line(("FILTER_ID ", filter.id));
                if !filter_name(filter).is_empty() {
                    this.line(("COMMENT ", Name(filter_name(filter))));
                }
                if !filter.parameters.is_empty() {
                    this.line(("PARAMS { ", List((0..filter.parameters.len()).map(parameter), " "), " }"));
                }
                Ok(())
            })?,
        }
        Ok(())
    }

    fn fill(&mut self, dataset: &Dataset, creation: &DatasetCreation) -> Result<()> {
        self.line(match creation.fill_time {
            FillTime::Allocation => "FILL_TIME H5D_FILL_TIME_ALLOC",
            FillTime::Never => "FILL_TIME H5D_FILL_TIME_NEVER",
            FillTime::IfSet => "FILL_TIME H5D_FILL_TIME_IFSET",
        });
        match &creation.fill {
            FillSpec::Undefined => self.line("VALUE  H5D_FILL_VALUE_UNDEFINED"),
            FillSpec::Default => self.line("VALUE  H5D_FILL_VALUE_DEFAULT"),
            FillSpec::Value(_) if has_time(dataset.datatype()) => self.line("VALUE  "),
            FillSpec::Value(element) => {
                let (style, level) = (self.style.clone(), self.pen.level - 1);
                let writer = Writer::new(dataset.datatype(), dataset.file(), &self.places, style, level)?;
                self.line(("VALUE  ", writer.spell(element)?));
            }
        }
        Ok(())
    }
}
