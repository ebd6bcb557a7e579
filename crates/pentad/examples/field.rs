//! MPI ranks each write a column of one compressed dataset.

use pentad::parallel::{Communicator, Mpi, mpi};
use pentad::{File, s};

fn main() -> pentad::Result<()> {
    let universe = mpi::initialize().unwrap();
    let ranks = Mpi::new(&universe.world())?;
    let (rank, size) = (ranks.rank(), ranks.size());
    let file = File::with_options().communicator(ranks).create("field.h5")?;
    let field = file.new_dataset::<f32>().shape((1000, size)).deflate(4).create("field")?;
    field.collective().write_slice_raw(&[rank as f32; 1000], s![.., rank])?;
    file.close()
}
