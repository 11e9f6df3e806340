//! Sizes and spans of time, as people type them.

use std::time::Duration;

use jiff::SignedDuration;

/// A count of bytes such as `1500000`, `100k` or `2MiB`.
pub fn byte_count(text: &str) -> Result<u64, String> {
    let bytes = parse_size::parse_size(text)
        .map_err(|error| format!("{error}; write a count such as 250000, 100k or 10M"))?;
    if bytes == 0 { Err("must be at least 1".into()) } else { Ok(bytes) }
}

/// Seconds, or a span such as `90m` or `8h`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let as_seconds = text.parse().ok().and_then(|seconds| SignedDuration::try_from_secs_f64(seconds).ok());
    let span = as_seconds.or_else(|| text.parse().ok()).filter(|span| span.as_hours() < 1_000_000);
    span.and_then(|span| span.try_into().ok()).ok_or("write seconds, or a span such as 90m or 8h".into())
}

/// A score such as `1500000`, `1,500,000` or `1.5M`.
pub fn score(text: &str) -> Result<u64, String> {
    parse_size::parse_size(text.replace(',', ""))
        .map_err(|error| format!("{error}; write a score such as 250000"))
}

/// US dollars, such as `20` or `2.50`.
pub fn dollars(text: &str) -> Result<f64, String> {
    let amount =
        text.trim_start_matches('$').parse().ok().filter(|amount: &f64| amount.is_finite() && *amount > 0.0);
    amount.ok_or("write US dollars, such as 20 or 2.50".into())
}
