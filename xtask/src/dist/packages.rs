//! The dist as a tarball and as a Python wheel, in `target/packages`.

use std::env::consts::ARCH;
use std::path::Path;

use anyhow::Result;
use pentad_testkit::{dist, packages};
use xshell::{Shell, cmd};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

pub fn build(shell: &Shell) -> Result<()> {
    shell.remove_path(packages())?;
    let folder = shell.create_dir(packages())?;
    tarball(shell, &folder)?;
    wheel(shell, &folder)
}

fn tarball(shell: &Shell, folder: &Path) -> Result<()> {
    let (name, dist) = (format!("pentad-{VERSION}-linux-{ARCH}"), dist());
    let (archive, rename) = (folder.join(format!("{name}.tar.gz")), format!("--transform=s,^\\.,{name},S"));
    let create = ["--create", "--use-compress-program=gzip --fast", "--owner=0", "--group=0", "--file"];
    let licences = LICENCES.map(|name| format!("./{name}"));
    Ok(cmd!(shell, "tar {create...} {archive} {rename} {licences...} --directory {dist} .").quiet().run()?)
}

fn wheel(shell: &Shell, folder: &Path) -> Result<()> {
    let stage = shell.create_temp_dir()?;
    let (package, info) = (stage.path().join("pentad"), stage.path().join(format!("pentad-{VERSION}.dist-info")));
    // A wheel holds no links, so each library is stored once, under the name that `pentad run` prefers.
    for name in ["bin/pentad", "lib/libhdf5.so.320.pentad", "lib/libhdf5_hl.so.320.pentad"] {
        let to = package.join(name);
        shell.copy_file(dist().join(name), shell.create_dir(to.parent().expect("a folder"))?)?;
    }
    for source in shell.read_dir("python/pentad")?.iter().filter(|path| path.is_file()) {
        shell.copy_file(source, &package)?;
    }
    let licences = shell.create_dir(info.join("licenses"))?;
    LICENCES.iter().try_for_each(|name| shell.copy_file(name, &licences))?;
    shell.write_file(info.join("METADATA"), include_str!("templates/METADATA").replace("@VERSION@", VERSION))?;
    let tags = format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: py3-none-linux_{ARCH}\n");
    shell.write_file(info.join("WHEEL"), tags)?;
    shell.write_file(info.join("entry_points.txt"), "[console_scripts]\npentad = pentad.__main__:main\n")?;
    let (python, stage) = (pentad_testkit::python_tools().get_program().to_owned(), stage.path());
    Ok(cmd!(shell, "{python} -m wheel pack {stage} --dest-dir {folder}").quiet().ignore_stdout().run()?)
}
