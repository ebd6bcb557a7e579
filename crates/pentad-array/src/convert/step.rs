//! The steps that a compiled conversion is made of, and how each runs.

use std::sync::Arc;

use pentad_format::Datatype;
use pentad_format::datatype::{ReferenceKind, Text};

use super::labels::Labels;
use super::numeric::Numeric;
use super::{Batch, Context, Conversion, Converter, Rules, Strides, text};
use crate::{Error, Item, Number, Result};

/// Records are converted field by field, this many bytes at a time, so that they stay in the first cache.
const RECORD_BLOCK: usize = 4096;

pub(super) enum Step {
    Numeric(Numeric),
    Labels(Labels),
    /// Numbers into an enumeration, where each must have a label.
    Labelled(Conversion, Labels),
    Text([Text; 2], Rules),
    /// From a variable-length string to a fixed one.
    LoadText(Text, Rules),
    /// From a fixed string to a variable-length one.
    StoreText(Text, Rules),
    Variable([Item; 2], Conversion),
    Reference([ReferenceKind; 2]),
    /// This many items in each element.
    Items(usize, Conversion),
    Fields(Vec<Field>),
    Zero,
    /// Fails unless the source, the imaginary part of a complex number, is zero.
    RequireReal(Datatype),
    Custom(Arc<dyn Converter>),
}

pub(super) struct Field {
    pub offsets: Strides,
    pub conversion: Conversion,
}

fn given<'a, T: ?Sized>(end: &'a mut Option<&mut T>) -> Result<&'a mut T> {
    let missing = || Error::Indirect("variable-length data and references need a source and a sink".into());
    end.as_deref_mut().ok_or_else(missing)
}

impl Step {
    pub fn run(&self, mut batch: Batch, context: &mut Context) -> Result<()> {
        match self {
            Self::Numeric(numeric) => numeric.run(batch, context),
            Self::Labels(labels) => labels.run(batch, context),
            Self::Labelled(numbers, labels) => {
                numbers.run_batch(batch.field(Strides::both(0), numbers.sizes), context)?;
                labels.check(batch)
            }
            &Self::Text([from, to], rules) => {
                batch.for_each(|src, dst| text::write(text::read(src, from, rules), dst, to, rules))
            }
            &Self::LoadText(to, rules) => {
                let source = given(&mut context.source)?;
                batch.for_each(|src, dst| text::write(source.load(src, Item::String)?.unwrap_or(&[]), dst, to, rules))
            }
            &Self::StoreText(from, rules) => {
                let sink = given(&mut context.sink)?;
                batch.for_each(|src, dst| sink.store(Some(text::read(src, from, rules)), Item::String, dst))
            }
            Self::Variable([from, to], items) if items.is_identity() => {
                let (source, sink) = (given(&mut context.source)?, given(&mut context.sink)?);
                batch.for_each(|src, dst| sink.store(source.load(src, *from)?, *to, dst))
            }
            Self::Variable(kinds, items) => convert_sequences(*kinds, items, batch, context),
            Self::Reference([from, to]) => {
                let (source, sink) = (given(&mut context.source)?, given(&mut context.sink)?);
                batch.for_each(|src, dst| sink.store_reference(&source.load_reference(src, *from)?, *to, dst))
            }
            Self::Items(each, items) if batch.is_dense() => {
                items.run(batch.src, batch.dst, batch.count * each, context)
            }
            Self::Items(each, items) => batch.for_each(|src, dst| items.run(src, dst, *each, context)),
            Self::Fields(fields) => {
                let limit = RECORD_BLOCK / batch.strides.src.max(batch.strides.dst).max(1);
                batch.for_each_block(limit.max(16), |mut block| {
                    fields.iter().try_for_each(|Field { offsets, conversion }| {
                        conversion.run_batch(block.field(*offsets, conversion.sizes), context)
                    })
                })
            }
            Self::Zero => batch.for_each(|_, dst| {
                dst.fill(0);
                Ok(())
            }),
            Self::RequireReal(part) => batch.for_each(|src, _| match Number::decode(part, src) {
                Some(value) if value != Number::Float(0.0) => {
                    Err(Error::Inexact(format!("a complex number would lose its imaginary part, {value}")))
                }
                _ => Ok(()),
            }),
            Self::Custom(converter) => converter.run(batch.src, batch.dst, batch.strides, batch.count, context),
        }
    }
}

fn convert_sequences([from, to]: [Item; 2], items: &Conversion, mut batch: Batch, context: &mut Context) -> Result<()> {
    let (mut loaded, mut converted) = (Vec::new(), Vec::new());
    batch.for_each(|src, dst| {
        let Some(data) = given(&mut context.source)?.load(src, from)? else {
            return given(&mut context.sink)?.store(None, to, dst);
        };
        // The items may need the source themselves.
        data.clone_into(&mut loaded);
        let count = loaded.len() / items.src_size();
        let size = count.saturating_mul(items.dst_size());
        converted.clear();
        converted.try_reserve(size).map_err(|_| Error::Indirect("a sequence is too long for memory".into()))?;
        converted.resize(size, 0);
        given(&mut context.source)?.enter_sequence();
        let outcome = items.run(&loaded, &mut converted, count, context);
        given(&mut context.source)?.leave_sequence();
        outcome?;
        given(&mut context.sink)?.store(Some(&converted), to, dst)
    })
}
