//! The filters that are built in.

mod deflate;
mod fletcher32;
mod shuffle;

use std::sync::Arc;

use crate::{Failure, Filter};

const TOO_LONG: &str = "it holds more than a chunk can";

pub fn all() -> Vec<Arc<dyn Filter>> {
    vec![Arc::new(deflate::Deflate), Arc::new(shuffle::Shuffle), Arc::new(fletcher32::Fletcher32)]
}

/// The part of a decoder's `output` that a result of `size` bytes fills.
fn claim(output: &mut [u8], size: usize) -> Result<&mut [u8], Failure> {
    Ok(output.get_mut(..size).ok_or(TOO_LONG)?)
}
