//! The header messages that describe a dataset.

use pentad_format::external_files::ExternalFiles;
use pentad_format::fill::{AllocationTime, Fill, FillTime, FillValue};
use pentad_format::header::{Header, Message, MessageKind, flags};
use pentad_format::layout::Layout;
use pentad_format::pipeline::Pipeline;
use pentad_format::{Address, Dataspace, Datatype, Encoder};

use super::checksums::Claim;
use crate::meta::Meta;
use crate::object::{datatype_of, header};
use crate::{Error, Result};

/// All that a header says of a dataset's elements.
pub(crate) struct Messages {
    pub datatype: Datatype,
    pub named_type: Option<Address>,
    pub dataspace: Dataspace,
    pub layout: Layout,
    pub pipeline: Pipeline,
    pub fill: Fill,
    pub external: Option<ExternalFiles>,
    pub checksums: Claim,
}

impl Messages {
    /// Decodes those of the dataset at `address`.
    pub fn load(meta: &mut Meta, address: Address) -> Result<Self> {
        let (is_followed, header) = (meta.storage.is_followed, header::peek(meta, address)?);
        if !header.may_share() {
            return Self::decode(None, header, is_followed);
        }
        let header = header::get(meta, address)?;
        Self::decode(Some(meta), &header, is_followed)
    }

    /// Only shared messages need `meta`.
    fn decode(mut meta: Option<&mut Meta>, header: &Header, is_followed: bool) -> Result<Self> {
        let damaged = |why| Error::damaged("dataset", header.address(), why);
        let (datatype, named_type) = match meta.as_deref_mut() {
            Some(meta) => datatype_of(meta, header)?,
            None => {
                let datatype = header::decode_with(None, header, MessageKind::DATATYPE, Datatype::decode)?;
                (datatype.ok_or_else(|| damaged("it has no datatype"))?, None)
            }
        };
        let dataspace = header::decode_with(meta.as_deref_mut(), header, MessageKind::DATASPACE, Dataspace::decode)?;
        let layout = header::decode_with(meta.as_deref_mut(), header, MessageKind::LAYOUT, Layout::decode)?;
        let layout = layout.ok_or_else(|| damaged("it has no layout"))?;
        let fill = match header::decode_with(meta.as_deref_mut(), header, MessageKind::FILL_VALUE, Fill::decode)? {
            Some(fill) => fill,
            None => old_fill(
                header::decode_with(meta.as_deref_mut(), header, MessageKind::OLD_FILL_VALUE, FillValue::decode)?,
                &layout,
            ),
        };
        let external =
            header::decode_with(meta.as_deref_mut(), header, MessageKind::EXTERNAL_FILES, ExternalFiles::decode)?;
        // The other layouts have storage of their own, which must then be large enough.
        let external = external.filter(|_| matches!(layout, Layout::Contiguous { .. }));
        let has_blocks = external.is_none() && matches!(layout, Layout::Contiguous { .. } | Layout::Chunked(_));
        Ok(Self {
            datatype,
            named_type,
            dataspace: dataspace.ok_or_else(|| damaged("it has no dataspace"))?,
            layout,
            pipeline: header::decode_with(meta, header, MessageKind::PIPELINE, Pipeline::decode)?.unwrap_or_default(),
            fill,
            external,
            checksums: Claim::of(header, has_blocks, is_followed)?,
        })
    }

    /// The bytes in all the elements, saturating.
    pub fn size(&self) -> u64 {
        self.dataspace.element_count().saturating_mul(self.datatype.size as u64)
    }

    /// Fails unless the messages agree on sizes.
    pub fn verify(&self, address: Address) -> Result<()> {
        let room = match (&self.external, &self.layout) {
            (Some(files), _) => files.slots.iter().fold(0_u64, |room, slot| room.saturating_add(slot.size)),
            (None, Layout::Compact(data)) => data.len() as u64,
            (None, &Layout::Contiguous { address: Some(_), size: Some(size) }) => size,
            _ => u64::MAX,
        };
        if self.fill.value.bytes().is_some_and(|element| element.len() != self.datatype.size) {
            Err(Error::damaged("dataset", address, "its fill value is not the size of an element"))
        } else if room < self.size() {
            Err(Error::damaged("dataset", address, "its storage is too small for its elements"))
        } else {
            Ok(())
        }
    }
}

/// What libhdf5 assumes of a dataset from before the present fill value message.
fn old_fill(value: Option<FillValue>, layout: &Layout) -> Fill {
    let allocation = match layout {
        Layout::Compact(_) => AllocationTime::Early,
        Layout::Contiguous { .. } => AllocationTime::Late,
        Layout::Chunked(_) | Layout::Virtual { .. } => AllocationTime::Incremental,
    };
    let value = value.filter(|value| value.bytes().is_some()).unwrap_or(FillValue::Undefined);
    Fill { allocation, time: FillTime::IfSet, value }
}

/// Replaces the layout message of the dataset at `address`.
pub(crate) fn store_layout(meta: &mut Meta, address: Address, layout: &Layout) -> Result<()> {
    let mut bytes = Vec::with_capacity(64);
    layout.encode(&mut Encoder::new(&mut bytes, meta.widths))?;
    header::set(meta, address, &Message::new(MessageKind::LAYOUT, 0, &bytes))
}

/// Replaces the dataspace message of the dataset at `address`.
pub(super) fn store_dataspace(meta: &mut Meta, address: Address, dataspace: &Dataspace) -> Result<()> {
    let mut bytes = Vec::with_capacity(64);
    dataspace.encode(dataspace.version(meta.bounds)?, &mut Encoder::new(&mut bytes, meta.widths))?;
    let flags = if meta.objects.shared_table.is_none() { 0 } else { flags::NEVER_SHARE };
    header::set(meta, address, &Message::new(MessageKind::DATASPACE, flags, &bytes))?;
    header::touch(meta, address)
}
