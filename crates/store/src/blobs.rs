//! Files by their hash. A tree is its files and a listing of them, so an unchanged file is stored once.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{Read, Write};

use arh_api::{Error, Result};
use arh_contract::digest::sha256;
use arh_contract::tree::Listing;
use arh_contract::{OrHost, Tree};
use arh_gate::Entry;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use sqlx::any::AnyRow;

use crate::transaction::{Tx, Value, column, placeholders};

const PART_BYTES: u64 = 4 << 20;
const HASHES_A_QUERY: usize = 500;

fn damaged(hash: &str) -> Error {
    Error::Host(format!("the stored file {hash} is missing or damaged; restore the database from a backup"))
}

impl Tx {
    pub async fn put_bytes(&mut self, bytes: &[u8]) -> Result<String> {
        let hash = sha256(bytes);
        self.put_file(&hash, bytes).await?;
        Ok(hash)
    }

    pub async fn put_file(&mut self, hash: &str, mut content: impl Read) -> Result<()> {
        for part in 0u64.. {
            let mut bytes = Vec::new();
            let filled = content.by_ref().take(PART_BYTES).read_to_end(&mut bytes).or_host("read a file")?;
            let insert = "INSERT INTO blobs VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
            self.execute(insert, [hash.into(), part.into(), Value::Bytes(bytes)]).await?;
            if (filled as u64) < PART_BYTES {
                break;
            }
        }
        Ok(())
    }

    pub async fn put_tree(&mut self, tree: &Tree, listing: &Listing) -> Result<()> {
        let rows = self.among("sha256", listing.files.values()).await?;
        let mut stored = rows.iter().map(|row| column(row, 0)).collect::<Result<HashSet<String>>>()?;
        for (content, hash) in tree.files().values().zip(listing.files.values()) {
            if stored.insert(hash.clone()) {
                self.put_file(hash, &content[..]).await?;
            }
        }
        self.put_file(&listing.name, listing.text.as_bytes()).await
    }

    pub async fn bytes(&mut self, hash: &str) -> Result<Vec<u8>> {
        self.contents([&hash.to_owned()]).await?.remove(hash).ok_or_else(|| damaged(hash))
    }

    /// A stored JSON document, if there is a hash.
    pub async fn document<T: DeserializeOwned>(&mut self, hash: Option<&str>) -> Result<Option<T>> {
        let Some(hash) = hash else { return Ok(None) };
        Ok(Some(serde_json::from_slice(&self.bytes(hash).await?)?))
    }

    /// A part at a time, for files that may be large. After an error, what was written is not the file.
    pub async fn copy_file(&mut self, hash: &str, to: &mut (impl Write + ?Sized)) -> Result<()> {
        let mut hasher = Sha256::new();
        for part in 0u64.. {
            let Some(content) = self.part(hash, part).await? else { break };
            hasher.update(&content);
            to.write_all(&content).or_host("copy a stored file")?;
        }
        if hex::encode(hasher.finalize()) == hash { Ok(()) } else { Err(damaged(hash)) }
    }

    pub(crate) async fn part(&mut self, hash: &str, part: u64) -> Result<Option<Vec<u8>>> {
        let select = "SELECT content FROM blobs WHERE sha256 = $1 AND part = $2";
        self.rows(select, [hash.into(), part.into()]).await?.first().map(|row| column(row, 0)).transpose()
    }

    /// Each file's hash by its path.
    pub async fn listing(&mut self, tree: &str) -> Result<BTreeMap<String, String>> {
        Ok(serde_json::from_slice(&self.bytes(tree).await?)?)
    }

    pub async fn tree_of(&mut self, entry: &Entry) -> Result<Tree> {
        let Some(name) = &entry.submission.tree else {
            return Err(Error::NotFound(format!("entry {} was refused, and has no sources", entry.id)));
        };
        let listing = self.listing(name).await?;
        let contents = self.contents(listing.values()).await?;
        let file = |(path, hash): (&String, &String)| {
            Ok((path.clone(), contents.get(hash).ok_or_else(|| damaged(hash))?.clone()))
        };
        Tree::new(listing.iter().map(file).collect::<Result<_>>()?, u64::MAX).map_err(|_| damaged(name))
    }

    /// Those of the files that are whole.
    async fn contents(
        &mut self,
        hashes: impl IntoIterator<Item = &String>,
    ) -> Result<HashMap<String, Vec<u8>>> {
        let mut contents: HashMap<String, Vec<u8>> = HashMap::new();
        for row in self.among("sha256, content", hashes).await? {
            contents.entry(column(&row, 0)?).or_default().extend(column::<Vec<u8>>(&row, 1)?);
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
            let places = placeholders(batch.len());
            let sql = format!("SELECT {columns} FROM blobs WHERE sha256 IN ({places}) ORDER BY sha256, part");
            let values: Vec<Value> = batch.iter().map(|hash| hash.as_str().into()).collect();
            rows.extend(self.rows(&sql, values).await?);
        }
        Ok(rows)
    }
}
