//! Go's imports: a package is a folder below the `go.mod` that names its module.

use super::manifests::nearest_package;
use super::{Importer, Module};
use crate::base::paths::{extension, folders_from, join, parent};

pub(super) fn resolve(importer: &Importer, package: &str) -> Module {
    let modules = importer.modules.manifests.go_modules();
    // The longest module path wins, since one module may lie inside another.
    let in_modules = folders_from(package).filter_map(|module| {
        let root = nearest_package(modules, module, importer.path)?;
        join(root, &package[module.len()..])
    });
    let vendored = folders_from(importer.folder())
        .filter_map(|folder| join(folder, &format!("vendor/{package}")));
    let mut folders = in_modules.chain(vendored);
    match folders.find(|folder| importer.catalog().under(folder).next().is_some()) {
        Some(folder) => Module::Folder(folder),
        // The `go.mod` is above the root, or there is none, so any path with a host's name could
        // be the workspace's own.
        None if modules.is_empty() && package.contains('.') => {
            folder_by_ending(importer, package).map_or(Module::Lost, Module::Folder)
        }
        None => Module::Outside,
    }
}

/// The folder of Go files whose path from the root is the longest ending of the package's.
fn folder_by_ending(importer: &Importer, package: &str) -> Option<String> {
    let has_go_files = |folder: &&str| {
        let mut paths = importer.catalog().under(folder).map(|record| &record.path);
        paths.any(|path| parent(path) == *folder && extension(path) == "go")
    };
    let mut endings = package.match_indices('/').map(|(at, _)| &package[at + 1..]);
    // A package cannot import itself.
    let folder = endings.find(|folder| *folder != importer.folder() && has_go_files(folder))?;
    importer.has_guessed.set(true);
    Some(folder.to_owned())
}
