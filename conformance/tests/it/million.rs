//! One more link or chunk among a million costs little I/O, under every kind of index.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use pentad::{Extent, Release, Result};
use pentad_array::{Memory, Selection};
use pentad_engine::{Access, DatasetAccess, File, Group, LinkSpec};
use pentad_format::Datatype;
use pentad_store::{Disk, Driver, Mode, Traits};
use pentad_testkit::{Peer, output};

const MILLION: usize = 1_000_000;

/// A file that adds up the bytes that are read and written.
struct Metered(Disk, Arc<AtomicU64>);

impl Driver for Metered {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.1.fetch_add(buffer.len() as u64, Relaxed);
        self.0.read(offset, buffer)
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.1.fetch_add(data.len() as u64, Relaxed);
        self.0.write(offset, data)
    }

    fn len(&self) -> io::Result<u64> {
        self.0.len()
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.0.set_len(len)
    }

    fn traits(&self) -> Traits {
        self.0.traits()
    }
}

/// Opens the file, makes one change and closes it, with less than a megabyte read and written in all.
fn change_cheaply(path: &Path, what: &str, change: impl FnOnce(&Group) -> Result<()>) -> Result<()> {
    let bytes = Arc::new(AtomicU64::new(0));
    let file =
        File::open_on(Box::new(Metered(Disk::open(path, Mode::ReadWrite)?, bytes.clone())), path, &Access::writable())?;
    change(&file.root()?)?;
    file.close()?;
    println!("{what}: {} bytes", bytes.load(Relaxed));
    assert!(bytes.load(Relaxed) < 1_000_000, "{what}");
    Ok(())
}

fn h5py(path: &Path, script: &str) {
    let script = format!("import sys, h5py, numpy as np\nwith h5py.File(sys.argv[1], 'r+') as f:\n {script}");
    output(Peer::Serial.command("python").args(["-c", &script]).arg(path));
}

fn add_a_link(path: &Path, what: &str) -> Result<()> {
    change_cheaply(path, what, |root| root.link_object(b"g/link 5 and a half", root, &LinkSpec::default()))?;
    h5py(path, "assert f['g/link 5 and a half'] == f['g/link 999999'] and len(f['g']) == 1_000_001; f['g/more'] = 1");
    Ok(())
}

#[test]
fn one_link_among_a_million() -> Result<()> {
    let path = tempfile::NamedTempFile::new()?.into_temp_path();
    for (low, track_order) in [(Release::Earliest, false), (Release::V1_8, false), (Release::LATEST, true)] {
        let file = pentad::File::with_options().libver_bounds(low, Release::LATEST).create(&path)?;
        let group = file.new_group().track_order(track_order).create("g")?;
        (0..MILLION).try_for_each(|number| group.link_hard("/", format!("link {number}")))?;
        drop((file, group));
        add_a_link(&path, &format!("a link under {low:?}"))?;
    }
    Ok(())
}

#[cfg(feature = "full")]
#[test]
fn one_link_among_a_million_of_libhdf5s() -> Result<()> {
    let path = tempfile::NamedTempFile::new()?.into_temp_path();
    for libver in ["earliest", "latest"] {
        let script = format!(
            "import sys, h5py\nwith h5py.File(sys.argv[1], 'w', libver='{libver}') as f:\n g = f.create_group('g').id\n \
             for n in range({MILLION}): g.links.create_hard(b'link %d' % n, f.id, b'/')"
        );
        output(Peer::Serial.command("python").args(["-c", &script]).arg(&path));
        add_a_link(&path, &format!("a link in libhdf5's {libver}"))?;
    }
    Ok(())
}

#[test]
fn one_chunk_among_a_million() -> Result<()> {
    let path = tempfile::NamedTempFile::new()?.into_temp_path();
    let (fixed, latest) = (Some(1001), Release::LATEST);
    for (index, low, max) in [
        ("version 1 B-tree", Release::V1_8, [None, None]),
        ("fixed array", latest, [fixed, fixed]),
        ("extensible array", latest, [None, fixed]),
        ("version 2 B-tree", latest, [None, None]),
    ] {
        let file = pentad::File::with_options().libver_bounds(low, latest).create(&path)?;
        let builder = file.new_dataset::<u8>().shape(max.map(|max| Extent { dim: 1000, max })).chunk((1, 1));
        builder.create("d")?.write_raw(&vec![1_u8; MILLION])?;
        file.close()?;
        change_cheaply(&path, &format!("a chunk in a {index}"), |root| {
            let dataset = root.open(b"d")?.into_dataset(&DatasetAccess::DEFAULT)?;
            dataset.resize(&[1001, 1000])?;
            dataset.write(&Selection::block(&[1000, 7], &[1, 1]), Memory::flat(&Datatype::U8, &[2]))
        })?;
        h5py(&path, "assert f['d'][999:, 6:8].tolist() == [[1, 1], [0, 2]]; f['d'][1000, 0] = 3");
    }
    Ok(())
}
