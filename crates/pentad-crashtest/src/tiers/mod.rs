//! Numbered transactions and burst buffers beside a plain model, with and without crashes.

mod crashes;
mod model;
mod play;
mod site;

pub use self::crashes::{explore_container, explore_front};
pub use self::play::{Play, Played};
pub use self::site::Site;
