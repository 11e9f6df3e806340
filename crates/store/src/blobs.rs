//! Files by their hash. A tree is its files and a listing of them, so an unchanged file is stored once.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{Read, Write};

use arh_api::{Error, Result};
use arh_contract::digest::sha256;
use arh_contract::{OrHost, Tree};
use arh_gate::Entry;
use flate2::read::DeflateDecoder;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use sqlx::any::AnyRow;

use crate::query::{Value, column, count_in, fetch, placeholders};
use crate::transaction::Tx;

/// One crosses a link of 100 kbit/s within the deadline.
pub(crate) const PART_BYTES: u64 = 128 << 10;
const FORMAT_1_PART_BYTES: u64 = 4 << 20;
pub(crate) const HASHES_A_QUERY: usize = 200;

fn damaged(hash: &str) -> Error {
    Error::Host(format!("the stored file {hash} is missing or damaged; restore the database from a backup"))
}

/// Of a row that begins with `content, deflated`. A damaged part gives other bytes, which the file's hash then shows.
fn unpacked(row: &AnyRow) -> Result<Vec<u8>> {
    let stored: Vec<u8> = column(row, 0)?;
    if count_in(row, 1)? == 0 {
        return Ok(stored);
    }
    let mut content = Vec::new();
    let _ = DeflateDecoder::new(&stored[..]).take(PART_BYTES).read_to_end(&mut content);
    Ok(content)
}

impl Tx {
    /// Those of the files that lack a part, or are not there at all.
    pub async fn not_whole<'h>(&mut self, hashes: &[&'h str]) -> Result<Vec<&'h str>> {
        let mut whole = HashSet::new();
        for batch in hashes.chunks(HASHES_A_QUERY) {
            let select = format!(
                "SELECT sha256 FROM files WHERE sha256 IN ({}) \
                 AND parts = (SELECT COUNT(*) FROM blobs WHERE blobs.sha256 = files.sha256)",
                placeholders(batch.len())
            );
            for row in self.rows(&select, Value::each(batch)).await? {
                whole.insert(column::<String>(&row, 0)?);
            }
        }
        Ok(hashes.iter().copied().filter(|hash| !whole.contains(*hash)).collect())
    }

    /// Ends the upload of files that this write names in an event. It fails unless each is whole.
    pub async fn keep_files(&mut self, hashes: &[&str]) -> Result<()> {
        if let Some(hash) = self.not_whole(hashes).await?.first() {
            return Err(Error::Host(format!("the file {hash} was pruned before it was recorded; try again")));
        }
        // A row that is locked has another upload just beginning. Waiting for that could deadlock.
        let unless_locked = if self.file.is_none() { "FOR UPDATE SKIP LOCKED" } else { "" };
        for batch in hashes.chunks(HASHES_A_QUERY) {
            let update = format!(
                "UPDATE files SET upload_ms = NULL WHERE sha256 IN \
                 (SELECT sha256 FROM files WHERE sha256 IN ({}) {unless_locked})",
                placeholders(batch.len())
            );
            self.execute(&update, Value::each(batch)).await?;
        }
        Ok(())
    }

    pub async fn bytes(&mut self, hash: &str) -> Result<Vec<u8>> {
        self.contents([&hash.to_owned()]).await?.remove(hash).ok_or_else(|| damaged(hash))
    }

    /// A stored JSON document, if there is a hash.
    pub async fn document<T: DeserializeOwned>(&mut self, hash: Option<&str>) -> Result<Option<T>> {
        let Some(hash) = hash else { return Ok(None) };
        Ok(Some(serde_json::from_slice(&self.bytes(hash).await?)?))
    }

    /// A part at a time, for a run's files, which may be large. After an error, what was written is not the file.
    pub async fn copy_file(&mut self, hash: &str, to: &mut (impl Write + ?Sized)) -> Result<()> {
        let Some(parts) = self.number("SELECT parts FROM files WHERE sha256 = $1", [hash.into()]).await?
        else {
            return Err(Error::NotFound(format!("`arh prune` has freed the file {hash}")));
        };
        let mut hasher = Sha256::new();
        for part in 0..parts {
            let select = "SELECT content, deflated FROM blobs WHERE sha256 = $1 AND part = $2";
            let rows = self.rows(select, [hash.into(), part.into()]).await?;
            let content = unpacked(rows.first().ok_or_else(|| damaged(hash))?)?;
            hasher.update(&content);
            to.write_all(&content).or_host("copy a stored file")?;
        }
        if hex::encode(hasher.finalize()) == hash { Ok(()) } else { Err(damaged(hash)) }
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
        let distinct: Vec<&str> =
            hashes.into_iter().map(String::as_str).collect::<HashSet<_>>().into_iter().collect();
        let mut contents: HashMap<String, Vec<u8>> = HashMap::new();
        for batch in distinct.chunks(HASHES_A_QUERY) {
            for row in self.parts_of(batch).await? {
                contents.entry(column(&row, 2)?).or_default().extend(unpacked(&row)?);
            }
        }
        contents.retain(|hash, content| sha256(content) == *hash);
        Ok(contents)
    }

    async fn parts_of(&mut self, hashes: &[&str]) -> Result<Vec<AnyRow>> {
        let among = format!("sha256 IN ({})", placeholders(hashes.len()));
        // Format 1's larger parts get as much more time.
        let larger = format!("SELECT parts FROM files WHERE {among} AND bytes > parts * {PART_BYTES}");
        let has_larger = self.file.is_none() && self.number(&larger, Value::each(hashes)).await?.is_some();
        let factor = if has_larger { FORMAT_1_PART_BYTES / PART_BYTES } else { 1 };
        let pool = self.pool.with_deadline(self.pool.deadline * factor as u32);
        let select =
            format!("SELECT content, deflated, sha256 FROM blobs WHERE {among} ORDER BY sha256, part");
        fetch(&pool, &mut self.inner, &select, Value::each(hashes)).await
    }
}
