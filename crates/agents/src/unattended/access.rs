//! An agent's way to the challenge. The loop takes it too, so that a briefing holds only what the agent may see.

use std::path::PathBuf;

use arh_api::{Client, Error, Result, RevokeRequest};
use arh_client::{HttpClient, Session};
use arh_grader::{PinnedCorpus, Source};

use super::guest_server::GuestServer;
use super::plan::Server;

pub struct Access {
    /// Its rules are a participant's, with the corpus where it is on this machine.
    pub session: Session,
    pub address: Server,
    _guest_server: Option<GuestServer>,
}

impl Access {
    /// On a `server`, the token says who the author is.
    pub fn open(owner: &Session, server: Option<&Server>, author: &str) -> Result<Self> {
        let (address, guest_server) = match server {
            Some(server) => (server.clone(), None),
            None => {
                let started = GuestServer::start(owner.challenge.clone(), author)?;
                (started.address.clone(), Some(started))
            }
        };
        let client = HttpClient::new(&address.url, address.token.as_deref(), |_| {})?;
        let mut challenge = client.challenge(&owner.challenge.root)?;
        if let Source::Here(path) = PinnedCorpus(&owner.challenge.config).locate()? {
            challenge.config.corpus.url = None;
            challenge.config.corpus.path = Some(path);
        }
        let session = Session { challenge, client: Box::new(client), is_remote: true };
        Ok(Self { session, address, _guest_server: guest_server })
    }

    pub fn client(&self) -> &dyn Client {
        &*self.session.client
    }

    pub fn corpus(&self) -> Option<PathBuf> {
        self.session.challenge.config.corpus.path.clone()
    }
}

/// A server checks the role before it looks for the entry, and this one does not exist.
pub fn refuse_owners_token(client: &dyn Client) -> Result<()> {
    match client.revoke(u32::MAX.into(), &RevokeRequest { reason: String::new(), dry_run: true }) {
        Err(Error::Forbidden(_)) => Ok(()),
        Err(away @ Error::Host(_)) => Err(away),
        _ => Err(Error::Usage(
            "ARH_TOKEN is an owner's, and the agent would have it; give the loop one from `arh token create NAME`"
                .into(),
        )),
    }
}
