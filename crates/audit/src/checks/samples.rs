//! Both codecs' round trips of the files of a set, and what is wrong with one.

use std::fs::File;
use std::path::PathBuf;

use arh_contract::text::commas;
use arh_contract::{Failure, HostError, OrHost};
use arh_engine::Reuse;
use arh_grader::Corpus;
use arh_harness::in_parallel;

use super::pair::Pair;
use super::sets::Set;
use crate::bench::input;
use crate::codec::Trip;
use crate::files;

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

    pub fn flaw(&self, max_harm_percent: u32) -> Option<Flaw<'_>> {
        let file = &self.name;
        if let Some(fault) = self.subject.fault() {
            let new = self.beside.as_ref().is_none_or(|beside| beside.archive.is_ok());
            return Some(Flaw { file, new, message: format!("the round trip of {file} fails: {fault}") });
        }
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
pub fn read(set: &Set) -> Result<Vec<(&str, Corpus)>, HostError> {
    let read_start = |path: &PathBuf| {
        let bytes = File::open(path).and_then(|file| files::read_start(file, set.max_file_bytes));
        // An entry's error is public, so this names no file.
        input(&bytes.or_host(format_args!("read a file of the set `{}`", set.category))?)
    };
    set.files.iter().map(|(name, path)| Ok((name.as_str(), read_start(path)?))).collect()
}

pub fn measure(pair: &Pair, set: &Set, inputs: &[(&str, Corpus)]) -> Result<Vec<Sample>, Failure> {
    // Whoever can read the cache would learn the sizes.
    let reuse = if set.private { Reuse::Never } else { Reuse::Take(0) };
    in_parallel(inputs, |(name, input)| {
        let (subject, beside) =
            pair.both(|codec| codec.trip_within(input, codec.patience_s(input.size()), reuse))?;
        Ok(Sample { name: name.to_string(), bytes: input.size(), subject, beside })
    })
}
