//! A participant's copy of the server's challenge. The server chooses no path in it.

use std::fs;
use std::path::Path;

use arh_api::wire::{Handout, corpus_path};
use arh_api::{Error, Result};
use arh_contract::config::FILE_NAME;
use arh_contract::{Config, OrHost};
use arh_engine::Challenge;
use arh_grader::{max_handout_bytes, unpack_handout, write_atomically};
use arh_ledger::Ledger;
use arh_sandbox::BlobWriter;

use super::HttpClient;
use crate::folder::Folder;
use crate::parent::Origin;

impl HttpClient {
    /// The server's rules, for a challenge in `root`.
    pub fn challenge(&self, root: &Path) -> Result<Challenge> {
        Ok(self.handout(root)?.0)
    }

    /// Writes the rules and PROGRAM.md as they are now, and the corpus and the incumbent if `root` lacks them.
    pub fn join(&self, root: &Path) -> Result<()> {
        let (challenge, Handout { rules, program }) = self.handout(root)?;
        let pin = &challenge.config.corpus;
        let is_another = |there: Challenge| there.config.corpus.sha256 != pin.sha256;
        let is_taken = match root.join(FILE_NAME).exists() {
            true => Ledger::exists(&challenge) || Challenge::open(root).is_ok_and(is_another),
            false => root.join("PROGRAM.md").exists(),
        };
        if is_taken {
            return Err(Error::Usage(format!(
                "{} holds a challenge of its own, which was kept; name a new folder, or unset ARH_SERVER",
                root.display()
            )));
        }
        let write = |path: &Path, content: &mut dyn std::io::Read| {
            fs::create_dir_all(path.parent().unwrap_or(root))
                .and_then(|()| write_atomically(path, content, 0o666))
                .or_host(format_args!("write {}", path.display()))
        };
        if let Some(path) = pin.path.as_ref().filter(|path| !path.exists()) {
            let mut corpus = BlobWriter::new().or_host("hold the corpus")?;
            self.http.download("/api/corpus", max_handout_bytes(pin), &mut corpus)?;
            unpack_handout(&corpus.seal().or_host("hold the corpus")?, pin, path)?;
        }
        write(&root.join(FILE_NAME), &mut rules.as_bytes())?;
        if let Some(program) = program {
            write(&root.join("PROGRAM.md"), &mut program.as_bytes())?;
        }
        if !challenge.src().exists() {
            Folder::new(challenge.src()).checkout(self, None, Origin::Init)?;
        }
        Ok(())
    }

    fn handout(&self, root: &Path) -> Result<(Challenge, Handout)> {
        let handout: Handout = self.http.get("/api/challenge")?;
        let unusable = |reason: String| Error::Usage(format!("cannot use the server's rules: {reason}"));
        let mut config = Config::parse(&handout.rules).map_err(unusable)?;
        if config.corpus.path.as_ref().is_some_and(|path| *path != corpus_path(&config.corpus)) {
            return Err(unusable("the corpus must be in data/".into()));
        }
        if config.held_out.as_ref().is_some_and(|pin| pin.path.is_some()) {
            return Err(unusable("[held_out] must have no path".into()));
        }
        config.corpus.path = config.corpus.path.map(|path| root.join(path));
        Ok((Challenge { root: root.to_owned(), config }, handout))
    }
}
