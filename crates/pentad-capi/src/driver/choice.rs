//! The driver that a file access list chooses, and the engine's form of it.

use std::sync::Arc;

use bstr::ByteSlice;
use pentad_engine::driver::{CoreSpec, DirectSpec, DriverSpec, FamilySpec};

use super::remote::Remote;
use super::settings::Multi;
use super::{H5FD_CORE, H5FD_DIRECT, H5FD_FAMILY, H5FD_MULTI, H5FD_ROS3, H5FD_SEC2, H5FD_STDIO, image, user};
use crate::plist::file_access::FileAccess;
use crate::plist::{self, Parts};
use crate::prelude::*;

/// A driver with its settings.
#[derive(Clone, PartialEq)]
pub enum Choice {
    Sec2,
    Stdio,
    Core {
        increment: usize,
        backing_store: bool,
    },
    Direct(DirectSpec),
    Family {
        member_size: u64,
        member: Box<Parts>,
    },
    Multi(Box<Multi>),
    Remote(Box<Remote>),
    User(Arc<user::Chosen>),
    #[cfg(feature = "mpi")]
    Mpi,
    /// `HDF5_DRIVER` names one that is not here, so no file can be opened.
    Missing(String),
}

/// What `HDF5_DRIVER` names, or else the ordinary one.
impl Default for Choice {
    fn default() -> Self {
        let name = std::env::var("HDF5_DRIVER").ok().filter(|name| !name.is_empty());
        name.map_or(Self::Sec2, |name| Self::named(name.as_bytes()).unwrap_or(Self::Missing(name)))
    }
}

impl Choice {
    /// A built-in driver with its default settings.
    pub(super) fn named(name: &[u8]) -> Result<Self> {
        Ok(match name {
            b"sec2" => Self::Sec2,
            b"stdio" => Self::Stdio,
            b"core" | b"core_paged" => Self::Core { increment: 1 << 20, backing_store: true },
            b"direct" => Self::Direct(DirectSpec::default()),
            b"family" => Self::Family { member_size: 100 << 20, member: Box::default() },
            b"multi" => Self::Multi(Box::default()),
            b"split" => Self::Multi(Box::new(Multi::split(b"-m.h5", Parts::default(), b"-r.h5", Parts::default()))),
            b"ros3" => Self::Remote(Box::default()),
            #[cfg(feature = "mpi")]
            b"mpio" => Self::Mpi,
            _ => return Err(lacking(name)),
        })
    }

    pub(super) fn id(&self) -> Result<hid_t> {
        Ok(match self {
            Self::Sec2 => H5FD_SEC2.get(),
            Self::Stdio => H5FD_STDIO.get(),
            Self::Core { .. } => H5FD_CORE.get(),
            Self::Direct(_) => H5FD_DIRECT.get(),
            Self::Family { .. } => H5FD_FAMILY.get(),
            Self::Multi(_) => H5FD_MULTI.get(),
            Self::Remote(_) => H5FD_ROS3.get(),
            Self::User(chosen) => chosen.id,
            #[cfg(feature = "mpi")]
            Self::Mpi => crate::mpi::H5FD_MPIO.get(),
            Self::Missing(name) => return Err(lacking(name.as_bytes())),
        })
    }
}

pub(super) fn lacking(name: &[u8]) -> Error {
    Error::unsupported(&format!("the file driver {:?}", name.as_bstr()))
}

pub fn choose(list: hid_t, choice: Choice) -> Result<()> {
    // The old choice ends outside the list's loan, since that may call the program.
    plist::edit(list, |it: &mut FileAccess| std::mem::replace(&mut it.driver, choice)).map(drop)
}

pub(super) fn chosen(list: hid_t) -> Result<Choice> {
    Ok(plist::read::<FileAccess>(list)?.driver.clone())
}

/// The engine's form of the driver that a file access list chooses.
pub fn spec(settings: &Parts) -> Result<DriverSpec> {
    let FileAccess { driver, image, .. } = settings.get();
    ensure!(
        !image.is_set() || matches!(driver, Choice::Core { .. } | Choice::User(_)),
        "only the core driver opens images"
    );
    Ok(match driver {
        Choice::Sec2 => DriverSpec::Sec2,
        #[cfg(feature = "mpi")]
        Choice::Mpi => DriverSpec::Sec2,
        Choice::Stdio => DriverSpec::Stdio,
        &Choice::Core { increment, backing_store } => match image.plain() {
            Some(image) => DriverSpec::Core(CoreSpec { backing_store, image }),
            None if backing_store => return Err(Error::unsupported("a backing store for an image with callbacks")),
            None => DriverSpec::Custom(Arc::new(image::Opener { image: image.clone(), increment })),
        },
        Choice::Direct(direct) => DriverSpec::Direct(*direct),
        Choice::Family { member_size, member } => {
            let member_size = (*member_size != H5F_FAMILY_DEFAULT).then_some(*member_size);
            DriverSpec::Family(Box::new(FamilySpec { member_size, member: member_spec(member)? }))
        }
        Choice::Multi(multi) => DriverSpec::Multi(Box::new(multi.spec()?)),
        Choice::Remote(remote) => DriverSpec::Remote(remote.spec()),
        Choice::User(chosen) => DriverSpec::Custom(Arc::new(user::Opener(chosen.clone(), settings.clone()))),
        Choice::Missing(name) => return Err(lacking(name.as_bytes())),
    })
}

/// The same for a member of several files, which is an ordinary file by default whatever `HDF5_DRIVER` says.
pub(super) fn member_spec(settings: &Parts) -> Result<DriverSpec> {
    if *settings == Parts::default() { Ok(DriverSpec::Sec2) } else { spec(settings) }
}

pub(super) fn other_driver() -> Error {
    Error::new(&H5E_PLIST, &H5E_BADVALUE, "incorrect VFL driver")
}
