//! Pairing the names below two objects.

use std::sync::Arc;

use bstr::BString;
use foldhash::HashSet;
use pentad_engine::{Error, Group, Link, Object, ObjectKind, Order, Result, Target};
use pentad_format::Address;

use crate::{Kind, Options};

/// What a name stands for on one side.
#[derive(Clone)]
pub(super) enum Node {
    Object(Object),
    Link(Box<Target>),
    Dangling,
    Unreadable(Arc<Error>),
}

/// A path, and what each side has there.
#[derive(Clone)]
pub(super) struct Entry {
    pub path: BString,
    pub nodes: [Option<Node>; 2],
}

/// An object's identity: its file's, and its address.
pub(super) type Key = (usize, Address);

pub(super) fn key(object: &Object) -> Key {
    (object.file().id(), object.address())
}

impl Node {
    /// What `link`, which is at `path` from `group`, stands for.
    pub fn of(group: &Group, path: &[u8], target: &Target, options: &Options) -> Self {
        let opened = match target {
            Target::Soft(_) | Target::External { .. } if !options.follow_links => {
                return Self::Link(target.clone().into());
            }
            Target::User { .. } => return Self::Link(target.clone().into()),
            Target::Hard(address) if !path.contains(&b'/') => group.file().object_at(*address),
            _ => group.open(path),
        };
        match opened {
            Ok(object) => Self::Object(object),
            Err(error) if matches!(target, Target::Hard(_)) || !error.is_dangling() => Self::Unreadable(error.into()),
            Err(_) if options.refuse_dangling_links => {
                Self::Unreadable(Error::invalid("it is a dangling link").in_file(group.file().name()).into())
            }
            Err(_) => Self::Dangling,
        }
    }

    pub fn object(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub fn kind(&self) -> Option<Kind> {
        Some(match self {
            Self::Object(object) => match object.kind() {
                ObjectKind::Group => Kind::Group,
                ObjectKind::Dataset => Kind::Dataset,
                ObjectKind::NamedType => Kind::NamedType,
            },
            Self::Link(target) => match **target {
                Target::Soft(_) => Kind::SoftLink,
                Target::External { .. } => Kind::ExternalLink,
                _ => Kind::UserLink,
            },
            Self::Dangling => Kind::DanglingLink,
            Self::Unreadable(_) => return None,
        })
    }
}

/// Every path from `start`, depth first and by name. Each pair of groups is entered once, however many paths it has.
pub(super) fn entries(start: Entry, options: &Options, excluded: &[BString]) -> Vec<Entry> {
    let excluded: HashSet<_> = excluded.iter().collect();
    let (mut entries, mut pending, mut entered) = (Vec::new(), vec![start], HashSet::default());
    while let Some(mut entry) = pending.pop() {
        if !excluded.is_empty() && excluded.contains(&entry.path) {
            continue;
        }
        let group = |node: &Option<Node>| {
            node.as_ref()?.object().filter(|object| object.kind() == ObjectKind::Group).map(Object::as_location)
        };
        let groups = entry.nodes.each_ref().map(group);
        // What was asked for by name is one thing, if it is not a group on both sides.
        let is_entered =
            if entry.path.is_empty() { groups.iter().all(Option::is_some) } else { groups != [None, None] };
        if is_entered && entered.insert(groups.each_ref().map(|group| group.as_deref().map(key))) {
            let members = [0, 1].map(|side| {
                let members = groups[side].as_ref().map_or(Ok(Vec::new()), |group| members(group, options));
                members.map_err(|error| entry.nodes[side] = Some(Node::Unreadable(error.into())))
            });
            if let [Ok(first), Ok(second)] = members {
                let start = pending.len();
                pending.extend(merge([first, second], |member| &member.0).map(|members| {
                    let name = &members.iter().flatten().next().expect("one side has it").0;
                    let path = [&entry.path[..], b"/", name].concat().into();
                    Entry { path, nodes: members.map(|member| Some(member?.1)) }
                }));
                pending[start..].reverse();
            }
        }
        entries.push(entry);
    }
    entries
}

fn members(group: &Group, options: &Options) -> Result<Vec<(BString, Node)>> {
    let member = |Link { name, target, .. }| {
        let node = Node::of(group, &name, &target, options);
        (name, node)
    };
    Ok(group.links(Order::Name)?.into_iter().map(member).collect())
}

/// Pairs the items of two lists that are sorted by name.
pub(super) fn merge<I: IntoIterator>(
    lists: [I; 2],
    name: impl Fn(&I::Item) -> &[u8],
) -> impl Iterator<Item = [Option<I::Item>; 2]> {
    let [mut first, mut second] = lists.map(|list| list.into_iter().peekable());
    std::iter::from_fn(move || {
        let order = match (first.peek(), second.peek()) {
            (None, None) => return None,
            (Some(a), Some(b)) => name(a).cmp(name(b)),
            (a, b) => b.is_some().cmp(&a.is_some()),
        };
        Some([first.next_if(|_| order.is_le()), second.next_if(|_| order.is_ge())])
    })
}
