//! Filter functions in C, as libhdf5 defines them.

use std::ffi::{c_uint, c_void};

use crate::{Buffer, Failure, Output, Step};

const OPTIONAL: c_uint = 0x1;
const REVERSE: c_uint = 0x100;
const SKIP_CHECKSUM: c_uint = 0x200;

/// An `H5Z_func_t`. It is given a block of libc's, which it may replace, and returns the size of its result or zero.
pub type Function = extern "C" fn(c_uint, usize, *const c_uint, usize, *mut usize, *mut *mut c_void) -> usize;

/// Runs `function` on a copy of `input`, in a block of at least `room` bytes, and lends `keep` the result.
fn run(
    function: Function,
    flags: c_uint,
    step: &Step,
    input: &[u8],
    room: usize,
    keep: impl FnOnce(&[u8]) -> Result<usize, Failure>,
) -> Result<Output, Failure> {
    let (flags, mut room) = (flags | if step.optional { OPTIONAL } else { 0 }, room.max(input.len()).max(1));
    // SAFETY: the block is checked, and holds the input. The function leaves in it a block of libc's that holds as
    // many bytes as it returns, and which is ours to free even after a failure.
    unsafe {
        let mut block = libc::malloc(room);
        if block.is_null() {
            return Err(format!("there is no memory for {room} bytes").into());
        }
        block.cast::<u8>().copy_from_nonoverlapping(input.as_ptr(), input.len());
        let size = function(flags, step.parameters.len(), step.parameters.as_ptr(), input.len(), &mut room, &mut block);
        let kept = match size {
            1.. if !block.is_null() => keep(std::slice::from_raw_parts(block.cast(), size)),
            _ => Err("its function reported a failure".into()),
        };
        libc::free(block);
        kept.map(Output::Written)
    }
}

/// Does the work of [`Filter::encode`](crate::Filter::encode).
pub fn encode(function: Function, step: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure> {
    run(function, 0, step, input, 0, |result| output.set(result))
}

/// Does the work of [`Filter::decode`](crate::Filter::decode).
pub fn decode(function: Function, step: &Step, input: &[u8], output: &mut [u8]) -> Result<Output, Failure> {
    let flags = REVERSE | if step.verify { 0 } else { SKIP_CHECKSUM };
    run(function, flags, step, input, output.len(), |result| {
        // Some functions return the size of their buffer rather than of what is in it, which libhdf5 lets pass.
        let size = result.len().min(output.len());
        output[..size].copy_from_slice(&result[..size]);
        Ok(size)
    })
}
