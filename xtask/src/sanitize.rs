//! Running the unsafe code under AddressSanitizer.

use std::path::Path;

use anyhow::Result;
use pentad_testkit::{Peer, target, workspace};
use xshell::{Cmd, Shell, cmd};

use crate::dist;

/// The crates with unsafe code, but for the command and MPI's, and the one whose tests drive it hardest.
const PACKAGES: [&str; 6] =
    ["pentad", "pentad-array", "pentad-capi", "pentad-engine", "pentad-filters", "pentad-store"];

/// The C programs of the conformance run that need nothing but the library.
const PROGRAMS: &str =
    "conversions datasets dataspaces datatypes drivers filters lite objects properties references tables versions";

/// Naming a target keeps build scripts and macros clear of the sanitizer.
fn sanitized<'a>(cargo: Cmd<'a>, host: &str) -> Cmd<'a> {
    cargo
        .args(["--target", host, "--no-default-features", "--config", "profile.dev.package.'*'.opt-level=0"])
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTFLAGS", "-Zsanitizer=address")
        .env("CARGO_TARGET_DIR", target().join("sanitize"))
}

pub fn run(shell: &Shell) -> Result<()> {
    // Tests ask for impossible amounts of memory, and expect an error. Python and the pool keep theirs to the end.
    let _options = shell.push_env("ASAN_OPTIONS", "allocator_may_return_null=1:detect_leaks=0");
    let host = cmd!(shell, "rustc --print host-tuple").read()?;
    let packages = &PACKAGES.map(|name| format!("--package={name}"));
    sanitized(cmd!(shell, "cargo build {packages...}"), &host).run()?;
    let (built, prefix) = (target().join("sanitize").join(&host).join("debug"), target().join("sanitize/dist"));
    shell.remove_path(&prefix)?;
    dist::install_library(shell, &built, &prefix, false)?;
    run_clients(shell, &prefix)?;
    Ok(sanitized(cmd!(shell, "cargo test --tests --no-fail-fast {packages...}"), &host).run()?)
}

/// A shared library leaves the sanitizer's runtime to its program, which gets the C compiler's.
fn run_clients(shell: &Shell, prefix: &Path) -> Result<()> {
    let (folder, sources) = (shell.create_temp_dir()?, workspace().join("conformance/tests/programs"));
    let (_place, lib) = (shell.push_dir(folder.path()), prefix.join("lib"));
    for name in PROGRAMS.split(' ') {
        let source = sources.join(format!("{name}.c"));
        cmd!(shell, "cc -fsanitize=address {source} -I{prefix}/include -L{lib} -lhdf5 -o {name}").quiet().run()?;
        cmd!(shell, "./{name}").env("LD_LIBRARY_PATH", &lib).ignore_stdout().run()?;
    }
    let runtime = cmd!(shell, "cc -print-file-name=libasan.so").read()?;
    let preload = format!("{runtime}:{0}/libhdf5.so.320:{0}/libhdf5_hl.so.320", lib.display());
    let python = Peer::Serial.prefix().join("bin/python");
    // The last two need a user who is not root, and a Python that starts quickly.
    let tests = "not ros3 and not TestMPI and not test_append_permissions and not test_multiprocess";
    let suite =
        cmd!(shell, "{python} {sources}/suite.py -s --pyargs h5py -m 'not nonetwork and not network' -k {tests}");
    Ok(suite.env("LD_PRELOAD", preload).run()?)
}
