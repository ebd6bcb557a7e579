//! HDF5 in Rust: fast, crash-safe and compatible with libhdf5.
