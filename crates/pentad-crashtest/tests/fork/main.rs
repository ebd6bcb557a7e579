//! A binary of its own, since forking beside other tests' threads could copy a lock that one of them holds.

use pentad::File;

#[test]
fn a_forked_child_reads_but_never_commits_or_unlocks() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("forked.h5");
    let file = File::create(&path).unwrap();
    let data = file.new_dataset_builder().with_data(&[1, 2, 3]).create("data").unwrap();
    file.flush().unwrap();
    data.write_raw(&[4, 5, 6]).unwrap();
    let before = std::fs::read(&path).unwrap();

    // SAFETY: this is the only test in the process, and the child leaves by `_exit`.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let is_refused = |outcome: pentad::Result<()>| outcome.is_err_and(|error| error.to_string().contains("forked"));
        let again = File::open(&path).and_then(|file| file.dataset("data")?.read_raw::<i32>());
        let is_right = again.is_ok_and(|values| values == [4, 5, 6]) && is_refused(data.write_raw(&[7, 8, 9]));
        drop(data);
        let is_right = is_right && is_refused(file.flush()) && file.close().is_ok();
        // SAFETY: ends the child without running the parent's exit handlers.
        unsafe { libc::_exit(i32::from(!is_right)) };
    }
    let mut status = 1;
    // SAFETY: `status` is valid for writing.
    unsafe { libc::waitpid(child, &mut status, 0) };
    assert_eq!(status, 0);
    assert_eq!(std::fs::read(&path).unwrap(), before);
    assert!(std::fs::File::open(&path).unwrap().try_lock_shared().is_err());

    drop((data, file));
    assert_eq!(File::open(&path).unwrap().dataset("data").unwrap().read_raw::<i32>().unwrap(), [4, 5, 6]);
}
