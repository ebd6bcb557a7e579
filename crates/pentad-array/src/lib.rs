//! Selections and type conversion for Pentad.
