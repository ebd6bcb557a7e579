//! `--tree`.

use anyhow::Result;
use indicatif::HumanBytes;
use pentad_format::pipeline::id;

use super::summary::{Entry, Filter, Storage, gather};
use super::{Options, Start};
use crate::console::{List, Name, Spaces, Text};
use crate::ddl::Printer;

/// The widest that a name pushes the facts of its neighbours to the right.
const WIDEST_NAME: usize = 40;

struct Row {
    depth: usize,
    name: String,
    facts: Vec<u8>,
    has_next: bool,
}

pub fn draw(start: &Start, options: &Options, out: &mut Printer) -> Result<()> {
    let names = |path: &[u8]| path.split(|&byte| byte == b'/').filter(|name| !name.is_empty()).count();
    let (mut rows, base) = (Vec::new(), start.path.map_or(0, names));
    let outcome = gather(start, !options.group, options.verbose, &mut |entry| {
        let Some(entry) = out.tolerate(entry)? else { return Ok(()) };
        let path = entry.path.trim_end_matches('/');
        let depth = names(path.as_bytes()) - base;
        let name = if depth == 0 { format!("{}{path}", entry.file) } else { path.rsplit('/').take(1).collect() };
        let name = if entry.kind == "group" { name + "/" } else { name };
        rows.push(Row { depth, name, facts: facts(&entry), has_next: false });
        for attribute in entry.attributes.iter().flatten() {
            let facts = (Name(attribute.datatype.as_bytes()), "  ", shape(&attribute.shape)).to_bytes();
            rows.push(Row { depth: depth + 1, name: format!("@{}", attribute.name), facts, has_next: false });
        }
        Ok(())
    });

    let mut is_followed = Vec::new();
    for row in rows.iter_mut().rev() {
        is_followed.resize(row.depth + 1, false);
        row.has_next = std::mem::replace(&mut is_followed[row.depth], true);
    }
    let width = |row: &Row| 4 * row.depth + row.name.chars().count();
    let column = rows.iter().filter(|row| !row.facts.is_empty()).map(width).filter(|&width| width <= WIDEST_NAME).max();
    let mut stems = Vec::new();
    for row in &rows {
        // An object that could not be read has no row, but its members do.
        stems.resize(row.depth.saturating_sub(1), "    ");
        let branch = (row.depth > 0).then_some(if row.has_next { "├── " } else { "└── " });
        let gap = (!row.facts.is_empty()).then(|| Spaces(2 + column.unwrap_or(0).saturating_sub(width(row))));
        out.raw((List(&stems, ""), branch, Name(row.name.as_bytes()), gap, &row.facts, "\n"));
        stems.extend(branch.map(|_| if row.has_next { "│   " } else { "    " }));
        out.spill()?;
    }
    outcome
}

fn shape(dims: &Option<Vec<u64>>) -> impl Text {
    let word = match dims.as_deref() {
        None => "null",
        Some([]) => "scalar",
        Some(_) => "",
    };
    (word, dims.as_ref().map(|dims| List(dims, " x ")))
}

fn facts(entry: &Entry) -> Vec<u8> {
    fn name(text: &Option<String>) -> Option<Name<'_>> {
        text.as_ref().map(|text| Name(text.as_bytes()))
    }
    match entry {
        Entry { same_as: Some(_), .. } => ("same as ", name(&entry.same_as)).to_bytes(),
        Entry { target: Some(_), .. } => {
            ("-> ", name(&entry.target_file).map(|file| (file, ":")), name(&entry.target)).to_bytes()
        }
        Entry { storage: Some(storage), .. } => (name(&entry.datatype), "  ", stored(storage)).to_bytes(),
        Entry { kind: "group", .. } => Vec::new(),
        _ => (entry.kind, name(&entry.datatype).map(|datatype| (" ", datatype))).to_bytes(),
    }
}

fn stored(storage: &Storage) -> impl Text {
    let can_grow = storage.shape.iter().flatten().zip(&storage.max_shape).any(|(&dim, &max)| Some(dim) != max);
    let max = List(storage.max_shape.iter().map(|max| (max, max.is_none().then_some("unlimited"))), " x ");
    let layout = matches!(storage.layout, "external" | "virtual").then_some(("  ", storage.layout));
    let chunks = storage.chunks.as_ref().map(|chunk| ("  chunks ", List(chunk, " x ")));
    let filters = (!storage.filters.is_empty()).then(|| ("  ", List(storage.filters.iter().map(filter), "+")));
    let ratio = storage.compression_ratio.map(|ratio| format!("  {ratio:.2}:1"));
    let size = format!("  {}", HumanBytes(storage.bytes));
    (shape(&storage.shape), can_grow.then_some((" (max ", max, ")")), size, layout, chunks, filters, ratio)
}

fn filter(filter: &Filter) -> impl Text {
    let level = filter.parameters.first().filter(|_| matches!(filter.id, id::DEFLATE | id::ZSTD));
    let number = filter.name.is_empty().then_some(("filter ", filter.id));
    (Name(filter.name.as_bytes()), number, level.map(|level| ("(", level, ")")))
}
