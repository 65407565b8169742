#![no_main]

use modclash_fuzz::formats::declarations::{self, Declaration};
use modclash_fuzz::formats::startup::{GoFile, Startup, schema_url, sql_driver};
use modclash_fuzz::formats::tokens::{self, Kind, Token};
use modclash_fuzz::formats::{header, skim};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let tokens = tokens::scan(text);
    check_tokens(text, &tokens.list);
    for directive in tokens.directives {
        assert!(text[offset(text, directive)..].starts_with("//go:") && !directive.contains('\n'));
    }
    check_statements(&tokens.list);
    for declaration in declarations::read(&tokens.list).1 {
        check_declaration(&declaration);
    }
    for declaration in declarations::read(&skim::scan(text).list).1 {
        check_declaration(&declaration);
    }
    check_imports(text, &tokens.list);
    check_startup(text);
});

/// Where a part of the text starts. It panics if the part is not from the text.
fn offset(text: &str, part: &str) -> usize {
    let (outer, inner) = (text.as_bytes().as_ptr_range(), part.as_bytes().as_ptr_range());
    assert!(outer.start <= inner.start && inner.end <= outer.end, "{part:?} is outside the text");
    inner.start as usize - outer.start as usize
}

/// The tokens are in order, and only space and comments lie between them.
fn check_tokens(text: &str, list: &[Token]) {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut end = 0;
    for token in list {
        let start = offset(text, token.text);
        assert!(end <= start && !token.text.is_empty(), "{token:?} is out of order, or empty");
        assert_blank(&text[end..start]);
        if let Kind::Mark(mark) = token.kind {
            assert_eq!(token.text.as_bytes(), [mark]);
        }
        end = start + token.text.len();
    }
    assert_blank(&text[end..]);
}

fn assert_blank(mut gap: &str) {
    loop {
        gap = gap.trim_start_matches([' ', '\t', '\r', '\n']);
        let (comment, closer) = match gap.split_at_checked(2) {
            Some(("//", comment)) => (comment, "\n"),
            Some(("/*", comment)) => (comment, "*/"),
            _ => return assert_eq!(gap, "", "code that is in no token"),
        };
        gap = comment.split_once(closer).map_or("", |(_, rest)| rest);
    }
}

/// The places of the tokens that are not the end of a statement.
fn places<'t, 'a: 't>(list: impl IntoIterator<Item = &'t Token<'a>>) -> Vec<*const u8> {
    list.into_iter().filter(|token| token.kind != Kind::End).map(|token| token.text.as_ptr()).collect()
}

/// The statements hold each token once.
fn check_statements(list: &[Token]) {
    assert_eq!(places(tokens::statements(list).flatten()), places(list));
}

fn texts<'a>(list: &[Token<'a>]) -> Vec<&'a str> {
    list.iter().filter(|token| token.kind != Kind::End).map(|token| token.text).collect()
}

/// What is written for a declaration has its tokens, after a keyword at most.
fn check_declaration(declaration: &Declaration) {
    assert!(declaration.tokens.is_sorted_by(|one, next| one.text.as_ptr() < next.text.as_ptr()));
    let mut written = String::new();
    declaration.write_to(&mut written);
    assert!(written.ends_with('\n'));
    // A literal that is not closed takes in what is written after it.
    if declaration.tokens.iter().any(is_unclosed) {
        return;
    }
    let (expected, found) = (texts(&declaration.tokens), texts(&tokens::scan(&written).list));
    assert!(
        found.ends_with(&expected) && found.len() <= expected.len() + 1,
        "{expected:?} became {written:?}"
    );
}

fn is_unclosed(token: &Token) -> bool {
    token.kind == Kind::Literal && tokens::scan(&format!("{} x", token.text)).list.len() != 2
}

/// The two readers of imports agree on a well-formed header.
fn check_imports(text: &str, list: &[Token]) {
    let Some(length) = well_formed_header(list) else { return };
    let header = header::scan(text.as_bytes());
    assert!(!header.is_malformed);
    assert_eq!(header.package, list[1].text);
    let mut expected = Vec::new();
    for import in declarations::read(&list[..length]).0 {
        let line = 1 + text[..offset(text, import.path.text)].matches('\n').count();
        expected.push(header::Import { path: import.package(), line: line as u32 });
    }
    assert_eq!(header.imports, expected);
}

/// How many tokens the package clause and the imports have, if they follow Go's grammar.
fn well_formed_header(list: &[Token]) -> Option<usize> {
    let [package, name, end, rest @ ..] = list else { return None };
    if package.text != "package" || name.kind != Kind::Word || end.kind != Kind::End {
        return None;
    }
    let mut rest = rest;
    while let [keyword, after @ ..] = rest {
        match keyword.text {
            "import" => rest = after_end(after_imports(after)?)?,
            "const" | "func" | "type" | "var" => break,
            _ => return None,
        }
    }
    Some(list.len() - rest.len())
}

fn after_end<'t, 'a>(list: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    match list {
        [] => Some(list),
        [end, rest @ ..] if end.kind == Kind::End => Some(rest),
        _ => None,
    }
}

/// What follows one import, or a group of them.
fn after_imports<'t, 'a>(list: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    if !list.first()?.is(b'(') {
        return after_import(list);
    }
    let mut rest = &list[1..];
    while !rest.first()?.is(b')') {
        rest = after_import(rest)?;
        if !rest.first()?.is(b')') {
            rest = after_end(rest)?;
        }
    }
    Some(&rest[1..])
}

fn after_import<'t, 'a>(list: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    let has_name = list.first()?.kind == Kind::Word || list[0].is(b'.');
    let (path, rest) = list[usize::from(has_name)..].split_first()?;
    // The one escape that is let through stands for a slash.
    let plain =
        if path.text.starts_with('"') { path.text.replace("\\x2f", "/") } else { path.text.to_owned() };
    let ([b'"', body @ .., b'"'] | [b'`', body @ .., b'`']) = plain.as_bytes() else { return None };
    let is_valid = !body.is_empty() && !body.iter().any(|byte| b"\"`\\\n".contains(byte));
    is_valid.then_some(rest)
}

/// The readers of start-up code look only at files with certain imports, so the text is given those.
fn check_startup(code: &str) {
    let imports = [sql_driver::PACKAGE, schema_url::PACKAGE].map(|path| format!("import \"{path}\"\n"));
    let text = format!("package p\n{}{code}", imports.concat());
    let file = GoFile { name: "p.go".into(), text: &text };
    let Some(startup) = Startup::of(&file, "".into(), &|| vec![text.clone()]) else { return };
    let lines = 1..=text.split('\n').count() as u32;
    for merge in startup.merges {
        assert!(lines.contains(&merge.line) && lines.contains(&merge.url_line), "{merge:?}");
    }
}
