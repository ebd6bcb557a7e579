//! h5dump's command line, on which some options depend on their order.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use clap::ArgMatches;

use crate::legacy::Legacy;
use crate::open::OneFile;
use crate::values::{Bits, Form, Template};

#[derive(clap::Args)]
#[command(
    args_override_self = true,
    mut_arg("driver", |driver| driver.short('f')),
    after_help = "Examples:\n  pentad dump -H -p file.h5\n  pentad dump -d /grid -s 0,10 -c 2,5 file.h5\n  \
                  pentad dump -d /grid -b LE -o grid.bin file.h5"
)]
pub struct Options {
    // First, since each field takes its values out of the matches.
    #[command(flatten)]
    pub(super) order: Order,
    /// The files.
    #[arg(required_unless_present = "version")]
    pub(super) files: Vec<PathBuf>,

    /// List the objects and nothing else; with 1, their attributes too.
    #[arg(short = 'n', long, value_name = "1", num_args = 0..=1, require_equals = true, default_missing_value = "0")]
    pub(super) contents: Option<u32>,
    /// Show the superblock.
    #[arg(short = 'B', long, alias = "boot-block")]
    pub(super) superblock: bool,
    /// Show no values.
    #[arg(short = 'H', long)]
    pub(super) header: bool,
    /// Show only the values of attributes; with 0, no attributes at all.
    #[arg(short = 'A', long, value_name = "0", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pub(super) onlyattr: Vec<String>,
    /// Show each dataset's layout, filters and fill value.
    #[arg(short = 'p', long)]
    pub(super) properties: bool,
    /// Show each object's address.
    #[arg(short = 'i', long)]
    pub(super) object_ids: bool,
    /// Show the elements that region and attribute references select.
    #[arg(short = 'R', long)]
    pub(super) region: bool,

    /// Show this attribute. A slash in its name is written `\/`.
    #[arg(short = 'a', long, value_name = "PATH", help_heading = "Objects")]
    attribute: Vec<OsString>,
    /// Show this dataset, or `PATH[START;STRIDE;COUNT;BLOCK]` of it.
    #[arg(short = 'd', long, value_name = "PATH", help_heading = "Objects")]
    dataset: Vec<OsString>,
    /// Show this group and all below it.
    #[arg(short = 'g', long, value_name = "PATH", help_heading = "Objects")]
    group: Vec<OsString>,
    /// Show this soft or external link.
    #[arg(short = 'l', long, value_name = "PATH", help_heading = "Objects")]
    soft_link: Vec<OsString>,
    /// Show this named datatype.
    #[arg(short = 't', long, value_name = "PATH", help_heading = "Objects")]
    datatype: Vec<OsString>,
    /// Show whatever has this path, and every attribute of this name.
    #[arg(short = 'N', long = "any_path", value_name = "PATH", help_heading = "Objects")]
    any_path: Vec<OsString>,

    /// Where the subset of the last -d starts [default: zeros]
    #[arg(short = 's', long, value_name = "N,..", help_heading = "Parts of a dataset")]
    start: Vec<OsString>,
    /// How far apart its blocks start [default: ones]
    #[arg(short = 'S', long, value_name = "N,..", help_heading = "Parts of a dataset")]
    stride: Vec<OsString>,
    /// How many blocks it has [default: ones]
    #[arg(short = 'c', long, value_name = "N,..", help_heading = "Parts of a dataset")]
    count: Vec<OsString>,
    /// How large they are [default: ones]
    #[arg(short = 'k', long, value_name = "N,..", help_heading = "Parts of a dataset")]
    block: Vec<OsString>,
    /// Take a `[` in -d as part of the name.
    #[arg(long, short_alias = 'C', help_heading = "Parts of a dataset")]
    no_compact_subset: bool,
    /// Show only these ranges of each integer's bits.
    #[arg(short = 'M', long, alias = "packed-bits", value_name = "OFFSET,LENGTH,..", requires = "dataset")]
    #[arg(help_heading = "Parts of a dataset")]
    packedbits: Option<String>,
    /// End a virtual dataset at its first missing element.
    #[arg(long, short_alias = 'v', help_heading = "Parts of a dataset")]
    pub(super) vds_view_first_missing: bool,
    /// How many sources of a virtual dataset may be missing in a row.
    #[arg(long, short_alias = 'G', value_name = "N", default_value_t = 0, help_heading = "Parts of a dataset")]
    pub(super) vds_gap_size: u64,

    /// Write the values of datasets, or after -A those of attributes, to this file or to nowhere.
    #[arg(short = 'o', long, value_name = "FILE", num_args = 0..=1, require_equals = true, help_heading = "Output")]
    pub(super) output: Option<Option<PathBuf>>,
    /// Write those values as plain bytes.
    #[arg(short = 'b', long, value_name = "FORM", num_args = 0..=1, require_equals = true, help_heading = "Output")]
    #[arg(default_missing_value = "NATIVE", requires = "output")]
    pub(super) binary: Option<Form>,
    /// Write all but the values to this file, or to nowhere.
    #[arg(short = 'O', long, value_name = "FILE", num_args = 0..=1, require_equals = true, help_heading = "Output")]
    pub(super) ddl: Option<Option<PathBuf>>,
    /// Escape quotes, backslashes and white space in strings.
    #[arg(short = 'e', long, help_heading = "Output")]
    pub(super) escape: bool,
    /// Show arrays of one-byte integers as text.
    #[arg(short = 'r', long, help_heading = "Output")]
    pub(super) string: bool,
    /// Leave out the positions at the start of lines.
    #[arg(short = 'y', long, help_heading = "Output")]
    pub(super) noindex: bool,
    /// The printf format of floats, such as %.3f. Each gets a line, unless -w follows.
    #[arg(short = 'm', long, value_name = "FORMAT", help_heading = "Output")]
    pub(super) format: Option<Template>,
    /// The same for long doubles.
    #[arg(short = 'L', long, value_name = "FORMAT", help_heading = "Output")]
    pub(super) lformat: Option<Template>,
    /// The columns in a line; 0 for 65,535 [default: 80]
    #[arg(short = 'w', long, value_name = "N", allow_negative_numbers = true, help_heading = "Output")]
    pub(super) width: Option<i64>,
    /// What links and attributes are sorted by.
    #[arg(short = 'q', long = "sort_by", value_name = "KEY", value_parser = ["name", "creation_order"])]
    #[arg(help_heading = "Output")]
    pub(super) sort_by: Option<String>,
    /// In which direction.
    #[arg(short = 'z', long = "sort_order", value_name = "WAY", value_parser = ["ascending", "descending"])]
    #[arg(help_heading = "Output")]
    pub(super) sort_order: Option<String>,

    #[arg(short = 'x', long, short_alias = 'u', alias = "use-dtd", hide = true)]
    pub(super) xml: bool,
    #[arg(short = 'D', long, short_alias = 'X', alias = "xml-ns", hide = true)]
    pub(super) xml_dtd: Option<String>,
    #[command(flatten)]
    pub(super) legacy: Legacy,
    #[command(flatten)]
    pub(super) storage: OneFile,
}

/// Every option that was given, in order, with its value.
pub(super) struct Order(Vec<(String, Vec<u8>)>);

impl clap::FromArgMatches for Order {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for id in matches.ids().map(clap::Id::as_str) {
            if matches.value_source(id) == Some(clap::parser::ValueSource::CommandLine) {
                let (indexes, values) = (matches.indices_of(id).into_iter().flatten(), matches.get_raw(id));
                let values = indexes.zip(values.into_iter().flatten());
                given.extend(values.map(|(index, value)| (index, (id.to_owned(), value.as_bytes().to_vec()))));
            }
        }
        given.sort_by_key(|&(index, _)| index);
        Ok(Self(given.into_iter().map(|(_, option)| option).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|order| *self = order)
    }
}

impl clap::Args for Order {
    fn augment_args(command: clap::Command) -> clap::Command {
        command
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        command
    }
}

impl Order {
    /// Where the last of these options stands.
    pub fn last(&self, ids: &[&str]) -> Option<usize> {
        self.0.iter().rposition(|(id, _)| ids.contains(&id.as_str()))
    }
}

/// One thing that is asked for by its path.
pub(super) enum Request<'a> {
    Attribute(&'a [u8]),
    Dataset(&'a [u8], Option<Subset>),
    Group(&'a [u8]),
    Link(&'a [u8]),
    Datatype(&'a [u8]),
    Any(&'a [u8]),
}

/// The start, stride, count and block, each empty if it was not given.
pub(super) type Subset = [Vec<u64>; 4];

impl Options {
    pub(super) fn requests(&self) -> Result<Vec<Request<'_>>> {
        let mut requests = Vec::new();
        for (id, value) in &self.order.0 {
            if let Some(field) = ["start", "stride", "count", "block"].iter().position(|field| field == id) {
                let Some(Request::Dataset(_, subset)) = requests.last_mut() else {
                    bail!("--{id} must follow --dataset")
                };
                subset.get_or_insert_default()[field] = numbers(value)?;
                continue;
            }
            requests.push(match id.as_str() {
                "attribute" => Request::Attribute(value),
                "dataset" if let Some(open) = value.rfind_byte(b'[').filter(|_| !self.no_compact_subset) => {
                    let (mut subset, inside) = (Subset::default(), value[open + 1..].trim_end_with(|c| c == ']'));
                    for (field, text) in subset.iter_mut().zip(inside.splitn_str(4, ";")) {
                        *field = numbers(text).context("if the name has a `[`, use --no-compact-subset")?;
                    }
                    Request::Dataset(&value[..open], Some(subset))
                }
                "dataset" => Request::Dataset(value, None),
                "group" => Request::Group(value),
                "soft_link" => Request::Link(value),
                "datatype" => Request::Datatype(value),
                "any_path" => Request::Any(value),
                _ => continue,
            });
        }
        Ok(requests)
    }

    pub(super) fn bit_ranges(&self) -> Result<Vec<Bits>> {
        let Some(text) = &self.packedbits else { return Ok(Vec::new()) };
        let numbers = numbers(text.as_bytes())?;
        let (pairs, rest) = numbers.as_chunks();
        ensure!(
            !pairs.is_empty() && rest.is_empty() && !text.ends_with(','),
            "-M takes pairs of an offset and a length"
        );
        let range = |&[offset, length]: &[u64; 2]| {
            ensure!(length > 0 && offset.saturating_add(length) <= 64, "-M {offset},{length} is no range of 64 bits");
            Ok(Bits { offset: offset as u32, length: length as u32 })
        };
        pairs.iter().map(range).collect()
    }
}

fn numbers(text: &[u8]) -> Result<Vec<u64>> {
    let text = text.to_str_lossy();
    let words = text.split([',', ' ', '(', ')']).filter(|word| !word.is_empty());
    words.map(|word| word.parse().ok().with_context(|| format!("{text:?} is not a list of whole numbers"))).collect()
}

/// Joins each optional value to its option, as in `-A=0`, where h5dump lets it stand apart.
pub fn join_values(arguments: &mut Vec<OsString>) {
    const FLAGS: &[u8] = b"BHpiRery";
    let mut at = 0;
    // The last argument is a file.
    while at + 2 < arguments.len() && arguments[at] != "--" {
        let (option, value) = (arguments[at].as_bytes(), arguments[at + 1].as_bytes());
        let letter = match option {
            b"--output" | b"--ddl" => b'o',
            b"--binary" => b'b',
            b"--contents" | b"--onlyattr" => b'n',
            [b'-', flags @ .., last] if flags.iter().all(|flag| FLAGS.contains(flag)) => *last,
            _ => 0,
        };
        let takes_value = match letter {
            b'o' | b'O' => !value.starts_with(b"-"),
            b'b' => !value.starts_with(b"-") && !std::path::Path::new(&arguments[at + 1]).exists(),
            b'n' | b'A' => value.iter().all(u8::is_ascii_digit),
            _ => false,
        };
        if takes_value {
            let value = arguments.remove(at + 1);
            arguments[at].extend(["=".into(), value]);
        }
        at += 1;
    }
}
