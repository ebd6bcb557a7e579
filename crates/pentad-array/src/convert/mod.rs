//! Conversion between datatypes, compiled once for each pair.

mod batch;
mod compile;
mod describe;
mod hooks;
mod labels;
mod numeric;
mod scalar;
mod step;
mod text;
mod twins;

use std::sync::Arc;

use pentad_format::Datatype;

pub use batch::Strides;
pub(crate) use compile::Complete;
pub use describe::describe;
pub use hooks::{Context, Converter, Converters, Exception, Exceptions, Rules, Verdict};
pub use twins::Twins;

use crate::{Error, Result};
use batch::Batch;
use compile::Compiler;
use step::Step;

/// A plan for turning elements of one type into another. Cloning is cheap.
#[derive(Clone)]
pub struct Conversion {
    sizes: Strides,
    needs: Needs,
    /// `None` copies the bytes.
    step: Option<Arc<Step>>,
}

/// What a conversion asks of those who run it.
#[derive(Clone, Copy, Debug, Default)]
struct Needs {
    background: bool,
    indirect: bool,
    /// The calling thread and its context.
    caller: bool,
    can_fail: bool,
}

impl Needs {
    const FALLIBLE: Self = Self { background: false, indirect: false, caller: false, can_fail: true };
    const INDIRECT: Self = Self { indirect: true, ..Self::FALLIBLE };

    fn and(self, other: Self) -> Self {
        Self {
            background: self.background | other.background,
            indirect: self.indirect | other.indirect,
            caller: self.caller | other.caller,
            can_fail: self.can_fail | other.can_fail,
        }
    }
}

impl std::fmt::Debug for Conversion {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Conversion").field("sizes", &self.sizes).field("needs", &self.needs).finish_non_exhaustive()
    }
}

impl Conversion {
    /// Compiles the conversion between two valid types, or says why there is none. Compounds go by their members'
    /// names, and enumerations by their labels. Between equal types nothing is checked.
    #[inline]
    pub fn new(src: &Datatype, dst: &Datatype, rules: Rules) -> Result<Self> {
        Self::with_converters(src, dst, rules, None)
    }

    /// The same, with conversions that replace the built-in ones.
    #[inline]
    pub fn with_converters(
        src: &Datatype,
        dst: &Datatype,
        rules: Rules,
        converters: Option<&dyn Converters>,
    ) -> Result<Self> {
        Self::compile(src, dst, rules, converters, Complete::Neither)
    }

    #[inline]
    pub(crate) fn compile(
        src: &Datatype,
        dst: &Datatype,
        rules: Rules,
        converters: Option<&dyn Converters>,
        complete: Complete,
    ) -> Result<Self> {
        if src.bits().is_some() && src == dst {
            return Ok(Self::identity(src.size));
        }
        if let Err(why) = src.validate().and(dst.validate()) {
            return Err(Error::Inconvertible(why.into()));
        }
        Compiler { rules, converters, complete }.compile(src, dst)
    }

    /// Copies elements of `size` bytes.
    #[inline]
    pub fn identity(size: usize) -> Self {
        Self { sizes: Strides::both(size), needs: Needs::default(), step: None }
    }

    fn of(sizes: Strides, needs: Needs, step: Step) -> Self {
        Self { sizes, needs, step: Some(Arc::new(step)) }
    }

    /// The bytes in a source element.
    #[inline]
    pub fn src_size(&self) -> usize {
        self.sizes.src
    }

    /// The bytes in a destination element.
    #[inline]
    pub fn dst_size(&self) -> usize {
        self.sizes.dst
    }

    /// Whether copying the bytes does the same.
    #[inline]
    pub fn is_identity(&self) -> bool {
        self.step.is_none()
    }

    /// Whether some bytes of the destination, if only the gaps in a compound, are kept or read.
    #[inline]
    pub fn needs_background(&self) -> bool {
        self.needs.background
    }

    /// Whether it needs a source or a sink.
    #[inline]
    pub fn is_indirect(&self) -> bool {
        self.needs.indirect
    }

    /// Whether any thread may run it, with an empty context.
    #[inline]
    pub fn is_thread_safe(&self) -> bool {
        !self.needs.caller && !self.needs.indirect
    }

    /// Whether it needs a source and a sink, and any thread may run it with [`Twins`](crate::Twins) of them.
    #[inline]
    pub fn takes_twins(&self) -> bool {
        !self.needs.caller && self.needs.indirect
    }

    /// Whether some value can make it fail, apart from the doings of an exception handler.
    #[inline]
    pub fn can_fail(&self) -> bool {
        self.needs.can_fail
    }

    /// Converts the first `count` elements. `dst` holds the background, and is partly written after an error.
    #[inline]
    pub fn run(&self, src: &[u8], dst: &mut [u8], count: usize, context: &mut Context) -> Result<()> {
        self.run_strided(src, dst, self.sizes, count, context)
    }

    /// The same for elements that lie apart.
    #[inline]
    pub fn run_strided(
        &self,
        src: &[u8],
        dst: &mut [u8],
        strides: Strides,
        count: usize,
        context: &mut Context,
    ) -> Result<()> {
        let Some(last) = count.checked_sub(1) else { return Ok(()) };
        for (actual, stride, size) in
            [(src.len(), strides.src, self.sizes.src), (dst.len(), strides.dst, self.sizes.dst)]
        {
            let needed = last.saturating_mul(stride).saturating_add(size);
            if needed > actual {
                return Err(Error::Buffer { needed: needed as u64, actual });
            }
        }
        self.run_batch(Batch { src, dst, sizes: self.sizes, strides, count }, context)
    }

    #[inline]
    fn run_batch(&self, batch: Batch, context: &mut Context) -> Result<()> {
        let Some(step) = &self.step else {
            batch.copy();
            return Ok(());
        };
        step.run(batch, context)
    }
}
