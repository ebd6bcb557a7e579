//! Which other files a file may make us touch.
//!
//! External raw storage, and writes through external links and virtual datasets, are followed only
//! inside the file's own folder, a prefix that the user set, or a path that this process gave.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::driver::{CoreSpec, DriverSpec};
use crate::{Core, Error, ErrorKind};

/// The setting that names further folders, for one way in which a file refers to others.
#[derive(Clone, Copy)]
pub(crate) enum Prefix {
    Links,
    Storage,
    Sources,
}

impl Prefix {
    /// Its environment variable.
    pub fn variable(self) -> &'static str {
        ["HDF5_EXT_PREFIX", "HDF5_EXTFILE_PREFIX", "HDF5_VDS_PREFIX"][self as usize]
    }

    /// The error that tells the user how to allow `path`.
    pub fn refusal(self, path: &Path) -> Error {
        let setting = match self {
            Self::Links => "the external link prefix or HDF5_EXT_PREFIX",
            Self::Storage => "the external file prefix or HDF5_EXTFILE_PREFIX",
            Self::Sources => "the virtual prefix or HDF5_VDS_PREFIX",
        };
        ErrorKind::Confined { path: path.to_owned(), setting }.into()
    }
}

/// The paths that this process gave.
struct Given {
    resolved: BTreeSet<PathBuf>,
    /// Resolving takes system calls, and most paths are never asked about.
    pending: BTreeSet<PathBuf>,
}

static GIVEN: Mutex<Given> = Mutex::new(Given { resolved: BTreeSet::new(), pending: BTreeSet::new() });

/// Records that this process itself named `path`, in creating a link or a dataset.
pub(crate) fn trust(path: &Path) {
    GIVEN.lock().pending.extend(std::path::absolute(path));
}

fn is_given(real: &Path) -> bool {
    let Given { resolved, pending } = &mut *GIVEN.lock();
    resolved.extend(std::mem::take(pending).iter().filter_map(|path| resolve(path)));
    resolved.contains(real)
}

/// A prefix that the user set, with `${ORIGIN}` at its start replaced by `folder`.
pub fn expand_origin(prefix: &Path, folder: &Path) -> PathBuf {
    prefix.strip_prefix("${ORIGIN}").map_or(prefix.into(), |rest| folder.join(rest))
}

impl Core {
    /// The folder whose files this one may use. An image or a stream has none, whatever name it was given.
    pub(crate) fn own_folder(&self) -> Option<&Path> {
        let is_there = match &self.access().driver {
            DriverSpec::Core(CoreSpec { image: Some(_), backing_store: false }) | DriverSpec::Remote(_) => false,
            DriverSpec::Family(_) | DriverSpec::Multi(_) => true,
            _ if self.driver().system_file().is_some() => true,
            _ => self.name().file_name().is_some_and(|own| self.folder().join(own).is_file()),
        };
        is_there.then(|| self.folder())
    }
}

/// Where `path` really leads, if that is inside one of `folders` or was given by this process.
pub(crate) fn confine(path: &Path, folders: &[&Path]) -> Option<PathBuf> {
    let is_allowed = |real: &PathBuf| {
        folders.iter().filter_map(|folder| resolve(folder)).any(|folder| real.starts_with(folder)) || is_given(real)
    };
    resolve(path).filter(is_allowed)
}

/// Follows `..` and symbolic links, also where the last parts of `path` do not exist yet.
fn resolve(path: &Path) -> Option<PathBuf> {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    path.canonicalize().ok().or_else(|| {
        // A dangling link could lead anywhere once its target is created.
        let name = path.file_name().filter(|_| !path.is_symlink())?;
        Some(resolve(path.parent()?)?.join(name))
    })
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn allows_only_what_really_lies_inside() {
        let root = tempfile::tempdir().unwrap();
        let (home, outside) = (root.path().join("home"), root.path().join("outside.raw"));
        std::fs::create_dir(&home).unwrap();
        std::fs::write(&outside, "").unwrap();
        symlink(&outside, home.join("link")).unwrap();
        symlink(root.path().join("absent"), home.join("dangling")).unwrap();
        let allows = |path: &Path| confine(path, &[&home]).is_some();

        assert!(allows(&home.join("new/data.raw")));
        for escape in ["../outside.raw", "link", "dangling", "new/../../outside.raw"] {
            assert!(!allows(&home.join(escape)), "{escape}");
        }
        assert!(!allows(&outside));
        trust(&outside);
        assert!(allows(&outside));
    }
}
