//! A file on an HTTP or S3 server, for reading: libhdf5's `ros3`.

mod aws;
mod connection;
mod failure;

use std::io;
use std::ops::Range;
use std::sync::Arc;

use object_store::ObjectMeta;
use parking_lot::Mutex;

use self::connection::Connection;
use super::{Driver, Traits};
use crate::extent;
use crate::ranges::{copy_overlap, split};
use crate::spec::RemoteSpec;

/// What the first request asks for. It holds all the metadata of most files.
const HEAD: u64 = 1 << 20;

/// The most that is downloaded from a server that ignores ranges.
const LONGEST_WHOLE: u64 = 256 << 20;

/// A long range is fetched in this many parts at once, within these sizes.
const PARTS: u64 = 3;
const PART_SIZES: (u64, u64) = (16 << 20, 64 << 20);

pub(crate) struct Remote {
    url: String,
    spec: RemoteSpec,
    /// The object as it was at the start. Every answer must be of the same.
    object: Arc<ObjectMeta>,
    head: Vec<u8>,
    connection: Mutex<Arc<Connection>>,
}

impl Remote {
    pub fn open(url: &str, spec: &RemoteSpec) -> io::Result<Self> {
        let connection = Connection::new(url, spec)?;
        let (object, head) = connection.fetch_head(HEAD, LONGEST_WHOLE)?;
        let connection = Mutex::new(Arc::new(connection));
        Ok(Self { url: url.to_owned(), spec: spec.clone(), object: Arc::new(object), head, connection })
    }

    fn connection(&self) -> io::Result<Arc<Connection>> {
        let mut connection = self.connection.lock();
        if connection.is_inherited() {
            *connection = Arc::new(Connection::new(&self.url, &self.spec)?);
        }
        Ok(connection.clone())
    }
}

impl Driver for Remote {
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.read_batch(&mut [(offset, buffer)])
    }

    fn read_batch(&self, ranges: &mut [(u64, &mut [u8])]) -> io::Result<()> {
        let mut requests: Vec<(usize, Range<u64>)> = Vec::new();
        for (index, (offset, buffer)) in ranges.iter_mut().enumerate() {
            copy_overlap((0, &self.head), (*offset, buffer));
            let (start, end) = ((*offset).max(self.head.len() as u64), extent(*offset, buffer).end);
            let part = end.saturating_sub(start).div_ceil(PARTS).clamp(PART_SIZES.0, PART_SIZES.1);
            let parts = split(0..end.saturating_sub(start), part);
            requests.extend(parts.map(|part| (index, start + part.start..start + part.end)));
        }
        if requests.is_empty() {
            return Ok(());
        }
        self.connection()?.fetch(&self.object, requests, |index, piece| {
            let (offset, buffer) = &mut ranges[index];
            copy_overlap(piece, (*offset, buffer));
        })
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.object.size)
    }

    fn traits(&self) -> Traits {
        Traits { remote: true, ..Traits::default() }
    }
}
