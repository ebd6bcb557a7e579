//! The manual's examples in the shell, Python and C. A page's run in order, in a folder that `files.py` has filled.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use pentad_conformance::pages::{Example, examples};
use pentad_testkit::{Peer, dist, dist_mpi, output, target, workspace};

use crate::parallel::Build;
use crate::storage::servers::Server;

/// What each script starts with. CI itself runs the tasks, so here they need only exist.
const PRELUDE: &str = r#"
trap '[[ $? = 1 && $BASH_COMMAND = *" diff "* ]] || { echo "failed: $BASH_COMMAND" >&2; exit 1; }' ERR
cargo() {
    case "$*" in
        run*"--example quickstart") "$QUICKSTART" ;;
        xtask*) "$XTASK" help "$2" ;;
        *) echo "this test cannot run: cargo $*" >&2; false ;;
    esac
}
"#;

/// The one host that examples name. A server on loopback stands in for it, and for S3.
const HOST: &str = "https://example.org/data/";

struct Reader<'a> {
    folder: tempfile::TempDir,
    server: &'a Server,
}

impl<'a> Reader<'a> {
    fn new(server: &'a Server) -> Self {
        let folder = tempfile::tempdir().unwrap();
        output(Command::new("cp").arg("-r").arg(server.path(".")).arg(folder.path()));
        fs::create_dir(folder.path().join("target")).unwrap();
        symlink(dist(), folder.path().join("target/dist")).unwrap();
        Self { folder, server }
    }

    /// Runs `script` with the programs under `prefixes`, and returns what it printed.
    fn shell(&self, script: &str, prefixes: [PathBuf; 2]) -> String {
        let elsewhere = script.replace(HOST, "").replace("s3://", "");
        assert!(!elsewhere.contains("://"), "examples may name only {HOST} and s3://bucket/");
        let path = prefixes.map(|prefix| prefix.join("bin")).into_iter().chain(["/usr/bin".into(), "/bin".into()]);
        let mut bash = Command::new("timeout");
        bash.args(["300", "bash", "-c"])
            .arg(format!("{PRELUDE}{}\nexit 0", script.replace(HOST, &self.server.url("bucket/"))));
        bash.current_dir(&self.folder).env_clear().env("HOME", self.folder.path());
        bash.env("PATH", std::env::join_paths(path).unwrap()).env("AWS_ENDPOINT_URL", self.server.url(""));
        bash.env("PYTHONPATH", workspace().join("python")).env("PYTHONDONTWRITEBYTECODE", "1").env("DIST", dist());
        bash.env("QUICKSTART", env!("CARGO_BIN_EXE_readme-quickstart")).env("XTASK", target().join("debug/xtask"));
        output(bash.env("UCX_TLS", "self,sm").env("UCX_MEM_EVENTS", "no").env("OPENBLAS_NUM_THREADS", "1"))
    }

    fn run(&self, script: &str) -> String {
        if !script.contains("mpiexec") {
            return self.shell(script, [dist(), Peer::Serial.prefix()]);
        }
        let _turn = Build::on(Peer::Mpich);
        self.shell(script, [dist_mpi(), Peer::Mpich.prefix()])
    }

    fn run_file(&self, name: &str, text: &str, script: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
        self.run(script);
    }

    fn follow(&self, Example { language, text, .. }: &Example) {
        match language.as_str() {
            "sh" => _ = self.run(text),
            // A command that is shown with its output must print just that.
            "console" => {
                for (command, shown) in format!("\n{text}").trim_end().split("\n$ ").skip(1).map(split_first_line) {
                    let printed = self.run(command);
                    let is_as_shown = printed.trim_end().lines().map(str::trim_end).eq(shown.lines());
                    assert!(shown.is_empty() || is_as_shown, "{command} prints\n{printed}");
                }
            }
            "python" => self.run_file("example.py", text, "pentad run -- python example.py"),
            "c" => {
                let headers = "#include <hdf5.h>\n#include <pentad.h>\n#include <stdio.h>\n";
                let whole = format!("{headers}int main(void) {{\n{text}}}\n");
                let script = "cc -Werror example.c -I$DIST/include -L$DIST/lib -lhdf5 -Wl,-rpath,$DIST/lib; ./a.out";
                self.run_file("example.c", if text.contains("int main(") { text } else { &whole }, script);
            }
            // It needs a feature that doctests lack, so it must be a copy of an example that another test runs.
            "rust,ignore" => {
                let mut programs = workspace().join("crates/pentad/examples").read_dir().unwrap();
                assert!(programs.any(|entry| fs::read_to_string(entry.unwrap().path()).unwrap().ends_with(text)));
            }
            "rust" | "rust,no_run" | "text" | "toml" | "json" => {}
            other => panic!("nothing runs examples in {other:?}"),
        }
    }
}

fn split_first_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

#[test]
fn every_example_runs() {
    let (server, files) = (Server::nginx(false), Path::new(file!()).with_file_name("files.py"));
    output(Peer::Serial.command("python").arg(workspace().join(files)).current_dir(server.path("")));
    let examples = examples(workspace());
    assert!(examples.len() > 15);
    for page in examples.chunk_by(|a, b| a.page == b.page) {
        let reader = Reader::new(&server);
        for example in page {
            println!("{}.md, line {}", example.page, example.line);
            reader.follow(example);
        }
    }
}
