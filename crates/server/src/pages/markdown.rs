//! Markdown as markup in which nothing runs or loads: HTML stays text, and an image is only its description.

use maud::{Markup, PreEscaped};
use pulldown_cmark::{Alignment, Event, Options, Parser, Tag, TagEnd, html};

pub fn rendered(text: &str) -> Markup {
    let mut is_link_kept = false;
    let inert = |event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
        Event::Start(Tag::Link { ref dest_url, .. }) => {
            is_link_kept = dest_url.starts_with("https://") || dest_url.starts_with("http://");
            is_link_kept.then_some(event)
        }
        Event::End(TagEnd::Link) => is_link_kept.then_some(event),
        // An alignment would be an inline style, which the pages' policy forbids.
        Event::Start(Tag::Table(columns)) => {
            Some(Event::Start(Tag::Table(vec![Alignment::None; columns.len()])))
        }
        event => Some(event),
    };
    let parser = Parser::new_ext(text.trim_start_matches('\u{feff}'), Options::ENABLE_TABLES);
    let mut markup = String::new();
    html::push_html(&mut markup, parser.filter_map(inert));
    PreEscaped(markup)
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_renders_and_nothing_in_it_runs() {
        let text = "\u{feff}# Rules\r\n\r\n<script>x</script>\n\n**a** <b onclick=x> [b](javascript:x) [c](https://example.org/\"x) \
                    ![d](https://example.org/i)\n\n| e |\n|--:|\n| 1 |\n\n```\"><i>\n<u>\n```";
        let markup = super::rendered(text).0;
        for kept in [
            "<h1>Rules</h1>",
            "<strong>a</strong>",
            "href=\"https://example.org/%22x\"",
            "<td>1</td>",
            "&lt;script",
        ] {
            assert!(markup.contains(kept), "{kept}: {markup}");
        }
        for gone in ["<script", "<b ", "javascript", "<img", "style=", "<i>", "<u>"] {
            assert!(!markup.contains(gone), "{gone}: {markup}");
        }
    }
}
