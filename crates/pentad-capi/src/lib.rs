//! The libhdf5 C interface on the Pentad engine.
