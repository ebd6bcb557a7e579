//! The Fletcher32 filter, which appends a checksum.

use crate::kernels::fletcher32::fletcher32;
use crate::{Buffer, Failure, Filter, Output, Step, id};

pub struct Fletcher32;

impl Filter for Fletcher32 {
    fn id(&self) -> u16 {
        id::FLETCHER32
    }

    fn name(&self) -> &str {
        "fletcher32"
    }

    fn bound(&self, _: &[u32], size: usize) -> usize {
        size.saturating_add(4)
    }

    fn encode(&self, _: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure> {
        let (data, checksum) = output.room(input.len() + 4)?.split_at_mut(input.len());
        data.copy_from_slice(input);
        checksum.copy_from_slice(&fletcher32(input).to_le_bytes());
        Ok(Output::Written(input.len() + 4))
    }

    fn decode(&self, step: &Step, input: &[u8], _: &mut [u8]) -> Result<Output, Failure> {
        let (data, &stored) = input.split_last_chunk().ok_or("it is too short to hold a checksum")?;
        if step.verify {
            let (stored, computed) = (u32::from_le_bytes(stored), fletcher32(data));
            // Before 1.6.3, libhdf5 summed words in the machine's byte order.
            if stored != computed && stored != computed.swap_bytes().rotate_left(16) {
                return Err(format!("its checksum is {stored:#010x} but its bytes give {computed:#010x}").into());
            }
        }
        Ok(Output::Kept(data.len()))
    }
}
