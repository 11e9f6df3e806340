//! Works out which file a diff means, and what it does to it.

use arh_contract::tree::{FOLDER, check_path};

use super::Files;
use super::parse::{Body, FileDiff};

/// Paths are from `src/`. No `from` creates the file, and no `to` deletes it.
pub struct Operation {
    pub from: Option<String>,
    pub to: Option<String>,
    pub keeps_source: bool,
}

/// The folders that show a path to be from `src/`, as in a diff made inside a checkout.
const TREE_FOLDERS: [&str; 3] = ["compress/", "decompress/", "common/"];

pub fn resolve(
    file: &FileDiff,
    files: &Files,
    editable: &impl Fn(&str) -> Result<(), String>,
) -> Result<Operation, String> {
    let names = match (file.moved, file.names, file.git) {
        ([Some(from), Some(to)], ..) => [from, to],
        (_, Some(names), _) => names,
        // Both halves are the same name, which may hold spaces.
        (_, _, git) => <[_; 2]>::from(git.unwrap_or_default().split_at(git.unwrap_or_default().len() / 2)),
    };
    let [old, new] = [(names[0], file.creates), (names[1], file.deletes)]
        .map(|(name, absent)| clean(name).filter(|_| !absent));
    let in_tree = |path: &Option<String>| path.as_deref().map(|path| in_tree(path, editable)).transpose();
    let (mut from, mut to) = (in_tree(&old), in_tree(&new));
    let moves = file.moved[0].is_some();
    let exists =
        |path: &Result<Option<String>, String>| matches!(path, Ok(Some(path)) if files.contains_key(path));

    // `diff -u main.c.orig main.c` names one file twice, and `diff -N` names one that is not there yet.
    if !moves && old.is_some() && new.is_some() && !exists(&from) {
        let only_adds = matches!(&file.body, Body::Hunks(hunks) if hunks.len() == 1 && hunks[0].only_adds());
        if exists(&to) {
            from = to.clone();
        } else if only_adds {
            from = Ok(None);
        }
    } else if !moves && new.is_some() && exists(&from) && from != to {
        return Err(format!(
            "it names both {} and {}; name one file, or use git's `rename from` and `rename to`",
            old.unwrap_or_default(),
            new.unwrap_or_default()
        ));
    }
    if old.is_none() && new.is_none() {
        to = Err("it names no file".into());
    }
    let (to, from) = (to?, from?);
    if let Some(path) = from.as_ref().filter(|path| !files.contains_key(*path)) {
        return Err(format!("the base has no {FOLDER}/{path}; to add a file, diff it against /dev/null"));
    }
    if let Some(path) = to.as_ref().filter(|path| from.as_ref() != Some(*path) && files.contains_key(*path)) {
        return Err(format!("it creates {FOLDER}/{path}, which the base already has"));
    }
    if from == to && file.git.is_none() && matches!(&file.body, Body::Hunks(hunks) if hunks.is_empty()) {
        return Err("no hunk follows; each starts with an `@@` line".into());
    }
    Ok(Operation { from, to, keeps_source: file.copies })
}

/// `diff -ru` of two checkouts also compares the files in which arh records their bases.
pub fn is_base_record(file: &FileDiff) -> bool {
    let is_record = |name| {
        clean(name).is_none_or(|name| name.rsplit('/').next() == Some(arh_contract::tree::PARENT_FILE))
    };
    file.names.is_some_and(|names| names.into_iter().all(is_record))
}

/// The path in a header, or `None` for a file that does not exist on that side.
fn clean(header: &[u8]) -> Option<String> {
    let mut fields = header.trim_ascii().splitn(2, |byte| *byte == b'\t');
    let (name, time) = (fields.next()?.trim_ascii(), fields.next().unwrap_or_default());
    let name = match name.strip_prefix(b"\"").and_then(|name| name.strip_suffix(b"\"")) {
        Some(quoted) => String::from_utf8_lossy(&unquote(quoted)).into_owned(),
        None => String::from_utf8_lossy(name).into_owned(),
    };
    let dated_at_the_epoch = time.starts_with(b"1970-01-01 ") || time.starts_with(b"1969-12-31 ");
    (name != "/dev/null" && name != "NUL" && !dated_at_the_epoch).then(|| name.replace('\\', "/"))
}

/// Undoes git's octal escapes. Its others stand for characters that no path may hold.
fn unquote(mut quoted: &[u8]) -> Vec<u8> {
    let mut name = Vec::new();
    while let Some(&byte) = quoted.first() {
        let octal = quoted
            .get(1..4)
            .filter(|_| byte == b'\\')
            .and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 8).ok());
        name.push(octal.unwrap_or(if byte == b'\\' { b'"' } else { byte }));
        quoted = &quoted[if octal.is_some() { 4 } else { 1 }..];
    }
    name
}

fn in_tree(path: &str, editable: &impl Fn(&str) -> Result<(), String>) -> Result<String, String> {
    let path = path.trim_start_matches("./");
    check_path(path)?;
    let from_src = |path: &str| {
        let inside = path.strip_prefix(FOLDER).and_then(|rest| rest.strip_prefix('/'));
        inside
            .or(TREE_FOLDERS.iter().any(|folder| path.starts_with(folder)).then_some(path))
            .map(str::to_owned)
    };
    // Only a leading folder that diff tools add is dropped: `grader/src/x` is not `src/x`.
    let is_side = |first: &str| {
        first.len() == 1 || ["old", "new", "orig", "before", "after", "src.orig"].contains(&first)
    };
    let unprefixed = path.split_once('/').filter(|(first, _)| is_side(first)).map_or(path, |(_, rest)| rest);
    // `diff -ru` of two checkouts puts their names first.
    let in_checkout = || {
        path.split_once('/')
            .filter(|(_, rest)| !rest.starts_with(FOLDER))
            .and_then(|(_, rest)| from_src(rest))
    };
    let inside = from_src(unprefixed)
        .or_else(in_checkout)
        .ok_or_else(|| format!("{unprefixed} is not editable: only files under {FOLDER}/ can change"))?;
    editable(&format!("{FOLDER}/{inside}"))?;
    Ok(inside)
}
