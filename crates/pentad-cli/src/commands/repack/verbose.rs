//! What `-v` prints, in h5repack's words.

use std::io::Write;

use anyhow::Result;
use bstr::{BStr, BString, ByteSlice};
use foldhash::HashSet;
use pentad_engine::{DatasetAccess, File, Flow, Group, LayoutSpec, Object, ObjectKind, Order};
use pentad_format::pipeline::{FilterSpec, id};

use super::rules::Rules;
use crate::console::{Name, Output, Padded, Text};

/// The short and the long name of a filter.
fn names(filter: Option<&FilterSpec>) -> [&'static str; 2] {
    match filter.map(|filter| filter.id) {
        None => ["NONE"; 2],
        Some(id::DEFLATE) => ["GZIP"; 2],
        Some(id::SHUFFLE) => ["SHUF", "SHUFFLE"],
        Some(id::FLETCHER32) => ["FLET", "FLETCHER32"],
        Some(id::SZIP) => ["SZIP"; 2],
        Some(id::NBIT) => ["NBIT"; 2],
        Some(id::SCALE_OFFSET) => ["SCALEOFFSET", "SOFF"],
        Some(_) => ["UD"; 2],
    }
}

/// Says what is asked for.
pub fn rules(rules: &Rules, out: &mut Output) -> Result<()> {
    let sizes = |chunk: &[u64]| chunk.iter().map(|size| format!("{size} ")).collect::<String>();
    match rules.layouts.iter().rfind(|rule| rule.paths.is_empty()).map(|rule| &rule.choice) {
        None => writeln!(out, "No all objects to modify layout")?,
        Some(layout) => {
            writeln!(out, "All objects to modify layout are...")?;
            match layout {
                LayoutSpec::Chunked(chunk) => {
                    writeln!(out, " Apply chunked layout to allwith dimension [ {}]", sizes(chunk))?;
                }
                LayoutSpec::Compact => writeln!(out, " Apply compact layout to all")?,
                _ => writeln!(out, " Apply contiguous layout to all")?,
            }
        }
    }
    for rule in &rules.layouts {
        if let LayoutSpec::Chunked(chunk) = &rule.choice {
            rule.paths.iter().try_for_each(|path| writeln!(out, " <{path}> with chunk size {}", sizes(chunk)))?;
        }
    }
    let for_all: Vec<_> = rules.filters.iter().filter(|rule| rule.paths.is_empty()).collect();
    let heading =
        if for_all.is_empty() { "No all objects to apply filter" } else { "All objects to apply filter are..." };
    writeln!(out, "{heading}")?;
    for filter in for_all.iter().map(|rule| rule.choice.as_ref()) {
        let [_, name] = names(filter);
        match filter.map(|filter| (filter.id, &filter.parameters[..])) {
            None => writeln!(out, " Uncompress all")?,
            Some((id::SHUFFLE | id::FLETCHER32, _)) => writeln!(out, " All with {name}")?,
            Some((id::DEFLATE | id::SZIP, [first, ..])) => writeln!(out, " All with {name}, parameter {first}")?,
            Some((id, _)) => writeln!(out, " User Defined {id}")?,
        }
    }
    for rule in &rules.filters {
        let [_, name] = names(rule.choice.as_ref());
        rule.paths.iter().try_for_each(|path| writeln!(out, " <{path}> with {name} filter"))?;
    }
    writeln!(out, "Making new file ...")?;
    Ok(out.flush()?)
}

/// Lists the objects of `output`, with the filters of each dataset and how much smaller it has become.
pub fn objects(input: &File, output: &File, refused: &[BString], rules: &Rules, out: &mut Output) -> Result<()> {
    let rule = "-".repeat(41);
    writeln!(out, "{rule}\n Type     Filter (Compression)     Name\n{rule}")?;
    let (root, refused) = (output.root()?, refused.iter().map(BStr::new).collect());
    let mut table = Table { input: input.root()?, refused, shows_filters: !rules.filters.is_empty(), out };
    let mut outcome = table.object(b"/", &root);
    root.visit(Order::Name, &mut |visit| {
        let path = [b"/", visit.path.as_bytes()].concat();
        match visit.object {
            _ if outcome.is_err() => return Ok(Flow::Stop),
            None => outcome = table.line("link", &path),
            Some(object) if object.is_first => outcome = table.object(&path, &object.open()?),
            Some(_) => {}
        }
        Ok(Flow::Continue)
    })?;
    outcome?;
    Ok(out.flush()?)
}

struct Table<'a> {
    input: Group,
    refused: HashSet<&'a BStr>,
    shows_filters: bool,
    out: &'a mut Output,
}

impl Table<'_> {
    fn line(&mut self, label: &str, name: &[u8]) -> Result<()> {
        Ok(self.out.write_all(&(" ", Padded(label, 27), " ", Name(name), "\n").to_bytes())?)
    }

    fn object(&mut self, path: &[u8], object: &Object) -> Result<()> {
        let label = match object.kind() {
            ObjectKind::Group => "group".into(),
            ObjectKind::NamedType => "type".into(),
            ObjectKind::Dataset if self.refused.contains(path.as_bstr()) => {
                (" warning: could not create dataset <", Name(path), ">. Applying original settings\n")
                    .append_to(self.out.buffer());
                "dset".into()
            }
            ObjectKind::Dataset if self.shows_filters => self.compression(path, object)?,
            ObjectKind::Dataset => "dset".into(),
        };
        self.line(&label, path)?;
        object.attribute_names(Order::Creation)?.iter().try_for_each(|name| self.line(" attr", name))
    }

    fn compression(&self, path: &[u8], copy: &Object) -> Result<String> {
        let copy = copy.clone().into_dataset(&DatasetAccess::DEFAULT)?;
        // What only references lead to has no path in the input.
        let original = self.input.open(path).and_then(|it| it.into_dataset(&DatasetAccess::DEFAULT)?.storage_size());
        let (old, new) = (original.unwrap_or(0), copy.storage_size()?);
        let filters: String =
            copy.creation()?.pipeline.filters.iter().flat_map(|it| [names(Some(it))[0], " "]).collect();
        Ok(format!("dset     {filters}  ({:.3}:1)", if new == 0 { 0.0 } else { old as f64 / new as f64 }))
    }
}
