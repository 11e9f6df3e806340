//! Some of a dataset's files, copied to a temporary folder under plain names, and a peer's passes over them.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use arh_contract::digest::sha256_of_reader;
use arh_contract::{HostError, OrHost, Side};
use arh_grader::Item;
use arh_harness::scratch::Scratch;

use super::catalog::{Call, DICTIONARY};
use super::process::{Trouble, plain_command, run};

const MAX_FILES: usize = 2000;
const MAX_BYTES: u64 = 256 << 20;

/// Cuts `items` into parts that a command line and the temporary folder can hold.
pub fn batches(items: &[Item]) -> Vec<&[Item]> {
    let mut batches = Vec::new();
    let mut rest = items;
    while !rest.is_empty() {
        let mut bytes = 0;
        let fitting = rest.iter().take(MAX_FILES).take_while(|item| {
            bytes += item.size();
            bytes <= MAX_BYTES
        });
        let (batch, later) = rest.split_at(fitting.count().max(1));
        batches.push(batch);
        rest = later;
    }
    batches
}

/// Where a pass leaves what it makes.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Files,
    /// Making a file can take longer than compressing it.
    Nowhere,
}

pub struct Batch<'a> {
    items: &'a [Item],
    scratch: Scratch,
}

impl<'a> Batch<'a> {
    pub fn new(items: &'a [Item], dictionary: Option<&[u8]>) -> Result<Self, HostError> {
        let batch = Self { items, scratch: Scratch::new().or_host(storing())? };
        for (item, name) in items.iter().zip(batch.names()) {
            let content = item.open()?;
            let copy = || io::copy(&mut content.attachment()?.0, &mut File::create(batch.path(&name))?);
            copy().or_host(storing())?;
            content.check_unchanged()?;
        }
        if let Some(dictionary) = dictionary {
            fs::write(batch.path(DICTIONARY), dictionary).or_host(storing())?;
        }
        Ok(batch)
    }

    pub fn folder(&self) -> &Path {
        self.scratch.path()
    }

    pub fn names(&self) -> impl Iterator<Item = String> + use<> {
        (0..self.items.len()).map(|number| number.to_string())
    }

    /// How often a pass starts the program.
    pub fn launches(&self, call: &Call) -> u32 {
        match call {
            Call::Files { .. } => 1,
            Call::Filter(_) => self.items.len() as u32,
        }
    }

    /// Runs one side on every file, and gives its CPU time.
    pub fn pass(&self, call: &Call, side: Side, output: Output) -> Result<Duration, Trouble> {
        let plain: Vec<String> = self.names().collect();
        let archives: Vec<String> = plain.iter().map(|name| archive_name(call, name)).collect();
        let (inputs, outputs) = if side == Side::Compress { (plain, archives) } else { (archives, plain) };
        match call {
            Call::Files { encoder, decoder, .. } => {
                // zopfli and bzip3 keep their input unasked, and some of their versions refuse `-k`.
                let keep = |words: &str| {
                    if words.starts_with("zopfli") || words.starts_with("bzip3") { "" } else { "-k" }
                };
                let words = match (side, output) {
                    (Side::Compress, Output::Files) => format!("{encoder} {}", keep(encoder)),
                    (Side::Compress, Output::Nowhere) => format!("{encoder} -c"),
                    (Side::Decompress, Output::Files) => format!("{decoder} -d {}", keep(decoder)),
                    (Side::Decompress, Output::Nowhere) => format!("{decoder} -t"),
                };
                run(plain_command(&words).args(inputs).current_dir(self.folder()), self.folder())
            }
            Call::Filter(script) => {
                let script = if side == Side::Compress { script.clone() } else { format!("{script} -d") };
                let filter = |(input, name): (&String, &String)| {
                    let to = if output == Output::Files { self.path(name) } else { "/dev/null".into() };
                    let mut shell = Command::new("/bin/sh");
                    shell.args(["-c", &script]);
                    shell.stdin(File::open(self.path(input)).or_host(storing())?);
                    shell.stdout(File::create(to).or_host(storing())?);
                    run(&mut shell, self.folder())
                };
                inputs.iter().zip(&outputs).map(filter).sum()
            }
        }
    }

    /// `None` if one is missing.
    pub fn archive_sizes(&self, call: &Call) -> Option<Vec<u64>> {
        self.names().map(|name| Some(self.path(&archive_name(call, &name)).metadata().ok()?.len())).collect()
    }

    /// So that only the decoder can bring them back.
    pub fn remove_originals(&self) -> Result<(), HostError> {
        self.names().try_for_each(|name| fs::remove_file(self.path(&name))).or_host(storing())
    }

    pub fn holds_originals(&self) -> bool {
        self.items.iter().zip(self.names()).all(|(item, name)| {
            File::open(self.path(&name)).and_then(sha256_of_reader).is_ok_and(|hash| hash == item.sha256())
        })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }
}

fn archive_name(call: &Call, name: &str) -> String {
    match call {
        Call::Files { suffix, .. } => format!("{name}.{suffix}"),
        Call::Filter(_) => format!("{name}.packed"),
    }
}

fn storing() -> String {
    format!("use the temporary folder {}", std::env::temp_dir().display())
}
