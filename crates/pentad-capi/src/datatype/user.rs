//! Conversion functions that the program registers.

use std::cell::UnsafeCell;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use parking_lot::RwLock;
use pentad_array::{self as array, Conversion, Converter, Strides};
use pentad_format::Datatype;
use smallvec::SmallVec;

use super::{cloned, lend, stored_class};
use crate::error::stack;
use crate::ffi::callback;
use crate::prelude::*;

type Function =
    extern "C" fn(hid_t, hid_t, *mut H5T_cdata_t, usize, usize, usize, *mut c_void, *mut c_void, hid_t) -> herr_t;

type Pair = [Datatype; 2];

struct Registration {
    name: Vec<u8>,
    /// A hard function is for these very types, and a soft one for their classes.
    is_hard: bool,
    types: Pair,
    function: Function,
}

#[derive(Default)]
struct Registry {
    /// Oldest first.
    functions: Vec<Arc<Registration>>,
    /// The answer for each pair that has been asked about.
    paths: HashMap<Pair, Option<Arc<Path>>>,
}

static REGISTRY: LazyLock<RwLock<Registry>> = LazyLock::new(RwLock::default);

/// For each class, a bit for each class to which a function from it was ever registered.
static CLASSES: [AtomicU16; H5T_NCLASSES as usize] = [const { AtomicU16::new(0) }; _];

/// A function that has accepted a pair of types, with what it keeps for them.
pub(super) struct Path {
    types: Pair,
    registration: Arc<Registration>,
    data: UnsafeCell<H5T_cdata_t>,
}

// SAFETY: the data is the function's own, which must guard it if the program converts on several threads.
unsafe impl Send for Path {}
// SAFETY: as above.
unsafe impl Sync for Path {}

impl Path {
    /// Asks a function whether it converts `types`.
    fn offer(registration: &Arc<Registration>, types: &Pair) -> Result<Option<Arc<Self>>> {
        let (src, dst, mut data) = (lend(&types[0])?, lend(&types[1])?, H5T_cdata_t::zeroed());
        if (registration.function)(src.get(), dst.get(), &mut data, 0, 0, 0, null_mut(), null_mut(), H5P_DEFAULT) < 0 {
            stack::clear();
            return Ok(None);
        }
        data.command = H5T_CONV_CONV;
        Ok(Some(Arc::new(Self { types: types.clone(), registration: registration.clone(), data: data.into() })))
    }

    pub fn function(&self) -> Function {
        self.registration.function
    }

    pub fn data(&self) -> *mut H5T_cdata_t {
        self.data.get()
    }

    pub fn background(&self) -> H5T_bkg_t {
        // SAFETY: the function sets this when it accepts the types, and leaves it alone afterwards.
        unsafe { (*self.data()).need_bkg }
    }

    /// Converts `count` packed elements in place.
    pub fn run(&self, count: usize, buffer: *mut c_void, background: *mut c_void, list: hid_t) -> Result<()> {
        let (src, dst) = (lend(&self.types[0])?, lend(&self.types[1])?);
        if self.function()(src.get(), dst.get(), self.data(), count, 0, 0, buffer, background, list) < 0 {
            return Err(Error::new(&H5E_DATATYPE, &H5E_CANTCONVERT, "datatype conversion failed"));
        }
        Ok(())
    }
}

impl Drop for Path {
    fn drop(&mut self) {
        self.data.get_mut().command = H5T_CONV_FREE;
        self.function()(H5I_INVALID_HID, H5I_INVALID_HID, self.data(), 0, 0, 0, null_mut(), null_mut(), H5P_DEFAULT);
    }
}

impl Registration {
    fn covers(&self, types: &Pair) -> bool {
        self.types.iter().zip(types).all(|(own, given)| self.is_for(own, given))
    }

    fn is_for(&self, own: &Datatype, given: &Datatype) -> bool {
        if self.is_hard { own.is_equivalent(given) } else { stored_class(own) == stored_class(given) }
    }
}

/// The program's function for a pair of types, if it has one.
#[inline]
pub(super) fn find(src: &Datatype, dst: &Datatype) -> Result<Option<Arc<Path>>> {
    if CLASSES[stored_class(src) as usize].load(Ordering::Acquire) >> stored_class(dst) & 1 == 0 {
        return Ok(None);
    }
    let types = [src.clone(), dst.clone()];
    let mut candidates = {
        let registry = REGISTRY.read();
        if let Some(known) = registry.paths.get(&types) {
            return Ok(known.clone());
        }
        registry.functions.clone()
    };
    // Hard functions come first, the library's own among them, and then the newest.
    candidates.retain(|it| it.covers(&types) && (it.is_hard || !is_compiled(src, dst)));
    candidates.sort_by_key(|it| it.is_hard);
    let path = candidates.iter().rev().find_map(|it| Path::offer(it, &types).transpose()).transpose()?;
    let mut registry = REGISTRY.write();
    let path = registry.paths.entry(types).or_insert_with(|| path.clone()).clone();
    Ok(path)
}

/// Whether a cast in C does the conversion.
pub(super) fn is_compiled(src: &Datatype, dst: &Datatype) -> bool {
    let is_native = |datatype: &Datatype| {
        matches!(stored_class(datatype), H5T_INTEGER | H5T_FLOAT | H5T_COMPLEX)
            && array::native(datatype).is_ok_and(|native| native == *datatype)
    };
    is_native(src) && is_native(dst)
}

/// Changes the list of functions, and forgets the paths that `is_stale` names.
fn update(edit: impl FnOnce(&mut Vec<Arc<Registration>>), is_stale: impl Fn(&Pair, Option<&Path>) -> bool) {
    let mut registry = REGISTRY.write();
    edit(&mut registry.functions);
    let stale: Vec<_> = registry.paths.extract_if(|types, path| is_stale(types, path.as_deref())).collect();
    // Ending a path calls the program.
    drop(registry);
    drop(stale);
}

/// Registers a function for one pair of types, or for every pair of their classes that it accepts.
#[api(H5E_DATATYPE, H5E_CANTINIT, "can't register conversion function")]
pub fn H5Tregister(
    kind: H5T_pers_t,
    name: Text,
    source: hid_t,
    destination: hid_t,
    function: H5T_conv_t,
) -> Result<()> {
    ensure!(matches!(kind, H5T_PERS_HARD | H5T_PERS_SOFT), "invalid function persistence");
    let function = callback::required(function)?;
    let (name, types) = (name.name()?.to_vec(), [cloned(source)?, cloned(destination)?]);
    let [from, to] = types.each_ref().map(stored_class);
    let new = Arc::new(Registration { name, is_hard: kind == H5T_PERS_HARD, types, function });
    update(|functions| functions.push(new.clone()), |types, _| new.covers(types));
    crate::event_set::note_foreign_code();
    CLASSES[from as usize].fetch_or(1 << to, Ordering::Release);
    Ok(())
}

/// Removes the program's functions that match every argument that is given.
#[api]
pub fn H5Tunregister(
    kind: H5T_pers_t,
    name: Text,
    source: hid_t,
    destination: hid_t,
    function: H5T_conv_t,
) -> Result<()> {
    let given = |datatype| (datatype > 0).then(|| cloned(datatype)).transpose();
    let (name, types) = (name.optional().filter(|name| !name.is_empty()), [given(source)?, given(destination)?]);
    let matches = |it: &Registration| {
        (kind == H5T_PERS_DONTCARE || it.is_hard == (kind == H5T_PERS_HARD))
            && name.is_none_or(|name| name == it.name)
            && function.is_none_or(|function| std::ptr::fn_addr_eq(function, it.function))
            && it.types.iter().zip(&types).all(|(own, given)| given.as_ref().is_none_or(|given| it.is_for(own, given)))
    };
    update(|functions| functions.retain(|it| !matches(it)), |_, path| path.is_some_and(|it| matches(&it.registration)));
    Ok(())
}

/// Bytes that C may take for any type.
pub(super) struct Aligned(SmallVec<[u128; 2]>);

impl Aligned {
    pub fn zeros(len: usize) -> Self {
        Self(smallvec::smallvec![0; len.div_ceil(size_of::<u128>())])
    }

    pub fn of(bytes: &[u8]) -> Self {
        let mut copy = Self::zeros(bytes.len());
        copy.bytes()[..bytes.len()].copy_from_slice(bytes);
        copy
    }

    /// The bytes, and some zeros after them.
    pub fn bytes(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.0)
    }

    pub fn as_ptr(&mut self) -> *mut c_void {
        self.0.as_mut_ptr().cast()
    }
}

/// A path in one transfer.
pub(super) struct Bound {
    pub path: Arc<Path>,
    pub list: hid_t,
}

impl Converter for Bound {
    fn needs_background(&self) -> bool {
        self.path.background() == H5T_BKG_YES
    }

    fn run(
        &self,
        src: &[u8],
        dst: &mut [u8],
        strides: Strides,
        count: usize,
        _: &mut array::Context,
    ) -> array::Result<()> {
        let copy = |size, src: &[u8], dst: &mut [u8], strides| {
            Conversion::identity(size).run_strided(src, dst, strides, count, &mut array::Context::default())
        };
        let [from, to] = self.path.types.each_ref().map(|datatype| datatype.size);
        let mut buffer = Aligned::zeros(count * from.max(to));
        copy(from, src, buffer.bytes(), Strides { src: strides.src, dst: from })?;
        let mut background = (self.path.background() != H5T_BKG_NO).then(|| Aligned::zeros(count * to));
        if let Some(background) = &mut background {
            copy(to, dst, background.bytes(), Strides { src: strides.dst, dst: to })?;
        }
        self.path.run(count, buffer.as_ptr(), background.as_mut().map_or(null_mut(), Aligned::as_ptr), self.list)?;
        copy(to, buffer.bytes(), dst, Strides { src: to, dst: strides.dst })
    }
}
