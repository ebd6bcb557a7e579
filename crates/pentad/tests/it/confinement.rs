//! A file from a stranger reaches no file outside its own folder. h5py makes each, so that this process gave no name.

use std::fs;
use std::path::PathBuf;

use pentad::tiers::Container;
use pentad::{File, Result};

use crate::assert_fails;

const ESCAPES: [&str; 6] = ["up", "absolute", "alias", "through", "detour", "sibling"];

/// `home/stranger.h5` has a link, a virtual dataset and external storage for each way out of `home`.
const SETUP: &str = "
    import os; os.chdir(args[0])
    for folder in 'home', 'home/below', 'away', 'home2': os.mkdir(folder)
    for stem in 'away/x', 'home2/x', 'home/below/x':
        with h5py.File(stem + '.h5', 'w') as f: f['d'] = np.int32([7])
        np.int32([7]).tofile(stem + '.raw')
    os.symlink('../away', 'home/door')
    for ending in '.h5', '.raw':
        os.symlink('../away/x' + ending, 'home/alias' + ending)
        os.symlink('../away/absent' + ending, 'home/dangling' + ending)
        os.mkfifo('home/pipe' + ending)
    stems = dict(up='../away/x', absolute=args[0] + '/away/x', alias='alias', through='door/x', sibling='../home2/x',
                 detour='below/../door/../away/x', inside='below/../below/x', dangling='dangling', pipe='pipe')
    with h5py.File('home/stranger.h5', 'w') as f:
        for name, stem in stems.items():
            f['link/' + name] = h5py.ExternalLink(stem + '.h5', 'd')
            layout = h5py.VirtualLayout(1, 'i4')
            layout[:] = h5py.VirtualSource(stem + '.h5', 'd', 1)
            f.create_virtual_dataset('virtual/' + name, layout)
            f.create_dataset('raw/' + name, 1, 'i4', external=stem + '.raw')
        f.create_dataset('manifest', 1, 'i4', external='Cargo.toml')";

struct Site(tempfile::TempDir);

impl Site {
    fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        pentad_testkit::h5py(SETUP, &[&site.0.path()]);
        site
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn outside(&self) -> Vec<Vec<u8>> {
        let files = ["away", "home2"].into_iter().flat_map(|folder| self.path(folder).read_dir().unwrap());
        files.map(|entry| fs::read(entry.unwrap().path()).unwrap()).collect()
    }
}

#[track_caller]
fn assert_confined(file: &File) -> Result<()> {
    for name in ESCAPES {
        for (kind, setting) in [("link", "EXT"), ("virtual", "VDS"), ("raw", "EXTFILE")] {
            let dataset = file.dataset(format!("{kind}/{name}"))?;
            assert_fails(dataset.write_raw(&[1]), &format!("HDF5_{setting}_PREFIX"));
            match kind {
                "raw" => assert_fails(dataset.read_raw::<i32>(), "outside its own folder"),
                _ => assert_eq!(dataset.read_raw::<i32>()?, [7]),
            }
        }
        let linked = file.dataset(format!("link/{name}"))?;
        assert_fails(linked.set_attr("mark", &1), "outside its own folder");
        assert_fails(linked.file()?.unlink("d"), "outside its own folder");
        assert_fails(linked.file()?.name_version("mine"), "outside its own folder");
    }
    Ok(())
}

#[test]
fn no_name_leads_out_of_the_folder() -> Result<()> {
    let site = Site::new();
    let (file, before) = (File::open_rw(site.path("home/stranger.h5"))?, site.outside());
    assert_confined(&file)?;
    assert_fails(file.dataset("raw/dangling")?.write_raw(&[1]), "outside its own folder");
    for kind in ["link", "virtual", "raw"] {
        let inside = file.dataset(format!("{kind}/inside"))?;
        inside.write_raw(&[8])?;
        assert_eq!(inside.read_raw::<i32>()?, [8]);
        assert_fails(file.dataset(format!("{kind}/pipe")).and_then(|it| it.read_raw::<i32>()), "not a plain file");
    }

    let copy = File::create(site.path("home/copy.h5"))?;
    for kind in ["link", "virtual", "raw"] {
        copy.copy(&file.group(kind)?, kind)?;
    }
    assert_confined(&copy)?;
    drop((file, copy));
    assert!(site.outside() == before);
    Ok(())
}

#[test]
fn a_link_does_not_write_to_a_file_that_the_program_has_open() -> Result<()> {
    let site = Site::new();
    let own = [File::open_rw(site.path("away/x.h5"))?, File::open_rw(site.path("home2/x.h5"))?];
    for open in [File::open, File::open_rw] {
        let file = open(site.path("home/stranger.h5"))?;
        assert_fails(file.dataset("link/up")?.write_raw(&[1]), "outside its own folder");
    }
    let file = File::open_rw(site.path("home/stranger.h5"))?;
    assert_confined(&file)?;
    let linked = file.dataset("link/up")?;
    own[0].dataset("d")?.write_raw(&[9])?;
    assert_eq!(linked.read_raw::<i32>()?, [9]);
    Ok(())
}

#[test]
fn an_image_has_no_folder() -> Result<()> {
    let site = Site::new();
    let image = fs::read(site.path("home/stranger.h5"))?;
    // Tests run in their crate's folder.
    assert_fails(File::from_image(image.clone())?.dataset("manifest")?.read_raw::<i32>(), "HDF5_EXTFILE_PREFIX");
    let named = File::with_options().image(image).open_rw(site.path("home/stranger.h5"))?;
    assert_fails(named.dataset("raw/inside")?.read_raw::<i32>(), "HDF5_EXTFILE_PREFIX");
    Ok(())
}

#[test]
fn a_member_that_the_superblock_names_is_no_symbolic_link() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [whole, member, victim] = ["a", "a-theirs.h5", "victim"].map(|name| folder.path().join(name));
    File::with_options()
        .split("-m.h5", "-theirs.h5")
        .create(&whole)?
        .new_dataset_builder()
        .with_data(&[1])
        .create("d")?;
    let open = || File::with_options().split("-m.h5", "-r.h5").open_rw(&whole);
    assert_eq!(open()?.dataset("d")?.read_raw::<i32>()?, [1]);

    fs::write(&victim, [5; 10_000])?;
    fs::remove_file(&member)?;
    std::os::unix::fs::symlink(&victim, &member)?;
    assert_fails(open(), "give that name to the driver");
    assert_eq!(fs::read(&victim)?, [5; 10_000]);
    Ok(())
}

#[test]
fn a_burst_buffer_follows_no_symbolic_link() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [file, buffer, away] = ["a.h5", "a.h5.buffer", "away"].map(|name| folder.path().join(name));
    let victims = ["append.lock", "log.0", "log.1"];
    fs::create_dir(&away)?;
    victims.iter().try_for_each(|name| fs::write(away.join(name), "kept"))?;
    File::create(&file)?.close()?;

    std::os::unix::fs::symlink(&away, &buffer)?;
    assert_fails(Container::open_rw(&file), "burst buffer");
    assert_fails(Container::create(&file), "burst buffer");
    fs::remove_file(&buffer)?;
    fs::create_dir(&buffer)?;
    victims.iter().try_for_each(|name| std::os::unix::fs::symlink(away.join(name), buffer.join(name)))?;
    assert_fails(Container::open_rw(&file), "not a plain file");
    assert!(victims.iter().all(|name| fs::read(away.join(name)).is_ok_and(|bytes| bytes == b"kept")));
    Ok(())
}
