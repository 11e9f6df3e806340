//! Any bytes as text for JSON, and back without loss. A byte that is not UTF-8 is written as in `caf⟦E9⟧`.
//!
//! The usual `\xE9` would not do, because C sources are full of it.

const OPEN: &str = "⟦";
const CLOSE: &str = "⟧";
const ESCAPE_BYTES: usize = OPEN.len() + 2 + CLOSE.len();

pub fn encode(bytes: &[u8]) -> String {
    let escape = |byte: &u8| format!("{OPEN}{byte:02X}{CLOSE}");
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        let mut rest = chunk.valid();
        // Text that looks like an escape is escaped in turn.
        while let Some((start, _)) = first_escape(rest) {
            text.push_str(&rest[..start]);
            text.extend(OPEN.as_bytes().iter().map(escape));
            rest = &rest[start + OPEN.len()..];
        }
        text.push_str(rest);
        text.extend(chunk.invalid().iter().map(escape));
    }
    text
}

pub fn decode(mut text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    while let Some((start, byte)) = first_escape(text) {
        bytes.extend(text[..start].bytes());
        bytes.push(byte);
        text = &text[start + ESCAPE_BYTES..];
    }
    bytes.extend(text.bytes());
    bytes
}

pub fn has_escapes(text: &str) -> bool {
    first_escape(text).is_some()
}

/// Where it starts, and the byte that it stands for.
fn first_escape(text: &str) -> Option<(usize, u8)> {
    text.match_indices(OPEN).find_map(|(start, _)| {
        let digits = text.get(start + OPEN.len()..start + ESCAPE_BYTES)?.strip_suffix(CLOSE)?;
        let byte = u8::from_str_radix(digits, 16).ok()?;
        (!byte.is_ascii()).then_some((start, byte))
    })
}
