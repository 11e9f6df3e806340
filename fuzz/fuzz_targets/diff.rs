//! Any diff is refused with a reason, or changes only what is editable.
#![no_main]

use arh_contract::config::Submission;
use arh_contract::Tree;

const BASE: [(&str, &[u8]); 4] = [
    ("compress/main.c", b"int a;\nint b;\n\nint main(void) {\n  return 0;\n}\nint a;\nint b;\n"),
    ("compress/crlf.h", b"one\r\ntwo\r\nthree"),
    ("compress/table.bin", b"\0\x01\x02\xff"),
    ("frozen.c", b"int a;\n"),
];

libfuzzer_sys::fuzz_target!(|diff: &[u8]| {
    let editable = vec!["src/compress/**".to_owned().try_into().unwrap()];
    let rules = Submission { editable, max_tree_bytes: 1 << 16, ..Submission::default() };
    let base = Tree::new(BASE.map(|(path, content)| (path.into(), content.into())).into(), u64::MAX).unwrap();
    match arh_patch::apply(diff, &base, &rules) {
        Err(reason) => assert!(!reason.is_empty()),
        Ok(mut files) => {
            assert_eq!(files.remove("frozen.c").as_ref(), base.files().get("frozen.c"));
            for path in files.keys() {
                assert!(path.starts_with("compress/") && !path.split('/').any(|part| part == ".."), "{path}");
            }
        }
    }
});
