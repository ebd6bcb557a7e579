//! The drivers on the corpus, on servers, and under the tools that measure them.

mod kills;
mod remote;
pub mod servers;
mod tools;

use std::fs;
use std::path::Path;

use pentad::driver::DriverSpec;
use pentad::{File, Result};
use pentad_testkit::{Peer, corpus, output};

use crate::support::our_tool;

/// The corpus's files in several members or in pages, with their drivers.
const FILES: [(&str, &str); 12] = [
    ("hdf5-h5dump/tfamily%05d.h5", "family"),
    ("hdf5-lib/family_v16-%06d.h5", "family"),
    ("hdf5-misc/family_file%05d.h5", "family"),
    ("hdf5-h5dump/tmulti", "multi"),
    ("hdf5-lib/multi_file_v16", "multi"),
    ("hdf5-h5dump/tsplit_file", "split"),
    ("hdf5-h5format-convert/h5fc_ext1_f.h5", "direct"),
    ("hdf5-h5format-convert/old_h5fc_ext1_f.h5", "core"),
    ("hdf5-h5repack/h5repack_paged_nopersist.h5", "stdio"),
    ("hdf5-h5repack/h5repack_paged_persist.h5", "direct"),
    ("hdf5-lib/paged_persist.h5", "sec2"),
    ("morphio/merged.h5", "sec2"),
];

/// Opens a file through libhdf5's driver, prints a digest of all that it holds, and then adds a dataset.
const THEIRS: &str = "
import ctypes, sys, zlib, h5py, numpy as np
name, driver, added = sys.argv[1:]
access, library = h5py.h5p.create(h5py.h5p.FILE_ACCESS), ctypes.CDLL(h5py.h5p.__file__)
arguments = {'family': [0, 0], 'multi': [0] * 4 + [1], 'split': [b'-m.h5', 0, b'-r.h5', 0], 'core': [4096, 1], 'direct': [4096, 4096, 1 << 20]}
arguments = [ctypes.c_int64(each) if isinstance(each, int) else each for each in [access.id] + arguments.get(driver, [])]
assert getattr(library, 'H5Pset_fapl_' + driver)(*arguments) == 0
if 'v16' in name and driver == 'multi':
    access.set_fapl_split(meta_ext=b'-s.h5', raw_ext=b'-r.h5')
with h5py.File(h5py.h5f.open(name.encode(), h5py.h5f.ACC_RDWR, access)) as file:
    def show(path, item):
        if isinstance(item, h5py.Dataset) and item.dtype.kind in 'iuf':
            print(f'/{path}', zlib.crc32(np.asarray(item[()], 'f8').tobytes()))
    file.visititems(show)
    file[added] = np.arange(3000)";

fn digests(file: &File) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    file.visit(|member| {
        let numbers = member.open()?.into_dataset().and_then(|data| Ok((data.name(), data.lossy().read_raw::<f64>()?)));
        let digest = |(name, numbers): (String, Vec<f64>)| {
            format!("{name} {}", crc32fast::hash(&Vec::from_iter(numbers.into_iter().flat_map(f64::to_ne_bytes))))
        };
        lines.extend(numbers.ok().map(digest));
        Ok(())
    })?;
    lines.sort();
    Ok(lines)
}

#[test]
fn the_corpus_reads_right_and_both_libraries_change_it() -> Result<()> {
    for (name, driver) in FILES {
        let (source, folder) = (corpus().join(name), tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?);
        let own = source.file_name().unwrap().to_str().unwrap();
        for member in source.parent().unwrap().read_dir()?.map(|entry| entry.unwrap().file_name()) {
            if member.to_str().unwrap().starts_with(own.split('%').next().unwrap()) {
                fs::write(folder.path().join(&member), fs::read(source.with_file_name(&member))?)?;
            }
        }
        let path = folder.path().join(own);
        let options = File::with_options().driver(DriverSpec::named(driver).unwrap()).page_buffer(64 << 10);
        let take_turn = |path: &Path, added| {
            let file = options.open(path).unwrap();
            let (report, ours) = (file.check().unwrap(), digests(&file).unwrap());
            drop(file);
            let theirs = output(Peer::Serial.command("python").args(["-c", THEIRS]).arg(path).args([driver, added]));
            let mut theirs = Vec::from_iter(theirs.lines());
            theirs.sort_unstable();
            assert!(report.is_sound() && ours == theirs, "{name}: {report}\n{ours:?}\n{theirs:?}");
        };
        // With no driver named, the command finds it.
        output(our_tool("pentad").arg("dump").arg(&source));
        take_turn(&path, "first");
        options.open_rw(&path)?.new_dataset_builder().with_data(&[1.5; 5000]).chunk(100).create("ours")?;
        take_turn(&path, "second");
        assert!(options.open(&path)?.dataset("second")?.read_raw::<i64>()?.into_iter().eq(0..3000));
    }
    Ok(())
}
