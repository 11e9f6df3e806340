//! Inputs made to order. The same request always gives the same bytes.

/// SplitMix64. Written out, because a library's stream may change with its version, and with it every report.
pub struct Random(pub u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }
}

pub fn random(bytes: usize) -> Vec<u8> {
    let mut random = Random(1);
    std::iter::repeat_with(|| random.next().to_le_bytes()).flatten().take(bytes).collect()
}

pub fn periodic(period: &[u8], bytes: usize) -> Vec<u8> {
    period.iter().copied().cycle().take(bytes).collect()
}

/// Over the fewest symbols that fill `bytes`. No string of four occurs twice, while shorter ones all repeat.
pub fn de_bruijn(bytes: usize) -> Vec<u8> {
    const ORDER: usize = 4;
    let last =
        b'0' + (1..).find(|last: &u8| (usize::from(*last) + 1).pow(ORDER as u32) >= bytes).unwrap_or(1);
    // The Lyndon words whose lengths divide the order, in order.
    let mut sequence = Vec::new();
    let mut word = vec![b'0'];
    while !word.is_empty() {
        if ORDER.is_multiple_of(word.len()) {
            sequence.extend(&word);
        }
        word = periodic(&word, ORDER);
        while word.pop_if(|symbol| *symbol == last).is_some() {}
        if let Some(symbol) = word.last_mut() {
            *symbol += 1;
        }
    }
    sequence.truncate(bytes);
    sequence
}

pub fn fibonacci(bytes: usize) -> Vec<u8> {
    let mut word = b"ab".to_vec();
    let mut previous = 1;
    while word.len() < bytes {
        let length = word.len();
        word.extend_from_within(..previous);
        previous = length;
    }
    word.truncate(bytes);
    word
}

pub fn thue_morse(bytes: usize) -> Vec<u8> {
    (0..bytes).map(|index| b'a' + (index.count_ones() % 2) as u8).collect()
}

/// Rising 32-bit offsets, little-endian.
pub fn integers(bytes: usize) -> Vec<u8> {
    let mut random = Random(2);
    let mut value = 0;
    let next = || {
        value += random.below(40) as u32;
        value.to_le_bytes()
    };
    std::iter::repeat_with(next).flatten().take(bytes).collect()
}

pub fn utf16(text: &[u8], bytes: usize) -> Vec<u8> {
    let text = format!("\u{feff}{}", String::from_utf8_lossy(text));
    text.encode_utf16().flat_map(u16::to_le_bytes).take(bytes).collect()
}

/// Text like `source`, as long as asked: its words in runs, each joined where the same byte comes before.
///
/// The runs are drawn alike from start to end, so a longer text is no harder a byte than a shorter one, and
/// they come in ever new orders, so it is no mere repeat however short the source.
pub fn lookalike(source: &[u8], bytes: usize) -> Vec<u8> {
    const SEARCH_BYTES: usize = 256;
    const MAX_WORD_BYTES: usize = 24;
    let source = if source.is_empty() { b" " } else { source };
    let mut random = Random(3);
    let mut text = Vec::with_capacity(bytes + 1024);
    while text.len() < bytes {
        let mut rest = &source[random.below(source.len())..];
        let near = &rest[..SEARCH_BYTES.min(rest.len() - 1)];
        if let Some(joint) = text.last().and_then(|last| memchr::memchr(*last, near)) {
            rest = &rest[joint + 1..];
        }
        // A few long runs keep whole lines and records.
        let longest = if random.below(64) == 0 { 512 } else { 16 };
        let mut end = random.below(longest).min(rest.len() - 1);
        let limit = (end + MAX_WORD_BYTES).min(rest.len() - 1);
        while end < limit && rest[end].is_ascii_alphanumeric() {
            end += 1;
        }
        text.extend_from_slice(&rest[..=end]);
    }
    text.truncate(bytes);
    text
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn distinct(text: &[u8], length: usize) -> usize {
        text.windows(length).collect::<HashSet<_>>().len()
    }

    #[test]
    fn the_named_strings_are_what_they_say() {
        assert_eq!(fibonacci(13), b"abaababaabaab");
        assert_eq!(thue_morse(16), b"abbabaabbaababba");
        assert_eq!(utf16("aé".as_bytes(), 99), [0xff, 0xfe, b'a', 0, 0xe9, 0]);
        let sequence = de_bruijn(10_000);
        assert_eq!((distinct(&sequence, 3), distinct(&sequence, 4)), (1000, 10_000 - 3));
    }

    #[test]
    fn a_lookalike_keeps_the_words_and_does_not_repeat_a_short_source() {
        let source: String = (0..2000).map(|word| format!("w{} ", word * 7919 % 2003)).collect();
        let text = lookalike(source.as_bytes(), 200_000);
        assert!(distinct(&text, 64) > 150_000, "repeats would give only {}", source.len());
        let known: HashSet<&str> = source.split(' ').collect();
        let words: Vec<&str> = str::from_utf8(&text).unwrap().split(' ').collect();
        assert!(words.iter().filter(|word| known.contains(*word)).count() * 100 > words.len() * 99);
    }

    #[test]
    fn a_lookalike_of_any_source_has_the_length_asked() {
        for length in 0..40 {
            assert_eq!(lookalike(&random(length), 5000).len(), 5000);
        }
    }
}
