//! Decisions that people make: cancelling, reviewing, revoking, and starting a round.

use arh_api::{Caller, EntryId, EntryView, Error, Result, ReviewDecision, Status};
use arh_contract::{RunResult, Tree};
use arh_gate::{Change, Entry, Head, Position, Standing, Submission};

use crate::Ledger;
use crate::decide::{advance, decided};
use crate::intake::{clean_note, record};
use crate::store::Tx;

impl Ledger {
    /// Records the challenge's `src/` as entry 0, unless there is a history already.
    pub async fn create(&self, owner: &Caller) -> Result<()> {
        let mut tx = self.store.write().await?;
        if tx.head.entries > 0 {
            return Ok(());
        }
        let tree = self
            .challenge
            .load_tree(&self.challenge.src())
            .map_err(|error| Error::Usage(error.to_string()))?;
        self.begin_round(&mut tx, owner, "The baseline".into(), None, &tree).await?;
        tx.commit().await
    }

    pub async fn cancel(&self, caller: &Caller, id: EntryId) -> Result<EntryView> {
        let mut tx = self.store.write().await?;
        let entry = tx.entry(id).await?;
        if !caller.owns(&entry) {
            return Err(Error::Forbidden(format!("only its author or the owner can cancel entry {id}")));
        }
        // Otherwise an author could withdraw a verdict while the gate is played again.
        if !entry.pending || entry.is_baseline || entry.decided_at.is_some() {
            let state = if entry.is_baseline {
                "the baseline".into()
            } else {
                format!("already decided ({})", entry.status)
            };
            return Err(Error::Conflict(format!("entry {id} is {state}, and cannot be cancelled")));
        }
        tx.append(id, decided(Status::Cancelled, format!("cancelled by {}", caller.name))).await?;
        self.conclude(tx, caller, id).await
    }

    pub async fn review(
        &self,
        caller: &Caller,
        id: EntryId,
        verdict: ReviewDecision,
        reason: &str,
    ) -> Result<EntryView> {
        let (mut tx, entry, reason) = self.owners_turn(caller, id, reason).await?;
        if entry.status != Status::Held || entry.pending {
            return Err(Error::Conflict(format!(
                "entry {id} is {}, and only a held entry can be reviewed",
                entry.status
            )));
        }
        let change = match verdict {
            ReviewDecision::Reject => {
                decided(Status::Rejected, format!("rejected by {}: {reason}", caller.name))
            }
            ReviewDecision::Approve if entry.submission.round != tx.head.round => {
                return Err(Error::Conflict(format!(
                    "entry {id} was measured under earlier rules; submit its sources again"
                )));
            }
            ReviewDecision::Approve => {
                self.check_rules(&mut tx).await?;
                Change::Approved { by: caller.name.clone(), reason, after: tx.head.judged_turn }
            }
        };
        tx.append(id, change).await?;
        self.conclude(tx, caller, id).await
    }

    /// Takes out the entry and all that are built on it, and plays the gate again over the rest.
    pub async fn revoke(&self, caller: &Caller, id: EntryId, reason: &str) -> Result<EntryView> {
        let (mut tx, entry, reason) = self.owners_turn(caller, id, reason).await?;
        if entry.submission.base.is_none() {
            return Err(Error::Conflict("entry 0 cannot be revoked".into()));
        }
        if matches!(entry.status, Status::Refused | Status::Revoked) {
            return Err(Error::Conflict(format!("entry {id} is {} already", entry.status)));
        }
        let family = "id IN (WITH RECURSIVE family (id) AS (SELECT id FROM entries WHERE id = $1 UNION \
                      SELECT entries.id FROM entries JOIN family ON entries.base = family.id) SELECT id FROM family) \
                      AND status NOT IN ('refused', 'revoked') ORDER BY id";
        let family = tx.entries(family, [id.into()]).await?;
        for member in &family {
            let cause =
                if member.id == id { String::new() } else { format!("built on entry {id}, which was ") };
            tx.append(
                member.id,
                decided(Status::Revoked, format!("{cause}revoked by {}: {reason}", caller.name)),
            )
            .await?;
        }

        let round = tx.head.round;
        let crowned = family
            .iter()
            .filter(|member| member.submission.round == round && member.status == Status::Accepted);
        if family.iter().any(|member| member.id == tx.head.baseline) {
            self.restart_round(&mut tx, caller, &entry).await?;
        } else if let Some(from) = crowned.map(|member| member.position).min() {
            replay_after(&mut tx, from).await?;
        }
        self.conclude(tx, caller, id).await
    }

    /// Starts a round under the present rules, from `sources` or else the incumbent's. Waiting entries move to it.
    pub async fn new_round(&self, caller: &Caller, sources: Option<Tree>, reason: &str) -> Result<EntryView> {
        caller.must_be_owner()?;
        let mut tx = self.store.write().await?;
        if sources.is_none()
            && tx.head.fingerprint == self.challenge.fingerprint()
            && tx.head.standing.is_some()
        {
            return Err(Error::Conflict("the rules have not changed since this round began".into()));
        }
        let incumbent = tx.entry(tx.head.incumbent).await?;
        let tree = match sources {
            Some(tree) => tree,
            None => tx.tree_of(&incumbent).await?,
        };
        let id = self.begin_round(&mut tx, caller, clean_note(reason)?, Some(incumbent.id), &tree).await?;
        self.conclude(tx, caller, id).await
    }

    /// Fails if the rules have changed and the round already has results under the old ones.
    pub async fn adopt_rules(&self) -> Result<()> {
        if self.head().await?.fingerprint == self.challenge.fingerprint() {
            return Ok(());
        }
        let mut tx = self.store.write().await?;
        self.check_rules(&mut tx).await?;
        tx.commit().await
    }

    pub(crate) fn needs_new_round(&self, head: &Head) -> bool {
        head.round_has_results && head.fingerprint != self.challenge.fingerprint()
    }

    /// Results under different rules are never compared. Until a round has one, it follows the rules' changes.
    pub(crate) async fn check_rules(&self, tx: &mut Tx) -> Result<()> {
        let fingerprint = self.challenge.fingerprint();
        if fingerprint == tx.head.fingerprint {
            return Ok(());
        }
        if tx.head.round_has_results {
            let measured = tx.entry(tx.head.baseline).await?.measurement;
            let then: Option<RunResult> = tx.document(measured.and_then(|run| run.result).as_deref()).await?;
            let what = match then.and_then(|result| result.corpus_sha256) {
                Some(corpus) if corpus != self.challenge.config.corpus.sha256 => "the corpus has changed",
                _ => "[limits] has changed, or an upgrade of arh has changed its compiler, flags or sandbox,",
            };
            return Err(Error::Usage(format!(
                "{what} since this round began, so scores would not compare; undo that, or start a new round with \
                 `arh round`, which keeps the history"
            )));
        }
        tx.append(tx.head.baseline, Change::RoundBegan { round: tx.head.round, fingerprint }).await.map(drop)
    }

    async fn owners_turn(&self, caller: &Caller, id: EntryId, reason: &str) -> Result<(Tx, Entry, String)> {
        caller.must_be_owner()?;
        let reason = clean_note(reason)?;
        if reason.is_empty() {
            return Err(Error::Usage("give a reason; it is kept in the history".into()));
        }
        let mut tx = self.store.write().await?;
        // So that the decision comes after all that is already measured.
        advance(&mut tx).await?;
        let entry = tx.entry(id).await?;
        Ok((tx, entry, reason))
    }

    async fn conclude(&self, mut tx: Tx, caller: &Caller, id: EntryId) -> Result<EntryView> {
        advance(&mut tx).await?;
        tx.commit().await?;
        self.show(caller, id).await
    }

    async fn begin_round(
        &self,
        tx: &mut Tx,
        owner: &Caller,
        note: String,
        base: Option<EntryId>,
        tree: &Tree,
    ) -> Result<EntryId> {
        let (waiting, round, listing) = (tx.queue(u64::MAX).await?, tx.head.round + 1, tree.listing());
        tx.put_tree(tree, &listing).await?;
        let gate = self.challenge.config.gate;
        let submission = Submission {
            author: owner.name.clone(),
            note,
            round,
            base,
            tree: Some(listing.name),
            diff: None,
            gate,
        };
        let id = record(tx, submission).await?.id;
        tx.append(id, Change::RoundBegan { round, fingerprint: self.challenge.fingerprint() }).await?;
        for entry in waiting {
            let ended = decided(Status::Cancelled, "a new round began before it was measured");
            tx.append(entry.id, if entry.is_baseline { ended } else { Change::Requeued { round } }).await?;
        }
        Ok(id)
    }

    /// The round's baseline came from `revoked`, so the survivors compete again from its nearest sound ancestor.
    async fn restart_round(&self, tx: &mut Tx, owner: &Caller, revoked: &Entry) -> Result<()> {
        let survivors = "round = $1 AND status IN ('accepted', 'held', 'not_improved') AND pending = 0 ORDER BY turn, approval";
        for survivor in tx.entries(survivors, [tx.head.round.into()]).await? {
            tx.append(
                survivor.id,
                Change::Reopened { position: Position { turn: survivor.turn, approval: 0 } },
            )
            .await?;
        }
        let sound = tx.ancestors(revoked, |base| base.status == Status::Accepted).await?.pop();
        let sound = sound.ok_or_else(|| Error::Conflict("entry 0 cannot be revoked".into()))?;
        let tree = tx.tree_of(&sound).await?;
        let note = format!("Entry {} again, because entry {} was revoked", sound.id, revoked.id);
        self.begin_round(tx, owner, note, Some(sound.id), &tree).await.map(drop)
    }
}

/// Puts back the incumbent of the moment before `from`, and reopens each later decision that could now differ.
async fn replay_after(tx: &mut Tx, from: Position) -> Result<()> {
    let at = |round: u64| [round.into(), from.turn.into(), from.approval.into()];
    let before = "status = 'accepted' AND round = $1 AND (turn, approval) < ($2, $3) ORDER BY turn DESC, approval DESC LIMIT 1";
    let incumbent = tx.entries(before, at(tx.head.round)).await?.pop();
    let Some((id, total_bytes)) = incumbent.and_then(|entry| Some((entry.id, entry.total_bytes()?))) else {
        return Err(Error::Host("the round has no baseline to go back to".into()));
    };
    tx.append(id, Change::Restored { total_bytes }).await?;

    let later = "status IN ('accepted', 'held', 'not_improved') AND round = $1 AND (turn, approval) > ($2, $3) ORDER BY id";
    let standing = tx.head.standing;
    // The incumbent only gets smaller, so what cannot pass now never will.
    let could_pass = |entry: &Entry| {
        standing
            .zip(entry.total_bytes())
            .is_some_and(|(now, total): (Standing, u64)| total <= now.to_beat(&entry.submission.gate))
    };
    for entry in tx.entries(later, at(tx.head.round)).await? {
        if entry.status != Status::NotImproved || could_pass(&entry) {
            let own_turn = Position { turn: entry.turn, approval: 0 };
            tx.append(
                entry.id,
                Change::Reopened { position: if own_turn > from { own_turn } else { entry.position } },
            )
            .await?;
        }
    }
    Ok(())
}
