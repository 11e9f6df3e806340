//! Goes through the inputs. A fault in one does not stop the others.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use signal_hook::consts::SIGPIPE;
use signal_hook::low_level::emulate_default_handler;

use super::input::{OwnFiles, STANDARD_STREAM, extension, files_under};
use super::options::Options;
use super::report;
use super::status::{Status, usage};
use super::task::{Done, Task};
use crate::bundle::Direction;
use crate::codec::Codec;
use crate::export::Export;
use crate::reader::Decompressors;

/// Where the codec comes from when `--codec` names none. It is asked only for what is needed.
pub trait Home: Decompressors {
    fn codec(&self) -> io::Result<Codec>;
    /// Whether that codec writes gzip, so that `-r` takes `.gz` files for its archives. It builds nothing.
    fn writes_gzip(&self) -> bool;
}

impl Home for Export {
    fn codec(&self) -> io::Result<Codec> {
        Ok(self.codec.clone())
    }

    fn writes_gzip(&self) -> bool {
        self.codec.writes_gzip()
    }
}

/// `direction` is what to do if no option says.
pub fn run(options: &Options, direction: Direction, json: bool, home: &dyn Home) -> Status {
    let unpacks = options.decompress || options.test || options.list;
    let direction = if unpacks { Direction::Unpack } else { direction };
    let ran = match &options.codec {
        Some(path) => Export::open(path).and_then(|export| run_all(options, direction, json, &export)),
        None => run_all(options, direction, json, home),
    };
    ran.unwrap_or_else(|error| give_up(&error, json))
}

/// Reports an error that no input can get past.
pub fn give_up(error: &io::Error, json: bool) -> Status {
    report::note(&error.to_string());
    if json {
        report::answer(&format!("{:#}", json!({"error": error.to_string()})));
    }
    Status::of(error)
}

fn run_all(options: &Options, direction: Direction, json: bool, home: &dyn Home) -> io::Result<Status> {
    let standard_input = [PathBuf::from(STANDARD_STREAM)];
    let named = if options.files.is_empty() { &standard_input[..] } else { &options.files };
    if options.output.is_some() && named.len() > 1 {
        return Err(usage("-o takes one input; to join several, use -c and redirect it"));
    }
    let own_files = &OwnFiles::default();
    named.iter().for_each(|path| own_files.add(path));
    if json && named.iter().any(|path| Task { options, path, own_files }.writes_to_stdout()) {
        return Err(usage("--json needs standard output for itself; name the result with -o"));
    }
    let codec = match direction {
        Direction::Pack => Some(usable_codec(options, home)?),
        Direction::Unpack => None,
    };

    let mut tally = Tally { json, status: Status::Done, documents: Vec::new(), unpaid_bytes: None };
    for path in named {
        let is_searched = options.recursive && path.is_dir();
        for found in if is_searched {
            files_under(path, direction, extension(home.writes_gzip()))
        } else {
            vec![Ok(path.clone())]
        } {
            match found {
                Ok(path) => {
                    let task = Task { options, path: &path, own_files };
                    let done = match &codec {
                        Some(codec) => task.pack(codec),
                        None if options.list => task.list(),
                        None => task.unpack(home),
                    };
                    tally.add(&path, done);
                }
                Err((path, error)) => tally.add(&path, Err(error)),
            }
        }
    }
    if let Some(bytes) = tally.unpaid_bytes
        && !options.thin
        && !options.quiet
    {
        report::note(&report::unpaid_hint(bytes));
    }
    if json {
        report::answer(&format!("{:#}", Value::from(tally.documents)));
    }
    Ok(tally.status)
}

fn usable_codec(options: &Options, home: &dyn Home) -> io::Result<Codec> {
    if options.salvage {
        return Err(usage("--salvage is for unpacking; add -d"));
    }
    let codec = home.codec()?;
    let name = &codec.profile.name;
    if let Some(reason) = codec.profile.why_unused() {
        report::note(&reason);
    } else if codec.profile.has_model && !codec.writes_gzip() && !options.embed && !options.thin {
        return Err(usage(format!(
            "the decompressor of {name} holds a trained model, and so pieces of the files that it was trained \
             on; use --embed to put it in the archive, or --thin to leave it out"
        )));
    }
    Ok(codec)
}

struct Tally {
    json: bool,
    status: Status,
    documents: Vec<Value>,
    unpaid_bytes: Option<u64>,
}

impl Tally {
    fn add(&mut self, path: &Path, done: io::Result<Done>) {
        let name = report::name(path);
        match &done {
            Ok(Done::Packed(summary)) => {
                self.unpaid_bytes = self.unpaid_bytes.or(summary.unpaid_decompressor_bytes);
            }
            Ok(Done::Unpacked(unpacked)) if unpacked.faults > 0 => {
                self.status = self.status.max(Status::Damaged);
            }
            Ok(Done::Listed(listing)) if !self.json => {
                report::answer(&format!("{name}: {}", report::listed(listing)));
            }
            Ok(_) => {}
            Err(error) => {
                // As gzip ends when `head` or `tar` has read enough.
                if error.kind() == io::ErrorKind::BrokenPipe {
                    let _ = emulate_default_handler(SIGPIPE);
                }
                report::note(&format!("{name}: {error}"));
                self.status = self.status.max(Status::of(error));
            }
        }
        if self.json {
            let mut document =
                done.map_or_else(|error| json!({"error": error.to_string()}), |done| json!(done));
            document["file"] = path.to_string_lossy().into();
            self.documents.push(document);
        }
    }
}
