//! Stored files: their size, each author's share, and pruning.

use std::fs::File;

use arh_api::{Error, Role};
use arh_contract::digest::sha256;
use arh_engine::Challenge;
use arh_gate::{Change, Measurement, Status};
use arh_ledger::Ledger;
use arh_store::{Store, Upload, sqlite_path};
use arh_testkit::{Fixture, Ran};

use super::cluster::Cluster;
use super::rig::{Rig, noise};

fn ledger_bytes(fixture: &Fixture) -> u64 {
    fixture.path(".arh/ledger.db").metadata().unwrap().len()
}

#[test]
fn sources_are_compressed_and_each_author_has_a_share() {
    let mut rig = Rig::on(None, Fixture::dial("[service]\nmax_stored_bytes = 5_000_000"));
    rig.serve_with(&mut rig.command(&["serve", "--listen", "127.0.0.1:0", "--jobs", "0"]));
    let submit = |author: &str, filler: u8, total: u64| {
        let token = rig.fixture.arh(&["token", "create", author]).exits(0).stdout;
        rig.fixture.variant("next", &rig.fixture.dial_compressor(total, ""));
        rig.fixture.write("next/table", vec![filler; 3_000_000]);
        let mut client = rig.client(&["submit", "--src", "next", "--base", "0", "--no-wait"]);
        Ran::of(client.env("ARH_TOKEN", token.trim()))
    };
    submit("ann", 1, 99_000).exits(4);
    submit("ann", 1, 98_000).exits(4);
    submit("ann", 2, 97_000).exits(2).says("max_stored_bytes");
    submit("bob", 2, 97_000).exits(4);

    rig.arh(&["checkout", "3", "--to", "out"]).exits(0);
    assert!(rig.fixture.read("out/table") == vec![2; 3_000_000]);
    rig.server = None;
    rig.fixture.arh(&["log"]).exits(0);
    assert!(ledger_bytes(&rig.fixture) < 1_000_000);
}

async fn store_noise(store: &Store, seed: u64) -> String {
    let content = noise(400_000, seed);
    let hash = sha256(&content);
    let mut upload = Upload::default();
    upload.add_bytes(&hash, &content);
    store.upload(&upload, None).await.unwrap();
    hash
}

/// Records a run of the entry with files of its own, and gives the archive's hash and the decompressor's.
async fn record(store: &Store, id: u64, seed: u64, event: fn(Box<Measurement>) -> Change) -> [String; 2] {
    let archive = store_noise(store, seed).await;
    let decompressor = store_noise(store, seed + 100).await;
    let mut tx = store.write().await.unwrap();
    let real = tx.entry(0).await.unwrap().measurement.unwrap();
    let run =
        Measurement { archive: Some(archive.clone()), decompressor: Some(decompressor.clone()), ..real };
    tx.keep_files(&[&archive, &decompressor]).await.unwrap();
    tx.append(id, event(run.into())).await.unwrap();
    tx.commit().await.unwrap();
    [archive, decompressor]
}

async fn open_store(rig: &Rig) -> Store {
    match &rig.cluster {
        Some(cluster) => Store::postgres(&cluster.url()).await.unwrap(),
        None => Store::sqlite(&sqlite_path(rig.fixture.root())).await.unwrap(),
    }
}

async fn prune_frees_only_what_nothing_needs(cluster: Option<Cluster>) {
    let fixture = Fixture::dial("");
    for total in [99_000, 101_000, 102_000] {
        fixture.submit_total(total);
    }
    let rig = Rig::on(cluster, fixture);
    Ran::of(&mut rig.command(&["token", "list"])).exits(0);
    let store = open_store(&rig).await;
    let [former_archive, former_decompressor] = record(&store, 1, 1, Change::Measured).await;
    let present = record(&store, 1, 2, Change::Measured).await;
    let superseded = record(&store, 2, 3, Change::Measured).await;
    let cancelled = record(&store, 2, 4, Change::Measured).await;
    let unaudited = record(&store, 3, 5, Change::Verified).await;
    let uploading = store_noise(&store, 6).await;
    let mut tx = store.write().await.unwrap();
    tx.append(2, Change::ended(Status::Cancelled, "")).await.unwrap();
    tx.commit().await.unwrap();
    store.close().await;

    let bytes_before = ledger_bytes(&rig.fixture);
    Ran::of(&mut rig.command(&["prune"])).exits(0);
    if rig.cluster.is_none() {
        assert!(ledger_bytes(&rig.fixture) < bytes_before - 1_900_000);
    }
    let mut tx = open_store(&rig).await.write().await.unwrap();
    for hash in [present, unaudited, [former_decompressor, uploading]].concat() {
        tx.copy_file(&hash, &mut Vec::new()).await.unwrap();
    }
    for hash in [&superseded[..], &cancelled, &[former_archive]].concat() {
        assert!(matches!(tx.copy_file(&hash, &mut Vec::new()).await, Err(Error::NotFound(_))));
    }
    for entry in tx.entries_from(0).await.unwrap() {
        tx.tree_of(&entry).await.unwrap();
        let result = entry.measurement.unwrap().result;
        tx.document::<serde_json::Value>(result.as_deref()).await.unwrap();
    }
}

#[tokio::test]
async fn pruning_sqlite() {
    prune_frees_only_what_nothing_needs(None).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn pruning_postgresql() {
    prune_frees_only_what_nothing_needs(Some(Cluster::new())).await;
}

#[tokio::test]
async fn half_a_file_is_never_kept_and_the_next_upload_completes_it() {
    let fixture = Fixture::bare();
    let store = Store::sqlite(&sqlite_path(fixture.root())).await.unwrap();
    let content = noise(1_000_000, 1);
    let hash = sha256(&content);
    let file = File::open(fixture.write("file", &content).path("file")).unwrap();
    let mut upload = Upload::default();
    upload.add_file(&hash, &file).unwrap();

    fixture.write("file", &content[..600_000]);
    store.upload(&upload, None).await.unwrap_err();
    store.write().await.unwrap().keep_files(&[&hash]).await.unwrap_err();

    fixture.write("file", &content);
    store.upload(&upload, None).await.unwrap();
    let mut tx = store.write().await.unwrap();
    tx.keep_files(&[&hash]).await.unwrap();
    let mut stored = Vec::new();
    tx.copy_file(&hash, &mut stored).await.unwrap();
    assert!(stored == content);
}

#[tokio::test]
async fn a_write_is_refused_once_its_token_is_revoked() {
    let fixture = Fixture::new("");
    let ledger = Ledger::connect(Challenge::open(fixture.root()).unwrap(), None).await.unwrap();
    let (_, secret) = ledger.create_token("boss", Role::Owner).await.unwrap();
    let holder = ledger.with_token(&sha256(secret.as_bytes()));
    holder.create_token("first", Role::Agent).await.unwrap();
    ledger.revoke_tokens("boss").await.unwrap();
    assert!(matches!(holder.create_token("second", Role::Agent).await, Err(Error::Forbidden(_))));
}
