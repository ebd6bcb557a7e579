//! `pentad copy`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use bstr::ByteSlice;
use pentad_engine::{Access, CopyHooks, CopyOptions, Creation, File, Group, IfExists, LinkSpec, Target};

use crate::console::{self, Name, Progress, Text};
use crate::legacy::Legacy;
use crate::open::TwoFiles;

#[derive(clap::Args)]
#[command(args_override_self = true)]
#[command(after_help = "Example:\n  pentad copy -p -i run.h5 -s /results -o archive.h5 -d /2027/results")]
pub struct Options {
    /// The file to copy from.
    #[arg(short, long, value_name = "FILE", required = true)]
    input: Option<PathBuf>,
    /// The file to copy to. It is created if need be.
    #[arg(short, long, value_name = "FILE", required = true)]
    output: Option<PathBuf>,
    /// The object to copy.
    #[arg(short, long, value_name = "PATH", required = true)]
    source: Option<OsString>,
    /// The path of the copy, which must not exist yet.
    #[arg(short, long, value_name = "PATH", required = true)]
    destination: Option<OsString>,
    /// Create the groups that lead to the copy.
    #[arg(short, long)]
    parents: bool,
    /// Say what is copied.
    #[arg(short, long)]
    verbose: bool,
    /// How to copy. It may be repeated.
    #[arg(short, long)]
    flag: Vec<Flag>,
    #[command(flatten)]
    legacy: Legacy,
    #[command(flatten)]
    storage: TwoFiles,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq)]
enum Flag {
    /// Copy a group's members, but not theirs.
    Shallow,
    /// Copy what soft links lead to.
    Soft,
    /// Copy what external links lead to.
    Ext,
    /// Copy what references lead to. Otherwise those that lead outside the copy become null.
    Ref,
    /// Leave attributes out.
    Noattr,
    /// All of these.
    Allflags,
    #[value(hide = true)]
    Nullmsg,
}

impl CopyHooks for Progress {
    fn is_order_free(&self) -> bool {
        true
    }

    fn progress(&mut self, bytes: u64) -> pentad_engine::Result<()> {
        self.advance(bytes);
        Ok(())
    }
}

pub fn run(options: &Options) -> Result<ExitCode> {
    if let Some(code) = options.legacy.answer("h5copy")? {
        return Ok(code);
    }
    let [input, output] = [&options.input, &options.output].map(|name| name.as_deref().unwrap_or(Path::new("")));
    let [from, to] = options.storage.each();
    let mut access = to.access(output)?;
    access.store.writable = true;
    // The output comes first, since the input may be the same file.
    let existing = match File::open(output, &access) {
        Err(error) if error.is_missing_file() => None,
        opened => Some(opened?),
    };
    let source = from.open(input)?.root()?;
    if options.verbose {
        console::ignore_closed_pipe(announce(options, [source.file().name(), output]))?;
    }
    let file = copy(options, &source, || existing.map_or_else(|| create(output, &access), Ok))?;
    drop(source);
    file.close()?;
    Ok(ExitCode::SUCCESS)
}

fn create(name: &Path, access: &Access) -> pentad_engine::Result<File> {
    File::create(name, IfExists::Fail, &Creation::default(), access)
}

impl Options {
    fn paths(&self) -> [&[u8]; 2] {
        [&self.source, &self.destination].map(|path| path.as_deref().unwrap_or_default().as_encoded_bytes())
    }

    fn for_engine(&self) -> CopyOptions {
        let has = |flag| self.flag.contains(&flag) || self.flag.contains(&Flag::Allflags);
        CopyOptions {
            shallow: has(Flag::Shallow),
            expand_soft_links: has(Flag::Soft),
            expand_external_links: has(Flag::Ext),
            expand_references: has(Flag::Ref),
            without_attributes: has(Flag::Noattr),
            merge_named_types: self.flag.contains(&Flag::Allflags),
        }
    }
}

fn announce(options: &Options, files: [&Path; 2]) -> Result<()> {
    let [input, output] = files.map(|file| Name(file.as_os_str().as_encoded_bytes()));
    let [source, destination] = options.paths().map(Name);
    let flag = options.flag.last().map(|flag| ("Using ", format!("{flag:?}").to_lowercase(), " flag\n"));
    let from = ("Copying file <", input, "> and object <", source, ">");
    let to = (" to file <", output, "> and object <", destination, ">\n");
    let parents = options.parents.then_some("h5copy: Creating parent groups\n");
    Ok(io::stdout().write_all(&(from, to, flag, parents).to_bytes())?)
}

/// Copies from `root` into what `open` gives, which is not called unless there is something to copy.
fn copy(options: &Options, root: &Group, open: impl FnOnce() -> pentad_engine::Result<File>) -> Result<File> {
    let [source, destination] = options.paths();
    let object = match root.open(source) {
        Err(error) if error.is_dangling() => match root.link(source).map(|link| link.target) {
            Ok(Target::Hard(_)) | Err(_) => return Err(error.into()),
            Ok(_) => None,
        },
        opened => Some(opened?),
    };
    let file = open()?;
    let (into, link) = (file.root()?, LinkSpec { create_intermediate: options.parents, ..LinkSpec::default() });
    if let Some((parent @ [_, ..], _)) = pentad_diff::normalise(destination).rsplit_once_str("/")
        && !options.parents
        && !into.exists(parent)?
    {
        bail!("group <{}> doesn't exist. Use -p to create parent groups.", parent.as_bstr());
    }
    match object {
        Some(object) => {
            into.copy_with(destination, &object, &options.for_engine(), &link, &mut Progress::open_ended())?
        }
        None => root.copy_link(source, &into, destination, &link)?,
    }
    Ok(file)
}
