//! Pointing references to the copies.

use pentad_format::reference::Reference;
use pentad_format::{Address, largest_in};

use super::Copier;
use crate::{ErrorKind, File, LinkSpec, Result, Target};

impl Copier<'_> {
    /// Makes `references`, which were read in `home`, fit for the destination.
    pub(super) fn redirect(&mut self, home: &File, references: &mut [Reference]) -> Result<()> {
        if self.options.expand_references {
            // One that dangles goes on doing so, at an address where no object can come to lie.
            let nowhere = largest_in(self.file.widths().address).min(i64::MAX as u64) - 1;
            let local = references.iter_mut().filter(|reference| reference.file.is_none());
            for address in local.filter_map(|reference| reference.object.as_mut()) {
                self.expand(home, *address)?;
                *address = self.copy_of(home, *address).unwrap_or(nowhere);
            }
        } else {
            self.redirect_to_copies(home, references);
        }
        Ok(())
    }

    /// The same, without copying anything more.
    pub(super) fn redirect_to_copies(&self, home: &File, references: &mut [Reference]) {
        if home != self.file || self.options.expand_references {
            for reference in references.iter_mut().filter(|reference| reference.file.is_none()) {
                reference.object = reference.object.and_then(|address| self.copy_of(home, address));
            }
        }
    }

    fn expand(&mut self, home: &File, address: Address) -> Result<()> {
        if self.copy_of(home, address).is_some() {
            return Ok(());
        }
        let source = match home.object_at(address) {
            // Nothing clears a reference when its object is deleted.
            Err(error) if matches!(error.kind(), ErrorKind::Damaged { .. }) => return Ok(()),
            outcome => outcome?,
        };
        let copy = self.object(&source, None, 1)?;
        self.strays.push(copy);
        Ok(())
    }

    /// Links the copies that only references lead to, under the names that libhdf5 gives them.
    pub(super) fn link_strays(&self) -> Result<()> {
        self.strays.iter().try_for_each(|&copy| {
            if self.file.object_at(copy)?.info()?.link_count > 0 {
                return Ok(());
            }
            let root = self.file.root()?;
            let mut name = format!("~obj_pointed_by_{copy}");
            // The name may have come along when the root group was copied.
            while root.exists(name.as_bytes())? {
                name.push('_');
            }
            root.add_link(name.as_bytes(), &Target::Hard(copy), &LinkSpec::default())
        })
    }
}
