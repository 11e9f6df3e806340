//! The tools that read, a page at a time.

use arh_api::{Error, LogQuery, Result};
use arh_client::{EntryWithDiff, Session, text};
use arh_contract::Tree;
use arh_contract::text::commas;
use arh_contract::tree::FOLDER;
use serde_json::{Value, json};

use super::answer::{Answer, MAX_BYTES, Page, fit};
use super::arguments::{History, Rules, Show, Sources};
use crate::instructions::{self, DefaultProgram};

/// More than any answer holds.
const MAX_ENTRIES: u64 = 500;

pub fn rules(session: &Session, default_program: DefaultProgram, arguments: Rules) -> Result<Answer> {
    let program = instructions::program(&session.challenge, default_program);
    let rules = instructions::rules(&session.challenge);
    let text = format!("{program}\n## This challenge\n\n```toml\n{rules}```\n");
    Answer::paged(&text, arguments.offset, json!({}))
}

pub fn history(session: &Session, arguments: History) -> Result<Answer> {
    let History { grep, status, author, before, limit, frontier, offset } = arguments;
    let offset = offset.unwrap_or(0);
    let limit = limit.map(|limit| limit.min(MAX_ENTRIES.saturating_add(offset as u64)));
    let frontier = frontier.unwrap_or(false);
    let entries = session.client.log(&LogQuery {
        grep,
        status,
        author,
        before,
        limit,
        frontier,
        tree: None,
        sort: None,
    })?;

    let mut page = Vec::new();
    let mut bytes = 0;
    let mut remarks = Vec::new();
    for entry in entries.iter().skip(offset) {
        let mut row = json!(entry);
        let was_cut = fit(&mut row, MAX_BYTES / 2);
        bytes += row.to_string().len() + 1;
        if bytes >= MAX_BYTES {
            // New entries would shift an offset into the log.
            let next = match frontier {
                true => format!("`offset` {}", offset + page.len()),
                false => format!("`before` {} and no `offset`", entry.id + 1),
            };
            remarks.push(format!("There is more. For the next part, call again with {next}."));
            break;
        }
        if was_cut {
            remarks.push(format!("The note of entry {} was cut; `show` gives it whole.", entry.id));
        }
        page.push(row);
    }
    let mut answer = Answer::new(json!(page).to_string());
    remarks.into_iter().for_each(|remark| answer.remark(remark));
    Ok(answer)
}

pub fn show(session: &Session, arguments: Show) -> Result<Answer> {
    let Show { id, diff, field, offset } = arguments;
    let entry = session.client.show(id)?;
    let wants_diff = diff == Some(true) || field.as_deref() == Some("diff");
    let mut document = match (wants_diff, &field) {
        (true, _) => json!(EntryWithDiff::fetch(&*session.client, entry)?),
        (false, Some(_)) => json!(entry),
        (false, None) => return Ok(Answer::entry(&entry)),
    };
    let name = field.as_deref().unwrap_or("diff");
    let text = match document.get_mut(name).map(Value::take) {
        Some(Value::String(text)) => text,
        Some(other) => format!("{other:#}"),
        None => return Err(Error::Usage(format!("an entry has no field {name:?}"))),
    };
    if field.is_some() {
        return Answer::paged(&text, offset, json!({"id": id, "field": name}));
    }

    let was_cut = fit(&mut document, MAX_BYTES / 2);
    let page = Page::new(&text, offset, MAX_BYTES.saturating_sub(document.to_string().len()))?;
    document["diff"] = page.text.into();
    let mut answer = Answer::new(document.to_string());
    if was_cut {
        answer.remark(
            "Fields other than `diff` were cut to fit. Ask for one as `field`, to get it whole.".into(),
        );
    }
    answer.remark_on(&page, json!({"id": id, "diff": true}));
    Ok(answer)
}

pub fn sources(session: &Session, arguments: Sources) -> Result<Answer> {
    let Sources { id, path, offset } = arguments;
    let wanted = path.unwrap_or_default();
    Answer::with_remarks(|remarks| {
        let id = match id {
            Some(id) => Some(id),
            None => session.base_of_diff(remarks)?,
        };
        let sources = session.client.sources(id)?;
        let id = sources.id;
        let files = files_as_text(&sources.tree, &wanted);
        if files.is_empty() {
            return Err(Error::NotFound(format!("entry {id} has no path that starts with {wanted:?}")));
        }
        let text = format!("Entry {id}. With a diff against these files, give `base` {id}.\n{files}");
        Answer::paged(&text, offset, json!({"id": id, "path": wanted}))
    })
}

/// A file that would not fit the first page is only named, so that one large table does not bury the rest.
fn files_as_text(tree: &Tree, wanted: &str) -> String {
    let mut files = String::new();
    for (path, content) in tree.files() {
        let path = format!("{FOLDER}/{path}");
        if !path.starts_with(wanted) {
            continue;
        }
        let size = commas(content.len());
        files += &if content.contains(&0) {
            format!("\n==> {path}: {size} bytes, binary <==\n")
        } else if files.len() + content.len() > MAX_BYTES && path != wanted {
            format!("\n==> {path}: {size} bytes; ask for it by its path <==\n")
        } else {
            format!("\n==> {path} <==\n{}", text::encode(content))
        };
    }
    files
}
