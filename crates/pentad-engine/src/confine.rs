//! Which other files a file may make us touch.
//!
//! External raw storage, and writes through external links and virtual datasets, are followed only
//! inside the file's own folder, a prefix that the user set, or a path that this process gave.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::{ErrorKind, Result};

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

/// Where `path` really leads, if that is inside one of `folders` or was given by this process.
/// `setting` tells the user how to allow another folder. Open the result, not `path`.
pub(crate) fn confine(path: &Path, folders: &[&Path], setting: &'static str) -> Result<PathBuf> {
    let is_allowed = |real: &PathBuf| {
        folders.iter().filter_map(|folder| resolve(folder)).any(|folder| real.starts_with(folder)) || is_given(real)
    };
    resolve(path).filter(is_allowed).ok_or_else(|| ErrorKind::Confined { path: path.to_owned(), setting }.into())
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
        let allows = |path: &Path| confine(path, &[&home], "a prefix").is_ok();

        assert!(allows(&home.join("new/data.raw")));
        for escape in ["../outside.raw", "link", "dangling", "new/../../outside.raw"] {
            assert!(!allows(&home.join(escape)), "{escape}");
        }
        assert!(!allows(&outside));
        trust(&outside);
        assert!(allows(&outside));
    }
}
