//! Stores files ahead of the write that names them, in statements so small that no other writer waits long.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;

use arh_api::Result;
use arh_contract::tree::Listing;
use arh_contract::{OrHost, Tree};
use flate2::Compression;
use flate2::write::DeflateEncoder;
use jiff::Timestamp;

use crate::blobs::{HASHES_A_QUERY, PART_BYTES};
use crate::connection::Store;
use crate::query::{Value, column, count_in, placeholders, rows_of_placeholders};
use crate::transaction::Tx;

#[derive(Clone, Copy)]
enum Content<'a> {
    Bytes(&'a [u8]),
    File(&'a File),
}

#[derive(Clone, Copy)]
struct Source<'a> {
    content: Content<'a>,
    bytes: u64,
}

/// Files to be stored, by their hashes. In that order, so that two uploads cannot lock each other's rows crosswise.
#[derive(Default)]
pub struct Upload<'a>(BTreeMap<String, Source<'a>>);

impl<'a> Upload<'a> {
    pub fn of_tree(tree: &'a Tree, listing: &'a Listing) -> Self {
        let mut upload = Self::default();
        for (content, hash) in tree.files().values().zip(listing.files.values()) {
            upload.add_bytes(hash, content);
        }
        upload.add_bytes(&listing.name, listing.text.as_bytes());
        upload
    }

    pub fn add_bytes(&mut self, hash: &str, bytes: &'a [u8]) {
        self.0.insert(hash.into(), Source { content: Content::Bytes(bytes), bytes: bytes.len() as u64 });
    }

    pub fn add_file(&mut self, hash: &str, file: &'a File) -> Result<()> {
        let bytes = file.metadata().or_host("read a file")?.len();
        self.0.insert(hash.into(), Source { content: Content::File(file), bytes });
        Ok(())
    }

    pub fn hashes(&self) -> Vec<&str> {
        self.0.keys().map(String::as_str).collect()
    }

    pub fn bytes_of(&self, hashes: &[&str]) -> u64 {
        hashes.iter().filter_map(|hash| self.0.get(*hash)).map(|source| source.bytes).sum()
    }
}

impl Source<'_> {
    fn parts(&self) -> u64 {
        self.bytes.div_ceil(PART_BYTES).max(1)
    }

    /// As it is stored, and whether that is compressed.
    fn part(&self, part: u64) -> std::io::Result<(Vec<u8>, bool)> {
        let start = part * PART_BYTES;
        let length = PART_BYTES.min(self.bytes - start) as usize;
        let mut raw = vec![0; length];
        match self.content {
            Content::Bytes(bytes) => raw.copy_from_slice(&bytes[start as usize..][..length]),
            Content::File(file) => file.read_exact_at(&mut raw, start)?,
        }
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(&raw)?;
        let deflated = encoder.finish()?;
        Ok(if deflated.len() < raw.len() { (deflated, true) } else { (raw, false) })
    }
}

impl Tx {
    /// Stores and keeps files that are only known within this write. Other writers wait, so they should be few.
    pub async fn put_files(&mut self, upload: &Upload<'_>, author: &str) -> Result<()> {
        let hashes = upload.hashes();
        for hash in self.not_whole(&hashes).await? {
            let source = upload.0[hash];
            let row = [hash.into(), source.parts().into(), source.bytes.into(), author.into()];
            let insert = "INSERT INTO files (sha256, parts, bytes, author) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
            self.execute(insert, row).await?;
            for part in 0..source.parts() {
                let (content, deflated) = source.part(part).or_host("read a file")?;
                let row = [hash.into(), part.into(), Value::Bytes(content), deflated.into()];
                self.execute("INSERT INTO blobs VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", row).await?;
            }
        }
        self.keep_files(&hashes).await
    }
}

impl Store {
    /// Sends the parts that are missing, so a second try goes on where the first stopped. New files count against
    /// `author`. The write that names them must call [`crate::Tx::keep_files`].
    pub async fn upload(&self, upload: &Upload<'_>, author: Option<&str>) -> Result<()> {
        for hashes in upload.hashes().chunks(HASHES_A_QUERY) {
            let unfinished = self.announce(upload, hashes, author).await?;
            if !unfinished.is_empty() {
                self.check_file(|file| file.check_room(upload.bytes_of(&unfinished)))?;
                self.send_parts(upload, &unfinished).await?;
            }
        }
        Ok(())
    }

    /// Keeps pruning off these files, and gives those that are not whole.
    async fn announce<'h>(
        &self,
        upload: &Upload<'_>,
        hashes: &[&'h str],
        author: Option<&str>,
    ) -> Result<Vec<&'h str>> {
        let now = Timestamp::now();
        let mut values: Vec<Value> = Vec::new();
        for hash in hashes {
            let source = upload.0[*hash];
            values.extend([
                (*hash).into(),
                source.parts().into(),
                source.bytes.into(),
                author.into(),
                now.into(),
            ]);
        }
        let upsert = format!(
            "INSERT INTO files VALUES {} ON CONFLICT (sha256) DO UPDATE SET upload_ms = excluded.upload_ms",
            rows_of_placeholders(hashes.len(), 5)
        );
        self.run_alone(&upsert, values).await?;
        self.read().await?.not_whole(hashes).await
    }

    async fn send_parts(&self, upload: &Upload<'_>, hashes: &[&str]) -> Result<()> {
        let stored = self.stored_parts(hashes).await?;
        let mut batch: Vec<[Value; 4]> = Vec::new();
        let mut batch_bytes = 0;
        for &hash in hashes {
            let source = upload.0[hash];
            for part in 0..source.parts() {
                if stored.contains(&(hash.to_owned(), part)) {
                    continue;
                }
                let (content, deflated) = source.part(part).or_host("read a file")?;
                if batch_bytes + content.len() as u64 > PART_BYTES || batch.len() == HASHES_A_QUERY {
                    self.insert_parts(std::mem::take(&mut batch)).await?;
                    batch_bytes = 0;
                }
                batch_bytes += content.len() as u64;
                batch.push([hash.into(), part.into(), Value::Bytes(content), deflated.into()]);
            }
        }
        self.insert_parts(batch).await
    }

    async fn stored_parts(&self, hashes: &[&str]) -> Result<HashSet<(String, u64)>> {
        let select =
            format!("SELECT sha256, part FROM blobs WHERE sha256 IN ({})", placeholders(hashes.len()));
        let rows = self.read().await?.rows(&select, Value::each(hashes)).await?;
        rows.iter().map(|row| Ok((column(row, 0)?, count_in(row, 1)?))).collect()
    }

    async fn insert_parts(&self, parts: Vec<[Value; 4]>) -> Result<()> {
        if parts.is_empty() {
            return Ok(());
        }
        let insert = format!(
            "INSERT INTO blobs VALUES {} ON CONFLICT DO NOTHING",
            rows_of_placeholders(parts.len(), 4)
        );
        self.run_alone(&insert, parts.into_iter().flatten().collect()).await.map(drop)
    }
}
