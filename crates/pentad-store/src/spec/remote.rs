//! How to reach a file on a server.

use std::fmt;
use std::path::Path;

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
        let scheme = name.to_str().and_then(|name| name.split_once("://"));
        scheme.is_some_and(|(scheme, _)| ["http", "https", "s3"].iter().any(|known| scheme.eq_ignore_ascii_case(known)))
    }
}
