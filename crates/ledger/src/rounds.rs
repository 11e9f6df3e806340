//! Rounds: results under different rules are never compared.

use arh_api::{Caller, EntryId, EntryView, Error, Result, Status};
use arh_contract::config::GateMode;
use arh_contract::{RunResult, Tree};
use arh_gate::{Change, Entry, Head, Settings, Submission};
use arh_store::{Tx, Upload};
use jiff::Timestamp;

use crate::ledger::Ledger;
use crate::owner::clean_note;
use crate::waiting::{requeue, requeue_in_turn};

/// What a round starts from.
pub(crate) struct Start {
    pub author: String,
    pub note: String,
    pub base: Option<EntryId>,
    pub tree: Tree,
}

impl Start {
    /// The same codec again, by the same author.
    pub async fn from_entry(tx: &mut Tx, entry: &Entry, note: String) -> Result<Self> {
        let tree = tx.tree_of(entry).await?;
        Ok(Self { author: entry.submission.author.clone(), note, base: Some(entry.id), tree })
    }
}

impl Ledger {
    /// Records the challenge's `src/` as entry 0, unless there is a history already.
    pub async fn create(&self, owner: &Caller) -> Result<()> {
        if self.head().await?.entries > 0 {
            return Ok(());
        }
        let tree = self
            .challenge
            .load_tree(&self.challenge.src())
            .map_err(|error| Error::Usage(error.to_string()))?;
        self.store.upload(&Upload::of_tree(&tree, &tree.listing()), None).await?;
        let mut tx = self.store.write().await?;
        if tx.head.entries > 0 {
            return Ok(());
        }
        let start = Start { author: owner.name.clone(), note: "The baseline".into(), base: None, tree };
        self.begin_round(&mut tx, start, &[]).await?;
        tx.commit().await
    }

    /// Starts a round under the present rules, from `sources` or else the incumbent's.
    pub async fn new_round(&self, caller: &Caller, sources: Option<Tree>, note: &str) -> Result<EntryView> {
        caller.must_be_owner()?;
        let note = clean_note(note)?;
        if let Some(tree) = &sources {
            self.store.upload(&Upload::of_tree(tree, &tree.listing()), None).await?;
        }
        let mut tx = self.write_decided().await?;
        let is_sound = tx.head.fingerprint == self.challenge.fingerprint() && tx.head.standing.is_some();
        let incumbent = tx.entry(tx.head.incumbent).await?;
        let mut carried = Vec::new();
        let start = match sources {
            None if is_sound => {
                return Err(Error::Conflict("the rules have not changed since this round began".into()));
            }
            // The same baseline keeps times comparable, and the points compete again beside it.
            None if tx.head.mode == GateMode::Frontier
                && self.challenge.config.gate.mode == GateMode::Frontier =>
            {
                let baseline = tx.entry(tx.head.baseline).await?;
                carried.extend(
                    tx.head.frontier.points().iter().map(|point| point.id).filter(|id| *id != baseline.id),
                );
                carried.sort_unstable();
                Start::from_entry(&mut tx, &baseline, note).await?
            }
            None => Start::from_entry(&mut tx, &incumbent, note).await?,
            Some(tree) => match tx.first_with_tree(&tree.listing().name).await? {
                Some(known) if known.status == Status::Accepted => {
                    Start::from_entry(&mut tx, &known, note).await?
                }
                known => {
                    let author = known.map_or(caller.name.clone(), |known| known.submission.author);
                    Start { author, note, base: Some(incumbent.id), tree }
                }
            },
        };
        let id = self.begin_round(&mut tx, start, &carried).await?;
        self.conclude(tx, caller, id).await
    }

    /// `carried` compete again first, in their order. Held and waiting entries follow them.
    pub(crate) async fn begin_round(
        &self,
        tx: &mut Tx,
        start: Start,
        carried: &[EntryId],
    ) -> Result<EntryId> {
        self.record_settings(tx).await?;
        let listing = start.tree.listing();
        tx.keep_files(&Upload::of_tree(&start.tree, &listing).hashes()).await?;
        let id = tx.head.entries;
        let round = tx.head.round + 1;
        let turn = tx.head.next_turn(None);
        let submission = Submission {
            author: start.author,
            note: start.note,
            round,
            turn: Some(turn),
            base: start.base,
            tree: Some(listing.name),
            diff: None,
            gate: self.challenge.config.gate,
            follows: None,
        };
        tx.append(id, Change::Submitted(submission)).await?;
        tx.append(id, self.round_began(round)).await?;

        let mut first = carried.to_vec();
        first.extend(tx.ids_with_status(Status::Held).await?);
        for id in first {
            let entry = tx.entry(id).await?;
            if entry.submission.round != round {
                requeue_in_turn(tx, &entry, turn).await?;
            }
        }
        let mut waiting = tx.queue(u64::MAX).await?;
        waiting.retain(|entry| entry.submission.round != round);
        for entry in waiting {
            match entry.is_baseline {
                true => {
                    tx.append(
                        entry.id,
                        Change::ended(Status::Cancelled, "a new round began before it was measured"),
                    )
                    .await?
                }
                false => requeue(tx, &entry).await?,
            };
        }
        Ok(id)
    }

    /// Records a change of `[gate]` or `[audit]`, which needs no new round.
    pub async fn note_settings(&self) -> Result<()> {
        if self.head().await?.settings == Settings::of(&self.challenge.config) {
            return Ok(());
        }
        let mut tx = self.store.write().await?;
        self.record_settings(&mut tx).await?;
        tx.commit().await
    }

    /// Fails if the rules have changed and the round already has results under the old ones.
    pub async fn adopt_rules(&self) -> Result<()> {
        self.note_settings().await?;
        if self.head().await?.fingerprint == self.challenge.fingerprint() {
            return Ok(());
        }
        let mut tx = self.store.write().await?;
        self.follow_rules(&mut tx).await?;
        tx.commit().await
    }

    pub(crate) fn needs_new_round(&self, head: &Head) -> bool {
        head.round_has_results && head.fingerprint != self.challenge.fingerprint()
    }

    /// Until a round has a result, it follows the rules' changes. After that they are refused.
    pub(crate) async fn follow_rules(&self, tx: &mut Tx) -> Result<()> {
        self.record_settings(tx).await?;
        if self.needs_new_round(&tx.head) {
            let baseline = tx.entry(tx.head.baseline).await?;
            let result = baseline.measurement.and_then(|measured| measured.result);
            let then: Option<RunResult> = tx.document(result.as_deref()).await?;
            let what = match then.and_then(|result| result.corpus_sha256) {
                Some(corpus) if corpus != self.challenge.config.corpus.sha256 => "the corpus has changed",
                _ if tx.head.mode != self.challenge.config.gate.mode => "the gate's mode has changed",
                _ => {
                    "[limits], [metric] or [held_out] has changed, or an upgrade of arh has changed its compiler, flags or sandbox,"
                }
            };
            return Err(Error::Usage(format!(
                "{what} since this round began, so scores would not compare; undo that, or start a new round with \
                 `arh round`, which keeps the history"
            )));
        }
        if tx.head.fingerprint != self.challenge.fingerprint() {
            tx.append(tx.head.baseline, self.round_began(tx.head.round)).await?;
        }
        Ok(())
    }

    async fn record_settings(&self, tx: &mut Tx) -> Result<()> {
        let event = tx.head.settings_event(Settings::of(&self.challenge.config), Timestamp::now());
        if let (Some(event), Some(latest)) = (event, tx.head.entries.checked_sub(1)) {
            tx.append(latest, event).await?;
        }
        Ok(())
    }

    fn round_began(&self, round: u64) -> Change {
        let settings = Settings::of(&self.challenge.config);
        Change::RoundBegan {
            round,
            fingerprint: self.challenge.fingerprint(),
            settings,
            mode: self.challenge.config.gate.mode,
        }
    }
}
