//! The same input must give the same archive in any run and on any CPU.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use arh_contract::text::{commas, shorten};
use arh_contract::{Failure, HostError, OrHost, Side, Tree};
use arh_engine::Built;

use super::pair::Pair;
use crate::Depth;
use crate::bench::Bench;
use crate::codec::{Codec, Trip};
use crate::instructions::{self, Use};
use crate::report::{Check, Part};

/// Named to be linked first, so that its globals come before the codec's.
const SHIFT_LAYOUT: (&str, &str) = ("common/!shift_layout.c", include_str!("shift_layout.c"));

type Test<'a> = dyn Fn((&Codec, &Tree)) -> Result<Verdict, Failure> + 'a;

enum Verdict {
    Same,
    Differs(String),
    NotRun(&'static str),
}

pub fn check(pair: &Pair) -> Result<Part, Failure> {
    let bench = pair.bench;
    let mut part = Part::new(Check::Determinism, "Determinism", &["test", "result"]);
    let beside = pair.beside.as_ref().zip(bench.audit.beside.map(|beside| beside.tree));
    let subject = (&pair.subject, bench.audit.subject);

    wait_for_the_next_second(pair.probed);
    let repeats = |(codec, _): (&Codec, &Tree)| repeat(bench, codec);
    let layouts = |(codec, tree): (&Codec, &Tree)| shift(bench, codec, tree);
    let runs = format!("{} runs on {} bytes of the corpus", takes(bench), commas(bench.probe.size()));
    let mut add = |key: &str, title: &str, test: &Test| {
        let verdict = test(subject)?;
        match &verdict {
            Verdict::Same => part.row(&[&title, &"the same archive"]),
            Verdict::NotRun(reason) => part.row(&[&title, &format_args!("not run: {reason}")]),
            Verdict::Differs(message) => {
                part.row(&[&title, &"differs"]);
                let inherited = matches!(beside.map(test).transpose()?, Some(Verdict::Differs(_)));
                part.find(key, !inherited, message);
            }
        }
        Ok::<_, Failure>(verdict)
    };
    // Where no two runs agree, one more with another layout shows nothing.
    if !matches!(add("repeat", &runs, &repeats)?, Verdict::Differs(_)) {
        add("layout", "globals, heap and mappings moved", &layouts)?;
    }
    let programs = bench.audit.challenge.config.metric.format.programs();
    for side in [Side::Compress, Side::Decompress].into_iter().take(programs.len()) {
        scan(pair, side, &mut part)?;
    }
    Ok(part)
}

fn takes(bench: &Bench) -> u32 {
    match bench.audit.depth {
        Depth::Full => 16,
        Depth::Quick => 6,
        _ => 3,
    }
}

/// So that a codec which seeds from `time` meets two values.
fn wait_for_the_next_second(since: SystemTime) {
    let into_second = since.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().subsec_millis();
    // `time` reads a clock that lags by up to a tick.
    let wait = Duration::from_millis(u64::from(1020 - into_second));
    std::thread::sleep(wait.saturating_sub(since.elapsed().unwrap_or_default()));
}

/// The kernel gives each run other addresses.
fn repeat(bench: &Bench, codec: &Codec) -> Result<Verdict, Failure> {
    if codec.probed.archive.is_err() {
        return Ok(Verdict::NotRun("the round trip fails"));
    }
    for take in 1..takes(bench) {
        if let Some(how) = difference(&codec.probed, &codec.probe(take)?) {
            let causes = "look for an address, the clock or unset memory that reaches the output";
            return Ok(Verdict::Differs(format!(
                "not deterministic: a second run on the same input {how}; {causes}"
            )));
        }
    }
    Ok(Verdict::Same)
}

fn shift(bench: &Bench, codec: &Codec, tree: &Tree) -> Result<Verdict, Failure> {
    if codec.probed.archive.is_err() {
        return Ok(Verdict::NotRun("the round trip fails"));
    }
    let mut files = tree.files().clone();
    files.insert(SHIFT_LAYOUT.0.into(), SHIFT_LAYOUT.1.into());
    let shifted = Tree::new(files, u64::MAX).ok().map(|tree| bench.try_build(&tree, false)).transpose()?;
    let Some(built) = shifted.flatten() else {
        return Ok(Verdict::NotRun("the codec does not build with one more file"));
    };
    Ok(difference(&codec.probed, &Codec::new(bench, built)?.probed).map_or(Verdict::Same, |how| {
        let causes = "look for a read out of bounds, or a use of an address or its alignment";
        Verdict::Differs(format!(
            "with its memory laid out differently, a run on the same input {how}; {causes}"
        ))
    }))
}

fn difference(first: &Trip, second: &Trip) -> Option<String> {
    match second.fault() {
        Some(fault) => Some(format!("fails ({fault})")),
        None => (first.archive != second.archive).then(|| "gives a different archive".into()),
    }
}

fn scan(pair: &Pair, side: Side, part: &mut Part) -> Result<(), HostError> {
    let read = |built: &Built| {
        let program =
            if side == Side::Compress { &built.programs.compress } else { &built.programs.decompress };
        program.to_vec().or_host("read a program")
    };
    let executable = read(&pair.subject.built)?;
    let found = instructions::unportable(&executable);
    let names = found.keys().cloned().collect::<Vec<_>>().join(", ");
    let result = if found.is_empty() { "all portable".into() } else { shorten(&names, 100) };
    part.row(&[&format_args!("instructions of {side}"), &result]);
    if found.is_empty() {
        return Ok(());
    }

    let inherited = pair.beside.as_ref().map(|beside| read(&beside.built)).transpose()?;
    let inherited = inherited.map_or_else(BTreeMap::new, |beside| instructions::unportable(&beside));
    let debug = pair.bench.try_build(pair.bench.audit.subject, true)?;
    let with_symbols = debug.as_ref().map(read).transpose()?.unwrap_or_default();
    for (name, Use { reason, address }) in found {
        let place = instructions::function_at(address, &executable, &with_symbols)
            .map_or(format!("at {address:#x}"), |function| format!("in `{}`", shorten(&function, 200)));
        let message = format!("{side} has the instruction {name} {place}, which {reason}");
        part.find(format_args!("{side}/{name}"), !inherited.contains_key(&name), message);
    }
    Ok(())
}
