//! A [`Grid`] is a table for a terminal. The functions spell its cells.

use unicode_width::UnicodeWidthStr;

const CELL_CHARACTERS: usize = 72;

/// A title that starts with `<` heads a column of text, and any other a column of numbers.
pub(super) struct Grid {
    titles: Vec<String>,
    lines: Vec<Vec<String>>,
}

impl Grid {
    pub(super) fn new(titles: &[&str]) -> Self {
        Self { titles: titles.iter().map(|&title| title.to_owned()).collect(), lines: Vec::new() }
    }

    pub(super) fn add(&mut self, cells: impl IntoIterator<Item = String>) {
        self.lines.push(cells.into_iter().collect());
    }

    /// Columns with nothing in them are left out, and so is a table with no lines.
    pub(super) fn render(&self) -> String {
        let mut lines = vec![String::new(); self.lines.len() + 1];
        for (column, title) in self.titles.iter().enumerate() {
            let body = self.lines.iter().map(|line| line.get(column).map_or("", String::as_str));
            if body.clone().all(str::is_empty) {
                continue;
            }
            let name = title.strip_prefix('<');
            let cells: Vec<_> = [name.unwrap_or(title)].into_iter().chain(body).map(one_line).collect();
            let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
            for (line, cell) in lines.iter_mut().zip(&cells) {
                let padding = &" ".repeat(width - cell.width());
                line.extend(if name.is_some() { [cell, padding, "  "] } else { [padding, cell, "  "] });
            }
        }
        lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n").trim_end().to_owned()
    }

    pub(super) fn under(&self, heading: &str) -> String {
        if self.lines.is_empty() { String::new() } else { format!("{heading}\n{}", self.render()) }
    }
}

/// The `sections` that have any text, with a blank line between them.
pub(super) fn spaced(mut sections: Vec<String>) -> String {
    sections.retain(|section| !section.is_empty());
    sections.join("\n\n")
}

pub(super) fn one_line(text: &str) -> String {
    let ellipsis = if text.chars().nth(CELL_CHARACTERS).is_some() { "…" } else { "" };
    format!("{text:.CELL_CHARACTERS$}{ellipsis}").replace(['\r', '\n', '\t'], " ")
}

pub(super) fn percent(share: Option<f64>) -> String {
    share.map_or("-".into(), |share| format!("{:.1}%", share * 100.0))
}

pub(super) fn fixed(number: Option<f64>, digits: usize) -> String {
    number.map_or("-".into(), |it| if it.abs() < 1e9 { format!("{it:.digits$}") } else { format!("{it:.3e}") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_in_any_script() {
        let mut grid = Grid::new(&["<name", "unused", "rows"]);
        grid.add(["日本語", "", "1"].map(String::from));
        grid.add(["e\u{301}\nx", "", "20"].map(String::from));
        assert_eq!(grid.render(), "name    rows\n日本語     1\ne\u{301} x       20");
    }
}
