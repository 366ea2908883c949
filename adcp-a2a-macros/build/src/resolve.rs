//! Follows a path in `skills(..)` to its function, through modules, imports and globs.

use std::collections::{BTreeMap, BTreeSet};

use adcp_a2a_card::SkillInfo;

use crate::modules::{ModuleId, Modules, text};

/// Each skill, by its module and its function's name, with whether it is public.
pub(crate) type Skills = BTreeMap<(ModuleId, String), (SkillInfo, bool)>;

pub(crate) struct Resolver<'a> {
    pub(crate) modules: &'a Modules<'a>,
    pub(crate) skills: &'a Skills,
    /// The package's library, which its binaries reach by name.
    pub(crate) library: Option<ModuleId>,
}

#[derive(Clone, Copy)]
enum Found {
    Module(ModuleId),
    Skill(SkillInfo),
}

/// The look-ups under way or failed. Globs may form cycles, and none is worth trying twice.
type Tried = BTreeSet<(ModuleId, String, ModuleId)>;

impl Resolver<'_> {
    pub(crate) fn skill(&self, from: ModuleId, path: &syn::Path) -> Option<SkillInfo> {
        let start = path.leading_colon.map(|_| String::new());
        let segments = path.segments.iter().map(|segment| text(&segment.ident));
        let path: Vec<String> = start.into_iter().chain(segments).collect();
        match self.path(from, &path, &mut Tried::new())? {
            Found::Skill(skill) => Some(skill),
            Found::Module(_) => None,
        }
    }

    fn path(&self, from: ModuleId, path: &[String], tried: &mut Tried) -> Option<Found> {
        let root = self.modules.lineage(from).last()?;
        let (mut found, rest) = match path {
            [empty, name, rest @ ..] if empty.is_empty() && name == "self" => {
                (Found::Module(root), rest)
            }
            [empty, name, rest @ ..] if empty.is_empty() => (self.library(name)?, rest),
            [first, rest @ ..] => {
                let found = match first.as_str() {
                    "crate" => Found::Module(root),
                    name => self
                        .member(from, name, from, tried)
                        .or_else(|| self.library(name))?,
                };
                (found, rest)
            }
            [] => return None,
        };
        for name in rest {
            let Found::Module(module) = found else {
                return None;
            };
            found = self.member(module, name, from, tried)?;
        }
        Some(found)
    }

    fn library(&self, name: &str) -> Option<Found> {
        self.library
            .filter(|id| self.modules.all[*id].name == name)
            .map(Found::Module)
    }

    /// What `name` means in `module`, as far as `viewer` may see it.
    fn member(
        &self,
        module: ModuleId,
        name: &str,
        viewer: ModuleId,
        tried: &mut Tried,
    ) -> Option<Found> {
        match name {
            "self" => return Some(Found::Module(module)),
            "super" => return self.modules.all[module].parent.map(Found::Module),
            _ => {}
        }
        let attempt = (module, name.to_owned(), viewer);
        if !tried.insert(attempt.clone()) {
            return None;
        }
        let is_inside = self.modules.lineage(viewer).any(|id| id == module);
        let (found, is_public) = self
            .declared(module, name)
            .or_else(|| self.imported(module, name, tried))?;
        tried.remove(&attempt);
        (is_public || is_inside).then_some(found)
    }

    fn declared(&self, module: ModuleId, name: &str) -> Option<(Found, bool)> {
        if let Some((skill, is_public)) = self.skills.get(&(module, name.to_owned())) {
            return Some((Found::Skill(*skill), *is_public));
        }
        let mut modules = self.modules.all.iter().enumerate();
        let (id, child) =
            modules.find(|(_, child)| child.parent == Some(module) && child.name == name)?;
        Some((Found::Module(id), child.is_public))
    }

    fn imported(&self, module: ModuleId, name: &str, tried: &mut Tried) -> Option<(Found, bool)> {
        let imports = &self.modules.all[module].imports;
        let named = imports
            .iter()
            .filter(|import| import.name.as_deref() == Some(name));
        let mut globs: Vec<_> = imports
            .iter()
            .filter(|import| import.name.is_none())
            .collect();
        // A name that comes by several globs is as public as the most public of them.
        globs.sort_by_key(|glob| !glob.is_public);
        named.chain(globs).find_map(|import| {
            let found = match (&import.name, self.path(module, &import.path, tried)?) {
                (Some(_), found) => found,
                (None, Found::Module(source)) => self.member(source, name, module, tried)?,
                (None, Found::Skill(_)) => return None,
            };
            Some((found, import.is_public))
        })
    }
}
