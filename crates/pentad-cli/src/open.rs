//! How every subcommand opens a file: by name or URL, with the driver options of libhdf5's tools.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, bail};
use foldhash::HashSet;
use pentad_engine::driver::{Credentials, DriverSpec, FamilySpec, MultiSpec, RemoteSpec};
use pentad_engine::{Access, File};

use crate::size::size;

/// libhdf5's drivers by their registered numbers.
const NUMBERED: [(u16, &str); 7] =
    [(0, "sec2"), (1, "core"), (3, "family"), (4, "multi"), (5, "stdio"), (8, "direct"), (11, "ros3")];

/// The options of a subcommand that opens one file at a time. Flatten it last.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Storage", about = None, long_about = None)]
pub struct OneFile {
    /// sec2, stdio, core, direct, family, split, multi or ros3. By default the file's name tells.
    #[arg(long, value_name = "NAME", aliases = ["filedriver", "vfd", "vfd-name"])]
    driver: Option<String>,
    /// The driver's registered number.
    #[arg(long, value_name = "N", conflicts_with = "driver", hide = true)]
    vfd_value: Option<u16>,
    /// A new family's member size, or the two endings of a split file, as in `.meta,.raw`.
    #[arg(long, value_name = "INFO", alias = "vfd-info", allow_hyphen_values = true)]
    driver_info: Option<String>,
    #[command(flatten)]
    common: Common,
}

/// The options of a subcommand that opens two files, or reads one and writes another. Flatten it last.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Storage", about = None, long_about = None)]
pub struct TwoFiles {
    /// The first file's driver: sec2, stdio, core, direct, family, split, multi or ros3. By default its name tells.
    #[arg(long, value_name = "NAME", aliases = ["vfd-name-1", "src-vfd-name"])]
    driver_1: Option<String>,
    #[arg(long, alias = "src-vfd-value", conflicts_with = "driver_1", hide = true)]
    vfd_value_1: Option<u16>,
    /// The two endings of a first file that is split, as in `.meta,.raw`.
    #[arg(long, value_name = "INFO", aliases = ["vfd-info-1", "src-vfd-info"], allow_hyphen_values = true)]
    driver_info_1: Option<String>,
    /// The second file's driver.
    #[arg(long, value_name = "NAME", aliases = ["vfd-name-2", "dst-vfd-name"])]
    driver_2: Option<String>,
    #[arg(long, alias = "dst-vfd-value", conflicts_with = "driver_2", hide = true)]
    vfd_value_2: Option<u16>,
    /// The same for the second file, or the member size of a new family.
    #[arg(long, value_name = "INFO", aliases = ["vfd-info-2", "dst-vfd-info"], allow_hyphen_values = true)]
    driver_info_2: Option<String>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args, Clone, Default)]
struct Common {
    /// How much of a paged file to keep in memory.
    #[arg(long, value_name = "SIZE", value_parser = size)]
    page_buffer_size: Option<u64>,
    /// The S3 service, if it is not Amazon's.
    #[arg(long, value_name = "URL")]
    endpoint_url: Option<String>,
    /// S3 keys as `(region,id,key)` or `(region,id,key,token)`. By default the AWS settings give them.
    #[arg(long, value_name = "KEYS")]
    s3_cred: Option<String>,
    /// Read a public bucket, without keys.
    #[arg(long, alias = "no-sign-request", conflicts_with = "s3_cred")]
    anonymous: bool,
}

impl TwoFiles {
    /// The options for the first file or the input, and for the second or the output.
    pub fn each(&self) -> [OneFile; 2] {
        let sides = [
            (&self.driver_1, self.vfd_value_1, &self.driver_info_1),
            (&self.driver_2, self.vfd_value_2, &self.driver_info_2),
        ];
        sides.map(|(driver, vfd_value, info)| OneFile {
            driver: driver.clone(),
            vfd_value,
            driver_info: info.clone(),
            common: self.common.clone(),
        })
    }
}

impl OneFile {
    /// Opens `name`, which may be `FILE@VERSION`, for reading. The engine's error can be had by `downcast_ref`.
    pub fn open(&self, name: &Path) -> Result<File> {
        let (path, version) = split_version(name).map_or((name, None), |(path, version)| (path, Some(version)));
        let file = File::open(path, &self.access(path)?)?;
        Ok(version.map_or(Ok(file.clone()), |version| file.open_version(version))?)
    }

    /// The files that [`open`](Self::open) reads for `name`.
    pub fn inputs(&self, name: &Path) -> Result<Inputs> {
        let path = split_version(name).map_or(name, |(path, _)| path);
        Ok(Inputs::of(&self.driver(path)?, path))
    }

    /// How to open `name` for reading, or to create it.
    pub fn access(&self, name: &Path) -> Result<Access> {
        let page_buffer = usize::try_from(self.common.page_buffer_size.unwrap_or(0))?;
        Ok(Access { driver: self.driver(name)?, page_buffer, ..Access::default() })
    }

    fn driver(&self, name: &Path) -> Result<DriverSpec> {
        let numbered = self.vfd_value.map(|value| {
            let known = NUMBERED.iter().find(|(number, _)| *number == value);
            known.map(|(_, name)| *name).with_context(|| format!("there is no driver with the number {value}"))
        });
        let driver = match self.driver.as_deref().or(numbered.transpose()?) {
            Some(driver) => DriverSpec::named(driver).with_context(|| format!("there is no driver {driver:?}"))?,
            None => DriverSpec::detect(name),
        };
        Ok(match (driver, self.driver_info.as_deref()) {
            (DriverSpec::Remote(_), None) => DriverSpec::Remote(self.common.remote()?),
            (driver, None) => driver,
            (DriverSpec::Family(family), Some(info)) => {
                DriverSpec::Family(Box::new(FamilySpec { member_size: Some(size(info)?), ..*family }))
            }
            (DriverSpec::Multi(_), Some(info)) => {
                let (metadata, raw) =
                    info.split_once(',').context("a split file needs two endings, as in `.meta,.raw`")?;
                DriverSpec::Multi(Box::new(MultiSpec::split(metadata, raw)))
            }
            _ => bail!("only the family and split drivers take further information"),
        })
    }
}

/// The files that hold an input, which no output may replace.
pub struct Inputs(HashSet<(u64, u64)>);

impl Inputs {
    pub fn of(driver: &DriverSpec, name: &Path) -> Self {
        Self(driver.members(name).iter().filter_map(|member| identity(member)).collect())
    }

    /// Whether `path` is one of them, by any name.
    pub fn contains(&self, path: &Path) -> bool {
        identity(path).is_some_and(|found| self.0.contains(&found))
    }
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|found| (found.dev(), found.ino()))
}

/// Takes `FILE@VERSION` apart, if there is such a file and none has the whole name.
fn split_version(name: &Path) -> Option<(&Path, &str)> {
    let bytes = name.as_os_str().as_bytes();
    let at = memchr::memrchr(b'@', bytes)?;
    let (path, version) = (Path::new(OsStr::from_bytes(&bytes[..at])), str::from_utf8(&bytes[at + 1..]).ok()?);
    (!version.contains('/') && !name.exists() && path.is_file()).then_some((path, version))
}

impl Common {
    fn remote(&self) -> Result<RemoteSpec> {
        let credentials = if self.anonymous { Credentials::Anonymous } else { Credentials::Environment };
        let spec = RemoteSpec { endpoint: self.endpoint_url.clone(), credentials, ..RemoteSpec::default() };
        // Parsed here, since the argument parser would repeat a malformed value in its message.
        let Some(tuple) = &self.s3_cred else { return Ok(spec) };
        let inside = tuple.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or_default();
        let fields: Vec<_> = inside.split(',').map(|field| (!field.is_empty()).then(|| field.to_owned())).collect();
        let credentials = match &fields[..] {
            [_, None, None] | [_, None, None, None] => Credentials::Anonymous,
            [_, Some(id), Some(secret), token @ ..] if token.len() <= 1 => {
                Credentials::Keys { id: id.clone(), secret: secret.clone(), token: token.first().cloned().flatten() }
            }
            _ => bail!("--s3-cred must be `(region,id,key)` or `(region,id,key,token)`"),
        };
        Ok(RemoteSpec { region: fields[0].clone(), credentials, ..spec })
    }
}
