//! Finds the service, the region and the keys for an object in S3.

use std::path::PathBuf;
use std::sync::Arc;
use std::{env, io};

use configparser::ini::Ini;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key, AwsCredential, resolve_bucket_region};
use object_store::path::Path;
use object_store::{ClientConfigKey, ObjectStore, StaticCredentialProvider};
use tokio::runtime::Runtime;

use super::connection::{SILENCE, client_options, retries, wait};
use super::failure;
use crate::spec::{Credentials, RemoteSpec};

/// Settings with which the client fetches temporary keys.
const KEY_SERVICES: [Key; 4] = [
    Key::WebIdentityTokenFile,
    Key::ContainerCredentialsRelativeUri,
    Key::ContainerCredentialsFullUri,
    Key::MetadataEndpoint,
];

/// The user's profile, in the two files that the AWS tools keep.
struct Profile([(Ini, String); 2]);

impl Profile {
    fn load() -> Self {
        let name = env::var("AWS_PROFILE").unwrap_or_else(|_| "default".into());
        let read = |variable: &str, file: &str| {
            let mut settings = Ini::new_cs();
            let path =
                env::var_os(variable).map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".aws").join(file)));
            // Most users have no such file.
            _ = path.map(|path| settings.load(path));
            settings
        };
        let section = if name == "default" { name.clone() } else { format!("profile {name}") };
        Self([(read("AWS_SHARED_CREDENTIALS_FILE", "credentials"), name), (read("AWS_CONFIG_FILE", "config"), section)])
    }

    fn get(&self, key: &str) -> Option<String> {
        self.0.iter().find_map(|(settings, section)| settings.get(section, key))
    }

    fn keys(&self) -> Option<Credentials> {
        let (id, secret) = (self.get("aws_access_key_id")?, self.get("aws_secret_access_key")?);
        Some(Credentials::Keys { id, secret, token: self.get("aws_session_token") })
    }
}

pub fn connect(url: &str, spec: &RemoteSpec, runtime: &Runtime) -> io::Result<(Arc<dyn ObjectStore>, Path)> {
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let (host, key) = rest.split_once('/').unwrap_or((rest, ""));
    let is_bucket = scheme.eq_ignore_ascii_case("s3");
    let path = if is_bucket { Path::parse(key) } else { Path::from_url_path(key) };
    let invalid = |why| io::Error::new(io::ErrorKind::InvalidInput, why);
    let path = path.ok().filter(|_| !key.is_empty()).ok_or_else(|| invalid("the URL names no object in a bucket"))?;

    let mut builder = AmazonS3Builder::from_env().with_bucket_name(host).with_retry(retries());
    let profile = Profile::load();
    let setting = |given: &Option<String>, variables: [Key; 2], in_profile| {
        let from_environment = || variables.iter().find_map(|key| builder.get_config_value(key));
        given.clone().or_else(from_environment).or_else(|| profile.get(in_profile))
    };
    let mut endpoint = setting(&spec.endpoint, [Key::S3Endpoint, Key::Endpoint], "endpoint_url");
    let mut region = setting(&spec.region, [Key::Region, Key::DefaultRegion], "region");
    if !is_bucket {
        // The signature is the same whether the host or the path names the bucket.
        builder = builder.with_virtual_hosted_style_request(true);
        endpoint = Some(format!("{scheme}://{host}"));
    }
    match endpoint {
        Some(endpoint) if !RemoteSpec::is_url(endpoint.as_ref()) => {
            return Err(invalid("the endpoint must be a URL that starts with http:// or https://"));
        }
        Some(endpoint) => builder = builder.with_config(Key::S3Endpoint, endpoint),
        None if region.is_none() => region = Some(ask_for_region(host.to_owned(), runtime)?),
        None => {}
    }
    builder = region.into_iter().fold(builder, AmazonS3Builder::with_region).with_allow_http(true);
    builder = builder.with_config(Key::Client(ClientConfigKey::Timeout), "1day");
    builder = builder.with_config(Key::Client(ClientConfigKey::ReadTimeout), format!("{}s", SILENCE.as_secs()));
    let store = with_credentials(builder, &spec.credentials, &profile).build().map_err(failure::of_settings)?;
    Ok((Arc::new(store), path))
}

fn ask_for_region(bucket: String, runtime: &Runtime) -> io::Result<String> {
    wait(runtime, async move { resolve_bucket_region(&bucket, &client_options()).await.map_err(failure::of_request) })
}

fn with_credentials(builder: AmazonS3Builder, given: &Credentials, profile: &Profile) -> AmazonS3Builder {
    let is_set = |key| builder.get_config_value(&key).is_some();
    // A machine's own role is asked for only on request, since elsewhere that means a long wait.
    let has_service = KEY_SERVICES.into_iter().any(is_set)
        || env::var("AWS_EC2_METADATA_DISABLED").is_ok_and(|value| value.eq_ignore_ascii_case("false"));
    let credentials = match given {
        Credentials::Environment if !is_set(Key::AccessKeyId) => {
            profile.keys().unwrap_or(if has_service { Credentials::Environment } else { Credentials::Anonymous })
        }
        given => given.clone(),
    };
    let fixed = |key_id, secret_key, token| {
        Arc::new(StaticCredentialProvider::new(AwsCredential { key_id, secret_key, token }))
    };
    match credentials {
        Credentials::Environment => builder,
        Credentials::Anonymous => {
            builder.with_skip_signature(true).with_credentials(fixed(String::new(), String::new(), None))
        }
        Credentials::Keys { id, secret, token } => builder.with_credentials(fixed(id, secret, token)),
    }
}
