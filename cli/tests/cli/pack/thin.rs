//! Archives outlive the codec that made them.

use arh_contract::digest::sha256;
use arh_testkit::{Fixture, Ran, Running};

use super::{table, table_challenge};

#[test]
fn a_revoked_incumbents_archives_open_after_a_prune_in_the_challenge_its_server_and_later_exports() {
    let fixture = table_challenge();
    let decompressor = |padding: usize| {
        let padding = format!("[[gnu::used, gnu::retain]] static const char padding[{padding}] = {{1}};\n");
        fixture.write("src/decompress/main.c", padding + include_str!("decompress.c"));
    };
    decompressor(8000);
    fixture.arh(&["init", "."]).exits(0);
    decompressor(7500);
    fixture.arh(&["submit"]).exits(0);
    fixture.write("table", table(5000, 2));
    let script = "$ARH pack --thin -o thin.arh table; $ARH pack table
        $ARH revoke 1 -m copied; $ARH prune; $ARH export --to later
        $ARH unpack <thin.arh | cmp - table; later/decompress <thin.arh | cmp - table";
    fixture.shell(script).exits(0);
    fixture.arh(&["export", "1", "--to", "revoked"]).exits(0).says("entry 1 is not accepted; it is revoked");
    assert!(String::from_utf8(fixture.read("revoked/README.md")).unwrap().contains("is not accepted"));
    let needed = sha256(&fixture.read("revoked/scored/decompress"));
    assert_ne!(needed, sha256(&fixture.read("later/scored/decompress")));

    let elsewhere = Fixture::bare();
    for name in ["table", "table.arh", "thin.arh"] {
        elsewhere.write(name, fixture.read(name));
    }
    elsewhere.shell("$ARH unpack <table.arh | cmp - table").exits(0);
    elsewhere.arh(&["unpack", "thin.arh"]).exits(2).says(&needed);
    elsewhere.arh(&["unpack", "-t", "--codec", fixture.path("later").to_str().unwrap(), "thin.arh"]).exits(0);

    let token = fixture.arh(&["token", "create", "reader"]).exits(0).stdout;
    let (_server, url) = Running::serve(&mut fixture.command("arh", &["serve", "--listen", "127.0.0.1:0"]));
    let mut unpack = elsewhere.command("arh", &["unpack", "thin.arh"]);
    Ran::of(unpack.env("ARH_SERVER", url).env("ARH_TOKEN", token.trim())).exits(0);
    assert!(elsewhere.read("thin") == fixture.read("table"));
}
