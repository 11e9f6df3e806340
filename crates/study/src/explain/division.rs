//! The ways of dividing a file, and which of them suit it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::parts::Parts;
use super::{json, table, text};

/// A way of dividing the data.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum By {
    Category,
    File,
    Column,
    Key,
    Line,
    Token,
}

/// Divides each file in the `wanted` ways that it allows, or if none is named, in those that suit it best.
pub fn divide(files: &[Vec<u8>], wanted: &[By]) -> BTreeMap<By, Parts> {
    let mut divisions = BTreeMap::<By, Parts>::new();
    for (index, content) in files.iter().enumerate() {
        let is_json = json::is_json(content);
        let delimiter = if is_json { None } else { table::delimiter(content) };
        let suited: &[By] = match (is_json, delimiter) {
            (true, _) => &[By::Key],
            (_, Some(_)) => &[By::Column],
            _ => &[By::Line, By::Token],
        };
        for by in [By::Column, By::Key, By::Line, By::Token] {
            if !if wanted.is_empty() { suited } else { wanted }.contains(&by) {
                continue;
            }
            let found = &mut |name: &[u8], span| divisions.entry(by).or_default().add(name, index, span);
            match (by, delimiter) {
                (By::Column, Some(delimiter)) => table::split(content, delimiter, found),
                (By::Key, _) if is_json => json::split(content, found),
                (By::Line, _) => text::split_lines(content, found),
                (By::Token, _) => text::split_tokens(content, found),
                _ => {}
            }
        }
    }
    divisions
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each part as `way name`, and the text without it.
    fn blanked(text: &str) -> BTreeMap<String, String> {
        let files = [text.as_bytes().to_vec()];
        let mut all = BTreeMap::new();
        for (by, parts) in divide(&files, &[]) {
            for part in parts.likeliest(usize::MAX, &files) {
                all.insert(
                    format!("{by} {}", part.name),
                    String::from_utf8(part.blanked(0, &files[0])).unwrap(),
                );
            }
        }
        all
    }

    #[test]
    fn a_table_keeps_its_header_quotes_and_line_ends() {
        let all = blanked("\u{feff}id,\"note\"\r\n1,\"a,\"\"b\"\"\nc\"\r\n2,d\r\n3,e");
        assert_eq!(all["column note"], "\u{feff}id,\"note\"\r\n1,\r\n2,\r\n3,");
        assert_eq!(all.keys().collect::<Vec<_>>(), ["column id", "column note"]);
        assert_eq!(blanked("1\t2\n3\t4\n5\t6\n")["column column 2"], "1\t\n3\t\n5\t\n");
    }

    #[test]
    fn json_stays_json_and_may_be_cut_short() {
        let all =
            blanked("{\"a\": [{\"b\": \"x\\\"y\"}, {}], \"n\": -1.5e3}\n{\"n\": 7, \"a\": [{\"b\": \"cu");
        assert_eq!(
            all["key .a[].b"],
            "{\"a\": [{\"b\": \"\"}, {}], \"n\": -1.5e3}\n{\"n\": 7, \"a\": [{\"b\": \""
        );
        assert!(all["key .n"].contains("\"n\": 0}\n{\"n\": 0,"));
        assert_eq!(all.len(), 2);
    }

    #[test]
    fn a_log_with_brackets_and_a_comma_is_neither_json_nor_a_table() {
        let log = "[2020-01-31 10:00:00,123] INFO Opened socket to 10.0.0.1\n".repeat(3)
            + "[2020-01-31 10:00:01,456] WARN The session 3fa9c2d07b has now expired\n";
        let all = blanked(&log.repeat(2));
        assert_eq!(all["line INFO Opened socket to"].lines().count(), 2);
        assert!(all["token dates and times"].starts_with("[ ,123] INFO"));
        assert!(
            !all["token addresses and versions"].contains("10.0")
                && !all["token hexadecimal ids"].contains("3fa")
        );
    }

    #[test]
    fn a_short_random_column_is_kept_apart_from_long_constant_ones() {
        let noise = arh_testkit::text(500, 1).into_iter().map(|byte| char::from(b'0' + byte % 10));
        let rows: String = noise.map(|digit| format!("aaaaaaaa,bbbbbbbb,{digit},cccccccc\n")).collect();
        let files = [rows.into_bytes()];
        let parts = divide(&files, &[]).remove(&By::Column).unwrap().likeliest(2, &files);
        assert_eq!([&parts[0].name, &parts[1].name], ["column 3", "(3 others)"]);
    }

    proptest! {
        #![proptest_config(arh_testkit::seeded(300))]

        #[test]
        fn spans_of_any_text_are_in_order_and_apart(
            text in r#"(\{"a":|\[1,|(1,2\n){3})?([\[\]{}",:\\ \r\n<>aT1.é-]|http://){0,60}"#,
        ) {
            let files = [text.into_bytes()];
            for parts in divide(&files, &[By::Column, By::Key, By::Line, By::Token]).into_values() {
                for part in parts.likeliest(2, &files) {
                    let blanks: usize = part.spans[&0].iter().map(|span| span.blank.len()).sum();
                    prop_assert_eq!(part.blanked(0, &files[0]).len(), files[0].len() - part.bytes() + blanks);
                }
            }
        }
    }
}
