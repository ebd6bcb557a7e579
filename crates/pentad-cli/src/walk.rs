//! Going through links as `dump` and `ls` show them: with whole paths, and the first path of each repeated object.

use anyhow::Result;
use foldhash::HashMap;
use pentad_engine::{Flow, Group, Object, ObjectKind, Order, Target};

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
