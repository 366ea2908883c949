//! From a package's modules to the cards of its agents.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use adcp_a2a_card::{AgentInfo, BuiltCards, Provider, SkillInfo};
use adcp_a2a_syntax::{Agent, Skill};
use proc_macro2::TokenStream;
use quote::quote;
use syn::Meta;

use crate::items::Item;
use crate::modules::{ModuleId, Modules, text};
use crate::package::Package;
use crate::resolve::{Resolver, Skills};

pub(crate) const CARD_FILE: &str = "agent-card.json";

/// The JSON of each card, by its file's name.
pub(crate) type Cards = BTreeMap<String, String>;

/// What reading a package gave.
pub(crate) struct Reading {
    pub(crate) cards: Cards,
    /// What the compiler checks its agents against. There is none after a mistake that the compiler
    /// will find by itself, so that its errors are the same as without a build script.
    pub(crate) built: Option<BuiltCards>,
    /// The paths whose change may change a card.
    pub(crate) sources: BTreeSet<PathBuf>,
}

/// An agent, with its card if it can have one.
struct Declared {
    module: String,
    name: String,
    card: Option<String>,
}

impl Reading {
    pub(crate) fn of(package: &Package) -> Self {
        let mut modules = Modules::new(&package.configuration);
        let (cards, built) = read(package, &mut modules).unzip();
        let mut sources = modules.files;
        sources.insert(package.directory.join("Cargo.toml"));
        // A new binary changes no file that was read. To cargo, a missing path is always a change.
        sources.extend(Some(package.directory.join("src")).filter(|src| src.is_dir()));
        Self {
            cards: cards.unwrap_or_default(),
            built,
            sources,
        }
    }
}

fn read(package: &Package, modules: &mut Modules<'_>) -> Option<(Cards, BuiltCards)> {
    let mut built = BuiltCards::default();
    let mut roots = Vec::new();
    for root in package.library.iter().chain(&package.binaries) {
        roots.push(modules.add_crate(root).ok()?);
        built.add_crate(&root.name);
    }

    let mut skills = Skills::new();
    for (module, item, arguments, tokens) in annotated(modules, "adcp_skill") {
        let skill = Skill::parse(arguments, &syn::parse2(tokens).ok()?).into_sound()?;
        skills.insert(
            (module, text(&skill.function)),
            (skill_info(skill), item.is_public()),
        );
    }
    let library = package.library.as_ref().and(roots.first().copied());
    let resolver = Resolver {
        modules,
        skills: &skills,
        library,
    };

    let mut agents = Vec::new();
    for (module, _, arguments, tokens) in annotated(modules, "adcp_agent") {
        let agent = Agent::parse(arguments, &syn::parse2(tokens).ok()?).into_sound()?;
        let listed = agent
            .skills
            .iter()
            .filter(|entry| package.configuration.holds(&entry.conditions));
        let listed: Vec<_> = listed
            .map(|entry| resolver.skill(module, &entry.value))
            .collect();
        listed
            .iter()
            .flatten()
            .for_each(|skill| built.add_skill(skill));

        let name = text(&agent.ident);
        let listed = listed.into_iter().collect::<Option<_>>();
        let info = listed
            .map(|skills| agent_info(agent, skills, package))
            .filter(AgentInfo::is_sound);
        let card = info.map(|info| {
            built.add_card(&info);
            format!("{:#}\n", info.card(info.url, false))
        });
        agents.push(Declared {
            module: module_path(modules, module),
            name,
            card,
        });
    }
    Some((name_files(agents), built))
}

/// The items that have the attribute, under any name that it is imported by, each with the
/// attribute's arguments and the tokens that its macro gets.
fn annotated<'a>(
    modules: &'a Modules<'_>,
    attribute: &str,
) -> Vec<(ModuleId, &'a Item, TokenStream, TokenStream)> {
    let imports = modules.all.iter().flat_map(|module| &module.imports);
    let renames = imports.filter(|import| import.path.last().is_some_and(|last| last == attribute));
    let names: BTreeSet<&str> = renames
        .filter_map(|import| import.name.as_deref())
        .chain([attribute])
        .collect();

    let mut found = Vec::new();
    for (id, module) in modules.all.iter().enumerate() {
        for item in &module.items {
            let (ours, others): (Vec<_>, Vec<_>) = item.attributes.iter().partition(|candidate| {
                let last = candidate.path().segments.last();
                last.is_some_and(|last| names.contains(text(&last.ident).as_str()))
            });
            let arguments = match ours.first().map(|attribute| &attribute.meta) {
                None => continue,
                Some(Meta::List(list)) => list.tokens.clone(),
                Some(_) => TokenStream::new(),
            };
            let tokens = &item.tokens;
            found.push((id, item, arguments, quote!(#(#others)* #tokens)));
        }
    }
    found
}

fn module_path(modules: &Modules<'_>, id: ModuleId) -> String {
    let mut names: Vec<_> = modules
        .lineage(id)
        .map(|id| modules.all[id].name.as_str())
        .collect();
    names.reverse();
    names.join(".")
}

/// Gives each card the shortest name that tells it from the others.
fn name_files(mut agents: Vec<Declared>) -> Cards {
    // A module that both the library and a binary declare holds one agent, not two.
    agents.sort_by(|a, b| (&a.name, &a.card).cmp(&(&b.name, &b.card)));
    agents.dedup_by(|a, b| (&a.name, &a.card) == (&b.name, &b.card));

    let mut cards = Cards::new();
    for Declared { module, name, card } in &agents {
        let mut file = match agents.iter().filter(|other| other.name == *name).count() {
            1 if agents.len() == 1 => CARD_FILE.to_owned(),
            1 => format!("{name}.{CARD_FILE}"),
            _ => format!("{module}.{name}.{CARD_FILE}"),
        };
        // A library and a binary may have the same name, and the same path in it.
        while cards.contains_key(&file) {
            file.insert(0, '_');
        }
        cards.extend(card.clone().map(|card| (file, card)));
    }
    cards
}

// The compiled table is made of constants, so the tables here borrow for ever too. The script ends
// a moment later.

fn leak(text: String) -> &'static str {
    text.leak()
}

fn leak_all(texts: impl IntoIterator<Item = String>) -> &'static [&'static str] {
    texts.into_iter().map(leak).collect::<Vec<_>>().leak()
}

/// What the card shows of a skill.
fn skill_info(skill: Skill) -> SkillInfo {
    SkillInfo {
        id: leak(skill.id.value()),
        name: leak(skill.name),
        description: leak(skill.description),
        tags: leak_all(skill.tags),
        examples: leak_all(skill.examples),
        ..SkillInfo::BLANK
    }
}

fn agent_info(agent: Agent, skills: Vec<SkillInfo>, package: &Package) -> AgentInfo {
    let claimed = agent
        .specialisms
        .iter()
        .filter(|entry| package.configuration.holds(&entry.conditions));
    AgentInfo {
        name: leak(agent.name),
        description: leak(agent.description),
        version: leak(agent.version.unwrap_or_else(|| package.version.clone())),
        url: leak(agent.url),
        provider: agent.provider.map(|(organization, url)| Provider {
            organization: leak(organization),
            url: leak(url),
        }),
        documentation_url: agent.documentation_url.map(leak),
        icon_url: agent.icon_url.map(leak),
        specialisms: leak_all(claimed.map(|entry| entry.value.value())),
        skills: skills.leak(),
    }
}
