//! The same type has different sizes in a file and in memory once it points outside itself.

use super::{Class, Datatype, Member, ReferenceKind};
use crate::Widths;

/// The size of each kind of descriptor, in one place where elements are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Placement {
    /// A variable-length string.
    pub string: usize,
    /// A variable-length sequence.
    pub sequence: usize,
    /// An object reference.
    pub object_reference: usize,
    /// A region reference.
    pub region_reference: usize,
    /// A revised reference.
    pub revised_reference: usize,
}

impl Placement {
    /// In a C program: `char *`, `hvl_t`, `hobj_ref_t`, `hdset_reg_ref_t` and `H5R_ref_t`.
    pub const C: Self = Self {
        string: size_of::<usize>(),
        sequence: 2 * size_of::<usize>(),
        object_reference: 8,
        region_reference: 12,
        revised_reference: 64,
    };

    /// In a file with these widths.
    pub const fn file(widths: Widths) -> Self {
        let heap_id = widths.address + 4;
        Self {
            string: 4 + heap_id,
            sequence: 4 + heap_id,
            object_reference: widths.address,
            region_reference: heap_id,
            revised_reference: 2 + 4 + heap_id,
        }
    }

    /// The size of one kind of reference.
    pub const fn reference_size(self, kind: ReferenceKind) -> usize {
        match kind {
            ReferenceKind::Object => self.object_reference,
            ReferenceKind::Region => self.region_reference,
            ReferenceKind::Revised => self.revised_reference,
        }
    }
}

impl Datatype {
    /// This type with its descriptors sized for `placement`. Later members move; gaps stay.
    #[inline]
    pub fn placed(&self, placement: Placement) -> Self {
        match &self.class {
            Class::VarString(_) => Self { size: placement.string, ..self.clone() },
            Class::Reference(kind) => Self::reference(*kind, placement),
            Class::Sequence(base) => Self::sequence(base.placed(placement), placement),
            Class::Array(array) if self.is_indirect() => Self::array(array.base.placed(placement), &array.dims),
            Class::Compound(members) if self.is_indirect() => place_members(self.size, members, placement),
            _ => self.clone(),
        }
    }
}

/// As in libhdf5, the members come out in the order of their offsets.
fn place_members(size: usize, members: &[Member], placement: Placement) -> Datatype {
    let mut members = members.to_vec();
    members.sort_by_key(|member| member.offset);
    let mut growth = 0_isize;
    for member in &mut members {
        member.offset = member.offset.saturating_add_signed(growth);
        let placed = member.datatype.placed(placement);
        growth = growth.saturating_add(placed.size.wrapping_sub(member.datatype.size) as isize);
        member.datatype = placed;
    }
    Datatype { size: size.saturating_add_signed(growth), class: Class::Compound(members.into()) }
}
