//! Conversions that must be over before a write begins.

use pentad_array::{Context, Conversion, Memory, Plan, Selection, pages};

use crate::dataset::Dataset;
use crate::dataset::read::{Checksums, Request};
use crate::dataset::shared::State;
use crate::heap::global::{HeapSink, store_many};
use crate::{Error, Result, pool};

/// About how many bytes are converted at once in a trial. A smaller write is staged instead.
const PIECE: usize = 256 << 10;

fn runs_anywhere(conversion: &Conversion, value: &Memory) -> bool {
    conversion.is_thread_safe() && !conversion.needs_background() && value.exceptions.is_none()
}

/// Whether any thread can run the conversion in the middle of a write.
#[inline]
pub(super) fn is_harmless(conversion: &Conversion, value: &Memory) -> bool {
    conversion.is_identity() || (!conversion.can_fail() && runs_anywhere(conversion, value))
}

/// Converts a large `value` to no end but to learn that it can be, which takes no memory to speak of.
/// Returns `false` if it is better staged.
pub(super) fn passes_trial(conversion: &Conversion, value: &Memory, count: u64) -> Result<bool> {
    let (size, dims) = (conversion.dst_size(), [count]);
    let piece = PIECE.div_ceil(size);
    if !runs_anywhere(conversion, value) || count <= piece as u64 {
        return Ok(false);
    }
    let (plan, bytes) = (Plan::new(&Selection::All, &dims, &[piece as u64], value.selection, value.dims)?, value.bytes);
    let per_task = 16;
    pool::try_for_each(plan.len().div_ceil(per_task), |task| {
        let mut out = crate::meta::zeroed(piece * size)?;
        (task * per_task..plan.len().min((task + 1) * per_task)).try_for_each(|index| {
            Ok::<_, Error>(plan.part(index).gather_converted(
                bytes,
                &mut out,
                0,
                conversion,
                &mut Context::default(),
            )?)
        })
    })?;
    Ok(true)
}

/// Converts all `count` elements of `value`. Returns the elements that they replace, if those may point to
/// something, and the new ones.
pub(super) fn stage(
    dataset: &Dataset,
    state: &State,
    selection: &Selection,
    value: &mut Memory,
    conversion: &Conversion,
    count: u64,
) -> Result<(Vec<u8>, Vec<u8>)> {
    let (shared, datatype) = (dataset.shared(), dataset.datatype());
    let size = usize::try_from(count).unwrap_or(usize::MAX).saturating_mul(datatype.size);
    let room = || pages::zeroed_vec(size).ok_or_else(|| Error::limit(format!("there is no memory for {size} bytes")));
    let is_blank = !shared.is_unsettled() && shared.backing().is_some_and(|it| !it.has_space() && it.fill.is_empty());
    let (mut old, mut new) = (Vec::new(), room()?);
    if !is_blank && (conversion.needs_background() || datatype.is_indirect()) {
        let (place, identity) = ((&Selection::All, &[][..]), &Conversion::identity(datatype.size));
        let request = Request { shared, state, selection, place, conversion: identity, checksums: Checksums::Verify };
        match request.run(dataset.file(), &mut new, &mut Context::default()) {
            // Other programs' files need not exist before they are written.
            Err(error) if matches!(error.kind(), crate::ErrorKind::Io(it) if it.kind() == std::io::ErrorKind::NotFound) =>
                {}
            outcome => outcome?,
        }
        if datatype.is_indirect() && new.chunks(256).any(|some| some.iter().fold(0, |all, byte| all | byte) != 0) {
            old = room()?;
            old.copy_from_slice(&new);
        }
    }
    let mut sink = HeapSink::new(dataset.file());
    let is_shared = value.exceptions.is_none() && dataset.file().ranks().is_none();
    let done = match (&value.source, crate::dataset::first_of_stretch((value.selection, value.dims))) {
        (Some(source), Some(first)) if is_shared && datatype.is_indirect() && dataset.is_parallel() => {
            let given = &value.bytes[first * conversion.src_size()..];
            let done = store_many(dataset.file(), (given, &**source), conversion, (&mut new, datatype))?;
            Some((&given[done * conversion.src_size()..], done))
        }
        _ => None,
    };
    match done {
        Some((rest, done)) => {
            let (out, context) = (&mut new[done * datatype.size..], &mut value.context(Some(&mut sink)));
            conversion.run(rest, out, count as usize - done, context)?;
        }
        None => value.pack(datatype, &mut new, Some(&mut sink))?,
    }
    sink.finish().map(|()| (old, new))
}
