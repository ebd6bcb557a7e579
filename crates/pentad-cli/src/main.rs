//! The `pentad` command.

fn main() {}
