//! Elements that point to objects, regions and attributes.

use pentad_array::Arena;
use pentad_format::datatype::ReferenceKind;
use pentad_format::reference::{self, Part};

use super::{Element, H5Type, Reader, Writer};
use crate::{Datatype, Result};

macro_rules! reference {
    ($(#[$doc:meta])* $name:ident $kind:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name(pub(crate) reference::Reference);

        impl $name {
            /// Whether it points nowhere, as the default does.
            pub fn is_null(&self) -> bool {
                self.0.object.is_none()
            }
        }

        impl AsRef<reference::Reference> for $name {
            fn as_ref(&self) -> &reference::Reference {
                &self.0
            }
        }

        impl Element for $name {
            const SIZE: usize = Arena::PLACEMENT.reference_size(ReferenceKind::$kind);

            fn datatype() -> Datatype {
                Datatype::reference(ReferenceKind::$kind, Arena::PLACEMENT)
            }

            fn encode(&self, out: &mut Writer) -> Result<()> {
                out.arena.push_reference(self.0.clone()).encode(out)
            }
        }

        impl H5Type for $name {
            fn decode(input: &mut Reader) -> Result<Self> {
                Ok(Self(input.arena.reference(input.take(Self::SIZE))?))
            }
        }
    };
}

reference! {
    /// Points to an object in the same file. [`Object::reference`](crate::Object::reference) makes one, and
    /// [`File::dereference`](crate::File::dereference) follows it.
    ObjectReference Object
}

reference! {
    /// Points to some elements of a dataset in the same file.
    /// [`Dataset::region_reference`](crate::Dataset::region_reference) makes one.
    RegionReference Region
}

reference! {
    /// Points to an object, a region or an attribute, in the form that needs libhdf5 1.12 or later.
    Reference Revised
}

impl Reference {
    /// Whether it points to some elements of a dataset.
    pub fn is_region(&self) -> bool {
        matches!(self.0.part, Part::Region { .. })
    }

    /// The name of the attribute that it points to, if it does.
    pub fn attribute_name(&self) -> Option<&bstr::BString> {
        if let Part::Attribute(name) = &self.0.part { Some(name) } else { None }
    }
}

impl From<ObjectReference> for Reference {
    fn from(reference: ObjectReference) -> Self {
        Self(reference.0)
    }
}

impl From<RegionReference> for Reference {
    fn from(reference: RegionReference) -> Self {
        Self(reference.0)
    }
}
