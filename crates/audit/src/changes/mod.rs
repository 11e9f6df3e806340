//! Small changes that real logs, tables and JSON lines show. The same request always gives the same bytes.

mod line;

use crate::generate::Random;
use line::{Choice, Edit};

/// Between two changed lines there are fewer lines than this.
const MAX_GAP: usize = 16;

pub struct Change {
    pub name: &'static str,
    /// Completes "the round trip fails with".
    pub meaning: &'static str,
    how: How,
}

enum How {
    Within(Edit),
    /// Changes the list of lines, each with its ending, at an index.
    Among(fn(&mut Vec<Vec<u8>>, usize)),
    Whole(fn(&[u8]) -> Vec<u8>),
    /// All that change some lines, in turn.
    Mixed,
}

/// Each has inputs of its own: a codec that stores what it does not understand would hide one behind another.
pub const CHANGES: &[Change] = &[
    change("digit-changed", "a digit changed in some lines", How::Within(line::change_digit)),
    change("letter-changed", "a letter changed in some lines", How::Within(line::change_letter)),
    change("extreme-number", "some numbers negative, tiny or huge", How::Within(line::extreme_number)),
    change("number-format", "some numbers written like 007, 7.0 or +7", How::Within(line::reformat_number)),
    change("field-dropped", "a field dropped from some lines", How::Within(line::drop_field)),
    change("line-dropped", "some lines dropped", How::Among(drop_line)),
    change("lines-swapped", "some lines swapped", How::Among(swap_lines)),
    change("crlf", "CRLF and LF exchanged", How::Whole(exchange_endings)),
    change("no-last-newline", "its last newline dropped, or added", How::Whole(toggle_last_newline)),
    change("mixed", "lines and fields changed in many ways", How::Mixed),
    change("field-emptied", "some values empty, null or NA", How::Within(line::empty_field)),
    change("field-added", "one more field in some lines", How::Within(line::repeat_field)),
    change("fields-swapped", "two fields swapped in some lines", How::Within(line::swap_fields)),
    change("long-field", "some very long fields", How::Within(line::lengthen_word)),
    change("odd-text", "quotes, escapes or bytes beyond ASCII in some words", How::Within(line::odd_text)),
    change("spaces", "spaces added to some lines", How::Within(line::add_space)),
    change("some-crlf", "a CR at the end of some lines", How::Within(line::add_return)),
    change("line-cut", "some lines cut short", How::Within(line::cut)),
    change("line-repeated", "some lines repeated", How::Among(repeat_line)),
    change("blank-line", "some blank lines", How::Among(add_blank_line)),
    change("first-line-dropped", "its first line dropped", How::Whole(drop_first_line)),
    change("bom", "a byte order mark", How::Whole(add_bom)),
];
/// This many, from the first, end with the one that stands for the others.
pub const MAIN_CHANGES: usize = 10;

const fn change(name: &'static str, meaning: &'static str, how: How) -> Change {
    Change { name, meaning, how }
}

impl Change {
    /// `None` if `text` has nothing to change in this way.
    ///
    /// Round 0 changes any part of a line. Each later round keeps to one column and one new value, so that a codec
    /// which notices a change in one column cannot hide behind it that it misses those in another.
    pub fn apply(&self, text: &[u8], round: usize) -> Option<Vec<u8>> {
        let changed = match self.how {
            How::Whole(change) => change(text),
            _ => self.change_some_lines(text, round),
        };
        (changed != text).then_some(changed)
    }

    fn change_some_lines(&self, text: &[u8], round: usize) -> Vec<u8> {
        let mut lines: Vec<Vec<u8>> = split_lines(text).map(<[u8]>::to_vec).collect();
        let mut random = Random(round as u64);
        let by_line = |how: &&How| matches!(how, How::Within(_) | How::Among(_));
        let hows: Vec<&How> = match self.how {
            // The last first, since the main ones have inputs of their own.
            How::Mixed => CHANGES.iter().rev().map(|change| &change.how).filter(by_line).collect(),
            _ => vec![&self.how],
        };
        // The first line may be a header, by which a codec knows its data.
        let first = usize::from(lines.len() > 1);
        let mut made = 0;
        let mut end = lines.len();
        while end > first {
            end -= 1;
            let choice = match round.checked_sub(1) {
                None => Choice { place: random.below(1 << 16), value: made },
                Some(column) => Choice { place: column, value: round },
            };
            if change_line(hows[made % hows.len()], &mut lines, end, choice) || hows.len() > 1 {
                made += 1;
                let gap = 1 + random.below((MAX_GAP / hows.len()).max(2) - 1);
                end = end.saturating_sub(gap);
            }
        }
        lines.concat()
    }
}

/// False if the line has nothing to change in this way.
fn change_line(how: &How, lines: &mut Vec<Vec<u8>>, index: usize, choice: Choice) -> bool {
    match how {
        How::Within(edit) => {
            let (body, ending) = split_ending(&lines[index]);
            let Some(edited) = edit(body, choice) else { return false };
            lines[index] = [&edited, ending].concat();
        }
        How::Among(change) => change(lines, index),
        How::Whole(_) | How::Mixed => return false,
    }
    true
}

fn split_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\n')
}

fn split_ending(line: &[u8]) -> (&[u8], &[u8]) {
    let body = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line);
    line.split_at(body.len())
}

fn drop_line(lines: &mut Vec<Vec<u8>>, index: usize) {
    lines.remove(index);
}

/// With the line before. The endings stay, since the last line may have none.
#[expect(clippy::ptr_arg, reason = "the others of its kind change the length")]
fn swap_lines(lines: &mut Vec<Vec<u8>>, index: usize) {
    if index > 1 {
        let (earlier, earlier_ending) = split_ending(&lines[index - 1]);
        let (later, later_ending) = split_ending(&lines[index]);
        let swapped = [[later, earlier_ending].concat(), [earlier, later_ending].concat()];
        lines[index - 1..=index].clone_from_slice(&swapped);
    }
}

fn repeat_line(lines: &mut Vec<Vec<u8>>, index: usize) {
    let mut copy = lines[index].clone();
    if !copy.ends_with(b"\n") {
        copy.push(b'\n');
    }
    lines.insert(index, copy);
}

fn add_blank_line(lines: &mut Vec<Vec<u8>>, index: usize) {
    let ending = split_ending(&lines[index]).1.to_vec();
    lines.insert(index, ending);
}

fn exchange_endings(text: &[u8]) -> Vec<u8> {
    let exchange = |line| match split_ending(line) {
        (body, b"\n") => [body, b"\r\n"].concat(),
        (body, b"\r\n") => [body, b"\n"].concat(),
        (body, _) => body.to_vec(),
    };
    split_lines(text).flat_map(exchange).collect()
}

fn toggle_last_newline(text: &[u8]) -> Vec<u8> {
    match split_ending(text) {
        (body, b"") => [body, b"\n"].concat(),
        (body, _) => body.to_vec(),
    }
}

fn drop_first_line(text: &[u8]) -> Vec<u8> {
    split_lines(text).skip(1).flatten().copied().collect()
}

fn add_bom(text: &[u8]) -> Vec<u8> {
    ["\u{feff}".as_bytes(), text].concat()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn apply(name: &str, text: &str, round: usize) -> Option<String> {
        let change = CHANGES.iter().find(|change| change.name == name).unwrap();
        change.apply(text.as_bytes(), round).map(|bytes| String::from_utf8_lossy(&bytes).into())
    }

    #[test]
    fn a_change_keeps_the_header_the_line_ends_and_the_other_columns() {
        let table = "a,b,c\r\n10,\"x,y\",31\r\n";
        assert_eq!(apply("digit-changed", table, 1).unwrap(), "a,b,c\r\n11,\"x,y\",31\r\n");
        assert_eq!(apply("digit-changed", table, 2).unwrap(), "a,b,c\r\n10,\"x,y\",30\r\n");
        assert_eq!(apply("field-dropped", table, 2).unwrap(), "a,b,c\r\n10,31\r\n");
        assert_eq!(apply("field-emptied", table, 1).unwrap(), "a,b,c\r\nNA,\"x,y\",31\r\n");
        assert_eq!(apply("crlf", table, 0).unwrap(), table.replace('\r', ""));
        assert_eq!(apply("lines-swapped", "h\n1\n2", 0).unwrap(), "h\n2\n1");
        assert_eq!(apply("digit-changed", "no\ndigits\n", 0), None);
    }

    #[test]
    fn json_stays_json() {
        let record = r#"{"a":1,"b":"x\",y","c":[2,3]}"#;
        assert_eq!(apply("field-dropped", record, 1).unwrap(), r#"{"b":"x\",y","c":[2,3]}"#);
        assert_eq!(apply("field-dropped", record, 3).unwrap(), r#"{"a":1,"b":"x\",y"}"#);
        assert_eq!(apply("field-emptied", record, 2).unwrap(), r#"{"a":1,"b":"","c":[2,3]}"#);
        assert_eq!(apply("fields-swapped", record, 2).unwrap(), r#"{"a":1,"c":[2,3],"b":"x\",y"}"#);
    }

    #[test]
    fn every_change_applies_to_a_table_and_no_two_are_alike() {
        let table: String = (0..99).map(|row| format!("{row},name,{}\n", row * row)).collect();
        let changed = CHANGES.iter().map(|change| change.apply(table.as_bytes(), 0).expect(change.name));
        assert_eq!(changed.collect::<std::collections::HashSet<_>>().len(), CHANGES.len());
        assert!(matches!(CHANGES[MAIN_CHANGES - 1].how, How::Mixed));
    }

    proptest! {
        #[test]
        fn any_text_can_be_changed_and_stays_near_its_size(text in r#"[a0-2,:; "{}\[\]\\\r\né]{0,99}"#, round in 0..9usize) {
            for change in CHANGES {
                let changed = change.apply(text.as_bytes(), round);
                prop_assert!(changed.is_none_or(|changed| changed.len() < 20_000));
            }
        }
    }
}
