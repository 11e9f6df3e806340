//! The JSON that grader and worker exchange.
//!
//! A body holds whole files as base64, so it is never in memory: [`Splitter`] streams those strings into
//! files and leaves a small skeleton for serde_json, and [`Body`] streams them back out.

mod alphabet;
mod body;
mod decoder;
mod splitter;

use std::io::Write;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Failure, FailureKind, Fault, HostErrorKind, Usage};

pub use body::{Attachment, Body};
pub use splitter::{Document, MAX_ITEMS, Splitter};

/// The size of a body that carries `file_bytes`, with room for escapes such as `\/` and for the JSON around it.
pub fn body_bytes_for(file_bytes: u64) -> u64 {
    file_bytes + file_bytes / 2 + (1 << 20)
}

/// A folder goes to a worker one item at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlaceInSet {
    First,
    Later,
}

/// What a worker made of one item.
pub struct Output<F> {
    pub archive: F,
    /// Left out for the later items of a set.
    pub decompressor: Option<F>,
    pub usage: Usage,
    /// How long the compressor worked or slept. Given only for the items of a set.
    pub wall_s: Option<f64>,
    /// The first system call that the sandbox denied the compressor. In a reply it may be any text.
    pub first_denied: Option<String>,
}

/// The two files that are scored (a folder's archives are one tar), and what the compressor used.
pub struct Packed<F> {
    pub archive: F,
    pub decompressor: F,
    pub usage: Usage,
}

pub fn request_splitter<W: Write>(new_file: fn() -> std::io::Result<W>) -> Splitter<W> {
    Splitter::new(&["data"], new_file)
}

pub fn reply_splitter<W: Write>(new_file: fn() -> std::io::Result<W>) -> Splitter<W> {
    Splitter::new(&["archive", "decompressor"], new_file)
}

pub fn write_request(name: &str, data: Attachment, place: Option<PlaceInSet>) -> Body {
    let start = format!(r#"{{"items":[{{"name":{},"data":"#, json!(name));
    Body::default().text(start).file(data).text(format!("}}]{}}}", optional("set", place)))
}

/// A further member of an object, if there is a value.
fn optional(key: &str, value: Option<impl Serialize>) -> String {
    value.map(|value| format!(r#","{key}":{}"#, json!(value))).unwrap_or_default()
}

pub fn place_in_set<W>(request: &Document<W>) -> Option<PlaceInSet> {
    PlaceInSet::deserialize(request.skeleton.get("set")?).ok()
}

/// The data of each item, or what is wrong with the request.
pub fn read_request<W>(mut request: Document<W>) -> Result<Vec<W>, String> {
    let Some(Value::Array(items)) = request.skeleton.get_mut("items").map(Value::take) else {
        return Err(r#"the body must be {"items": [...]}"#.into());
    };
    if items.len() > MAX_ITEMS {
        return Err(format!("a request may hold at most {MAX_ITEMS} items"));
    }
    let data_of = |item: &Value| match item.get("name") {
        Some(Value::String(_)) => request.take_file(item, "data"),
        _ => Err(r#"each item must be {"name": TEXT, "data": BASE64}"#.into()),
    };
    items.iter().map(data_of).collect()
}

pub fn write_reply(outputs: Vec<Result<Output<Attachment>, Fault>>) -> Body {
    let mut body = Body::default().text(r#"{"outputs":["#);
    for (index, output) in outputs.into_iter().enumerate() {
        body = body.text(if index == 0 { "" } else { "," });
        body = match output {
            Ok(Output { archive, decompressor, usage, wall_s, first_denied }) => {
                let start = format!(r#"{{"cpu_s":{},"peak_mib":{},"archive":"#, usage.cpu_s, usage.peak_mib);
                body = body.text(start).file(archive);
                if let Some(decompressor) = decompressor {
                    body = body.text(r#","decompressor":"#).file(decompressor);
                }
                body.text(optional("wall_s", wall_s) + &optional("first_denied", first_denied) + "}")
            }
            Err(failure) => {
                body.text(json!({"failure": failure.kind, "detail": failure.detail()}).to_string())
            }
        };
    }
    body.text("]}")
}

/// The reply's one output. The failure is the worker's own report, or what is wrong with the reply.
pub fn read_reply<W>(mut reply: Document<W>, place: Option<PlaceInSet>) -> Result<Output<W>, Failure> {
    #[derive(Deserialize)]
    struct Reported {
        failure: FailureKind,
        detail: String,
    }
    let schema =
        |reason: String| Failure::new(HostErrorKind::Schema, format!("the worker's output: {reason}"));

    let Some(Value::Array(outputs)) = reply.skeleton.get_mut("outputs").map(Value::take) else {
        return Err(Failure::new(HostErrorKind::BadShape, r#"the worker's reply is not {"outputs": [...]}"#));
    };
    let [output] = outputs.as_slice() else {
        let detail = format!("the worker sent {} outputs for 1 item", outputs.len());
        return Err(Failure::new(HostErrorKind::WrongCount, detail));
    };
    if output.is_null() {
        return Err(Failure::new(HostErrorKind::Null, "the worker's output is null"));
    }
    if !output.is_object() {
        return Err(schema("it is not an object".into()));
    }
    if output.get("failure").is_some_and(|kind| !kind.is_null()) {
        let Reported { failure, detail } =
            Reported::deserialize(output).map_err(|error| schema(error.to_string()))?;
        if !matches!(failure, FailureKind::Fault(kind) if kind.is_workers()) {
            return Err(schema(format!("{failure} is not a kind that a worker may report")));
        }
        return Err(Failure::new(failure, detail));
    }
    let usage = Usage::deserialize(output).map_err(|error| schema(error.to_string()))?;
    if usage.cpu_s < 0.0 || usage.peak_mib < 0.0 {
        return Err(schema("`cpu_s` and `peak_mib` cannot be negative".into()));
    }
    let archive = reply.take_file(output, "archive").map_err(schema)?;
    let decompressor = match place {
        Some(PlaceInSet::Later) => None,
        _ => Some(reply.take_file(output, "decompressor").map_err(schema)?),
    };
    let wall_s = output.get("wall_s").and_then(Value::as_f64);
    let first_denied = output.get("first_denied").and_then(Value::as_str).map(str::to_owned);
    Ok(Output { archive, decompressor, usage, wall_s, first_denied })
}
