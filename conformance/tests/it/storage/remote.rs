//! Files on servers. Every request goes to loopback, with keys that the test gives or with none.

use std::fs;
use std::process::Output;

use pentad::driver::{Credentials, RemoteSpec};
use pentad::{File, Order, Result};
use pentad_testkit::{Peer, output};

use super::servers::{KEY_ID, SECRET, Server, wait_until};
use crate::support::our_tool;

fn values(count: usize) -> Vec<u32> {
    (0..count as u32).collect()
}

/// Puts a file with a dataset `data` of 4 MB on the server.
fn publish(server: &Server, name: &str) {
    let file = File::create(server.path(name)).unwrap();
    file.new_dataset_builder().with_data(&values(1_000_000)).create("data").unwrap();
    file.close().unwrap();
}

fn open(url: &str, spec: RemoteSpec) -> Result<File> {
    File::with_options().remote(spec).open(url)
}

fn anonymous() -> RemoteSpec {
    RemoteSpec { credentials: Credentials::Anonymous, ..RemoteSpec::default() }
}

#[track_caller]
fn assert_reads(url: &str, spec: RemoteSpec) {
    let read = open(url, spec).and_then(|file| file.dataset("data")?.read_raw::<u32>());
    assert!(read.unwrap() == values(1_000_000));
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, words: &str) {
    let message = outcome.err().expect("an error").to_string();
    assert!(message.contains(words) && !message.contains("hush") && !message.contains(SECRET), "{message}");
}

/// Runs the command with no settings but these.
fn command(arguments: &[&str], variables: &[(&str, &str)]) -> Output {
    let mut command = our_tool("pentad");
    command.args(arguments).env_clear().env("HOME", "/nonexistent").envs(variables.iter().copied()).output().unwrap()
}

#[test]
fn few_requests_read_many_chunks_and_many_objects() -> Result<()> {
    let server = Server::nginx(false);
    let script = "
import h5py, numpy as np, sys
for libver in 'earliest', 'latest':
    for side in 100, 1000, 4000:
        for compression in [None, 1][:1 + (side < 4000)]:
            with h5py.File(f'chunks-{libver}-{side}-{compression}.h5', 'w', libver=libver) as file:
                data = np.arange(side * side, dtype='u4').reshape(side, side)
                file.create_dataset('data', data=data, chunks=(side // 10,) * 2, compression=compression)
    for count in 10, 20_000:
        with h5py.File(f'objects-{libver}-{count}.h5', 'w', libver=libver) as file:
            for index in range(200):
                file.create_dataset(f'd{index}', data=np.arange(count)).attrs.update(index=index, units='m')";
    output(Peer::Serial.command("python").args(["-c", script]).current_dir(server.path("")));
    for entry in server.path("").read_dir()? {
        let (name, before) = (entry?.file_name().into_string().unwrap(), server.requests().len());
        let file = open(&server.url(&format!("bucket/{name}")), anonymous())?;
        let most = if name.starts_with("chunks") {
            let data = file.dataset("data")?;
            assert!(data.read_raw::<u32>()? == values(data.size()));
            5
        } else {
            let datasets = file.datasets()?;
            for data in &datasets {
                let attributes = data.attrs(Order::Name)?;
                assert_eq!(format!("/d{}", attributes[0].read_scalar::<i64>()?), data.name());
                assert_eq!(attributes[1].read_scalar::<String>()?, "m");
            }
            assert_eq!(datasets.len(), 200);
            10
        };
        let made = server.requests().len() - before;
        println!("{name}: {made} requests");
        assert!(made <= most, "{name} took {made} requests");
    }
    Ok(())
}

#[test]
fn awkward_servers_give_the_right_data() {
    let server = Server::nginx(false);
    publish(&server, "a b.h5");
    for path in ["whole/a%20b.h5", "untagged/a b.h5", "moved/a%20b.h5", "signed/a%20b.h5?token=hush"] {
        assert_reads(&server.url(path), anonymous());
    }
    assert_reads(&server.url("basic/a%20b.h5").replace("//", "//me:hush@"), anonymous());

    let busy = server.path("../busy");
    fs::write(&busy, "").unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| assert_reads(&server.url("busy/a%20b.h5"), anonymous()));
        wait_until(|| server.requests().iter().any(|request| request.starts_with("503")));
        fs::remove_file(&busy).unwrap();
    });
}

#[test]
fn failures_name_their_cause_and_no_secret() -> Result<()> {
    let server = Server::nginx(false);
    fs::write(server.path("empty.h5"), "")?;
    fs::File::create(server.path("huge.h5"))?.set_len(1 << 30)?;
    for (path, words) in [
        ("bucket/absent.h5", "no such file: the server answered 404"),
        ("forbidden/a.h5", "access is denied: the server answered 403"),
        ("broken/a.h5", "400 Bad Request, ExpiredToken"),
        ("bucket/empty.h5", "the file is empty"),
        ("whole/huge.h5", "ignores requests for ranges"),
    ] {
        assert_fails(open(&format!("{}?token=hush", server.url(path).replace("//", "//me:hush@")), anonymous()), words);
    }
    assert_fails(File::with_options().remote(anonymous()).open_rw(server.url("bucket/a.h5?hush")), "can only be read");
    Ok(())
}

/// Gives the file other values, and another time.
fn change(server: &Server, name: &str) -> Result<()> {
    File::open_rw(server.path(name))?.dataset("data")?.write_raw(&vec![7_u32; 1_000_000])?;
    Ok(fs::File::open(server.path(name))?
        .set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30))?)
}

#[test]
fn a_file_that_changes_while_it_is_read_is_an_error() -> Result<()> {
    let server = Server::nginx(false);
    for path in ["bucket/a.h5", "untagged/a.h5"] {
        publish(&server, "a.h5");
        let data = open(&server.url(path), anonymous())?.dataset("data")?;
        change(&server, "a.h5")?;
        assert_fails(data.read_raw::<u32>(), "changed on the server");
    }
    Ok(())
}

#[test]
fn links_lead_only_to_the_same_server() -> Result<()> {
    let (server, other) = (Server::nginx(false), Server::nginx(false));
    publish(&server, "beside.h5");
    publish(&other, "other.h5");
    let file = File::create(server.path("links.h5"))?;
    file.link_external("beside.h5", "data", "beside")?;
    file.link_external(other.url("bucket/other.h5"), "data", "elsewhere")?;
    file.link_external(other.path("other.h5").to_str().unwrap(), "data", "local")?;
    assert_fails(file.dataset("elsewhere"), "does not exist");
    file.close()?;
    let file = open(&server.url("bucket/links.h5"), anonymous())?;
    assert!(file.dataset("beside")?.read_raw::<u32>()? == values(1_000_000));
    assert_fails(file.dataset("elsewhere"), "does not exist");
    assert_fails(file.dataset("local"), "does not exist");
    assert_eq!(other.requests(), [""; 0]);
    Ok(())
}

#[test]
fn s3_takes_keys_from_the_caller_the_environment_or_a_profile() {
    let (server, url) = (Server::s3(), "s3://bucket/a b+c.h5");
    publish(&server, "a b+c.h5");
    server.upload("a b+c.h5", "bucket");
    server.upload("a b+c.h5", "public");
    let endpoint = server.url("");
    let with = |credentials| RemoteSpec { endpoint: Some(endpoint.clone()), credentials, ..RemoteSpec::default() };
    let keys = |secret: &str| with(Credentials::Keys { id: KEY_ID.into(), secret: secret.into(), token: None });
    assert_reads(url, keys(SECRET));
    assert_reads(&server.url("bucket/a%20b%2Bc.h5"), keys(SECRET));
    assert_fails(open(url, keys("hush")), "access is denied");
    assert_fails(open(url, with(Credentials::Anonymous)), "the server answered 403");
    assert_reads("s3://public/a b+c.h5", with(Credentials::Anonymous));
    assert_fails(open("s3://bucket/absent.h5", keys(SECRET)), "no such file");
    assert!(!format!("{:?}", keys(SECRET)).contains(SECRET));

    let profiles = server.folder.path().join("credentials");
    fs::write(&profiles, format!("[lab]\naws_access_key_id = {KEY_ID}\naws_secret_access_key = {SECRET}\n")).unwrap();
    let (tuple, at) = (format!("--s3-cred=(us-east-1,{KEY_ID},{SECRET})"), format!("--endpoint-url={endpoint}"));
    for done in [
        command(&["ls", "--vfd=ros3", &tuple, &at, url], &[]),
        command(
            &["dump", "-H", url],
            &[("AWS_ENDPOINT_URL", &endpoint), ("AWS_ACCESS_KEY_ID", KEY_ID), ("AWS_SECRET_ACCESS_KEY", SECRET)],
        ),
        command(
            &["ls", &at, url],
            &[("AWS_PROFILE", "lab"), ("AWS_SHARED_CREDENTIALS_FILE", profiles.to_str().unwrap())],
        ),
    ] {
        assert!(done.status.success() && String::from_utf8_lossy(&done.stdout).contains("1000000"), "{done:?}");
    }

    let data = open(url, keys(SECRET)).unwrap().dataset("data").unwrap();
    change(&server, "a b+c.h5").unwrap();
    server.upload("a b+c.h5", "bucket");
    assert_fails(data.read_raw::<u32>(), "changed on the server");
}

#[test]
fn no_command_prints_a_secret() {
    let server = Server::nginx(false);
    publish(&server, "a.h5");
    let copy = server.path("copy.h5");
    for url in ["signed/a.h5?token=hush", "forbidden/a.h5?token=hush"].map(|path| server.url(path)) {
        let lines = [
            &["ls", &url][..],
            &["ls", "-v", &url],
            &["dump", "-H", &url],
            &["check", &url],
            &["diff", "-v", &url, &url],
        ];
        let more = [
            &["stat", &url][..],
            &["repack", "-v", &url, copy.to_str().unwrap()],
            &["advise", &url, "data", "--access=9"],
        ];
        for arguments in lines.into_iter().chain(more) {
            let done = command(&[arguments, &["--anonymous"]].concat(), &[]);
            assert_eq!(done.status.success(), url.contains("signed"), "{arguments:?}: {done:?}");
            assert!(!String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).contains("hush"), "{arguments:?}");
        }
    }
}

#[test]
fn https_needs_a_certificate_that_is_trusted() {
    let server = Server::nginx(true);
    publish(&server, "a.h5");
    let url = server.url("bucket/a.h5").replace("http:", "https:");
    let trusting = |name| {
        let local = server.path("a.h5");
        let authority = server.folder.path().join(name);
        command(
            &["diff", "--anonymous", &url, local.to_str().unwrap()],
            &[("SSL_CERT_FILE", authority.to_str().unwrap())],
        )
    };
    assert!(trusting("authority.pem").status.success());
    let refused = trusting("server.pem");
    assert!(
        !refused.status.success() && String::from_utf8_lossy(&refused.stderr).contains("certificate"),
        "{refused:?}"
    );
}
