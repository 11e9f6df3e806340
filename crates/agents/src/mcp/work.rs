//! The tools that run a codec or wait for one. Each blocks, and answers as its verb does with `--json`.

use std::time::Duration;

use arh_api::{Error, LogQuery, Result, Status};
use arh_client::{Change, Folder, Session, TrialRequest, text};
use arh_contract::Watch;
use arh_engine::Data;
use arh_engine::trial::Look;
use serde_json::json;

use super::answer::{Answer, MAX_BYTES};
use super::arguments::{self, Submit, Try, Wait};

/// Under the minute after which many clients give up on a call.
const DEFAULT_TIMEOUT_S: u32 = 45;

pub fn status(session: &Session) -> Result<Answer> {
    let client = &session.client;
    let for_the_rest = "`show` and `history` give the entries whole.";
    // The first status has the baseline measured, which can outlast a call.
    let accepted = LogQuery { status: Some(Status::Accepted), limit: Some(1), ..LogQuery::default() };
    if client.log(&accepted)?.is_empty() {
        let baseline = client.wait(client.sources(None)?.id, timeout(None))?;
        if baseline.summary.pending {
            return Ok(Answer::json(json!({"incumbent": baseline, "to_beat": null}), for_the_rest));
        }
    }
    Ok(Answer::json(json!(client.status()?), for_the_rest))
}

pub fn trial(session: &Session, arguments: Try, watch: &dyn Watch) -> Result<Answer> {
    let request = TrialRequest {
        change: change(session, arguments.change)?,
        beside: arguments.beside,
        data: Data::Pinned,
        prefixes: arguments.bytes.into_iter().flatten().map(u64::from).collect(),
        defines: arguments.defines.unwrap_or_default(),
        each: arguments.each.unwrap_or(false),
        compress_only: arguments.compress_only.unwrap_or(false),
        check: arguments.check.unwrap_or(false),
    };
    Answer::with_remarks(|remarks| {
        let mut report = request.run(&session.challenge, Some(&*session.client), watch, remarks)?;
        // A list is cut from its end.
        if json!(report).to_string().len() > MAX_BYTES {
            report.looks.sort_by_key(|look| (look.failure.is_some(), score(look)));
        }
        let for_the_rest =
            "The best settings come first. To see the rest, try fewer settings or prefixes at a time.";
        Ok(Answer::json(json!(report), for_the_rest))
    })
}

fn score(look: &Look) -> Option<u64> {
    Some(look.prefixes.last()?.score)
}

pub fn submit(session: &Session, arguments: Submit) -> Result<Answer> {
    let change = change(session, arguments.change)?;
    Answer::with_remarks(|remarks| {
        let submitted = session.submit(&change, &arguments.note, remarks)?;
        Ok(Answer::entry(&session.verdict(&submitted, timeout(arguments.timeout_s))?))
    })
}

pub fn wait(session: &Session, arguments: Wait) -> Result<Answer> {
    Ok(Answer::entry(&session.client.wait_with_follow_ups(arguments.id, timeout(arguments.timeout_s))?))
}

fn timeout(seconds: Option<u32>) -> Option<Duration> {
    Some(Duration::from_secs(seconds.unwrap_or(DEFAULT_TIMEOUT_S).into()))
}

pub fn change(session: &Session, arguments: arguments::Change) -> Result<Change> {
    let challenge = &session.challenge;
    let arguments::Change { diff, src, base } = arguments;
    match (diff, src) {
        (Some(_), Some(_)) => Err(Error::Usage("give `diff` or `src`, not both".into())),
        (Some(diff), None) => Ok(Change::of_diff(challenge, text::decode(&diff), base)),
        (None, Some(path)) => Change::of_folder(challenge, Folder::new(challenge.root.join(path)), base),
        (None, None) => Change::of_folder(challenge, Folder::default_for(challenge), base),
    }
}
