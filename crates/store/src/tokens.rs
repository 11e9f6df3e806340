//! Access tokens, by the hashes of their secrets.

use arh_api::{Result, Token};

use crate::transaction::Tx;

impl Tx {
    pub async fn put_token(&mut self, hash: &str, token: &Token) -> Result<()> {
        self.execute(
            "INSERT INTO tokens VALUES ($1, $2)",
            [hash.into(), serde_json::to_string(token)?.into()],
        )
        .await
    }

    pub async fn token(&mut self, hash: &str) -> Result<Option<Token>> {
        Ok(self.records("SELECT record FROM tokens WHERE sha256 = $1", [hash.into()]).await?.pop())
    }

    pub async fn tokens(&mut self) -> Result<Vec<Token>> {
        self.records("SELECT record FROM tokens", []).await
    }

    pub async fn delete_token(&mut self, token: &Token) -> Result<()> {
        self.execute("DELETE FROM tokens WHERE sha256 LIKE $1", [format!("{}%", token.id).into()]).await
    }
}
