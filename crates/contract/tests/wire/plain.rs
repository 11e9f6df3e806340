//! The wire read twice, by arh and plainly with serde_json and base64, for the tests and the fuzzer to compare.

use arh_contract::HostErrorKind::{BadShape, NotJson, Null, Schema, WrongCount};
use arh_contract::wire::{self, Document, MAX_ITEMS, Splitter};
use arh_contract::{FailureKind, FaultKind};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

/// Each item's data, or `None` for a bad request.
pub type Request = Option<Vec<Vec<u8>>>;
/// The archive and the decompressor.
pub type Reply = Result<[Vec<u8>; 2], FailureKind>;

/// Gives `body` to the splitter in pieces of these sizes, over and over.
fn split(
    mut splitter: Splitter<Vec<u8>>,
    mut body: &[u8],
    sizes: &[usize],
) -> Result<Document<Vec<u8>>, FailureKind> {
    for size in sizes.iter().cycle() {
        let Some(piece) = body.split_off(..body.len().min(*size)).filter(|piece| !piece.is_empty()) else {
            break;
        };
        splitter.push(piece).map_err(|failure| failure.kind)?;
    }
    Ok(splitter.finish().map_err(|error| error.kind)?)
}

pub fn streamed_request(body: &[u8], sizes: &[usize]) -> Request {
    wire::read_request(split(wire::request_splitter(|| Ok(Vec::new())), body, sizes).ok()?).ok()
}

pub fn streamed_reply(body: &[u8], sizes: &[usize]) -> Reply {
    let output = wire::read_reply(split(wire::reply_splitter(|| Ok(Vec::new())), body, sizes)?, None);
    output.map(|output| [output.archive, output.decompressor.unwrap()]).map_err(|failure| failure.kind())
}

pub fn json(body: &[u8]) -> Option<Value> {
    serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)).ok()
}

fn file(value: &Value) -> Option<Vec<u8>> {
    STANDARD.decode(value.as_str()?).ok()
}

pub fn request(body: &[u8]) -> Request {
    let request = json(body)?;
    let items = request["items"].as_array().filter(|items| items.len() <= MAX_ITEMS)?;
    items.iter().map(|item| item["name"].as_str().and(file(&item["data"]))).collect()
}

pub fn reply(body: &[u8]) -> Reply {
    let reply = json(body).ok_or(NotJson)?;
    let [output] = &reply["outputs"].as_array().ok_or(BadShape)?[..] else { return Err(WrongCount.into()) };
    if output.is_null() {
        return Err(Null.into());
    }
    if !output["failure"].is_null() {
        let kind = serde_json::from_value::<FaultKind>(output["failure"].clone()).ok();
        return Err(kind
            .filter(|kind| kind.is_workers() && output["detail"].is_string())
            .map_or(Schema.into(), FailureKind::Fault));
    }
    if !["cpu_s", "peak_mib"].iter().all(|key| output[key].as_f64().is_some_and(|figure| figure >= 0.0)) {
        return Err(Schema.into());
    }
    Ok([file(&output["archive"]).ok_or(Schema)?, file(&output["decompressor"]).ok_or(Schema)?])
}
