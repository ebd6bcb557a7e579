//! The messages that make an object a group, and those that any object may have.

mod attribute;
mod cache_image;
mod dense;
mod group_info;
mod link;
mod shared;
mod small;

pub use attribute::{AttributeMessage, Part};
pub use cache_image::CacheImage;
pub use dense::{AttributeRecord, Collection, DenseStorage};
pub use group_info::GroupInfo;
pub use link::{Link, LinkMessage, Target};
pub use shared::{Shared, SharedIndex, SharedIndexSpec, SharedLocation, SharedRecord, SharedTable};
pub use small::{decode_count, decode_old_time, decode_time, encode_count, encode_time};

pub use crate::field::until_terminator;
