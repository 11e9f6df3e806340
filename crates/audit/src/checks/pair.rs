//! The two codecs that every check runs.

use std::time::SystemTime;

use arh_contract::Failure;
use arh_engine::{Built, Reuse};
use arh_grader::Corpus;
use arh_harness::in_parallel;

use crate::Depth;
use crate::bench::Bench;
use crate::codec::{Codec, Trip};

/// The codec under audit, and the one that it is compared with.
pub struct Pair<'a> {
    pub bench: &'a Bench<'a>,
    pub subject: Codec<'a>,
    /// `None` too if it does not build, and then every finding is new.
    pub beside: Option<Codec<'a>>,
    /// A time after each codec's first run.
    pub probed: SystemTime,
}

impl<'a> Pair<'a> {
    pub fn new(bench: &'a Bench<'a>, subject: Built) -> Result<Self, Failure> {
        let beside =
            bench.audit.beside.map(|beside| bench.try_build(beside.tree, false)).transpose()?.flatten();
        Ok(Self {
            bench,
            subject: Codec::new(bench, subject)?,
            beside: beside.map(|built| Codec::new(bench, built)).transpose()?,
            probed: SystemTime::now(),
        })
    }

    pub fn depth(&self) -> Depth {
        self.bench.audit.depth
    }

    /// Does `work` with the subject and with the codec beside it, at once.
    pub fn both<T: Send + Clone>(
        &self,
        work: impl Fn(&Codec<'a>) -> Result<T, Failure> + Sync,
    ) -> Result<(T, Option<T>), Failure> {
        let other = self.beside.as_ref().filter(|beside| beside.built.hash != self.subject.built.hash);
        let codecs: Vec<_> = [&self.subject].into_iter().chain(other).collect();
        let mut done = in_parallel(&codecs, |codec| work(codec))?;
        let subject = done[0].clone();
        let beside = if self.beside.is_some() { done.pop() } else { None };
        Ok((subject, beside))
    }

    /// The subject's round trip. The codec beside it runs only to tell whether a failure is new.
    pub fn beside_on_failure(&self, input: &Corpus, reuse: Reuse) -> Result<(Trip, Option<Trip>), Failure> {
        let subject = self.subject.trip(input, reuse)?;
        let beside = match &self.beside {
            Some(beside) if subject.archive.is_err() && beside.built.hash == self.subject.built.hash => {
                Some(subject.clone())
            }
            Some(beside) if subject.archive.is_err() => Some(beside.trip(input, reuse)?),
            _ => None,
        };
        Ok((subject, beside))
    }

    /// `always`, then `compared` if there is a codec to compare with.
    pub fn columns(&self, always: &[&'static str], compared: &[&'static str]) -> Vec<&'static str> {
        [always, if self.beside.is_some() { compared } else { &[] }].concat()
    }
}
