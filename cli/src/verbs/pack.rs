use std::collections::HashMap;
use std::io;
use std::sync::{Mutex, PoisonError};

use arh_client::kept_decompressor;
use arh_contract::config::Format;
use arh_pack::command::{self, Home, Options, Status};
use arh_pack::{Codec, Decompressors, Direction};
use arh_sandbox::Blob;

use crate::context::Context;
use crate::exit::{Exit, Stop};

pub fn run(options: &Options, direction: Direction, context: &Context) -> Exit {
    let home = Challenge { context, found: Mutex::default() };
    match command::run(options, direction, context.ui.json, &home) {
        Status::Done => Exit::Good,
        Status::Damaged => Exit::Bad,
        Status::Usage => Exit::Usage,
        Status::Host => Exit::Error,
    }
}

/// It is opened only when something is asked of it, so unpacking needs none.
struct Challenge<'a> {
    context: &'a Context,
    /// By hash, because many small files name the same decompressor.
    found: Mutex<HashMap<String, Option<Blob>>>,
}

impl Challenge<'_> {
    fn incumbent(&self) -> Result<Codec, Stop> {
        let session = self.context.session().map_err(|stop| Stop {
            message: format!("{}; or name an export with --codec EXPORT", stop.message),
            ..stop
        })?;
        let entry = session.entry_or_best(None)?;
        let built = session.codec(&entry, &self.context.ui.progress);
        self.context.ui.progress.clear();
        Ok(built?.codec)
    }

    fn decompressor(&self, sha256: &str) -> Result<Option<Blob>, Stop> {
        let Some(client) = self.context.history(&self.context.challenge_or_default()?)? else {
            return Ok(None);
        };
        match kept_decompressor(&*client, sha256) {
            Err(arh_api::Error::NotFound(_)) => Ok(None),
            found => Ok(Some(found?)),
        }
    }
}

impl Home for Challenge<'_> {
    fn codec(&self) -> io::Result<Codec> {
        self.incumbent().map_err(as_io_error)
    }

    fn writes_gzip(&self) -> bool {
        self.context.challenge().is_ok_and(|challenge| challenge.config.metric.format == Format::Gzip)
    }
}

impl Decompressors for Challenge<'_> {
    fn find(&self, sha256: &str) -> io::Result<Option<Blob>> {
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        if !found.contains_key(sha256) {
            found.insert(sha256.into(), self.decompressor(sha256).map_err(as_io_error)?);
        }
        Ok(found[sha256].clone())
    }
}

fn as_io_error(stop: Stop) -> io::Error {
    let kind = if stop.status == Exit::Error { io::ErrorKind::Other } else { io::ErrorKind::InvalidInput };
    io::Error::new(kind, stop.message)
}
