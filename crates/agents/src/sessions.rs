//! A session for a process that outlives changes of the rules.

use std::sync::{Arc, Mutex, PoisonError};

use arh_api::Result;
use arh_client::Session;
use arh_engine::Challenge;

/// Keeps one session, and opens another only when the rules call for it.
pub struct SessionCache {
    open: Box<dyn Fn() -> Result<Session> + Send + Sync>,
    latest: Mutex<Arc<Session>>,
}

impl SessionCache {
    pub fn new(open: impl Fn() -> Result<Session> + Send + Sync + 'static) -> Result<Self> {
        Ok(Self { latest: Mutex::new(open()?.into()), open: Box::new(open) })
    }

    /// For work that only calls the client. A server applies its own rules, so this asks it nothing.
    pub fn get(&self) -> Result<Arc<Session>> {
        self.reopen_if(|session| !session.is_remote && local_rules_changed(session))
    }

    /// For work that reads the rules itself. A server's are fetched anew.
    pub fn with_current_rules(&self) -> Result<Arc<Session>> {
        self.reopen_if(|session| session.is_remote || local_rules_changed(session))
    }

    fn reopen_if(&self, is_stale: fn(&Session) -> bool) -> Result<Arc<Session>> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if is_stale(&latest) {
            *latest = (self.open)()?.into();
        }
        Ok(latest.clone())
    }
}

/// Rules that cannot be read count too, so that opening them again gives the cause.
fn local_rules_changed(session: &Session) -> bool {
    let then = &session.challenge;
    !Challenge::open(&then.root).is_ok_and(|now| now.config == then.config)
}
