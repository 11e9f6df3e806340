//! The corpus with small changes that keep its form, where a codec's assumptions about its data show.

use arh_contract::text::commas;
use arh_contract::{Failure, HostError};
use arh_engine::Reuse;
use arh_harness::in_parallel;

use super::pair::Pair;
use crate::Depth;
use crate::bench::{Bench, SMALL_BYTES, input};
use crate::changes::{CHANGES, Change, MAIN_CHANGES};
use crate::public::Piece;
use crate::report::{Check, Part};

const QUICK_PIECES: usize = 33;
/// At the gate, the corpus gets one more piece for each of these, and every change once it has eight.
const GATE_BYTES_A_PIECE: u64 = 512 << 10;
/// Of a folder, however small it is.
const GATE_FILES: usize = 8;

/// Which changes are made to how much.
pub struct Plan {
    changes: &'static [Change],
    /// The first change, of a digit, is made to all of them, and so meets column after column.
    pieces: Vec<Piece>,
    /// How many of them each other change is made to.
    full_rounds: usize,
}

impl Plan {
    pub fn new(bench: &Bench) -> Result<Self, HostError> {
        let earned = (bench.corpus.size() / GATE_BYTES_A_PIECE) as usize;
        let at_gate = (1 + earned).clamp(bench.corpus.file_count().min(GATE_FILES), QUICK_PIECES);
        let (count, full_rounds, bytes) = match bench.audit.depth {
            Depth::Full => (129, 14, SMALL_BYTES),
            Depth::Quick => (QUICK_PIECES, 2, SMALL_BYTES / 2),
            _ => (at_gate, 1, bench.short_bytes() / 2),
        };
        let is_brief = bench.audit.depth == Depth::Gate && earned < 8;
        let changes = if is_brief { &CHANGES[..MAIN_CHANGES] } else { CHANGES };
        Ok(Self { changes, pieces: bench.corpus.pieces(count, bytes as u64)?, full_rounds })
    }

    /// One for each round. Each change starts at another, so that together they meet many.
    fn pieces_for(&self, change: usize) -> impl Iterator<Item = &Piece> {
        let rounds = if change == 0 { self.pieces.len() } else { self.full_rounds };
        self.pieces.iter().cycle().skip(change).take(rounds)
    }

    /// Of all the inputs together.
    pub fn bytes(&self) -> u64 {
        let pieces = (0..self.changes.len()).flat_map(|change| self.pieces_for(change));
        pieces.map(|piece| piece.bytes.len() as u64).sum()
    }
}

/// One change's round trips.
#[derive(Default)]
struct Tally {
    inputs: usize,
    bytes: usize,
    /// Whether it is new, and the message.
    finding: Option<(bool, String)>,
}

pub fn check(pair: &Pair, plan: &Plan) -> Result<Part, Failure> {
    let mut part = Part::new(Check::Changed, "The corpus, changed", &["change", "result", "inputs", "bytes"]);
    let tallies =
        in_parallel(&Vec::from_iter(0..plan.changes.len()), |index| try_change(pair, plan, *index))?;
    for (change, tally) in plan.changes.iter().zip(tallies) {
        let result = match tally {
            Tally { inputs: 0, .. } => "nothing to change",
            Tally { finding: None, .. } => "pass",
            _ => "fail",
        };
        part.row(&[&change.name, &result, &tally.inputs, &commas(tally.bytes)]);
        if let Some((new, message)) = tally.finding {
            part.find(change.name, new, message);
        }
    }
    part.note(format_args!("The inputs are made from {}.", pair.bench.corpus.describe(&plan.pieces)));
    Ok(part)
}

/// Stops at the first failure that is new.
fn try_change(pair: &Pair, plan: &Plan, index: usize) -> Result<Tally, Failure> {
    let change = &plan.changes[index];
    let mut tally = Tally::default();
    for (round, piece) in plan.pieces_for(index).enumerate() {
        let Some(changed) = change.apply(&piece.bytes, round) else { continue };
        tally.inputs += 1;
        tally.bytes += changed.len();
        let (subject, beside) = pair.beside_on_failure(&input(&changed)?, Reuse::Take(0))?;
        let Some(fault) = subject.fault() else { continue };
        let new = beside.is_none_or(|beside| beside.archive.is_ok());
        if new || tally.finding.is_none() {
            let message = format!(
                "the round trip of the corpus fails with {}: {fault}; the input was made from {piece}",
                change.meaning
            );
            tally.finding = Some((new, message));
        }
        if new {
            break;
        }
    }
    Ok(tally)
}
