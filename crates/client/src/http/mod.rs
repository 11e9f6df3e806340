//! The submission verbs, against a server.

mod join;
mod stale;
mod transport;

use std::collections::BTreeSet;
use std::io::Write;
use std::time::{Duration, Instant};

use arh_api::wire::{EntrySources, Files, MAX_PAGE, MAX_WAIT_S, NewEntry, NewRound, Reinstatement, Review};
use arh_api::{
    Client, EntryId, EntryView, Error, HeldOutView, KeptFile, LogQuery, Overview, Result, ReviewDecision,
    Revocation, RevokeRequest, Sources, Standings, Status, SubmitRequest, Summary,
};
use arh_contract::Tree;
use serde::Serialize;
use serde::de::DeserializeOwned;

use transport::{Http, RequestError};

/// How long `wait` tries a server that does not answer.
const LONGEST_OUTAGE: Duration = Duration::from_secs(300);
const PAUSE: Duration = Duration::from_millis(500);
/// Locally, `status` measures the baseline if nothing has. A server may have no runner, so this has a bound.
const BASELINE_PATIENCE: Duration = Duration::from_secs(20);

pub struct HttpClient {
    http: Http,
    /// Tells the user of an outage.
    note: fn(&str),
}

impl HttpClient {
    pub fn new(url: &str, token: Option<&str>, note: fn(&str)) -> Result<Self> {
        Ok(Self { http: Http::new(url, token)?, note })
    }

    fn overview(&self) -> Result<Overview> {
        Ok(self.http.get("/api/status")?)
    }

    fn act<T: DeserializeOwned>(&self, id: EntryId, action: &str, body: &impl Serialize) -> Result<T> {
        Ok(self.http.post(&format!("/api/entries/{id}/{action}"), body)?)
    }

    /// Waits until the gate has been played again. What it reopened is at the front of the queue.
    fn await_replay(&self, revocation: Revocation) -> Result<Revocation> {
        if revocation.dry_run {
            return Ok(revocation);
        }
        loop {
            let Overview { queue, incumbent, .. } = self.overview()?;
            let reopened = queue.iter().rfind(|entry| entry.decided_at.is_some() || entry.id == incumbent.id);
            let Some(reopened) = reopened else {
                let entry = self.show(revocation.entry.summary.id)?;
                return Ok(Revocation {
                    entry,
                    new_incumbent: incumbent.id,
                    contenders: Vec::new(),
                    ..revocation
                });
            };
            self.wait(reopened.id, None)?;
        }
    }

    /// A series of short requests, so that a restart of the server or a proxy's time limit loses nothing.
    fn poll(&self, id: EntryId, deadline: Option<Instant>, mut seen: Option<EntryView>) -> Result<EntryView> {
        let left =
            || deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        let mut away_since = None;
        loop {
            let timeout_s = if seen.is_some() { left().as_secs_f64().min(MAX_WAIT_S) } else { 0.0 };
            let path = format!("/api/entries/{id}/wait?timeout_s={timeout_s:.3}");
            match self.http.get_within::<EntryView>(&path, Duration::from_secs_f64(timeout_s)) {
                Ok(entry) if seen.is_none() || !entry.summary.pending || left().is_zero() => {
                    return Ok(entry);
                }
                Ok(entry) => (seen, away_since) = (Some(entry), None),
                Err(RequestError::Blocked(_)) if deadline.is_some() => return self.show(id),
                Err(RequestError::Away(reason)) => {
                    let since = away_since.get_or_insert_with(|| {
                        (self.note)(&format!("{reason}; trying again"));
                        Instant::now()
                    });
                    if left().is_zero() || since.elapsed() > LONGEST_OUTAGE {
                        let gave_up =
                            Error::Host(format!("{reason}; `arh wait {id}` takes up the wait again"));
                        return seen.filter(|_| left().is_zero()).ok_or(gave_up);
                    }
                    std::thread::sleep(PAUSE.min(left()));
                }
                Err(fault) => return Err(fault.into()),
            }
        }
    }
}

impl Client for HttpClient {
    fn status(&self) -> Result<Overview> {
        let overview = self.overview()?;
        if !overview.incumbent.pending || overview.rules_changed {
            return Ok(overview);
        }
        self.wait(overview.incumbent.id, Some(BASELINE_PATIENCE))?;
        self.overview()
    }

    fn log(&self, query: &LogQuery) -> Result<Vec<Summary>> {
        let (mut page_query, mut entries) = (query.clone(), Vec::new());
        loop {
            let wanted = query.limit.map(|limit| limit - entries.len() as u64);
            page_query.limit = wanted.map(|wanted| wanted.min(MAX_PAGE));
            let encoded = serde_urlencoded::to_string(&page_query).expect("a query is a flat list");
            let page: Vec<Summary> = self.http.get(&format!("/api/entries?{encoded}"))?;
            let is_last = query.frontier
                || query.sort.is_some()
                || wanted <= Some(MAX_PAGE)
                || page.len() as u64 != MAX_PAGE;
            page_query.before = page.last().map(|entry| entry.id);
            entries.extend(page);
            if is_last {
                return Ok(entries);
            }
        }
    }

    fn show(&self, id: EntryId) -> Result<EntryView> {
        Ok(self.http.get(&format!("/api/entries/{id}"))?)
    }

    fn held_out(&self, id: EntryId) -> Result<Option<HeldOutView>> {
        Ok(self.http.get(&format!("/api/entries/{id}/held-out"))?)
    }

    fn diff(&self, id: EntryId) -> Result<Vec<u8>> {
        Ok(self.http.bytes(&format!("/api/entries/{id}/diff"))?)
    }

    fn sources(&self, id: Option<EntryId>) -> Result<Sources> {
        let path = id.map_or("/api/sources".into(), |id| format!("/api/entries/{id}/sources"));
        let EntrySources { id, files } = self.http.get(&path)?;
        Ok(Sources { id, tree: files.into_tree(u64::MAX)? })
    }

    fn copy_kept_file(&self, id: EntryId, file: KeptFile, to: &mut dyn Write) -> Result<()> {
        Ok(self.http.download(&format!("/api/entries/{id}/files/{file}"), u64::MAX, to)?)
    }

    fn incumbents(&self) -> Result<Vec<Summary>> {
        Ok(self.http.get("/api/incumbents")?)
    }

    fn decompressors(&self) -> Result<BTreeSet<String>> {
        Ok(self.http.get("/api/decompressors")?)
    }

    fn copy_decompressor(&self, sha256: &str, to: &mut dyn Write) -> Result<()> {
        Ok(self.http.download(&format!("/api/decompressors/{sha256}"), u64::MAX, to)?)
    }

    fn standings(&self) -> Result<Standings> {
        Ok(self.http.get("/api/standings")?)
    }

    fn has_tree(&self, tree_sha256: &str) -> Result<bool> {
        Ok(self.http.get(&format!("/api/trees/{tree_sha256}"))?)
    }

    fn submit(&self, request: SubmitRequest) -> Result<EntryView> {
        Ok(self.http.post("/api/entries", &NewEntry::from(request))?)
    }

    fn cancel(&self, id: EntryId) -> Result<EntryView> {
        self.act(id, "cancel", &())
    }

    fn review(&self, id: EntryId, verdict: ReviewDecision, reason: &str) -> Result<EntryView> {
        self.act(id, "review", &Review { verdict, reason: reason.into() })
    }

    fn revoke(&self, id: EntryId, request: &RevokeRequest) -> Result<Revocation> {
        self.await_replay(self.act(id, "revoke", request)?)
    }

    fn reinstate(&self, id: EntryId, reason: &str) -> Result<Revocation> {
        self.await_replay(self.act(id, "reinstate", &Reinstatement { reason: reason.into() })?)
    }

    fn new_round(&self, sources: Option<Tree>, note: &str) -> Result<EntryView> {
        let files = sources.map(|tree| Files::new(tree.into_files()));
        let baseline: EntryView = self.http.post("/api/rounds", &NewRound { note: note.into(), files })?;
        self.wait(baseline.summary.id, None)
    }

    fn wait(&self, id: EntryId, timeout: Option<Duration>) -> Result<EntryView> {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut entry = self.poll(id, deadline, None)?;
        // Only its author and the owner can read an entry that the host failed, and only they can retry it.
        if entry.summary.status == Status::Error && !entry.summary.pending && entry.readable {
            entry = self.act(id, "retry", &())?;
        }
        match entry.summary.pending && timeout != Some(Duration::ZERO) {
            true => self.poll(id, deadline, Some(entry)),
            false => Ok(entry),
        }
    }
}
