//! A diff in colour, in one column or two.

use arh_contract::text::{commas, printable};
use maud::{Markup, html};

const MOST_BYTES: usize = 200_000;
const MOST_LINES: usize = 4000;
/// Files start open until they hold this many lines together.
const OPEN_LINES: usize = 120;

struct File<'a> {
    name: &'a str,
    remark: &'static str,
    /// From the first hunk on.
    lines: Vec<&'a str>,
}

pub fn coloured(diff: &[u8]) -> Markup {
    by_file(diff, |lines| html! { pre.diff { code { @for line in lines { (coloured_line(line)) } } } })
}

pub fn side_by_side(diff: &[u8]) -> Markup {
    // Removed lines stand beside the added ones that follow them.
    let is_one_change = |one: &&str, next: &&str| [one, next].iter().all(|line| line.starts_with(['-', '+']));
    by_file(
        diff,
        |lines| html! { div.split { @for change in lines.chunk_by(is_one_change) { (two_columns(change)) } } },
    )
}

/// Of a diff as the ledger writes it, in which a hunk's every line starts with its mark.
fn by_file(diff: &[u8], show: impl Fn(&[&str]) -> Markup) -> Markup {
    let text = printable(&String::from_utf8_lossy(&diff[..diff.len().min(MOST_BYTES)]));
    let files = files(&text);
    let mut room = OPEN_LINES;
    let mut fits = |file: &File| room.checked_sub(file.lines.len()).inspect(|left| room = *left).is_some();
    let count = |file: &File, mark| commas(file.lines.iter().filter(|line| line.starts_with(mark)).count());
    html! {
        @if files.is_empty() { p.quiet { "The sources are the same." } }
        @for file in &files {
            details.file open[fits(file)] {
                summary {
                    (file.name) " " span.quiet { (file.remark) }
                    span.counts { span.won { "+" (count(file, '+')) } " " span.lost { "−" (count(file, '-')) } }
                }
                @if !file.lines.is_empty() { (show(&file.lines)) }
            }
        }
        @if diff.len() > MOST_BYTES || text.lines().nth(MOST_LINES).is_some() {
            p.quiet { "This is only the start; download the sources for the rest." }
        }
    }
}

fn files(text: &str) -> Vec<File<'_>> {
    let mut files: Vec<File> = Vec::new();
    for line in text.lines().take(MOST_LINES) {
        if let Some(names) = line.strip_prefix("diff --git a/") {
            // The same name stands twice, around ` b/`.
            let name = names.get(..names.len().saturating_sub(3) / 2).unwrap_or(names);
            files.push(File { name, remark: "", lines: Vec::new() });
        } else if let Some(file) = files.last_mut() {
            match line {
                _ if !file.lines.is_empty() || line.starts_with("@@ ") => file.lines.push(line),
                "new file mode 100644" => file.remark = "added",
                "deleted file mode 100644" => file.remark = "deleted",
                "GIT binary patch" => file.remark = "binary",
                _ => {}
            }
        }
    }
    files
}

fn two_columns(lines: &[&str]) -> Markup {
    let without = |mark| lines.iter().filter(|line| !line.starts_with(mark)).collect::<Vec<_>>();
    let columns = [without('+'), without('-')];
    html! {
        @for row in 0..columns[0].len().max(columns[1].len()) { @for column in &columns {
            @match column.get(row) { Some(line) => (coloured_line(line)), None => span.absent {} }
        } }
    }
}

fn coloured_line(line: &str) -> Markup {
    html! {
        @match line.as_bytes().first() {
            Some(b'+') => ins { (line) "\n" },
            Some(b'-') => del { (line) "\n" },
            Some(b' ') => span { (line) "\n" },
            _ => span.hunk { (line) "\n" },
        }
    }
}
