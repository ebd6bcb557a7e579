//! Fill values, between Rust and the engine.

use pentad_array::{Arena, Memory, MemoryMut, Rules};
use pentad_engine::Element as Fill;

use crate::types::{Element, Reader, Writer};
use crate::{Datatype, H5Type, Result};

pub(super) fn encode<T: Element>(value: &T) -> Result<Fill> {
    let (mut bytes, mut arena) = (vec![0; T::SIZE], Arena::new());
    value.encode(&mut Writer::new(&mut bytes, &mut arena))?;
    Fill::new(Memory::flat(&T::datatype(), &bytes).with_source(&mut arena))
}

/// The engine converts by libhdf5's rules, so it is given a value that needs no conversion.
pub(super) fn convert(fill: &Fill, datatype: &Datatype, rules: Rules) -> Result<Fill> {
    let datatype = datatype.placed(Arena::PLACEMENT);
    let (mut bytes, mut arena) = (vec![0; datatype.size], Arena::new());
    fill.read(MemoryMut::flat(&datatype, &mut bytes).with_rules(rules).with_sink(&mut arena))?;
    Fill::new(Memory::flat(&datatype, &bytes).with_source(&mut arena))
}

pub(super) fn decode<T: H5Type>(fill: &Fill, rules: Rules) -> Result<T> {
    let fill = convert(fill, &T::datatype(), rules)?;
    T::decode(&mut Reader::new(fill.bytes(), fill.arena()))
}
