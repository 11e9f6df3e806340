//! What the agent finds in its folder, and the note that it leaves.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use arh_api::{Error, LogQuery, Result, Sources, Summary};
use arh_client::{Folder, Origin, Session};
use arh_contract::OrHost;
use arh_contract::config::FILE_NAME;
use arh_contract::text::{commas, printable, shorten};
use arh_contract::tree::FOLDER;

use crate::instructions::{self, DefaultProgram};

pub const TASK_FILE: &str = "TASK.md";
const NOTE_FILE: &str = "NOTE.md";
const HISTORY_ENTRIES: u64 = 300;
const HISTORY_NOTE_BYTES: usize = 400;
const NOTE_BYTES: u64 = 3000;

/// Fills `folder` for one turn, and gives the incumbent that it holds.
pub fn write(
    session: &Session,
    default_program: DefaultProgram,
    folder: &Path,
    timeout: Duration,
) -> Result<Sources> {
    let client = &*session.client;
    let overview = client.status()?;
    let id = overview.incumbent.id;
    // An agent's time is not spent on a challenge that could not judge it.
    let has_no_baseline = overview.to_beat.is_none() && !overview.incumbent.pending;
    if overview.rules_changed || has_no_baseline {
        return Err(Error::Usage("nothing can be judged as things stand; see `arh status`".into()));
    }
    let incumbent = Folder::new(folder.join(FOLDER)).checkout(client, Some(id), Origin::Checkout)?;
    let goal = overview.to_beat.map_or_else(String::new, |to_beat| {
        format!(" A total of {} bytes or less is accepted.", commas(to_beat))
    });
    let peer = overview.against_best_peer().map(|standing| format!(" {standing}")).unwrap_or_default();
    let task = format!(
        "Make the compressor in src/ smaller on its corpus. PROGRAM.md has the rules, and HISTORY.md what has been tried.\n\n\
         src/ holds the incumbent, entry {id}.{goal}{peer} Work on one idea that has not failed already, and check it with \
         `arh try`. Write the idea in a sentence or two to {NOTE_FILE}.\n\n\
         When you exit, or after {} minutes, whatever is in src/ is submitted with that note; you need not submit it yourself.\n",
        timeout.as_secs().div_ceil(60)
    );
    let entries = client.log(&LogQuery { limit: Some(HISTORY_ENTRIES), ..LogQuery::default() })?;
    let history = format!(
        "# What has been tried\n\nNewest first. `arh show ID --diff` gives an entry's change, and `arh log --grep WORD` searches all.\n\n{}",
        entries.iter().map(history_line).collect::<String>()
    );
    let files = [
        (TASK_FILE, &task),
        ("HISTORY.md", &history),
        ("PROGRAM.md", &instructions::program(&session.challenge, default_program)),
        (FILE_NAME, &instructions::rules(&session.challenge)),
    ];
    files
        .iter()
        .try_for_each(|(name, text)| fs::write(folder.join(name), text))
        .or_host("write the agent's folder")?;
    Ok(incumbent)
}

fn history_line(entry: &Summary) -> String {
    let failure = entry.failure.map(|kind| format!(" ({kind})")).unwrap_or_default();
    let gain = entry.gain.map(|gain| format!(", gain {} bytes", commas(gain))).unwrap_or_default();
    let note = shorten(&entry.note.split_whitespace().collect::<Vec<_>>().join(" "), HISTORY_NOTE_BYTES);
    format!("- Entry {}, {}{failure}{gain}: {note}\n", entry.id, entry.status)
}

/// The agent's own note, or else the end of what it printed.
pub fn note(folder: &Path, log: &Path) -> String {
    let read = |path: &Path, from_end: bool| {
        // Opening a named pipe would wait for ever.
        if !path.is_file() {
            return None;
        }
        let mut file = File::open(path).ok()?;
        let start = if from_end { file.metadata().ok()?.len().saturating_sub(NOTE_BYTES / 4) } else { 0 };
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(start)).and_then(|_| file.take(NOTE_BYTES).read_to_end(&mut bytes)).ok()?;
        let text = printable(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim());
        Some(shorten(&text, NOTE_BYTES as usize)).filter(|text| !text.is_empty())
    };
    read(&folder.join(NOTE_FILE), false).or_else(|| read(log, true)).unwrap_or_default()
}
