//! Conversion between datatypes, compiled once for each pair.

mod hooks;

use pentad_format::Datatype;

pub use hooks::{Context, Converter, Converters, Exception, Exceptions, Rules, Verdict};

use crate::kernels::{Buffer, Stretches};
use crate::{Error, Result};

/// The bytes from one element's start to the next. A source stride of zero repeats one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strides {
    /// In the source.
    pub src: usize,
    /// In the destination.
    pub dst: usize,
}

/// A plan for turning elements of one type into another. Cloning is cheap.
#[derive(Clone)]
pub struct Conversion {
    sizes: Strides,
}

impl Conversion {
    /// Compiles the conversion, or says why there is none.
    #[inline]
    pub fn new(src: &Datatype, dst: &Datatype, rules: Rules) -> Result<Self> {
        Self::with_converters(src, dst, rules, None)
    }

    /// The same, with conversions that replace the built-in ones.
    pub fn with_converters(src: &Datatype, dst: &Datatype, _: Rules, _: Option<&dyn Converters>) -> Result<Self> {
        if src != dst || src.is_indirect() {
            return Err(Error::Inconvertible("the datatypes differ".into()));
        }
        Ok(Self::identity(src.size))
    }

    /// Copies elements of `size` bytes.
    #[inline]
    pub fn identity(size: usize) -> Self {
        Self { sizes: Strides { src: size, dst: size } }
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
        true
    }

    /// Whether some bytes of the destination are kept or read.
    #[inline]
    pub fn needs_background(&self) -> bool {
        false
    }

    /// Whether it needs a source or a sink.
    #[inline]
    pub fn is_indirect(&self) -> bool {
        false
    }

    /// Whether any thread may run it, with an empty context.
    #[inline]
    pub fn is_thread_safe(&self) -> bool {
        true
    }

    /// Whether some value can make it fail, apart from the doings of an exception handler.
    #[inline]
    pub fn can_fail(&self) -> bool {
        false
    }

    /// Converts the first `count` elements. `dst` holds the background.
    #[inline]
    pub fn run(&self, src: &[u8], dst: &mut [u8], count: usize, context: &mut Context) -> Result<()> {
        self.run_strided(src, dst, self.sizes, count, context)
    }

    /// The same for elements that lie apart.
    pub fn run_strided(
        &self,
        src: &[u8],
        dst: &mut [u8],
        strides: Strides,
        count: usize,
        _: &mut Context,
    ) -> Result<()> {
        let to = Stretches { start: 0, length: self.sizes.dst, stride: strides.dst, repeat: count };
        if count > 0 {
            Buffer::new(dst).copy(to, src, Stretches { stride: strides.src, ..to });
        }
        Ok(())
    }
}
