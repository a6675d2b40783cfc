//! Finds the workspace files that imports name, by convention and by the project's manifests.
//!
//! A language's row names its [`ModuleSystem`], and each of those has a module here. `edges` makes
//! the edges, and `manifests` reads files such as `go.mod`.

mod edges;
mod go;
mod manifests;
mod node;
mod path;
mod python;
mod qualified;
mod rust;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use sectio_parse::Format;
use sectio_parse::code::{Family, ModuleSystem};

pub use self::edges::{dependents, importers, outgoing};
use self::manifests::Manifests;
pub use self::path::literal_tail;
use super::catalog::{Catalog, nearest};
use super::resolve::FileId;
use crate::base::Kind;
use crate::base::paths::{extension, join, parent};
use crate::documents::Documents;
use crate::index::IndexRecord;

/// What an import names.
#[derive(Clone, PartialEq)]
pub enum Module {
    File(FileId),
    /// A package of Go, or one of Python that has no `__init__.py`.
    Folder(String),
    /// Nothing was found, but it is written like something in the workspace.
    Lost,
    Outside,
}

#[derive(Clone)]
pub struct ResolvedImport {
    pub module: Module,
    /// Several files fit, and the nearest was taken.
    pub is_guess: bool,
}

/// Resolves the imports of any file, and keeps what they have in common.
pub struct ModuleResolver<'a> {
    catalog: Rc<Catalog>,
    manifests: Manifests<'a>,
    /// The files of a family whose paths end alike, by that family's name and that ending.
    endings: RefCell<HashMap<(&'static str, String), Vec<FileId>>>,
    python_root_package: OnceCell<Option<String>>,
}

impl<'a> ModuleResolver<'a> {
    pub fn new(catalog: Rc<Catalog>, documents: &'a Documents) -> Self {
        Self {
            manifests: Manifests::new(Rc::clone(&catalog), documents),
            catalog,
            endings: RefCell::default(),
            python_root_package: OnceCell::new(),
        }
    }

    /// `path` is the importing file's. `member` is taken from the module, and may be one itself.
    pub fn resolve(
        &self,
        path: &str,
        family: &Family,
        module: &str,
        member: Option<&str>,
    ) -> ResolvedImport {
        let importer = Importer {
            modules: self,
            path,
            family,
            has_guessed: Cell::new(false),
        };
        let module = match family.modules {
            ModuleSystem::Go => go::resolve(&importer, module),
            ModuleSystem::Python => python::resolve(&importer, module, member),
            ModuleSystem::Node => node::resolve(&importer, module),
            ModuleSystem::Rust => importer.module(rust::resolve(&importer, module)),
            ModuleSystem::Paths { implied_extension } => {
                importer.module(path::resolve(&importer, module, implied_extension))
            }
            ModuleSystem::QualifiedNamesOrPaths {
                extension: of_paths,
            } if extension(module) == of_paths => {
                importer.module(path::resolve(&importer, module, None))
            }
            ModuleSystem::QualifiedNames | ModuleSystem::QualifiedNamesOrPaths { .. } => {
                importer.module(qualified::resolve(&importer, module))
            }
        };
        ResolvedImport {
            module,
            is_guess: importer.has_guessed.get(),
        }
    }

    /// The file of the Python module or package at a path without an extension.
    pub fn python_module_at(&self, path: &str) -> Option<FileId> {
        self.catalog
            .position(&python::module_in(&self.catalog, path, "")?.path)
    }

    /// The Rust file of this name in the same folder as the one at `path`.
    pub fn rust_module_beside(&self, path: &str, name: &str) -> Option<FileId> {
        self.catalog
            .position(&join(parent(path), &format!("{name}.rs"))?)
    }

    /// The root of the library that the file at `path` means by this name.
    pub fn rust_crate(&self, path: &str, name: &str) -> Option<FileId> {
        self.catalog
            .position(&rust::library(self, path, name)?.path)
    }
}

/// The family of a file of code, going by its name alone.
fn family_by_name(record: &IndexRecord) -> Option<&'static Family> {
    Some(&Format::detect(&record.path, "").language()?.family)
}

/// A file whose import is being resolved, and the look-ups that all module systems share.
struct Importer<'a> {
    modules: &'a ModuleResolver<'a>,
    path: &'a str,
    family: &'a Family,
    has_guessed: Cell<bool>,
}

impl<'a> Importer<'a> {
    fn catalog(&self) -> &'a Catalog {
        &self.modules.catalog
    }

    fn folder(&self) -> &'a str {
        parent(self.path)
    }

    fn module(&self, file: Option<&IndexRecord>) -> Module {
        let position = file.and_then(|record| self.catalog().position(&record.path));
        position.map_or(Module::Outside, Module::File)
    }

    /// The file at a relative path from a folder.
    fn file_at(&self, folder: &str, relative: &str) -> Option<&'a IndexRecord> {
        self.catalog().record(&join(folder, relative)?)
    }

    /// The files of this family whose path without its extension ends in these components.
    fn files_ending_in(&self, components: &[&str]) -> Vec<&'a IndexRecord> {
        let records = self.catalog().records();
        // Code whose name says nothing has a shebang, which could name any language.
        let may_be_in_family = |&id: &FileId| {
            records[id].kind == Kind::Code
                && family_by_name(&records[id]).is_none_or(|family| family == self.family)
        };
        let mut endings = self.modules.endings.borrow_mut();
        let files = endings
            .entry((self.family.name, components.join("/")))
            .or_insert_with(|| {
                let mut files = self.catalog().positions_ending_in(components);
                files.retain(may_be_in_family);
                files
            });
        files.iter().map(|&id| &records[id]).collect()
    }

    /// The one that is closest to the importing file.
    fn nearest(&self, records: Vec<&'a IndexRecord>) -> Option<&'a IndexRecord> {
        if records.iter().any(|record| record.path != records[0].path) {
            self.has_guessed.set(true);
        }
        nearest(self.path, records)
    }
}
