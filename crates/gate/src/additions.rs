//! What an entry added to the sources, and whether another entry keeps a real part of that.

use std::collections::{BTreeMap, HashMap, HashSet};

use arh_contract::Tree;
use serde::{Deserialize, Serialize};

use crate::pieces::{Mark, pieces};

/// Independent code shares single lines, but seldom this many in a row.
const STRETCH_PIECES: usize = 3;
/// However much padding a change has, this much of it is a real part: in stretches, or scattered.
const REAL_STRETCH_BYTES: u64 = 200;
const REAL_SCATTERED_BYTES: u64 = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Additions {
    /// The length of each piece.
    pieces: HashMap<Mark, u64>,
    /// The pieces of each file that the base did not have.
    new_files: BTreeMap<String, HashSet<Mark>>,
}

/// What one file keeps of some additions.
#[derive(Clone, Debug, Default)]
pub struct Kept {
    pieces: HashSet<Mark>,
    in_stretches: HashSet<Mark>,
    /// It is a file that they added, and still half of that.
    is_new_file: bool,
}

impl Additions {
    /// What `tree` has, and `base` has nowhere.
    pub fn between(base: &Tree, tree: &Tree) -> Self {
        let mut additions = Self::default();
        for (path, content) in tree.files() {
            let before = base.files().get(path);
            if before == Some(content) {
                continue;
            }
            additions.pieces.extend(pieces(content));
            if before.is_none() {
                additions.new_files.insert(path.clone(), pieces(content).map(|(mark, _)| mark).collect());
            }
        }
        additions.leave_out_tree(base);
        additions
    }

    pub fn leave_out_tree(&mut self, tree: &Tree) {
        for content in tree.files().values() {
            self.leave_out(content);
        }
    }

    /// Forgets what this file has too, and gives how many bytes that was.
    pub fn leave_out(&mut self, content: &[u8]) -> u64 {
        if self.is_empty() {
            return 0;
        }
        pieces(content).filter_map(|(mark, _)| self.pieces.remove(&mark)).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    pub fn find_in(&self, path: &str, content: &[u8]) -> Kept {
        let marks: Vec<Mark> = pieces(content).map(|(mark, _)| mark).collect();
        let mut kept = Kept::default();
        for stretch in marks.split(|mark| !self.pieces.contains_key(mark)) {
            kept.pieces.extend(stretch);
            if stretch.len() >= STRETCH_PIECES {
                kept.in_stretches.extend(stretch);
            }
        }
        if let Some(added) = self.new_files.get(path) {
            let still_there = self.bytes_of(added.intersection(&kept.pieces));
            kept.is_new_file = still_there > 0 && 2 * still_there >= self.bytes_of(added);
        }
        kept
    }

    /// Whether a tree with these files keeps a real part.
    pub fn is_real_part(&self, files: &[&Kept]) -> bool {
        let anywhere: HashSet<&Mark> = files.iter().flat_map(|file| &file.pieces).collect();
        let in_stretches: HashSet<&Mark> = files.iter().flat_map(|file| &file.in_stretches).collect();
        let kept_bytes = self.bytes_of(anywhere);
        let is_a_third = kept_bytes > 0 && 3 * kept_bytes >= self.pieces.values().sum();
        is_a_third
            || kept_bytes >= REAL_SCATTERED_BYTES
            || self.bytes_of(in_stretches) >= REAL_STRETCH_BYTES
            || files.iter().any(|file| file.is_new_file)
    }

    pub fn are_kept_by(&self, tree: &Tree) -> bool {
        let files: Vec<Kept> =
            tree.files().iter().map(|(path, content)| self.find_in(path, content)).collect();
        self.is_real_part(&files.iter().collect::<Vec<_>>())
    }

    fn bytes_of<'a>(&self, marks: impl IntoIterator<Item = &'a Mark>) -> u64 {
        marks.into_iter().filter_map(|mark| self.pieces.get(mark)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASE: &str = "#define RATE 4\nint main(void) {\n  int total = start();\n  return total;\n}\n";

    fn tree(files: &[(&str, &[u8])]) -> Tree {
        Tree::new(
            files.iter().map(|(path, content)| (path.to_string(), content.to_vec())).collect(),
            u64::MAX,
        )
        .unwrap()
    }

    fn with(more: &str) -> Tree {
        tree(&[("main.c", format!("{BASE}{more}").as_bytes())])
    }

    fn functions(name: &str, count: u32) -> String {
        (0..count)
            .map(|n| format!("static int {name}{n}(int x) {{\n  return x * {n} + {name}_table[x];\n}}\n"))
            .collect()
    }

    #[test]
    fn moving_reformatting_and_padding_hide_nothing() {
        let padded = with(&(functions("mix", 5) + &functions("padding", 200)));
        let additions = Additions::between(&with(""), &padded);
        let joined = functions("mix", 5).replace('\n', " ").replace(" * ", "*");
        assert!(additions.are_kept_by(&tree(&[("elsewhere.h", joined.as_bytes())])));
        assert!(additions.are_kept_by(&with(&functions("mix", 5).replace('\n', "\r\n"))));
    }

    #[test]
    fn a_table_is_found_however_its_lines_are_wrapped() {
        let table = |seed: u32, count: u32, width: usize| {
            let number = |n: u32| format!("{},", (n + seed).pow(2).wrapping_mul(2_654_435_761) >> 24);
            let numbers: Vec<String> = (0..count).map(number).collect();
            let lines: Vec<String> = numbers.chunks(width).map(<[_]>::concat).collect();
            with(&format!("char table_{width}[] = {{\n{}\n}};", lines.join("\n")))
        };
        for count in [20, 240, 5000] {
            let additions = Additions::between(&with(""), &table(0, count, 16));
            for width in [1, 7, 12, 1000] {
                assert!(additions.are_kept_by(&table(0, count, width)), "{count} at {width} a line");
                assert!(!additions.are_kept_by(&table(9000, count, width)), "{count} at {width} a line");
            }
        }
    }

    #[test]
    fn lines_that_every_header_has_are_no_part_of_a_change() {
        let change = |name: &str, rate: &str| {
            let main = format!("#include \"own.h\"\n{}", BASE.replace("RATE 4", rate));
            tree(&[("main.c", main.as_bytes()), (name, b"#pragma once\n")])
        };
        let additions = Additions::between(&with(""), &change("a.h", "RATE 5"));
        assert!(!additions.are_kept_by(&change("b.h", "RATE 6")));
    }

    #[test]
    fn the_base_and_a_few_common_lines_are_no_real_part() {
        let common = "#include <math.h>\nstatic unsigned char buffer[65536];\n";
        let additions = Additions::between(&with(""), &with(&(functions("mix", 30) + common)));
        assert!(!additions.are_kept_by(&with("")));
        assert!(!additions.are_kept_by(&with(&(functions("own", 30) + common))));
    }

    #[test]
    fn one_constant_is_a_change_and_another_value_is_not_that_change() {
        let rate = |value: &str| tree(&[("main.c", BASE.replace("RATE 4", value).as_bytes())]);
        let additions = Additions::between(&with(""), &rate("RATE 5"));
        assert!(additions.are_kept_by(&rate("RATE  5\n#define MORE 1")));
        assert!(!additions.are_kept_by(&rate("RATE 6")));
    }

    #[test]
    fn a_small_new_file_and_a_shifted_binary_one_are_found() {
        let table: Vec<u8> =
            (0..20_000u32).map(|n| (n.wrapping_mul(n).wrapping_mul(2_654_435_761) >> 24) as u8).collect();
        let additions =
            Additions::between(&Tree::default(), &tree(&[("note.h", b"int note;"), ("table.bin", &table)]));
        assert!(additions.are_kept_by(&tree(&[("note.h", b"int note;\nint more;")])));
        assert!(additions.are_kept_by(&tree(&[("other.bin", &table[7..4000])])));
        assert!(!additions.are_kept_by(&tree(&[("note.h", b"int other;")])));
    }
}
