//! Telling without reading where two versions of a dataset are the same.

use pentad_array::Region;
use pentad_engine::{Dataset, LayoutSpec, Result};
use pentad_format::Dims;

use super::Operand;
use super::blocks::cells;

/// Two datasets in named versions, whose elements are the same wherever their stored bytes are.
pub(super) struct Versions<'a>([&'a Dataset; 2]);

impl<'a> Versions<'a> {
    pub fn new(sides: &'a [Operand; 2]) -> Option<Self> {
        let [(a, first), (b, second)] = [sides[0].whole_dataset()?, sides[1].whole_dataset()?];
        let are_alike = a.file().is_version()
            && b.file().is_version()
            && (first, a.datatype()) == (second, b.datatype())
            && !a.datatype().is_indirect()
            && first.external.is_empty()
            && !matches!(first.layout, LayoutSpec::Virtual(_));
        are_alike.then_some(Self([a, b]))
    }

    /// Whether the versions' checksums show that `region` is stored alike in both.
    pub fn agree_on(&self, region: &Region) -> Result<bool> {
        let [a, b] = self.0;
        let Some(chunk) = a.chunk_dims() else {
            let Some(start) = a.offset().filter(|&offset| b.offset() == Some(offset)) else { return Ok(false) };
            let (dims, size) = (a.dims(), a.datatype().size as u64);
            let [first, last] = [false, true].map(|is_last| {
                let corner = region.iter().map(|side| if is_last { side.end - 1 } else { side.start });
                corner.zip(&dims).fold(0_u64, |index, (at, &dim)| index.saturating_mul(dim).saturating_add(at))
            });
            let offset = |index: u64| index.saturating_mul(size).saturating_add(start);
            return Ok(a.file().shares_bytes_with(b.file(), offset(first)..offset(last.saturating_add(1))));
        };
        for part in cells(region, chunk) {
            let position: Dims = part.iter().map(|side| side.start).collect();
            let [first, second] = [a.chunk_info(&position)?, b.chunk_info(&position)?]
                .map(|info| info.map(|info| (info.offset..info.offset.saturating_add(info.size), info.mask)));
            if first != second || first.is_some_and(|(offsets, _)| !a.file().shares_bytes_with(b.file(), offsets)) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
