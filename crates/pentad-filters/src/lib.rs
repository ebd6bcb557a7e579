//! The chunk filters of Pentad.
