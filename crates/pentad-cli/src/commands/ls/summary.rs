//! The facts about objects that `--json` prints and `--tree` draws.

use anyhow::Result;
use bstr::ByteSlice;
use pentad_engine::{Dataset, DatasetAccess, LayoutSpec, Object, ObjectKind, Order, Target};
use pentad_format::datatype::{ByteOrder, Class, ReferenceKind};
use pentad_format::{Dataspace, Datatype, UNLIMITED};
use serde::Serialize;

use super::Start;
use crate::ddl::{Family, Printer, filter_name, named_float};
use crate::walk::{Found, Way, kind_name, walk};

/// One link, and what it leads to.
#[derive(Serialize, Default)]
pub struct Entry {
    pub file: String,
    pub path: String,
    pub kind: &'static str,
    /// The path where the object was listed before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_as: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub datatype: Option<String>,
    #[serde(flatten)]
    pub storage: Option<Storage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attributes: Option<Vec<Attribute>>,
}

#[derive(Serialize)]
pub struct Storage {
    /// `None` for a null dataspace.
    pub shape: Option<Vec<u64>>,
    /// `None` for an unlimited axis.
    pub max_shape: Vec<Option<u64>>,
    pub layout: &'static str,
    pub chunks: Option<Vec<u64>>,
    pub filters: Vec<Filter>,
    pub bytes: u64,
    pub stored_bytes: u64,
    /// Of the chunks that are stored, so that a sparse dataset does not seem compressed.
    pub compression_ratio: Option<f64>,
}

#[derive(Serialize)]
pub struct Filter {
    pub id: u16,
    pub name: String,
    pub parameters: Vec<u32>,
}

#[derive(Serialize)]
pub struct Attribute {
    pub name: String,
    #[serde(rename = "type")]
    pub datatype: String,
    pub shape: Option<Vec<u64>>,
}

/// Calls `take` for the start and, if it is a group and that `is_deep`, for all below it.
pub fn gather(
    start: &Start,
    is_deep: bool,
    has_attributes: bool,
    take: &mut dyn FnMut(Result<Entry>) -> Result<()>,
) -> Result<()> {
    let path = start.path.unwrap_or(b"/");
    let mut show = |path: &[u8], found: Found| {
        let entry = Entry { file: text(start.name()), path: text(path), ..Entry::default() };
        take(match found {
            Found::Object(object, None) => describe(object, entry, has_attributes),
            Found::Object(object, first) => Ok(Entry { kind: kind_name(&object), same_as: first.map(text), ..entry }),
            Found::Link(Target::Soft(path)) => Ok(Entry { kind: "soft link", target: Some(text(path)), ..entry }),
            Found::Link(Target::External { file, path }) => {
                Ok(Entry { kind: "external link", target_file: Some(text(file)), target: Some(text(path)), ..entry })
            }
            Found::Link(_) => Ok(Entry { kind: "user-defined link", ..entry }),
        })
    };
    let object = start.file.root()?.open(path)?;
    if object.kind() != ObjectKind::Group || !is_deep {
        return show(path, Found::Object(object, None));
    }
    let way = Way { order: Order::Name, is_reversed: false, is_recursive: true, has_start: true };
    walk(&object.into_group()?, path, way, &mut show)
}

/// Adds to a JSON array, one entry to a line.
pub fn write_json(start: &Start, is_deep: bool, is_first: &mut bool, out: &mut Printer) -> Result<()> {
    gather(start, is_deep, true, &mut |entry| {
        if let Some(entry) = out.tolerate(entry)? {
            out.raw(if std::mem::take(is_first) { "\n" } else { ",\n" });
            serde_json::to_writer(out.streams.outputs[0].buffer(), &entry)?;
        }
        out.spill()
    })
}

fn text(bytes: &[u8]) -> String {
    bytes.to_str_lossy().into()
}

fn shape(space: &Dataspace) -> Option<Vec<u64>> {
    (*space != Dataspace::Null).then(|| space.dims().into())
}

fn describe(object: Object, mut entry: Entry, has_attributes: bool) -> Result<Entry> {
    entry.kind = kind_name(&object);
    if has_attributes {
        let describe = |found: pentad_engine::Attribute| Attribute {
            name: text(found.name()),
            datatype: type_name(found.datatype()),
            shape: shape(found.dataspace()),
        };
        entry.attributes = Some(object.attributes(Order::Name)?.into_iter().map(describe).collect());
    }
    match object.kind() {
        ObjectKind::Group => {}
        ObjectKind::NamedType => entry.datatype = Some(type_name(object.into_named_type()?.datatype())),
        ObjectKind::Dataset => {
            let dataset = object.into_dataset(&DatasetAccess::DEFAULT)?;
            (entry.datatype, entry.storage) = (Some(type_name(dataset.datatype())), Some(storage(&dataset)?));
        }
    }
    Ok(entry)
}

fn storage(dataset: &Dataset) -> Result<Storage> {
    let (creation, space, stored_bytes) = (dataset.creation()?, dataset.dataspace(), dataset.storage_size()?);
    let size = dataset.datatype().size as u64;
    let mut compression_ratio = None;
    if let Some(chunk) = dataset.chunk_dims().filter(|_| stored_bytes > 0 && !creation.pipeline.filters.is_empty()) {
        let mut elements = 0.0;
        dataset.chunks(&mut |stored| {
            let sides = stored.start.iter().zip(chunk).zip(space.dims());
            elements +=
                sides.map(|((&start, &side), &dim)| side.min(dim.saturating_sub(start)) as f64).product::<f64>();
            std::ops::ControlFlow::Continue(())
        })?;
        compression_ratio = Some(elements * size as f64 / stored_bytes as f64);
    }
    let filters = creation.pipeline.filters.iter().map(|filter| {
        let known = pentad_filters::known_name(filter.id).filter(|_| filter.id > 6);
        let name = known.map_or_else(|| text(filter_name(filter)), str::to_lowercase);
        Filter { id: filter.id, name, parameters: filter.parameters.to_vec() }
    });
    Ok(Storage {
        shape: shape(&space),
        max_shape: space.max_dims().iter().map(|&max| (max != UNLIMITED).then_some(max)).collect(),
        layout: match creation.layout {
            LayoutSpec::Compact => "compact",
            LayoutSpec::Contiguous if creation.external.is_empty() => "contiguous",
            LayoutSpec::Contiguous => "external",
            LayoutSpec::Chunked(_) => "chunked",
            LayoutSpec::Virtual(_) => "virtual",
        },
        chunks: dataset.chunk_dims().map(Vec::from),
        filters: filters.collect(),
        bytes: space.element_count().saturating_mul(size),
        stored_bytes,
        compression_ratio,
    })
}

/// A type on one line, much as NumPy names it.
fn type_name(datatype: &Datatype) -> String {
    let number = |word: &str| {
        let bits = datatype.bits().expect("it is a number");
        let order = if bits.order == ByteOrder::Big && datatype.size > 1 { "be" } else { "" };
        format!("{word}{}{order}", bits.precision)
    };
    match &datatype.class {
        Class::Integer { signed, .. } => number(if *signed { "int" } else { "uint" }),
        Class::Float(_) => match named_float(datatype) {
            Some(Family::Brain) => number("bfloat"),
            Some(Family::Vax) => number("vaxfloat"),
            Some(Family::Small(exponent, mantissa)) => format!("{}_e{exponent}m{mantissa}", number("float")),
            _ => number("float"),
        },
        Class::Bitfield(_) => number("bits"),
        Class::Time(_) => number("time"),
        Class::String(_) => format!("string({})", datatype.size),
        Class::VarString(_) => "string".into(),
        Class::Opaque(_) => format!("opaque({})", datatype.size),
        Class::Reference(ReferenceKind::Object) => "object reference".into(),
        Class::Reference(ReferenceKind::Region) => "region reference".into(),
        Class::Reference(ReferenceKind::Revised) => "reference".into(),
        Class::Enum(labels) => format!("enum({})", type_name(&labels.base)),
        Class::Sequence(base) => format!("sequence({})", type_name(base)),
        Class::Complex(part) => format!("complex({})", type_name(part)),
        Class::Array(array) => format!("{}{:?}", type_name(&array.base), array.dims),
        Class::Compound(members) => {
            let members = members.iter().map(|member| format!("{}: {}", member.name, type_name(&member.datatype)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
        }
    }
}
