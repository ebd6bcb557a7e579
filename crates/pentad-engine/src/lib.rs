//! The HDF5 engine behind every face of Pentad.
