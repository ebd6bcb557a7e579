//! `pentad stat`.

mod census;
mod sections;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::value_parser;

use self::census::Census;
use self::sections::Report;
use crate::console::{Name, Output, Text};
use crate::legacy::Legacy;
use crate::open::OneFile;

#[derive(clap::Args)]
#[command(args_override_self = true, after_help = "With no section chosen, it prints all but -G and -D.")]
pub struct Options {
    /// The file.
    #[arg(required = true, value_name = "FILE")]
    name: Option<PathBuf>,
    #[command(flatten)]
    sections: Sections,
    /// Groups with fewer links than this count as small.
    #[arg(short, long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    links: u32,
    /// Datasets that are shorter than this count as small.
    #[arg(short = 'm', long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    dims: u32,
    /// Up to this many attributes count as few.
    #[arg(short = 'a', long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    numattrs: u32,
    #[command(flatten)]
    legacy: Legacy,
    #[command(flatten)]
    storage: OneFile,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(about = None)]
struct Sections {
    /// The numbers of objects.
    #[arg(short, long)]
    file: bool,
    /// The space that metadata takes.
    #[arg(short = 'F', long)]
    filemetadata: bool,
    /// The sizes of groups.
    #[arg(short, long)]
    group: bool,
    /// The space that groups' metadata takes.
    #[arg(short = 'G', long)]
    groupmetadata: bool,
    /// The shapes, layouts and filters of datasets.
    #[arg(short, long)]
    dset: bool,
    /// The space that datasets' metadata takes.
    #[arg(short = 'D', long)]
    dsetmetadata: bool,
    /// The types of datasets.
    #[arg(short = 'T', long)]
    dtypemetadata: bool,
    /// The numbers of attributes.
    #[arg(short = 'A', long)]
    attribute: bool,
    /// The free space that the file keeps track of.
    #[arg(short = 's', long)]
    freespace: bool,
    /// Where the file's bytes go.
    #[arg(short = 'S', long)]
    summary: bool,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    if let Some(code) = options.legacy.answer("h5stat")? {
        return Ok(code);
    }
    let (file, mut out) = (options.storage.open(&options.name.clone().unwrap_or_default())?, Output::stdout()?);
    out.write_all(&("Filename: ", Name(file.name().as_os_str().as_encoded_bytes()), "\n").to_bytes())?;
    let census = Census::take(&file)?;

    let (chosen, is_all) = (&options.sections, options.sections == Sections::default());
    type Print<'a> = &'a dyn Fn(&mut Report) -> io::Result<()>;
    let sections: [(bool, Print); _] = [
        (is_all || chosen.file, &|report| report.file()),
        (is_all || chosen.filemetadata, &|report| report.file_metadata()),
        (is_all || chosen.group, &|report| report.groups(options.links.into())),
        (chosen.groupmetadata, &|report| report.group_metadata()),
        (is_all || chosen.dset, &|report| report.datasets(options.dims.into())),
        (is_all || chosen.dtypemetadata, &|report| report.types()),
        (chosen.dsetmetadata, &|report| report.dataset_metadata()),
        (is_all || chosen.attribute, &|report| report.attributes(options.numattrs.into())),
        (is_all || chosen.freespace, &|report| report.free_space()),
        (is_all || chosen.summary, &|report| report.summary()),
    ];
    let mut report = Report { census: &census, out: &mut out };
    sections.iter().filter(|(is_chosen, _)| *is_chosen).try_for_each(|(_, print)| print(&mut report))?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
