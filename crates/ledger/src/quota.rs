//! What a participant may still send. The owner has no quota, and an entry that the host failed costs none.

use arh_api::{Caller, Error, Result, Role};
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
        if let Some(closed) = service.closes_at.filter(|closes_at| *closes_at <= now) {
            return Err(Error::Forbidden(format!("the challenge closed at {closed}")));
        }
        if tx.queue_length_of(&caller.name).await? >= service.max_pending {
            return Err(Error::Quota {
                message: format!(
                    "you are at the cap of {} pending submissions; wait for one, or cancel it",
                    service.max_pending
                ),
                retry_after_s: tx.head.typical_job_ms.unwrap_or(0).div_ceil(1000).max(1),
            });
        }
        let day_ago = now - DAY;
        match tx.nth_latest_submission(&caller.name, service.max_daily, day_ago..now).await? {
            None => Ok(()),
            Some(oldest) => Err(Error::Quota {
                message: format!("you are at the cap of {} submissions in 24 hours", service.max_daily),
                retry_after_s: oldest.duration_since(day_ago).as_secs_f64().ceil() as u64,
            }),
        }
    }
}
