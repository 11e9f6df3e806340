//! What a folder's items and pin are.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use arh_grader::{Dataset, Item};

fn folder(files: &[(&[u8], &str)]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = root.path().join(OsStr::from_bytes(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    root
}

#[test]
fn items_are_the_regular_files_that_are_not_hidden_in_the_order_of_their_bytes() {
    let root = folder(&[
        (b"a/b/deep", "1"),
        (b"a.log", "22"),
        (b"empty", ""),
        (b"odd\xff\n", "333"),
        (b".env", "x"),
        (b".git/config", "x"),
    ]);
    std::os::unix::fs::symlink("a.log", root.path().join("link")).unwrap();
    std::os::unix::fs::symlink(".", root.path().join("circle")).unwrap();
    let dataset = Dataset::open(root.path()).unwrap();
    let labels: Vec<_> = dataset.items().iter().map(Item::label).collect();
    assert_eq!(labels, ["a.log", "a/b/deep", "empty", r"odd\xff\n"]);
    let categories: Vec<_> = dataset.items().iter().map(Item::category).collect();
    assert_eq!(categories, ["", "a", "", ""]);
    assert_eq!(dataset.size(), 6);
}

#[test]
fn the_pin_covers_names_and_contents_but_not_the_place() {
    let pin = |files: &[(&[u8], &str)]| Dataset::open(folder(files).path()).unwrap().sha256().to_owned();
    let first = pin(&[(b"a", "1"), (b"b", "2")]);
    assert_eq!(first, pin(&[(b"b", "2"), (b"a", "1")]));
    assert_ne!(first, pin(&[(b"a", "2"), (b"b", "1")]));
    assert_ne!(first, pin(&[(b"a", "1"), (b"c/b", "2")]));
    assert_ne!(first, pin(&[(b"a", "1"), (b"b", "2"), (b"c", "")]));
}

#[test]
fn a_file_that_changed_after_it_was_hashed_does_not_open() {
    let root = folder(&[(b"log", "1")]);
    let dataset = Dataset::open(root.path()).unwrap();
    assert_eq!(dataset.items()[0].name(), Path::new("log"));
    dataset.check_unchanged().unwrap();
    fs::write(root.path().join("log"), "12").unwrap();
    assert!(dataset.items()[0].open().unwrap_err().detail().contains("log changed"));
}
