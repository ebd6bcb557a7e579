//! The engine against libhdf5, through h5py.

mod check;
mod objects;
mod space;
