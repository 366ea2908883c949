//! The module trees of a package's crates, as configured for this build.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;
use syn::{Attribute, Expr, ExprLit, Lit, UseTree};

use crate::cfg::Configuration;
use crate::items::{Contents, Item, Kind};
use crate::package::Root;

/// A module's place in [`Modules::all`].
pub(crate) type ModuleId = usize;

pub(crate) struct Module {
    pub(crate) name: String,
    pub(crate) parent: Option<ModuleId>,
    pub(crate) is_public: bool,
    pub(crate) imports: Vec<Import>,
    /// The other items, any of which may be a skill or an agent.
    pub(crate) items: Vec<Item>,
}

pub(crate) struct Import {
    /// The name that it brings in; none for a glob.
    pub(crate) name: Option<String>,
    /// Its segments; the first is empty if the path starts with `::`.
    pub(crate) path: Vec<String>,
    pub(crate) is_public: bool,
}

/// Some module cannot be read, which rustc will report.
pub(crate) struct Unreadable;

pub(crate) struct Modules<'a> {
    pub(crate) all: Vec<Module>,
    /// Every file that was read, or looked for in vain.
    pub(crate) files: BTreeSet<PathBuf>,
    configuration: &'a Configuration,
    /// The files being read, so that one that includes itself is noticed.
    open: Vec<PathBuf>,
}

/// The directories that paths in a module start from.
struct Place {
    /// For `include!`.
    file: PathBuf,
    /// For `#[path]`.
    explicit: PathBuf,
    /// For `mod name;`.
    children: PathBuf,
}

impl<'a> Modules<'a> {
    pub(crate) fn new(configuration: &'a Configuration) -> Self {
        Self {
            all: Vec::new(),
            files: BTreeSet::new(),
            configuration,
            open: Vec::new(),
        }
    }

    pub(crate) fn add_crate(&mut self, root: &Root) -> Result<ModuleId, Unreadable> {
        let id = self.add_module(root.name.clone(), None, true);
        self.read_file(id, &root.file, None)?;
        Ok(id)
    }

    /// The module, its parent, and so on up to the crate's root.
    pub(crate) fn lineage(&self, id: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(id), |id| self.all[*id].parent)
    }

    fn add_module(&mut self, name: String, parent: Option<ModuleId>, is_public: bool) -> ModuleId {
        self.all.push(Module {
            name,
            parent,
            is_public,
            imports: Vec::new(),
            items: Vec::new(),
        });
        self.all.len() - 1
    }

    /// `children` is where the file's own modules are, if they are not beside it.
    fn read_file(
        &mut self,
        id: ModuleId,
        file: &Path,
        children: Option<PathBuf>,
    ) -> Result<(), Unreadable> {
        self.files.insert(file.to_owned());
        let identity = file.canonicalize().map_err(|_| Unreadable)?;
        if self.open.contains(&identity) {
            return Err(Unreadable);
        }
        let directory = file.parent().ok_or(Unreadable)?;
        let place = Place {
            file: directory.to_owned(),
            explicit: directory.to_owned(),
            children: children.unwrap_or_else(|| directory.to_owned()),
        };
        self.open.push(identity);
        let result = self.add_contents(id, Contents::read(file).ok_or(Unreadable)?, &place);
        self.open.pop();
        result
    }

    fn add_contents(
        &mut self,
        id: ModuleId,
        contents: Contents,
        place: &Place,
    ) -> Result<(), Unreadable> {
        if self
            .configuration
            .apply(contents.inner_attributes)
            .is_none()
        {
            // No path leads to a module that isn't compiled, and another may have its name.
            self.all[id].name.clear();
            return Ok(());
        }
        for Item { attributes, tokens } in contents.items {
            if let Some(attributes) = self.configuration.apply(attributes) {
                self.add_item(id, Item { attributes, tokens }, place)?;
            }
        }
        Ok(())
    }

    fn add_item(&mut self, id: ModuleId, item: Item, place: &Place) -> Result<(), Unreadable> {
        let is_public = item.is_public();
        let module = &mut self.all[id];
        let mut import = |name, path| {
            module.imports.push(Import {
                name,
                path,
                is_public,
            })
        };
        match item.kind() {
            Kind::Module { name, body } => {
                let child = self.add_module(text(&name), Some(id), is_public);
                self.read_module(child, body, explicit_path(&item.attributes), place)?;
            }
            Kind::Use(item) => {
                let start = item.leading_colon.map(|_| String::new());
                flatten(&item.tree, start.into_iter().collect(), &mut import);
            }
            Kind::ExternCrate(item) => {
                let name = item.rename.as_ref().map_or(&item.ident, |(_, name)| name);
                import(Some(text(name)), vec![String::new(), text(&item.ident)]);
            }
            Kind::Include(file) => self.read_file(id, &place.file.join(file), None)?,
            Kind::Other => module.items.push(item),
        }
        Ok(())
    }

    fn read_module(
        &mut self,
        id: ModuleId,
        body: Option<TokenStream>,
        path: Option<String>,
        outer: &Place,
    ) -> Result<(), Unreadable> {
        let explicit = path.map(|path| outer.explicit.join(path));
        let directory = outer.children.join(&self.all[id].name);
        match (body, explicit) {
            (Some(body), explicit) => {
                let directory = explicit.unwrap_or(directory);
                let place = Place {
                    file: outer.file.clone(),
                    explicit: directory.clone(),
                    children: directory,
                };
                self.add_contents(id, syn::parse2(body).map_err(|_| Unreadable)?, &place)
            }
            (None, Some(file)) => self.read_file(id, &file, None),
            (None, None) => {
                let beside = directory.with_extension("rs");
                let file = if beside.is_file() {
                    beside
                } else {
                    directory.join("mod.rs")
                };
                self.read_file(id, &file, Some(directory))
            }
        }
    }
}

/// An identifier without its `r#`.
pub(crate) fn text(ident: &Ident) -> String {
    ident.unraw().to_string()
}

fn explicit_path(attributes: &[Attribute]) -> Option<String> {
    let attribute = attributes
        .iter()
        .find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit {
            lit: Lit::Str(path),
            ..
        }) => Some(path.value()),
        _ => None,
    }
}

fn flatten(
    tree: &UseTree,
    mut path: Vec<String>,
    import: &mut dyn FnMut(Option<String>, Vec<String>),
) {
    let (last, rename) = match tree {
        UseTree::Path(segment) => {
            path.push(text(&segment.ident));
            return flatten(&segment.tree, path, import);
        }
        UseTree::Group(group) => {
            return group
                .items
                .iter()
                .for_each(|tree| flatten(tree, path.clone(), import));
        }
        UseTree::Glob(_) => return import(None, path),
        UseTree::Name(name) => (&name.ident, None),
        UseTree::Rename(rename) => (&rename.ident, Some(text(&rename.rename))),
    };
    if last != "self" || path.is_empty() {
        path.push(text(last));
    }
    import(rename.or_else(|| path.last().cloned()), path);
}
