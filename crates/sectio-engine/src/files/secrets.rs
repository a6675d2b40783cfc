//! Which files are secret without anyone saying so: by their name, and by what they hold.

use std::path::Path;

use sectio_parse::{Format, Kind};

use crate::base::paths::file_name;
use crate::base::redact::{Redactor, private_keys};

/// How the paths of credentials files end, in lower case.
#[rustfmt::skip]
const SECRET_PATHS: &[&str] = &[
    ".netrc", "_netrc", ".authinfo", ".git-credentials", ".htpasswd", ".pypirc", ".pgpass", "pgpass.conf",
    ".my.cnf", ".mylogin.cnf", ".s3cfg", ".boto", ".dockercfg", ".vault-token", ".vault_pass", ".vault-pass",
    ".dev.vars", ".renviron", ".secrets", "kubeconfig", ".credentials.json", "credentials.tfrc.json",
    "application_default_credentials.json", "msal_token_cache.json", "rclone.conf",
    ".aws/credentials", ".azure/accesstokens.json", ".cargo/credentials", ".cargo/credentials.toml",
    ".codex/auth.json", ".composer/auth.json", ".docker/config.json", ".gem/credentials", ".gemini/oauth_creds.json",
    ".kube/config", ".streamlit/secrets.toml", ".config/git/credentials", ".config/gh/hosts.yml",
    "containers/auth.json", "github-copilot/apps.json", "github-copilot/hosts.json", "huggingface/token",
];

#[rustfmt::skip]
const SECRET_EXTENSIONS: &[&str] = &[
    "pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "keytab", "kdbx", "kubeconfig", "tfstate",
];

/// Each may go on with any word, as `id_rsa_work` does.
const SSH_KEY_NAMES: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];

/// Often harmless settings, and so secret only when they hold a secret.
#[rustfmt::skip]
const SETTINGS_FILES: &[&str] = &[
    ".npmrc", ".yarnrc", ".yarnrc.yml", ".terraformrc", "pip.conf", "nuget.config", "gradle.properties",
    "credentials", "credentials.json", "credentials.yml", "credentials.yaml", "credentials.toml", "credentials.ini",
    "secret.json", "secrets.json", "secrets.yml", "secrets.yaml", "secrets.toml", "token.json",
];

/// Words that mark a file as a model for the real one, as in `.env.example`.
#[rustfmt::skip]
const SAMPLE_WORDS: &[&str] = &["example", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema"];

/// Words that follow `env` in the name of a file of variables, as in `app.env.production`.
#[rustfmt::skip]
const STAGE_WORDS: &[&str] = &["local", "dev", "development", "staging", "prod", "production", "secret"];

/// Words that people and editors add to the name of a copy. Numbers count too.
#[rustfmt::skip]
const COPY_WORDS: &[&str] = &[
    "bak", "bk", "bkp", "backup", "copy", "old", "new", "orig", "original", "prev", "rej", "save", "saved", "tmp", "txt",
];

/// Source code and prose quote keys in tests and examples. Such a file is secret only if it is at
/// most this many times as long as its keys.
const MAX_TIMES_KEY_LENGTH: usize = 4;
/// A longer one is not searched at all, which keeps `grep` quick.
const MAX_WRAPPED_KEY_BYTES: usize = 16 << 10;

/// Whether a path is that of a key or a credentials file, or of a copy of one.
pub fn is_secret_path(absolute: &Path) -> bool {
    let name = absolute.file_name().unwrap_or_default().to_string_lossy();
    let name = name.to_ascii_lowercase();
    let folder = absolute.parent().unwrap_or(absolute);
    originals(sectio_parse::unpacked_name(&name)).any(|name| is_secret_name(name, folder))
}

/// A name, and then each name that it may be a copy of: `.env.bak~`, `.env.bak`, `.env`.
fn originals(name: &str) -> impl Iterator<Item = &str> {
    // Emacs saves `#name#`.
    let name = name.trim_start_matches('#');
    std::iter::successors(Some(name), |&name| {
        let is_separator = |c: char| !c.is_alphanumeric();
        let (before, last_word) = name.rsplit_once(is_separator)?;
        let is_number = last_word.bytes().all(|byte| byte.is_ascii_digit());
        if is_number || COPY_WORDS.contains(&last_word) {
            return Some(before);
        }
        None
    })
}

fn is_secret_name(name: &str, folder: &Path) -> bool {
    if is_file_of_variables(name) {
        return !is_sample(name);
    }
    // Here `.pem` is a key too, although it has no stem.
    let has_secret_extension = match name.rsplit_once('.') {
        Some((_, extension)) => SECRET_EXTENSIONS.contains(&extension),
        None => SSH_KEY_NAMES.iter().any(|start| name.starts_with(start)),
    };
    has_secret_extension
        || SECRET_PATHS
            .iter()
            .any(|end| path_ends_in(folder, name, end))
}

/// `.env`, `.env-prod`, `.envrc.local`, `prod.env` or `app.env.local`, but not `env.py`.
fn is_file_of_variables(name: &str) -> bool {
    if let Some(rest) = name.strip_prefix(".envrc").or(name.strip_prefix(".env")) {
        let is_types = rest.ends_with(".d.ts");
        return !rest.starts_with(char::is_alphabetic) && !is_types;
    }
    match name.rsplit_once('.') {
        Some((_, "env")) => true,
        Some((before, last)) => {
            (before == "env" || before.ends_with(".env")) && STAGE_WORDS.contains(&last)
        }
        None => false,
    }
}

fn is_sample(name: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_alphanumeric());
    words.any(|word| SAMPLE_WORDS.contains(&word))
}

fn path_ends_in(folder: &Path, name: &str, end: &str) -> bool {
    // Every file of a walk meets every ending, and nearly all differ from it in the last letter.
    if end.as_bytes().last() != name.as_bytes().last() {
        return false;
    }
    let Some(before) = end.strip_suffix(name) else {
        return false;
    };
    if !before.is_empty() && !before.ends_with('/') {
        return false;
    }
    let mut steps = folder.iter().rev();
    let mut wanted = before.split_terminator('/').rev();
    wanted.all(|wanted| {
        steps
            .next()
            .is_some_and(|step| step.eq_ignore_ascii_case(wanted))
    })
}

/// Whether a file is secret for what it holds.
pub fn is_secret_content(path: &str, bytes: &[u8]) -> bool {
    let path = sectio_parse::unpacked_name(path);
    // PowerShell's `>` writes UTF-16.
    let is_utf16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    if is_utf16 && let Ok(decoded) = sectio_parse::decode(bytes) {
        return holds_secret(path, decoded.text.as_bytes());
    }
    holds_secret(path, bytes)
}

fn holds_secret(path: &str, bytes: &[u8]) -> bool {
    if opens_with_key(bytes) {
        return true;
    }
    if is_settings_file(path) {
        let secrets = Redactor::default().find(&String::from_utf8_lossy(bytes));
        return !secrets.is_empty();
    }
    if bytes.len() > MAX_WRAPPED_KEY_BYTES && is_source_or_prose(path) {
        return false;
    }
    let key_bytes: usize = private_keys::find(bytes).iter().map(|key| key.len()).sum();
    key_bytes > 0 && (bytes.len() <= key_bytes * MAX_TIMES_KEY_LENGTH || !is_source_or_prose(path))
}

/// Whether bytes from the middle of a long file could make it secret. Only all of it can tell.
pub fn may_make_secret(path: &str, part: &[u8]) -> bool {
    !is_source_or_prose(path) && private_keys::may_be_in(part)
}

fn opens_with_key(bytes: &[u8]) -> bool {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let Some(rest) = bytes.trim_ascii_start().strip_prefix(b"-----BEGIN ") else {
        return false;
    };
    let first_line = rest.split(|&byte| byte == b'\n').next().unwrap_or(rest);
    memchr::memmem::find(first_line, b"PRIVATE KEY").is_some()
}

fn is_settings_file(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let is_listed = |name: &str| {
        // Google names a download `client_secret_ID.json`.
        let is_oauth_client = name.starts_with("client_secret") && name.ends_with(".json");
        SETTINGS_FILES.contains(&name) || name.ends_with(".tfvars") || is_oauth_client
    };
    originals(&name).any(is_listed) && !is_sample(&name)
}

fn is_source_or_prose(path: &str) -> bool {
    let format = Format::detect(path, "");
    let is_data = format.kind() == Kind::Config || format.is_table() || format == Format::Other;
    !is_data
}
