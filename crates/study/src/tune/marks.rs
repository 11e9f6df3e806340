//! Finds the constants that the sources mark with a range, and writes other values in their place.

use std::ops::{Range, RangeInclusive};

use arh_contract::Tree;
use arh_contract::tree::FOLDER;
use rust_decimal::Decimal;

const SOURCE_ENDINGS: [&str; 10] = ["c", "h", "cpp", "cc", "cxx", "hpp", "hh", "hxx", "inc", "S"];
const EXAMPLE: &str = "`#define NAME 12 /* tune 4..20 */`";
/// A range of decimals gets further digits until it has this many values.
const LEAST_DECIMAL_VALUES: i64 = 100;
/// So that a double holds every value exactly.
const MAX_UNITS: i64 = 1 << 52;

/// A marked constant. Its values are whole numbers of its last decimal place.
#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    pub range: RangeInclusive<i64>,
    pub value: i64,
    decimals: u32,
    /// Two programs may each define it. They must then agree, so the same definition in several places is one constant.
    pub places: Vec<Place>,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub path: String,
    pub line: usize,
    /// The number's bytes in the file, without a suffix such as `f`.
    digits: Range<usize>,
}

impl Constant {
    /// As C spells it. A decimal keeps its point, and so its type.
    pub fn spell(&self, value: i64) -> String {
        let number = Decimal::new(value, self.decimals).normalize();
        if self.decimals > 0 && number.scale() == 0 { format!("{number}.0") } else { number.to_string() }
    }

    fn is_same(&self, other: &Self) -> bool {
        self.name == other.name
            && self.range == other.range
            && (self.value, self.decimals) == (other.value, other.decimals)
    }
}

/// In the order of the sources. The error names the line to change.
pub fn find(tree: &Tree) -> Result<Vec<Constant>, String> {
    let is_source =
        |path: &str| path.rsplit_once('.').is_some_and(|(_, ending)| SOURCE_ENDINGS.contains(&ending));
    let mut constants: Vec<Constant> = Vec::new();
    for (path, content) in tree.files().iter().filter(|(path, _)| is_source(path)) {
        let lines = lines_of(content);
        for line in &lines {
            let marked = marked_by(line, &lines, path);
            let Some(constant) =
                marked.map_err(|reason| format!("{FOLDER}/{path}:{}: {reason}", line.number))?
            else {
                continue;
            };
            match constants.iter_mut().find(|known| known.is_same(&constant)) {
                Some(known) => known.places.extend(constant.places),
                None => constants.push(constant),
            }
        }
    }
    Ok(constants)
}

/// `tree` with a value for each constant. Nothing else changes, nor does the spelling of a value that stays.
pub fn with_values(tree: &Tree, constants: &[Constant], values: &[i64]) -> Tree {
    let changed = constants.iter().zip(values).filter(|(constant, value)| constant.value != **value);
    let mut edits: Vec<(&Place, String)> = changed
        .flat_map(|(constant, value)| constant.places.iter().map(|place| (place, constant.spell(*value))))
        .collect();
    // From the end, so that no edit moves another.
    edits.sort_by_key(|(place, _)| std::cmp::Reverse(place.digits.start));
    let mut files = tree.files().clone();
    for (place, text) in edits {
        let content = files.get_mut(&place.path).expect("the constants are this tree's");
        content.splice(place.digits.clone(), text.into_bytes());
    }
    Tree::new(files, u64::MAX).expect("it has the same paths")
}

struct Line<'a> {
    number: usize,
    /// Where `code` starts in the file.
    offset: usize,
    code: &'a str,
    comment: String,
}

fn lines_of(content: &[u8]) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut offset = 0;
    for (number, line) in (1..).zip(content.split_inclusive(|byte| *byte == b'\n')) {
        let start = line.windows(2).position(|pair| matches!(pair, b"//" | b"/*")).unwrap_or(line.len());
        let (code, comment) = line.split_at(start);
        let comment = String::from_utf8_lossy(comment).replace(['/', '*', ';', ',', ':', '(', ')'], " ");
        lines.push(Line { number, offset, code: str::from_utf8(code).unwrap_or("?"), comment });
        offset += line.len();
    }
    lines
}

impl Line<'_> {
    /// The name and the value's text, if it is a `#define`.
    fn definition(&self) -> Option<(&str, &str)> {
        let directive = self.code.trim_start_matches('\u{feff}').trim_start().strip_prefix('#')?;
        let (name, value) =
            directive.trim_start().strip_prefix("define")?.trim_start().split_once([' ', '\t'])?;
        Some((name, value.trim()))
    }
}

/// A mark is `tune LOW..HIGH` in the comment of a `#define`, or `tune NAME LOW..HIGH` in any comment of its file.
fn marked_by(line: &Line, lines: &[Line], path: &str) -> Result<Option<Constant>, String> {
    let is_numeric =
        |word: &str| word.trim_start_matches(['-', '.']).starts_with(|first: char| first.is_ascii_digit());
    let is_range = |word: &str| is_numeric(word) && word.contains("..");
    let words: Vec<&str> = line.comment.split_whitespace().skip_while(|word| *word != "tune").collect();
    let (defining, range) = match words[..] {
        [_, range, ..] if is_numeric(range) && line.definition().is_some() => (line, range),
        // Prose, or a definition that is commented out.
        _ if line.comment.contains("#define") => return Ok(None),
        [_, range, ..] if is_range(range) => {
            return Err(format!("a mark belongs on its #define, as in {EXAMPLE}"));
        }
        [_, name, range, ..] if is_range(range) => {
            let mut defining =
                lines.iter().filter(|line| line.definition().is_some_and(|(own, _)| own == name));
            match (defining.next(), defining.next()) {
                (Some(only), None) => (only, range),
                _ => return Err(format!("this file must #define {name} exactly once")),
            }
        }
        _ => return Ok(None),
    };
    constant(defining, range, path).map(Some)
}

fn constant(line: &Line, range: &str, path: &str) -> Result<Constant, String> {
    let (name, text) = line.definition().expect("the caller has seen it");
    let digits = text.trim_matches(['(', ')', ' ']).trim_end_matches(['u', 'U', 'l', 'L', 'f', 'F']);
    let value = number(digits).ok_or(format!("{name} must be a plain decimal number, as in {EXAMPLE}"))?;
    let bounds = range.split_once("..").and_then(|(low, high)| number(low).zip(number(high)));
    let (low, high) = bounds.ok_or(format!("write {name}'s range as in {EXAMPLE}"))?;
    if low >= high {
        return Err(format!("{name}'s range must go from a lower number to a higher one"));
    }
    if !(low..=high).contains(&value) {
        return Err(format!("{name} is {digits}, which is outside its range {range}; change one of them"));
    }

    let is_decimal =
        [digits, &range.replacen("..", " ", 1)].iter().any(|text| text.contains(['.', 'e', 'E']));
    let mut decimals = [value, low, high].iter().map(Decimal::scale).fold(is_decimal.into(), u32::max);
    let units = |number: Decimal, decimals: u32| {
        let scaled = 10i128
            .checked_pow(decimals - number.scale())
            .and_then(|scale| number.mantissa().checked_mul(scale));
        let fitting =
            scaled.filter(|units| units.abs() <= MAX_UNITS.into() && decimals <= Decimal::MAX_SCALE);
        fitting.map(|units| units as i64).ok_or(format!("{name} and its range may have at most 15 digits"))
    };
    while is_decimal && units(high, decimals)? - units(low, decimals)? < LEAST_DECIMAL_VALUES {
        decimals += 1;
    }
    let start = line.offset + line.code.rfind(digits).expect("it was cut from the line");
    Ok(Constant {
        name: name.into(),
        range: units(low, decimals)?..=units(high, decimals)?,
        value: units(value, decimals)?,
        decimals,
        places: vec![Place { path: path.into(), line: line.number, digits: start..start + digits.len() }],
    })
}

/// C would read a whole number that starts with 0 as octal.
fn number(text: &str) -> Option<Decimal> {
    let is_octal = matches!(text.trim_start_matches('-').as_bytes(), [b'0', b'0'..=b'9', ..]);
    let number = Decimal::from_str_exact(text).or_else(|_| Decimal::from_scientific(text));
    number.ok().filter(|_| !is_octal && !text.contains('_'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(source: &[u8]) -> Tree {
        Tree::new([("common/a.h".into(), source.into())].into(), u64::MAX).unwrap()
    }

    #[test]
    fn each_form_of_mark_gets_its_value_and_nothing_else_changes() {
        let source = |a: &str, b: &str, c: &str, d: &str| {
            let text = format!(
                "\u{feff}#define A12 {a} /* tune 4..20 */\r\n # define B\t({b}f)// a rate; tune -1..1.5\r\n\
                 #define C {c}u // tune this later\n// #define OLD 1 /* tune 0..2 */\n#define D {d} /* tune 1e-4..0.05*/\n\
                 // tune C 0..9 caf"
            );
            tree(&[text.as_bytes(), b"\xe9"].concat())
        };
        let before = source("12", "0.50", "3", "5e-3");
        let constants = find(&before).unwrap();
        let ranges: Vec<_> =
            constants.iter().map(|constant| (&*constant.name, constant.range.clone())).collect();
        assert_eq!(ranges, [("A12", 4..=20), ("B", -100..=150), ("D", 1..=500), ("C", 0..=9)]);
        assert_eq!(with_values(&before, &constants, &[4, -100, 120, 0]), source("4", "-1.0", "0", "0.012"));
        assert_eq!(with_values(&before, &constants, &[12, 50, 50, 3]), before);
    }

    #[test]
    fn the_same_definition_twice_is_one_constant() {
        let twice = |value| tree(format!("#define A {value} // tune 1..99\n").repeat(2).as_bytes());
        assert_eq!(with_values(&twice(5), &find(&twice(5)).unwrap(), &[50]), twice(50));
    }

    #[test]
    fn a_bad_mark_is_refused_with_its_line() {
        for (line, reason) in [
            ("#define A 0x10 // tune 1..20", "plain decimal"),
            ("#define A 010 // tune 1..20", "plain decimal"),
            ("#define A (1 << 4) // tune 1..20", "plain decimal"),
            ("#define A 5 // tune 1-20", "write A's range"),
            ("#define A 5 // tune 1 .. 20", "write A's range"),
            ("#define A 5 // tune 9..1", "lower number"),
            ("#define A 50 // tune 1..20", "outside its range"),
            ("#define A 5 // tune 0..99999999999999999999", "15 digits"),
            ("enum { A = 5 }; // tune 1..20", "belongs on its #define"),
            ("// tune B 1..20", "#define B exactly once"),
        ] {
            let error = find(&tree(format!("\n{line}").as_bytes())).unwrap_err();
            assert!(error.starts_with("src/common/a.h:2: ") && error.contains(reason), "{error}");
        }
    }
}
