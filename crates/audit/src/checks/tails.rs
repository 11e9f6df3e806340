//! Round trips of inputs at the edges of what a codec can meet.

use arh_contract::Failure;
use arh_contract::text::commas;
use arh_engine::Reuse;
use arh_harness::in_parallel;

use super::pair::Pair;
use crate::bench::{LARGE_BYTES, SMALL_BYTES, input};
use crate::codec::Trip;
use crate::report::{Check, Part};
use crate::{Depth, generate};

pub fn check(pair: &Pair) -> Result<Part, Failure> {
    let corpus = pair.bench.corpus.text(2 * LARGE_BYTES as u64)?;
    let short_bytes = pair.bench.short_bytes();
    let mut tails = [tiny(&corpus), patterns(&corpus, short_bytes)].concat();
    if short_bytes < SMALL_BYTES {
        // On a small corpus the gate has little time, and the changed corpus comes first.
        let joined = sequences(&corpus, short_bytes / 8).into_iter().flat_map(|(_, bytes)| bytes);
        tails.push(("sequences".into(), joined.collect()));
    } else {
        tails.extend(sequences(&corpus, short_bytes));
    }
    if pair.depth() == Depth::Full {
        let large = [patterns(&corpus, LARGE_BYTES), sequences(&corpus, LARGE_BYTES)].concat();
        tails.extend(large.into_iter().map(|(name, bytes)| (format!("{name}-large"), bytes)));
    }
    let mut trips = in_parallel(&tails, |(_, bytes)| {
        let input = input(bytes)?;
        match pair.depth() {
            Depth::Gate => pair.beside_on_failure(&input, Reuse::Take(0)),
            _ => pair.both(|codec| codec.trip(&input, Reuse::Take(0))),
        }
    })?;
    tails.push(("corpus-start".into(), cut(&corpus, 0, pair.bench.probe.size() as usize)));
    trips.push(pair.both(|codec| Ok(codec.probed.clone()))?);

    let mut part =
        Part::new(Check::Tails, "Tails", &pair.columns(&["input", "bytes", "archive"], &["beside"]));
    for ((name, bytes), (subject, beside)) in tails.iter().zip(trips) {
        let size = commas(bytes.len());
        part.row(&[name, &size, &subject.cell(), &beside.as_ref().map_or("-".into(), Trip::cell)]);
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

fn patterns(corpus: &[u8], bytes: usize) -> Vec<Tail> {
    let tails = [
        // These two always go past 16 bits: in a run's length, and in an archive's.
        ("zeros", vec![0; bytes.max(SMALL_BYTES)]),
        ("random", generate::random(bytes.max(SMALL_BYTES))),
        ("all-ff", vec![0xff; bytes]),
        ("corpus-middle", cut(corpus, (corpus.len() / 3) | 1, bytes.min(corpus.len() / 2))),
    ];
    tails.map(|(name, bytes)| (name.to_owned(), bytes)).into()
}

fn sequences(corpus: &[u8], bytes: usize) -> Vec<Tail> {
    let tails = [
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
    ];
    tails.map(|(name, bytes)| (name.to_owned(), bytes)).into()
}
