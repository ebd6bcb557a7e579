//! Verifying that a group's links can all be found, and by one name each.

use pentad_format::Address;
use pentad_format::object::Collection;

use super::{Style, find, list};
use crate::meta::Meta;
use crate::object::dense::Trees;
use crate::object::{Link, Order};
use crate::{Error, Result};

/// All the links, by name.
pub(crate) fn verified_links(meta: &mut Meta, group: Address) -> Result<Vec<Link>> {
    let links = list(meta, group, Order::Name)?;
    let damaged = |link: &Link, why| Error::damaged("group", group, format!("its link {:?} {why}", link.name));
    if let Some(pair) = links.windows(2).find(|pair| pair[0].name == pair[1].name) {
        return Err(damaged(&pair[0], "is there twice"));
    }
    if let Style::New(Collection { dense: Some(storage), .. }) = Style::read(meta, group)? {
        Trees::LINKS.verify_counts(meta, storage)?;
        for link in &links {
            find(meta, group, &link.name)?.ok_or_else(|| damaged(link, "is misplaced in its index"))?;
            meta.trim()?;
        }
    }
    Ok(links)
}
