//! Picks a file's format by its name, or failing that by its content.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::{Format, Kind, changelog, man, plain, xml};
use crate::code;
use crate::extractors::{EXTRACTORS, Extractor};
use crate::lines::with_line_feeds;

/// How much of a text tells its format.
const SAMPLE_BYTES: usize = 32 << 10;

/// Formats, each with its lower-case extensions and whole file names, separated by spaces.
type FileNames = &'static [(Format, &'static str)];

pub(super) static FORMATS: FileNames = &[
    (
        Format::Markdown,
        ".md .markdown .mdown .mkd .mdc .rmd .qmd llms.txt llms-full.txt",
    ),
    (Format::Mdx, ".mdx"),
    (Format::Html, ".html .htm .xhtml"),
    (Format::Rst, ".rst .rest"),
    (Format::AsciiDoc, ".adoc .asciidoc"),
    (Format::Org, ".org"),
    (Format::Latex, ".tex .ltx .latex"),
    (Format::Man, ".man .mdoc"),
    (Format::DocBook, ".docbook .dbk"),
    (Format::Jats, ".jats .nxml"),
    (Format::Notebook, ".ipynb"),
    (
        Format::Json,
        ".json .jsonc .json5 .geojson .jsonld .webmanifest .har .avsc .code-workspace .babelrc \
         .swcrc .jshintrc composer.lock pipfile.lock flake.lock deno.lock bun.lock",
    ),
    (Format::Yaml, ".yaml .yml .cff .clang-format .clang-tidy"),
    (Format::Toml, ".toml pipfile cargo.lock poetry.lock uv.lock"),
    (Format::Csv, ".csv .psv"),
    (Format::Tsv, ".tsv .tab"),
];

/// For files that no format or language claims. Here a name also stands for its variants: `readme`
/// for `README.de`, `license` for `LICENSE-MIT`.
static FALLBACKS: FileNames = &[
    (
        Format::Text,
        ".txt .text readme license licence copying copyright notice authors contributors \
         contributing install todo faq hacking thanks",
    ),
    (
        Format::Changelog,
        "changelog changes history news release releases relnotes",
    ),
    (
        Format::UnparsedCode,
        ".scss .sass .less .styl .pl .pm .t .asm .s .thrift .graphql .gql .prisma \
         .mk .mak .cmake .m4 .am .ac .bzl .bazel .gradle .groovy .r .jl .hs .ml .mli .fs .fsx \
         .vb .erl .hrl .clj .cljs .el .lisp .scm .rkt .nim .nix .v .sv .vhd .vhdl .f .f90 .f95 \
         .pas .d .m .mm .cu .glsl .hlsl .wgsl .wat .sol .elm .tcl .awk .sed .vim .fish .zsh \
         .ps1 .psm1 .bat .cmd .pyx .pxd .astro .vue .svelte .erb .ejs .hbs .j2 .jinja .twig \
         .jsp .cshtml .razor .sty .cls .xsl .xslt .y .l .ld .sql .dockerfile makefile \
         gnumakefile dockerfile containerfile justfile jenkinsfile cmakelists.txt meson.build",
    ),
    (
        Format::UnparsedConfig,
        ".ini .cfg .conf .config .cnf .properties .env .xml .xsd .plist .csproj .fsproj .vbproj \
         .vcxproj .props .targets .sln .resx .svg .hcl .ron .edn .lock .service \
         .socket .timer .desktop .reg go.mod go.sum go.work requirements.txt \
         requirements-dev.txt constraints.txt robots.txt manifest.in codeowners procfile",
    ),
];

static FORMATS_BY_NAME: LazyLock<HashMap<&str, Format>> = LazyLock::new(|| by_name(FORMATS));
static FALLBACKS_BY_NAME: LazyLock<HashMap<&str, Format>> = LazyLock::new(|| by_name(FALLBACKS));

impl Format {
    /// Goes by the file's name in any case, else by its content. `text` may be empty.
    pub fn detect(path: &str, text: &str) -> Self {
        let path = crate::unpacked_name(path);
        if let Some(extractor) = Self::extractor_for(path) {
            return Self::Extracted(extractor);
        }
        let file = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
        let extension = file.rfind('.').map_or("", |dot| &file[dot..]);
        let look_up = |name: &str| FORMATS_BY_NAME.get(name).copied();
        if let Some(format) = look_up(extension).or_else(|| look_up(&file)) {
            return format;
        }
        if let Some(language) = code::detect(&file, extension.trim_start_matches('.'), text) {
            return Self::Code(language);
        }
        fallback(&file, extension, text)
    }

    /// The extractor that reads the file at `path`, if the file is in a binary format.
    pub fn extractor_for(path: &str) -> Option<&'static Extractor> {
        let (_, extension) = crate::unpacked_name(path).rsplit_once('.')?;
        EXTRACTORS
            .iter()
            .copied()
            .find(|extractor| extension.eq_ignore_ascii_case(extractor.name))
    }
}

fn by_name(table: FileNames) -> HashMap<&'static str, Format> {
    let mut formats = HashMap::default();
    for &(format, names) in table {
        for name in names.split_ascii_whitespace() {
            formats.entry(name).or_insert(format);
        }
    }
    formats
}

fn fallback(file: &str, extension: &str, text: &str) -> Format {
    let text = &*with_line_feeds(&text[..text.floor_char_boundary(SAMPLE_BYTES)]);
    if text.starts_with("#!") {
        return Format::UnparsedCode;
    }
    // Sphinx publishes its sources so.
    if file.ends_with(".rst.txt") {
        return Format::Rst;
    }
    if let Some(format) = by_signature(text) {
        return format;
    }
    let stem = file.split(['.', '-', '_']).next().unwrap_or(file);
    let look_up = |name: &str| FALLBACKS_BY_NAME.get(name).copied();
    let by_stem = look_up(stem);
    let listed = look_up(file).or_else(|| look_up(extension)).or(by_stem);
    let is_like_readme = matches!(by_stem, Some(Format::Text | Format::Changelog));
    match listed {
        Some(format) if format.kind() != Kind::Doc => format,
        None if file.starts_with('.') => Format::UnparsedConfig,
        _ if opens_with_heading(text) && (is_like_readme || has_subheading(text)) => {
            Format::Markdown
        }
        _ if by_stem == Some(Format::Changelog) || changelog::opens_with_entry(text) => {
            Format::Changelog
        }
        Some(format) => format,
        None if plain::is_prose(text) => Format::Text,
        None => Format::Other,
    }
}

/// The format that a text declares near its start, whatever the file is called.
fn by_signature(text: &str) -> Option<Format> {
    if man::is_page(text) {
        return Some(Format::Man);
    }
    xml::vocabulary(text)
}

/// Whether a line like `## Title` stands between two blank ones, as no comment would.
fn has_subheading(text: &str) -> bool {
    let lines: Vec<_> = text.lines().collect();
    lines
        .windows(3)
        .any(|three| three[0].is_empty() && three[1].starts_with("## ") && three[2].is_empty())
}

/// Whether the text starts like Markdown, and not like a block of `#` comments.
fn opens_with_heading(text: &str) -> bool {
    let mut lines = text.trim_start().lines();
    let first = lines.next().unwrap_or_default();
    let second = lines.next().unwrap_or_default();
    let is_heading = first.starts_with("# ") || first.starts_with("## ");
    let continues_comment = second.starts_with("# ") || second.trim_end() == "#";
    is_heading && !continues_comment
}

#[cfg(test)]
mod tests {
    use crate::{Format, Kind};

    #[test]
    fn names_pick_the_format_and_the_kind() {
        for (file, format, kind) in [
            ("docs/Plan #2 [old].MD", Format::Markdown, Kind::Doc),
            ("LICENSE-MIT", Format::Text, Kind::Doc),
            ("README.de", Format::Text, Kind::Doc),
            ("news.xml", Format::UnparsedConfig, Kind::Config),
            ("src/CMakeLists.txt", Format::UnparsedCode, Kind::Code),
            ("Dockerfile.dev", Format::UnparsedCode, Kind::Code),
            ("site.scss", Format::UnparsedCode, Kind::Code),
            (".editorconfig", Format::UnparsedConfig, Kind::Config),
            ("md", Format::Other, Kind::Doc),
            ("a.pdf/build.log", Format::Other, Kind::Doc),
        ] {
            let detected = Format::detect(file, "");
            assert_eq!((detected, detected.kind()), (format, kind), "{file}");
        }
        assert!(!Format::detect("Manual.PDF", "").is_editable());
    }

    #[test]
    fn first_lines_decide_what_a_name_leaves_open() {
        for (file, text, format) in [
            ("install", "#!/usr/bin/perl\n", Format::UnparsedCode),
            ("CHANGELOG", "## 1.0\n\nFirst.\n", Format::Markdown),
            ("AUTHORS", "# Sorted\n# by name\n", Format::Text),
            ("hosts.txt", "# Hosts\n\na\n", Format::Text),
            ("notes.txt", "# Notes\n\n## Monday\n\na\n", Format::Markdown),
            (
                "GPL-3",
                "Everyone is permitted to copy this text.\n",
                Format::Text,
            ),
            (
                "build.log",
                "12:00:01 INFO the build of the project has started\n",
                Format::Other,
            ),
            ("install.1", ".\\\" A comment\n.TH INSTALL 1\n", Format::Man),
            (
                "nginx.conf.5.in",
                ".Dd May 1, 2024\n.Dt NGINX.CONF 5\n",
                Format::Man,
            ),
            (
                "ch1.xml",
                "<?xml version='1.0'?><!-- a --><chapter><title>",
                Format::DocBook,
            ),
            ("pone.xml", "<article><front><article-meta>", Format::Jats),
            (
                "shop.xml",
                "<book><price>3</price></book>",
                Format::UnparsedConfig,
            ),
            ("NEWS.txt", "1.0\n", Format::Changelog),
            (
                "old",
                "tide (1.0-1) unstable; urgency=low\n",
                Format::Changelog,
            ),
        ] {
            assert_eq!(Format::detect(file, text), format, "{file}");
        }
    }
}
