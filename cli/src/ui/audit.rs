//! An audit's report, for people.

use arh_audit::{Finding, Report, Section};

use super::table::table;

/// The tables, then the findings.
pub fn describe(report: &Report) -> String {
    let sections: String = report.sections.iter().map(section).collect();
    let verdict = match report.findings.len() {
        0 => "no findings.".into(),
        1 => "1 finding:".into(),
        count => format!("{count} findings:"),
    };
    let findings: String = report.findings.iter().map(finding).collect();
    let beside = report.beside.map(|id| format!(", beside entry {id}")).unwrap_or_default();
    format!("{sections}Audit ({}{beside}): {verdict}\n{findings}", report.depth)
}

fn section(section: &Section) -> String {
    let is_figure = |cell: &String| cell.starts_with(|first: char| first.is_ascii_digit());
    let side = |column| match section.rows.iter().any(|row| row.get(column).is_some_and(is_figure)) {
        true if column > 0 => 'r',
        _ => 'l',
    };
    let layout: String = (0..section.columns.len()).map(side).collect();
    let rows = match section.rows.is_empty() {
        true => String::new(),
        false => table(&layout, &[std::slice::from_ref(&section.columns), &section.rows].concat()),
    };
    let lines = rows.lines().chain(section.notes.iter().map(String::as_str));
    format!("{}\n{}\n", section.title, lines.map(|line| format!("  {line}\n")).collect::<String>())
}

fn finding(finding: &Finding) -> String {
    let inherited = if finding.new { "" } else { " (inherited)" };
    format!("  {}{inherited}: {}\n", finding.key, finding.message)
}
