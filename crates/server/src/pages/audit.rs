//! The audit that the gate saw.

use arh_audit::Report;
use maud::{Markup, html};

pub fn audit(report: &Report) -> Markup {
    html! {
        section.card #audit {
            h2 { "Audit" span.quiet { "depth: " (report.depth) } }
            @if report.findings.is_empty() { p { "It found nothing." } }
            @for finding in &report.findings {
                p.prose {
                    @if finding.new { span.badge.held { "new" } } @else { span.badge { "also in its base" } }
                    " " (finding.message)
                }
            }
            @for section in &report.sections { details {
                summary { (section.title) }
                @if !section.rows.is_empty() {
                    div.wide { table {
                        thead { tr { @for column in &section.columns { th { (column) } } } }
                        tbody { @for row in &section.rows { tr { @for cell in row { td { (cell) } } } } }
                    } }
                }
                @for note in &section.notes { p.quiet.prose { (note) } }
            } }
        }
    }
}
