//! Finding and opening the file that an external link names.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use pentad_format::reference::Reference;

use super::{Group, LinkAccess, Object};
use crate::confine::{Prefix, confine, expand_origin, trust};
use crate::{Access, Error, File, Result};

/// How the file that another one names is found.
pub(crate) struct Search<'a> {
    setting: Prefix,
    prefix: Option<&'a Path>,
    options: &'a LinkAccess,
}

impl<'a> Search<'a> {
    fn for_links(options: &'a LinkAccess) -> Self {
        Self { setting: Prefix::Links, prefix: options.external_prefix.as_deref(), options }
    }

    /// For the sources of a virtual dataset.
    pub fn for_sources(prefix: Option<&'a Path>) -> Self {
        static OPTIONS: LinkAccess = LinkAccess::DEFAULT;
        Self { setting: Prefix::Sources, prefix, options: &OPTIONS }
    }

    /// The folders that the user named. `${ORIGIN}` at the start of one is that of `parent`.
    fn prefixes(&self, parent: &File) -> Vec<PathBuf> {
        let list = std::env::var_os(self.setting.variable()).unwrap_or_default();
        let all = std::env::split_paths(&list).chain(self.prefix.map(Path::to_owned));
        all.filter(|folder| !folder.as_os_str().is_empty())
            .map(|folder| expand_origin(&folder, parent.folder()))
            .collect()
    }

    /// Opens the file that `parent` calls `name`, if there is one. It is read-only if `parent` may not write to it.
    pub fn open(&self, parent: &File, name: &[u8], access: &Access) -> Result<Option<File>> {
        let prefixes = self.prefixes(parent);
        let own = parent.own_folder().filter(|_| !parent.is_confined());
        let folders: Vec<&Path> = prefixes.iter().map(PathBuf::as_path).chain(own).collect();
        let mut failure = None;
        for candidate in candidates(parent, &name.to_path_lossy(), &prefixes) {
            match open_candidate(&candidate, &folders, access, self) {
                Ok(file) => return Ok(Some(file)),
                Err(error) if error.is_missing_file() => {}
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        failure.map_or(Ok(None), Err)
    }
}

/// Where libhdf5 looks, in order, for the file that `parent` calls `name`: an absolute name as it is, and then
/// its last part, or a relative name, under each of `prefixes`, beside `parent`, and in the working directory.
fn candidates(parent: &File, name: &Path, prefixes: &[PathBuf]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let mut relative = name;
    if name.is_absolute() {
        paths.push(name.to_owned());
        relative = name.file_name().map_or(name, Path::new);
    }
    let real = parent.name().file_name().and_then(|own| parent.folder().join(own).canonicalize().ok());
    let folders = prefixes.iter().map(PathBuf::as_path).chain([parent.folder(), Path::new("")]);
    paths.extend(folders.chain(real.as_deref().and_then(Path::parent)).map(|folder| folder.join(relative)));
    paths.dedup();
    paths
}

/// Records that this process gave `name`, in making a link or a mapping in `parent`.
pub(crate) fn trust_name(parent: &File, name: &[u8]) {
    let name = name.to_path_lossy();
    trust(&name);
    trust(&parent.folder().join(&name));
}

/// Whether [`trust_name`] was told of `name`.
pub(crate) fn is_trusted_name(parent: &File, name: &[u8]) -> bool {
    confine(&parent.folder().join(name.to_path_lossy()), &[]).is_some()
}

/// Opens the file that a link in `parent` names. One that the link may not write to is opened read-only.
pub(super) fn open(parent: &Group, name: &[u8], path: &[u8], options: &LinkAccess) -> Result<File> {
    let mut access = parent.file().linked_access();
    access.store.writable = options.external_writable.unwrap_or(access.store.writable);
    if let Some(hooks) = &options.hooks {
        hooks.before_external(parent, name, path, &mut access)?;
    }
    let found = Search::for_links(options).open(parent.file(), name, &access)?;
    found.ok_or_else(|| Error::not_found("external file", name).in_file(parent.file().name()))
}

impl File {
    /// Opens the object that a reference from this file points to. Another file is found as an external link's is.
    pub fn dereference(&self, reference: &Reference) -> Result<Object> {
        let address = reference.object.ok_or_else(|| Error::invalid("the reference is null").in_file(self.name()))?;
        match &reference.file {
            Some(name) => open(&self.root()?, name, b"", &LinkAccess::DEFAULT)?.object_at(address),
            None => self.object_at(address),
        }
    }
}

fn open_candidate(path: &Path, folders: &[&Path], access: &Access, search: &Search) -> Result<File> {
    let Search { options, setting, .. } = *search;
    let open = |access: &Access| match &options.hooks {
        Some(hooks) => hooks.open_external(path, access),
        None => File::open(path, access),
    };
    // Opening a pipe or a device could block, or worse.
    if path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return Err(Error::invalid("it is not a plain file").in_file(path));
    }
    let is_allowed = || confine(path, folders).is_some();
    if access.store.writable && is_allowed() {
        match open(access) {
            // It can still be read if the system, or another user of it, rules out writing.
            Err(error) if !error.is_missing_file() && options.external_writable.is_none() => {}
            outcome => return outcome,
        }
    }
    let mut read_only = access.clone();
    read_only.store.writable = false;
    let file = open(&read_only)?;
    // If this process has the file open for writing, that is what it gets.
    Ok(if (access.store.writable || file.is_writable()) && !is_allowed() { file.confined_by(setting) } else { file })
}
