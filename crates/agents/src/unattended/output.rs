//! Reads what an agent prints, for its cost and its last words. Any command may print these formats.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A longer line is a tool's output, and no report.
const MAX_LINE_BYTES: usize = 1 << 20;
const LAST_WORDS_BYTES: usize = 750;

/// What a turn cost, as far as the agent said.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub cost_usd: Option<f64>,
    pub tokens: Option<u64>,
}

impl Spent {
    pub fn add(&mut self, more: Self) {
        self.cost_usd = self.cost_usd.into_iter().chain(more.cost_usd).reduce(|one, other| one + other);
        self.tokens = self.tokens.into_iter().chain(more.tokens).reduce(u64::saturating_add);
    }
}

#[derive(Default)]
pub struct Output {
    pub spent: Spent,
    line: Vec<u8>,
    last_message: Option<String>,
    /// The end of the lines that were not JSON.
    plain_text: String,
}

impl Output {
    pub fn read(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if self.line.len() < MAX_LINE_BYTES {
                self.line.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    pub fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&line);
        match line.starts_with('{').then(|| serde_json::from_str(&line).ok()).flatten() {
            Some(event) => self.read_event(&event),
            None => self.read_text(&line),
        }
    }

    pub fn last_words(&self) -> &str {
        self.last_message.as_deref().unwrap_or_else(|| end_of(&self.plain_text))
    }

    fn read_event(&mut self, event: &Value) {
        let (cost, tokens, message) = match event["type"].as_str() {
            // Codex
            Some("turn.completed") => (&Value::Null, sum(&event["usage"], CODEX_TOKENS), &Value::Null),
            Some("item.completed") if event["item"]["type"] == "agent_message" => {
                (&Value::Null, None, &event["item"]["text"])
            }
            // opencode
            Some("step_finish") => {
                (&event["part"]["cost"], sum(&event["part"]["tokens"], OPENCODE_TOKENS), &Value::Null)
            }
            Some("text") => (&Value::Null, None, &event["part"]["text"]),
            // Claude Code, Gemini, or a script
            _ => {
                let tokens = sum(&event["usage"], CLAUDE_TOKENS).or(event["stats"]["total_tokens"].as_u64());
                (&event["total_cost_usd"], tokens, &event["result"])
            }
        };
        self.count(cost.as_f64(), tokens);
        if let Some(message) = message.as_str() {
            self.last_message = Some(message.into());
        }
    }

    fn read_text(&mut self, line: &str) {
        // aider: "Tokens: 4.2k sent, 310 received. Cost: $0.02 message, $0.05 session."
        if line.starts_with(['T', 'C']) {
            let cost = line.split_once("Cost: $").and_then(|(_, rest)| rest.split_once(" message"));
            self.count(cost.and_then(|(cost, _)| cost.parse().ok()), None);
        }
        self.plain_text += line;
        if self.plain_text.len() > 8 * LAST_WORDS_BYTES {
            self.plain_text = end_of(&self.plain_text).into();
        }
    }

    fn count(&mut self, cost_usd: Option<f64>, tokens: Option<u64>) {
        self.spent.add(Spent { cost_usd: cost_usd.filter(|cost| cost.is_finite() && *cost >= 0.0), tokens });
    }
}

const CODEX_TOKENS: &[&str] = &["input_tokens", "output_tokens"];
const OPENCODE_TOKENS: &[&str] = &["input", "output", "reasoning"];
const CLAUDE_TOKENS: &[&str] =
    &["input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];

fn sum(counts: &Value, keys: &[&str]) -> Option<u64> {
    keys.iter().filter_map(|key| counts[key].as_u64()).reduce(u64::saturating_add)
}

fn end_of(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(LAST_WORDS_BYTES))..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_gives_the_same_however_it_is_cut() {
        let cases = [
            (
                r#"{"type":"item.completed","item":{"type":"agent_message","text":"Done"}}
{"type":"turn.completed","usage":{"input_tokens":10,"cached_input_tokens":4,"output_tokens":2}}"#,
                (None, Some(12), "Done"),
            ),
            (
                r#"{"type":"assistant","message":{"usage":{"input_tokens":7}}}
{"type":"result","result":"Done","total_cost_usd":0.25,"usage":{"input_tokens":7,"output_tokens":1}}"#,
                (Some(0.25), Some(8), "Done"),
            ),
            (r#"{"type":"result","stats":{"total_tokens":9}}"#, (None, Some(9), "")),
            (
                r#"{"type":"step_finish","part":{"cost":0.5,"tokens":{"input":3,"output":1}}}
{"type":"text","part":{"text":"Done"}}
{"type":"step_finish","part":{"cost":0.25,"tokens":{"input":5,"output":1}}}"#,
                (Some(0.75), Some(10), "Done"),
            ),
            ("Cost: $0.50 message, $0.50 session.", (Some(0.5), None, "Cost: $0.50 message, $0.50 session.")),
            ("{\"total_cost_usd\":-5}\ncafé", (None, None, "café")),
        ];
        for (text, wanted) in cases {
            for size in 1..=text.len() {
                let mut output = Output::default();
                text.as_bytes().chunks(size).for_each(|chunk| output.read(chunk));
                output.end_line();
                assert_eq!((output.spent.cost_usd, output.spent.tokens, output.last_words()), wanted);
            }
        }
    }
}
