//! Sorts what the compiler and the linker say as it comes, so that no number of warnings can hide an error.

use std::collections::VecDeque;

use arh_contract::text::shorten;

/// Of each kind. A detail has room for this and for a few notes.
const MAX_BYTES: usize = 6 << 10;
const MAX_LINE_BYTES: usize = 700;
const MAX_INCLUDERS: usize = 4;

/// Words of an error that does not say what to change, and what does.
const HINTS: [(&str, &str); 3] = [
    ("symbol: __cpu_model", CPU_HINT),
    ("symbol: __cpu_features2", CPU_HINT),
    (
        " out of range: ",
        "code and static data together must stay under 2 GiB; take larger tables from calloc or mmap",
    ),
];
const CPU_HINT: &str = "__builtin_cpu_supports, __builtin_cpu_is and target_clones are not available. Every host \
                        has AVX2, FMA and BMI2, so use them without asking";

/// Each message with its source lines and notes.
#[derive(Default)]
pub struct Said {
    /// With whatever came before the first message.
    pub errors: String,
    pub warnings: String,
}

#[derive(Default)]
pub struct Diagnostics {
    said: Said,
    line: Vec<u8>,
    /// The "In file included from" lines that belong to the next message.
    includers: VecDeque<String>,
    in_warning: bool,
}

impl Diagnostics {
    pub fn take(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            // A message follows its path, which may be long.
            let room = (8 * MAX_LINE_BYTES).saturating_sub(self.line.len());
            self.line.extend_from_slice(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    pub fn finish(mut self) -> Said {
        self.end_line();
        let mut said = self.said;
        if let Some((_, hint)) = HINTS.iter().find(|(words, _)| said.errors.contains(words)) {
            said.errors = format!("note: {hint}\n{}", said.errors);
        }
        said
    }

    fn end_line(&mut self) {
        let bytes = std::mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_end();
        let shown = shorten(line, MAX_LINE_BYTES) + "\n";
        if line.starts_with("In file included from ") {
            if self.includers.len() == MAX_INCLUDERS {
                self.includers.pop_front();
            }
            self.includers.push_back(shown);
            return;
        }
        match severity(line) {
            Some("error: ") => self.in_warning = false,
            Some("warning: ") => self.in_warning = true,
            None if line.is_empty() || line.ends_with(" generated.") => return,
            _ => {}
        }
        let kept = if self.in_warning { &mut self.said.warnings } else { &mut self.said.errors };
        let includers = self.includers.drain(..);
        if kept.len() < MAX_BYTES {
            kept.extend(includers);
            kept.push_str(&shown);
        }
    }
}

/// `None` for a line that starts no message, such as a quoted line of source.
fn severity(line: &str) -> Option<&'static str> {
    if line.trim_start_matches(|letter: char| letter == ' ' || letter.is_ascii_digit()).starts_with('|') {
        return None;
    }
    let found =
        ["error: ", "warning: ", "note: "].into_iter().filter_map(|word| Some((line.find(word)?, word)));
    found.min().map(|(_, word)| word)
}
