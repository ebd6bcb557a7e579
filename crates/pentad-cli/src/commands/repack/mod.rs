//! `pentad repack`.

mod draft;
mod format;
mod recast;
mod rules;
mod verbose;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, bail};
use clap::{Args, FromArgMatches};
use pentad_engine::{CopyOptions, File, IfExists, LayoutSpec};
use pentad_format::pipeline::FilterSpec;
use signal_hook::consts::{SIGINT, SIGTERM};

use self::draft::Draft;
use self::format::Format;
use self::recast::Recaster;
use self::rules::{Rule, Rules};
use crate::console::{self, Output};
use crate::legacy::Legacy;
use crate::open::TwoFiles;
use crate::size::size;

/// Room for the chunks that are being compressed. Few are read twice.
const CHUNK_CACHE: usize = 128 << 20;

const AFTER_HELP: &str = "\
Filters:  GZIP=LEVEL  SHUF  FLET  NBIT  SZIP=PIXELS,EC|NN  SOFF=FACTOR,IN|DS
          ZSTD=LEVEL  BZIP2=LEVEL  LZ4  LZF  UD=ID,OPTIONAL,COUNT,VALUES  NONE
Layouts:  CHUNK=20x10  CONTI  COMPA

The output appears only when it is complete. A dataset that cannot be stored as asked is stored as before.

Examples:
  pentad repack -f SHUF -f GZIP=4 in.h5 out.h5
  pentad repack -l /a,/b:CHUNK=100x100 -f /c:NONE in.h5 out.h5
  pentad repack -S PAGE -G 4M in.h5 for-the-cloud.h5";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, args_override_self = true)]
#[command(override_usage = "pentad repack [OPTIONS] <INPUT> <OUTPUT>")]
pub struct Options {
    /// The input and the output.
    #[arg(value_name = "FILES")]
    files: Vec<PathBuf>,
    #[arg(short, long, hide = true)]
    infile: Option<PathBuf>,
    #[arg(short, long, hide = true)]
    outfile: Option<PathBuf>,

    /// Replace the filters of these datasets, or of all. Repeat it for several filters.
    #[arg(short, long, value_name = "[PATHS:]FILTER", value_parser = rules::filter)]
    filter: Vec<Rule<Option<FilterSpec>>>,
    /// Change the layout of these datasets, or of all.
    #[arg(short, long, value_name = "[PATHS:]LAYOUT", value_parser = rules::layout)]
    layout: Vec<Rule<LayoutSpec>>,
    /// Read more -f and -l options from a file.
    #[arg(short = 'e', long = "file", value_name = "FILE")]
    rule_files: Vec<PathBuf>,
    /// Leave smaller datasets as they are.
    #[arg(short, long, value_name = "SIZE", value_parser = size, default_value_t = 0)]
    minimum: u64,
    /// Convert elements to this machine's types.
    #[arg(short, long)]
    native: bool,
    /// Give every dataset checksums of its data.
    #[arg(long)]
    checksums: bool,
    /// Give none any.
    #[arg(long, conflicts_with = "checksums")]
    no_checksums: bool,
    /// Copy in what external links lead to.
    #[arg(short = 'X', long)]
    merge: bool,
    /// Drop external links; with --merge, those that lead nowhere.
    #[arg(short = 'W', long)]
    prune: bool,
    /// List the objects, with how much each dataset shrank.
    #[arg(short = 'v', short_aliases = ['1', '2'])]
    is_verbose: bool,
    /// The same as -v.
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    verbose: Option<u8>,
    /// Objects are always copied in the order of their creation.
    #[arg(short = 'q', long = "sort_by", value_parser = ["name", "creation_order"], hide = true)]
    sort_by: Option<String>,
    #[arg(short = 'z', long = "sort_order", value_parser = ["ascending", "descending"], hide = true)]
    sort_order: Option<String>,

    #[command(flatten)]
    legacy: Legacy,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    storage: TwoFiles,
}

impl Options {
    fn names(&self) -> Result<[&Path; 2]> {
        let is_level = |word: &Path| self.is_verbose && word.to_str().is_some_and(|it| it.parse::<u8>().is_ok());
        Ok(match (&self.files[..], &self.infile, &self.outfile) {
            ([], Some(input), Some(output)) | ([input, output], None, None) => [input, output],
            ([level, input, output], None, None) if is_level(level) => [input, output],
            _ => bail!("repack needs the names of an input and an output"),
        })
    }

    fn rules(&self) -> Result<Rules> {
        let mut rules = Rules { filters: self.filter.clone(), layouts: self.layout.clone() };
        self.rule_files.iter().try_for_each(|name| rules.read(name).with_context(|| name.display().to_string()))?;
        Ok(rules)
    }

    /// Prints if that was asked for. A reader that leaves early does not stop the work.
    fn tell(&self, print: impl FnOnce(&mut Output) -> Result<()>) -> Result<()> {
        if !self.is_verbose && self.verbose.is_none_or(|level| level == 0) {
            return Ok(());
        }
        console::ignore_closed_pipe(print(&mut Output::stdout()?))
    }
}

pub fn run(options: &Options) -> Result<ExitCode> {
    if let Some(code) = options.legacy.answer("h5repack")? {
        return Ok(code);
    }
    let ([from, to], rules) = (options.names()?, options.rules()?);
    rewrite(options, &rules, &options.storage.each()[0].open(from)?, to).map(|()| ExitCode::SUCCESS)
}

/// Rewrites a file that is open, with no options.
pub fn export(input: &File, to: &Path) -> Result<()> {
    let command = Options::augment_args(clap::Command::new("repack"));
    let options = Options::from_arg_matches(&command.try_get_matches_from(["repack"])?)?;
    rewrite(&options, &options.rules()?, input, to)
}

fn rewrite(options: &Options, rules: &Rules, input: &File, to: &Path) -> Result<()> {
    pentad_engine::set_chunk_cache_budget(CHUNK_CACHE);
    let mut access = options.storage.each()[1].access(to)?;
    options.format.adjust_access(&mut access)?;
    // Nobody can open the draft, and it is synced as a whole.
    access.store.sync = false;

    // The first signal stops the copy, so that the draft is removed; a second ends the process.
    let is_interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, is_interrupted.clone())?;
        signal_hook::flag::register(signal, is_interrupted.clone())?;
    }
    let root = input.root()?;
    let mut recaster = Recaster::new(options, rules, &root, &is_interrupted)?;
    let draft = Draft::new(to, &access.driver, input)?;
    options.tell(|out| verbose::rules(rules, out))?;

    let output = File::create(draft.path(), IfExists::Fail, &options.format.creation(input)?, &access)?;
    options.format.fill_user_block(input, &output)?;
    let copying = CopyOptions { expand_external_links: options.merge, expand_references: true, ..Default::default() };
    output.root()?.copy_contents(&root, &copying, &mut recaster)?;
    let refused = recaster.finish();
    options.tell(|out| verbose::objects(input, &output, &refused, rules, out))?;
    output.close()?;
    draft.publish()
}
