//! Moves the gate along the queue, in order, as far as the measurements allow.

use arh_api::{Result, Status};
use arh_contract::text::commas;
use arh_gate::{Change, Entry, Measurement, Standing};

use crate::Ledger;
use crate::audit::nearest_trusted;
use crate::store::Tx;

/// After this many faults of the host in a row the gate steps over an entry, so that one cannot stop the rest.
pub const MAX_ERRORS: u32 = 6;

impl Ledger {
    /// Decides all that can be decided now. Runners never call this.
    pub async fn decide(&self) -> Result<()> {
        // Most calls find nothing to do, and should not queue with the writers to learn it.
        if next_change(&mut self.store.read().await?).await?.is_none() {
            return Ok(());
        }
        let mut tx = self.store.write().await?;
        advance(&mut tx).await?;
        tx.commit().await
    }
}

pub async fn advance(tx: &mut Tx) -> Result<()> {
    while let Some((entry, change)) = next_change(tx).await? {
        tx.append(entry.id, change).await?;
    }
    Ok(())
}

pub fn decided(status: Status, reason: impl Into<String>) -> Change {
    Change::Decided { status, reason: reason.into(), gain: None }
}

async fn next_change(tx: &mut Tx) -> Result<Option<(Entry, Change)>> {
    let Some(entry) = tx.queue(1).await?.pop() else { return Ok(None) };
    let change = match entry.measurement.as_ref().filter(|_| !entry.wants_work()) {
        None => (entry.errors >= MAX_ERRORS && !entry.is_baseline).then(|| {
            decided(
                Status::Error,
                format!(
                    "the host failed {} times; submit it again, or `arh wait {}`, to retry",
                    entry.errors, entry.id
                ),
            )
        }),
        Some(Measurement { failure: Some(failure), .. }) => {
            Some(decided(Status::Invalid, failure.to_string()))
        }
        Some(_) if entry.is_baseline => Some(decided(Status::Accepted, "the baseline of its round")),
        Some(measured) => match tx.head.standing.zip(measured.total_bytes()) {
            Some((standing, total_bytes)) => Some(judge(tx, &entry, measured, standing, total_bytes).await?),
            // The baseline is invalid, and only a new round mends that.
            None => None,
        },
    };
    Ok(change.map(|change| (entry, change)))
}

async fn judge(
    tx: &mut Tx,
    entry: &Entry,
    measured: &Measurement,
    standing: Standing,
    total_bytes: u64,
) -> Result<Change> {
    let (gate, gain, incumbent) = (&entry.submission.gate, standing.gain(total_bytes), tx.head.incumbent);
    let verdict = |status, reason| Ok(Change::Decided { status, reason, gain: Some(gain) });
    let difference = format!(
        "{} bytes {} than entry {incumbent}",
        commas(gain.unsigned_abs()),
        if gain < 0 { "larger" } else { "smaller" }
    );

    if total_bytes > standing.to_beat(gate) {
        let needed = commas(standing.least_gain(gate));
        return verdict(Status::NotImproved, format!("{difference}; the gate needs a gain of {needed}"));
    }
    if !measured.is_full() {
        return Ok(Change::FullRunWanted);
    }
    if entry.position.approval != 0 {
        return verdict(Status::Accepted, format!("{difference}; approved by the owner"));
    }
    // Its base may have been accepted, or revoked, since its job ran. A verdict must not depend on such timing.
    if let Some(beside) = measured.audited_beside
        && beside != nearest_trusted(tx, entry).await?.id
    {
        return Ok(Change::FullRunWanted);
    }
    let mut doubts = measured
        .new_findings
        .iter()
        .flatten()
        .map(|finding| format!("the audit found: {finding}"))
        .collect::<Vec<_>>();
    if gain.unsigned_abs() > standing.most_gain(gate) {
        doubts.push(format!("that is over {} steps ({} bytes)", gate.k, commas(standing.most_gain(gate))));
    }
    doubts.extend(uncleared_origin(tx, entry).await?);
    match doubts.is_empty() {
        true => verdict(Status::Accepted, difference),
        false => {
            verdict(Status::Held, format!("{difference}; held for the owner because {}", doubts.join("; ")))
        }
    }
}

/// Code that the owner has not cleared must not come in by another door: resent, rebuilt, or built upon.
async fn uncleared_origin(tx: &mut Tx, entry: &Entry) -> Result<Option<String>> {
    if entry.was_held {
        return Ok(Some("it was held before".into()));
    }
    let same = [entry.id.into(), entry.submission.tree.as_deref().into(), entry.programs().into()];
    let twins = tx.entries("id < $1 AND (tree = $2 OR programs = $3)", same).await?;
    if let Some(twin) = twins.iter().find(|twin| twin.is_uncleared()) {
        return Ok(Some(format!(
            "it is the same code as entry {}, which was held, rejected or revoked",
            twin.id
        )));
    }
    let ancestors = tx.ancestors(entry, |base| base.status == Status::Accepted).await?;
    let uncleared = ancestors.iter().find(|base| base.is_uncleared());
    Ok(uncleared.map(|base| format!("it is built on entry {}, which was held or rejected", base.id)))
}
