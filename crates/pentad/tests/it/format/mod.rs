//! The corners of the format, with the two libraries taking turns.

mod bounds;
mod pitfalls;

use pentad::{File, FileBuilder, Release};

use crate::Scratch;

fn options(low: Release) -> FileBuilder {
    File::with_options().libver_bounds(low, Release::LATEST).sync(false)
}

impl Scratch {
    /// A file that h5py makes with `script`. `options` are further arguments of `h5py.File`.
    #[track_caller]
    fn by_h5py(options: &str, script: &str) -> Self {
        let scratch = Self::new();
        let frame = format!("with h5py.File(args[0], 'w', {options}) as f: exec(textwrap.dedent(args[1]))");
        pentad_testkit::h5py(&frame, &[&scratch.path, &script]);
        scratch
    }

    fn modify(&self) -> File {
        options(Release::Earliest).open_rw(&self.path).unwrap()
    }

    /// Has h5py run `script` on a file that is sound before and after.
    #[track_caller]
    fn their_turn(&self, script: &str) {
        drop(self.open());
        self.h5py(script);
        drop(self.open());
    }

    fn has(&self, signature: &[u8]) -> bool {
        std::fs::read(&self.path).unwrap().windows(signature.len()).any(|found| found == signature)
    }

    /// Lets `change` rewrite the file from the first `needle` on.
    fn patch(&self, needle: &[u8], change: impl FnOnce(&mut [u8])) {
        let mut bytes = std::fs::read(&self.path).unwrap();
        let at = bytes.windows(needle.len()).position(|found| found == needle).unwrap();
        change(&mut bytes[at..]);
        std::fs::write(&self.path, bytes).unwrap();
    }
}
