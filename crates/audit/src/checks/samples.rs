//! Both codecs' round trips of the files of a set, and what is wrong with one.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use arh_contract::text::commas;
use arh_contract::{Failure, HostError, OrHost};
use arh_engine::Reuse;
use arh_harness::in_parallel;

use super::pair::Pair;
use super::sets::Set;
use crate::Depth;
use crate::bench::input;
use crate::codec::Trip;
use crate::files::{self, SetKind};
use crate::pieces::piece;
use crate::report::percent;

/// A longer header is no harm, even to a tiny file.
const SPARE_BYTES: u64 = 64;

/// One file's round trips.
pub struct Sample {
    name: String,
    pub bytes: u64,
    pub subject: Trip,
    beside: Option<Trip>,
}

pub struct Flaw<'a> {
    pub file: &'a str,
    pub new: bool,
    pub message: String,
}

impl Sample {
    pub fn sizes(&self) -> Option<(u64, u64)> {
        Some((self.subject.bytes()?, self.beside.as_ref()?.bytes()?))
    }

    pub fn flaw(&self, max_harm_percent: Option<u32>) -> Option<Flaw<'_>> {
        let file = &self.name;
        if let Some(fault) = self.subject.fault() {
            let new = self.beside.as_ref().is_none_or(|beside| beside.archive.is_ok());
            return Some(Flaw { file, new, message: format!("the round trip of {file} fails: {fault}") });
        }
        let max_harm_percent = max_harm_percent?;
        let (subject, beside) = self.sizes()?;
        (subject > beside + beside * u64::from(max_harm_percent) / 100 + SPARE_BYTES).then(|| {
            let sizes =
                format!("{} bytes, against {} with the codec beside it", commas(subject), commas(beside));
            let message = format!(
                "the unrelated file {file} takes {sizes}, and max_harm_percent is {max_harm_percent}"
            );
            Flaw { file, new: true, message }
        })
    }
}

/// The start of each of a set's files, with its name.
pub struct Inputs<'a> {
    pub set: &'a Set,
    files: Vec<(&'a str, Vec<u8>)>,
}

impl Inputs<'_> {
    pub fn share_read(&self) -> String {
        percent(self.files.iter().map(|(_, bytes)| bytes.len() as u64).sum(), self.set.bytes)
    }
}

pub fn read(set: &Set) -> Result<Inputs<'_>, HostError> {
    let read_start = |path: &PathBuf| {
        let file = File::open(path)?;
        match set.kind {
            // A codec may store a table that ends within a row, and then nothing is tested.
            SetKind::Rest => piece(&file, 0, set.max_file_bytes),
            _ => files::read_start(file, set.max_file_bytes),
        }
    };
    let files = set.files.iter().map(|(name, path)| Ok((name.as_str(), read_start(path)?)));
    // An entry's error is public, so this names no file.
    let files = files
        .collect::<io::Result<_>>()
        .or_host(format_args!("read a file of the set `{}`", set.category))?;
    Ok(Inputs { set, files })
}

pub fn measure(pair: &Pair, inputs: &Inputs) -> Result<Vec<Sample>, Failure> {
    let set = inputs.set;
    // Whoever can read the cache would learn the sizes.
    let reuse = if set.is_private() { Reuse::Never } else { Reuse::Take(0) };
    let is_shown = pair.depth() != Depth::Gate && (!set.is_private() || pair.bench.audit.show_private);
    in_parallel(&inputs.files, |(name, bytes)| {
        let input = input(bytes)?;
        let (subject, beside) = match is_shown || set.max_harm_percent.is_some() {
            true => pair.both(|codec| codec.trip(&input, reuse))?,
            false => pair.beside_on_failure(&input, reuse)?,
        };
        Ok(Sample { name: name.to_string(), bytes: input.size(), subject, beside })
    })
}
