//! The checks that run the codecs.

mod determinism;
mod ladder;
mod private;
mod samples;
mod scale;
mod sets;
mod tails;
mod unrelated;

use std::time::SystemTime;

use arh_contract::{Failure, HostError, separate};
use arh_engine::Built;
use arh_harness::in_parallel;

use crate::Depth;
use crate::bench::Bench;
use crate::codec::Codec;
use crate::report::{Check, Part};
use sets::Set;

/// The codec under audit, and the one that it is compared with.
struct Pair<'a> {
    bench: &'a Bench<'a>,
    subject: Codec<'a>,
    /// `None` too if it does not build, and then every finding is new.
    beside: Option<Codec<'a>>,
    /// A time after each codec's first run.
    probed: SystemTime,
}

type RunCheck<'a> = dyn Fn() -> Result<Part, Failure> + Sync + 'a;

pub fn run(bench: &Bench, subject: Built) -> Result<Vec<Part>, HostError> {
    let mut parts = Vec::new();
    if let Err(missed) = separate(run_in_time(bench, subject, &mut parts))? {
        parts.push(Part::unfinished("deadline", &missed));
    }
    Ok(parts)
}

/// Adds the checks that finish to `parts`. A fault is the missed deadline.
fn run_in_time(bench: &Bench, subject: Built, parts: &mut Vec<Part>) -> Result<(), Failure> {
    let is_hidden = |set: &Set| set.private && !bench.audit.show_private;
    let (hidden, shown): (Vec<_>, Vec<_>) = sets::find(bench)?.into_iter().partition(is_hidden);
    let pair = &Pair::new(bench, subject)?;

    // The longest first, so that the cores finish together.
    let checks: [&RunCheck; 4] =
        [&|| scale::check(pair), &|| tails::check(pair), &|| unrelated::check(pair, &shown), &|| {
            determinism::check(pair)
        }];
    let ended = in_parallel(&checks, |check| separate(check()))?;
    let missed = ended.iter().find_map(|ended| ended.as_ref().err()).cloned();
    parts.extend(ended.into_iter().flatten());
    parts.sort_by_key(Part::check);
    if let Some(missed) = missed {
        return Err(missed.into());
    }

    // Alone and last, so that what a codec does with a private file shows in no other time or error.
    if let Some(unrelated) = parts.iter_mut().find(|part| part.check() == Check::Unrelated) {
        private::check(pair, &hidden, unrelated)?;
    }
    Ok(())
}

impl<'a> Pair<'a> {
    fn new(bench: &'a Bench<'a>, subject: Built) -> Result<Self, Failure> {
        let beside =
            bench.audit.beside.map(|beside| bench.try_build(beside.tree, false)).transpose()?.flatten();
        Ok(Self {
            bench,
            subject: Codec::new(bench, subject)?,
            beside: beside.map(|built| Codec::new(bench, built)).transpose()?,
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
        let other = self.beside.as_ref().filter(|beside| beside.built.hash != self.subject.built.hash);
        let codecs: Vec<_> = [&self.subject].into_iter().chain(other).collect();
        let mut done = in_parallel(&codecs, |codec| work(codec))?;
        let subject = done[0].clone();
        let beside = if self.beside.is_some() { done.pop() } else { None };
        Ok((subject, beside))
    }

    /// `always`, then `compared` if there is a codec to compare with.
    fn columns(&self, always: &[&'static str], compared: &[&'static str]) -> Vec<&'static str> {
        [always, if self.beside.is_some() { compared } else { &[] }].concat()
    }
}
