//! Compiling for systems that the tests do not run on.

use anyhow::Result;
use pentad_testkit::{Peer, target};
use xshell::{Shell, cmd};

const TARGETS: [&str; 3] = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc", "wasm32-unknown-unknown"];

/// The libraries in C. Nothing is linked, so an override of their build scripts saves a C compiler for each target.
const C_LIBRARIES: [&str; 3] = ["libdeflate", "lz4", "zstd"];

pub fn check(shell: &Shell) -> Result<()> {
    let bin = Peer::Cross.prefix().join("bin");
    let options = TARGETS.iter().flat_map(|target| {
        let overrides = C_LIBRARIES.map(|name| format!("--config=target.{target}.{name}.rustc-link-lib=[]"));
        overrides.into_iter().chain([format!("--target={target}")])
    });
    Ok(cmd!(shell, "cargo check --locked -p pentad {options...}")
        .env("RUSTC", bin.join("rustc"))
        .env("RUSTFLAGS", "--deny warnings")
        .env("CARGO_TARGET_DIR", target().join("platforms"))
        .run()?)
}
