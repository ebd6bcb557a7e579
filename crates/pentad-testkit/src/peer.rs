//! conda-forge's builds of libhdf5 and of other tools. Only the conformance run and benchmarks use these.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use crate::{install_once, output};

/// An installation from conda-forge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    /// libhdf5 2.2.0 with its tools, h5py, netCDF4, PyTables, h5netcdf, xarray and filter plugins.
    Serial,
    /// libhdf5 1.8, the oldest reader that default files must suit.
    Old,
    /// tensorstore, and the libhdf5 1.14 and CMake that the other rivals in the benchmark build with.
    Rivals,
    /// versioned-hdf5 and its h5py, which only PyPI has.
    VersionedHdf5,
    /// CMake and a Fortran compiler, to build clients with.
    Builders,
    /// MPICH, with parallel libhdf5 2.2.0 and its tools.
    Mpich,
    /// Open MPI.
    OpenMpi,
    /// What it takes to build and test h5py for MPICH. It has no libhdf5.
    ParallelPython,
    /// libclang, with which the bindings to MPI are made.
    Clang,
    /// cargo-deny.
    Deny,
    /// nginx, and SeaweedFS as an S3 server.
    Servers,
    /// A Rust compiler with the standard libraries of macOS, Windows and wasm.
    Cross,
}

impl Peer {
    fn recipe(self) -> (&'static str, &'static str) {
        match self {
            Self::Serial => (
                "serial",
                "python=3.11 hdf5=2.2.0=nompi* h5py=3.16 netcdf4 libnetcdf pytables hdf5plugin h5netcdf xarray pandas pytest",
            ),
            Self::Rivals => ("rivals", "hdf5=1.14.6=nompi* cmake python=3.11 tensorstore"),
            Self::VersionedHdf5 => ("versioned-hdf5", "python=3.11 pip"),
            Self::Servers => ("servers", "nginx seaweedfs openssl"),
            Self::Builders => ("builders", "cmake make gfortran"),
            Self::Mpich => ("mpi", "hdf5=2.2.0=mpi_mpich*"),
            Self::OpenMpi => ("openmpi", "openmpi"),
            Self::ParallelPython => {
                ("mpi-python", "python=3.11 mpich=5 mpi4py numpy cython pkgconfig pip setuptools pytest pytest-mpi")
            }
            Self::Clang => ("clang", "libclang"),
            Self::Old => ("old", "hdf5=1.8.20"),
            Self::Cross => (
                "cross",
                "rust=1.96 rust-std-aarch64-apple-darwin rust-std-x86_64-pc-windows-msvc rust-std-wasm32-unknown-unknown",
            ),
            Self::Deny => ("deny", "cargo-deny"),
        }
    }

    /// The folder of hdf5plugin's filters.
    pub fn plugins(self) -> PathBuf {
        self.prefix().join("lib/python3.11/site-packages/hdf5plugin/plugins")
    }

    /// The folder that holds `bin`, `lib` and `include`. `micromamba` fills it on first use.
    pub fn prefix(self) -> PathBuf {
        let (name, specs) = self.recipe();
        let home_cache = || env::home_dir().expect("a home folder").join(".cache");
        let prefix =
            env::var_os("XDG_CACHE_HOME").map_or_else(home_cache, PathBuf::from).join("pentad-peer").join(name);
        let wheel = (self == Self::VersionedHdf5).then_some("versioned-hdf5==2.6.0");
        install_once(&prefix, &[specs, wheel.unwrap_or_default()].concat(), || {
            let verb = if prefix.join("conda-meta").exists() { "install" } else { "create" };
            let options = [verb, "--quiet", "--yes", "--channel", "conda-forge", "--prefix"];
            output(Command::new("micromamba").args(options).arg(&prefix).args(specs.split(' ')));
            if let Some(wheel) = wheel {
                output(Command::new(prefix.join("bin/python")).args(["-m", "pip", "install", "--quiet", wheel]));
            }
        });
        prefix
    }

    /// One of the installation's programs, such as `h5dump` or `python`.
    pub fn command(self, program: &str) -> Command {
        Command::new(self.prefix().join("bin").join(program))
    }
}
