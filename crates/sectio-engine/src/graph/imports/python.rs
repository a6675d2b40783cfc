//! Python's imports: dotted names, relative to the importer or to a folder on the search path.

use std::collections::{BTreeMap, BTreeSet};

use super::{Importer, Module};
use crate::base::paths::{folders_from, join};
use crate::graph::catalog::Catalog;
use crate::index::IndexRecord;

pub(super) fn resolve(importer: &Importer, module: &str, member: Option<&str>) -> Module {
    // In `from a import b`, `b` is either a module itself or something that `a` defines.
    if let Some(member) = member {
        let separator = if module.ends_with('.') { "" } else { "." };
        let submodule = find_module(importer, &format!("{module}{separator}{member}"));
        if submodule.is_some() {
            return importer.module(submodule);
        }
    }
    match find_module(importer, module) {
        Some(file) => importer.module(Some(file)),
        None => match find_folder(importer, module) {
            Some(folder) => Module::Folder(folder),
            None if module.starts_with('.') => Module::Lost,
            None => Module::Outside,
        },
    }
}

/// For a relative import, the folder where its name starts, and that name.
fn relative<'a>(importer: &Importer, module: &'a str) -> Option<(String, &'a str)> {
    let name = module.trim_start_matches('.');
    let levels_up = (module.len() - name.len()).checked_sub(1)?;
    Some((join(importer.folder(), &"../".repeat(levels_up))?, name))
}

fn find_module<'a>(importer: &Importer<'a>, module: &str) -> Option<&'a IndexRecord> {
    if module.starts_with('.') {
        let (package, name) = relative(importer, module)?;
        return module_in(importer.catalog(), &package, name);
    }
    if let Some(file) = on_search_path(importer, module) {
        return Some(file);
    }
    // The workspace's folder may itself be a package.
    let root = importer.modules.manifests.documents.files().path();
    let (top_package, rest) = module.split_once('.').unwrap_or((module, ""));
    if root.file_name()? == top_package {
        return module_in(importer.catalog(), "", rest);
    }
    let package = &importer.modules.python_root_package;
    if package
        .get_or_init(|| root_package(importer.catalog()))
        .as_deref()
        == Some(top_package)
    {
        importer.has_guessed.set(true);
        return module_in(importer.catalog(), "", rest);
    }
    None
}

/// The name by which the root's files import each other, where the root is a package in a folder
/// of another name, as in a container's `/app`.
///
/// Of the modules that are imported from it, several and most must be the root's. One alone proves
/// nothing: `logging.config` is not the root's `config.py`.
fn root_package(catalog: &Catalog) -> Option<String> {
    catalog.record("__init__.py")?;
    let mut imported = BTreeSet::new();
    let add = |module: &str, _: Option<&str>, _: &[usize]| _ = imported.insert(module.to_owned());
    catalog.imports(add).ok()?;

    // For each package: how many of its modules the root has, and how many it lacks.
    let mut counts: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    for module in &imported {
        if let Some((package, rest)) = module.split_once('.')
            && !package.is_empty()
        {
            let (found, lacking) = counts.entry(package).or_default();
            match module_in(catalog, "", rest) {
                Some(_) => *found += 1,
                None => *lacking += 1,
            }
        }
    }
    counts.retain(|_, (found, lacking)| *found > 1 && found > lacking);
    let (package, _) = counts.into_iter().max_by_key(|&(_, (found, _))| found)?;
    Some(package.to_owned())
}

/// A package without an `__init__.py`, which is any folder with Python in it.
fn find_folder(importer: &Importer, module: &str) -> Option<String> {
    let has_python = |folder: &String| {
        let mut files = importer.catalog().under(folder);
        files.any(|record| record.path.ends_with(".py"))
    };
    if let Some((package, name)) = relative(importer, module) {
        return join(&package, &name.replace('.', "/")).filter(has_python);
    }
    folders_from(importer.folder())
        .filter(|base| importer.file_at(base, "__init__.py").is_none())
        .filter_map(|base| join(base, &module.replace('.', "/")))
        .find(has_python)
}

/// The nearest module of this name, taking any folder that is not a package to be on the search
/// path. That is why `import json` never means `app/json.py`.
fn on_search_path<'a>(importer: &Importer<'a>, name: &str) -> Option<&'a IndexRecord> {
    let as_module: Vec<_> = name.split('.').collect();
    let as_package = [&as_module[..], &["__init__"]].concat();
    let mut files = Vec::new();
    for components in [as_module, as_package] {
        for record in importer.files_ending_in(&components) {
            if let Some(base) = folders_from(&record.path).nth(components.len())
                && importer.file_at(base, "__init__.py").is_none()
            {
                files.extend(module_in(importer.catalog(), base, name));
            }
        }
    }
    importer.nearest(files)
}

/// The file of a dotted name that starts at a folder. A package wins over a module.
pub(super) fn module_in<'a>(
    catalog: &'a Catalog,
    folder: &str,
    name: &str,
) -> Option<&'a IndexRecord> {
    let path = join(folder, &name.replace('.', "/"))?;
    ["/__init__.py", ".py", "/__init__.pyi", ".pyi"]
        .iter()
        .find_map(|ending| catalog.record(format!("{path}{ending}").trim_start_matches('/')))
}
