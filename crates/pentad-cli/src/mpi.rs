//! Running as the ranks of an MPI job.

use std::env;
use std::path::Path;

use anyhow::{Context, Result};
use pentad_mpi::mpi::environment::Universe;
use pentad_mpi::{Mpi, mpi};

/// All ranks of the job. Dropping it ends MPI.
pub struct World {
    pub ranks: Mpi,
    pub universe: Universe,
}

impl World {
    pub fn start() -> Result<Self> {
        // Our workers never call MPI.
        let (universe, _) =
            mpi::initialize_with_threading(mpi::Threading::Funneled).context("MPI is running already")?;
        Ok(Self { ranks: Mpi::new(&universe.world())?, universe })
    }

    /// The world, if a launcher has started us. Under the name `h5diff` the command is always serial.
    pub fn if_launched() -> Result<Option<Self>> {
        let is_launched = ["PMI_RANK", "PMIX_RANK", "PALS_RANKID"].iter().any(|name| env::var_os(name).is_some());
        let is_serial = env::args_os().next().is_some_and(|program| Path::new(&program).ends_with("h5diff"));
        (is_launched && !is_serial).then(Self::start).transpose()
    }
}
