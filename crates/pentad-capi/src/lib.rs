//! The libhdf5 C interface on the Pentad engine.
//!
//! A function here checks its arguments, calls the engine and maps errors. Logic that another face
//! could need belongs in the engine. `cargo xtask dist` makes the headers and the table of support
//! from this source.
//!
//! # Adding a function
//!
//! ```ignore
//! use crate::prelude::*;
//!
//! /// Gives the name of an attribute.
//! #[api(H5E_ATTR, H5E_CANTGET, "unable to get attribute name")]
//! pub fn H5Aget_name(attribute: hid_t, size: usize, name: Out<c_char>) -> Result<isize> {
//!     Ok(name.text(size, id::get::<OpenAttribute>(attribute)?.name()))
//! }
//! ```
//!
//! The function stays an ordinary Rust function that other modules may call. Beside it `#[api]` puts
//! the C symbol, which starts the library, clears the thread's error stack, catches panics, and on an
//! error fills the stack, prints it if the program wants that, and returns the failure value.
//!
//! | `Result<T>` | In C | On failure |
//! |---|---|---|
//! | `()`, `bool` | `herr_t`, `htri_t` | -1 |
//! | `hid_t`, `c_int`, `isize`, `hssize_t`, a C enumeration | the same | -1 |
//! | `hsize_t`, `usize`, `c_uint`, a pointer | the same | 0 |
//! | `haddr_t` | the same | `HADDR_UNDEF` |
//!
//! Parameters are integers, the types in [`abi`], raw pointers, or the checked pointers [`ffi::Text`]
//! (`const char *`), [`ffi::In`] (`const T *`) and [`ffi::Out`] (`T *`). Their names go in the header.
//!
//! | Option of `#[api]` | Meaning |
//! |---|---|
//! | `MAJOR, MINOR, "text"` | An outer frame over every error but those of major code `H5E_ARGS` |
//! | `always` | The outer frame covers those too |
//! | `keeps_errors` | The call does not clear the error stack |
//! | `async = NAME` | Also exports the `_async` form, which completes at once |
//! | `hint`, `unsupported` | What the table of support says of the function |
//!
//! # Errors
//!
//! h5py chooses its exception by the codes of the outermost frame, and `errno = N` in the innermost
//! text chooses among its `OSError`s. `?` converts the errors of the engine and the crates below it.
//!
//! # Ids
//!
//! A type that implements [`id::Handle`] gets ids from [`id::create`]. [`id::get`] lends the value to
//! any number of threads. [`id::get_mut`] waits until nobody else has it, so take it last, with no
//! other loan of a possibly equal id, and never hold it over a call into the program. The ids that
//! programs name, such as `H5T_NATIVE_INT`, are declared with [`id::predefined!`] and defined from
//! `library::start`.

mod abi;
mod attribute;
mod connector;
mod dataset;
mod dataspace;
mod datatype;
mod driver;
mod error;
mod event_set;
mod fast_forward;
mod ffi;
mod file;
mod filter;
mod group;
mod high_level;
mod id;
mod library;
mod link;
mod listing;
mod location;
#[cfg(feature = "mpi")]
mod mpi;
mod object;
mod plist;
mod reference;
mod refused;

/// What nearly every module needs.
mod prelude {
    pub use pentad_capi_macros::api;

    pub use crate::abi::*;
    pub use crate::error::codes::*;
    pub(crate) use crate::error::{Error, Result, ensure};
    pub use crate::ffi::{In, Out, Text};
    pub(crate) use crate::id;
}
