//! A comparison for a terminal, or for a pull request.

use super::{Breach, Change, Diff, PackDiff};
use crate::stats::table::aligned;
use crate::text::printable;

/// What is shown of a pack that only one side has.
const HEADLINE_METRICS: [&str; 3] = ["source_triangles", "clusters", "bytes.total"];
/// GitHub takes 65,536 characters in a comment; this is for each of its two tables.
const MARKDOWN_TABLE_BYTES: usize = 30_000;
const ALL_PACKS: &str = "all packs";

impl Change {
    fn cells(&self) -> [String; 4] {
        let relative = match (self.new / self.old - 1.0) * 100.0 {
            percent if !percent.is_finite() => "new".into(),
            percent if percent.abs() < 0.1 => format!("{percent:+.3}%"),
            percent => format!("{percent:+.1}%"),
        };
        [self.metric.into(), self.unit.show(self.old), self.unit.show(self.new), relative]
    }
}

impl Breach {
    fn cells(&self) -> Vec<String> {
        let [_, old, new, relative] = self.change.cells();
        vec![
            self.name.as_deref().unwrap_or(ALL_PACKS).into(),
            self.limit.clone(),
            old,
            new,
            relative,
        ]
    }
}

impl std::fmt::Display for Breach {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [metric, old, new, relative] = self.change.cells();
        let (name, limit) = (self.name.as_deref().unwrap_or(ALL_PACKS), &self.limit);
        write!(
            formatter,
            "{name}: {metric} went from {old} to {new} ({relative}), which fails {limit}"
        )
    }
}

impl Diff {
    /// An aligned table.
    pub fn to_text(&self) -> String {
        let printable_row = |row: Vec<String>| row.iter().map(|cell| printable(cell)).collect();
        let rows: Vec<_> = self.rows().into_iter().map(printable_row).collect();
        format!(
            "{}{}\n",
            if rows.len() > 1 { aligned(&rows, 3, "") } else { String::new() },
            self.tally()
        )
    }

    /// Markdown that fits a pull-request comment.
    pub fn to_markdown(&self) -> String {
        let mut text = format!("### nanomesh: {}\n", self.tally());
        if !self.breaches.is_empty() {
            let headings = ["pack", "limit", "old", "new", "change"].map(String::from).into();
            let rows = Vec::from_iter(
                [headings].into_iter().chain(self.breaches.iter().map(Breach::cells)),
            );
            text += &format!("\n**Over a limit**\n\n{}", markdown_table(&rows, 2));
        }
        match self.rows() {
            rows if rows.len() > 1 => text + "\n" + &markdown_table(&rows, 3),
            _ => text,
        }
    }

    fn tally(&self) -> String {
        let [added, removed, changed] = [&self.added, &self.removed, &self.changed].map(Vec::len);
        format!("{added} added, {removed} removed, {changed} changed, {} unchanged", self.unchanged)
    }

    /// The headings, then a row for each change.
    fn rows(&self) -> Vec<Vec<String>> {
        let mut rows =
            vec![["pack", "status", "metric", "old", "new", "change"].map(String::from).into()];
        let has_total = self.has_several_packs() && !self.total.is_empty();
        let total = Vec::from_iter(
            has_total.then(|| PackDiff { name: ALL_PACKS.into(), changes: self.total.clone() }),
        );
        for (status, packs) in [
            ("", &total),
            ("added", &self.added),
            ("removed", &self.removed),
            ("changed", &self.changed),
        ] {
            let is_shown =
                |change: &&Change| status == "changed" || HEADLINE_METRICS.contains(&change.metric);
            for pack in packs {
                let mut cells: Vec<_> =
                    pack.changes.iter().filter(is_shown).map(Change::cells).collect();
                cells.resize(cells.len().max(usize::from(status == "changed")), Default::default());
                let mut lead = [pack.name.clone(), status.into()];
                rows.extend(
                    cells
                        .into_iter()
                        .map(|cells| std::mem::take(&mut lead).into_iter().chain(cells).collect()),
                );
            }
        }
        rows
    }
}

/// The first row is the headings, and the first `left` columns are text.
fn markdown_table(rows: &[Vec<String>], left: usize) -> String {
    let line = |row: &[String]| {
        let cell = |(column, cell): (usize, &String)| {
            if column < left { markdown_text(cell) } else { cell.clone() }
        };
        format!("| {} |\n", Vec::from_iter(row.iter().enumerate().map(cell)).join(" | "))
    };
    let mut text =
        line(&rows[0]) + &"|:--".repeat(left) + &"|--:".repeat(rows[0].len() - left) + "|\n";
    for (shown, row) in rows.iter().enumerate().skip(1) {
        if text.len() > MARKDOWN_TABLE_BYTES {
            return text + &format!("\n{} more rows are in `--format json`.\n", rows.len() - shown);
        }
        text += &line(row);
    }
    text
}

/// Escapes all that could end a cell or start markup, a link, a mention or an emoji.
fn markdown_text(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        match character {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            // GitHub finds these after it has removed backslashes; a word joiner parts them.
            '@' | '#' | ':' => escaped.extend([character.to_string().as_str(), "&#8288;"]),
            '\\' | '|' | '`' | '*' | '_' | '~' | '[' | ']' | '!' | '$' => {
                escaped.extend(['\\', character])
            }
            _ => escaped.push(character),
        }
    }
    escaped
}
