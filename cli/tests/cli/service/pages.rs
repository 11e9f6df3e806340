//! What the pages say.

use arh_contract::config::ENWIK8_SHA256;
use arh_testkit::{Fixture, eventually};

use super::{GAIN, HELD, NO_JOBS, Service, VISITOR, new_token, serve};
use crate::fleet::cluster::Cluster;

/// Fit for a note, an author's name and a file's name.
pub const MARKUP: &str = "<img src=x onerror=alert(1)>'&";

/// The words of the section with this id, without its tags.
pub fn section(page: &str, id: &str) -> String {
    let inside = page.split(&format!("id=\"{id}\"")).nth(1).unwrap_or_else(|| panic!("no #{id} in {page}"));
    let pieces = inside
        .split("</section>")
        .next()
        .unwrap()
        .split('<')
        .filter_map(|piece| Some(piece.split_once('>')?.1));
    pieces.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_says(page: &str, id: &str, words: &str) {
    let text = section(page, id);
    assert!(text.contains(words), "#{id} says {text:?}, not {words:?}");
}

/// The charts may be a moment behind, and the page says how far it goes.
pub fn current_front(service: &Service) -> String {
    let mark = format!("data-seq=\"{}\"", service.seq());
    eventually("the page is current", || {
        Some(service.get(VISITOR, "/").is(200).text).filter(|page| page.contains(&mark))
    })
}

#[test]
fn the_pages_show_the_standing_an_entry_and_what_is_held() {
    let service = Service::start(Fixture::dial("[audit]\ngate = true\nmax_harm_percent = 1000"), NO_JOBS);
    assert_says(&current_front(&service), "progress", "Nothing is measured yet");
    service.settle(service.enqueue(&service.author, GAIN, "first"));
    service.settle(service.enqueue(&service.rival, GAIN - 2000, "second"));
    service.settle(service.enqueue(&service.author, HELD, "third"));
    service.enqueue(&service.rival, HELD - 1, "fourth");

    let front = current_front(&service);
    assert_says(&front, "standing", "Incumbent 97,000 entry 2 by rival To beat 96,490");
    assert_says(&front, "standing", "Gained 3,000 3.00% of 100,000");
    assert_says(&front, "authors", "1 rival 2.041 97,000 1 of 2 2 author 1.005 99,000 1 of 2");
    assert_says(&front, "queue", "1 held 4 rival queued");
    assert_says(&front, "recent", "80,000 +17,000");
    for chart in ["progress", "frontier"] {
        assert_says(&front, chart, "Entry 2: 97,000,");
        assert!(!section(&front, chart).contains("Entry 3"), "a held entry does not rank");
    }
    assert!(!front.contains("ublished"));

    let entry = service.get(VISITOR, "/entries/2").is(200).text;
    assert_says(&entry, "verdict", "Entry 2 accepted incumbent");
    assert_says(&entry, "verdict", "2,000 bytes smaller than entry 1");
    assert_says(&entry, "figures", "Score 97,000 total_bytes; round trip verified Gain +2,000");
    assert_says(&entry, "facts", "Lineage 2 ← 1 ← 0");
    assert_says(&entry, "facts", "sources diff archive decompressor");
    assert_says(&entry, "audit", "Unrelated data");
    assert_says(&entry, "diff", "Changes from entry 1 Side by side src/compress/main.c +2 −2 @@");
    assert!(entry.contains("<del>-// first\n</del>") && entry.contains("<ins>+// second\n</ins>"));

    assert!(entry.find("id=\"diff\"") < entry.find("id=\"facts\""));
    let page = |path: &str| service.get(VISITOR, path).is(200).text;
    assert_says(&page("/compare?a=1&b=2"), "figures", "Score 99,000 97,000 -2.02%");
    assert!(page("/compare?a=1&b=2").contains("<del>-// first\n</del><ins>+// second\n</ins>"));
    assert_says(&page("/lineage"), "tree", "100,000 1 accepted author 99,000 2 accepted rival 97,000");
    assert_says(&page("/standings?sort=author"), "overall", "2 author 1.005 99,000 1 of 2 1 rival");
    let sorted = service.get(VISITOR, "/api/entries?sort=score").json();
    assert_eq!(sorted.as_array().unwrap().iter().map(|entry| &entry["id"]).collect::<Vec<_>>(), [2, 1, 0]);

    let zip = service.open("GET", "/api/entries/2/sources.zip", &[], "").into_body().read_to_vec().unwrap();
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(zip)).unwrap();
    assert!(std::io::read_to_string(zip.by_name("src/compress/main.c").unwrap()).unwrap().contains("second"));

    service.get(VISITOR, "/held").is(401);
    service.get(&service.author, "/held").is(403);
    let held = service.get(&service.owner, "/held").is(200).text;
    assert!(
        held.contains("arh review 3 approve") && held.contains("over 20 steps") && !held.contains("review 4")
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgresql_gives_the_same_answers_as_sqlite() {
    let mut service = service_full_of_markup();
    let answers = |service: &Service| {
        // A page's frame names the last event that its server has noticed, which may lag.
        let text = |path: &str| {
            service.get(&service.owner, path).is(200).text.splitn(2, "<section").last().unwrap().to_owned()
        };
        let reads = service.routes(4).into_iter().filter(|(method, ..)| method == "GET").map(|route| route.1);
        let hash = service.get(&service.owner, "/api/decompressors").is(200).json()[0].take();
        let reads = reads.map(|path| {
            path.replace("decompressors/0", &format!("decompressors/{}", hash.as_str().unwrap()))
        });
        let steady = reads.filter(|path| !["/api/events", "/metrics", "/rules"].contains(&path.as_str()));
        let mut answers: Vec<_> = steady.map(|path| (path.clone(), text(&path))).collect();
        let metrics = service.get(VISITOR, "/metrics").is(200).text;
        answers.extend(
            metrics
                .lines()
                .filter(|line| line.starts_with("arh_entries"))
                .map(|line| (line.into(), String::new())),
        );
        answers.sort();
        answers
    };
    let (before, cluster) = (answers(&service), Cluster::new());
    (service.server, service.url) =
        serve(&service.fixture, "127.0.0.1:0", &["--database-url", &cluster.url()]);
    before.iter().zip(&answers(&service)).for_each(|(sqlite, postgresql)| assert_eq!(sqlite, postgresql));
}

#[test]
fn published_sizes_are_shown_for_enwik8_alone() {
    for (sha256, is_shown) in [(ENWIK8_SHA256, true), (&"0".repeat(64), false)] {
        let fixture = Fixture::new("");
        let pin = format!(
            "[corpus]\nname = \"enwik8\"\npath = \"absent\"\nbytes = 100_000_000\nsha256 = \"{sha256}\""
        );
        fixture.write("autoresearch.toml", pin).arh(&["init", "."]).exits(0);
        let front = current_front(&Service::start(fixture, NO_JOBS));
        assert_eq!(front.contains("14,623,723"), is_shown);
        if is_shown {
            assert_says(&front, "ladder", "lpaq1 9 published, archive only 19,755,948");
        }
    }
}

/// Entry 1 is held, 2 invalid, 3 refused, 4 accepted and 5 queued, each with [`MARKUP`] wherever it can be.
pub fn service_full_of_markup() -> Service {
    let fixture = Fixture::dial(&format!("[project]\nname = \"{MARKUP}\""));
    fixture.write("PROGRAM.md", MARKUP).write(&format!("src/{MARKUP}.h"), MARKUP);
    let service = Service::start(fixture, NO_JOBS);
    let token = new_token(&service.fixture, &[MARKUP]);
    let submit = |total, first: &str| {
        service.fixture.write("src/compress/main.c", service.fixture.dial_compressor(total, first));
        service.arh(&token, &["submit", "--base", "0", "--no-wait", "-m", MARKUP]).exits(4);
    };
    submit(HELD, "");
    submit(GAIN, &format!("#error {MARKUP}"));
    service.post_file(&token, &format!("../{MARKUP}"), MARKUP, MARKUP).is(200);
    submit(GAIN, "");
    service.settle(4);
    submit(GAIN - 1, "");
    assert_eq!(service.fixture.statuses(), ["accepted", "held", "invalid", "refused", "accepted", "queued"]);
    current_front(&service);
    service
}

pub fn paths_with_markup() -> Vec<String> {
    let encoded: String = MARKUP.bytes().map(|byte| format!("%{byte:02X}")).collect();
    let fixed =
        ["/", "/entries", "/rules", "/held", "/standings", "/lineage", "/compare?a=1&b=4"].map(String::from);
    let asked = ["/entries?grep=%22%3E", "/entries?author=", "/entries/", "/entries?status="]
        .map(|start| format!("{start}{encoded}"));
    fixed.into_iter().chain(asked).chain((1..=5).map(|id| format!("/entries/{id}"))).collect()
}

#[test]
fn html_in_notes_names_and_files_stays_text() {
    let service = service_full_of_markup();
    let cookie = service.cookie(&service.owner);
    for path in paths_with_markup() {
        let page = service.send("GET", &path, &[("cookie", &cookie), ("accept", "text/html")], "").text;
        assert!(page.contains("&lt;img src=x") && !page.contains("<img"), "{path}: {page}");
    }
    assert_says(
        &service.get(VISITOR, "/entries/4").text,
        "diff",
        "src/&lt;img src=x onerror=alert(1)&gt;'&amp;.h added",
    );
    assert!(service.get(VISITOR, "/api/entries/4/diff").header("content-type").starts_with("text/plain"));
}
