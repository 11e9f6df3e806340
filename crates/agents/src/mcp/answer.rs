//! Answers that fit what clients take. One that leaves something out says how to get the rest.

use std::cell::RefCell;

use arh_api::{EntryView, Error, Result};
use arh_client::text::has_escapes;
use arh_contract::text::shorten;
use rmcp::model::{ContentBlock, IntoContents};
use serde_json::{Value, json};

/// Clients cut an answer at about 25,000 tokens. In a table of numbers, a token may be a single byte.
pub const MAX_BYTES: usize = 23_000;
const SHORTEST_TEXT_BYTES: usize = 200;

/// The answer proper, and then each remark on it as a block of its own, so that JSON stays JSON.
pub struct Answer {
    text: String,
    remarks: Vec<String>,
}

impl Answer {
    /// The caller has seen to it that `text` fits.
    pub fn new(text: String) -> Self {
        Self { text, remarks: Vec::new() }
    }

    pub fn error(error: impl ToString) -> Self {
        Self::new(shorten(&error.to_string(), MAX_BYTES))
    }

    /// `for_the_rest` is said if anything had to be cut.
    pub fn json(mut document: Value, for_the_rest: &str) -> Self {
        let was_cut = fit(&mut document, MAX_BYTES);
        let mut answer = Self::new(document.to_string());
        if was_cut {
            answer.remark(format!("Long texts or lists were cut to fit. {for_the_rest}"));
        }
        answer
    }

    pub fn entry(entry: &EntryView) -> Self {
        Self::json(json!(entry), "Call `show` with the `field` that you want, to get it whole.")
    }

    /// One page of `text`. `arguments` are those that name the same text again.
    pub fn paged(text: &str, offset: Option<usize>, arguments: Value) -> Result<Self> {
        let page = Page::new(text, offset, MAX_BYTES)?;
        let mut answer = Self::new(page.text.into());
        answer.remark_on(&page, arguments);
        Ok(answer)
    }

    pub fn remark(&mut self, remark: String) {
        self.remarks.push(remark);
    }

    pub fn remark_on(&mut self, page: &Page, mut arguments: Value) {
        if has_escapes(page.text) {
            self.remark(
                "Two hex digits in ⟦ ⟧ stand for one byte that is not UTF-8. Write it the same way in a diff.".into(),
            );
        }
        if let Some(next) = page.next {
            arguments["offset"] = next.into();
            self.remark(format!("There is more. For the next part, call again with {arguments}"));
        }
    }

    /// Gives `work` somewhere to make remarks, and adds those to its answer or its error.
    pub fn with_remarks(work: impl FnOnce(&dyn Fn(&str)) -> Result<Self>) -> Result<Self> {
        let remarks = RefCell::new(Vec::new());
        let done = work(&|remark| remarks.borrow_mut().push(remark.to_owned()));
        let mut remarks = remarks.into_inner();
        match done {
            Ok(mut answer) => {
                answer.remarks.append(&mut remarks);
                Ok(answer)
            }
            Err(error) if remarks.is_empty() => Err(error),
            Err(error) => Err(Error::Usage(format!("{}\n{error}", remarks.join("\n")))),
        }
    }
}

impl IntoContents for Answer {
    fn into_contents(self) -> Vec<ContentBlock> {
        [self.text].into_iter().chain(self.remarks).map(ContentBlock::text).collect()
    }
}

/// A part of a text. Joined in order, the pages give the text exactly.
pub struct Page<'a> {
    pub text: &'a str,
    next: Option<usize>,
}

impl<'a> Page<'a> {
    /// It fits `max_bytes` even inside JSON, and ends with a line unless one line fills it.
    pub fn new(whole: &'a str, offset: Option<usize>, max_bytes: usize) -> Result<Self> {
        let offset = offset.unwrap_or(0);
        let Some(rest) = whole.get(offset..) else {
            return Err(Error::Usage(format!(
                "no part starts at offset {offset}; use one that an answer gave"
            )));
        };
        let mut bytes = 0;
        let first_left_out = rest.char_indices().find(|(_, character)| {
            bytes += bytes_in_json(*character);
            bytes > max_bytes
        });
        let Some((limit, _)) = first_left_out else { return Ok(Self { text: rest, next: None }) };
        let end = rest[..limit].rfind('\n').map_or(limit, |newline| newline + 1);
        Ok(Self { text: &rest[..end], next: Some(offset + end) })
    }
}

fn bytes_in_json(character: char) -> usize {
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' => 2,
        ..' ' => 6,
        _ => character.len_utf8(),
    }
}

/// Cuts the longest texts, and if that is not enough the longest lists, until `document` fits. Says if it cut any.
pub fn fit(document: &mut Value, max_bytes: usize) -> bool {
    let mut text_bytes = max_bytes;
    let mut items = max_bytes;
    let mut was_cut = false;
    while document.to_string().len() > max_bytes && items > 0 {
        if text_bytes > SHORTEST_TEXT_BYTES {
            text_bytes = text_bytes * 3 / 4;
        } else {
            items = items * 3 / 4;
        }
        cut(document, text_bytes, items);
        was_cut = true;
    }
    was_cut
}

fn cut(value: &mut Value, text_bytes: usize, items: usize) {
    match value {
        Value::String(text) => *text = shorten(text, text_bytes),
        Value::Array(list) => {
            list.truncate(items);
            list.iter_mut().for_each(|item| cut(item, text_bytes, items));
        }
        Value::Object(fields) => fields.values_mut().for_each(|field| cut(field, text_bytes, items)),
        _ => {}
    }
}
