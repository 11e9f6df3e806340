//! Changes within one line, which comes without its ending.

use std::ops::Range;

/// Both are taken modulo the number of options.
#[derive(Clone, Copy)]
pub struct Choice {
    /// Which number, word or field.
    pub place: usize,
    /// Which new value.
    pub value: usize,
}

/// `None` if the line has nothing to change in this way.
pub type Edit = fn(&[u8], Choice) -> Option<Vec<u8>>;

/// Just past each width of integer, and past a double's precision and range.
const EXTREMES: &[&str] = &[
    "4294967296",
    "-1",
    "18446744073709551616",
    "2147483648",
    "9223372036854775808",
    "65536",
    "0",
    "-9223372036854775808",
    "9007199254740993",
    "256",
    "1e999",
    "0.000000000000000000001",
    "9999999999999999999999999999999999999999",
];
/// What goes before and after a number.
const FORMATS: &[(&str, &str)] =
    &[("00", ""), ("", ".0"), ("+", ""), ("", ".50"), ("", "e0"), ("-0", ""), ("", "."), ("\"", "\"")];
const ODD_TEXTS: &[&[u8]] = &[
    "é".as_bytes(),
    b"\\\"",
    b"\"\"",
    b"\0",
    b"\xff",
    b"\\u00e9",
    b"\",\n\"",
    b"\t",
    "😀".as_bytes(),
    b"\x1b[0m",
    b"\x01",
    b"\\/",
];

/// By one in a number's last place, so that a date stays a date and no zero comes to lead or trail.
pub fn change_digit(line: &[u8], choice: Choice) -> Option<Vec<u8>> {
    let number = pick(&runs(line, u8::is_ascii_digit), choice.place)?;
    let mut changed = line.to_vec();
    let last = &mut changed[number.end - 1];
    *last = if *last > b'1' || &line[number] == b"31" { *last - 1 } else { *last + 1 };
    Some(changed)
}

pub fn change_letter(line: &[u8], choice: Choice) -> Option<Vec<u8>> {
    let word = pick(&runs(line, u8::is_ascii_alphabetic), choice.place)?;
    let mut changed = line.to_vec();
    let last = &mut changed[word.end - 1];
    *last = match *last {
        // Another case, or else the letter before, which keeps hexadecimal what it is.
        letter if choice.value % 4 == 3 => letter ^ 0x20,
        letter @ (b'a' | b'A') => letter + 1,
        letter => letter - 1,
    };
    Some(changed)
}

pub fn extreme_number(line: &[u8], choice: Choice) -> Option<Vec<u8>> {
    let number = pick(&runs(line, u8::is_ascii_digit), choice.place)?;
    Some(replace(line, number, pick(EXTREMES, choice.value)?.as_bytes()))
}

pub fn reformat_number(line: &[u8], choice: Choice) -> Option<Vec<u8>> {
    let number = pick(&runs(line, u8::is_ascii_digit), choice.place)?;
    let (before, after) = pick(FORMATS, choice.value)?;
    let written = [before.as_bytes(), &line[number.clone()], after.as_bytes()].concat();
    Some(replace(line, number, &written))
}

pub fn odd_text(line: &[u8], choice: Choice) -> Option<Vec<u8>> {
    let end = pick(&runs(line, u8::is_ascii_alphanumeric), choice.place)?.end;
    Some(replace(line, end..end, pick(ODD_TEXTS, choice.value)?))
}

/// Past what a byte can count, and once past a usual buffer for a line.
pub fn lengthen_word(line: &[u8], choice: Choice) -> Option<Vec<u8>> {
    let end = pick(&runs(line, u8::is_ascii_alphanumeric), choice.place)?.end;
    let bytes = if choice.value == 0 { 8_200 } else { 260 };
    Some(replace(line, end..end, &vec![line[end - 1]; bytes]))
}

pub fn add_space(line: &[u8], choice: Choice) -> Option<Vec<u8>> {
    let field = pick(&fields(line), choice.place)?;
    let at = pick(&[field.start, line.len(), field.end], choice.value)?;
    Some(replace(line, at..at, b" "))
}

pub fn add_return(line: &[u8], _: Choice) -> Option<Vec<u8>> {
    Some([line, b"\r"].concat())
}

pub fn cut(line: &[u8], choice: Choice) -> Option<Vec<u8>> {
    let field = pick(&fields(line), choice.place)?;
    Some(line[..field.start.midpoint(field.end)].to_vec())
}

pub fn drop_field(line: &[u8], choice: Choice) -> Option<Vec<u8>> {
    let fields = fields(line);
    let index = choice.place % fields.len();
    let with_delimiter = match fields.get(index + 1) {
        Some(next) => fields[index].start..next.start,
        None => fields[index.checked_sub(1)?].end..fields[index].end,
    };
    Some(replace(line, with_delimiter, b""))
}

pub fn empty_field(line: &[u8], choice: Choice) -> Option<Vec<u8>> {
    let field = pick(&fields(line), choice.place)?;
    Some(match memchr::memmem::find(&line[field.clone()], b"\":") {
        Some(key_end) => replace(
            line,
            field.start + key_end + 2..field.end,
            pick(&["\"\"", "null"], choice.value)?.as_bytes(),
        ),
        None => replace(line, field, pick(&["", "NA", "null", "-", "NaN"], choice.value)?.as_bytes()),
    })
}

pub fn repeat_field(line: &[u8], choice: Choice) -> Option<Vec<u8>> {
    let fields = fields(line);
    let delimiter = &line[fields[0].end..fields.get(1)?.start];
    let field = pick(&fields, choice.place)?;
    Some(replace(line, field.end..field.end, &[delimiter, &line[field]].concat()))
}

pub fn swap_fields(line: &[u8], choice: Choice) -> Option<Vec<u8>> {
    let fields = fields(line);
    let pair = pick(&Vec::from_iter(fields.windows(2)), choice.place)?;
    let delimiter = &line[pair[0].end..pair[1].start];
    let swapped = [&line[pair[1].clone()], delimiter, &line[pair[0].clone()]].concat();
    Some(replace(line, pair[0].start..pair[1].end, &swapped))
}

fn pick<T: Clone>(options: &[T], choice: usize) -> Option<T> {
    options.get(choice.checked_rem(options.len())?).cloned()
}

fn replace(line: &[u8], old: Range<usize>, new: &[u8]) -> Vec<u8> {
    [&line[..old.start], new, &line[old.end..]].concat()
}

/// The longest runs of the bytes that `belongs` takes.
fn runs(line: &[u8], belongs: fn(&u8) -> bool) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut start = 0;
    for run in line.chunk_by(|one, next| belongs(one) == belongs(next)) {
        if belongs(&run[0]) {
            runs.push(start..start + run.len());
        }
        start += run.len();
    }
    runs
}

/// A JSON object's members, a table's cells, or else a log's words. There is at least one.
fn fields(line: &[u8]) -> Vec<Range<usize>> {
    let is_object = line.starts_with(b"{") && line.ends_with(b"}");
    let inside = if is_object { 1..line.len() - 1 } else { 0..line.len() };
    let mut splits = b"\t,;| ".iter().map(|delimiter| split(line, inside.clone(), *delimiter));
    splits.find(|fields| fields.len() > 1).unwrap_or_else(|| Vec::from([inside.clone()]))
}

/// At each `delimiter` that is outside quotes and brackets.
fn split(line: &[u8], inside: Range<usize>, delimiter: u8) -> Vec<Range<usize>> {
    let mut fields = Vec::new();
    let mut start = inside.start;
    let mut depth = 0_usize;
    let mut quoted = false;
    let mut escaped = false;
    for index in inside.clone() {
        match line[index] {
            _ if escaped => escaped = false,
            b'\\' => escaped = quoted,
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            byte if byte == delimiter && depth == 0 => {
                fields.push(start..index);
                start = index + 1;
            }
            _ => {}
        }
    }
    fields.push(start..inside.end);
    fields
}
