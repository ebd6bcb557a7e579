//! An output that gets its name only when it is complete.

use std::fs::{self, File, Permissions, TryLockError};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

/// A hidden folder beside the output, so that a driver may write as many files as it needs. Dropping it removes them.
pub struct Draft {
    folder: TempDir,
    target: PathBuf,
}

impl Draft {
    pub fn new(output: &Path, input: &Path) -> Result<Self> {
        // A symbolic link keeps leading to the file.
        let target = fs::canonicalize(output).or_else(|_| std::path::absolute(output))?;
        let parent = target.parent().filter(|_| target.file_name().is_some()).context("the output must be a file")?;
        let parent = fs::canonicalize(parent).with_context(|| output.display().to_string())?;
        let input = std::path::absolute(input)?;
        let is_input = input.file_name() == target.file_name()
            && input.parent().is_some_and(|folder| is_same_file(folder, &parent));
        ensure!(!is_input && !is_same_file(&input, &target), "the output would overwrite the input");
        claim(&target)?;
        // The file that is to be replaced may be private.
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix(".pentad-repack-").permissions(private).tempdir_in(parent);
        Ok(Self { folder: folder.with_context(|| output.display().to_string())?, target })
    }

    /// Where to write.
    pub fn path(&self) -> PathBuf {
        self.folder.path().join(self.target.file_name().unwrap_or_default())
    }

    /// Moves what was written into place. Whatever replaces a file is on the device first, and takes its permissions.
    pub fn publish(self, input: &Path) -> Result<()> {
        let mut moves = Vec::new();
        for entry in fs::read_dir(self.folder.path())? {
            let entry = entry?;
            let target = self.target.with_file_name(entry.file_name());
            ensure!(!is_same_file(input, &target), "the output would overwrite the input");
            let old = claim(&target)?;
            if let Some(old) = &old {
                let (new, old) = (File::open(entry.path())?, old.metadata()?);
                // Only root may give a file away.
                let _ = std::os::unix::fs::fchown(&new, Some(old.uid()), Some(old.gid()));
                new.set_permissions(old.permissions())?;
                new.sync_all()?;
            }
            moves.push((entry.path(), target, old));
        }
        moves.iter().try_for_each(|(from, to, _)| fs::rename(from, to).with_context(|| to.display().to_string()))
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().map(|it| (it.dev(), it.ino()));
    identity(a).is_some_and(|it| Some(it) == identity(b))
}

/// Locks the file that is to be replaced, if there is one.
fn claim(path: &Path) -> Result<Option<File>> {
    let Ok(metadata) = fs::metadata(path) else { return Ok(None) };
    ensure!(metadata.is_file(), "{} is not a regular file", path.display());
    let file = File::options().write(true).open(path).with_context(|| path.display().to_string())?;
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        bail!("{} is in use by another program", path.display());
    }
    Ok(Some(file))
}
