//! Access tokens. Only their hashes are stored.

use arh_api::{Caller, Error, Result, Role, Token};
use arh_contract::OrHost;
use arh_contract::digest::sha256;
use jiff::Timestamp;

use crate::ledger::Ledger;

const MAX_NAME_CHARACTERS: usize = 64;

/// The secret of a token.
pub fn new_secret() -> Result<String> {
    let mut random = [0; 24];
    getrandom::fill(&mut random).or_host("get random bytes")?;
    Ok(format!("arh_{}", hex::encode(random)))
}

impl Ledger {
    /// Gives the token and its secret, which cannot be had again.
    pub async fn create_token(&self, name: &str, role: Role) -> Result<(Token, String)> {
        if name.is_empty()
            || name.trim() != name
            || name.chars().count() > MAX_NAME_CHARACTERS
            || name.contains(char::is_control)
        {
            return Err(Error::Usage(format!(
                "an author's name is 1 to {MAX_NAME_CHARACTERS} characters on one line"
            )));
        }
        let secret = new_secret()?;
        let hash = sha256(secret.as_bytes());
        let token = Token { id: hash[..12].into(), name: name.into(), role, created_at: Timestamp::now() };
        let mut tx = self.store.write().await?;
        tx.put_token(&hash, &token).await?;
        tx.commit().await?;
        Ok((token, secret))
    }

    pub async fn tokens(&self) -> Result<Vec<Token>> {
        let mut tokens = self.store.read().await?.tokens().await?;
        tokens.sort_by_key(|token| token.created_at);
        Ok(tokens)
    }

    /// Revokes the token with this id, or all of an author's.
    pub async fn revoke_tokens(&self, id_or_name: &str) -> Result<Vec<Token>> {
        let mut revoked = self.tokens().await?;
        revoked.retain(|token| token.id == id_or_name || token.name == id_or_name);
        if revoked.is_empty() {
            return Err(Error::NotFound(format!(
                "no token has the id or name {id_or_name:?}; `arh token list` shows them"
            )));
        }
        let mut tx = self.store.write().await?;
        for token in &revoked {
            tx.delete_token(token).await?;
        }
        tx.commit().await?;
        Ok(revoked)
    }

    /// The same ledger, but each write first checks that the token with this hash has not been revoked.
    pub fn with_token(&self, hash: &str) -> Self {
        Self { store: self.store.with_token(hash), ..self.clone() }
    }

    /// By the hash of the secret. The database holds that, so it must never be enough for a write.
    pub async fn token_holder(&self, hash: &str) -> Result<Option<Caller>> {
        let token = self.store.read().await?.token(hash).await?;
        Ok(token.map(|token| Caller { name: token.name, role: token.role }))
    }
}
