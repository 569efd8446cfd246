//! Indented text, for both targets.

#[derive(Default)]
pub struct Text {
    text: String,
    depth: usize,
}

impl Text {
    /// Appends a line, indented by the braces that lines have opened at their ends and closed at their starts.
    pub fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.depth -= usize::from(line.starts_with('}'));
        self.indented(line);
        self.depth += usize::from(line.ends_with('{'));
    }

    pub fn comment(&mut self, lines: &[String]) {
        lines.iter().for_each(|line| self.indented(format!("// {line}").trim_end()));
    }

    pub fn finish(self) -> String {
        self.text
    }

    fn indented(&mut self, line: &str) {
        self.text.extend(std::iter::repeat_n("    ", self.depth).chain([line, "\n"]));
    }
}

pub fn comma_separated(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}
