//! Converting elements in place.

use pentad_array::Strides;
use pentad_format::Datatype;

use super::user::{self, Aligned};
use super::{Transfer, cloned};
use crate::ffi::Site;
use crate::prelude::*;

/// Elements are converted this many bytes at a time, so that the copy stays in the cache.
const BLOCK: usize = 64 << 10;

/// Elements in the program's memory, `stride` apart or with zero packed.
#[derive(Clone, Copy)]
struct Elements<'a> {
    start: Out<'a, c_void>,
    stride: usize,
}

fn in_place(types: [&Datatype; 2], count: usize, buffer: Elements, background: Elements, list: hid_t) -> Result<()> {
    let ([src, dst], transfer) = (types, Transfer::new(list, None)?);
    let conversion = transfer.compile(src, dst)?;
    if conversion.is_identity() || count == 0 {
        return Ok(());
    }
    let stride = |elements: Elements, size| if elements.stride == 0 { size } else { elements.stride };
    let reach = |count: usize, stride: usize, size: usize| (count - 1).saturating_mul(stride).saturating_add(size);
    let strides = Strides { src: stride(buffer, src.size), dst: stride(buffer, dst.size) };
    let bytes = buffer.start.bytes(reach(count, strides.src, src.size).max(reach(count, strides.dst, dst.size)))?;
    let old_stride = stride(background, dst.size);
    let has_background = conversion.needs_background() && !background.start.is_null();
    let mut old = has_background.then(|| background.start.bytes(reach(count, old_stride, dst.size))).transpose()?;
    let step = (BLOCK / strides.src.max(strides.dst)).max(1);
    let (blocks, mut copy) = (count.div_ceil(step), Vec::new());
    for block in 0..blocks {
        // Elements that grow are taken from the end, so that none is overwritten before its turn.
        let first = step * if strides.dst > strides.src { blocks - 1 - block } else { block };
        let count = step.min(count - first);
        bytes[first * strides.src..][..reach(count, strides.src, src.size)].clone_into(&mut copy);
        let out = &mut bytes[first * strides.dst..][..reach(count, strides.dst, dst.size)];
        if conversion.needs_background() {
            for (index, element) in out.chunks_mut(strides.dst).enumerate() {
                match &mut old {
                    Some(old) => element[..dst.size].copy_from_slice(&old[(first + index) * old_stride..][..dst.size]),
                    None => element[..dst.size].fill(0),
                }
            }
        }
        transfer.run(&conversion, &copy, out, strides, count)?;
    }
    Ok(())
}

/// Converts `count` elements in place. Members that the source lacks come from `background`.
#[api(H5E_DATATYPE, H5E_CANTINIT, "unable to convert between src and dst data types")]
pub fn H5Tconvert(
    source: hid_t,
    destination: hid_t,
    count: usize,
    buffer: Out<c_void>,
    background: Out<c_void>,
    transfer: hid_t,
) -> Result<()> {
    let (src, dst) = (cloned(source)?, cloned(destination)?);
    match if src == dst { None } else { user::find(&src, &dst)? } {
        Some(path) if background.is_null() && path.background() != H5T_BKG_NO => {
            path.run(count, buffer.as_ptr(), Aligned::zeros(count.saturating_mul(dst.size)).as_ptr(), transfer)
        }
        Some(path) => path.run(count, buffer.as_ptr(), background.as_ptr(), transfer),
        None => {
            let [buffer, background] = [buffer, background].map(|start| Elements { start, stride: 0 });
            in_place([&src, &dst], count, buffer, background, transfer)
        }
    }
}

/// The library's conversions, as the function that `H5Tfind` gives.
extern "C" fn built_in(
    source: hid_t,
    destination: hid_t,
    data: *mut H5T_cdata_t,
    count: usize,
    stride: usize,
    background_stride: usize,
    buffer: *mut c_void,
    background: *mut c_void,
    transfer: hid_t,
) -> herr_t {
    static SITE: Site = Site::named("H5Tconvert");
    // SAFETY: the caller passes what any conversion function takes.
    let (data, buffer, background) = unsafe { (In::new(data), Out::new(buffer), Out::new(background)) };
    let (buffer, background) =
        (Elements { start: buffer, stride }, Elements { start: background, stride: background_stride });
    let done = SITE.run(&mut || match data.get()?.command {
        H5T_CONV_FREE => Ok(()),
        _ => in_place([&cloned(source)?, &cloned(destination)?], count, buffer, background, transfer),
    });
    done.map_or(-1, |()| 0)
}

/// Gives the function that converts between two types, and what it keeps for them.
#[api(H5E_DATATYPE, H5E_NOTFOUND, "conversion function not found")]
pub fn H5Tfind(source: hid_t, destination: hid_t, data: Out<*mut H5T_cdata_t>) -> Result<H5T_conv_t> {
    const fn state(need_bkg: H5T_bkg_t) -> H5T_cdata_t {
        H5T_cdata_t { command: H5T_CONV_CONV, need_bkg, recalc: false, priv_: std::ptr::null_mut() }
    }
    // Programs may write to what they are given.
    static mut PLAIN: H5T_cdata_t = state(H5T_BKG_NO);
    static mut WITH_BACKGROUND: H5T_cdata_t = state(H5T_BKG_YES);
    let (src, dst) = (cloned(source)?, cloned(destination)?);
    if let Some(path) = user::find(&src, &dst)? {
        return data.put(path.data()).map(|()| Some(path.function()));
    }
    let needs_background = Transfer::default().compile(&src, &dst)?.needs_background();
    data.put(if needs_background { &raw mut WITH_BACKGROUND } else { &raw mut PLAIN })?;
    Ok(Some(built_in))
}

/// Tells whether a conversion is one that a cast in C does.
#[api(H5E_DATATYPE, H5E_NOTFOUND, "conversion function not found")]
pub fn H5Tcompiler_conv(source: hid_t, destination: hid_t) -> Result<bool> {
    let (src, dst) = (cloned(source)?, cloned(destination)?);
    Transfer::default().compile(&src, &dst)?;
    Ok(user::is_compiled(&src, &dst) || src.is_equivalent(&dst))
}
