//! The `gradebox` command.

fn main() {}
