//! Text for people: counts with commas, and other people's words made safe to print.

use thousands::Separable;

pub fn commas(count: impl Separable) -> String {
    count.separate_with_commas()
}

pub fn signed(count: i64) -> String {
    format!("{}{}", if count > 0 { "+" } else { "" }, commas(count))
}

/// With three digits that count.
pub fn ratio(value: f64) -> String {
    let decimals = (2.0 - value.max(1e-6).log10().floor()).max(0.0) as usize;
    format!("{value:.decimals$}")
}

/// Spells out whatever a terminal would obey instead of show. Line breaks and tabs stay.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders_text || (character.is_control() && !matches!(character, '\n' | '\t')) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// A file's name, which can be any bytes, as one line of text. Different names stay different.
pub fn label(name: &[u8]) -> String {
    let mut shown = String::new();
    for chunk in name.utf8_chunks() {
        let one_line = chunk.valid().replace('\\', r"\\").replace('\n', r"\n").replace('\t', r"\t");
        shown += &printable(&one_line);
        shown += &chunk.invalid().escape_ascii().to_string();
    }
    shown
}

/// Cuts `text` to `max_bytes`, and marks the cut.
pub fn shorten(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(max_bytes)])
}
