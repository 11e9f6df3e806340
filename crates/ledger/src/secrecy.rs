//! Who may read an entry's sources, and all that quotes them or is built from them.

use arh_api::{Caller, Error, Result, Status};
use arh_gate::Entry;

use crate::store::Tx;

/// Code becomes public with a verdict other than held.
fn is_secret(entry: &Entry) -> bool {
    use Status::{Cancelled, Error, Held, Queued, Running};
    !entry.is_baseline && matches!(entry.status, Queued | Running | Held | Cancelled | Error)
}

fn is_published(entry: &Entry) -> bool {
    entry.is_baseline || entry.status == Status::Accepted
}

impl Tx {
    /// The entry, or one that it is built on, whose code `caller` may not see.
    pub(crate) async fn secret_in(&mut self, entry: &Entry, caller: &Caller) -> Result<Option<Entry>> {
        if is_published(entry) || caller.owns(entry) {
            return Ok(None);
        }
        if is_secret(entry) {
            return Ok(Some(entry.clone()));
        }
        let bases = self.ancestors(entry, is_published).await?;
        Ok(bases.into_iter().find(|base| is_secret(base) && !caller.owns(base)))
    }

    pub(crate) async fn check_readable(&mut self, entry: &Entry, caller: &Caller) -> Result<()> {
        let Some(secret) = self.secret_in(entry, caller).await? else { return Ok(()) };
        let through = if secret.id == entry.id {
            String::new()
        } else {
            format!("built on entry {}, which is ", secret.id)
        };
        Err(Error::Forbidden(format!(
            "entry {} is {through}{}, so only its author and the owner can read it",
            entry.id, secret.status
        )))
    }
}
