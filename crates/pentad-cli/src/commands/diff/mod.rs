//! `pentad diff`.

mod json;
mod place;
mod rows;
mod shared;
mod text;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use bstr::BString;
use pentad_diff::{Comparison, Event, Listener, Outcome, Subject, Tolerance, Totals};
use pentad_engine::Communicator;

use self::place::Place;
use crate::console::{self, Output, Progress};
use crate::legacy::Legacy;
use crate::open::TwoFiles;
use crate::ranks::agree;

/// Only subsets and the sources of virtual datasets draw on it.
const CHUNK_CACHE: usize = 32 << 20;

const AFTER_HELP: &str = "\
Exits 0 if they are the same, 1 if they differ or cannot be compared, and 2 on an error.
Numbers compare by value, fields by name, enumerations by label, and unwritten data as its fill value.

Examples:
  pentad diff old.h5 new.h5
  pentad diff -r -n 10 -d 1e-9 -p 1e-6 old.h5 new.h5 /results
  pentad diff run.h5 run.h5 '/a[0,0;;10,10]' '/b[5,5;;10,10]'";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, args_override_self = true)]
#[command(group = clap::ArgGroup::new("chatty").multiple(true).conflicts_with("quiet"))]
pub struct Options {
    /// The first file.
    #[arg(required = true)]
    file1: Option<PathBuf>,
    /// The second file.
    #[arg(required = true)]
    file2: Option<PathBuf>,
    /// A path in the first file. A dataset's may end in `[START;STRIDE;COUNT;BLOCK]`.
    object1: Option<OsString>,
    /// A path in the second file, if it is another.
    object2: Option<OsString>,

    /// Print each difference.
    #[arg(short, long, group = "chatty")]
    report: bool,
    /// Also list every object. -v1 adds counts of attributes, -v2 their names, -v3 the files' names.
    #[arg(short = 'v', group = "chatty")]
    is_verbose: bool,
    /// The same as -vN.
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "0", group = "chatty")]
    verbose: Option<u8>,
    #[arg(short = '0', hide = true, requires = "is_verbose")]
    level_0: bool,
    #[arg(short = '1', hide = true, requires = "is_verbose")]
    level_1: bool,
    #[arg(short = '2', hide = true, requires = "is_verbose")]
    level_2: bool,
    #[arg(short = '3', hide = true, requires = "is_verbose")]
    level_3: bool,
    /// Print nothing but errors.
    #[arg(short, long)]
    quiet: bool,
    /// Say why objects are not comparable.
    #[arg(short, long)]
    compare: bool,
    /// Print where each array's first and largest differences are.
    #[arg(long, group = "chatty")]
    summary: bool,
    /// Print one JSON document, with summaries. -r adds each difference, and -v what is the same.
    #[arg(long, group = "chatty")]
    json: bool,
    /// Leave each array after this many differences.
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,

    /// Allow |a - b| up to D.
    #[arg(short, long, value_name = "D", allow_negative_numbers = true)]
    delta: Option<f64>,
    /// Allow |a - b| / |a| up to R, where a is in the first file. With -d, either suffices.
    #[arg(short = 'p', long, value_name = "R", allow_negative_numbers = true)]
    relative: Option<f64>,
    /// Allow floats to differ by less than their type's epsilon.
    #[arg(long, conflicts_with_all = ["delta", "relative"])]
    use_system_epsilon: bool,
    /// Tell NaNs with different bits apart.
    #[arg(short = 'N', long)]
    nan: bool,
    /// Do not count objects that cannot be compared as different, like h5diff.
    #[arg(long)]
    ignore_not_comparable: bool,
    /// Compare what soft and external links lead to.
    #[arg(long)]
    follow_symlinks: bool,
    /// Fail at a link that leads nowhere.
    #[arg(long, requires = "follow_symlinks")]
    no_dangling_links: bool,
    /// Leave out a path, counted from the compared groups, and all below it.
    #[arg(long, value_name = "PATH")]
    exclude_path: Vec<OsString>,
    /// Leave out the attribute OBJECT/NAME, or all attributes of OBJECT.
    #[arg(long, value_name = "PATH")]
    exclude_attribute: Vec<OsString>,
    /// Take `[` as part of an object's name.
    #[arg(long)]
    no_compact_subset: bool,

    #[command(flatten)]
    legacy: Legacy,
    #[command(flatten)]
    storage: TwoFiles,
}

impl Options {
    fn verbosity(&self) -> Option<u8> {
        let level = [self.level_0, self.level_1, self.level_2, self.level_3].iter().rposition(|&is_set| is_set);
        self.verbose.or(self.is_verbose.then_some(level.unwrap_or(0) as u8))
    }

    fn for_library(&self, places: &[Place; 2]) -> pentad_diff::Options {
        pentad_diff::Options {
            tolerance: Tolerance {
                absolute: self.delta.unwrap_or(0.0),
                relative: self.relative.unwrap_or(0.0),
                epsilon: self.use_system_epsilon,
                distinguish_nans: self.nan,
            },
            follow_links: self.follow_symlinks,
            refuse_dangling_links: self.no_dangling_links,
            excluded_paths: self.exclude_path.iter().map(|path| path.as_encoded_bytes().into()).collect(),
            excluded_attributes: (self.exclude_attribute.iter())
                .filter_map(|path| places[0].relative(path.as_encoded_bytes()))
                .collect(),
            subsets: places.each_ref().map(|place| place.subset.clone()),
            list: self.report || self.verbosity().is_some(),
            summarise: self.summary || self.json,
            limit: if self.quiet { Some(1) } else { self.count },
        }
    }

    fn exit_code(&self, totals: Totals) -> u8 {
        let not_comparable = if self.ignore_not_comparable { 0 } else { totals.not_comparable };
        if totals.failed > 0 { 2 } else { u8::from(!Totals { not_comparable, ..totals }.is_same()) }
    }
}

/// One way of printing a comparison.
trait Printer: Sync {
    fn begin(&self, _: &Comparison, _out: &mut Vec<u8>) {}

    fn print(&self, _: &Subject, _: &Event, _out: &mut Vec<u8>) {}

    /// Adjusts a batch to the text before it.
    fn join<'a>(&self, _last: Option<u8>, batch: &'a [u8]) -> &'a [u8] {
        batch
    }

    fn end(&self, _: Totals, _out: &mut Vec<u8>) {}
}

/// Prints nothing.
impl Printer for () {}

struct Audience<'a> {
    printer: &'a dyn Printer,
    places: &'a [Place; 2],
    progress: Progress,
    has_difference: AtomicBool,
}

#[derive(Default)]
struct Batch {
    text: Vec<u8>,
    errors: Vec<String>,
}

impl Listener for Audience<'_> {
    type Batch = Batch;

    fn hear(&self, subject: &Subject, event: Event, batch: &mut Batch) {
        match &event {
            Event::Listing | Event::Compared(Outcome::Different(_) | Outcome::OnlyIn(_)) => {
                self.has_difference.store(true, Ordering::Relaxed);
            }
            Event::Compared(Outcome::Failed(error)) => {
                let name = self.places[0].name(subject);
                let file = error.file().map(|file| format!("{}: ", file.display())).unwrap_or_default();
                batch.errors.push(format!("{file}<{name}>: {}", error.kind()));
            }
            _ => {}
        }
        self.printer.print(subject, &event, &mut batch.text);
    }

    fn progress(&self, fraction: f64) {
        self.progress.reach(fraction);
    }
}

pub fn run(options: &Options) -> Result<ExitCode> {
    if let Some(code) = options.legacy.answer("h5diff")? {
        return Ok(code);
    }
    #[cfg(feature = "mpi")]
    if let Some(world) = crate::mpi::World::if_launched()? {
        return compare(options, Some(&world.ranks));
    }
    compare(options, None)
}

fn compare(options: &Options, ranks: Option<&dyn Communicator>) -> Result<ExitCode> {
    fn agreed<T>(ranks: Option<&dyn Communicator>, outcome: Result<T>) -> Result<T> {
        if let Some(ranks) = ranks { agree(ranks, outcome) } else { outcome }
    }
    pentad_engine::set_chunk_cache_budget(CHUNK_CACHE);
    let names = [&options.file1, &options.file2].map(|name| name.clone().unwrap_or_default());
    let paths = [options.object1.as_ref(), options.object2.as_ref().or(options.object1.as_ref())];
    let storage = options.storage.each();
    let [a, b] = [0, 1].map(|side| {
        let path = paths[side].map_or_else(BString::default, |path| path.as_encoded_bytes().into());
        Place::new(&storage[side].open(&names[side])?, &path, !options.no_compact_subset)
    });
    let places = &agreed(ranks, a.and_then(|a| Ok([a, b?])))?;
    let pair = |choices: &pentad_diff::Options| {
        Comparison::new(places.each_ref().map(|place| (&*place.root, &place.path[..])), choices)
    };
    let choices = options.for_library(places);
    let comparison = agreed(ranks, pair(&choices).map_err(Into::into))?;

    let printer: &dyn Printer = match options {
        Options { quiet: true, .. } => &(),
        Options { json: true, .. } => &json::Json { options, places },
        _ => &text::Plain { options, places },
    };
    let mut out = if ranks.is_some_and(|it| it.rank() > 0) { Output::discard() } else { Output::stdout()? };
    let is_shown = !(ranks.is_some() || options.quiet || choices.list && out.is_terminal());
    let progress = if is_shown { Progress::fraction() } else { Progress::hidden() };
    let audience = Audience { printer, places, progress, has_difference: false.into() };
    let totals = match print(&comparison, ranks, &audience, &mut out) {
        // A reader that leaves early must not turn the verdict into success.
        Err(error) if console::is_closed_pipe(&error) && audience.has_difference.into_inner() => return Ok(1.into()),
        Err(error) if console::is_closed_pipe(&error) => {
            pair(&pentad_diff::Options { list: false, limit: Some(1), ..choices })?.run(&(), &mut |()| Ok(()))?
        }
        outcome => outcome?,
    };
    // The process is about to end, and need not free each object first.
    std::mem::forget(comparison);
    Ok(options.exit_code(totals).into())
}

fn print(
    comparison: &Comparison,
    ranks: Option<&dyn Communicator>,
    audience: &Audience,
    out: &mut Output,
) -> Result<Totals> {
    audience.printer.begin(comparison, out.buffer());
    let (mut last, mut failure) = (out.buffer().last().copied(), None);
    let deliver = &mut |batch: Batch| {
        if batch.text.is_empty() && batch.errors.is_empty() {
            return Ok(());
        }
        let text = audience.printer.join(last, &batch.text);
        last = text.last().copied().or(last);
        let written = audience.progress.suspend(out.is_terminal() || !batch.errors.is_empty(), || {
            batch.errors.iter().for_each(console::complain);
            out.write_all(text)
        });
        written.map_err(|error| std::io::Error::from(failure.insert(error).kind()).into())
    };
    let totals = match ranks {
        Some(ranks) => shared::run(ranks, comparison, audience, deliver),
        None => comparison.run(audience, deliver).map_err(Into::into),
    };
    failure.map_or(Ok(()), Err)?;
    let totals = totals?;
    audience.printer.end(totals, out.buffer());
    audience.progress.suspend(true, || out.flush())?;
    Ok(totals)
}
