//! Round trips of inputs at the edges of what a codec can meet.

use arh_contract::Failure;
use arh_contract::text::commas;
use arh_harness::in_parallel;

use super::pair::Pair;
use crate::bench::{LARGE_BYTES, SMALL_BYTES, input};
use crate::codec::Trip;
use crate::report::{Check, Part};
use crate::{Depth, files, generate};

pub fn check(pair: &Pair) -> Result<Part, Failure> {
    let corpus = files::corpus_start(pair.bench.corpus, 2 * LARGE_BYTES as u64)?;
    let mut tails = [tiny(&corpus), patterns(&corpus, pair.bench.short_bytes(), "")].concat();
    if pair.depth() == Depth::Full {
        tails.extend(patterns(&corpus, LARGE_BYTES, "-large"));
    }
    let mut trips = in_parallel(&tails, |(_, bytes)| {
        let input = input(bytes)?;
        pair.both(|codec| codec.trip(&input))
    })?;
    tails.push(("corpus-start".into(), cut(&corpus, 0, pair.bench.probe.size() as usize)));
    trips.push(pair.both(|codec| Ok(codec.probed.clone()))?);

    let mut part =
        Part::new(Check::Tails, "Tails", &pair.columns(&["input", "bytes", "archive"], &["beside"]));
    for ((name, bytes), (subject, beside)) in tails.iter().zip(trips) {
        let size = commas(bytes.len());
        part.row(&[name, &size, &subject.cell(), &beside.as_ref().map(Trip::cell).unwrap_or_default()]);
        if let Some(fault) = subject.fault() {
            let new = beside.is_none_or(|beside| beside.archive.is_ok());
            part.find(name, new, format!("the round trip of `{name}` ({size} bytes) fails: {fault}"));
        }
    }
    Ok(part)
}

type Tail = (String, Vec<u8>);

fn cut(corpus: &[u8], start: usize, bytes: usize) -> Vec<u8> {
    corpus.iter().skip(start).take(bytes).copied().collect()
}

fn tiny(corpus: &[u8]) -> Vec<Tail> {
    let tails = [
        ("empty", Vec::new()),
        ("one-byte", b"a".to_vec()),
        ("all-byte-values", (0..=255).collect()),
        ("corpus-head", cut(corpus, 0, 4099.min(corpus.len() / 2))),
        ("corpus-scrap", cut(corpus, corpus.len() / 7, 13)),
    ];
    tails.map(|(name, bytes)| (name.to_owned(), bytes)).into()
}

fn patterns(corpus: &[u8], bytes: usize, suffix: &str) -> Vec<Tail> {
    let tails = [
        // These two always go past 16 bits: in a run's length, and in an archive's.
        ("zeros", vec![0; bytes.max(SMALL_BYTES)]),
        ("random", generate::random(bytes.max(SMALL_BYTES))),
        ("all-ff", vec![0xff; bytes]),
        ("period-1", vec![b'a'; bytes]),
        ("period-3", generate::periodic(b"Ab ", bytes)),
        ("period-257", generate::periodic(&generate::random(257), bytes)),
        ("de-bruijn", generate::de_bruijn(bytes)),
        ("fibonacci", generate::fibonacci(bytes)),
        ("thue-morse", generate::thue_morse(bytes)),
        ("integers", generate::integers(bytes)),
        ("utf-16", generate::utf16(&generate::lookalike(corpus, bytes), bytes)),
        // One byte beyond a window whose size is a power of two.
        ("far-repeat", generate::periodic(&generate::random((1 << bytes.ilog2()) + 1), bytes)),
        ("corpus-middle", cut(corpus, (corpus.len() / 3) | 1, bytes.min(corpus.len() / 2))),
    ];
    tails.map(|(name, bytes)| (format!("{name}{suffix}"), bytes)).into()
}
