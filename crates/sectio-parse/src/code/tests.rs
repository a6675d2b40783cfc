use std::fmt::Write;
use std::path::PathBuf;

use expect_test::expect_file;

use super::languages::LANGUAGES;
use super::*;
use crate::SectionKind;
use crate::testing::parsed;

/// Each file in `tests/code` but the snapshots, with its text.
fn fixtures() -> Vec<(PathBuf, String)> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/code")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path()).filter(|path| path.extension().unwrap() != "snap");
    let read = |path: &PathBuf| std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    paths.map(|path| (path.clone(), read(&path))).collect()
}

/// The definitions with the lines of their parts, then the references and warnings.
fn describe(document: &Document) -> String {
    let mut out = String::new();
    for section in &document.sections {
        let SectionKind::Definition(sort) = section.kind else { continue };
        let lines = |span| document.line_range(span);
        let (indent, anchor) = ("  ".repeat(section.depth - 1), section.anchor.as_ref().unwrap());
        write!(out, "{indent}{} {sort} #{anchor} `{}`", lines(&section.span), section.title).unwrap();
        write!(out, " head {}", lines(&section.head)).unwrap();
        match &section.body {
            Some(body) if body.is_empty() => out.push_str(" body empty\n"),
            Some(body) => writeln!(out, " body {}", lines(body)).unwrap(),
            None => out.push('\n'),
        }
    }
    let References { imports, calls } = references(document);
    let imports: Vec<_> = imports.into_iter().map(|import| import.module).collect();
    let calls = calls.into_iter().map(|Call { offset, name, qualifier }| {
        assert!(document.text[offset..].starts_with(&name));
        qualifier.map_or(name.clone(), |qualifier| format!("{qualifier}.{name}"))
    });
    let calls: Vec<_> = calls.collect();
    writeln!(out, "imports: {imports:?}\ncalls: {calls:?}\nwarnings: {:?}", document.warnings).unwrap();
    out
}

#[test]
fn fixtures_match_their_snapshots_with_any_line_ends() {
    for (path, source) in fixtures() {
        let name = path.to_str().unwrap();
        let described = describe(&parsed(name, &source));
        expect_file![format!("{name}.snap")].assert_eq(&described);
        for resaved in [source.replace('\n', "\r\n"), source.replace('\n', "\r"), source.trim_end().into()] {
            assert_eq!(describe(&parsed(name, &resaved)), described, "{name}");
        }
    }
}

#[test]
fn every_language_has_a_fixture() {
    let formats: Vec<_> = fixtures()
        .iter()
        .map(|(path, source)| Format::detect(path.to_str().unwrap(), source).name())
        .collect();
    for language in LANGUAGES {
        assert!(formats.contains(&language.name), "{}", language.name);
    }
}
