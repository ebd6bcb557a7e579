//! How to reach a file on a server.

use std::path::Path;
use std::{fmt, io};

use crate::{Driver, Mode};

/// The settings of [`DriverSpec::Remote`](super::DriverSpec::Remote). They apply to `s3://` URLs, and to others that
/// are given keys. What is not set comes from the usual AWS variables and files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RemoteSpec {
    /// The URL of an S3 service other than Amazon's.
    pub endpoint: Option<String>,
    /// The bucket's region.
    pub region: Option<String>,
    /// Who signs the requests.
    pub credentials: Credentials,
    /// What every URL must start with, if anything.
    pub within: Option<String>,
}

/// Who signs the requests to an S3 service.
#[derive(Clone, Default, PartialEq, Eq)]
pub enum Credentials {
    /// Whoever the environment names.
    #[default]
    Environment,
    /// Nobody, which suits a public bucket.
    Anonymous,
    /// The holder of these keys.
    Keys {
        /// The access key's id.
        id: String,
        /// The secret access key.
        secret: String,
        /// The session token of temporary keys.
        token: Option<String>,
    },
}

/// Shows no key.
impl fmt::Debug for Credentials {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Environment => "Environment",
            Self::Anonymous => "Anonymous",
            Self::Keys { .. } => "Keys { .. }",
        })
    }
}

impl RemoteSpec {
    /// Whether `name` is a URL of a kind that can be read.
    pub fn is_url(name: &Path) -> bool {
        let bytes = name.as_os_str().as_encoded_bytes();
        let is_scheme =
            |known: &&str| bytes.get(..known.len()).is_some_and(|it| it.eq_ignore_ascii_case(known.as_bytes()));
        ["http://", "https://", "s3://"].iter().any(is_scheme) && name.to_str().is_some()
    }

    /// `name` without the user, password and query, if it is a URL.
    pub fn without_secrets(name: &Path) -> Option<String> {
        let (scheme, rest) = Some(name).filter(|name| Self::is_url(name))?.to_str()?.split_once("://")?;
        // A key in a bucket may hold any character.
        let rest = if scheme.eq_ignore_ascii_case("s3") { rest } else { rest.split(['?', '#']).next()? };
        let user = rest.split('/').next()?.rfind('@').map_or(0, |at| at + 1);
        Some(format!("{scheme}://{}", &rest[user..]))
    }

    /// Allows only the server or bucket of `url` from now on.
    pub fn confine_to(&mut self, url: &Path) {
        self.within = Some(url.to_string_lossy().split('/').take(3).flat_map(|part| [part, "/"]).collect());
    }

    pub(super) fn open(&self, name: &Path, mode: Mode) -> io::Result<Box<dyn Driver>> {
        let is_allowed = |url: &&str| Self::is_url(name) && url.starts_with(self.within.as_deref().unwrap_or(""));
        let Some(url) = name.to_str().filter(is_allowed) else {
            let wanted = self.within.as_deref().unwrap_or("http://, https:// or s3://");
            return Err(io::Error::new(io::ErrorKind::NotFound, format!("it is not a URL that starts with {wanted}")));
        };
        if mode != Mode::Read {
            return Err(io::Error::new(io::ErrorKind::ReadOnlyFilesystem, "a remote file can only be read"));
        }
        cfg_select! {
            feature = "remote" => Ok(Box::new(crate::driver::Remote::open(url, self)?)),
            _ => {
                let scheme = url.split(':').next().unwrap_or_default();
                Err(io::Error::new(io::ErrorKind::Unsupported, format!("{scheme} needs a build with the feature `remote`")))
            }
        }
    }
}
