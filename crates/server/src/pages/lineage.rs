//! What was built on what.

use std::collections::{BTreeMap, HashMap};

use arh_api::{EntryId, LogQuery, Status, Summary};
use arh_contract::text::{commas, shorten};
use axum::extract::State;
use maud::{Markup, html};

use super::layout::{Live, page};
use super::parts::{badge, entry_path};
use crate::access::Who;
use crate::app::Shared;
use crate::refusal::Reply;

/// Of all entries, and of the accepted ones.
const LATEST: u64 = 150;

/// The tree of the latest entries
#[utoipa::path(get, path = "/lineage", tag = "pages", responses((status = 200, description = "A page", content_type = "text/html")))]
pub async fn lineage_page(State(app): State<Shared>, who: Who) -> Reply<Markup> {
    let seq = *app.latest_event.borrow();
    let drawn = async {
        let mut entries = BTreeMap::new();
        for status in [None, Some(Status::Accepted)] {
            let latest =
                app.ledger.log(&LogQuery { status, limit: Some(LATEST), ..LogQuery::default() }).await?;
            entries.extend(latest.into_iter().map(|entry| (entry.id, entry)));
        }
        Ok(Tree::of(&entries).draw())
    };
    let content = html! {
        section.intro {
            h1 { "Lineage" }
            p.quiet {
                "Each entry stands under the one that it builds on. These are the latest " (LATEST)
                ", and as many that were accepted."
            }
        }
        section.card #tree { (app.lists.get(&app.ledger, "/lineage", drawn).await?) }
    };
    Ok(page(&app, &who.caller, "Lineage", Live::after(seq), content))
}

/// Each entry's children, oldest first but for the one that its line goes on with, which is last. Roots have `None`.
struct Tree<'a>(HashMap<Option<EntryId>, Vec<&'a Summary>>);

impl<'a> Tree<'a> {
    fn of(entries: &'a BTreeMap<EntryId, Summary>) -> Self {
        let mut children = HashMap::<_, Vec<&Summary>>::new();
        let mut descendants = HashMap::<EntryId, usize>::new();
        // A base is always older, so each entry's count is whole before it is passed up.
        for entry in entries.values().rev() {
            let base = entry.base.filter(|base| entries.contains_key(base));
            children.entry(base).or_default().insert(0, entry);
            let family = 1 + descendants.get(&entry.id).unwrap_or(&0);
            if let Some(base) = base {
                *descendants.entry(base).or_default() += family;
            }
        }
        // The largest family goes on without an indent, which keeps the tree narrow.
        for siblings in children.values_mut() {
            let weight = |&index: &usize| {
                (descendants.get(&siblings[index].id), siblings[index].status == Status::Accepted)
            };
            let heir = (0..siblings.len()).max_by_key(weight).unwrap_or(0);
            siblings[heir..].rotate_left(1);
        }
        Self(children)
    }

    fn draw(&self) -> Markup {
        html! { @for root in self.0.get(&None).into_iter().flatten() { (self.line(root)) } }
    }

    fn children(&self, entry: &Summary) -> &[&'a Summary] {
        self.0.get(&Some(entry.id)).map_or(&[], Vec::as_slice)
    }

    fn line(&self, first: &'a Summary) -> Markup {
        let line = std::iter::successors(Some(first), |entry| self.children(entry).last().copied());
        html! {
            ol.line { @for entry in line { li.(entry.status) {
                div.node {
                    a href=(entry_path(entry.id)) { (entry.id) } " " (badge(entry.status)) " "
                    span.idea { (shorten(&entry.note, 100)) " " span.quiet { bdi { (entry.author) } } }
                    span.number { (entry.score.map(commas).unwrap_or_default()) }
                }
                @for branch in self.children(entry).split_last().map_or(&[][..], |(_, others)| others) { (self.line(branch)) }
            } } }
        }
    }
}
