//! A program's say in following external and user-defined links.

use std::sync::Arc;

use pentad_engine::{Access, Group, LinkHooks, Object};

use super::user;
use crate::ffi::heap::c_string;
use crate::file::intent;
use crate::location::Location;
use crate::plist::{self, Kind, LinkSettings, file_access};
use crate::prelude::*;

struct Hooks(LinkSettings);

impl std::fmt::Debug for Hooks {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("the link access list")
    }
}

#[inline]
pub fn if_needed(settings: &LinkSettings) -> Option<Arc<dyn LinkHooks>> {
    let has_flags = settings.flags != H5F_ACC_DEFAULT;
    let has_a_say = settings.file_access.is_some() || settings.callback.0.is_some() || has_flags || user::any();
    has_a_say.then(|| Arc::new(Hooks(settings.clone())) as _)
}

impl Hooks {
    fn choose_access(&self, parent: &Group, file: &[u8], path: &[u8], access: &mut Access) -> Result<()> {
        let inherited = intent(access.store.writable, access.store.swmr);
        let mut flags = if self.0.flags == H5F_ACC_DEFAULT { inherited } else { self.0.flags };
        let mut chosen = self.0.file_access.clone();
        if let (Some(callback), context) = self.0.callback {
            let offered = chosen.clone().unwrap_or_default();
            let list = id::Owned::new(plist::create(Kind::FileAccess, offered.clone())?);
            let names =
                [parent.file().name().as_os_str().as_encoded_bytes(), &parent.path()?.unwrap_or_default(), file, path]
                    .map(c_string);
            let [home, group, file, path] = names.each_ref().map(|name| name.as_ptr());
            if callback(home, group, file, path, &mut flags, list.get(), context.get()) < 0 {
                return Err(Error::callback("external link's"));
            }
            chosen = Some(file_access::settings(list.get())?).filter(|it| *it != offered).or(chosen);
        }
        match chosen {
            Some(settings) => *access = settings.access(flags)?,
            None => access.store.writable = flags & H5F_ACC_RDWR != 0,
        }
        access.store.swmr = flags & (H5F_ACC_SWMR_READ | H5F_ACC_SWMR_WRITE) != 0;
        Ok(())
    }
}

impl LinkHooks for Hooks {
    fn before_external(
        &self,
        parent: &Group,
        file: &[u8],
        path: &[u8],
        access: &mut Access,
    ) -> pentad_engine::Result<()> {
        Ok(self.choose_access(parent, file, path, access)?)
    }

    fn follow(
        &self,
        parent: &Group,
        name: &[u8],
        class: u8,
        data: &[u8],
        links_left: usize,
    ) -> pentad_engine::Result<Object> {
        let settings = LinkSettings { max_links: links_left, ..self.0.clone() };
        Ok(user::follow(Location::from(Object::clone(parent)), name, class, data, settings)?)
    }
}
