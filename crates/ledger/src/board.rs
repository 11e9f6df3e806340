//! What anyone who follows the challenge may ask. None of it writes, and none of it shows sources.

use arh_api::{
    BestPeer, EntryId, Error, LogQuery, Notice, Overview, PeerStanding, Result, Status, Summary,
    UnfinishedJob,
};
use arh_contract::config::GateMode;
use arh_engine::peers;
use arh_gate::{Change, Entry, Event, Head, MAX_ERRORS};
use arh_store::Tx;

use crate::ledger::Ledger;

const PAGE: u64 = 50;
pub const SHORT_LIST: u64 = 20;

fn summaries(entries: Vec<Entry>) -> Vec<Summary> {
    entries.iter().map(Summary::from).collect()
}

impl Ledger {
    pub async fn overview(&self) -> Result<Overview> {
        let mut tx = self.store.read().await?;
        let config = &self.challenge.config;
        let head = tx.head.clone();
        let queue = tx.queue(SHORT_LIST).await?;
        let given_up = LogQuery { status: Some(Status::Error), ..LogQuery::default() };
        let given_up = tx.search(&given_up, SHORT_LIST).await?.into_iter().filter(|entry| !entry.pending);
        let unfinished = queue.iter().cloned().chain(given_up).filter_map(unfinished_job).collect();
        Ok(Overview {
            name: config.project.name.clone(),
            corpus: config.corpus.name.clone(),
            corpus_bytes: config.corpus.bytes,
            held_out_bytes: config.held_out.as_ref().map(|pin| pin.bytes),
            metric: config.metric.name,
            round: head.round,
            rules_changed: self.needs_new_round(&head),
            incumbent: (&tx.entry(head.incumbent).await?).into(),
            baseline_bytes: head.standing.map(|standing| standing.baseline),
            to_beat: head.standing.map(|standing| standing.to_beat(&config.gate)),
            held_below: head
                .standing
                .map(|standing| standing.incumbent.saturating_sub(standing.most_gain(&config.gate))),
            best_peer: self.best_peer(&head),
            unreviewed_gain: tx.unreviewed_gain().await?,
            entries: head.entries,
            pending: tx.queue_length().await?,
            queue: summaries(queue),
            unfinished,
            held: tx.ids_with_status(Status::Held).await?,
            frontier: head.frontier.points().to_vec(),
            quota: None,
            opens_at: config.service.opens_at,
            closes_at: config.service.closes_at,
            seq: head.seq,
            fingerprint: head.fingerprint,
        })
    }

    /// Of held-out files it tells who is ahead, and no figure.
    fn best_peer(&self, head: &Head) -> Option<BestPeer> {
        let incumbent = head.standing.filter(|_| !self.needs_new_round(head))?.incumbent;
        let best = peers::best_peer(&self.challenge)?;
        Some(BestPeer {
            name: best.name,
            score: self.challenge.config.held_out.is_none().then_some(best.score),
            incumbent: PeerStanding::of(incumbent, best.score),
        })
    }

    /// Newest first.
    pub async fn log(&self, query: &LogQuery) -> Result<Vec<Summary>> {
        let LogQuery { grep, status, author, tree, .. } = query;
        let is_filtered = grep.is_some() || status.is_some() || author.is_some() || tree.is_some();
        if query.frontier && is_filtered {
            return Err(Error::Usage("the frontier is listed whole; leave out the filters".into()));
        }
        let mut tx = self.store.read().await?;
        let entries = match query.frontier {
            true if tx.head.mode == GateMode::Frontier => {
                let mut entries = Vec::new();
                for point in tx.head.frontier.clone().points() {
                    entries.push(tx.entry(point.id).await?);
                }
                entries
            }
            true => tx.frontier().await?,
            // An order would give away held-out scores.
            false if query.sort.is_some() && self.challenge.config.held_out.is_some() => {
                let accepted = LogQuery { status: Some(Status::Accepted), ..query.clone() };
                let mut entries = tx.search(&accepted, query.limit.unwrap_or(PAGE)).await?;
                entries.retain(|entry| query.status.is_none_or(|status| status == entry.status));
                entries
            }
            false => tx.search(query, query.limit.unwrap_or(PAGE)).await?,
        };
        Ok(summaries(entries))
    }

    /// Every round's incumbents, or points of its frontier, in the order in which they took over.
    pub async fn incumbents(&self) -> Result<Vec<Summary>> {
        self.store.read().await?.incumbents().await.map(summaries)
    }

    pub async fn notices_after(&self, seq: u64, limit: u32) -> Result<Vec<Notice>> {
        let notice = |Event { seq, at, entry, change }| {
            let status = if let Change::Decided { status, .. } = change { Some(status) } else { None };
            Notice { seq, at, entry, event: change.into(), status }
        };
        Ok(self.events_after(seq, limit).await?.into_iter().map(notice).collect())
    }

    pub async fn is_pending(&self, id: EntryId) -> Result<bool> {
        Ok(self.store.read().await?.entry(id).await?.pending)
    }

    /// Why the queue will not move until the owner acts, if that is so.
    pub async fn blocked_reason(&self) -> Result<Option<String>> {
        let blocked = self.blocking_cause(&mut self.store.read().await?).await?;
        Ok(blocked.map(|(cause, mend)| {
            format!(
                "nothing can be judged, because {cause}\nThe owner must {mend}. Waiting entries are kept."
            )
        }))
    }

    /// The cause, and what mends it.
    async fn blocking_cause(&self, tx: &mut Tx) -> Result<Option<(String, &'static str)>> {
        if self.needs_new_round(&tx.head) {
            return Ok(Some(("the rules have changed since this round began".into(), "run `arh round`")));
        }
        let baseline = tx.entry(tx.head.baseline).await?;
        let id = baseline.id;
        if baseline.status == Status::Invalid {
            let mend =
                "mend the limits and run `arh round`, or name other sources with `arh round --src DIR`";
            return Ok(Some((format!("the baseline, entry {id}, is invalid: {}", baseline.reason), mend)));
        }
        Ok(match baseline.error {
            Some(error) if baseline.errors >= MAX_ERRORS => {
                Some((format!("the host cannot measure the baseline, entry {id}: {error}"), "mend that"))
            }
            _ => None,
        })
    }

    /// How many entries have each status that any has.
    pub async fn status_counts(&self) -> Result<Vec<(String, u64)>> {
        self.store.read().await?.status_counts().await
    }

    /// The newest of this round's verified entries on the challenge's runner class, so their times compare.
    pub async fn latest_ranked(&self, limit: u64) -> Result<Vec<Summary>> {
        let class = &self.challenge.config.runner.class;
        self.store.read().await?.latest_ranked(class, limit).await.map(summaries)
    }
}

fn unfinished_job(entry: Entry) -> Option<UnfinishedJob> {
    let cause = entry.error?.to_string();
    Some(UnfinishedJob { id: entry.id, failures: entry.errors, cause, retried: entry.pending })
}
