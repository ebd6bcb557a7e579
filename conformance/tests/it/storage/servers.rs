//! nginx and an S3 server on loopback, each with a temporary folder.

use std::fs;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use pentad_testkit::{Peer, output};
use serde_json::json;

pub const KEY_ID: &str = "TESTKEYID";
pub const SECRET: &str = "test-secret-0123456789";

/// Without a master process nginx keeps its user, but as root it still looks that name up.
const NGINX: &str = "
user root root; daemon off; master_process off; pid nginx.pid; error_log error.log; events {}
http {
  log_format short '$status $uri'; access_log access.log short; root data;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; scgi_temp_path tmp; uwsgi_temp_path tmp;
  server {
    listen 127.0.0.1:PORT; TLS
    location /whole/ { alias data/bucket/; max_ranges 0; }
    location /untagged/ { alias data/bucket/; etag off; }
    location /forbidden/ { return 403 'denied: $request_uri'; }
    location /broken/ { return 400 '<Code>ExpiredToken</Code> $request_uri'; }
    location /signed/ { alias data/bucket/; if ($arg_token != 'hush') { return 403; } }
    location /basic/ { alias data/bucket/; if ($http_authorization != 'Basic bWU6aHVzaA==') { return 401; } }
    location /busy/ { alias data/bucket/; if (-f data/busy) { return 503; } }
    location ~ ^/moved/(.*) { return 302 /bucket/$1; }
  }
}";

const SEAWEED: &str = "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.raftHashicorp
    -master.electionTimeout=300ms -master.heartbeatInterval=100ms -master.volumeSizeLimitMB=64 -volume.max=32
    -filer.localSocket=filer.sock -s3 -s3.config=s3.json -s3.localSocket=s3.sock -s3.port.iceberg=0";

pub struct Server {
    process: Child,
    port: u16,
    upload_port: u16,
    pub folder: tempfile::TempDir,
}

/// Asks `is_done` until it agrees.
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(40), "the server did not answer");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A port that no other call is given while the listener lives.
fn free_port() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

fn exchange(port: u16, request: &[u8]) -> std::io::Result<String> {
    let mut stream = TcpStream::connect(("127.0.0.1", port))?;
    stream.write_all(request)?;
    std::io::read_to_string(stream)
}

impl Server {
    fn start(command: impl FnOnce(&std::path::Path, u16) -> Command) -> Self {
        // One at a time, so that no two are given the same free port.
        static STARTING: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _turn = STARTING.lock();
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir_all(folder.path().join("data/bucket")).unwrap();
        let port = free_port().1;
        let mut command = command(folder.path(), port);
        let process = command.current_dir(&folder).env_clear().stderr(Stdio::null()).spawn().unwrap();
        let mut server = Self { process, port, upload_port: 0, folder };
        wait_until(|| {
            assert!(server.process.try_wait().unwrap().is_none(), "{command:?} ended");
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        server
    }

    /// With `tls`, its certificate is signed by `authority.pem` in its folder.
    pub fn nginx(tls: bool) -> Self {
        Self::start(|folder, port| {
            let mut settings = NGINX.replace("PORT", &port.to_string());
            if tls {
                let certify = |options: &str| {
                    let common = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split(' ');
                    output(Peer::Servers.command("openssl").args(common).args(options.split(' ')).current_dir(folder));
                };
                certify("-subj /CN=authority -keyout authority.key -out authority.pem");
                certify(
                    "-subj /CN=server -keyout server.key -out server.pem -CA authority.pem -CAkey authority.key \
                     -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
                );
                settings =
                    settings.replace("; TLS", " ssl; ssl_certificate server.pem; ssl_certificate_key server.key;");
            }
            fs::write(folder.join("nginx.conf"), settings.replace("TLS", "")).unwrap();
            let mut command = Command::new(Peer::Servers.prefix().join("sbin/nginx"));
            command.arg("-p").arg(folder).args(["-c", "nginx.conf", "-e", "error.log"]);
            command
        })
    }

    /// Anyone may read the bucket `public`, and the holder of the test keys any other.
    pub fn s3() -> Self {
        let mut filer = 0;
        let mut server = Self::start(|folder, port| {
            let user =
                json!({"name": "me", "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}], "actions": ["Read"]});
            let identities = json!({"identities": [user, {"name": "anonymous", "actions": ["Read:public"]}]});
            fs::write(folder.join("s3.json"), identities.to_string()).unwrap();
            let mut command = Peer::Servers.command("weed");
            command.args(SEAWEED.split_whitespace()).arg(format!("-s3.port={port}"));
            let names = [
                "filer.port",
                "filer.port.grpc",
                "master.port",
                "master.port.grpc",
                "volume.port",
                "volume.port.grpc",
                "s3.port.grpc",
            ];
            let ports = std::iter::repeat_with(free_port).take(names.len() + 1).collect::<Vec<_>>();
            let mut ports = ports.iter().map(|free| free.1).filter(|&other| other != port).peekable();
            filer = *ports.peek().unwrap();
            command.args(names.iter().zip(ports).map(|(name, port)| format!("-{name}={port}")));
            command
        });
        server.upload_port = filer;
        server
    }

    /// Puts the file at `self.path(name)` into a bucket of the S3 server.
    pub fn upload(&self, name: &str, bucket: &str) {
        let (body, key) = (fs::read(self.path(name)).unwrap(), name.replace(' ', "%20"));
        let head = format!("PUT /buckets/{bucket}/{key} HTTP/1.0\r\nContent-Length: {}\r\n\r\n", body.len());
        wait_until(|| {
            exchange(self.upload_port, &[head.as_bytes(), &body].concat()).is_ok_and(|answer| answer.contains(" 201 "))
        });
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}/{path}", self.port)
    }

    /// Where the object `name` of the bucket is kept.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("data/bucket").join(name)
    }

    /// The status and path of each request that nginx has answered.
    pub fn requests(&self) -> Vec<String> {
        // It does one thing at a time, so this answer follows every earlier line of the log.
        exchange(self.port, b"GET /mark HTTP/1.0\r\n\r\n").unwrap();
        let log = fs::read_to_string(self.folder.path().join("access.log")).unwrap();
        log.lines().filter(|line| !line.ends_with("/mark")).map(str::to_owned).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
