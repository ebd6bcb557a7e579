//! An output that gets its name only when it is complete.

use std::fs::{self, File, Permissions, TryLockError};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashSet;
use pentad_engine::driver::DriverSpec;
use tempfile::TempDir;

use crate::open::Inputs;

/// A hidden folder beside the output, so that a driver may write as many files as it needs. Dropping it removes them.
pub struct Draft {
    folder: TempDir,
    target: PathBuf,
    driver: DriverSpec,
    inputs: Inputs,
}

impl Draft {
    pub fn new(output: &Path, driver: &DriverSpec, input: &pentad_engine::File) -> Result<Self> {
        // A symbolic link keeps leading to the file.
        let target = fs::canonicalize(output).or_else(|_| std::path::absolute(output))?;
        let parent = target.parent().filter(|_| target.file_name().is_some()).context("the output must be a file")?;
        let parent = fs::canonicalize(parent).with_context(|| output.display().to_string())?;
        let inputs = Inputs::of(&input.access().driver, input.name());
        driver.members(&target).iter().try_for_each(|member| claim(member, &inputs).map(drop))?;
        // The file that is to be replaced may be private.
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix(".pentad-repack-").permissions(private).tempdir_in(parent);
        Ok(Self {
            folder: folder.with_context(|| output.display().to_string())?,
            target,
            driver: driver.clone(),
            inputs,
        })
    }

    /// Where to write.
    pub fn path(&self) -> PathBuf {
        self.folder.path().join(self.target.file_name().unwrap_or_default())
    }

    /// Moves what was written into place. Whatever replaces a file is on the device first, and takes its permissions.
    pub fn publish(self) -> Result<()> {
        let mut moves = Vec::new();
        for entry in fs::read_dir(self.folder.path())? {
            let entry = entry?;
            let target = self.target.with_file_name(entry.file_name());
            let old = claim(&target, &self.inputs)?;
            if let Some(old) = &old {
                let (new, old) = (File::open(entry.path())?, old.metadata()?);
                // Only root may give a file away.
                let _ = std::os::unix::fs::fchown(&new, Some(old.uid()), Some(old.gid()));
                new.set_permissions(old.permissions())?;
                new.sync_all()?;
            }
            moves.push((entry.path(), target, old));
        }
        moves.iter().try_for_each(|(from, to, _)| fs::rename(from, to).with_context(|| to.display().to_string()))?;
        // A family would count the further members of the one that it replaces as its own.
        let moved: HashSet<_> = moves.iter().map(|(_, to, _)| to).collect();
        self.driver.members(&self.target).iter().rev().filter(|member| !moved.contains(member)).try_for_each(|stale| {
            claim(stale, &self.inputs)?;
            fs::remove_file(stale).with_context(|| stale.display().to_string())
        })
    }
}

/// Locks the file that is to be replaced, if there is one.
fn claim(path: &Path, inputs: &Inputs) -> Result<Option<File>> {
    ensure!(!inputs.contains(path), "the output would overwrite the input");
    let Ok(metadata) = fs::metadata(path) else { return Ok(None) };
    ensure!(metadata.is_file(), "{} is not a regular file", path.display());
    let file = File::options().write(true).open(path).with_context(|| path.display().to_string())?;
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        bail!("{} is in use by another program", path.display());
    }
    Ok(Some(file))
}
