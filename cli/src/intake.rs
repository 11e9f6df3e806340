//! Takes a user's data into a new challenge: a copy that cannot grow, with some of its files set aside.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use arh_contract::config::MAX_FOLDER_BYTES;
use arh_contract::text::{commas, printable};
use arh_contract::{HostError, OrHost};
use arh_grader::{Corpus, Dataset, Item, Listing, write_new};
use arh_harness::scratch::Scratch;
use flate2::read::MultiGzDecoder;

use crate::exit::Stop;
use crate::ui::Ui;

const HELD_OUT_EVERY: usize = 5;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const COMPRESSED_ENDINGS: [&str; 8] = ["7z", "br", "bz2", "lz4", "tgz", "xz", "zip", "zst"];

pub struct Intake<'a> {
    /// Holds the copies of folders, in which nothing changes while they are hashed and divided.
    staging: OnceCell<Scratch>,
    near: &'a Path,
    pub ui: &'a Ui,
}

impl<'a> Intake<'a> {
    /// The copies go in `near`, or in its nearest parent that exists: /tmp may be too small.
    pub fn new(near: &'a Path, ui: &'a Ui) -> Self {
        Self { staging: OnceCell::new(), near, ui }
    }

    /// A file or a folder. `role` keeps two folders of one name apart.
    pub fn take(&self, path: &Path, role: &str) -> Result<Dataset, Stop> {
        if path.is_dir() {
            return self.take_folder(path, role);
        }
        Ok(Corpus::open(path).map_err(|error| Stop::usage(error.detail()))?.into())
    }

    fn staging(&self) -> Result<&Path, HostError> {
        if let Some(staging) = self.staging.get() {
            return Ok(staging.path());
        }
        let place = self.near.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        let made = std::path::absolute(place).and_then(|place| Scratch::new_in(&place));
        let made = made.or_host(format_args!("write in {}", place.display()))?;
        Ok(self.staging.get_or_init(|| made).path())
    }

    fn take_folder(&self, folder: &Path, role: &str) -> Result<Dataset, Stop> {
        let listing = Listing::of(folder).map_err(|error| Stop::usage(error.detail()))?;
        let full_path = folder.canonicalize().or_host(format_args!("find {}", folder.display()))?;
        let copy = self.staging()?.join(role).join(full_path.file_name().unwrap_or("corpus".as_ref()));
        let mut room = MAX_FOLDER_BYTES;
        let mut unpacked = 0;
        for name in &listing.names {
            let unreadable = |error: io::Error| {
                Stop::usage(printable(&format!("cannot copy {}: {error}", folder.join(name).display())))
            };
            let file = File::open(folder.join(name)).map_err(unreadable)?;
            let written = if is_gzip(name, &file) {
                unpacked += 1;
                write_new(&copy.join(unpacked_name(folder, name)), MultiGzDecoder::new(file).take(room + 1))
            } else {
                write_new(&copy.join(name), file.take(room + 1))
            };
            room = room.checked_sub(written.map_err(unreadable)?).ok_or_else(|| {
                let limit = commas(MAX_FOLDER_BYTES);
                Stop::usage(format!(
                    "{} unpacks to over {limit} bytes; use a part of its files",
                    folder.display()
                ))
            })?;
        }
        let compressed = listing.names.iter().filter(|name| looks_compressed(name)).count();
        for (count, what) in [
            (unpacked, "unpacked .gz files"),
            (listing.hidden, "left out hidden files and folders"),
            (listing.irregular, "left out links and special files"),
            (compressed, "kept compressed files, which no codec will shrink unless you unpack them first"),
        ] {
            if count > 0 {
                self.ui.note(&printable(&format!("{}: {what}: {}", folder.display(), commas(count))));
            }
        }
        Ok(Dataset::open(&copy)?)
    }
}

fn is_gzip(name: &Path, file: &File) -> bool {
    let mut start = [0; 2];
    name.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"))
        && file.read_exact_at(&mut start, 0).is_ok()
        && start == GZIP_MAGIC
}

fn looks_compressed(name: &Path) -> bool {
    name.extension()
        .is_some_and(|ending| COMPRESSED_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// Without `.gz`, unless that name is taken.
fn unpacked_name(folder: &Path, name: &Path) -> PathBuf {
    let bare = name.with_extension("");
    if fs::symlink_metadata(folder.join(&bare)).is_ok() {
        name.with_added_extension("unpacked")
    } else {
        bare
    }
}

/// Gives the public files and the held-out ones: every fifth, or the last of fewer than five.
pub fn set_aside(all: &Dataset, ui: &Ui) -> Result<(Dataset, Dataset), Stop> {
    let every = HELD_OUT_EVERY.min(all.items().len()).max(2);
    let mut public = Vec::new();
    let mut chosen = Vec::new();
    for (place, item) in (1..).zip(all.items()) {
        if place % every == 0 { &mut chosen } else { &mut public }.push(item.clone());
    }
    let known: HashSet<String> = public.iter().map(|item| item.sha256().into()).collect();
    let (copies, held_out): (Vec<Item>, Vec<Item>) =
        chosen.into_iter().partition(|item| item.size() > 0 && known.contains(item.sha256()));
    if !copies.is_empty() {
        ui.note(&format!("not held out, since a public file has the same content: {}", commas(copies.len())));
    }
    public.extend(copies);
    let held_out = Dataset::of_items(all.name(), held_out);
    let public = Dataset::of_items(all.name(), public);
    if held_out.size() == 0 || public.size() == 0 {
        return Err(Stop::usage(
            "the folder has too few different files that are not empty to set a fifth aside; add more, or name \
             others with --held-out",
        ));
    }
    Ok((public, held_out))
}

/// A codec could learn such a file by heart. Empty files hold nothing to learn.
pub fn check_apart(public: &Dataset, held_out: &Dataset) -> Result<(), Stop> {
    let known: HashMap<&str, &Item> = public.items().iter().map(|item| (item.sha256(), item)).collect();
    for item in held_out.items().iter().filter(|item| item.size() > 0) {
        if let Some(same) = known.get(item.sha256()) {
            return Err(Stop::usage(format!(
                "the held-out file {} is also public, as {}; remove one of the two",
                item.label(),
                same.label()
            )));
        }
    }
    Ok(())
}
