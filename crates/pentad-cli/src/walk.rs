//! Going through links as `dump` and `ls` show them: with whole paths, and the first path of each repeated object.

use anyhow::Result;
use foldhash::HashMap;
use pentad_engine::{File, Flow, Group, Object, ObjectKind, Order, Target, Visit};
use pentad_format::Address;

/// The first path to each object of a file. Whole paths would take the square of a deep tree's size.
pub struct Paths {
    root: Address,
    /// The group that holds each object's link, and the link's name.
    links: HashMap<Address, (Address, Vec<u8>)>,
}

impl Paths {
    /// Damage only leaves some objects without a path.
    pub fn find(file: &File, order: Order, is_reversed: bool) -> Self {
        let mut links = HashMap::default();
        survey(file, order, is_reversed, |visit| {
            if let Some(object) = visit.object.filter(|object| object.is_first) {
                links.entry(object.address).or_insert_with(|| (visit.parent.address(), visit.link.name.to_vec()));
            }
        });
        Self { root: file.root_address(), links }
    }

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

/// Shows `look` every link. Damage ends this quietly, since the walk that prints the file reports it.
pub fn survey(file: &File, order: Order, is_reversed: bool, mut look: impl FnMut(Visit)) {
    let mut look = |visit: Visit| {
        look(visit);
        Ok(Flow::Continue)
    };
    let _ = file.root().and_then(|root| root.visit_with(order, is_reversed, &mut look));
}

/// How to walk.
#[derive(Clone, Copy)]
pub struct Way {
    pub order: Order,
    pub is_reversed: bool,
    pub is_recursive: bool,
    /// Whether the group where the walk starts is shown too.
    pub has_start: bool,
}

/// What a path leads to.
pub enum Found<'a> {
    /// An object, and the path where it was seen before.
    Object(Object, Option<&'a [u8]>),
    /// A link that is not hard.
    Link(&'a Target),
}

/// What lists call an object.
pub fn kind_name(object: &Object) -> &'static str {
    if object.kind() == ObjectKind::NamedType { "datatype" } else { object.kind().name() }
}

/// Calls `show` with each path in `group`, whose own is `base`.
pub fn walk(group: &Group, base: &[u8], way: Way, show: &mut dyn FnMut(&[u8], Found) -> Result<()>) -> Result<()> {
    if way.has_start {
        show(base, Found::Object(group.clone().into(), None))?;
    }
    let mut first_paths = HashMap::from_iter([(group.address(), base.to_vec())]);
    let mut path = [base.strip_suffix(b"/").unwrap_or(base), b"/"].concat();
    let (base_len, mut outcome) = (path.len(), Ok(()));
    group.visit_with(way.order, way.is_reversed, &mut |visit| {
        path.truncate(base_len);
        path.extend_from_slice(visit.path);
        let found = match visit.object {
            None => Found::Link(&visit.link.target),
            Some(object) if !object.is_first => {
                Found::Object(object.open()?, first_paths.get(&object.address).map(Vec::as_slice))
            }
            Some(object) => {
                if object.link_count > 1 {
                    first_paths.insert(object.address, path.clone());
                }
                Found::Object(object.open()?, None)
            }
        };
        outcome = show(&path, found);
        Ok(match outcome {
            Err(_) => Flow::Stop,
            Ok(()) if way.is_recursive => Flow::Continue,
            Ok(()) => Flow::Skip,
        })
    })?;
    outcome
}
