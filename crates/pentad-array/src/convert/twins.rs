//! Running a conversion that needs a source and a sink on several threads.

use std::sync::{Mutex, PoisonError};

use super::Context;
use crate::{Sink, Source};

/// Stand-ins for a context's source and sink, which threads borrow in turn.
pub struct Twins<'a>(Mutex<Vec<Ends<'a>>>);

type Ends<'a> = (Box<dyn Source + Send + 'a>, Box<dyn Sink + Send + 'a>);

impl<'a> Twins<'a> {
    /// Enough for `count` loans at once, if `context` allows any.
    pub fn of(context: &'a Context, count: usize) -> Option<Self> {
        let Context { source: Some(source), sink: Some(sink), exceptions: None } = context else { return None };
        let ends = (0..count).map(|_| sink.twin().and_then(|sink| Some((source.twin()?, sink))));
        Some(Self(Mutex::new(ends.collect::<Option<_>>()?)))
    }

    /// Lends `work` a context. Past their number, that has no source and no sink.
    pub fn lend<T>(&self, work: impl FnOnce(&mut Context) -> T) -> T {
        let spare = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some((mut source, mut sink)) = spare().pop() else { return work(&mut Context::default()) };
        let outcome = work(&mut Context { source: Some(&mut *source), sink: Some(&mut *sink), exceptions: None });
        spare().push((source, sink));
        outcome
    }
}
