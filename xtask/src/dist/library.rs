//! The C libraries, and what build systems need to find them.

use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::c_api::{self, Interface};

pub fn install(shell: &Shell, built: &Path, dist: &Path, is_parallel: bool) -> Result<()> {
    let lib = shell.create_dir(dist.join("lib"))?;
    let core = lib.join("libhdf5.so.320.2.0");
    shell.copy_file(built.join("libhdf5.so"), &core)?;
    // The high-level functions live in the one library, so the second only leads to it.
    let (compiler, high_level) = (shell.var("CC").unwrap_or("cc".into()), lib.join("libhdf5_hl.so.320.2.0"));
    let linking = "-Wl,-soname,libhdf5_hl.so.320,-rpath,$ORIGIN,--no-as-needed";
    cmd!(shell, "{compiler} -shared {linking} -o {high_level} {core}").quiet().run()?;

    for (name, libs) in [("hdf5", "-lhdf5"), ("hdf5_hl", "-lhdf5_hl -lhdf5")] {
        symlink(format!("lib{name}.so.320.2.0"), lib.join(format!("lib{name}.so.320")))?;
        symlink(format!("lib{name}.so.320"), lib.join(format!("lib{name}.so")))?;
        // `pentad run` may have the loader search for it, under a name that no libhdf5 has.
        symlink(format!("lib{name}.so.320"), lib.join(format!("lib{name}.so.320.pentad")))?;
        let description = include_str!("templates/hdf5.pc").replace("@NAME@", name).replace("@LIBS@", libs);
        shell.write_file(lib.join(format!("pkgconfig/{name}.pc")), description)?;
    }
    let cmake = lib.join("cmake/hdf5");
    let config =
        include_str!("templates/hdf5-config.cmake").replace("@PARALLEL@", if is_parallel { "ON" } else { "OFF" });
    shell.write_file(cmake.join("hdf5-config.cmake"), config)?;
    shell.write_file(cmake.join("hdf5-config-version.cmake"), include_str!("templates/hdf5-config-version.cmake"))?;

    for (name, text) in c_api::headers(&Interface::scan(is_parallel)?) {
        shell.write_file(dist.join("include").join(name), text)?;
    }
    Ok(())
}

/// Rewrites the docs' table of what the library supports.
pub fn write_docs(shell: &Shell) -> Result<()> {
    Ok(shell.write_file("docs/c-api.md", c_api::support_table(&Interface::scan(true)?))?)
}
