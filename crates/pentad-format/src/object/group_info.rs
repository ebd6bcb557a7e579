//! The group info message: a new-style group's constants.

use crate::header::Phases;
use crate::{Decoder, Encoder, Result, Widths};

/// A new-style group's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupInfo {
    /// When links move between the header and dense storage.
    pub phases: Phases,
    /// The number of links to leave room for.
    pub estimated_links: u16,
    /// The length of name to leave room for.
    pub estimated_name_length: u16,
}

impl Default for GroupInfo {
    fn default() -> Self {
        Self { phases: Phases::default(), estimated_links: 4, estimated_name_length: 8 }
    }
}

impl GroupInfo {
    /// Decodes a group info message.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut input = Decoder::new("group info message", bytes, Widths::default());
        input.version(0..=0)?;
        let flags = input.u8()?;
        input.require(flags < 4, "it has unknown flags")?;
        let mut info = Self::default();
        if flags & 1 != 0 {
            info.phases = Phases { max_compact: input.u16()?, min_dense: input.u16()? };
        }
        if flags & 2 != 0 {
            (info.estimated_links, info.estimated_name_length) = (input.u16()?, input.u16()?);
        }
        Ok(info)
    }

    /// Encodes a group info message.
    pub fn encode(&self, out: &mut Encoder) {
        let has_phases = self.phases != Phases::default();
        let has_estimates = *self != Self { phases: self.phases, ..Self::default() };
        out.bytes(&[0, u8::from(has_phases) | u8::from(has_estimates) << 1]);
        if has_phases {
            out.u16(self.phases.max_compact);
            out.u16(self.phases.min_dense);
        }
        if has_estimates {
            out.u16(self.estimated_links);
            out.u16(self.estimated_name_length);
        }
    }
}
