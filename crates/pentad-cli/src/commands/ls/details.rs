//! What `-v` adds.

use std::ops::ControlFlow;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use pentad_array::FloatFormat;
use pentad_engine::{Attribute, Dataset, ExternalFile, LayoutSpec, NamedType, Object, ObjectKind, Order};
use pentad_format::datatype::{Class, Placement};
use pentad_format::{Dataspace, Datatype, UNLIMITED};

use super::types::{Described, Escaped};
use super::{Options, data};
use crate::console::{Count, List, Name, Padded, Spaces, Text};
use crate::ddl::{Printer, filter_name};
use crate::values::Source;

fn field(name: impl Text, value: impl Text, out: &mut Printer) {
    out.raw(("    ", Padded((name, ":"), 10), " ", value, "\n"));
}

/// Shows what every object has, and the type of a named one.
pub fn object(object: &Object, options: &Options, out: &mut Printer) -> Result<()> {
    object.attributes(Order::Name)?.iter().try_for_each(|found| attribute(found, options, out))?;
    let info = object.info()?;
    field("Location", (out.places.number(object.file()), ":", object.address()), out);
    field("Links", info.link_count, out);
    if info.times.modification > 0 {
        let time = Timestamp::from_second(info.times.modification.into())?;
        let (zone, format) =
            if options.simple { (TimeZone::UTC, "%F %T GMT") } else { (TimeZone::system(), "%F %T %Z") };
        field("Modified", format_args!("{}", time.to_zoned_datetime(zone).strftime(format)), out);
    }
    if let Some(comment) = object.comment()?.filter(|comment| !comment.is_empty()) {
        field("Comment", Escaped::quoted(&comment), out);
    }
    if object.kind() == ObjectKind::NamedType {
        let named = object.clone().into_named_type()?;
        datatype(named.datatype(), Some(&named), options, out);
    }
    Ok(())
}

fn attribute(attribute: &Attribute, options: &Options, out: &mut Printer) -> Result<()> {
    out.raw(("    Attribute: ", Escaped::name(attribute.name())));
    match attribute.dataspace() {
        Dataspace::Null => out.raw(" null\n    "),
        Dataspace::Scalar => out.raw(" scalar\n    "),
        Dataspace::Simple { dims, .. } => out.raw((" {", List(dims, ", "), "}\n    ")),
    }
    datatype(attribute.datatype(), attribute.named_type()?.as_ref(), options, out);
    if options.data { data::show(Source::Attribute(attribute), options, out) } else { out.spill() }
}

/// Shows a type with the sizes that a C program would see.
fn datatype(datatype: &Datatype, named: Option<&NamedType>, options: &Options, out: &mut Printer) {
    let shared = named.map(|named| ("shared-", out.places.number(named.file()), ":", named.address()));
    let described = Described { datatype: &datatype.placed(Placement::C), indent: 15, names_native: !options.simple };
    field("Type", (shared, described), out);
}

/// Shows how a dataset is stored.
pub fn storage(dataset: &Dataset, options: &Options, out: &mut Printer) -> Result<()> {
    let (creation, size) = (dataset.creation()?, dataset.datatype().placed(Placement::C).size as u64);
    match &creation.layout {
        LayoutSpec::Chunked(chunk) => {
            let bytes = chunk.iter().fold(size, |bytes, &dim| bytes.saturating_mul(dim));
            field("Chunks", ("{", List(chunk, ", "), "} ", bytes, " bytes"), out);
        }
        LayoutSpec::Contiguous if !creation.external.is_empty() => external_files(&creation.external, out),
        LayoutSpec::Virtual(mappings) if !mappings.is_empty() => {
            field("Maps", ("{", mappings.len(), "} Source {"), out);
            for mapping in mappings.iter() {
                out.raw((Spaces(22), Escaped::name(&mapping.file), "   ", Escaped::name(&mapping.dataset), "\n"));
            }
            out.raw((Spaces(15), "}\n"));
        }
        _ => {}
    }
    match dataset.datatype().class {
        Class::Sequence(_) => field("Storage", "information not available", out),
        Class::Reference(_) => field("Storage", "reference information not available", out),
        _ => {
            let (logical, stored) = (
                dataset.dataspace().element_count().saturating_mul(size),
                out.tolerate(dataset.storage_size())?.unwrap_or(0),
            );
            let share = (stored > 0).then(|| {
                let mut digits = Vec::new();
                FloatFormat::fixed(2).write(logical as f64 * 100.0 / stored as f64, &mut digits);
                (", ", digits, "% utilization")
            });
            field("Storage", (Count(logical, "logical byte"), ", ", Count(stored, "allocated byte"), share), out);
        }
    }
    for (index, filter) in creation.pipeline.filters.iter().enumerate() {
        let name = Name(Some(filter_name(filter)).filter(|name| !name.is_empty()).unwrap_or(b"method"));
        let parameters = (" {", List(&filter.parameters, ", "), "}");
        field(("Filter-", index), (name, "-", filter.id, " ", filter.optional.then_some("OPT"), parameters), out);
    }
    datatype(dataset.datatype(), dataset.named_type()?.as_ref(), options, out);
    match creation.layout {
        LayoutSpec::Contiguous if options.address => {
            field("Address", dataset.offset().map_or(u64::MAX, |offset| offset - dataset.file().user_block()), out);
            Ok(())
        }
        LayoutSpec::Chunked(_) if options.address => chunks(dataset, out),
        _ => Ok(()),
    }
}

fn external_files(files: &[ExternalFile], out: &mut Printer) {
    let widest = files.iter().map(|file| Escaped::name(&file.name).to_bytes().len()).max().unwrap_or(0);
    let rule = ("        ---- ---------- ---------- ---------- ", "-".repeat(widest), "\n");
    field("Extern", Count(files.len() as u64, "external file"), out);
    out.raw(("          ID  DSet-Addr  File-Addr      Bytes File\n", &rule));
    let mut start = 0_u64;
    for (index, ExternalFile { name, offset, size }) in files.iter().enumerate() {
        let bytes = if *size == UNLIMITED { "INF".into() } else { size.to_string() };
        out.raw((format_args!("        #{index:03} {start:10} {offset:10} {bytes:>10} "), Escaped::name(name), "\n"));
        start = start.saturating_add(*size);
    }
    out.raw(rule);
}

fn chunks(dataset: &Dataset, out: &mut Printer) -> Result<()> {
    const HEAD: &str = "           Flags    Bytes     Address          Logical Offset\n        \
                        ========== ======== ========== ==============================\n";
    out.raw(("    Address: ", dataset.index_address()?.unwrap_or(u64::MAX), "\n"));
    let (mut head, mut outcome) = (Some(HEAD), Ok(()));
    dataset.chunks(&mut |chunk| {
        let address = chunk.offset - dataset.file().user_block();
        out.raw((head.take(), format_args!("        {:#010x} {:8} {address:10} [", chunk.mask, chunk.size)));
        out.raw((List(&chunk.start, ", "), ", 0]\n"));
        outcome = out.spill();
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    outcome
}
