//! Who the owner is, and the words that people leave in the history.

use arh_api::{Caller, Error, Result, Role};
use arh_contract::text::{commas, printable, shorten};

const MAX_NOTE_BYTES: usize = 4000;
const MAX_NAME_BYTES: usize = 64;

/// Whoever has a shell in the challenge's folder is its owner.
pub fn local_owner() -> Caller {
    let name = named_author().or_else(|| name_in("USER")).unwrap_or("owner".into());
    Caller { name, role: Role::Owner }
}

/// The name in `ARH_AUTHOR`.
pub fn named_author() -> Option<String> {
    name_in("ARH_AUTHOR")
}

fn name_in(variable: &str) -> Option<String> {
    let name = std::env::var(variable).ok().filter(|name| !name.trim().is_empty())?;
    Some(shorten(&printable(&name).replace(['\n', '\t'], " "), MAX_NAME_BYTES))
}

pub fn clean_note(note: &str) -> Result<String> {
    if note.len() > MAX_NOTE_BYTES {
        return Err(Error::Usage(format!("a note may have {} bytes; shorten it", commas(MAX_NOTE_BYTES))));
    }
    Ok(printable(note.trim_start_matches('\u{feff}').trim()))
}

pub fn clean_reason(reason: &str) -> Result<String> {
    let reason = clean_note(reason)?;
    if reason.is_empty() {
        return Err(Error::Usage("give a reason; it is kept in the history".into()));
    }
    Ok(reason)
}
