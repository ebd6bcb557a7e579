//! The fill value messages: what a dataset holds where nothing was written, and when it gets its space.

use crate::{Bounds, Decoder, Encoder, Result};

const UNDEFINED: u8 = 1 << 4;
const HAS_VALUE: u8 = 1 << 5;

/// When a dataset's elements get their space in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AllocationTime {
    /// When the dataset is created or grows.
    Early = 1,
    /// All at once, at the first write.
    Late = 2,
    /// Chunk by chunk, as each is first written.
    Incremental = 3,
}

/// Whether new space is given the fill value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FillTime {
    /// Always.
    Allocation = 0,
    /// Never.
    Never = 1,
    /// Only if the user chose a value.
    #[default]
    IfSet = 2,
}

/// The value of an element that was never written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum FillValue {
    /// There is none, so such an element cannot be read.
    Undefined,
    /// Zero bytes.
    #[default]
    Default,
    /// One element of the dataset's type, as it is stored in the file.
    Bytes(Vec<u8>),
}

impl FillValue {
    /// The element, if the user chose one.
    pub fn bytes(&self) -> Option<&[u8]> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    /// Decodes the old fill value message, which is a size and the element. The newer one ends the same way.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        // libhdf5 takes the size as signed, and some of its releases stored -1.
        Ok(match input.u32()? as i32 {
            ..0 => Self::Undefined,
            0 => Self::Default,
            size => Self::Bytes(input.bytes(size as usize)?.to_vec()),
        })
    }

    /// Encodes the old fill value message.
    pub fn encode(&self, out: &mut Encoder) {
        let bytes = self.bytes().unwrap_or_default();
        out.u32(bytes.len() as u32);
        out.bytes(bytes);
    }
}

/// The fill value message.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fill {
    /// When the dataset gets its space.
    pub allocation: AllocationTime,
    /// Whether new space is filled.
    pub time: FillTime,
    /// What it is filled with.
    pub value: FillValue,
}

impl Fill {
    /// Decodes a fill value message.
    pub fn decode(input: &mut Decoder) -> Result<Self> {
        let (allocation, time, value) = if input.version(1..=3)? < 3 {
            let [allocation, time, defined] = input.array()?;
            (allocation, time, if defined == 0 { FillValue::Undefined } else { FillValue::decode(input)? })
        } else {
            let flags = input.u8()?;
            let value = match flags & 0xf0 {
                0 => FillValue::Default,
                UNDEFINED => FillValue::Undefined,
                HAS_VALUE => FillValue::decode(input)?,
                _ => return Err(input.invalid("its flags are unknown or contradict each other")),
            };
            (flags & 3, flags >> 2 & 3, value)
        };
        let allocation = match allocation {
            1 => AllocationTime::Early,
            // Zero stands for libhdf5's default, which it means never to store but reads all the same.
            0 | 2 => AllocationTime::Late,
            3 => AllocationTime::Incremental,
            _ => return Err(input.invalid("its allocation time is unknown")),
        };
        let time = match time {
            0 => FillTime::Allocation,
            1 => FillTime::Never,
            2 => FillTime::IfSet,
            _ => return Err(input.invalid("its fill time is unknown")),
        };
        Ok(Self { allocation, time, value })
    }

    /// The message version to write under `bounds`.
    pub fn version(bounds: Bounds) -> Result<u8> {
        bounds.version("fill value message", [2, 3, 3, 3, 3, 3], 2)
    }

    /// Encodes a fill value message of the given [`version`](Self::version).
    pub fn encode(&self, version: u8, out: &mut Encoder) {
        let (allocation, time) = (self.allocation as u8, self.time as u8);
        let has_size = if version < 3 {
            let defined = self.value != FillValue::Undefined;
            out.bytes(&[version, allocation, time, defined.into()]);
            defined
        } else {
            let state = match self.value {
                FillValue::Undefined => UNDEFINED,
                FillValue::Default => 0,
                FillValue::Bytes(_) => HAS_VALUE,
            };
            out.bytes(&[version, allocation | time << 2 | state]);
            state == HAS_VALUE
        };
        if has_size {
            self.value.encode(out);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Widths;

    #[test]
    fn both_layouts_match_libhdf5s_bytes() {
        let seven = FillValue::Bytes(vec![7, 0]);
        let cases: [(&[u8], FillValue); 6] = [
            (&[2, 2, 2, 1, 0, 0, 0, 0], FillValue::Default),
            (&[2, 2, 2, 0], FillValue::Undefined),
            (&[2, 2, 2, 1, 2, 0, 0, 0, 7, 0], seven.clone()),
            (&[3, 0x0a], FillValue::Default),
            (&[3, 0x1a], FillValue::Undefined),
            (&[3, 0x2a, 2, 0, 0, 0, 7, 0], seven),
        ];
        for (bytes, value) in cases {
            let fill = Fill { allocation: AllocationTime::Late, time: FillTime::IfSet, value };
            assert_eq!(Fill::decode(&mut Decoder::new("fill", bytes, Widths::default())).unwrap(), fill);
            let mut encoded = Vec::new();
            fill.encode(bytes[0], &mut Encoder::new(&mut encoded, Widths::default()));
            assert_eq!(encoded, bytes);
        }
    }
}
