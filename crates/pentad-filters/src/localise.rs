//! Fitting a pipeline to a new dataset.

use pentad_format::Datatype;

use crate::{ChunkShape, Error, Failure, Pipeline, Result, registry};

/// Checks that each filter suits the dataset, and fills in its name and the parameters that follow from the dataset.
///
/// `datatype` is as the file stores it, and `fill` is the user's fill value in that type, if there is one.
/// An optional filter that is missing stays in the pipeline, and every chunk skips it.
pub fn localise(pipeline: &mut Pipeline, datatype: &Datatype, chunk_dims: &[u64], fill: Option<&[u8]>) -> Result<()> {
    let chunk = ChunkShape { datatype, dims: chunk_dims, fill };
    for spec in &mut pipeline.filters {
        let filter = match registry::require(spec) {
            Err(_) if spec.optional => continue,
            found => found?,
        };
        let unsuitable =
            |why: Failure| Error::Unsuitable { id: spec.id, name: filter.name().into(), why: why.to_string().into() };
        if !filter.can_apply(&chunk).map_err(unsuitable)? && !spec.optional {
            return Err(unsuitable("it does not suit the dataset's type or chunks".into()));
        }
        filter.set_local(&mut spec.parameters, &chunk).map_err(unsuitable)?;
        if spec.name.is_empty() {
            spec.name = filter.name().into();
        }
    }
    Ok(())
}
