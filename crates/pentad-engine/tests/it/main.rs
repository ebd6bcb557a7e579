//! The engine against libhdf5, through h5py.

mod check;
mod datasets;
mod objects;
mod space;
