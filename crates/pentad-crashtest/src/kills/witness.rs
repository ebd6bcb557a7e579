//! libhdf5, looking on from another process.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use crate::{Model, Node, Table};

/// A Python process with h5py.
pub struct Witness {
    child: Child,
    answers: BufReader<ChildStdout>,
}

fn numbers(hex: &str) -> Result<Vec<i32>> {
    let words = (0..hex.len()).step_by(8).map(|at| u32::from_str_radix(&hex[at..at + 8], 16));
    words.map(|word| Ok(word?.swap_bytes() as i32)).collect()
}

impl Witness {
    /// Starts it in the interpreter `python`.
    pub fn new(mut python: Command) -> Result<Self> {
        python.env("OPENBLAS_NUM_THREADS", "1").args(["-c", include_str!("witness.py")]);
        let mut child = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        Ok(Self { answers: BufReader::new(child.stdout.take().context("no pipe")?), child })
    }

    fn ask(&mut self, verb: &str, path: &Path, more: &[&str]) -> Result<Vec<String>> {
        let request = [&[verb, path.to_str().context("the path is not text")?], more].concat().join("\t");
        writeln!(self.child.stdin.as_ref().context("no pipe")?, "{request}")?;
        let mut lines = Vec::new();
        for line in (&mut self.answers).lines() {
            match line? {
                line if line == "done" => return Ok(lines),
                line => lines.push(line),
            }
        }
        bail!("libhdf5 failed at `{request}`")
    }

    /// Has libhdf5 create a file whose lower version bound is `libver`, as h5py spells it.
    pub fn make(&mut self, path: &Path, libver: &str) -> Result<()> {
        self.ask("make", path, &[libver]).map(drop)
    }

    /// Has libhdf5 fill the dataset `field` with fives. It is killed after the `ending`: `close`, `flush` or `write`.
    pub fn edit(&mut self, path: &Path, ending: &str) -> Result<()> {
        self.ask("edit", path, &[ending]).map(drop)
    }

    /// What libhdf5 finds in a file of numbers, unless it refuses to open it.
    pub fn look(&mut self, path: &Path) -> Result<Option<Model>> {
        let mut nodes = Vec::<(String, Node)>::new();
        for line in self.ask("look", path, &[])? {
            match (&line.split(' ').collect::<Vec<_>>()[..], nodes.last_mut()) {
                (["refused"], _) => return Ok(None),
                (&["node", path], _) => nodes.push((path.into(), Node::default())),
                (&["attribute", name, hex], Some((_, node))) => _ = node.attributes.insert(name.into(), numbers(hex)?),
                (["table", columns, hex], Some((_, node))) => {
                    node.table =
                        Some(Arc::new(Table { columns: columns.parse()?, values: numbers(hex)?, ..Table::default() }));
                }
                _ => bail!("libhdf5 answered `{line}`"),
            }
        }
        Ok(Some(Model(nodes.into_iter().collect())))
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.child.wait();
    }
}
