//! A filter that is written in C.

use std::cell::Cell;
use std::sync::Arc;

use pentad_array::{Memory, Selection};
use pentad_engine::{DatasetCreation, Element, FillSpec, LayoutSpec};
use pentad_filters::foreign::{self, Function};
use pentad_filters::{Buffer, ChunkShape, Failure, Filter, FilterSpec, Output, Parameters, Step};
use pentad_format::Dataspace;

use crate::plist::dataset::Storage;
use crate::prelude::*;
use crate::{dataspace, datatype, plist};

thread_local! {
    /// The creation list of the dataset that this thread is creating.
    static CREATION: Cell<hid_t> = const { Cell::new(H5P_DEFAULT) };
}

/// Creates a dataset. Filters that are fitted to it meanwhile see all of `list`, such as the program's own properties.
#[inline]
pub fn creating<T>(list: hid_t, create: impl FnOnce() -> T) -> T {
    let outer = CREATION.replace(list);
    let created = create();
    CREATION.set(outer);
    created
}

pub(super) struct Foreign {
    id: u16,
    name: String,
    can_encode: bool,
    can_apply: H5Z_can_apply_func_t,
    set_local: H5Z_set_local_func_t,
    pub function: Function,
    /// Our own filter for the same format. It is faster, and runs on every core.
    twin: Option<Arc<dyn Filter>>,
}

impl Foreign {
    /// Takes an `H5Z_class2_t`, which starts with its version, or an `H5Z_class1_t`, which starts with its id.
    pub fn new(class: In<c_void>) -> Result<Self> {
        crate::event_set::note_foreign_code();
        let class = class.as_ptr();
        // SAFETY: the caller passed one of the two structs, whose name is null or a C string.
        let (class, name) = unsafe {
            let class = if *In::new(class.cast::<c_int>()).get()? == H5Z_CLASS_T_VERS {
                *class.cast::<H5Z_class2_t>()
            } else {
                let H5Z_class1_t { id, name, can_apply, set_local, filter } = *class.cast();
                H5Z_class2_t { id, name, can_apply, set_local, filter, encoder_present: 1, ..Zeroable::zeroed() }
            };
            (class, String::from_utf8_lossy(Text::new(class.name).optional().unwrap_or_default()).into_owned())
        };
        let H5Z_class2_t { can_apply, set_local, encoder_present, .. } = class;
        let id = super::replaceable(class.id)?;
        let function = class.filter.ok_or_else(|| Error::bad_value("no filter function specified"))?;
        let twin = pentad_filters::built_in(id).filter(|_| is_standard(id, &name));
        Ok(Self { id, name, can_encode: encoder_present != 0, can_apply, set_local, function, twin })
    }

    /// Calls `can_apply` or `set_local`, and returns its answer and the parameters that it leaves.
    fn ask(
        &self,
        callback: extern "C" fn(hid_t, hid_t, hid_t) -> c_int,
        parameters: Option<&Parameters>,
        chunk: &ChunkShape,
    ) -> Result<(c_int, Parameters)> {
        let list = id::Owned::new(match CREATION.get() {
            H5P_DEFAULT => {
                plist::dataset::wrap(Storage { creation: self.plain_creation(chunk)?, ..Storage::default() })?
            }
            given => plist::H5Pcopy(given)?,
        });
        let own = || {
            let found = plist::dataset::pipeline(list.get())?.filters.into_iter().find(|it| it.id == self.id);
            found.ok_or_else(|| Error::new(&H5E_PLINE, &H5E_NOTFOUND, "filter not in pipeline"))
        };
        if let Some(given) = parameters {
            plist::H5Pmodify_filter(list.get(), self.id.into(), own()?.optional.into(), given.len(), given[..].into())?;
        }
        let space = id::Owned::new(dataspace::create(Dataspace::fixed(chunk.dims), Selection::All)?);
        match callback(list.get(), datatype::lend(chunk.datatype)?.get(), space.get()) {
            ..0 => Err(Error::callback("filter's")),
            answer => Ok((answer, own()?.parameters)),
        }
    }

    fn plain_creation(&self, chunk: &ChunkShape) -> Result<DatasetCreation> {
        let mut creation = DatasetCreation { layout: LayoutSpec::Chunked(chunk.dims.into()), ..Default::default() };
        creation.pipeline.filters.push(FilterSpec::new(self.id, false, &[]));
        if let Some(fill) = chunk.fill.filter(|_| !chunk.datatype.is_indirect()) {
            creation.fill = FillSpec::Value(Element::new(Memory::flat(chunk.datatype, fill))?);
        }
        Ok(creation)
    }
}

/// Whether this is the name that the usual implementation of a filter gives itself.
fn is_standard(id: u16, name: &str) -> bool {
    use pentad_filters::id::*;
    match id {
        LZF => name == "lzf",
        BLOSC => name == "blosc",
        BZIP2 => name == "bzip2",
        LZ4 => name.starts_with("HDF5 lz4 filter"),
        BITSHUFFLE => name.starts_with("bitshuffle;"),
        ZSTD => name.starts_with("Zstandard compression") || name.starts_with("HDF5 zstd filter"),
        _ => false,
    }
}

impl Filter for Foreign {
    fn id(&self) -> u16 {
        self.id
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn can_apply(&self, chunk: &ChunkShape) -> std::result::Result<bool, Failure> {
        if !self.can_encode {
            return Err("it can only decode".into());
        }
        let Some(callback) = self.can_apply else { return Ok(true) };
        Ok(self.ask(callback, None, chunk)?.0 > 0)
    }

    fn set_local(&self, parameters: &mut Parameters, chunk: &ChunkShape) -> std::result::Result<(), Failure> {
        if let Some(callback) = self.set_local {
            *parameters = self.ask(callback, Some(parameters), chunk)?.1;
        }
        Ok(())
    }

    fn encode(&self, step: &Step, input: &[u8], output: &mut Buffer) -> std::result::Result<Output, Failure> {
        match &self.twin {
            Some(twin) => twin.encode(step, input, output),
            None => foreign::encode(self.function, step, input, output),
        }
    }

    fn decode(&self, step: &Step, input: &[u8], output: &mut [u8]) -> std::result::Result<Output, Failure> {
        match &self.twin {
            Some(twin) => twin.decode(step, input, output),
            None => foreign::decode(self.function, step, input, output),
        }
    }

    fn can_encode(&self) -> bool {
        self.can_encode
    }

    fn is_thread_safe(&self) -> bool {
        self.twin.is_some()
    }
}
