//! The settings of the driver that reads from servers.

use pentad_engine::driver::{Credentials, RemoteSpec};

use super::choice::{Choice, choose, chosen, other_driver};
use crate::prelude::*;

#[derive(Clone, PartialEq)]
pub struct Remote {
    authenticate: bool,
    region: String,
    key_id: String,
    secret: String,
    token: Option<String>,
    endpoint: Option<String>,
    /// The size of a block, that of their cache, and whether the superblock stays in it.
    blocks: (usize, usize, bool),
}

impl Default for Remote {
    fn default() -> Self {
        let [region, key_id, secret] = Default::default();
        Self {
            authenticate: false,
            region,
            key_id,
            secret,
            token: None,
            endpoint: None,
            blocks: (16 << 20, 128 << 20, true),
        }
    }
}

impl Remote {
    pub fn spec(&self) -> RemoteSpec {
        let Self { authenticate, region, key_id, secret, token, endpoint, .. } = self.clone();
        let credentials = match authenticate && !key_id.is_empty() {
            true => Credentials::Keys { id: key_id, secret, token },
            false => Credentials::Environment,
        };
        RemoteSpec {
            endpoint,
            region: Some(region).filter(|region| !region.is_empty()),
            credentials,
            ..RemoteSpec::default()
        }
    }
}

fn remote(list: hid_t) -> Result<Box<Remote>> {
    if let Choice::Remote(remote) = chosen(list)? { Ok(remote) } else { Err(other_driver()) }
}

fn change(list: hid_t, change: impl FnOnce(&mut Remote)) -> Result<()> {
    let mut remote = remote(list)?;
    change(&mut remote);
    choose(list, Choice::Remote(remote))
}

fn text(field: &[c_char]) -> String {
    field.iter().take_while(|&&byte| byte != 0).map(|&byte| char::from(byte as u8)).collect()
}

fn field<const N: usize>(text: &str) -> [c_char; N] {
    let mut characters = text.chars();
    std::array::from_fn(|at| characters.next().filter(|_| at + 1 < N).map_or(0, |character| character as c_char))
}

/// Chooses a file on a web or S3 server, for reading.
#[api]
pub fn H5Pset_fapl_ros3(list: hid_t, config: In<H5FD_ros3_fapl_t>) -> Result<()> {
    let H5FD_ros3_fapl_t { version, authenticate, aws_region, secret_id, secret_key } = *config.get()?;
    ensure!(version == H5FD_CURR_ROS3_FAPL_T_VERSION, "unknown H5FD_ros3_fapl_t version");
    let (region, key_id, secret) = (text(&aws_region), text(&secret_id), text(&secret_key));
    ensure!(!authenticate || key_id.is_empty() == secret.is_empty(), "a key needs both its id and its secret");
    choose(
        list,
        Choice::Remote(Box::new(Remote { authenticate, region, key_id, secret, ..*remote(list).unwrap_or_default() })),
    )
}

/// Gives the region and the key for a server.
#[api]
pub fn H5Pget_fapl_ros3(list: hid_t, config: Out<H5FD_ros3_fapl_t>) -> Result<()> {
    let remote = remote(list)?;
    config.put(H5FD_ros3_fapl_t {
        version: H5FD_CURR_ROS3_FAPL_T_VERSION,
        authenticate: remote.authenticate,
        aws_region: field(&remote.region),
        secret_id: field(&remote.key_id),
        secret_key: field(&remote.secret),
    })
}

/// Sets the session token of a temporary key.
#[api]
pub fn H5Pset_fapl_ros3_token(list: hid_t, token: Text) -> Result<()> {
    let token = String::from_utf8_lossy(token.bytes()?).into_owned();
    change(list, |remote| remote.token = Some(token).filter(|token| !token.is_empty()))
}

/// Gives the session token of a temporary key.
#[api]
pub fn H5Pget_fapl_ros3_token(list: hid_t, size: usize, token: Out<c_char>) -> Result<()> {
    remote(list).map(|remote| _ = token.text(size, remote.token.unwrap_or_default().as_bytes()))
}

/// Sets the URL of an S3 service other than Amazon's.
#[api]
pub fn H5Pset_fapl_ros3_endpoint(list: hid_t, endpoint: Text) -> Result<()> {
    let endpoint = String::from_utf8_lossy(endpoint.name()?).into_owned();
    change(list, |remote| remote.endpoint = Some(endpoint))
}

/// Gives the URL of an S3 service other than Amazon's.
#[api]
pub fn H5Pget_fapl_ros3_endpoint(list: hid_t, size: usize, endpoint: Out<c_char>) -> Result<()> {
    remote(list).map(|remote| _ = endpoint.text(size, remote.endpoint.unwrap_or_default().as_bytes()))
}

/// Sets how what is fetched from a server is cached.
#[api(hint)]
pub fn H5Pset_fapl_ros3_block_caching(
    list: hid_t,
    block_size: usize,
    cache_size: usize,
    lock_superblock: bool,
) -> Result<()> {
    change(list, |remote| remote.blocks = (block_size, cache_size, lock_superblock))
}

/// Tells how what is fetched from a server is cached.
#[api(hint)]
pub fn H5Pget_fapl_ros3_block_caching(
    list: hid_t,
    block_size: Out<usize>,
    cache_size: Out<usize>,
    lock_superblock: Out<bool>,
) -> Result<()> {
    let blocks = remote(list)?.blocks;
    block_size.set(blocks.0);
    cache_size.set(blocks.1);
    lock_superblock.set(blocks.2);
    Ok(())
}
