//! Selections against a plain model, and conversions against libhdf5.

mod exact;
mod libhdf5;
mod model;
mod plans;
mod sets;
