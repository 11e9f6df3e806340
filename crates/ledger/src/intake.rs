//! Takes a submission in, or refuses it, before anything is built.

use arh_api::{Caller, Content, EntryView, Error, Result, Role, Status, SubmitRequest};
use arh_contract::Tree;
use arh_contract::config::Submission as Rules;
use arh_contract::digest::sha256;
use arh_contract::text::{commas, printable, shorten};
use arh_contract::tree::FOLDER;
use arh_gate::{Change, Entry, Submission};
use jiff::{SignedDuration, Timestamp};

use crate::Ledger;
use crate::decide::decided;
use crate::store::{Tx, Value};

const MAX_NOTE_BYTES: usize = 4000;
const MAX_REASON_BYTES: usize = 4000;
const DAY: SignedDuration = SignedDuration::from_hours(24);

impl Ledger {
    /// Once this returns, the entry is on disk. A refusal is an entry too; a repeat is the earlier entry.
    pub async fn submit(&self, caller: &Caller, request: SubmitRequest) -> Result<EntryView> {
        let note = clean_note(&request.note)?;
        let (base, base_tree) = self.base_for(caller, &request).await?;
        let diff = match &request.content {
            Content::Diff(text) => Some(sha256(text)),
            _ => None,
        };
        let challenge = self.challenge.clone();
        let prepare = move || {
            let tree = new_tree(request.content, &base_tree, &challenge.config.submission)?;
            let listing = tree.listing();
            Ok::<_, String>((tree, listing))
        };
        let mut prepared =
            tokio::task::spawn_blocking(prepare).await.map_err(|error| Error::Host(error.to_string()))?;
        // Sending an entry's own sources again is a repeat, but a diff or a baseline left as it was is a mistake.
        let unchanged =
            prepared.as_ref().is_ok_and(|(_, listing)| base.submission.tree.as_ref() == Some(&listing.name));
        if unchanged && (diff.is_some() || base.is_baseline) {
            prepared = Err(format!("it changes nothing: the sources are those of entry {}", base.id));
        }

        let mut tx = self.store.write().await?;
        self.check_rules(&mut tx).await?;
        check_base(&tx.entry(base.id).await?)?;
        let (column, hash) = match &prepared {
            Ok((_, listing)) => ("tree", Some(listing.name.as_str())),
            // A diff sent again no longer fits once it has been accepted.
            Err(_) => ("diff", diff.as_deref()),
        };
        let earlier = format!(
            "{column} = $1 AND round = $2 AND status NOT IN ('cancelled', 'refused') ORDER BY id DESC LIMIT 1"
        );
        let earlier = tx.entries(&earlier, [hash.into(), tx.head.round.into()]).await?.pop();
        // What fell short of another gate may pass this one. Its run is reused.
        let stands = |earlier: &Entry| {
            earlier.status != Status::NotImproved || earlier.submission.gate == self.challenge.config.gate
        };
        if let Some(earlier) = earlier.filter(stands) {
            if earlier.status == Status::Error && !earlier.pending {
                self.check_quota(&mut tx, caller).await?;
                tx.append(earlier.id, Change::Requeued { round: tx.head.round }).await?;
            }
            tx.commit().await?;
            return Ok(EntryView { repeat: true, ..self.show(caller, earlier.id).await? });
        }

        self.check_quota(&mut tx, caller).await?;
        if let Ok((tree, listing)) = &prepared {
            tx.put_tree(tree, listing).await?;
        }
        let tree = prepared.as_ref().ok().map(|(_, listing)| listing.name.clone());
        let (author, round, gate) = (caller.name.clone(), tx.head.round, self.challenge.config.gate);
        let id = record(&mut tx, Submission { author, note, round, base: Some(base.id), tree, diff, gate })
            .await?
            .id;
        if let Err(reason) = prepared {
            tx.append(id, decided(Status::Refused, shorten(&printable(&reason), MAX_REASON_BYTES))).await?;
        }
        tx.commit().await?;
        self.show(caller, id).await
    }

    async fn base_for(&self, caller: &Caller, request: &SubmitRequest) -> Result<(Entry, Tree)> {
        let mut tx = self.store.read().await?;
        let base = tx.entry(request.base.unwrap_or(tx.head.incumbent)).await?;
        check_base(&base)?;
        tx.check_readable(&base, caller).await?;
        let tree = tx.tree_of(&base).await?;
        Ok((base, tree))
    }

    /// The owner has no quota, and an entry that the host failed costs none.
    pub(crate) async fn check_quota(&self, tx: &mut Tx, caller: &Caller) -> Result<()> {
        let (service, now) = (&self.challenge.config.service, Timestamp::now());
        if caller.role == Role::Owner {
            return Ok(());
        }
        if let Some(closed) = service.closes_at.filter(|closes_at| *closes_at <= now) {
            return Err(Error::Forbidden(format!("the challenge closed at {closed}")));
        }
        let pending = "SELECT COUNT(*) FROM entries WHERE pending = 1 AND author = $1 AND status IN ('queued', 'running')";
        if tx.number(pending, [caller.name.as_str().into()]).await? >= Some(service.max_pending) {
            let message = format!(
                "you are at the cap of {} pending submissions; wait for one, or cancel it",
                service.max_pending
            );
            return Err(Error::Quota {
                message,
                retry_after_s: tx.head.typical_job_ms.unwrap_or(0).div_ceil(1000).max(1),
            });
        }
        let oldest_that_counts = "SELECT submitted_ms FROM entries WHERE author = $1 AND submitted_ms > $2 AND status <> 'error' \
                                  ORDER BY submitted_ms DESC LIMIT 1 OFFSET $3";
        let day_ago_ms = (now - DAY).as_millisecond();
        let values =
            [caller.name.as_str().into(), Value::Number(Some(day_ago_ms)), (service.max_daily - 1).into()];
        match tx.number(oldest_that_counts, values).await? {
            None => Ok(()),
            Some(submitted_ms) => Err(Error::Quota {
                message: format!("you are at the cap of {} submissions in 24 hours", service.max_daily),
                retry_after_s: (submitted_ms - day_ago_ms as u64).div_ceil(1000),
            }),
        }
    }
}

pub async fn record(tx: &mut Tx, submission: Submission) -> Result<Entry> {
    tx.append(tx.head.entries, Change::Submitted(submission)).await
}

pub fn clean_note(note: &str) -> Result<String> {
    if note.len() > MAX_NOTE_BYTES {
        return Err(Error::Usage(format!("a note may have {} bytes; shorten it", commas(MAX_NOTE_BYTES))));
    }
    Ok(printable(note.trim_start_matches('\u{feff}').trim()))
}

fn check_base(base: &Entry) -> Result<()> {
    match base.status {
        Status::Held | Status::Rejected | Status::Revoked | Status::Refused => Err(Error::Conflict(format!(
            "entry {} is {}, so nothing can be built on it; start from the incumbent with `arh checkout`",
            base.id, base.status
        ))),
        _ => Ok(()),
    }
}

/// The submitted tree, or why it is refused.
fn new_tree(content: Content, base: &Tree, rules: &Rules) -> Result<Tree, String> {
    let files = match content {
        Content::Diff(text) => arh_patch::apply(&text, base, rules)?,
        Content::Files(files) => files,
        Content::Unreadable(reason) => return Err(reason),
    };
    let tree = Tree::new(files, rules.max_tree_bytes).map_err(|error| error.to_string())?;
    let differs = |path: &&String| base.files().get(*path) != tree.files().get(*path);
    let editable = rules.editable_check();
    base.files()
        .keys()
        .chain(tree.files().keys())
        .filter(differs)
        .try_for_each(|path| editable(&format!("{FOLDER}/{path}")))?;
    Ok(tree)
}
