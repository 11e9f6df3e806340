use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// The tokens that are not aside, with spaces between them.
fn code(source: &str) -> String {
    let source = Joined::of(source.as_bytes());
    let texts =
        Lexer::new(&source).filter(|token| !token.is_aside).map(|token| String::from_utf8_lossy(token.text));
    texts.collect::<Vec<_>>().join(" ")
}

fn doubt(source: &str) -> Option<u32> {
    let source = Joined::of(source.as_bytes());
    let mut lexer = Lexer::new(&source);
    lexer.by_ref().for_each(drop);
    lexer.doubt
}

#[test]
fn comments_go_and_literals_stay_whole() {
    for (source, tokens) in [
        ("a/* \" */+1.5e-3f // '\n\"x\\\"//\" 1'000", "a + 1.5e-3f \"x\\\"//\" 1'000"),
        ("R\"z(\")\n)z\" b", "R\"z(\")\n)z\" b"),
        ("R\"()\\\n\" /* )\" b", "R\"()\" /* )\" b"),
        ("// a \\ \n/*\nb // */", "b"),
        ("/\\\n* a *\\\r\n/ b\\\nc", "bc"),
        ("// a\rb", "b"),
        ("mov $1, \\größe /* it's */", "mov $1 , größe"),
        ("1'/*' b", "1 '/*' b"),
        ("a<:1:> <%%> v<::w>", "a [ 1 ] { } v < : : w >"),
        ("a\n %: /*\n*/ if 0\n#if 1\nb\n#else\nc\n#endif\n#else\nd\n#endif\n#\ne # f", "a d e # f"),
        ("#if 0 || X\na\n#elif 1\nb\n#else\nc\n#endif", "a b"),
        ("#include <a/*b> // */\nc", "c"),
    ] {
        assert_eq!(code(source), tokens, "{source:?}");
        assert_eq!(doubt(source), None, "{source:?}");
    }
}

#[test]
fn a_line_with_two_readings_is_noted() {
    for line in [
        "#warning /*",
        "#pragma mark it's /*",
        "#include <a/*b>",
        "#if __has_include(<a//b>) /*",
        "\"a\"R\"(",
        "R\" (",
        "x\u{a0}1'a/*'",
        "/* *\\\0\n/",
    ] {
        assert_eq!(doubt(&format!("a \\\nb\n{line}\n")), Some(3), "{line:?}");
    }
    assert_eq!(doubt("#include <a.h> /* it's\n*/\n#warning don't\nx = \"%\"PRIxPTR\"é\"; // it's é\n"), None);
}

#[test]
fn a_literal_has_one_value_however_it_is_written() {
    let numbers = Joined::of(b"255 0xFFu 0377 0b1111'1111UL 2.5");
    let values: Vec<_> = Lexer::new(&numbers).map(|token| token.integer()).collect();
    assert_eq!(values, [Some(255), Some(255), Some(255), Some(255), None]);
    let strings = Joined::of(br#""A\\" "\x41\134" R"x(A\)x""#);
    assert_eq!(Lexer::new(&strings).map(|token| token.content()).collect::<Vec<_>>(), [b"A\\"; 3]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn line_endings_and_a_bom_change_nothing(source in r#"[a-cR0-2e+.'"()/*\\#<> \n]{0,60}"#) {
        let read = |text: &str| {
            let source = Joined::of(text.as_bytes());
            let tokens = Lexer::new(&source).map(|token| (token.kind, token.content(), token.line));
            tokens.collect::<Vec<_>>()
        };
        for ending in ["\r\n", "\r"] {
            prop_assert_eq!(read(&source), read(&format!("\u{feff}{}", source.replace('\n', ending))));
        }
    }

    #[test]
    fn a_splice_changes_no_token(source in r#"[a-c0-2e+.'"/*#<%: \n]{1,60}"#, at in any::<prop::sample::Index>()) {
        let (before, after) = source.split_at(at.index(source.len()));
        prop_assert_eq!(code(&source), code(&format!("{before}\\\n{after}")));
    }
}
