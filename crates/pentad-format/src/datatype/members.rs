//! The members of a compound.

use std::sync::Arc;

use super::Member;

/// A list that is cheap to clone, and to lengthen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Members(Arc<Vec<Member>>);

impl Members {
    /// The list, to change. Clones keep the old one.
    pub fn to_mut(&mut self) -> &mut Vec<Member> {
        Arc::make_mut(&mut self.0)
    }
}

impl std::ops::Deref for Members {
    type Target = [Member];

    #[inline]
    fn deref(&self) -> &[Member] {
        &self.0
    }
}

impl From<Vec<Member>> for Members {
    fn from(members: Vec<Member>) -> Self {
        Self(Arc::new(members))
    }
}

impl FromIterator<Member> for Members {
    fn from_iter<I: IntoIterator<Item = Member>>(members: I) -> Self {
        Vec::from_iter(members).into()
    }
}
