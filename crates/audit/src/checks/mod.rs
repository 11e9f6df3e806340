//! The checks that run the codecs.

mod determinism;
mod ladder;
mod scale;
mod sets;
mod tails;
mod unrelated;

use std::time::SystemTime;

use arh_contract::Failure;
use arh_harness::{Variant, in_parallel};

use crate::Depth;
use crate::bench::Bench;
use crate::codec::Codec;
use crate::report::Part;

/// The codec under audit, and the one that it is compared with.
struct Pair<'a> {
    bench: &'a Bench<'a>,
    subject: Codec<'a>,
    /// `None` too if it does not build, and then every finding is new.
    beside: Option<Codec<'a>>,
    /// A time after each codec's first run.
    probed: SystemTime,
}

pub fn run(bench: &Bench) -> Result<Vec<Part>, Failure> {
    let sets = sets::find(bench)?;
    let pair = &Pair::new(bench)?;
    // The longest first, so that the cores finish together.
    let checks: [&(dyn Fn() -> Result<Part, Failure> + Sync); 4] =
        [&|| scale::check(pair), &|| tails::check(pair), &|| unrelated::check(pair, &sets), &|| {
            determinism::check(pair)
        }];
    // What a codec does with a private file must not show in the other checks' times.
    let mut parts = match sets.iter().any(|set| set.private) {
        true => checks.iter().map(|check| check()).collect(),
        false => in_parallel(&checks, |check| check()),
    }?;
    parts.swap(0, 1);
    Ok(parts)
}

impl<'a> Pair<'a> {
    fn new(bench: &'a Bench<'a>) -> Result<Self, Failure> {
        let audit = bench.audit;
        let subject = audit.challenge.build(audit.subject, &Variant::default(), audit.watch)?;
        let beside = audit.beside.map(|beside| bench.try_build(beside.tree, false)).transpose()?.flatten();
        Ok(Self {
            bench,
            subject: Codec::new(bench, &subject)?,
            beside: beside.map(|programs| Codec::new(bench, &programs)).transpose()?,
            probed: SystemTime::now(),
        })
    }

    fn depth(&self) -> Depth {
        self.bench.audit.depth
    }

    /// Does `work` with the subject and with the codec beside it, at once.
    fn both<T: Send + Clone>(
        &self,
        work: impl Fn(&Codec<'a>) -> Result<T, Failure> + Sync,
    ) -> Result<(T, Option<T>), Failure> {
        let other = self.beside.as_ref().filter(|beside| beside.name != self.subject.name);
        let codecs: Vec<_> = [&self.subject].into_iter().chain(other).collect();
        let mut done = in_parallel(&codecs, |codec| work(codec))?;
        Ok((done[0].clone(), done.pop().filter(|_| self.beside.is_some())))
    }

    /// `always`, then `compared` if there is a codec to compare with.
    fn columns(&self, always: &[&'static str], compared: &[&'static str]) -> Vec<&'static str> {
        [always, if self.beside.is_some() { compared } else { &[] }].concat()
    }
}
