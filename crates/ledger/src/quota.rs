//! What a participant may still send. The owner has no quota, and an entry that the host failed costs none.

use arh_api::{Caller, Error, Quota, Result, Role};
use arh_contract::text::commas;
use arh_store::{Tx, Upload};
use jiff::{SignedDuration, Timestamp};

use crate::ledger::Ledger;

const DAY: SignedDuration = SignedDuration::from_hours(24);

impl Ledger {
    /// A file counts from the start of its upload, so one whose submission then fails is not free.
    pub(crate) async fn check_room(&self, tx: &mut Tx, caller: &Caller, upload: &Upload<'_>) -> Result<()> {
        if caller.role == Role::Owner {
            return Ok(());
        }
        let cap = self.challenge.config.service.max_stored_bytes;
        let stored = tx.bytes_stored_by(&caller.name).await?;
        let new = upload.bytes_of(&tx.not_whole(&upload.hashes()).await?);
        if new == 0 || stored + new <= cap {
            return Ok(());
        }
        Err(Error::Forbidden(format!(
            "your sources take {} bytes, and these would add {}, over the cap of {}; ask the owner to raise \
             max_stored_bytes in [service]",
            commas(stored),
            commas(new),
            commas(cap)
        )))
    }

    pub(crate) async fn check_quota(&self, tx: &mut Tx, caller: &Caller) -> Result<()> {
        if caller.role == Role::Owner {
            return Ok(());
        }
        let service = &self.challenge.config.service;
        let now = Timestamp::now();
        if let Some(closed) = service.closed_at(now) {
            return Err(Error::Forbidden(format!("the challenge closed at {closed}")));
        }
        if let Some(opens) = service.opens_at.filter(|opens_at| now < *opens_at) {
            return Err(Error::Forbidden(format!("the challenge opens at {opens}; submit it then")));
        }
        let quota = self.quota_at(tx, &caller.name, now).await?;
        if quota.pending_left == 0 {
            return Err(Error::Quota {
                message: format!(
                    "you are at the cap of {} pending submissions; wait for one, or cancel it",
                    service.max_pending
                ),
                retry_after_s: tx.head.typical_job_ms.unwrap_or(0).div_ceil(1000).max(1),
            });
        }
        match quota.renews_at.filter(|_| quota.daily_left == 0) {
            None => Ok(()),
            Some(renews_at) => Err(Error::Quota {
                message: format!("you are at the cap of {} submissions in 24 hours", service.max_daily),
                retry_after_s: renews_at.duration_since(now).as_secs_f64().ceil() as u64,
            }),
        }
    }

    /// `None` for the owner and for a visitor.
    pub async fn quota(&self, caller: &Caller) -> Result<Option<Quota>> {
        if caller.role != Role::Agent {
            return Ok(None);
        }
        self.quota_at(&mut self.store.read().await?, &caller.name, Timestamp::now()).await.map(Some)
    }

    async fn quota_at(&self, tx: &mut Tx, author: &str, now: Timestamp) -> Result<Quota> {
        let service = &self.challenge.config.service;
        let today = tx.latest_submissions(author, service.max_daily, now - DAY..now).await?;
        Ok(Quota {
            daily_left: service.max_daily - today.len() as u64,
            renews_at: today.last().map(|oldest| *oldest + DAY),
            pending_left: service.max_pending.saturating_sub(tx.queue_length_of(author).await?),
            stored_bytes_left: service.max_stored_bytes.saturating_sub(tx.bytes_stored_by(author).await?),
        })
    }
}
