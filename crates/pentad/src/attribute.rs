//! Attributes.

use std::cell::OnceCell;

use ndarray::{Array, Array1, Array2, ArrayD, ArrayViewMut, AsArray, Dimension};
use pentad_array::{Memory, MemoryMut, Rules, Selection as Elements};
use pentad_engine::{self as engine, AttributeSpec};
use pentad_format::{Dataspace, Dims};

use crate::content::{Content, Data, content_methods};
use crate::object::charset;
use crate::transfer::{Container, Transfer, Way, rules};
use crate::types::Element;
use crate::{Datatype, Error, Extents, H5Type, NamedType, Result, Value};

/// A small named array that is attached to a group, a dataset or a named type. It is read and written whole.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let file = pentad::File::create(folder.path().join("tagged.h5"))?;
/// file.set_attr("title", &"Tides")?;
/// file.new_attr_builder().with_data(&[59.9, 10.7]).create("position")?;
///
/// assert_eq!(file.attr("title")?.read_scalar::<String>()?, "Tides");
/// assert_eq!(file.attr("position")?.read_raw::<f64>()?, [59.9, 10.7]);
/// # Ok::<(), pentad::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Attribute {
    pub(crate) inner: engine::Attribute,
    rules: Rules,
}

impl Attribute {
    #[inline]
    pub(crate) fn new(inner: engine::Attribute) -> Self {
        Self { inner, rules: Rules::Exact }
    }

    /// Its name.
    pub fn name(&self) -> String {
        self.inner.name().to_string()
    }

    /// The exact bytes of its name, which need not be UTF-8.
    pub fn name_bytes(&self) -> &[u8] {
        self.inner.name()
    }

    #[cold]
    fn blame(&self, error: Error) -> Error {
        blame_attribute(self.inner.owner(), self.inner.name(), error)
    }

    container_methods!();

    #[inline]
    fn transfer<R>(&self, _: Way, transfer: impl FnOnce() -> Result<R>) -> Result<R> {
        transfer()
    }
}

#[cold]
fn blame_attribute(owner: &engine::Object, name: &[u8], error: Error) -> Error {
    owner.blame(error.in_object(&[&owner.name()[..], b"@", name].concat()))
}

impl Container for Attribute {
    #[inline]
    fn dims(&self) -> Dims {
        self.inner.dataspace().dims().into()
    }

    #[inline]
    fn is_null(&self) -> bool {
        *self.inner.dataspace() == Dataspace::Null
    }

    fn stored_type(&self) -> &Datatype {
        self.inner.datatype()
    }

    fn rules(&self) -> Rules {
        self.rules
    }

    #[inline]
    fn read_bytes(&self, _: &Elements, memory: MemoryMut) -> Result<()> {
        self.inner.read(memory)
    }

    fn write_bytes(&self, _: &Elements, memory: Memory) -> Result<()> {
        self.inner.write(memory)
    }
}

/// The options of a new attribute.
#[must_use]
pub struct AttributeBuilder<'a> {
    owner: &'a engine::Object,
    content: Content<'a>,
}

impl<'a> AttributeBuilder<'a> {
    #[inline]
    pub(crate) fn new(owner: &'a engine::Object) -> Self {
        Self { owner, content: Content::default() }
    }

    content_methods!();

    /// Creates it. Without data it holds zeros.
    #[inline]
    pub fn create(self, name: impl AsRef<[u8]>) -> Result<Attribute> {
        self.make(name.as_ref(), engine::Object::create_attribute)
    }

    /// Creates it in place of any attribute of that name, which stays if this fails.
    pub fn replace(self, name: impl AsRef<[u8]>) -> Result<Attribute> {
        self.make(name.as_ref(), engine::Object::replace_attribute)
    }

    fn make(self, name: &[u8], create: Create) -> Result<Attribute> {
        let (owner, rules) = (self.owner, rules(self.content.is_lossy));
        let made = self.content.settle().and_then(|(datatype, dataspace, data)| {
            let spec = AttributeSpec { datatype, dataspace, charset: charset(name) };
            let unborn = Unborn { owner, name, spec, rules, create, made: OnceCell::new() };
            data.map_or(Ok(()), |data| data.write(Transfer::whole(&unborn)))?;
            unborn.made.into_inner().map_or_else(|| create(owner, name, &unborn.spec, None), Ok)
        });
        Ok(Attribute { inner: made.map_err(|error| blame_attribute(owner, name, error))?, rules })
    }
}

/// One of the engine's ways to create an attribute.
type Create = fn(&engine::Object, &[u8], &AttributeSpec, Option<Memory>) -> Result<engine::Attribute>;

/// An attribute that its first write creates, so that a failed conversion leaves nothing behind.
struct Unborn<'a> {
    owner: &'a engine::Object,
    name: &'a [u8],
    spec: AttributeSpec,
    rules: Rules,
    create: Create,
    made: OnceCell<engine::Attribute>,
}

impl Container for Unborn<'_> {
    fn dims(&self) -> Dims {
        self.spec.dataspace.dims().into()
    }

    fn is_null(&self) -> bool {
        self.spec.dataspace == Dataspace::Null
    }

    fn stored_type(&self) -> &Datatype {
        self.spec.datatype.datatype()
    }

    fn rules(&self) -> Rules {
        self.rules
    }

    fn read_bytes(&self, _: &Elements, _: MemoryMut) -> Result<()> {
        Err(Error::not_found("attribute", self.name))
    }

    fn write_bytes(&self, _: &Elements, memory: Memory) -> Result<()> {
        (self.create)(self.owner, self.name, &self.spec, Some(memory)).map(|made| _ = self.made.set(made))
    }
}
