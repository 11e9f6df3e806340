//! What a release stored opens whole.

use arh_api::{KeptFile, LogQuery, Status};
use arh_engine::Challenge;
use arh_ledger::{Ledger, local_owner};
use arh_testkit::Fixture;
use sqlx::{Connection, SqliteConnection};

async fn open_after(fixture: &Fixture, sql: &'static str) -> arh_api::Result<Ledger> {
    std::fs::create_dir_all(fixture.path(".arh")).unwrap();
    let url = format!("sqlite://{}?mode=rwc", fixture.path(".arh/ledger.db").display());
    let mut database = SqliteConnection::connect(&url).await.unwrap();
    sqlx::raw_sql(sql).execute(&mut database).await.unwrap();
    database.close().await.unwrap();
    Ledger::open(Challenge::open(fixture.root()).unwrap()).await
}

#[tokio::test]
async fn format_1_opens_whole_and_a_later_format_is_left_alone() {
    use Status::*;
    let (fixture, owner) = (Fixture::new(""), &local_owner());
    let ledger = open_after(&fixture, include_str!("format-1.sql")).await.unwrap();
    let log = ledger.log(&LogQuery::default()).await.unwrap();
    let statuses: Vec<Status> = log.iter().rev().map(|entry| entry.status).collect();
    assert_eq!(statuses, [Accepted, Accepted, Revoked, Held, Refused, Invalid, Accepted]);
    let overview = ledger.overview().await.unwrap();
    assert_eq!((overview.round, overview.incumbent.total_bytes), (2, Some(5410)));
    assert_eq!(ledger.events_after(0, u32::MAX).await.unwrap().len() as u64, overview.seq);

    let stored_events = include_str!("format-1.sql").matches("INSERT INTO events ").count();
    assert_eq!(overview.seq, stored_events as u64, "the migration judged something again");

    let entry = ledger.show(owner, 2).await.unwrap();
    assert_eq!(entry.result.unwrap().primary.value, Some(4660));
    assert_eq!(entry.approval.as_deref(), Some("owner: Read it"));
    let mut archive = Vec::new();
    ledger.copy_kept_file(owner, 2, KeptFile::Archive, &mut archive).await.unwrap();
    assert_eq!(archive, [0; 100]);
    assert!(String::from_utf8(ledger.diff(owner, 2).await.unwrap()).unwrap().contains("z[100]"));
    assert_eq!(ledger.tokens().await.unwrap()[0].name, "agent-1");
    ledger.close().await;

    let later = open_after(&fixture, "INSERT INTO arh_migrations VALUES (999, '', 0, 1, X'00', 0)").await;
    assert!(matches!(later, Err(arh_api::Error::Usage(message)) if message.contains("upgrade arh")));
}

#[tokio::test]
async fn format_1s_held_entry_is_listed_and_its_revoked_one_can_come_back() {
    let fixture = Fixture::new("");
    let owner = &local_owner();
    let ledger = open_after(&fixture, include_str!("format-1.sql")).await.unwrap();
    // That format left it held in round 1, where nobody could approve it.
    assert_eq!(ledger.overview().await.unwrap().held, [3]);

    let undone = ledger.reinstate(owner, 2, "a mistake").await.unwrap();
    assert_eq!((undone.entry.summary.round, undone.contenders), (2, vec![2]));
    ledger.close().await;
}
