//! A diff in colour.

use arh_contract::text::printable;
use maud::{Markup, html};

const MOST_BYTES: usize = 200_000;
const MOST_LINES: usize = 4000;

struct File<'a> {
    name: &'a str,
    remark: &'static str,
    /// From the first hunk on.
    lines: Vec<&'a str>,
}

/// Of a diff as the ledger writes it, in which a hunk's every line starts with its mark.
pub fn coloured(diff: &[u8]) -> Markup {
    let text = printable(&String::from_utf8_lossy(&diff[..diff.len().min(MOST_BYTES)]));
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
    html! {
        @if files.is_empty() { p.quiet { "The sources are those of its base." } }
        @for file in files {
            div.file {
                h3 { (file.name) " " span.quiet { (file.remark) } }
                @if !file.lines.is_empty() { pre.diff { code { @for line in file.lines { (coloured_line(line)) } } } }
            }
        }
        @if diff.len() > MOST_BYTES || text.lines().nth(MOST_LINES).is_some() {
            p.quiet { "This is only the start; download the diff for the rest." }
        }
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
