//! The caller's side of a read or a write.

use pentad_format::Datatype;

use crate::convert::Complete;
use crate::{Context, Conversion, Converters, Error, Exceptions, Plan, Result, Rules, Selection, Sink, Source};

static ALL: Selection = Selection::All;

/// Elements to be written.
pub struct Memory<'a> {
    /// Their type.
    pub datatype: &'a Datatype,
    /// The shape of the array in `bytes`. With no axes, the elements simply follow each other.
    pub dims: &'a [u64],
    /// Which elements of the array are meant.
    pub selection: &'a Selection,
    /// The array, at least up to the last selected element.
    pub bytes: &'a [u8],
    /// Follows the elements' descriptors.
    pub source: Option<&'a mut dyn Source>,
    /// What a conversion may do to a value.
    pub rules: Rules,
    /// Decides on values that do not convert exactly.
    pub exceptions: Option<&'a mut dyn Exceptions>,
    /// Conversions that replace the built-in ones.
    pub converters: Option<&'a dyn Converters>,
}

/// Room for elements to be read. What is not selected, and members that the file lacks, stay as they are.
pub struct MemoryMut<'a> {
    /// Their type.
    pub datatype: &'a Datatype,
    /// The shape of the array in `bytes`. With no axes, the elements simply follow each other.
    pub dims: &'a [u64],
    /// Which elements of the array are meant.
    pub selection: &'a Selection,
    /// The array, at least up to the last selected element.
    pub bytes: &'a mut [u8],
    /// Keeps what the elements point to.
    pub sink: Option<&'a mut dyn Sink>,
    /// What a conversion may do to a value.
    pub rules: Rules,
    /// Decides on values that do not convert exactly.
    pub exceptions: Option<&'a mut dyn Exceptions>,
    /// Conversions that replace the built-in ones.
    pub converters: Option<&'a dyn Converters>,
}

impl<'a> Memory<'a> {
    /// Elements that follow each other and fill `bytes`, under [`Rules::Exact`].
    #[inline]
    pub fn flat(datatype: &'a Datatype, bytes: &'a [u8]) -> Self {
        let rules = Rules::Exact;
        Self { datatype, dims: &[], selection: &ALL, bytes, source: None, rules, exceptions: None, converters: None }
    }

    /// The same, with a source for its descriptors.
    pub fn with_source(self, source: &'a mut dyn Source) -> Self {
        Self { source: Some(source), ..self }
    }

    /// The same, for a shorter time. The compiler does not shorten mutable trait objects by itself.
    #[inline]
    pub fn shorten<'b>(self) -> Memory<'b>
    where
        'a: 'b,
    {
        let Self { datatype, dims, selection, bytes, rules, converters, .. } = self;
        let (source, exceptions) = (self.source.map(|source| source as _), self.exceptions.map(|handler| handler as _));
        Memory { datatype, dims, selection, bytes, source, rules, exceptions, converters }
    }

    /// The same, under other rules.
    pub fn with_rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// Checks that `count` elements are selected, and that they lie in the buffer.
    #[inline]
    pub fn validate(&self, count: u64) -> Result<()> {
        validate(self.selection, self.dims, self.datatype.size, self.bytes.len(), count)
    }

    /// The conversion from these elements to `stored`. Under [`Rules::Exact`], that must have all their members.
    #[inline]
    pub fn conversion_to(&self, stored: &Datatype) -> Result<Conversion> {
        Conversion::compile(self.datatype, stored, self.rules, self.converters, Complete::Source)
    }

    /// The context for that conversion.
    #[inline]
    pub fn context<'b>(&'b mut self, sink: Option<&'b mut dyn Sink>) -> Context<'b> {
        let source = self.source.as_deref_mut().map(|source| source as _);
        Context { source, sink, exceptions: self.exceptions.as_deref_mut().map(|handler| handler as _) }
    }

    /// Validates, and converts the selected elements into `out`, which they must fill, as the type `stored`.
    pub fn pack(&mut self, stored: &Datatype, out: &mut [u8], sink: Option<&mut dyn Sink>) -> Result<()> {
        let count = [(out.len() / stored.size) as u64];
        self.validate(count[0])?;
        let conversion = self.conversion_to(stored)?;
        let Self { dims, selection, bytes, .. } = *self;
        let mut context = self.context(sink.map(|sink| sink as _));
        if matches!(selection, Selection::All) {
            return conversion.run(bytes, out, count[0] as usize, &mut context);
        }
        let plan = Plan::new(&ALL, &count, &count, selection, dims)?;
        plan.parts().try_for_each(|part| part.gather_converted(bytes, out, 0, &conversion, &mut context))
    }
}

impl<'a> MemoryMut<'a> {
    /// Elements that follow each other and fill `bytes`, under [`Rules::Exact`].
    #[inline]
    pub fn flat(datatype: &'a Datatype, bytes: &'a mut [u8]) -> Self {
        let rules = Rules::Exact;
        Self { datatype, dims: &[], selection: &ALL, bytes, sink: None, rules, exceptions: None, converters: None }
    }

    /// The same, with a sink for what the elements point to.
    pub fn with_sink(self, sink: &'a mut dyn Sink) -> Self {
        Self { sink: Some(sink), ..self }
    }

    /// The same, under other rules.
    pub fn with_rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// Checks that `count` elements are selected, and that they lie in the buffer.
    #[inline]
    pub fn validate(&self, count: u64) -> Result<()> {
        validate(self.selection, self.dims, self.datatype.size, self.bytes.len(), count)
    }

    /// The conversion from `stored` to these elements. Under [`Rules::Exact`], that must have all their members.
    #[inline]
    pub fn conversion_from(&self, stored: &Datatype) -> Result<Conversion> {
        Conversion::compile(stored, self.datatype, self.rules, self.converters, Complete::Destination)
    }

    /// The buffer, and the context for that conversion.
    #[inline]
    pub fn split<'b>(&'b mut self, source: Option<&'b mut dyn Source>) -> (&'b mut [u8], Context<'b>) {
        let sink = self.sink.as_deref_mut().map(|sink| sink as _);
        (self.bytes, Context { source, sink, exceptions: self.exceptions.as_deref_mut().map(|handler| handler as _) })
    }

    /// Validates, and converts all of `elements`, of the type `stored`, into the selected places.
    pub fn unpack(&mut self, stored: &Datatype, elements: &[u8], source: Option<&mut dyn Source>) -> Result<()> {
        let count = [(elements.len() / stored.size) as u64];
        self.validate(count[0])?;
        let conversion = self.conversion_from(stored)?;
        let Self { dims, selection, .. } = *self;
        let (bytes, mut context) = self.split(source.map(|source| source as _));
        if matches!(selection, Selection::All) {
            return conversion.run(elements, bytes, count[0] as usize, &mut context);
        }
        let plan = Plan::new(&ALL, &count, &count, selection, dims)?;
        plan.parts().try_for_each(|part| part.scatter_converted(elements, 0, bytes, &conversion, &mut context))
    }
}

#[inline]
fn validate(selection: &Selection, dims: &[u64], size: usize, actual: usize, count: u64) -> Result<()> {
    let (selected, end) = match selection {
        Selection::All if dims.is_empty() && count.checked_mul(size as u64) == Some(actual as u64) => return Ok(()),
        Selection::All if dims.is_empty() => (actual.checked_div(size).unwrap_or(0) as u64, count),
        Selection::All => (selection.count(dims), count),
        _ => {
            selection.validate(dims)?;
            (selection.count(dims), selection.runs(dims).end())
        }
    };
    if selected != count {
        return Err(Error::Count { file: count, memory: selected });
    }
    let needed = end.saturating_mul(size as u64);
    if needed > actual as u64 { Err(Error::Buffer { needed, actual }) } else { Ok(()) }
}
