//! The sections of h5stat's report.

use std::collections::BTreeMap;
use std::io::{Result, Write};
use std::ops::Range;

use pentad_engine::IndexSize;

use super::census::{Census, Histogram, Objects};
use crate::console::Output;
use crate::legacy::STRATEGY_NAMES;

pub struct Report<'a> {
    pub census: &'a Census,
    pub out: &'a mut Output,
}

impl Report<'_> {
    /// A line for each value in `range`, between `words`, and their total.
    fn small(&mut self, values: &Histogram, range: Range<u64>, words: [&str; 2], total: &str) -> Result<()> {
        for (value, count) in values.0.range(range.clone()) {
            writeln!(self.out, "{}{value}{}: {count}", words[0], words[1])?;
        }
        writeln!(self.out, "{total}: {}", values.0.range(range).map(|(_, count)| count).sum::<u64>())
    }

    /// A line for each power of ten, and their total. Zeros count only if there are words for them.
    fn bins(&mut self, values: &Histogram, zero: Option<&str>, words: [&str; 2], total: &str) -> Result<()> {
        let mut bins = BTreeMap::<_, u64>::new();
        for (value, count) in values.0.range(u64::from(zero.is_none())..) {
            *bins.entry(value.checked_ilog10()).or_default() += count;
        }
        for (digits, count) in &bins {
            match digits.map(|digits| 10_u128.pow(digits)) {
                None => writeln!(self.out, "{}{}: {count}", words[0], zero.unwrap_or_default())?,
                Some(low) => writeln!(self.out, "{}{low} - {}{}: {count}", words[0], low * 10 - 1, words[1])?,
            }
        }
        writeln!(self.out, "{total}: {}", bins.values().sum::<u64>())
    }

    pub fn file(&mut self) -> Result<()> {
        let it = self.census;
        writeln!(self.out, "File information")?;
        for (label, count) in [
            ("# of unique groups", it.groups.count),
            ("# of unique datasets", it.datasets.count),
            ("# of unique named datatypes", it.named_types.count),
            ("# of unique links", it.symbolic_links),
            ("# of unique other", it.user_links),
            ("Max. # of links to object", it.most_hard_links.into()),
            ("Max. # of objects in group", it.links.max()),
        ] {
            writeln!(self.out, "\t{label}: {count}")?;
        }
        Ok(())
    }

    pub fn file_metadata(&mut self) -> Result<()> {
        let (it, out) = (self.census, &mut *self.out);
        writeln!(out, "File space information for file metadata (in bytes):")?;
        writeln!(out, "\tSuperblock: {}\n\tSuperblock extension: {}", it.superblock, it.extension.header)?;
        writeln!(out, "\tUser block: {}\n\tObject headers: (total/unused)", it.user_block)?;
        let kinds =
            [("Groups", &it.groups), ("Datasets(exclude compact data)", &it.datasets), ("Datatypes", &it.named_types)];
        for (label, Objects { headers, unused, .. }) in kinds {
            writeln!(out, "\t\t{label}: {headers}/{unused}")?;
        }
        let sizes = |IndexSize { index, heap }| format!("\t\tB-tree/List: {index}\n\t\tHeap: {heap}");
        writeln!(out, "\tGroups:\n{}\n\tAttributes:\n{}", sizes(it.groups.storage), sizes(it.attribute_storage))?;
        let IndexSize { index, heap } = it.datasets.storage;
        writeln!(out, "\tChunked datasets:\n\t\tIndex: {index}\n\tDatasets:\n\t\tHeap: {heap}")?;
        writeln!(out, "\tShared Messages:\n\t\tHeader: {}\n{}", it.extension.shared_table, sizes(it.extension.shared))?;
        writeln!(out, "\tFree-space managers:\n\t\tHeader: {}\n\t\tAmount of free space: {}", it.free_overhead, it.free)
    }

    pub fn groups(&mut self, threshold: u64) -> Result<()> {
        let (links, lead) = (&self.census.links, "\t# of groups with ");
        writeln!(self.out, "Small groups (with 0 to {} links):", threshold - 1)?;
        self.small(links, 0..threshold, [lead, " link(s)"], "\tTotal # of small groups")?;
        writeln!(self.out, "Group bins:")?;
        self.bins(links, Some("0 link"), [lead, " links"], "\tTotal # of groups")
    }

    pub fn group_metadata(&mut self) -> Result<()> {
        self.metadata_of("groups", &self.census.groups, "B-tree/List")
    }

    pub fn dataset_metadata(&mut self) -> Result<()> {
        self.metadata_of("datasets", &self.census.datasets, "Index for Chunked datasets")
    }

    fn metadata_of(&mut self, kind: &str, objects: &Objects, index: &str) -> Result<()> {
        writeln!(self.out, "File space information for {kind}' metadata (in bytes):")?;
        writeln!(self.out, "\tObject headers (total/unused): {}/{}", objects.headers, objects.unused)?;
        writeln!(self.out, "\t{index}: {}\n\tHeap: {}", objects.storage.index, objects.storage.heap)
    }

    pub fn datasets(&mut self, threshold: u64) -> Result<()> {
        let it = self.census;
        if it.datasets.count == 0 {
            return Ok(());
        }
        writeln!(self.out, "Dataset dimension information:")?;
        writeln!(self.out, "\tMax. rank of datasets: {}\n\tDataset ranks:", it.ranks.max())?;
        for (rank, count) in &it.ranks.0 {
            writeln!(self.out, "\t\t# of dataset with rank {rank}: {count}")?;
        }
        writeln!(self.out, "1-D Dataset information:\n\tMax. dimension size of 1-D datasets: {}", it.lengths.max())?;
        writeln!(self.out, "\tSmall 1-D datasets (with dimension sizes 0 to {}):", threshold - 1)?;
        let words = ["\t\t# of datasets with dimension sizes ", ""];
        self.small(&it.lengths, 0..threshold, words, "\t\tTotal # of small datasets")?;
        if !it.lengths.0.is_empty() {
            writeln!(self.out, "\t1-D Dataset dimension bins:")?;
            let words = ["\t\t# of datasets with dimension size ", ""];
            self.bins(&it.lengths, Some("0"), words, "\t\tTotal # of datasets")?;
        }
        writeln!(self.out, "Dataset storage information:\n\tTotal raw data size: {}", it.raw)?;
        writeln!(self.out, "\tTotal external raw data size: {}\nDataset layout information:", it.external_raw)?;
        for (name, count) in ["COMPACT", "CONTIG", "CHUNKED", "VIRTUAL"].iter().zip(it.layouts) {
            writeln!(self.out, "\tDataset layout counts[{name}]: {count}")?;
        }
        writeln!(self.out, "\tNumber of external files : {}", it.external_files)?;
        writeln!(self.out, "Dataset filters information:\n\tNumber of datasets with:")?;
        let names = ["NO", "GZIP", "SHUFFLE", "FLETCHER32", "SZIP", "NBIT", "SCALEOFFSET", "USER-DEFINED"];
        names.iter().zip(it.filters).try_for_each(|(name, count)| writeln!(self.out, "\t\t{name} filter: {count}"))
    }

    pub fn types(&mut self) -> Result<()> {
        let (types, out) = (&self.census.types, &mut *self.out);
        if types.is_empty() {
            return Ok(());
        }
        writeln!(out, "Dataset datatype information:\n\t# of unique datatypes used by datasets: {}", types.len())?;
        for (number, it) in types.iter().enumerate() {
            writeln!(out, "\tDataset datatype #{number}:\n\t\tCount (total/named) = ({}/{})", it.count, it.named)?;
            // The size is that of `H5Tencode`, which puts two bytes before the message.
            writeln!(out, "\t\tSize (desc./elmt) = ({}/{})", it.message_size + 2, it.datatype.size)?;
        }
        writeln!(out, "\tTotal dataset datatype count: {}", self.census.datasets.count)
    }

    pub fn attributes(&mut self, threshold: u64) -> Result<()> {
        let (counts, words) = (&self.census.attributes, ["\t# of objects with ", " attributes"]);
        writeln!(self.out, "Small # of attributes (objects with 1 to {threshold} attributes):")?;
        self.small(counts, 1..threshold + 1, words, "\tTotal # of objects with small # of attributes")?;
        writeln!(self.out, "Attribute bins:")?;
        self.bins(counts, None, words, "\tTotal # of objects with attributes")?;
        writeln!(self.out, "\tMax. # of attributes to objects: {}", counts.max())
    }

    pub fn free_space(&mut self) -> Result<()> {
        let (it, words) = (self.census, ["\t# of sections of size ", ""]);
        writeln!(self.out, "Free-space persist: {}", if it.file_space.persist { "TRUE" } else { "FALSE" })?;
        writeln!(self.out, "Free-space section threshold: {} bytes", it.file_space.threshold)?;
        writeln!(self.out, "Small size free-space sections (< 10 bytes):")?;
        self.small(&it.free_sections, 0..10, words, "\tTotal # of small size sections")?;
        writeln!(self.out, "Free-space section bins:")?;
        self.bins(&it.free_sections, None, words, "\tTotal # of sections")
    }

    pub fn summary(&mut self) -> Result<()> {
        let (it, out) = (self.census, &mut *self.out);
        let strategy = STRATEGY_NAMES[it.file_space.strategy as usize];
        writeln!(out, "File space management strategy: H5F_FSPACE_STRATEGY_{strategy}")?;
        writeln!(out, "File space page size: {} bytes\nSummary of file space information:", it.file_space.page_size)?;
        writeln!(out, "  File metadata: {} bytes\n  Raw data: {} bytes", it.metadata(), it.raw)?;
        let percent = it.free as f64 / it.size as f64 * 100.0;
        writeln!(out, "  Amount/Percent of tracked free space: {} bytes/{percent:3.1}%", it.free)?;
        let known = it.raw.saturating_add(it.metadata() + it.free);
        let rest = known.abs_diff(it.size);
        if known > it.size {
            writeln!(out, "  ??? File has {rest} more bytes accounted for than its size! ???")?;
        } else {
            writeln!(out, "  Unaccounted space: {rest} bytes")?;
        }
        writeln!(out, "Total space: {} bytes", known.saturating_add(rest))?;
        if it.external_files > 0 {
            writeln!(out, "External raw data: {} bytes", it.external_raw)?;
        }
        Ok(())
    }
}
