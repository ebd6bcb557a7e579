//! How the `pentad` command reaches plugins, which need this library around them.

use pentad_filters::foreign::Function;
use pentad_filters::{ChunkShape, Filter, Parameters};
use pentad_format::{Datatype, Decoder, Widths};

use super::plugin;
use crate::prelude::*;

/// Gives the function and the name of the plugin for a filter, and tells whether there is one.
#[api]
fn pentad_plugin_find(filter: u16, function: Out<Function>, name: Out<c_char>, size: usize) -> Result<bool> {
    let Some(found) = plugin::find(filter) else { return Ok(false) };
    name.text(size, found.name().as_bytes());
    function.put(found.function).map(|()| true)
}

/// Fits a plugin's parameters to chunks of the type in a datatype message, and tells whether it suits them.
/// `counts` holds the number of parameters, and the room for them.
#[api]
fn pentad_plugin_fit(
    filter: u16,
    datatype: In<u8>,
    datatype_size: usize,
    dims: In<u64>,
    rank: usize,
    fill: In<u8>,
    parameters: Out<u32>,
    counts: Out<usize>,
) -> Result<bool> {
    let found = plugin::find(filter).ok_or_else(super::not_registered)?;
    let input = &mut Decoder::new("datatype message", datatype.slice(datatype_size)?, Widths::default());
    let (datatype, counts) = (&Datatype::decode(input)?, counts.slice(2)?);
    let chunk = ChunkShape { datatype, dims: dims.slice(rank)?, fill: fill.optional(datatype.size) };
    let mut fitted = Parameters::from_slice(parameters.slice(counts[0])?);
    let suits = found.can_apply(&chunk).and_then(|suits| found.set_local(&mut fitted, &chunk).map(|()| suits));
    let suits = suits.map_err(|why| Error::new(&H5E_PLINE, &H5E_SETLOCAL, why.to_string()))?;
    ensure!(fitted.len() <= counts[1], "the plugin has too many parameters");
    counts[0] = fitted.len();
    parameters.set_all(&fitted);
    Ok(suits)
}
