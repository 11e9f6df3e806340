//! Data that the codec was not tuned on: it should do no harm there, and some of its gain should carry over.

use arh_contract::Failure;
use arh_contract::text::commas;
use arh_engine::Reuse;

use super::pair::Pair;
use super::samples::{self, Flaw, Sample};
use super::sets::Set;
use crate::Depth;
use crate::report::{Check, Part};

pub fn check(pair: &Pair, sets: &[Set]) -> Result<Part, Failure> {
    let audit = pair.bench.audit;
    let always = ["category", "result", "files", "bytes", "read", "bits a byte"];
    let columns = pair.columns(&always, &["size to beside's", "worst file"]);
    let rules = &audit.challenge.config.audit;
    let title =
        if rules.rest.is_some() { "Unrelated data, and the rest of the file" } else { "Unrelated data" };
    let mut part = Part::new(Check::Unrelated, title, &columns);
    let mut public_ratios = Vec::new();
    for set in sets {
        let inputs = samples::read(set)?;
        let samples = samples::measure(pair, &inputs)?;
        let flaws: Vec<_> = samples.iter().filter_map(|sample| sample.flaw(set.max_harm_percent)).collect();
        let result = if flaws.is_empty() { "pass" } else { "fail" };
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
        part.row(&[&set.label(), &result, &count, &bytes, &inputs.share_read(), &bits, &average, &worst]);
        if !set.is_private() {
            public_ratios.extend(mean(ratios()));
        }
        for Flaw { file, new, message } in flaws {
            part.find(format_args!("{}/{file}", set.key()), new, message);
        }
    }
    if pair.beside.is_none() {
        part.note("With no codec beside it, only the round trips are checked.");
    } else if rules.allow_harm {
        part.note("A larger archive here is no finding, since allow_harm is true.");
    }
    if let Some(average) = mean(public_ratios.into_iter()) {
        part.note(carry_over(pair, 1.0 - average)?);
    }
    Ok(part)
}

/// Sets `gain`, the average over the public categories, against the gain on the corpus.
fn carry_over(pair: &Pair, gain: f64) -> Result<String, Failure> {
    let audit = pair.bench.audit;
    let here = format!("Averaged by category, the gain here is {:.2}%", 100.0 * gain);
    let score_is_hidden = audit.challenge.config.held_out.is_some() && !audit.show_private;
    let (totals, place) = match audit.beside.and_then(|beside| beside.totals) {
        Some(totals) if !score_is_hidden => (Some(totals), "in the score".into()),
        _ if score_is_hidden && pair.depth() == Depth::Gate => return Ok(format!("{here}.")),
        _ => {
            let start = pair.bench.corpus.start_of_largest(if pair.depth() == Depth::Full {
                8 << 20
            } else {
                1 << 20
            })?;
            let (subject, beside) = pair.both(|codec| Ok(codec.trip(&start, Reuse::Take(0))?.bytes()))?;
            (subject.zip(beside.flatten()), format!("on {} bytes of the corpus", commas(start.size())))
        }
    };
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
