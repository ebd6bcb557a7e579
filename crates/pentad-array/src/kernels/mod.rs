//! The inner loops, and with them all of this crate's `unsafe`.

mod copy;
#[cfg(target_arch = "x86_64")]
mod half;
pub(crate) mod numeric;
mod output;
mod prefetch;

pub use copy::fill;
pub(crate) use copy::{Buffer, Stretches};
pub use output::{Output, Target};
pub(crate) use prefetch::prefetch;
