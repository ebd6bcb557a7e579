//! Files in memory, and their images.

use std::fs;

use pentad::{File, Result};

use super::{Case, add, check, values};
use crate::{Scratch, assert_fails};

#[test]
fn without_a_backing_store_the_named_file_stays_as_it_is() -> Result<()> {
    let case = Case::new("sec2").filled();
    let (before, memory) = (fs::read(&case.path)?, File::with_options().core(false));
    let copy = memory.open_rw(&case.path)?;
    copy.dataset("data")?.write_raw(&values(1, 100_000))?;
    copy.flush()?;
    assert!(case.open().dataset("data")?.read_raw::<i32>()? == values(0, 100_000));
    add(&memory.create(&case.path)?, 0)?;
    copy.close()?;
    assert!(fs::read(&case.path)? == before);
    Ok(())
}

#[test]
fn images_pass_between_the_libraries() -> Result<()> {
    let (scratch, file) = (Scratch::new(), File::with_options().core(false).userblock(512).create("unused")?);
    add(&file, 0)?;
    fs::write(&scratch.path, file.to_image()?)?;
    let script = "
        with open(args[0], 'r+b') as image, h5py.File(h5py.h5f.open_file_image(image.read(), 1)) as file:
            file['turn0/many'].attrs['sum'] = file['log'][:].sum()
            file.flush()
            image.seek(0)
            image.write(file.id.get_file_image())";
    pentad_testkit::h5py(script, &[&scratch.path]);
    let file = File::from_image(fs::read(&scratch.path)?)?;
    assert_eq!(file.group("turn0/many")?.attr("sum")?.read_scalar::<i32>()?, values(0, 1500).iter().sum::<i32>());
    add(&file, 1)?;
    check(&File::from_image(file.to_image()?)?, 2)
}

#[test]
fn what_has_no_image_says_so() {
    assert_fails(File::from_image([]), "empty");
    assert_fails(File::from_image(&File::in_memory().unwrap().to_image().unwrap()[..100]), "truncated");
    assert_fails(Case::new("split").filled().open().to_image(), "several members");
}
