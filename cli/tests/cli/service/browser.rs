//! The pages in a real browser. Screenshots go to target/tmp/pages/.

use std::fs;
use std::path::Path;

use arh_testkit::{Fixture, eventually};

use super::pages::{MARKUP, paths_with_markup, service_full_of_markup};
use super::webdriver::Browser;
use super::{GAIN, HELD, NO_JOBS, Service, serve};

fn sign_in(browser: &Browser, service: &Service, token: &str) {
    browser.visit(&format!("{}/held", service.url));
    browser.evaluate(&format!(
        "document.forms[0].token.value = {token:?}, document.querySelector('button').click()"
    ));
    shows(browser, "nav", "Sign out");
}

fn shows(browser: &Browser, selector: &str, words: &str) {
    eventually(&format!("{selector} says {words}"), || {
        browser.text_of(selector).contains(words).then_some(())
    });
}

#[test]
#[ignore = "needs Chromium and chromedriver; see .ci/browser"]
fn every_page_fits_a_phone_has_a_dark_mode_and_keeps_html_as_text() {
    let (service, browser) = (service_full_of_markup(), Browser::start());
    service.post_file(&service.author, &"w".repeat(200), &"w".repeat(900), &"W".repeat(900)).is(200);
    sign_in(&browser, &service, &service.owner);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pages");
    fs::create_dir_all(&folder).unwrap();

    for (width, scheme) in [(1280, "light"), (360, "dark")] {
        browser.emulate(width, scheme);
        for (number, path) in paths_with_markup().iter().chain([&"/entries/6".into()]).enumerate() {
            browser.visit(&format!("{}{path}", service.url));
            assert!(browser.text_of("body").contains(MARKUP), "{path}");
            assert_eq!(browser.evaluate("document.images.length"), 0, "{path}");
            assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), width, "{path} is too wide");
            let red = browser.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))");
            assert_eq!(red.as_u64().unwrap() < 128, scheme == "dark", "{path}");
            let foreign = "performance.getEntriesByType('resource').filter(r => !r.name.startsWith(location.origin)).length";
            assert_eq!(browser.evaluate(foreign), 0, "{path}");
            assert_eq!(browser.complaints().first(), None, "{path}");
            fs::write(folder.join(format!("{number}-{scheme}.png")), browser.screenshot()).unwrap();
        }
    }
    browser.evaluate(
        "document.head.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))",
    );
    assert!(
        browser.evaluate("window.ran").is_null() && !browser.complaints().is_empty(),
        "an inline script ran"
    );
}

#[test]
#[ignore = "needs Chromium and chromedriver; see .ci/browser"]
fn an_open_page_follows_the_history_across_a_restart() {
    let (mut service, browser) =
        (Service::start(Fixture::dial("[service]\nprivate = true"), NO_JOBS), Browser::start());
    sign_in(&browser, &service, &service.rival);
    browser.evaluate("window.notReloaded = true");
    let id = service.enqueue(&service.author, GAIN, "");
    shows(&browser, "#queue", "author");

    service.server.signal(nix::sys::signal::Signal::SIGKILL);
    shows(&browser, "#connection", "Reconnecting");
    service.settle(id);
    service.server = serve(&service.fixture, &service.url.replace("http://", ""), NO_JOBS).0;
    shows(&browser, "#standing", "99,000");
    shows(&browser, "#progress", "Entry 1");
    assert_eq!(browser.evaluate("window.notReloaded"), true);

    let id = service.enqueue(&service.rival, HELD, "");
    browser.visit(&format!("{}/entries/{id}", service.url));
    shows(&browser, "#verdict", "Place 1 in the queue");
    service.settle(id);
    shows(&browser, "#verdict", "held for the owner");

    service.fixture.arh(&["token", "revoke", "rival"]).exits(0);
    service.arh(&service.owner, &["review", "2", "reject", "-m", "no"]).exits(0);
    shows(&browser, "main", "private");
}
