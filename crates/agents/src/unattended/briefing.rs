//! What the agent finds in its folder.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use arh_api::{EntryId, Error, Result, Sources, Summary};
use arh_client::{Folder, Origin, Session};
use arh_contract::OrHost;
use arh_contract::config::FILE_NAME;
use arh_contract::text::{commas, shorten, signed};
use arh_contract::tree::FOLDER;

use super::history::{History, NearMiss};
use super::notes::{NOTE_FILE, NOTES_FILE};

pub const TASK_FILE: &str = "TASK.md";
pub const AGENTS_FILE: &str = "AGENTS.md";
pub const PROGRAM_FILE: &str = "PROGRAM.md";
const HISTORY_FILE: &str = "HISTORY.md";
const HISTORY_NOTE_BYTES: usize = 400;

pub struct Briefing<'a> {
    /// The agent's.
    pub session: &'a Session,
    pub history: &'a History,
    /// To start from, in place of the incumbent.
    pub near_miss: Option<NearMiss<'a>>,
    pub program: &'a str,
    pub notes: &'a str,
    pub prompt: Option<&'a Path>,
    pub timeout: Duration,
    /// The turn's own command.
    pub arh: &'a Path,
}

impl Briefing<'_> {
    /// Fills `folder` for one turn, and gives the sources that it holds.
    pub fn write(&self, folder: &Path) -> Result<Sources> {
        let id = self.near_miss.as_ref().map(|miss| miss.entry.id);
        let start = Folder::new(folder.join(FOLDER)).checkout(&*self.session.client, id, Origin::Checkout)?;
        let rules = toml::to_string(&self.session.challenge.config).or_host("write the rules")?;
        let files = [
            (TASK_FILE, &self.task(start.id)?[..]),
            (AGENTS_FILE, &self.guide()),
            (HISTORY_FILE, &self.what_was_tried()),
            (NOTES_FILE, self.notes),
            (PROGRAM_FILE, self.program),
            (FILE_NAME, &rules),
        ];
        for (name, text) in files {
            fs::write(folder.join(name), text).or_host("write the agent's folder")?;
        }
        commit(folder, &format!("Entry {}", start.id))?;
        Ok(start)
    }

    fn task(&self, start: EntryId) -> Result<String> {
        let overview = &self.history.overview;
        let incumbent = overview.incumbent.id;
        let mut task = format!(
            "Make the compressor in src/ smaller on its corpus. {AGENTS_FILE} says how this folder works, {PROGRAM_FILE} has \
             the rules, and {HISTORY_FILE} and {NOTES_FILE} what has been tried.\n\n"
        );
        task += &match &self.near_miss {
            None if start != incumbent => {
                format!(
                    "src/ holds entry {start}, the best that you may read. The incumbent is entry {incumbent}."
                )
            }
            None => format!("src/ holds the incumbent, entry {incumbent}."),
            Some(NearMiss { entry, gain, .. }) => format!(
                "src/ holds entry {}, a near miss: it gains {} on the incumbent, entry {incumbent}, and your gain adds to that.",
                entry.id,
                commas(gain)
            ),
        };
        task.extend(
            overview.to_beat.map(|to_beat| format!(" A score of {} or less is accepted.", commas(to_beat))),
        );
        task.extend(overview.against_best_peer().map(|standing| format!(" {standing}")));
        task += &format!(
            " Work on one idea that has not failed already, and check it with `arh try`. Write the idea in a sentence or \
             two to {NOTE_FILE}, also if you undo it.\n\n\
             When you exit, or after {} minutes, whatever is in src/ is submitted with that note; you need not submit it yourself.\n",
            self.timeout.as_secs().div_ceil(60)
        );
        if let Some(path) = self.prompt {
            task += &format!("\nThe owner adds:\n\n{}\n", read_prompt(path)?);
        }
        Ok(task)
    }

    fn guide(&self) -> String {
        format!(
            "# This folder\n\n\
             It lasts for one turn. {TASK_FILE} is your task, and `git diff` shows what you have changed.\n\n\
             - Edit only src/. Leave a small gain in place: near misses are added up.\n\
             - `arh` has the verbs that {PROGRAM_FILE} names. If a shell does not find it, it is {}.\n\
             - {NOTE_FILE} is for this turn's idea. It becomes your entry's note, which everyone can read.\n\
             - {NOTES_FILE} lasts, and all agents here share it. Add what you learned about the data and the codec, and \
             each idea that you tried and undid, with its result. Keep it short.\n\
             - Others may gain while you work. Your gain is then merged with theirs, unless you changed the same lines.\n\
             - Write files only here and in $TMPDIR. Whatever you start is ended with your turn.\n",
            self.arh.display()
        )
    }

    fn what_was_tried(&self) -> String {
        let lines: String = self.history.latest.iter().map(|entry| self.history_line(entry)).collect();
        format!(
            "# What has been tried\n\nNewest first. `arh show ID --diff` gives an entry's change, and `arh log --grep WORD` \
             searches all.\n\n{lines}"
        )
    }

    fn history_line(&self, entry: &Summary) -> String {
        let mut line = format!("- Entry {} by {}, {}", entry.id, entry.author, entry.status);
        line.extend(entry.failure.map(|kind| format!(" ({kind})")));
        let gain = self.history.gain_on_base(entry).zip(entry.base);
        line.extend(gain.map(|(gain, base)| format!(", gain {} on entry {base}", signed(gain))));
        line.extend(entry.follows.map(|id| format!(", follows entry {id}")));
        let note = entry.note.split_whitespace().collect::<Vec<_>>().join(" ");
        format!("{line}: {}\n", shorten(&note, HISTORY_NOTE_BYTES))
    }
}

pub fn read_prompt(path: &Path) -> Result<String> {
    let bytes =
        fs::read(path).map_err(|error| Error::Usage(format!("--prompt {}: {error}", path.display())))?;
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().replace("\r\n", "\n"))
}

/// Agents expect a repository, unless the host has no git. The owner's hooks and signing have no place in it.
fn commit(folder: &Path, message: &str) -> Result<()> {
    let steps: [&[&str]; 5] = [
        &["init", "--quiet", "--template=", "--initial-branch=main"],
        &["config", "user.name", "agent"],
        &["config", "user.email", "agent@localhost"],
        &["add", "--all", "--force"],
        &["-c", "maintenance.auto=false", "commit", "--quiet", "--message", message],
    ];
    for step in steps {
        let mut git = Command::new("git");
        git.args(step).current_dir(folder).stdin(Stdio::null());
        git.env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        let ended = match git.output() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            ended => ended.or_host("run git")?,
        };
        if !ended.status.success() {
            return Err(Error::Host(format!(
                "git failed: {}",
                String::from_utf8_lossy(&ended.stderr).trim()
            )));
        }
    }
    Ok(())
}
