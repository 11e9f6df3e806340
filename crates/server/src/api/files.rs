//! An entry's sources and files.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Cursor, Write};

use arh_api::wire::{EntrySources, Files};
use arh_api::{EntryId, KeptFile, Sources};
use arh_contract::tree::FOLDER;
use arh_contract::{OrHost, Tree};
use arh_sandbox::BlobWriter;
use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use tokio_util::io::ReaderStream;
use zip::write::SimpleFileOptions;

use crate::access::Who;
use crate::app::{Shared, blocking};
use crate::refusal::Reply;

const PIECE_BYTES: usize = 64 << 10;

/// An entry's diff against its base
#[utoipa::path(get, path = "/api/entries/{id}/diff",
    responses((status = 200, description = "A diff that can be submitted", body = String)))]
pub async fn diff(State(app): State<Shared>, who: Who, Path(id): Path<EntryId>) -> Reply<impl IntoResponse> {
    Ok(([(header::CONTENT_TYPE, "text/plain; charset=utf-8")], app.ledger.diff(&who.caller, id).await?))
}

/// An entry's sources
#[utoipa::path(get, path = "/api/entries/{id}/sources",
    responses((status = 200, description = "Its tree", body = EntrySources)))]
pub async fn sources(State(app): State<Shared>, who: Who, Path(id): Path<EntryId>) -> Reply<Response> {
    encoded(app.ledger.sources(&who.caller, Some(id)).await?).await
}

/// The incumbent's sources
#[utoipa::path(get, path = "/api/sources", responses((status = 200, description = "Its tree", body = EntrySources)))]
pub async fn incumbent_sources(State(app): State<Shared>, who: Who) -> Reply<Response> {
    encoded(app.ledger.sources(&who.caller, None).await?).await
}

async fn encoded(Sources { id, tree }: Sources) -> Reply<Response> {
    Ok(blocking(move || Json(EntrySources { id, files: Files::new(tree.into_files()) }).into_response())
        .await?)
}

/// An entry's sources, as a zip
#[utoipa::path(get, path = "/api/entries/{id}/sources.zip",
    responses((status = 200, description = "A folder `src`", content_type = "application/zip")))]
pub async fn sources_zip(
    State(app): State<Shared>,
    who: Who,
    Path(id): Path<EntryId>,
) -> Reply<impl IntoResponse> {
    let tree = app.ledger.sources(&who.caller, Some(id)).await?.tree;
    let zip = blocking(move || zipped(&tree)).await?.or_host("zip the sources")?;
    let name = format!("attachment; filename=entry-{id}.zip");
    Ok(([(header::CONTENT_TYPE, "application/zip".into()), (header::CONTENT_DISPOSITION, name)], zip))
}

fn zipped(tree: &Tree) -> io::Result<Vec<u8>> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in tree.files() {
        zip.start_file(format!("{FOLDER}/{path}"), SimpleFileOptions::default())?;
        zip.write_all(content)?;
    }
    Ok(zip.finish()?.into_inner())
}

/// The archive or the decompressor that was verified, or a folder's items.json
#[utoipa::path(get, path = "/api/entries/{id}/files/{file}",
    responses((status = 200, description = "The file", content_type = "application/octet-stream")))]
pub async fn kept_file(
    State(app): State<Shared>,
    who: Who,
    Path((id, file)): Path<(EntryId, KeptFile)>,
) -> Reply<Response> {
    let mut content = BlobWriter::new().or_host("hold a kept file")?;
    app.ledger.copy_kept_file(&who.caller, id, file, &mut content).await?;
    held_download(&app, &who, content)
}

/// The decompressors of all that were ever the incumbent, which thin archives name
#[utoipa::path(get, path = "/api/decompressors",
    responses((status = 200, description = "Their SHA-256 hashes", body = [String])))]
pub async fn decompressors(State(app): State<Shared>, who: Who) -> Reply<Json<BTreeSet<String>>> {
    Ok(Json(app.ledger.decompressors(&who.caller).await?))
}

/// One of those decompressors
#[utoipa::path(get, path = "/api/decompressors/{sha256}",
    responses((status = 200, description = "The file", content_type = "application/octet-stream")))]
pub async fn decompressor(
    State(app): State<Shared>,
    who: Who,
    Path(sha256): Path<String>,
) -> Reply<Response> {
    let mut content = BlobWriter::new().or_host("hold a kept file")?;
    app.ledger.copy_decompressor(&who.caller, &sha256, &mut content).await?;
    held_download(&app, &who, content)
}

fn held_download(app: &Shared, who: &Who, content: BlobWriter) -> Reply<Response> {
    let blob = content.seal().or_host("hold a kept file")?;
    let memory = app.shares.reserve(&who.caller, blob.size())?;
    Ok(download(blob.open().or_host("read a kept file")?, blob.size(), memory))
}

/// `held` is dropped when the download ends.
pub fn download(file: File, bytes: u64, held: impl Send + 'static) -> Response {
    let pieces =
        ReaderStream::with_capacity(tokio::fs::File::from_std(file), PIECE_BYTES).inspect(move |_| {
            let _ = &held;
        });
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream".into()),
        (header::CONTENT_DISPOSITION, "attachment".into()),
        (header::CONTENT_LENGTH, bytes.to_string()),
    ];
    (headers, Body::from_stream(pieces)).into_response()
}
