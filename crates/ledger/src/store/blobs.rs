//! Files by their hash. A tree is its files and a listing of them, so an unchanged file is stored once.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{Read, Write};

use arh_api::{Error, Result};
use arh_contract::digest::sha256;
use arh_contract::tree::Listing;
use arh_contract::{OrHost, Tree};
use arh_sandbox::{Blob, BlobWriter};
use sqlx::Row;
use sqlx::any::AnyRow;

use super::{Tx, Value};

const PART_BYTES: u64 = 4 << 20;
const HASHES_A_QUERY: usize = 500;

fn damaged(hash: &str) -> Error {
    Error::Host(format!("the stored file {hash} is missing or damaged; restore the database from a backup"))
}

impl Tx {
    pub async fn put_bytes(&mut self, bytes: &[u8]) -> Result<String> {
        let hash = sha256(bytes);
        self.put_parts(&hash, bytes).await?;
        Ok(hash)
    }

    pub async fn put_blob(&mut self, blob: &Blob) -> Result<String> {
        let hash = blob.sha256().or_host("hash a file")?;
        self.put_parts(&hash, blob.open().or_host("read a file")?).await?;
        Ok(hash)
    }

    pub async fn put_tree(&mut self, tree: &Tree, listing: &Listing) -> Result<()> {
        let rows = self.among("sha256", listing.files.values()).await?;
        let mut stored = rows.iter().map(|row| row.try_get(0)).collect::<Result<HashSet<String>, _>>()?;
        for (content, hash) in tree.files().values().zip(listing.files.values()) {
            if stored.insert(hash.clone()) {
                self.put_parts(hash, &content[..]).await?;
            }
        }
        self.put_parts(&listing.name, listing.text.as_bytes()).await
    }

    pub async fn bytes(&mut self, hash: &str) -> Result<Vec<u8>> {
        self.contents([&hash.to_owned()]).await?.remove(hash).ok_or_else(|| damaged(hash))
    }

    /// Reads a part at a time, for files that may be large.
    pub async fn blob(&mut self, hash: &str) -> Result<Blob> {
        let mut writer = BlobWriter::new().or_host("hold a file")?;
        for part in 0u64.. {
            let rows = self
                .rows("SELECT content FROM blobs WHERE sha256 = $1 AND part = $2", [hash.into(), part.into()])
                .await?;
            let Some(row) = rows.first() else { break };
            writer.write_all(&row.try_get::<Vec<u8>, _>(0)?).or_host("hold a file")?;
        }
        let blob = writer.seal().or_host("hold a file")?;
        if blob.sha256().or_host("hash a file")? == hash { Ok(blob) } else { Err(damaged(hash)) }
    }

    pub async fn tree(&mut self, name: &str) -> Result<Tree> {
        let listing: BTreeMap<String, String> = serde_json::from_slice(&self.bytes(name).await?)?;
        let contents = self.contents(listing.values()).await?;
        let file = |(path, hash): (&String, &String)| {
            Ok((path.clone(), contents.get(hash).ok_or_else(|| damaged(hash))?.clone()))
        };
        Tree::new(listing.iter().map(file).collect::<Result<_>>()?, u64::MAX).map_err(|_| damaged(name))
    }

    async fn put_parts(&mut self, hash: &str, mut content: impl Read) -> Result<()> {
        for part in 0i64.. {
            let mut bytes = Vec::new();
            let filled = content.by_ref().take(PART_BYTES).read_to_end(&mut bytes).or_host("read a file")?;
            let insert = sqlx::query("INSERT INTO blobs VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
            insert.bind(hash).bind(part).bind(bytes).execute(self.connection()).await?;
            if (filled as u64) < PART_BYTES {
                break;
            }
        }
        Ok(())
    }

    /// Those of the files that are whole.
    async fn contents(
        &mut self,
        hashes: impl IntoIterator<Item = &String>,
    ) -> Result<HashMap<String, Vec<u8>>> {
        let mut contents: HashMap<String, Vec<u8>> = HashMap::new();
        for row in self.among("sha256, content", hashes).await? {
            contents.entry(row.try_get(0)?).or_default().extend(row.try_get::<Vec<u8>, _>(1)?);
        }
        contents.retain(|hash, content| sha256(content) == *hash);
        Ok(contents)
    }

    async fn among(
        &mut self,
        columns: &str,
        hashes: impl IntoIterator<Item = &String>,
    ) -> Result<Vec<AnyRow>> {
        let distinct: Vec<&String> = hashes.into_iter().collect::<HashSet<_>>().into_iter().collect();
        let mut rows = Vec::new();
        for batch in distinct.chunks(HASHES_A_QUERY) {
            let places: Vec<String> = (1..=batch.len()).map(|number| format!("${number}")).collect();
            let sql = format!(
                "SELECT {columns} FROM blobs WHERE sha256 IN ({}) ORDER BY sha256, part",
                places.join(", ")
            );
            let values: Vec<Value> = batch.iter().map(|hash| hash.as_str().into()).collect();
            rows.extend(self.rows(&sql, values).await?);
        }
        Ok(rows)
    }
}
