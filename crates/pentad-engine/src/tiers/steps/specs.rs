//! Names, links and the descriptions of new objects in steps.

use std::sync::Arc;

use pentad_array::{Memory, Selection};
use pentad_format::datatype::Charset;
use pentad_format::fill::{AllocationTime, FillTime};
use pentad_format::header::{MessageKind, Phases};
use pentad_format::mapping::Mapping;
use pentad_format::pipeline::{FilterSpec, Pipeline};
use pentad_format::{Address, Dataspace, Datatype};
use pentad_store::buffer::{Buffer, Segment};
use serde::{Deserialize, Serialize};

use super::values::{Value, decode, encode, encode_selection, encode_type};
use crate::tiers::container::Shared;
use crate::{
    CreationOrder, DatasetCreation, DatasetSpec, Element, Error, ExternalFile, File, FillSpec, GroupInfo, GroupSpec,
    LayoutSpec, ObjectSpec, Origin, Place, Remainder, Result, Target, Times, TypeSpec,
};

/// A name in a group, or that of an attribute.
#[derive(Serialize, Deserialize)]
pub(in crate::tiers) struct Name {
    pub(super) group: Address,
    #[serde(with = "serde_bytes")]
    pub(super) name: Vec<u8>,
    is_utf8: bool,
}

impl Name {
    pub(super) fn new(group: Address, name: &[u8]) -> Self {
        Self { group, name: name.to_vec(), is_utf8: false }
    }

    pub(super) fn of(Place { group, name, charset }: Place) -> Self {
        Self { is_utf8: charset == Charset::Utf8, ..Self::new(group, name) }
    }

    pub(super) fn place(&self) -> Place<'_> {
        Place {
            group: self.group,
            name: &self.name,
            charset: if self.is_utf8 { Charset::Utf8 } else { Charset::Ascii },
        }
    }
}

/// What a link leads to.
#[derive(Serialize, Deserialize)]
pub(in crate::tiers) enum Pointer {
    Hard(Address),
    Soft(Vec<u8>),
    External(Vec<u8>, Vec<u8>),
    User(u8, Vec<u8>),
}

impl Pointer {
    pub(super) fn of(target: &Target) -> Self {
        match target.clone() {
            Target::Hard(address) => Self::Hard(address),
            Target::Soft(path) => Self::Soft(path.into()),
            Target::External { file, path } => Self::External(file.into(), path.into()),
            Target::User { class, data } => Self::User(class, data),
        }
    }

    pub(super) fn target(&self) -> Target {
        match self {
            Self::Hard(address) => Target::Hard(*address),
            Self::Soft(path) => Target::Soft(path[..].into()),
            Self::External(file, path) => Target::External { file: file[..].into(), path: path[..].into() },
            Self::User(class, data) => Target::User { class: *class, data: data.clone() },
        }
    }

    pub(super) fn address(&self) -> Option<Address> {
        if let Self::Hard(address) = *self { Some(address) } else { None }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Phases")]
struct PhasesFields {
    max_compact: u16,
    min_dense: u16,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "CreationOrder")]
enum OrderVariants {
    Untracked,
    Tracked,
    Indexed,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ObjectSpec")]
struct ObjectFields {
    track_times: bool,
    #[serde(with = "OrderVariants")]
    attribute_order: CreationOrder,
    #[serde(with = "PhasesFields")]
    attribute_phases: Phases,
    large_attributes: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "GroupInfo")]
struct InfoFields {
    #[serde(with = "PhasesFields")]
    phases: Phases,
    estimated_links: u16,
    estimated_name_length: u16,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Origin")]
enum OriginVariants {
    Program,
    Recast,
    Elements,
    Chunks,
}

/// What any object is created with.
#[derive(Serialize, Deserialize)]
pub(in crate::tiers) struct Header(#[serde(with = "ObjectFields")] pub(super) ObjectSpec);

/// A [`Remainder`].
#[derive(Serialize, Deserialize)]
pub(in crate::tiers) struct Rest(Header, [u32; 4], Vec<(u16, u8, Vec<u8>)>);

impl Rest {
    pub(super) fn of(Remainder { spec, times, messages, has_attributes: _ }: &Remainder) -> Self {
        let messages = messages.iter().map(|(kind, flags, data)| (kind.0, *flags, data.clone()));
        Self(Header(*spec), [times.access, times.modification, times.change, times.birth], messages.collect())
    }

    pub(super) fn remainder(&self) -> Remainder {
        let &Self(Header(spec), [access, modification, change, birth], ref messages) = self;
        let messages = messages.iter().map(|(kind, flags, data)| (MessageKind(*kind), *flags, data.clone())).collect();
        Remainder { spec, has_attributes: false, times: Times { access, modification, change, birth }, messages }
    }
}

/// The type and the shape of a dataset or an attribute.
#[derive(Serialize, Deserialize)]
pub(in crate::tiers) struct Shape {
    datatype: Vec<u8>,
    pub(super) named_type: Option<Address>,
    dataspace: Vec<u8>,
}

impl Shape {
    pub(super) fn of(datatype: &TypeSpec, dataspace: &Dataspace, (file, container): (&File, &Shared)) -> Result<Self> {
        dataspace.validate().map_err(|why| Error::invalid(format!("the shape is impossible: {why}")))?;
        let named_type = match datatype {
            TypeSpec::Named(named) if named.file() == file => Some(named.address()),
            // One that the trial does not have is copied, as one from another file is.
            TypeSpec::Named(named) if container.check_reachable(named, u64::MAX).is_ok() => file
                .object_at(named.address())
                .and_then(|it| it.into_named_type())
                .ok()
                .filter(|own| own.datatype() == named.datatype())
                .map(|own| own.address()),
            _ => None,
        };
        let (datatype, dataspace) = (encode_type(datatype.datatype(), file)?, encode(|out| dataspace.encode(2, out))?);
        Ok(Self { datatype, named_type, dataspace })
    }

    pub(super) fn resolve(&self, file: &File) -> Result<(TypeSpec, Dataspace)> {
        let datatype = match self.named_type {
            Some(address) => file.object_at(address)?.into_named_type()?.into(),
            None => decode(&self.datatype, Datatype::decode)?.into(),
        };
        Ok((datatype, decode(&self.dataspace, Dataspace::decode)?))
    }
}

type Filters = Vec<(u16, bool, Vec<u8>, Vec<u32>)>;

fn filters(pipeline: &Pipeline) -> Filters {
    let each = |FilterSpec { id, optional, name, parameters }: &FilterSpec| {
        (*id, *optional, name.to_vec(), parameters.to_vec())
    };
    pipeline.filters.iter().map(each).collect()
}

fn pipeline(filters: &Filters) -> Pipeline {
    let specs = filters
        .iter()
        .map(|(id, optional, name, it)| FilterSpec { name: name[..].into(), ..FilterSpec::new(*id, *optional, it) });
    Pipeline { filters: specs.collect() }
}

/// What is particular to a new object.
#[derive(Serialize, Deserialize)]
pub(in crate::tiers) enum Blueprint {
    Group(NewGroup),
    Type(Vec<u8>),
    Dataset(Box<NewDataset>),
}

#[derive(Serialize, Deserialize)]
pub(in crate::tiers) struct NewGroup {
    #[serde(with = "OrderVariants")]
    link_order: CreationOrder,
    #[serde(with = "InfoFields")]
    info: GroupInfo,
    heap_size_hint: u32,
    filters: Filters,
}

#[derive(Serialize, Deserialize)]
pub(in crate::tiers) struct NewDataset {
    shape: Shape,
    #[serde(with = "OriginVariants")]
    pub(super) origin: Origin,
    layout: Layout,
    filters: Filters,
    /// None if it is undefined, and no value for the default.
    fill: Option<Option<Value>>,
    fill_time: u8,
    allocation: Option<u8>,
    external: Vec<(Vec<u8>, u64, u64)>,
    switches: [bool; 4],
}

#[derive(Serialize, Deserialize)]
enum Layout {
    Compact,
    Contiguous,
    Chunked(Vec<u64>),
    /// The file, the dataset, and the selections there and here.
    Virtual(Vec<[Vec<u8>; 4]>),
}

impl Blueprint {
    pub(super) fn group(GroupSpec { object: _, link_order, info, heap_size_hint, pipeline }: &GroupSpec) -> Self {
        Self::Group(NewGroup {
            link_order: *link_order,
            info: *info,
            heap_size_hint: *heap_size_hint,
            filters: filters(pipeline),
        })
    }

    pub(super) fn dataset(spec: &DatasetSpec, origin: Origin, of: (&File, &Shared), segment: &Segment) -> Result<Self> {
        let DatasetCreation {
            object: _,
            layout,
            pipeline,
            fill,
            fill_time,
            allocation,
            external,
            raw_edges,
            sparse,
            minimal_header,
            checksums,
        } = &spec.creation;
        let shape = Shape::of(&spec.datatype, &spec.dataspace, of)?;
        let mapping = |it: &Mapping<Selection>| {
            Ok([it.file.to_vec(), it.dataset.to_vec(), encode_selection(&it.source)?, encode_selection(&it.target)?])
        };
        let layout = match layout {
            LayoutSpec::Compact => Layout::Compact,
            LayoutSpec::Contiguous => Layout::Contiguous,
            LayoutSpec::Chunked(chunk) => Layout::Chunked(chunk.to_vec()),
            LayoutSpec::Virtual(mappings) => Layout::Virtual(mappings.iter().map(mapping).collect::<Result<_>>()?),
        };
        let fill = match fill {
            FillSpec::Undefined => None,
            FillSpec::Default => Some(None),
            FillSpec::Value(element) => {
                let (mut arena, stored) = (element.arena(), spec.datatype.datatype().placed(of.0.placement()));
                let mut value =
                    Memory::flat(element.datatype(), element.bytes()).with_source(&mut arena).with_rules(element.rules);
                Some(Some(Value::new(&mut value, 1, (&stored, of.0), segment)?))
            }
        };
        Ok(Self::Dataset(Box::new(NewDataset {
            shape,
            origin,
            layout,
            filters: filters(pipeline),
            fill,
            fill_time: *fill_time as u8,
            allocation: allocation.map(|time| time as u8),
            external: external.iter().map(|file| (file.name.to_vec(), file.offset, file.size)).collect(),
            switches: [*raw_edges, *sparse, *minimal_header, *checksums],
        })))
    }

    pub(super) fn named_type(&self) -> Option<Address> {
        if let Self::Dataset(dataset) = self { dataset.shape.named_type } else { None }
    }
}

impl NewGroup {
    pub(super) fn spec(&self, object: ObjectSpec) -> GroupSpec {
        let &Self { link_order, info, heap_size_hint, ref filters } = self;
        GroupSpec { object, link_order, info, heap_size_hint, pipeline: pipeline(filters) }
    }
}

impl NewDataset {
    pub(super) fn spec(&self, object: ObjectSpec, file: &File, buffer: &Buffer) -> Result<DatasetSpec> {
        let ((datatype, dataspace), [raw_edges, sparse, minimal_header, checksums]) =
            (self.shape.resolve(file)?, self.switches);
        let mapping = |[file, dataset, source, target]: &[Vec<u8>; 4]| {
            let (source, target) = (decode(source, Selection::decode)?, decode(target, Selection::decode)?);
            Ok(Mapping { file: file[..].into(), dataset: dataset[..].into(), source, target })
        };
        let layout = match &self.layout {
            Layout::Compact => LayoutSpec::Compact,
            Layout::Contiguous => LayoutSpec::Contiguous,
            Layout::Chunked(chunk) => LayoutSpec::Chunked(chunk[..].into()),
            Layout::Virtual(all) => LayoutSpec::Virtual(Arc::new(all.iter().map(mapping).collect::<Result<_>>()?)),
        };
        let fill = match &self.fill {
            None => FillSpec::Undefined,
            Some(None) => FillSpec::Default,
            Some(Some(value)) => FillSpec::Value(value.lend(datatype.datatype(), buffer, Element::new)?),
        };
        let allocations = [AllocationTime::Early, AllocationTime::Late, AllocationTime::Incremental];
        let external =
            self.external.iter().map(|&(ref name, offset, size)| ExternalFile { name: name[..].into(), offset, size });
        let creation = DatasetCreation {
            object,
            layout,
            pipeline: pipeline(&self.filters),
            fill,
            fill_time: [FillTime::Allocation, FillTime::Never]
                .into_iter()
                .find(|&it| it as u8 == self.fill_time)
                .unwrap_or_default(),
            allocation: allocations.into_iter().find(|&time| Some(time as u8) == self.allocation),
            external: external.collect(),
            raw_edges,
            sparse,
            minimal_header,
            checksums,
        };
        Ok(DatasetSpec { datatype, dataspace, creation })
    }
}
