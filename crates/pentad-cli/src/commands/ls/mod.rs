//! `pentad ls`: the objects of a file, as h5ls lists them or as a tree or JSON.

mod data;
mod details;
mod listing;
mod summary;
mod tree;
mod types;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use pentad_engine::{Error, File};

use self::listing::Listing;
use crate::legacy::Legacy;
use crate::open::OneFile;

/// What a tree and JSON have no place for.
const CLASSIC: [&str; 4] = ["data", "address", "follow_symlinks", "external"];

#[derive(clap::Args)]
#[command(args_override_self = true, disable_help_flag = true)]
pub struct Options {
    /// Each file, perhaps with a path in it: `data.h5/grid`.
    #[arg(value_name = "FILE[/OBJECT]", required_unless_present = "version")]
    files: Vec<OsString>,
    /// Draw all groups as a tree, with shapes, types, chunks, filters and compression; with -v, attributes too.
    #[arg(long, conflicts_with_all = CLASSIC)]
    tree: bool,
    /// Print the same facts, with the attributes, as JSON.
    #[arg(long, conflicts_with_all = CLASSIC, conflicts_with = "tree")]
    json: bool,
    /// List all groups below, with whole paths.
    #[arg(short, long, conflicts_with = "group")]
    recursive: bool,
    /// Show whole paths.
    #[arg(short, long)]
    full: bool,
    /// Show a group itself, not what it holds.
    #[arg(short, long)]
    group: bool,
    /// Show attributes, types and storage.
    #[arg(short, long)]
    verbose: bool,
    /// With -v, show where the elements or chunks are in the file.
    #[arg(short, long)]
    address: bool,
    /// Show what soft and external links lead to.
    #[arg(long)]
    follow_symlinks: bool,
    /// Exit with 1 if one leads nowhere.
    #[arg(long, requires = "follow_symlinks")]
    no_dangling_links: bool,
    #[arg(short = 'E', long, hide = true)]
    external: bool,
    #[arg(short, long, hide = true)]
    errors: bool,
    /// Print help.
    #[arg(short, long, short_alias = '?', action = clap::ArgAction::Help)]
    help: Option<bool>,

    /// Show the values of datasets, and with -v of attributes.
    #[arg(short, long, help_heading = "Values")]
    data: bool,
    /// Name the members of compounds.
    #[arg(short, long, help_heading = "Values")]
    label: bool,
    /// Show arrays of one-byte integers as text.
    #[arg(short, long, help_heading = "Values")]
    string: bool,
    /// Put each element on a line, with no punctuation, and name types the same on every machine.
    #[arg(short = 'S', long, help_heading = "Values")]
    simple: bool,
    /// Show elements as the bytes that the file holds.
    #[arg(short = 'x', long, help_heading = "Values")]
    hexdump: bool,
    /// The columns in a line; 0 gives each element its own [default: the terminal's, or 80]
    #[arg(short, long, value_name = "N", help_heading = "Values")]
    width: Option<usize>,

    #[command(flatten)]
    legacy: Legacy,
    #[command(flatten)]
    storage: OneFile,
}

/// A file, and the path in it that was asked for.
struct Start<'a> {
    file: File,
    path: Option<&'a [u8]>,
}

impl Start<'_> {
    /// The file's name, which unlike the argument holds no secret of a URL.
    fn name(&self) -> &[u8] {
        self.file.name().as_os_str().as_bytes()
    }
}

pub fn run(options: &Options) -> Result<ExitCode> {
    if let Some(code) = options.legacy.answer("h5ls")? {
        return Ok(code);
    }
    let mut out = data::printer(options)?;
    let (mut is_first, mut has_start) = (true, false);
    out.raw(options.json.then_some("["));
    for argument in &options.files {
        out.places.forget();
        let Some(start) = out.tolerate(options.open(argument.as_bytes()))? else { continue };
        // Once h5ls has shown a root, it shows the first group of every later argument too.
        has_start |= options.recursive && start.path.is_none();
        let outcome = match options {
            Options { json: true, .. } => summary::write_json(&start, !options.group, &mut is_first, &mut out),
            Options { tree: true, .. } => tree::draw(&start, options, &mut out),
            _ => Listing::new(options, &start).run(has_start, &mut out),
        };
        out.tolerate(outcome)?;
    }
    out.raw(options.json.then_some("\n]\n"));
    out.finish()
}

impl Options {
    /// Opens the longest part of `argument` that names a file.
    fn open<'a>(&self, argument: &'a [u8]) -> Result<Start<'a>> {
        let ends = [argument.len()].into_iter().chain(memchr::memrchr_iter(b'/', argument)).filter(|&end| end > 0);
        let mut first_error = None;
        for (name, path) in ends.map(|end| argument.split_at(end)) {
            let place = Path::new(OsStr::from_bytes(name));
            if first_error.is_some() && place.is_dir() {
                break;
            }
            match self.storage.open(place) {
                Ok(file) => return Ok(Start { file, path: (!path.is_empty()).then_some(path) }),
                Err(error) if error.downcast_ref().is_some_and(Error::is_missing_file) => {
                    first_error = first_error.or(Some(error))
                }
                Err(error) => return Err(error),
            }
        }
        Err(first_error.unwrap_or_else(|| anyhow::anyhow!("a file's name is empty")))
    }
}
