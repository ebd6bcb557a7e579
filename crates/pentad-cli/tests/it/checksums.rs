//! Stored checksums in `repack`, `copy` and `check`.

use crate::Folder;

#[test]
fn checksums_are_added_kept_verified_and_dropped() {
    let folder = Folder::with("f['x'] = np.arange(50_000); f.create_dataset('z', data=np.arange(9000), compression=1)");
    let verdict = |name: &str| folder.text(&format!("check {name}"));
    assert!(!verdict("a.h5").contains("checksums"));
    folder.text("repack --checksums a.h5 b.h5");
    folder.text("repack -l x:CHUNK=700 b.h5 c.h5");
    folder.text("copy -i b.h5 -o d.h5 -s / -d /copy");
    for name in ["b.h5", "c.h5", "d.h5"] {
        assert!(verdict(name).ends_with("leaked; 2 datasets match their checksums\n"), "{}", verdict(name));
    }
    folder.text("diff a.h5 c.h5");
    folder.text("repack --no-checksums c.h5 e.h5");
    assert!(!verdict("e.h5").contains("checksums"));

    pentad_testkit::h5py("h5py.File(args[0], 'r+')['x'][0] = 1", &[&folder.0.path().join("c.h5")]);
    assert!(verdict("c.h5").starts_with("note: \"/x\": its data is unverified: a library that does not keep"));
    folder.text("repack c.h5 f.h5");
    assert!(verdict("f.h5").contains("2 datasets match"));

    let path = folder.0.path().join("b.h5");
    let mut bytes = std::fs::read(&path).unwrap();
    let at = bytes.windows(8).position(|it| it == 20_000_u64.to_le_bytes()).unwrap();
    bytes[at] ^= 1;
    std::fs::write(path, bytes).unwrap();
    let (fault, checked) =
        ("\"/x\": damaged data in elements [16384] to [24575]", folder.command("check b.h5").output().unwrap());
    assert!(checked.status.code() == Some(1) && checked.stdout.starts_with(fault.as_bytes()), "{checked:?}");
    assert!(folder.complaint("repack b.h5 g.h5", 1).contains(fault));
}
