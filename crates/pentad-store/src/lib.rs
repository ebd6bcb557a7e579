//! Storage drivers, locks and atomic commits for Pentad.
