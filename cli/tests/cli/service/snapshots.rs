//! What users see, word for word. `INSTA_UPDATE=always` writes the files in snapshots/ anew.

use arh_testkit::Fixture;

use super::{NO_JOBS, Service, VISITOR};

/// With a line for each block, and without what differs from run to run.
fn assert_page(name: &str, page: &str) {
    let filters = vec![
        (r"\b[0-9a-f]{64}\b", "[hash]"),
        (r"127\.0\.0\.1:\d+", "[address]"),
        (r"\d{4}-\d\d-\d\d[T ][\d:]+Z?", "[time]"),
        (r"><(head|header|main|section|h1|h2|p|pre|form|footer)\b", ">\n<$1"),
    ];
    insta::with_settings!({filters => filters, omit_expression => true}, { insta::assert_snapshot!(name, page) });
}

#[test]
fn the_error_pages() {
    let service = Service::start(Fixture::dial(""), NO_JOBS);
    let cookie = service.cookie(&service.author);
    for (status, path, header) in [
        (400, "/entries?status=fine", ("cookie", "")),
        (401, "/held", ("cookie", "")),
        (403, "/held", ("cookie", &cookie)),
        (404, "/entries/9", ("cookie", "")),
        (421, "/", ("host", "rebound.example")),
    ] {
        let answer = service.send("GET", path, &[("accept", "text/html"), header], "").is(status);
        assert_page(&format!("error_{status}"), &answer.text);
    }
}

#[test]
fn the_rules_page() {
    let fixture = Fixture::dial("[project]\nname = \"contest\"\n[service]\ncloses_at = 2999-02-03T04:05:00Z");
    fixture.write("PROGRAM.md", "# Make it <smaller>\n");
    assert_page("rules", &Service::start(fixture, NO_JOBS).get(VISITOR, "/rules").is(200).text);
}

#[test]
fn the_routes_with_their_parameters() {
    let description = Service::start(Fixture::dial(""), NO_JOBS).get(VISITOR, "/openapi.json").is(200).json();
    let mut routes = String::new();
    for (path, operations) in description["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            routes +=
                &format!("{} {path}: {}\n", method.to_uppercase(), operation["summary"].as_str().unwrap());
            for parameter in operation["parameters"].as_array().unwrap() {
                let [name, place] = ["name", "in"].map(|key| parameter[key].as_str().unwrap());
                routes += &format!("    {name}, in the {place}\n");
            }
        }
    }
    assert_page("routes", &routes);
}
