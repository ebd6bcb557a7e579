//! The options that shape the new file as a whole.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::value_parser;
use pentad_engine::{Access, Alignment, Creation, File, GroupSpec, Phases, SharedIndexSpec};
use pentad_format::file_space::{FileSpace, Strategy};
use pentad_format::header::MessageKind;
use pentad_format::{Bounds, Release};

use crate::legacy::STRATEGY_NAMES;
use crate::size::size;

const SHAREABLE: [(&str, MessageKind); 5] = [
    ("dspace", MessageKind::DATASPACE),
    ("dtype", MessageKind::DATATYPE),
    ("fill", MessageKind::FILL_VALUE),
    ("pline", MessageKind::PIPELINE),
    ("attr", MessageKind::ATTRIBUTE),
];

#[derive(clap::Args)]
#[command(next_help_heading = "The new file", about = None)]
pub struct Format {
    /// Use the newest structures, whatever --low and --high say.
    #[arg(short = 'L', long)]
    latest: bool,
    /// The release whose structures are used: 0 the earliest, then 1.8, 1.10, 1.12, 1.14, and 5 for 2.0.
    #[arg(short = 'j', long, value_name = "0-5", default_value_t = 1, value_parser = value_parser!(u8).range(..6))]
    low: u8,
    /// The release that must be able to read the file.
    #[arg(short = 'k', long, value_name = "0-5", default_value_t = 5, value_parser = value_parser!(u8).range(..6))]
    high: u8,
    /// The most links that a group keeps in its header.
    #[arg(short, long, value_name = "N")]
    compact: Option<u16>,
    /// The fewest links that a group keeps in an index.
    #[arg(short = 'd', long, value_name = "N")]
    indexed: Option<u16>,
    /// Store equal messages of this size or more once. KIND is dspace, dtype, fill, pline or attr.
    #[arg(short, long, value_name = "SIZE[:KIND]", value_parser = shared_size)]
    ssize: Vec<(u32, Option<usize>)>,
    /// A file to put in the user block. By default the input's user block is kept.
    #[arg(short, long, value_name = "FILE")]
    ublock: Option<PathBuf>,
    /// The size of that user block: a power of two from 512. By default the least from 1,024 that holds the file.
    #[arg(short, long, value_name = "SIZE", value_parser = size, requires = "ublock")]
    block: Option<u64>,
    /// Set aside this much space for metadata at a time.
    #[arg(short = 'M', long = "metadata_block_size", value_name = "SIZE", value_parser = size)]
    metadata_block: Option<u64>,
    /// Start allocations at multiples of this.
    #[arg(short, long, value_name = "SIZE", value_parser = size)]
    alignment: Option<u64>,
    /// Align only allocations of this size or more.
    #[arg(short, long, value_name = "SIZE", value_parser = size)]
    threshold: Option<u64>,
    /// How space is managed. This and the next three default to the input's.
    #[arg(short = 'S', long = "fs_strategy", value_parser = PossibleValuesParser::new(STRATEGY_NAMES).map(strategy))]
    strategy: Option<Strategy>,
    /// Whether free space is kept track of between sessions.
    #[arg(short = 'P', long = "fs_persist", value_name = "0|1")]
    persist: Option<u8>,
    /// The smallest free range that is kept track of.
    #[arg(short = 'T', long = "fs_threshold", value_name = "SIZE", value_parser = size)]
    smallest_free: Option<u64>,
    /// The size of a page.
    #[arg(short = 'G', long = "fs_pagesize", value_name = "SIZE", value_parser = size)]
    page_size: Option<u64>,
}

fn strategy(name: String) -> Strategy {
    Strategy::ALL[STRATEGY_NAMES.iter().position(|known| *known == name).unwrap_or(0)]
}

/// The size, and the place in [`SHAREABLE`].
fn shared_size(text: &str) -> Result<(u32, Option<usize>)> {
    let Some((size, name)) = text.split_once(':') else { return Ok((text.parse()?, None)) };
    let kind = SHAREABLE.iter().position(|(known, _)| *known == name);
    Ok((size.parse()?, Some(kind.context("the kind is dspace, dtype, fill, pline or attr")?)))
}

impl Format {
    pub fn adjust_access(&self, access: &mut Access) -> Result<()> {
        let [low, high] =
            [self.low, self.high].map(|it| if self.latest { Release::LATEST } else { Release::ALL[usize::from(it)] });
        ensure!(low <= high && high > Release::Earliest, "--high must be at least 1, and at least --low");
        access.bounds = Bounds { low, high };
        access.alignment = Alignment { threshold: self.threshold.unwrap_or(0), multiple: self.alignment.unwrap_or(1) };
        ensure!(access.alignment.multiple > 0, "--alignment must be at least 1");
        access.metadata_block = self.metadata_block.unwrap_or(0);
        Ok(())
    }

    pub fn adjust_group(&self, spec: &mut GroupSpec) {
        let old = spec.info.phases;
        let max_compact = self.compact.unwrap_or(old.max_compact.max(self.indexed.unwrap_or(0)));
        spec.info.phases = Phases { max_compact, min_dense: self.indexed.unwrap_or(old.min_dense.min(max_compact)) };
    }

    pub fn creation(&self, input: &File) -> Result<Creation> {
        let (mut root, old) = (input.root()?.spec()?, input.file_space()?);
        self.adjust_group(&mut root);
        let shared_indexes = SHAREABLE.iter().enumerate().filter_map(|(index, (_, kind))| {
            let &(min_size, _) = self.ssize.iter().rfind(|(_, chosen)| chosen.is_none_or(|it| it == index))?;
            (min_size > 0).then_some(SharedIndexSpec { kinds: 1 << kind.0, min_size, max_list: 50, min_btree: 40 })
        });
        let user_block = match &self.ublock {
            None => input.user_block(),
            Some(name) => {
                let len = std::fs::metadata(name).with_context(|| name.display().to_string())?.len();
                self.block.unwrap_or(len.max(1024).next_power_of_two())
            }
        };
        let file_space = FileSpace {
            strategy: self.strategy.unwrap_or(old.strategy),
            persist: self.persist.map_or(old.persist, |persist| persist != 0),
            threshold: self.smallest_free.unwrap_or(old.threshold),
            page_size: self.page_size.unwrap_or(old.page_size),
        };
        Ok(Creation { user_block, file_space, root, shared_indexes: shared_indexes.collect(), ..Creation::default() })
    }

    pub fn fill_user_block(&self, input: &File, output: &File) -> Result<()> {
        let (mut offset, mut buffer) = (0, vec![0; output.user_block().min(1 << 20) as usize]);
        let Some(name) = &self.ublock else {
            while offset < output.user_block() {
                input.read_user_block(offset, &mut buffer)?;
                output.write_user_block(offset, &buffer)?;
                offset += buffer.len() as u64;
            }
            return Ok(());
        };
        let mut source = std::fs::File::open(name).with_context(|| name.display().to_string())?;
        // A read into no room would pass for the end of the file.
        buffer.push(0);
        while let len @ 1.. = source.read(&mut buffer)? {
            ensure!(offset + len as u64 <= output.user_block(), "{} does not fit in the user block", name.display());
            output.write_user_block(offset, &buffer[..len])?;
            offset += len as u64;
        }
        Ok(())
    }
}
