//! What agents write down: a turn's note, and the notes that last.

use std::collections::HashSet;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use arh_contract::text::{printable, shorten};
use arh_grader::write_atomically;
use nix::fcntl::OFlag;

pub const NOTE_FILE: &str = "NOTE.md";
pub const NOTES_FILE: &str = "NOTES.md";
const NOTE_BYTES: usize = 3000;
/// Every turn reads them, so past this the oldest lines go.
const NOTES_BYTES: usize = 64_000;
const MOST_READ_BYTES: u64 = 4_000_000;

/// The agent's NOTE.md, or else `last_words`.
pub fn of_turn(scratch: &Path, last_words: &str) -> String {
    let written = read_left_file(&scratch.join(NOTE_FILE)).filter(|note| !note.trim().is_empty());
    shorten(&printable(written.as_deref().unwrap_or(last_words).trim()), NOTE_BYTES)
}

/// The loop is not confined, so it follows no link that an agent left, and waits for no pipe.
fn read_left_file(path: &Path) -> Option<String> {
    let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK;
    let file = OpenOptions::new().read(true).custom_flags(flags.bits()).open(path).ok()?;
    let mut bytes = Vec::new();
    file.metadata().ok().filter(fs::Metadata::is_file)?;
    file.take(MOST_READ_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// The notes that all agents of a challenge share, as one turn got them.
pub struct Notes {
    path: PathBuf,
    pub text: String,
}

impl Notes {
    pub fn read(loop_folder: &Path) -> Self {
        let path = loop_folder.join(NOTES_FILE);
        Self { text: read_shared(&path), path }
    }

    /// Takes over the turn's changes to its copy, and then `more`.
    pub fn keep(&self, scratch: &Path, more: Option<String>) -> io::Result<()> {
        let left = read_left_file(&scratch.join(NOTES_FILE)).unwrap_or_else(|| self.text.clone());
        if left == self.text && more.is_none() {
            return Ok(());
        }
        let lock = File::create(self.path.with_extension("lock"))?;
        lock.lock()?;
        let shared = read_shared(&self.path);
        let mut lines = merge(&self.text, &left, &shared);
        lines.extend(more.as_deref());
        let text = printable(&(lines.join("\n") + "\n"));
        write_atomically(&self.path, newest(&text).as_bytes(), 0o666)
    }
}

fn read_shared(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// The turn's lines, with those that others have added or removed meanwhile. Notes never conflict.
fn merge<'a>(given: &str, left: &'a str, shared: &'a str) -> Vec<&'a str> {
    let [in_given, in_left, in_shared] =
        [given, left, shared].map(|text| text.lines().collect::<HashSet<_>>());
    let kept = left.lines().filter(|line| !in_given.contains(line) || in_shared.contains(line));
    kept.chain(shared.lines().filter(|line| !in_given.contains(line) && !in_left.contains(line))).collect()
}

fn newest(text: &str) -> &str {
    let Some(excess) = text.len().checked_sub(NOTES_BYTES) else { return text };
    let end = &text[text.ceil_char_boundary(excess)..];
    end.split_once('\n').map(|(_, whole_lines)| whole_lines).filter(|lines| !lines.is_empty()).unwrap_or(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_turns_changes_are_both_kept() {
        assert_eq!(merge("a\nb\nc\n", "b\nc\nmine\n", "a\nb\ntheirs\n"), ["b", "mine", "theirs"]);
    }

    #[test]
    fn the_oldest_lines_go_first() {
        let text: String = (0..20_000).map(|number| format!("é{number}\n")).collect();
        let kept = newest(&text);
        assert!((NOTES_BYTES - 10..=NOTES_BYTES).contains(&kept.len()));
        assert!(kept.starts_with('é') && kept.ends_with("é19999\n"));
    }
}
