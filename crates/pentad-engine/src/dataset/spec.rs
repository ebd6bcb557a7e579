//! The choices that a dataset is made and opened with.

use std::path::PathBuf;
use std::sync::Arc;

use bstr::BString;
use pentad_array::Selection;
use pentad_format::fill::{AllocationTime, FillTime};
use pentad_format::mapping::Mapping;
use pentad_format::pipeline::Pipeline;
use pentad_format::{Dataspace, Dims};

use super::Element;
use crate::{ObjectSpec, TypeSpec};

/// What a dataset is created with.
#[derive(Clone, Debug)]
pub struct DatasetSpec {
    /// The type of its elements.
    pub datatype: TypeSpec,
    /// Their shape.
    pub dataspace: Dataspace,
    /// How they are stored.
    pub creation: DatasetCreation,
}

impl DatasetSpec {
    /// A contiguous dataset with libhdf5's defaults.
    pub fn new(datatype: impl Into<TypeSpec>, dataspace: Dataspace) -> Self {
        Self { datatype: datatype.into(), dataspace, creation: DatasetCreation::default() }
    }
}

/// How a dataset's elements are stored. It keeps these choices for life.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DatasetCreation {
    /// What every object has.
    pub object: ObjectSpec,
    /// Where the elements are.
    pub layout: LayoutSpec,
    /// The filters that each chunk passes through.
    pub pipeline: Pipeline,
    /// The value of an element that was never written.
    pub fill: FillSpec,
    /// Whether new space is given that value.
    pub fill_time: FillTime,
    /// When the elements get their space. `None` stands for [`LayoutSpec::default_allocation`].
    pub allocation: Option<AllocationTime>,
    /// The plain files that hold a contiguous dataset's bytes, if its own file does not.
    pub external: Vec<ExternalFile>,
    /// Whether chunks that reach past the dataset's edge skip the filters.
    pub raw_edges: bool,
    /// Whether so few of its chunks will be stored that they need a B-tree, even where the bounds allow an array.
    pub sparse: bool,
    /// Whether the header is made with no room to spare for attributes.
    pub minimal_header: bool,
    /// Whether the file keeps a checksum of its stored bytes, which reads verify.
    pub checksums: bool,
}

/// Where a dataset's elements are.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum LayoutSpec {
    /// In its header, which holds less than 64 KiB.
    Compact,
    /// In one block.
    #[default]
    Contiguous,
    /// In chunks of this shape.
    Chunked(Dims),
    /// In other datasets.
    Virtual(Arc<Vec<Mapping<Selection>>>),
}

impl LayoutSpec {
    /// When such a dataset gets its space, unless the user says otherwise.
    pub fn default_allocation(&self) -> AllocationTime {
        match self {
            Self::Compact => AllocationTime::Early,
            Self::Contiguous => AllocationTime::Late,
            Self::Chunked(_) | Self::Virtual(_) => AllocationTime::Incremental,
        }
    }
}

/// The value of an element that was never written.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum FillSpec {
    /// There is none.
    Undefined,
    /// Zero bytes.
    #[default]
    Default,
    /// This one, converted to the dataset's type.
    Value(Element),
}

/// A range of a plain file that holds some of a dataset's bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExternalFile {
    /// The file's name.
    pub name: BString,
    /// Where the range starts.
    pub offset: u64,
    /// The bytes in it. The last range may be [`UNLIMITED`](pentad_format::UNLIMITED).
    pub size: u64,
}

/// The choices that last while a dataset is open. The first of several handles decides.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DatasetAccess {
    /// The bytes in its chunk cache. By default the file's choice holds, or else the process's budget is shared.
    pub chunk_cache: Option<usize>,
    /// How far a virtual dataset with unlimited mappings reaches.
    pub view: VirtualView,
    /// How many sources of a printf-style mapping may be missing in a row.
    pub printf_gap: u64,
    /// The folder that the names of external raw files count from. `${ORIGIN}` at its start is the file's own.
    pub external_prefix: Option<PathBuf>,
    /// A folder to look for the sources of a virtual dataset in.
    pub virtual_prefix: Option<PathBuf>,
}

impl DatasetAccess {
    /// What libhdf5 uses, but for the chunk cache.
    pub const DEFAULT: Self = Self {
        chunk_cache: None,
        view: VirtualView::LastAvailable,
        printf_gap: 0,
        external_prefix: None,
        virtual_prefix: None,
    };
}

/// How far a virtual dataset with unlimited mappings reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VirtualView {
    /// Up to the first element that no source has.
    FirstMissing,
    /// Up to the last element that some source has.
    #[default]
    LastAvailable,
}
