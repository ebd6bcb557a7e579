//! Files mounted on groups. A mount lasts while the parent is open, and is never stored.

use pentad_format::Address;

use super::{Group, ObjectKind, Pinned};
use crate::file::WeakFile;
use crate::{Error, File, Result};

/// One file's part in a tree of mounts.
#[derive(Default)]
pub(super) struct Mounts {
    /// The file that this one is mounted in, and the group there.
    parent: Option<(WeakFile, Address)>,
    children: Vec<(Address, File)>,
}

impl Mounts {
    /// The file that is mounted on `group`.
    #[inline]
    pub fn child_at(&self, group: Address) -> Option<File> {
        self.position(group).map(|position| self.children[position].1.clone())
    }

    /// Whether `group` has a file mounted on it, or is the `root` of a mounted file.
    pub fn involves(&self, group: Address, root: Address) -> bool {
        (group == root && self.parent.is_some()) || self.position(group).is_some()
    }

    #[inline]
    fn position(&self, group: Address) -> Option<usize> {
        self.children.iter().position(|(at, _)| *at == group)
    }

    /// The file that this one is mounted in, and the group there. Drop it outside the lock.
    #[inline]
    pub fn parent(&self) -> Option<(File, Address)> {
        self.parent.as_ref().and_then(|(file, group)| Some((file.upgrade()?, *group)))
    }
}

impl File {
    /// The group in another file that this one is mounted on.
    pub fn mount_point(&self) -> Result<Option<Group>> {
        let parent = self.view(|meta| Ok(meta.objects.mounts.parent()))?;
        parent.map(|(file, group)| file.object_at(group)?.into_group()).transpose()
    }

    /// The files that are mounted in this one.
    pub fn mounted(&self) -> Result<Vec<File>> {
        self.view(|meta| Ok(meta.objects.mounts.children.iter().map(|(_, child)| child.clone()).collect()))
    }
}

impl Group {
    /// Makes paths that reach the group at `path` go on in the root group of `child`.
    pub fn mount(&self, path: &[u8], child: &File) -> Result<()> {
        let point = self.open(path)?.into_group()?;
        let parent = point.file();
        if child.mount_point()?.is_some() {
            return Err(Error::invalid("the file is mounted already"));
        }
        if point.address() == parent.root_address() && parent.mount_point()?.is_some() {
            return Err(Error::invalid("a file is mounted on that group already"));
        }
        let mut ancestor = Some(parent.clone());
        while let Some(file) = ancestor {
            if file == *child {
                return Err(Error::invalid("a file cannot be mounted inside itself"));
            }
            ancestor = file.mount_point()?.map(|group| group.file().clone());
        }
        parent.view(|meta| {
            if meta.objects.mounts.position(point.address()).is_some() {
                return Err(Error::invalid("a file is mounted on that group already"));
            }
            // The group counts as open, with no handle that would keep its own file from closing.
            let pinned = Pinned::known(meta, point.address(), ObjectKind::Group);
            meta.objects.mounts.children.push((pinned.address, child.clone()));
            Ok(())
        })?;
        child.view(|meta| {
            meta.objects.mounts.parent = Some((parent.downgrade(), point.address()));
            Ok(())
        })
    }

    /// Ends the mount at `path`, and returns the file that was there.
    pub fn unmount(&self, path: &[u8]) -> Result<File> {
        let found = self.open(path)?.into_group()?;
        let is_root = found.address() == found.file().root_address();
        let point = if is_root { found.file().mount_point()?.unwrap_or(found) } else { found };
        let child = point.file().view(|meta| {
            let mounts = &mut meta.objects.mounts;
            let position = mounts.position(point.address()).ok_or_else(|| Error::not_found("mount point", path))?;
            let (_, child) = mounts.children.remove(position);
            meta.objects.unpin(point.address());
            Ok(child)
        })?;
        child.view(|meta| Ok(meta.objects.mounts.parent.take()))?;
        Ok(child)
    }
}
