//! Deciding how each object is stored in the new file.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use bstr::{BStr, BString};
use foldhash::HashMap;
use pentad_array::Blocks;
use pentad_engine::{
    CopyHooks, Dataset, DatasetAccess, DatasetCreation, Error, Group, GroupSpec, LayoutSpec, Result, Target,
};
use pentad_format::datatype::Class;
use pentad_format::pipeline::{FilterSpec, id};
use pentad_format::{Address, Datatype, Dims};

use super::Options;
use super::rules::Rules;
use crate::console::{self, Progress};

/// The bytes in the chunks of a dataset that had none, and gets filters.
const CHUNK: u64 = 1 << 20;

/// What is asked for one dataset. Whatever is `None` stays.
#[derive(Default)]
struct Wish {
    filters: Option<Vec<FilterSpec>>,
    layout: Option<LayoutSpec>,
}

pub struct Recaster<'a> {
    options: &'a Options,
    for_all: Wish,
    /// By file and address, so that every path to a dataset names it. The handle keeps the file's id taken.
    named: HashMap<(usize, Address), (Dataset, Wish)>,
    is_named: bool,
    refused: Vec<BString>,
    progress: Progress,
    is_interrupted: &'a AtomicBool,
}

impl<'a> Recaster<'a> {
    pub fn new(
        options: &'a Options,
        rules: &Rules,
        root: &Group,
        is_interrupted: &'a AtomicBool,
    ) -> anyhow::Result<Self> {
        let (for_all, named, refused) = Default::default();
        let progress = Progress::open_ended();
        let mut this = Self { options, for_all, named, is_named: false, refused, progress, is_interrupted };
        for rule in &rules.filters {
            this.amend(root, &rule.paths, |wish| wish.filters.get_or_insert_default().extend(rule.choice.clone()))?;
        }
        for rule in &rules.layouts {
            this.amend(root, &rule.paths, |wish| wish.layout = Some(rule.choice.clone()))?;
        }
        Ok(this)
    }

    /// The paths of the datasets that could not be stored as asked.
    pub fn finish(self) -> Vec<BString> {
        self.refused
    }

    fn amend(&mut self, root: &Group, paths: &[String], change: impl Fn(&mut Wish)) -> anyhow::Result<()> {
        if paths.is_empty() {
            change(&mut self.for_all);
        }
        for path in paths {
            let dataset = root.open(path.as_bytes()).and_then(|object| object.into_dataset(&DatasetAccess::DEFAULT));
            let dataset = dataset.with_context(|| format!("cannot change {path:?}"))?;
            change(&mut self.named.entry(key(&dataset)).or_insert((dataset, Wish::default())).1);
        }
        Ok(())
    }
}

fn key(dataset: &Dataset) -> (usize, Address) {
    (dataset.file().id(), dataset.address())
}

/// Whole rows of about [`CHUNK`] bytes, shared out evenly so that the last chunk is not mostly padding.
fn default_chunk(dims: &[u64], element_size: u64) -> Dims {
    let blocks = Blocks::new(dims, None, CHUNK / element_size);
    dims.iter().zip(blocks.shape()).map(|(dim, &size)| dim.div_ceil(dim.div_ceil(size).max(1)).max(1)).collect()
}

/// Whether chunks that went through `stored` are what `asked` would make of them.
fn is_met(asked: &FilterSpec, stored: &FilterSpec) -> bool {
    // The shuffle's parameter is filled in from the datatype.
    (asked.id, asked.optional) == (stored.id, stored.optional)
        && (asked.parameters == stored.parameters || asked.id == id::SHUFFLE)
}

/// The machine's form of `datatype`, unless that cannot hold every value.
fn native(datatype: &Datatype) -> Option<Datatype> {
    let is_too_wide = |class: &Class| match class {
        Class::Integer { bits, .. } | Class::Bitfield(bits) => bits.precision > 64,
        Class::Float(float) => float.mantissa_size > 64,
        _ => false,
    };
    pentad_array::native(datatype).ok().filter(|_| !datatype.contains(&is_too_wide))
}

impl CopyHooks for Recaster<'_> {
    fn dataset(&mut self, dataset: &Dataset, _: &BStr) -> Result<Option<DatasetCreation>> {
        self.progress(0)?;
        let own = self.named.get(&key(dataset)).map(|(_, wish)| wish);
        self.is_named = own.is_some();
        let filters = own.and_then(|wish| wish.filters.as_ref()).or(self.for_all.filters.as_ref());
        let layout = own.and_then(|wish| wish.layout.as_ref()).or(self.for_all.layout.as_ref());
        if filters.is_none() && layout.is_none() {
            return Ok(None);
        }
        let (dataspace, size) = (dataset.dataspace(), dataset.datatype().size as u64);
        let is_small = dataspace.element_count().saturating_mul(size) < self.options.minimum;
        if dataspace.rank() == 0 || (is_small && layout != Some(&LayoutSpec::Compact)) {
            return Ok(None);
        }
        let old = dataset.creation()?;
        let mut new = old.clone();
        new.layout = match (layout, &old.layout) {
            (Some(layout), _) => layout.clone(),
            (None, LayoutSpec::Chunked(_)) => old.layout.clone(),
            (None, _) if filters.is_none_or(Vec::is_empty) => return Ok(None),
            (None, _) => LayoutSpec::Chunked(default_chunk(dataspace.dims(), size)),
        };
        match filters {
            _ if !matches!(new.layout, LayoutSpec::Chunked(_)) => new.pipeline.filters.clear(),
            Some(asked)
                if asked.len() != old.pipeline.filters.len()
                    || !asked.iter().zip(&old.pipeline.filters).all(|(asked, stored)| is_met(asked, stored)) =>
            {
                new.pipeline.filters.clone_from(asked);
            }
            _ => {}
        }
        if new == old && old.external.is_empty() {
            return Ok(None);
        }
        let is_usual = old.allocation.is_none_or(|time| time == old.layout.default_allocation());
        new.allocation = new.allocation.filter(|_| !is_usual && new.layout != LayoutSpec::Compact);
        Ok(Some(new))
    }

    fn checksums(&mut self, has_them: bool) -> bool {
        self.options.checksums || (has_them && !self.options.no_checksums)
    }

    fn refused(&mut self, path: &BStr, why: Error) -> Result<()> {
        if self.is_named {
            self.progress.suspend(true, || console::complain(format!("{path:?} is stored as before: {}", why.kind())));
        }
        self.refused.push(path.into());
        Ok(())
    }

    fn datatype(&mut self, datatype: &Datatype) -> Datatype {
        let native = self.options.native.then(|| native(datatype)).flatten();
        native.unwrap_or_else(|| datatype.clone())
    }

    fn keeps_link(&mut self, target: &Target) -> bool {
        !(self.options.prune && matches!(target, Target::External { .. }))
    }

    fn is_order_free(&self) -> bool {
        true
    }

    fn group(&mut self, spec: &mut GroupSpec) {
        self.options.format.adjust_group(spec);
    }

    fn progress(&mut self, bytes: u64) -> Result<()> {
        self.progress.advance(bytes);
        if self.is_interrupted.load(Ordering::Relaxed) {
            return Err(std::io::Error::other("interrupted; the output was not written").into());
        }
        Ok(())
    }
}
