//! Who claims which bytes: what two claim overlaps, and what none claims is leaked.

use std::ops::Range;

use pentad_format::Address;

use super::{Checker, Extent, Id, Problem};
use crate::Kind;

#[derive(Clone, Copy)]
struct Claim {
    address: Address,
    len: u64,
    owner: Id,
    /// `None` for free space.
    kind: Option<Kind>,
}

impl Claim {
    fn end(&self) -> Address {
        self.address.saturating_add(self.len)
    }
}

#[derive(Default)]
pub(super) struct Ledger(Vec<Claim>);

impl Ledger {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn add(&mut self, owner: Id, kind: Option<Kind>, address: Address, len: u64) {
        match self.0.last_mut() {
            _ if len == 0 => {}
            // Chunks mostly lie end to end, so this keeps the ledger short.
            Some(last) if (last.owner, last.kind, last.end()) == (owner, kind, address) => {
                last.len = last.len.saturating_add(len);
            }
            _ => self.0.push(Claim { address, len, owner, kind }),
        }
    }

    /// A visitor that enters extents under `owner`.
    pub fn of(&mut self, owner: Id) -> impl FnMut(Kind, Address, u64) {
        move |kind, address, len| self.add(owner, Some(kind), address, len)
    }
}

impl Checker<'_> {
    fn extent(&self, claim: Claim) -> Extent {
        Extent { kind: claim.kind, address: claim.address, len: claim.len, object: self.path(claim.owner) }
    }

    pub(super) fn balance_ledger(&mut self) {
        let mut claims = std::mem::take(&mut self.ledger.0);
        claims.sort_unstable_by_key(|claim| (claim.address, claim.len, claim.owner));
        let (parts, mut rest) = (self.file.allocated(), &claims[..]);
        for (index, part) in parts.iter().enumerate() {
            let count = parts
                .get(index + 1)
                .map_or(rest.len(), |next| rest.partition_point(|claim| claim.address < next.start));
            self.balance_part(part.clone(), rest.split_off(..count).unwrap_or_default());
        }
    }

    fn balance_part(&mut self, Range { start, end }: Range<Address>, claims: &[Claim]) {
        // The claim that reaches furthest so far.
        let mut furthest: Option<Claim> = None;
        for &claim in claims {
            if claim.end() > end {
                self.report.problems.push(Problem::Outside(self.extent(claim)));
                continue;
            }
            let covered = furthest.map_or(start, |furthest| furthest.end());
            match furthest {
                Some(earlier) if claim.address < covered => {
                    self.report.problems.push(Problem::Overlap(self.extent(earlier), self.extent(claim)));
                }
                _ if claim.address > covered => self.report.leaks.push(covered..claim.address),
                _ => {}
            }
            if claim.end() > covered {
                let total = if claim.kind.is_some() { &mut self.report.used } else { &mut self.report.free };
                *total += claim.end() - claim.address.max(covered);
                furthest = Some(claim);
            }
        }
        self.report.leaks.extend(Some(furthest.map_or(start, |last| last.end())..end).filter(|tail| !tail.is_empty()));
    }
}
