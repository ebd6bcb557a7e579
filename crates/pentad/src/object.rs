//! What groups, datasets and named types have in common.

use pentad_engine as engine;
use pentad_format::datatype::Charset;

use crate::{Dataset, Datatype, Group, ObjectKind, Result};

/// Gives a handle with the field `inner` the methods of every object.
macro_rules! object_methods {
    () => {
        /// Its path from the root, or an empty string if no link leads to it.
        pub fn name(&self) -> String {
            self.inner.name().to_string()
        }

        /// The file that holds it.
        pub fn file(&self) -> $crate::Result<$crate::File> {
            $crate::File::from_engine(self.inner.file())
        }

        /// The address of its header, which no other object in its file has.
        pub fn address(&self) -> u64 {
            self.inner.address()
        }

        /// Its times, and how many links and attributes it has.
        pub fn info(&self) -> $crate::Result<$crate::ObjectInfo> {
            self.inner.info()
        }

        /// Its comment.
        pub fn comment(&self) -> $crate::Result<Option<String>> {
            Ok(self.inner.comment()?.map(|comment| comment.to_string()))
        }

        /// Sets its comment; an empty one removes it.
        pub fn set_comment(&self, comment: &str) -> $crate::Result<()> {
            self.inner.set_comment(comment.as_bytes())
        }

        /// A value that points to it, to store in the same file.
        pub fn reference(&self) -> $crate::types::ObjectReference {
            $crate::types::ObjectReference(pentad_format::reference::Reference::to_object(self.inner.address()))
        }

        /// Its attribute `name`.
        #[inline]
        pub fn attr(&self, name: impl AsRef<[u8]>) -> $crate::Result<$crate::Attribute> {
            self.inner.attribute(name.as_ref()).map($crate::Attribute::new).map_err(|error| self.inner.blame(error))
        }

        /// Whether it has the attribute `name`.
        pub fn attr_exists(&self, name: impl AsRef<[u8]>) -> $crate::Result<bool> {
            self.inner.has_attribute(name.as_ref())
        }

        /// The names of its attributes, sorted.
        pub fn attr_names(&self) -> $crate::Result<Vec<String>> {
            Ok(self.inner.attribute_names($crate::Order::Name)?.iter().map(ToString::to_string).collect())
        }

        /// All its attributes.
        pub fn attrs(&self, order: $crate::Order) -> $crate::Result<Vec<$crate::Attribute>> {
            Ok(self.inner.attributes(order)?.into_iter().map($crate::Attribute::new).collect())
        }

        /// Begins an attribute of the type `T`, a scalar unless it is given a shape.
        pub fn new_attr<T: $crate::types::Element>(&self) -> $crate::AttributeBuilder<'_> {
            self.new_attr_builder().empty::<T>()
        }

        /// Begins an attribute, whose type and shape usually come from its data.
        #[inline]
        pub fn new_attr_builder(&self) -> $crate::AttributeBuilder<'_> {
            $crate::AttributeBuilder::new(&self.inner)
        }

        /// Gives it an attribute that holds one value, in place of any of that name.
        pub fn set_attr<T: $crate::types::Element>(&self, name: impl AsRef<[u8]>, value: &T) -> $crate::Result<()> {
            self.new_attr_builder().with_data($crate::ndarray::aview0(value)).replace(name).map(drop)
        }

        /// Deletes its attribute `name`.
        pub fn delete_attr(&self, name: impl AsRef<[u8]>) -> $crate::Result<()> {
            self.inner.delete_attribute(name.as_ref()).map_err(|error| self.inner.blame(error))
        }

        /// Renames its attribute `name`.
        pub fn rename_attr(&self, name: impl AsRef<[u8]>, new_name: impl AsRef<[u8]>) -> $crate::Result<()> {
            self.inner.rename_attribute(name.as_ref(), new_name.as_ref()).map_err(|error| self.inner.blame(error))
        }
    };
}

/// Gives such a handle `Debug`, equality by identity, and a way to become an [`Object`].
macro_rules! object_traits {
    ($handle:ident) => {
        impl std::fmt::Debug for $handle {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                write!(out, "<{} {:?} in {:?}>", self.inner.kind().name(), self.inner.name(), self.inner.file().name())
            }
        }

        /// Whether both are handles of one object.
        impl PartialEq for $handle {
            fn eq(&self, other: &Self) -> bool {
                pentad_engine::Object::eq(&self.inner, &other.inner)
            }
        }

        impl Eq for $handle {}

        impl From<&$handle> for $crate::Object {
            fn from(handle: &$handle) -> Self {
                Self { inner: pentad_engine::Object::clone(&handle.inner) }
            }
        }
    };
}

/// The encoding to record for a name.
#[inline]
pub(crate) fn charset(name: &[u8]) -> Charset {
    if name.is_ascii() { Charset::Ascii } else { Charset::Utf8 }
}

/// A group, a dataset or a named type.
#[derive(Clone)]
pub struct Object {
    pub(crate) inner: engine::Object,
}

object_traits!(Object);

impl Object {
    /// Which of the three it is.
    pub fn kind(&self) -> ObjectKind {
        self.inner.kind()
    }

    /// It as a group, if it is one.
    #[inline]
    pub fn into_group(self) -> Result<Group> {
        let inner = self.inner.clone().into_group().map_err(|error| self.inner.blame(error))?;
        Ok(Group { inner })
    }

    /// It as a dataset, if it is one.
    #[inline]
    pub fn into_dataset(self) -> Result<Dataset> {
        self.into_dataset_with(&crate::DatasetAccess::default())
    }

    /// It as a dataset, with a choice of cache size and of where its other files are.
    #[inline]
    pub fn into_dataset_with(self, access: &crate::DatasetAccess) -> Result<Dataset> {
        let inner = self.inner.clone().into_dataset(access).map_err(|error| self.inner.blame(error))?;
        Ok(Dataset::new(inner))
    }

    /// It as a named type, if it is one.
    pub fn into_named_type(self) -> Result<NamedType> {
        let inner = self.inner.clone().into_named_type().map_err(|error| self.inner.blame(error))?;
        Ok(NamedType { inner })
    }

    object_methods!();
}

/// A datatype that is stored under a name, for datasets and attributes to share.
#[derive(Clone)]
pub struct NamedType {
    pub(crate) inner: engine::NamedType,
}

object_traits!(NamedType);

impl NamedType {
    /// The type itself.
    pub fn dtype(&self) -> &Datatype {
        self.inner.datatype()
    }

    object_methods!();
}
