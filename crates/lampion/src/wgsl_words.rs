//! The identifiers in WGSL text.

/// An identifier that is not in a comment, and not a field's name.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word<'a> {
    pub text: &'a str,
    pub offset: usize,
    /// Whether a parenthesis follows it.
    pub is_called: bool,
    /// Whether this is its declaration at the top level.
    pub is_declared: bool,
}

/// The words of `source`, which need not be valid.
pub(crate) fn words(source: &str) -> impl Iterator<Item = Word<'_>> {
    let tokens = tokens(source);
    let token = |index: Option<usize>| index.and_then(|index| tokens.get(index)).map_or("", |&(_, text)| text);
    let (mut found, mut depth, mut in_struct) = (Vec::new(), 0_usize, false);
    for (index, &(offset, text)) in tokens.iter().enumerate() {
        let (before, after) = (token(index.checked_sub(1)), token(Some(index + 1)));
        match text {
            "{" | "(" => depth += 1,
            "}" | ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        in_struct = text == "struct" || in_struct && text != "}";
        let is_field = before == "." || in_struct && after == ":";
        if text.starts_with(|letter: char| letter.is_alphabetic() || letter == '_') && !is_field {
            let introduced = matches!(before, "fn" | "struct" | "const" | "alias") || before == ">" && after == ":";
            found.push(Word { text, offset, is_called: after == "(", is_declared: depth == 0 && introduced });
        }
    }
    found.into_iter()
}

/// Each run of letters and digits, and each other sign, with its offset.
fn tokens(source: &str) -> Vec<(usize, &str)> {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let (mut tokens, mut offset, mut open_comments) = (Vec::new(), 0, 0_usize);
    while let Some(first) = source[offset..].chars().next() {
        let rest = &source[offset..];
        let mut length = first.len_utf8();
        if rest.starts_with("/*") {
            (open_comments, length) = (open_comments + 1, 2);
        } else if open_comments > 0 {
            if rest.starts_with("*/") {
                (open_comments, length) = (open_comments - 1, 2);
            }
        } else if rest.starts_with("//") {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if !first.is_whitespace() {
            if is_letter(first) {
                length = rest.find(|letter| !is_letter(letter)).unwrap_or(rest.len());
            }
            tokens.push((offset, &rest[..length]));
        }
        offset += length;
    }
    tokens
}

#[cfg(test)]
mod tests {
    #[test]
    fn comments_and_fields_are_passed_over() {
        let source = "struct A { b: C } /* d /* e */ f */ var<private> g: A; // h\nfn i(j: u32) { const k = l(g.b); }";
        let select = |test: fn(&super::Word) -> bool| -> String {
            super::words(source).filter(|word| word.text.len() == 1 && test(word)).map(|word| word.text).collect()
        };
        assert_eq!(select(|_| true), "ACgAijklg");
        assert_eq!(select(|word| word.is_declared), "Agi");
        assert_eq!(select(|word| word.is_called), "il");
    }
}
