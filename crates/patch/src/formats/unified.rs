//! One file's part of a unified diff, as git, diff, svn and hg write it.

use super::hunks::{self, starts_names};
use super::names::{self, Side};
use crate::edit::{Action, Body, Edit, Format, Hunk};
use crate::text::{Line, excerpt};

const GIT: &str = "diff --git ";

pub fn starts(lines: &[Line]) -> bool {
    let header = skip_announcement(lines);
    header.first().is_some_and(|line| line.starts_with(GIT)) || starts_names(header)
}

/// Skips the lines that announce one file. A second announcement means that the first had no diff.
fn skip_announcement<'l, 'a>(mut lines: &'l [Line<'a>]) -> &'l [Line<'a>] {
    if let Some(name) = lines.first().and_then(|line| line.after("Index: ")) {
        let name = String::from_utf8_lossy(name);
        let names_it =
            |line: &Line| !line.starts_with("Index: ") && String::from_utf8_lossy(line.text).contains(&*name);
        if lines[1..].iter().take(4).any(names_it) {
            lines = &lines[1..];
        }
    }
    for start in ["====", "diff -", "index "] {
        if lines.first().is_some_and(|line| line.starts_with(start) && !line.starts_with(GIT)) {
            lines = &lines[1..];
        }
    }
    lines
}

pub fn take<'a>(rest: &mut &[Line<'a>]) -> Result<Edit<'a>, String> {
    *rest = skip_announcement(rest);
    if rest[0].starts_with(GIT) { take_git(rest) } else { take_plain(rest) }
}

fn take_sides<'a>(rest: &mut &[Line<'a>]) -> [Side<'a>; 2] {
    let sides = [Side::of(rest[0]), Side::of(rest[1])];
    *rest = &rest[2..];
    sides
}

/// The hunks after the names that end at `header`.
fn take_hunks<'a>(rest: &mut &[Line<'a>], header: Line, format: Format) -> Result<Vec<Hunk<'a>>, String> {
    let mut hunks = Vec::new();
    loop {
        let next = &rest[rest.iter().take_while(|line| line.is_blank()).count()..];
        if !hunks::starts(next) {
            break;
        }
        *rest = next;
        hunks.push(hunks::take(rest, format)?);
    }
    if hunks.is_empty() {
        return Err(
            header.refuse("no hunk follows, so the diff may be cut off; each starts with an `@@` line")
        );
    }
    Ok(hunks)
}

fn take_plain<'a>(rest: &mut &[Line<'a>]) -> Result<Edit<'a>, String> {
    let start = rest[0];
    let [old, new] = take_sides(rest);
    let hunks = take_hunks(rest, start, Format::Unified)?;
    let is_missing = |side: &Side, index: usize| {
        let has_no_lines = hunks.iter().all(|hunk| hunk.lengths()[index] == 0);
        side.name.is_none() || side.label == b"(nonexistent)" || (has_no_lines && side.is_dated_as_missing())
    };
    let action = match (is_missing(&old, 0), is_missing(&new, 1)) {
        (true, true) => return Err(start.refuse("it names no file")),
        (true, false) => Action::Create,
        (false, true) => Action::Delete,
        (false, false) => Action::Change,
    };
    // svn marks a deletion only by this label, in the user's language, and old versions not at all.
    if action == Action::Change
        && new.label.starts_with(b"(")
        && hunks.iter().all(|hunk| hunk.lengths()[1] == 0)
    {
        return Err(start.refuse(format_args!(
            "{} does not say whether the file is deleted or emptied; use `svn diff --git`",
            excerpt(new.label)
        )));
    }
    let name = new.name.clone().or(old.name.clone()).unwrap_or_default();
    let mut edit = Edit::new(start, Format::Unified, action, name);
    edit.is_dated = !new.label.is_empty();
    if let (Some(old), Some(new)) = (old.name, new.name) {
        edit.names = [old, new];
        edit.prefixes = names::prefixes(&edit.names).filter(|[old, new]| old != new || edit.is_dated);
    }
    edit.body = Body::Hunks(hunks);
    Ok(edit)
}

/// What the lines between `diff --git` and the content say, beyond what an [`Edit`] holds.
#[derive(Default)]
struct GitHeader {
    moved: [Option<String>; 2],
    changes_mode: bool,
    changes_content: bool,
}

fn take_git<'a>(rest: &mut &[Line<'a>]) -> Result<Edit<'a>, String> {
    let start = rest[0];
    *rest = &rest[1..];
    let mut edit = Edit::new(start, Format::Git, Action::Change, String::new());
    let header = take_git_header(rest, &mut edit)?;
    let mut sides = [None, None];
    if starts_names(rest) {
        sides = take_sides(rest).map(|side| side.name);
        match sides {
            [None, _] => edit.action = Action::Create,
            [_, None] => edit.action = Action::Delete,
            _ => {}
        }
        edit.body = Body::Hunks(take_hunks(rest, start, Format::Git)?);
    } else if hunks::starts(rest) {
        edit.body = Body::Hunks(take_hunks(rest, start, Format::Git)?);
    } else if rest.first().is_some_and(|line| line.trimmed() == b"GIT binary patch") {
        *rest = &rest[1..];
        edit.body = Body::Binary(take_binary_block(rest));
        // The second block undoes the first.
        if rest.get(1).is_some_and(|line| line.starts_with("literal ") || line.starts_with("delta ")) {
            *rest = &rest[1..];
            take_binary_block(rest);
        }
    } else if let Some(notice) = rest.first().filter(|line| line.starts_with("Binary files ")) {
        if edit.action != Action::Delete {
            return Err(
                notice.refuse("a binary file's change is left out; make the diff with `git diff --binary`")
            );
        }
        *rest = &rest[1..];
    } else {
        let needs_content = match edit.action {
            Action::Create | Action::Delete => false,
            Action::Rename | Action::Copy => header.changes_content,
            Action::Change => header.changes_content || !header.changes_mode,
        };
        if needs_content {
            return Err(start.refuse("this file's change is left out, so the diff may be cut off"));
        }
    }
    name_git_edit(&mut edit, &header, sides).ok_or_else(|| {
        start.refuse("the names in this header disagree or are cut off; write `diff --git a/OLD b/NEW`")
    })?;
    Ok(edit)
}

fn take_git_header<'a>(rest: &mut &[Line<'a>], edit: &mut Edit<'a>) -> Result<GitHeader, String> {
    let mut header = GitHeader::default();
    while let Some(&line) = rest.first() {
        if let Some(from) = line.after("rename from ").or(line.after("copy from ")) {
            header.moved[0] = Some(names::path(from));
            edit.action = if line.starts_with("copy") { Action::Copy } else { Action::Rename };
        } else if let Some(to) = line.after("rename to ").or(line.after("copy to ")) {
            header.moved[1] = Some(names::path(to));
        } else if let Some(share) = line.after("similarity index ").or(line.after("dissimilarity index ")) {
            header.changes_content |= share != b"100%";
        } else {
            if let Some(ids) = line.after("index ") {
                let mut ids = ids.split(|byte| b". ".contains(byte)).filter(|id| !id.is_empty());
                edit.ids = ids.next().zip(ids.next()).map(Into::into);
                header.changes_content = true;
            } else if line.starts_with("new file mode ") {
                edit.action = Action::Create;
            } else if line.starts_with("deleted file mode ") {
                edit.action = Action::Delete;
            } else if line.starts_with("new mode ") {
                header.changes_mode = true;
            } else if !line.starts_with("old mode ") {
                break;
            }
            if line.trimmed().ends_with(b" 120000") || line.trimmed().ends_with(b" 160000") {
                let name = edit.start.trimmed().rsplit(|byte| *byte == b' ').next().unwrap_or_default();
                return Err(line.refuse(format_args!(
                    "{} is a symlink or a submodule; only plain files can be sources",
                    excerpt(name)
                )));
            }
        }
        *rest = &rest[1..];
    }
    Ok(header)
}

fn take_binary_block<'a>(rest: &mut &[Line<'a>]) -> Vec<&'a [u8]> {
    let block: Vec<&[u8]> =
        rest.iter().map(|line| line.trimmed()).take_while(|text| !text.is_empty()).collect();
    *rest = &rest[block.len()..];
    block
}

/// git names a file up to three times. `None` if those disagree.
fn name_git_edit(edit: &mut Edit, header: &GitHeader, sides: [Option<String>; 2]) -> Option<()> {
    let agrees = |pair: &[String; 2]| {
        let same_file = |(side, name): (&Option<String>, &String)| {
            side.as_ref().is_none_or(|side| side.ends_with(name.as_str()) || name.ends_with(side.as_str()))
        };
        sides.iter().zip(pair).all(same_file)
    };
    let mut pairs = names::git_pairs(edit.start.after(GIT)?).into_iter().filter(agrees);
    match &header.moved {
        [Some(from), Some(to)] => {
            let prefix = |name: &str, path: &str| {
                let prefix = name.strip_suffix(path)?;
                (prefix.is_empty() || prefix.ends_with('/')).then(|| prefix.to_owned())
            };
            let [old, new] = pairs.find_map(|[old, new]| Some([prefix(&old, from)?, prefix(&new, to)?]))?;
            edit.names = [format!("{old}{from}"), format!("{new}{to}")];
            edit.prefixes = Some([old, new]);
        }
        [None, None] => {
            edit.names = pairs.max_by_key(names::shared_end)?;
            // A model may write `/dev/null` here too.
            if let Some(missing) = edit.names.iter().position(|name| name.ends_with("/dev/null")) {
                edit.names[missing] = edit.names[1 - missing].clone();
            } else {
                edit.prefixes = names::prefixes(&edit.names);
            }
        }
        _ => return None,
    }
    Some(())
}
