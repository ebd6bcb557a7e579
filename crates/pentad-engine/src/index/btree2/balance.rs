//! Restoring a tree's counts and fill after one leaf has gained or lost records.

use std::ops::Range;

use pentad_format::Address;
use pentad_format::btree2::{Child, HEADER, Header, Level, NODE, Node};

use super::{BTree2, Step, peek};
use crate::meta::Meta;
use crate::{Error, Kind, Result};

impl BTree2 {
    /// Counts the record that the leaf of `path` has gained, and had room for.
    pub(super) fn count_one_more(self, meta: &mut Meta, path: &[Step]) -> Result<()> {
        let grown = |Step { child, level, .. }: Step| Child {
            count: child.count + u16::from(level.depth == 0),
            total: child.total.saturating_add(1),
            ..child
        };
        for pair in path.windows(2) {
            pair[0].modify(meta)?.children[pair[0].index] = grown(pair[1]);
        }
        meta.modify::<Header>(self.address, ())?.root = Some(grown(path[0]));
        Ok(())
    }

    /// Works up `path` from its leaf. `appended` says that the leaf grew at its end.
    pub(super) fn rebalance(self, meta: &mut Meta, path: &[Step], appended: bool) -> Result<()> {
        for (at, &(mut step)) in path.iter().enumerate().rev() {
            if meta.is_published(step.child.address) {
                let node = step.modify(meta)?.clone();
                step.child.address = shadow(meta, step.level, step.child.address)?;
                meta.insert(step.child.address, node);
            }
            let node = step.modify(meta)?;
            let count = node.count();
            let child = Child { address: step.child.address, count: count as u16, total: node.total() };
            let header = meta.modify::<Header>(self.address, ())?;
            let (fewest, most) = (header.fewest(step.level.depth.into()), header.most(step.level.depth.into()));
            if count > most && !(2..u16::MAX.into()).contains(&most) {
                return Err(Error::damaged(HEADER, self.address, "its nodes cannot be split"));
            }
            let Some(&parent) = path[..at].last() else {
                header.root = Some(child);
                return match count {
                    0 => self.drop_root(meta, step),
                    _ if count > most => self.split_root(meta, step.level, child),
                    _ => Ok(()),
                };
            };
            let (siblings, index) = (&mut parent.modify(meta)?.children, parent.index);
            siblings[index] = child;
            let left = index.checked_sub(1).map(|left| usize::from(siblings[left].count));
            let right = siblings.get(index + 1).map(|right| usize::from(right.count));
            if count > most {
                // Topping up the neighbour first leaves full nodes behind a run of appends.
                match left.filter(|&left| appended && left < most && left + count <= 2 * most) {
                    Some(_) => regroup(meta, parent, step.level, index - 1..index + 1, Some(most))?,
                    None => {
                        // Sharing with a neighbour that has room keeps the nodes as full as libhdf5's.
                        let neighbours = [left.map(|left| (left, index - 1)), right.map(|right| (right, index))];
                        let has_room = |&(other, _): &(usize, usize)| other + count + most / 16 <= 2 * most;
                        let (taken, cut) = match neighbours.into_iter().flatten().min().filter(has_room) {
                            Some((other, first)) => (first..first + 2, (other + count).div_ceil(2)),
                            None => (index..index + 1, count / 2),
                        };
                        regroup(meta, parent, step.level, taken, Some(cut))?;
                    }
                }
            } else if count < fewest && siblings.len() > 1 {
                let first = index.saturating_sub(1);
                let together = usize::from(siblings[first].count) + 1 + usize::from(siblings[first + 1].count);
                regroup(meta, parent, step.level, first..first + 2, (together > most).then_some(together / 2))?;
            }
        }
        Ok(())
    }

    fn split_root(self, meta: &mut Meta, below: Level, old: Child) -> Result<()> {
        let widths = meta.widths;
        let header = meta.modify::<Header>(self.address, ())?;
        header.deepen(widths)?;
        let level = header.level(header.depth());
        let address = meta.allocate(Kind::BTree, level.node_size.into())?;
        meta.insert(address, Node { level, records: Vec::new(), children: vec![old] });
        let root = Step { level, child: Child { address, count: 1, total: old.total }, index: 0 };
        regroup(meta, root, below, 0..1, Some(usize::from(old.count) / 2))?;
        meta.modify::<Header>(self.address, ())?.root = Some(root.child);
        Ok(())
    }

    fn drop_root(self, meta: &mut Meta, root: Step) -> Result<()> {
        let heir = root.modify(meta)?.children.pop();
        let header = meta.modify::<Header>(self.address, ())?;
        header.root = heir;
        header.flatten();
        meta.free(Kind::BTree, root.child.address, root.level.node_size.into())
    }
}

/// Where the node at `address` goes when its count changes. A SWMR reader cannot decode a node without the count in its
/// parent, so one that it may know stays as it is.
fn shadow(meta: &mut Meta, level: Level, address: Address) -> Result<Address> {
    if !meta.is_published(address) {
        return Ok(address);
    }
    meta.free(Kind::BTree, address, level.node_size.into())?;
    meta.allocate(Kind::BTree, level.node_size.into())
}

/// Pools one or two neighbouring children of `parent`, and makes one node of them, or two if cut at record `cut`.
fn regroup(meta: &mut Meta, parent: Step, level: Level, taken: Range<usize>, cut: Option<usize>) -> Result<()> {
    let size = usize::from(level.record_size);
    let above = parent.modify(meta)?;
    let (first, second) = (above.children[taken.start], (taken.len() == 2).then(|| above.children[taken.start + 1]));
    let separators = taken.start * size..(taken.end - 1) * size;
    let separator = above.records[separators.clone()].to_vec();

    let Node { records, children, .. } = peek(meta, level, first)?;
    let mut left =
        Node { level, records: Vec::with_capacity(2 * records.len() + 2 * size), children: children.clone() };
    left.records.extend_from_slice(records);
    if let Some(second) = second {
        if second.address == first.address {
            return Err(Error::damaged(NODE, parent.child.address, "two of its children are the same"));
        }
        let right = peek(meta, level, second)?;
        left.records.extend_from_slice(&separator);
        left.records.extend_from_slice(&right.records);
        left.children.extend_from_slice(&right.children);
    }

    let put = |meta: &mut Meta, address, node: Node| {
        let child = Child { address, count: node.count() as u16, total: node.total() };
        meta.insert(address, node);
        child
    };
    let (mut separator, mut right) = (Vec::new(), None);
    if let Some(cut) = cut {
        let records = left.records.split_off((cut + 1) * size);
        let children = if level.depth == 0 { Vec::new() } else { left.children.split_off(cut + 1) };
        separator = left.records.split_off(cut * size);
        left.records.shrink_to(level.node_size as usize);
        let address = match second {
            Some(second) => shadow(meta, level, second.address)?,
            None => meta.allocate(Kind::BTree, level.node_size.into())?,
        };
        right = Some(put(meta, address, Node { level, records, children }));
    } else if let Some(second) = second {
        meta.free(Kind::BTree, second.address, level.node_size.into())?;
    }
    let address = shadow(meta, level, first.address)?;
    let left = put(meta, address, left);

    let above = parent.modify(meta)?;
    above.records.splice(separators, separator);
    above.children.splice(taken, [left].into_iter().chain(right));
    Ok(())
}
