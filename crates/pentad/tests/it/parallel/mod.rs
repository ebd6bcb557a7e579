//! One file that ranks share. Here they are threads; the conformance run has the same scenarios on MPI.

mod scenarios;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use pentad::File;
use pentad::driver::{Disk, Driver, Mode};
use pentad::parallel::{Communicator, Threads};
use pentad_testkit::h5py;

use self::scenarios::{Job, check_generations, write_generations};

fn run(size: usize, scenarios: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    Threads::run(size, |ranks| {
        let job = Job::new(ranks, folder.path());
        scenarios.iter().for_each(|scenario| job.run(scenario));
    });
    folder
}

#[test]
fn many_objects_are_read_back_by_ranks_and_by_libhdf5() {
    let script = "
        with h5py.File(args[0] + '/compact.h5') as file:
            for tag, name in enumerate(['collective', 'independent', 'whole']):
                assert (file[name][...].ravel() == tag * 10_000 + np.arange(1024)).all()
        with h5py.File(args[0] + '/tree.h5', 'r+') as file:
            assert (file['group 0/child/child/data 101'][...].ravel() == 1_010_000 + np.arange(1024)).all()
            file['added'] = 1
    ";
    h5py(script, &[&run(3, &["write", "read"]).path()]);
}

#[test]
fn random_decompositions_equal_a_serial_write() {
    [1, 2, 5].into_iter().for_each(|size| drop(run(size, &["random=4"])));
}

#[test]
fn a_failure_on_one_rank_reaches_all() {
    [2, 3].into_iter().for_each(|size| drop(run(size, &["faults"])));
}

#[test]
fn ranks_see_each_other_and_send_little() {
    run(4, &["sharing", "large=3000000", "traffic"]);
}

/// Ranks whose file takes only so many more changes, as if the job were killed then.
#[derive(Debug)]
struct Doomed<T>(T, Arc<AtomicI64>);

impl Communicator for Doomed<Arc<dyn Communicator>> {
    fn rank(&self) -> usize {
        self.0.rank()
    }

    fn size(&self) -> usize {
        self.0.size()
    }

    fn duplicate(&self) -> io::Result<Arc<dyn Communicator>> {
        Ok(Arc::new(Self(self.0.duplicate()?, self.1.clone())))
    }

    fn max(&self, values: &mut [u64]) -> io::Result<()> {
        self.0.max(values)
    }

    fn broadcast(&self, root: usize, bytes: &mut Vec<u8>) -> io::Result<()> {
        self.0.broadcast(root, bytes)
    }

    fn gather(&self, bytes: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        self.0.gather(bytes)
    }

    fn exchange(&self, outgoing: &[Vec<u8>], incoming: &mut [Vec<u8>]) -> io::Result<()> {
        self.0.exchange(outgoing, incoming)
    }

    fn open(&self, name: &Path, mode: Mode) -> io::Result<Box<dyn Driver>> {
        Ok(Box::new(Doomed(Disk::open(name, mode)?, self.1.clone())))
    }
}

impl Doomed<Disk> {
    fn spend(&self) -> io::Result<&Disk> {
        if self.1.fetch_sub(1, Relaxed) > 0 { Ok(&self.0) } else { Err(io::Error::other("killed")) }
    }
}

impl Driver for Doomed<Disk> {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.read(offset, buffer)
    }

    fn write(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.spend()?.write(offset, data)
    }

    fn len(&self) -> io::Result<u64> {
        self.0.len()
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.spend()?.set_len(len)
    }
}

#[test]
fn a_job_that_is_cut_short_at_any_write_leaves_one_flush() {
    let (folder, mut latest) = (tempfile::tempdir().unwrap(), 0);
    let path = folder.path().join("generations.h5");
    for changes in 4.. {
        let left = Arc::new(AtomicI64::new(changes));
        let outcomes = Threads::run(2, |ranks| {
            write_generations(&Job::new(Doomed(ranks.duplicate().unwrap(), left.clone()), folder.path()), 4).is_ok()
        });
        assert_eq!(outcomes[0], outcomes[1]);
        let generation = check_generations(&File::open(&path).unwrap()).unwrap();
        assert!(generation >= latest);
        latest = generation;

        Threads::run(2, |ranks| {
            let options = File::with_options().sync(false).communicator(ranks);
            assert_eq!(check_generations(&options.open(&path).unwrap()).unwrap(), generation);
            let added = options.open_rw(&path).unwrap().new_dataset::<u8>().shape(200_000).create("added").unwrap();
            assert!(added.read_raw::<u8>().unwrap() == [0; 200_000], "new space holds nothing of the killed job");
        });
        if outcomes[0] {
            return assert_eq!(generation, 4);
        }
    }
}
