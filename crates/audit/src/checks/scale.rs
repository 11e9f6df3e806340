//! The same kind of text at growing sizes: a byte should cost about the same in each.

use arh_contract::Failure;

use super::ladder::{Ladder, Step};
use super::pair::Pair;
use crate::Depth;
use crate::report::{Check, Part};

/// `own_bytes` is how much of the owner's own data the other checks run.
pub fn check(pair: &Pair, own_bytes: u64) -> Result<Part, Failure> {
    let ladder = Ladder::new(pair.bench, own_bytes)?;
    // Unless someone will read its figures, the other codec runs only to tell whether a fault is new.
    let (subject, mut beside) = match pair.depth() {
        Depth::Gate => (ladder.climb(&pair.subject, None)?, None),
        _ => pair.both(|codec| ladder.climb(codec, None))?,
    };
    if let Some(codec) = &pair.beside
        && !subject.faults.is_empty()
    {
        beside = Some(ladder.climb(codec, Some(&subject))?);
    }

    let compared: &[_] = if beside.is_some() { &["bits beside", "CPU beside"] } else { &[] };
    let mut part =
        Part::new(Check::Scale, "Scale", &pair.columns(&["MiB", "bits a byte", "CPU s a MiB"], compared));
    let beside = beside.unwrap_or_default();
    for step in &subject.steps {
        let other = beside.steps.iter().find(|other| other.mib == step.mib);
        let [size, cpu] = cells(step);
        let [size_beside, cpu_beside] = other.map_or(["-", "-"].map(String::from), cells);
        part.row(&[&step.mib, &size, &cpu, &size_beside, &cpu_beside]);
    }
    part.note("The inputs are generated from the corpus's words; CPU is that of both sides together.");
    if !subject.skipped_mib.is_empty() {
        let sizes = subject.skipped_mib.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
        part.note(format_args!("Too slow for this depth, and left to the full audit: {sizes} MiB."));
    }
    if let Some(mib) = subject.capped_mib {
        part.note(format_args!("{mib} MiB is larger than the corpus, and the caps do not allow it."));
    }
    for (fault, mib, message) in &subject.faults {
        let inherited = beside.faults.iter().any(|(other, from_mib, _)| other == fault && from_mib <= mib);
        part.find(format_args!("{fault}/{mib}-mib"), !inherited, message);
    }
    Ok(part)
}

fn cells(step: &Step) -> [String; 2] {
    let size = step.bits_a_byte().map_or_else(|| step.trip.cell(), |bits| format!("{bits:.3}"));
    [size, format!("{:.3}", step.cpu_s_a_mib())]
}
