//! Putting a new attribute in the place of an old one.

use pentad_array::Memory;

use super::Attribute;
use crate::Result;
use crate::object::{AttributeSpec, Object};

impl Object {
    /// Creates an attribute that holds `value`, or zeros, in place of any of that name, which stays if this fails.
    pub fn replace_attribute(&self, name: &[u8], spec: &AttributeSpec, value: Option<Memory>) -> Result<Attribute> {
        if !self.has_attribute(name)? {
            return self.create_attribute(name, spec, value);
        }
        self.file().together(|| {
            let mut interim = [name, b"~"].concat();
            while self.has_attribute(&interim)? {
                interim.push(b'~');
            }
            let attribute = self.create_attribute(&interim, spec, value)?;
            self.delete_attribute(name)?;
            self.rename_attribute(&interim, name).map(|()| attribute)
        })
    }
}
