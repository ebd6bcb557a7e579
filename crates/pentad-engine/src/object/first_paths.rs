//! The first path to every object of a file, from one walk.

use bstr::BString;
use foldhash::HashMap;
use pentad_format::Address;

use super::{Flow, Order, Visit};
use crate::{Error, File};

/// The path by which a walk first reaches each object. Whole paths would take the square of a deep tree's size.
pub struct FirstPaths {
    root: Address,
    /// The group that holds each object's link, and the link's name.
    links: HashMap<Address, (Address, BString)>,
    /// What ended the walk early, and so left some objects without a path.
    pub damage: Option<Error>,
}

impl FirstPaths {
    /// Walks `file` as [`Group::visit_with`](super::Group::visit_with) does, but not the files that are mounted in it.
    pub fn find(file: &File, order: Order, reversed: bool) -> Self {
        let mut links = HashMap::default();
        let mut note = |visit: Visit| {
            let Some(object) = visit.object.filter(|object| object.file == file) else { return Ok(Flow::Skip) };
            links.entry(object.address).or_insert_with(|| (visit.parent.address(), visit.link.name.clone()));
            Ok(Flow::Continue)
        };
        let damage = file.root().and_then(|root| root.visit_with(order, reversed, &mut note)).err();
        Self { root: file.root_address(), links, damage }
    }

    /// The path to the object at `address`, if the walk reached it.
    pub fn to(&self, mut address: Address) -> Option<Vec<u8>> {
        let mut parts = Vec::new();
        while address != self.root {
            let (parent, name) = self.links.get(&address)?;
            parts.extend([&name[..], b"/"]);
            address = *parent;
        }
        parts.reverse();
        Some(if parts.is_empty() { b"/".to_vec() } else { parts.concat() })
    }
}
