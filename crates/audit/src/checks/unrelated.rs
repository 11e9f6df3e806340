//! Data that the codec was not tuned on: it should do no harm there, and some of its gain should carry over.

use std::fs::File;
use std::time::{Duration, Instant};

use arh_contract::text::commas;
use arh_contract::{Failure, OrHost, Watch};
use arh_harness::in_parallel;

use super::Pair;
use super::sets::Set;
use crate::bench::input;
use crate::codec::Trip;
use crate::report::{Check, Part};
use crate::{Depth, files};

/// A longer header is no harm, even to a tiny file.
const SPARE_BYTES: u64 = 64;

/// One file's round trips.
struct Sample {
    name: String,
    bytes: u64,
    subject: Trip,
    beside: Option<Trip>,
}

struct Fault<'a> {
    file: &'a str,
    new: bool,
    message: String,
}

impl Sample {
    fn sizes(&self) -> Option<(u64, u64)> {
        Some((self.subject.bytes()?, self.beside.as_ref()?.bytes()?))
    }

    fn fault(&self, max_harm_percent: u32) -> Option<Fault<'_>> {
        let file = &self.name;
        if let Some(fault) = self.subject.fault() {
            let new = self.beside.as_ref().is_none_or(|beside| beside.archive.is_ok());
            return Some(Fault { file, new, message: format!("the round trip of {file} fails: {fault}") });
        }
        let (subject, beside) = self.sizes()?;
        (subject > beside + beside * u64::from(max_harm_percent) / 100 + SPARE_BYTES).then(|| {
            let sizes =
                format!("{} bytes, against {} with the codec beside it", commas(subject), commas(beside));
            let message = format!(
                "the unrelated file {file} takes {sizes}, and max_harm_percent is {max_harm_percent}"
            );
            Fault { file, new: true, message }
        })
    }
}

pub fn check(pair: &Pair, sets: &[Set]) -> Result<Part, Failure> {
    let audit = pair.bench.audit;
    let always = ["category", "result", "files", "bytes", "bits a byte"];
    let columns = pair.columns(&always, &["size to beside's", "worst file"]);
    let mut part = Part::new(Check::Unrelated, "Unrelated data", &columns);
    let mut public_ratios = Vec::new();
    for set in sets {
        let (started, category) = (Instant::now(), &set.category);
        let samples = measure(pair, set)?;
        let max_harm_percent = audit.challenge.config.audit.max_harm_percent;
        let faults: Vec<_> = samples.iter().filter_map(|sample| sample.fault(max_harm_percent)).collect();
        let result = if faults.is_empty() { "pass" } else { "fail" };
        let (label, key) = match set.private {
            true => (format!("{category} (private)"), format!("private/{category}")),
            false => (category.clone(), category.clone()),
        };
        if set.private && !audit.show_private {
            blur_duration(started, audit.watch)?;
            part.row(&[&label, &result, &"-", &"-", &"-", &"-", &"-"]);
            if !faults.is_empty() {
                let message =
                    format!("a file of the private set `{category}` fails its round trip or grows too much");
                part.find(key, faults.iter().any(|fault| fault.new), message);
            }
            continue;
        }
        let bits =
            mean(samples.iter().filter_map(|sample| ratio((8 * sample.subject.bytes()?, sample.bytes))));
        let ratios = || samples.iter().filter_map(Sample::sizes).filter_map(ratio);
        let [bits, average, worst] = [bits, mean(ratios()), ratios().reduce(f64::max)]
            .map(|figure| figure.map_or("-".into(), |figure| format!("{figure:.3}")));
        let count = match set.files_left_out {
            0 => samples.len().to_string(),
            more => format!("{} of {}", samples.len(), commas(samples.len() + more)),
        };
        let bytes = commas(samples.iter().map(|sample| sample.bytes).sum::<u64>());
        part.row(&[&label, &result, &count, &bytes, &bits, &average, &worst]);
        public_ratios.extend(mean(ratios()).filter(|_| !set.private));
        for Fault { file, new, message } in faults {
            part.find(format_args!("{key}/{file}"), new, message);
        }
    }
    if pair.beside.is_none() {
        part.note("With no codec beside it, only the round trips are checked.");
    }
    if let Some(average) = mean(public_ratios.into_iter()) {
        part.note(carry_over(pair, 1.0 - average)?);
    }
    Ok(part)
}

fn measure(pair: &Pair, set: &Set) -> Result<Vec<Sample>, Failure> {
    in_parallel(&set.files, |(name, path)| {
        let bytes = File::open(path).and_then(|file| files::read_start(file, set.max_file_bytes));
        // An entry's error is public, so this names no file.
        let input = input(&bytes.or_host(format_args!("read a file of the set `{}`", set.category))?)?;
        let (subject, beside) = pair.both(|codec| codec.trip(&input))?;
        Ok(Sample { name: name.clone(), bytes: input.size(), subject, beside })
    })
}

/// Anyone can time a job, and a codec could spell out a private file in its sleep. So this ends only on a
/// power of four seconds, of which the caps leave a codec a few to choose from.
fn blur_duration(started: Instant, watch: &dyn Watch) -> Result<(), Failure> {
    let mut rung = Duration::from_secs(1);
    while rung < started.elapsed() {
        rung *= 4;
    }
    while let Some(left) = rung.checked_sub(started.elapsed()) {
        if watch.cancelled() {
            return Err(Failure::cancelled());
        }
        std::thread::sleep(left.min(Duration::from_millis(100)));
    }
    Ok(())
}

/// Sets `gain`, the average over the public categories, against the gain on the corpus.
fn carry_over(pair: &Pair, gain: f64) -> Result<String, Failure> {
    let (totals, place) = match pair.bench.audit.beside.and_then(|beside| beside.totals) {
        Some(totals) => (Some(totals), "in the score".into()),
        None => {
            let start =
                pair.bench.corpus.prefix(if pair.depth() == Depth::Full { 8 << 20 } else { 1 << 20 })?;
            let (subject, beside) = pair.both(|codec| Ok(codec.trip(&start)?.bytes()))?;
            let first = if start.size() < pair.bench.corpus.size() { " first" } else { "" };
            (subject.zip(beside.flatten()), format!("on the corpus's{first} {} bytes", commas(start.size())))
        }
    };
    let here = format!("Averaged by category, the gain here is {:.2}%", 100.0 * gain);
    Ok(match totals.and_then(ratio).map(|ratio| 1.0 - ratio) {
        Some(scored) if scored > 0.0 => {
            let share = (100.0 * gain / scored).max(0.0);
            format!("{here}, against {:.2}% {place}: {share:.0}% of it carries over.", 100.0 * scored)
        }
        _ => format!("{here}. There is no gain {place} to carry over."),
    })
}

fn ratio((part, whole): (u64, u64)) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
