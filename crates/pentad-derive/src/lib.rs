//! The H5Type derive macro of Pentad.
