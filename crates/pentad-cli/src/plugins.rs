//! Filter plugins. They are written against libhdf5, so Pentad's is loaded to host them when one is first needed.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStringExt;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use pentad_filters::foreign::{self, Function};
use pentad_filters::{Buffer, ChunkShape, Failure, Filter, Output, Parameters, Step};
use pentad_format::{Bounds, Encoder, Widths};

use crate::{console, library};

/// The most parameters that a file can hold for a filter.
const MAX_PARAMETERS: usize = u16::MAX as usize;

type Find = unsafe extern "C" fn(u16, *mut Option<Function>, *mut c_char, usize) -> c_int;
type Fit = unsafe extern "C" fn(u16, *const u8, usize, *const u64, usize, *const u8, *mut u32, *mut usize) -> c_int;

/// The functions of the library's `filter/bridge.rs`.
struct Host {
    find: Find,
    fit: Fit,
}

static HOST: LazyLock<Option<Host>> = LazyLock::new(|| {
    let path = library::path(&library::folder().ok()?, library::CORE);
    let host = load(&CString::new(path.clone().into_os_string().into_vec()).ok()?);
    if host.is_none() && std::env::var_os("HDF5_PLUGIN_PATH").is_some() {
        console::complain(format_args!("plugins need Pentad's library, and {path:?} is missing or is another"));
    }
    host
});

fn load(path: &CStr) -> Option<Host> {
    // SAFETY: only Pentad's library has these two functions, and they have these types.
    unsafe {
        let library =
            Some(libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL)).filter(|it| !it.is_null())?;
        let functions = [c"pentad_plugin_find", c"pentad_plugin_fit"].map(|name| libc::dlsym(library, name.as_ptr()));
        let [find, fit] = Some(functions).filter(|all| all.iter().all(|function| !function.is_null()))?;
        Some(Host {
            find: std::mem::transmute::<*mut c_void, Find>(find),
            fit: std::mem::transmute::<*mut c_void, Fit>(fit),
        })
    }
}

/// Has filters that are not built in looked for in `HDF5_PLUGIN_PATH`.
pub fn enable() {
    pentad_filters::on_missing(|id| {
        let (host, mut function, mut name) = (HOST.as_ref()?, None, [0_u8; 256]);
        // SAFETY: the pointers are to a function's place and to a buffer of that size.
        unsafe { (host.find)(id, &mut function, name.as_mut_ptr().cast(), name.len()) };
        let name = CStr::from_bytes_until_nul(&name).ok()?.to_string_lossy().into_owned();
        Some(Arc::new(Plugin { id, name, function: function?, host }))
    });
}

struct Plugin {
    id: u16,
    name: String,
    function: Function,
    host: &'static Host,
}

/// Plugins are written for a library that runs one at a time, and the tools work on several threads.
static TURN: Mutex<()> = Mutex::new(());

impl Filter for Plugin {
    fn id(&self) -> u16 {
        self.id
    }

    fn name(&self) -> &str {
        &self.name
    }

    /// The plugin's `can_apply` is asked here too, where the parameters are known.
    fn set_local(&self, parameters: &mut Parameters, chunk: &ChunkShape) -> Result<(), Failure> {
        let (ChunkShape { datatype, dims, fill }, mut message) = (*chunk, Vec::new());
        datatype.encode(datatype.version(Bounds::default())?, &mut Encoder::new(&mut message, Widths::default()));
        let (fill, mut counts) = (fill.map_or(std::ptr::null(), <[u8]>::as_ptr), [parameters.len(), MAX_PARAMETERS]);
        parameters.resize(MAX_PARAMETERS, 0);
        let (_turn, values) = (TURN.lock(), parameters.as_mut_ptr());
        // SAFETY: each pointer is to as many values as its count says, and `fill` is null or one element.
        let suits = unsafe {
            (self.host.fit)(
                self.id,
                message.as_ptr(),
                message.len(),
                dims.as_ptr(),
                dims.len(),
                fill,
                values,
                counts.as_mut_ptr(),
            )
        };
        *parameters = Parameters::from_slice(&parameters[..counts[0]]);
        if suits > 0 {
            Ok(())
        } else {
            Err("its plugin refuses the dataset's type, its chunks or the parameters".into())
        }
    }

    fn encode(&self, step: &Step, input: &[u8], output: &mut Buffer) -> Result<Output, Failure> {
        let _turn = TURN.lock();
        foreign::encode(self.function, step, input, output)
    }

    fn decode(&self, step: &Step, input: &[u8], output: &mut [u8]) -> Result<Output, Failure> {
        let _turn = TURN.lock();
        foreign::decode(self.function, step, input, output)
    }

    fn is_thread_safe(&self) -> bool {
        false
    }
}
