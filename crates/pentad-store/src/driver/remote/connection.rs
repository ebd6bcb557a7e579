//! The requests for one object. They run on threads of their own, so callers may be in any runtime or none.

use std::io;
use std::ops::Range;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::http::HttpBuilder;
use object_store::path::Path;
use object_store::{ClientOptions, GetOptions, HeaderMap, ObjectMeta, ObjectStore, RetryConfig};
use percent_encoding::percent_decode_str;
use tokio::runtime::{Builder, Runtime};

use super::{aws, failure};
use crate::Piece;
use crate::fork::Process;
use crate::spec::{Credentials, RemoteSpec};

const CONCURRENT_REQUESTS: usize = 16;
const RETRIES: usize = 5;

/// How long a server may send nothing. A transfer as a whole may take any time.
pub(super) const SILENCE: Duration = Duration::from_secs(30);

pub(super) struct Connection {
    store: Arc<dyn ObjectStore>,
    path: Path,
    /// Always there until the drop.
    runtime: Option<Runtime>,
    process: Process,
}

pub(super) fn retries() -> RetryConfig {
    RetryConfig { max_retries: RETRIES, ..RetryConfig::default() }
}

pub(super) fn client_options() -> ClientOptions {
    ClientOptions::new().with_allow_http(true).with_timeout_disabled().with_read_timeout(SILENCE)
}

fn connect_plainly(url: &str) -> io::Result<(Arc<dyn ObjectStore>, Path)> {
    let mut url = reqwest::Url::parse(url).map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
    let mut headers = HeaderMap::new();
    if !url.username().is_empty() {
        let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let encoded = BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>());
        headers.insert(reqwest::header::AUTHORIZATION, format!("Basic {encoded}").parse().map_err(io::Error::other)?);
        _ = (url.set_username(""), url.set_password(None));
    }
    let options = client_options().with_default_headers(headers);
    let store = HttpBuilder::new().with_url(url).with_retry(retries()).with_client_options(options).build();
    Ok((Arc::new(store.map_err(failure::of_settings)?), Path::default()))
}

/// Runs `work` on `runtime`, and waits for it.
pub(super) fn wait<T: Send + 'static>(
    runtime: &Runtime,
    work: impl Future<Output = io::Result<T>> + Send + 'static,
) -> io::Result<T> {
    let (sender, receiver) = mpsc::channel();
    runtime.spawn(async move { sender.send(work.await) });
    receiver.recv().map_err(io::Error::other)?
}

impl Connection {
    pub fn new(url: &str, spec: &RemoteSpec) -> io::Result<Self> {
        // A program that has chosen its own provider keeps it.
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in a fraction of the time")]
        let provider = rustls::crypto::ring::default_provider();
        _ = provider.install_default();
        let runtime =
            Builder::new_multi_thread().worker_threads(2).thread_name("pentad-remote").enable_all().build()?;
        let is_s3 = url[..3].eq_ignore_ascii_case("s3:") || matches!(spec.credentials, Credentials::Keys { .. });
        let built = if is_s3 { aws::connect(url, spec, &runtime) } else { connect_plainly(url) };
        match built {
            Ok((store, path)) => Ok(Self { store, path, runtime: Some(runtime), process: Process::current() }),
            Err(error) => {
                runtime.shutdown_background();
                Err(error)
            }
        }
    }

    /// Whether this process is a forked child, which has the sockets but not the threads.
    pub fn is_inherited(&self) -> bool {
        !self.process.is_current()
    }

    fn runtime(&self) -> io::Result<&Runtime> {
        self.runtime.as_ref().ok_or_else(|| io::ErrorKind::NotConnected.into())
    }

    /// Describes the object, and gives its first `len` bytes, or all of it if the server ignores ranges.
    pub fn fetch_head(&self, len: u64, longest_whole: u64) -> io::Result<(ObjectMeta, Vec<u8>)> {
        let (store, path) = (self.store.clone(), self.path.clone());
        wait(self.runtime()?, async move {
            let answer = match store.get_opts(&path, GetOptions::new().with_range(Some(0..len))).await {
                Err(error) if failure::is_about_ranges(&error) => store.get_opts(&path, GetOptions::new()).await,
                answer => answer,
            };
            let answer = answer.map_err(failure::of_request)?;
            let (object, len) = (answer.meta.clone(), answer.range.end);
            if len > longest_whole {
                let why =
                    format!("the server ignores requests for ranges, and the file has {len} bytes: download it first");
                return Err(io::Error::new(io::ErrorKind::Unsupported, why));
            }
            let (mut body, mut head) = (answer.into_stream(), Vec::with_capacity(len as usize));
            while head.len() as u64 <= len
                && let Some(bytes) = body.try_next().await.map_err(failure::of_request)?
            {
                head.extend_from_slice(&bytes);
            }
            if head.len() as u64 == len { Ok((object, head)) } else { Err(failure::wrong_length()) }
        })
    }

    /// Fetches the ranges at once, and hands each piece to `receive` with its range's tag.
    pub fn fetch(
        &self,
        object: &Arc<ObjectMeta>,
        ranges: Vec<(usize, Range<u64>)>,
        mut receive: impl FnMut(usize, Piece),
    ) -> io::Result<()> {
        let (pieces, received) = mpsc::channel();
        let (store, path, object) = (self.store.clone(), self.path.clone(), object.clone());
        let (done, outcome) = mpsc::channel();
        self.runtime()?.spawn(async move {
            let (store, path, object, pieces) = (&store, &path, &object, &pieces);
            let fetch = |(tag, range): (usize, Range<u64>)| async move {
                // A weak tag never matches.
                let strong_tag = object.e_tag.clone().filter(|tag| !tag.starts_with("W/"));
                let options = GetOptions::new().with_range(Some(range.clone())).with_if_match(strong_tag);
                let answer = store.get_opts(path, options).await.map_err(failure::of_request)?;
                if !is_same(object, &answer.meta) {
                    return Err(failure::changed());
                }
                let (mut body, mut offset) = (answer.into_stream(), range.start);
                while let Some(bytes) = body.try_next().await.map_err(failure::of_request)? {
                    let start = offset;
                    offset += bytes.len() as u64;
                    if offset > range.end || pieces.send((tag, start, bytes)).is_err() {
                        break;
                    }
                }
                if offset == range.end { Ok(()) } else { Err(failure::wrong_length()) }
            };
            done.send(stream::iter(ranges).map(Ok).try_for_each_concurrent(CONCURRENT_REQUESTS, fetch).await)
        });
        received.iter().for_each(|(tag, offset, bytes)| receive(tag, (offset, &bytes)));
        outcome.recv().map_err(io::Error::other)?
    }
}

fn is_same(before: &ObjectMeta, now: &ObjectMeta) -> bool {
    (before.size, &before.e_tag, before.last_modified) == (now.size, &now.e_tag, now.last_modified)
}

impl Drop for Connection {
    fn drop(&mut self) {
        let runtime = self.runtime.take();
        if self.is_inherited() {
            // Closing them would disturb the parent, whose sockets they are.
            std::mem::forget((runtime, self.store.clone()));
        } else if let Some(runtime) = runtime {
            runtime.shutdown_background();
        }
    }
}
