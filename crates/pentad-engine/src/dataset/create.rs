//! Making a dataset. Every fault in what was asked for is found before the file changes.

use std::ops::Range;

use pentad_array::Memory;
use pentad_format::datatype::Class;
use pentad_format::fill::{AllocationTime, Fill, FillTime, FillValue};
use pentad_format::header::{Message, MessageKind, flags};
use pentad_format::layout::{ChunkPlan, Chunking, IndexKind, Layout};
use pentad_format::pipeline::Pipeline;
use pentad_format::{Address, Bounds, Dataspace, Datatype, Encoder, Release, UNLIMITED, product};
use smallvec::SmallVec;

use super::backing::{External, Home, open_index};
use super::messages::Messages;
use super::shared::{Elements, Shared, blank_element};
use super::{Dataset, DatasetAccess, DatasetCreation, DatasetSpec, Element, FillSpec, LayoutSpec, checksums, mapped};
use crate::heap::global::{self, HeapSink};
use crate::meta::{Meta, zeroed};
use crate::object::{self, encode_datatype, header};
use crate::{Error, File, ObjectKind, Place, Result};

/// The bytes that libhdf5 gives a header's messages, so that a few attributes fit.
const USUAL_HEADER: usize = 256;

/// The most bytes that a layout message has room for.
const LARGEST_COMPACT: u64 = 65_520;

/// Where the description of a new dataset comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The program, which so vouches for the names of other files in it.
    Program,
    /// Another dataset, whose elements are to be stored in a new way, or a log.
    Recast,
    /// Another dataset that is stored alike, so that what its writer allowed holds here too.
    Elements,
    /// The same, and its chunks follow as they are stored.
    Chunks,
}

pub(super) fn create(
    file: &File,
    place: Option<Place>,
    spec: &DatasetSpec,
    access: &DatasetAccess,
    origin: Origin,
) -> Result<Dataset> {
    let is_new = matches!(origin, Origin::Program | Origin::Recast);
    let DatasetSpec { dataspace, creation, .. } = spec;
    let datatype = spec.datatype.datatype().placed(file.placement());
    datatype.validate().map_err(Error::invalid)?;
    dataspace.validate().map_err(|why| Error::invalid(format!("the dataset's shape is impossible: {why}")))?;
    if is_new {
        check_layout(creation, dataspace, datatype.size as u64)?;
    }
    checksums::check_creation(file, creation)?;
    let mut fill = fill_of(file, creation, &datatype, is_new)?;
    if file.ranks().is_some() && creation.pipeline.is_empty() && !matches!(creation.layout, LayoutSpec::Virtual(_)) {
        // A rank that writes alone cannot allocate.
        fill.allocation = AllocationTime::Early;
    }
    let mut pipeline = Pipeline::default();
    if let LayoutSpec::Chunked(chunk) = &creation.layout {
        pipeline.clone_from(&creation.pipeline);
        if is_new {
            pentad_filters::localise(&mut pipeline, &datatype, chunk, fill.value.bytes())?;
        }
    }
    let (named_type, dataspace) = (spec.datatype.address_in(file), dataspace.clone());
    let layout = Layout::Contiguous { address: None, size: None };
    let mut messages = Messages {
        datatype,
        named_type,
        dataspace,
        layout,
        pipeline,
        fill,
        external: None,
        checksums: Default::default(),
    };

    let (pinned, shared) = file.edit(|meta| {
        let pinned = object::create(meta, place, ObjectKind::Dataset, |meta| build(meta, creation, &mut messages))?;
        let shared = Shared::new(file.core(), meta, pinned.address, messages, access)?;
        meta.datasets.insert(shared.clone());
        Ok((pinned, shared))
    })?;
    let dataset = Dataset::new(pinned.into_object(file), shared);
    let shared = dataset.shared();
    match &shared.elements {
        Elements::Virtual(mapped) if origin == Origin::Program => mapped.trust(file),
        Elements::Blocks(backing) => match &backing.home {
            Home::External(files) if origin == Origin::Program => files.trust(),
            Home::Chunked(index)
                if origin == Origin::Chunks && index.lock().chunking().index != IndexKind::Implicit => {}
            // A numbered transaction allocates at its commit.
            _ if shared.fill.allocation == AllocationTime::Early && !file.is_numbered() => {
                backing.allocate_all(&shared.state.write().dims, false).map_err(|error| file.poison(error))?;
            }
            _ => {}
        },
        _ => {}
    }
    Ok(dataset)
}

fn check_layout(creation: &DatasetCreation, dataspace: &Dataspace, element: u64) -> Result<()> {
    let (dims, max, external) = (dataspace.dims(), dataspace.max_dims(), &creation.external);
    let size = dataspace.element_count().checked_mul(element);
    // As in libhdf5, a dataset with no axes passes over optional filters.
    let needs_filters = creation.pipeline.filters.iter().any(|filter| !dims.is_empty() || !filter.optional);
    let why = match &creation.layout {
        layout if !external.is_empty() && *layout != LayoutSpec::Contiguous => {
            "external files need the contiguous layout"
        }
        LayoutSpec::Chunked(_) if dims.is_empty() => "a scalar or null dataset cannot have chunks",
        LayoutSpec::Chunked(chunk) if chunk.len() != dims.len() => "the chunks and the dataset differ in rank",
        LayoutSpec::Chunked(chunk) if chunk.contains(&0) => "a chunk cannot be empty",
        LayoutSpec::Chunked(chunk) if (0..dims.len()).any(|axis| dims[axis] > 0 && chunk[axis] > max[axis]) => {
            "a chunk cannot be larger than the dataset's largest shape"
        }
        LayoutSpec::Chunked(_) => return Ok(()),
        _ if needs_filters => "filters need the chunked layout",
        LayoutSpec::Virtual(_) => return Ok(()),
        _ if !external.is_empty() => return check_external(creation, dataspace, element),
        _ if dims != max => "a dataset that can grow needs the chunked layout",
        LayoutSpec::Compact if size.is_none_or(|size| size > LARGEST_COMPACT) => {
            "compact data must be smaller than 64 KiB"
        }
        LayoutSpec::Compact if creation.allocation.is_some_and(|time| time != AllocationTime::Early) => {
            "a compact dataset must be allocated early"
        }
        _ if size.is_none() => "the dataset's size in bytes exceeds 64 bits",
        _ => return Ok(()),
    };
    Err(Error::invalid(why))
}

fn check_external(creation: &DatasetCreation, dataspace: &Dataspace, element: u64) -> Result<()> {
    let (dims, max, files) = (dataspace.dims(), dataspace.max_dims(), &creation.external);
    let room = files.iter().fold(0_u64, |room, file| room.saturating_add(file.size));
    let why = if dims.iter().zip(max).skip(1).any(|(dim, max)| dim != max) {
        "with external files, only the first axis can grow"
    } else if files.iter().any(|file| file.name.is_empty() || file.name.contains(&0)) {
        "an external file's name must be text, and not empty"
    } else if files.len() > 2000 || files.iter().rev().skip(1).any(|file| file.size == UNLIMITED) {
        "there can be at most 2000 external files, and only the last can be unlimited"
    } else if *dataspace != Dataspace::Null && room < product(max).saturating_mul(element) {
        "the external files are too small for the dataset's largest shape"
    } else {
        return Ok(());
    };
    Err(Error::invalid(why))
}

fn fill_of(file: &File, creation: &DatasetCreation, datatype: &Datatype, is_new: bool) -> Result<Fill> {
    let is_variable = datatype.contains(&|class| matches!(class, Class::VarString(_) | Class::Sequence(_)));
    let time = match (creation.fill_time, &creation.fill) {
        (time, _) if !is_new => time,
        (FillTime::Never, _) if is_variable => return Err(Error::invalid("variable-length data must be filled")),
        (FillTime::Allocation, FillSpec::Undefined) => return Err(Error::invalid("there is no value to fill with")),
        (FillTime::IfSet, FillSpec::Default) if is_variable => FillTime::Allocation,
        (time, _) => time,
    };
    let value = match &creation.fill {
        FillSpec::Undefined => FillValue::Undefined,
        FillSpec::Default => FillValue::Default,
        FillSpec::Value(element) => FillValue::Bytes(stored_element(file, element, datatype)?),
    };
    Ok(Fill { allocation: creation.allocation.unwrap_or(creation.layout.default_allocation()), time, value })
}

fn stored_element(file: &File, element: &Element, datatype: &Datatype) -> Result<Vec<u8>> {
    let (mut bytes, mut arena, mut sink) = (zeroed(datatype.size)?, element.arena(), HeapSink::lasting(file));
    let mut value = Memory::flat(element.datatype(), element.bytes()).with_source(&mut arena).with_rules(element.rules);
    value.pack(datatype, &mut bytes, Some(&mut sink))?;
    sink.finish().map(|()| bytes)
}

/// Header messages that are being put together.
struct Draft {
    bytes: Vec<u8>,
    messages: SmallVec<[(MessageKind, u8, Range<usize>); 8]>,
}

impl Draft {
    /// Ends a message that is all that was appended since the last.
    #[inline]
    fn end(&mut self, kind: MessageKind, flags: u8) {
        let start = self.messages.last().map_or(0, |last| last.2.end);
        self.messages.push((kind, flags, start..self.bytes.len()));
    }
}

/// Completes `messages` with the layout, and makes the header.
fn build(meta: &mut Meta, creation: &DatasetCreation, messages: &mut Messages) -> Result<Address> {
    let (bounds, widths) = (meta.bounds, meta.widths);
    let mut draft = Draft { bytes: Vec::with_capacity(USUAL_HEADER), messages: SmallVec::new() };
    let Messages { datatype, dataspace, fill, pipeline, .. } = &*messages;
    header::plan(meta, &creation.object)?;
    dataspace.encode(dataspace.version(bounds)?, &mut Encoder::new(&mut draft.bytes, widths))?;
    // libhdf5 cuts a shared dataspace short when it resizes the dataset.
    let is_fixed =
        matches!(creation.layout, LayoutSpec::Compact | LayoutSpec::Contiguous) && creation.external.is_empty();
    draft.end(
        MessageKind::DATASPACE,
        if is_fixed || meta.objects.shared_table.is_none() { 0 } else { flags::NEVER_SHARE },
    );
    let type_flags = encode_datatype(meta, datatype, messages.named_type, &mut draft.bytes)?;
    draft.end(MessageKind::DATATYPE, type_flags);
    fill.encode(Fill::version(bounds)?, &mut Encoder::new(&mut draft.bytes, widths));
    draft.end(MessageKind::FILL_VALUE, flags::CONSTANT);
    if fill.value.bytes().is_some() && bounds.low == Release::Earliest {
        fill.value.encode(&mut Encoder::new(&mut draft.bytes, widths));
        draft.end(MessageKind::OLD_FILL_VALUE, flags::CONSTANT);
    }
    if !pipeline.is_empty() {
        pipeline.encode(pipeline.version(bounds)?, &mut Encoder::new(&mut draft.bytes, widths))?;
        draft.end(MessageKind::PIPELINE, flags::CONSTANT);
    }
    messages.layout = layout_of(meta, creation, messages)?;
    messages.layout.encode(&mut Encoder::new(&mut draft.bytes, widths))?;
    draft.end(MessageKind::LAYOUT, 0);
    if !creation.external.is_empty() {
        let files = messages.external.insert(External::store(meta, &creation.external)?);
        files.encode(&mut Encoder::new(&mut draft.bytes, widths));
        draft.end(MessageKind::EXTERNAL_FILES, flags::CONSTANT);
    }

    let message =
        |(kind, flags, range): &(_, _, Range<usize>)| Message::new(*kind, *flags, &draft.bytes[range.clone()]);
    let mut list = SmallVec::<[Message; 8]>::new();
    draft.messages.iter().for_each(|entry| list.push(message(entry)));
    let compact = if let Layout::Compact(data) = &messages.layout { data.len() } else { 0 };
    let min_size = if creation.minimal_header { 0 } else { USUAL_HEADER + compact };
    if creation.checksums {
        return checksums::create_header(meta, &creation.object, (&list, min_size), messages);
    }
    header::create(meta, &creation.object, &list, min_size)
}

fn layout_of(meta: &mut Meta, creation: &DatasetCreation, messages: &Messages) -> Result<Layout> {
    match &creation.layout {
        LayoutSpec::Contiguous => Ok(Layout::Contiguous { address: None, size: Some(messages.size()) }),
        LayoutSpec::Compact => {
            let mut data = zeroed(messages.size() as usize)?;
            pentad_array::fill(&mut data, blank_element(&messages.fill));
            global::duplicate(meta, &messages.datatype, &mut data).map(|()| Layout::Compact(data))
        }
        LayoutSpec::Chunked(dims) => {
            let plan = ChunkPlan {
                dims,
                element_size: messages.datatype.size as u64,
                dataspace: &messages.dataspace,
                filtered: !messages.pipeline.is_empty(),
                // An implicit index would need checksums for every chunk of the largest shape.
                early: messages.fill.allocation == AllocationTime::Early && !creation.checksums,
                raw_edges: creation.raw_edges,
            };
            // With narrow lengths libhdf5 sees no axis as unlimited, and so refuses an extensible array.
            let is_unreadable = meta.widths.length < 8 && messages.dataspace.max_dims().contains(&UNLIMITED);
            let low = if creation.sparse || is_unreadable { Release::Earliest } else { meta.bounds.low };
            let chunking = Chunking::choose(&plan, Bounds { low, ..meta.bounds })?;
            open_index(meta, messages, &chunking).map(|_| Layout::Chunked(chunking))
        }
        LayoutSpec::Virtual(mappings) => mapped::create(meta, mappings, &messages.dataspace),
    }
}
