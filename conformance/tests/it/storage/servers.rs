//! nginx and an S3 server on loopback, both serving one temporary folder.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use pentad_testkit::{Peer, output};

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

pub struct Server {
    process: Child,
    port: u16,
    pub folder: tempfile::TempDir,
}

/// Asks `is_done` until it agrees.
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(20), "the server did not answer");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Server {
    fn start(command: impl FnOnce(&std::path::Path, u16) -> Command) -> Self {
        // One at a time, so that no two are given the same free port.
        static STARTING: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _turn = STARTING.lock();
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir_all(folder.path().join("data/bucket")).unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut command = command(folder.path(), port);
        let process = command.current_dir(&folder).env_clear().stderr(Stdio::null()).spawn().unwrap();
        let mut server = Self { process, port, folder };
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
                settings = settings.replace("; TLS", " ssl; ssl_certificate server.pem; ssl_certificate_key server.key;");
            }
            fs::write(folder.join("nginx.conf"), settings.replace("TLS", "")).unwrap();
            let mut command = Command::new(Peer::Servers.prefix().join("sbin/nginx"));
            command.arg("-p").arg(folder).args(["-c", "nginx.conf", "-e", "error.log"]);
            command
        })
    }

    /// Serves the bucket `bucket`, to anyone or only to the holder of the test keys.
    pub fn s3(is_public: bool) -> Self {
        Self::start(|_, port| {
            let mut command = Peer::Servers.command("rclone");
            command.args(["serve", "s3", "data", "--config", "none.conf", "--dir-cache-time", "0s"]);
            command.arg(format!("--addr=127.0.0.1:{port}")).args((!is_public).then(|| format!("--auth-key={KEY_ID},{SECRET}")));
            command
        })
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
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.write_all(b"GET /mark HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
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
