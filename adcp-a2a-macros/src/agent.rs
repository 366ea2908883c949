//! The expansion of `#[adcp_agent]`: the type as written, a table of its skills, a `match` on the
//! skill's id, and the checks that need the table.

use adcp_a2a_syntax::{Agent, Conditional, Parsed, StateType, source_text};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{ItemImpl, Path};

use crate::site::Site;

pub(crate) fn expand(arguments: TokenStream, item: TokenStream, site: &Site) -> TokenStream {
    let Ok(state) = syn::parse2::<StateType>(item.clone()) else {
        return misplaced(&item, site);
    };
    let Parsed {
        model,
        runtime,
        report,
    } = Agent::parse(arguments, &state);
    let import = site.import_runtime(runtime.as_ref());
    let Some(agent) = model else {
        let StateType {
            ident, generics, ..
        } = &state;
        let (parameters, arguments, _) = generics.split_for_impl();
        let stand_in = stand_in(&quote!(#parameters), &quote!(#ident #arguments));
        return quote!(#item #report const _: () = { #import #stand_in };);
    };

    let entries = Entry::all(&agent);
    let is_top_level = site.is_top_level();
    let fallbacks = entries.iter().map(|entry| &entry.alias);
    let aliases = entries.iter().map(|entry| entry.declare(is_top_level));
    let implementation = implementation(&agent, &entries);
    let checks = report.is_empty().then(|| checks(&agent, &entries));
    quote! {
        #item
        #report

        const _: () = {
            #import
            use __adcp::{#(NotASkill as #fallbacks),*};
            {
                #(#aliases)*
                #implementation
                #checks
            }
        };
    }
}

/// One entry of `skills(..)`.
struct Entry<'a> {
    path: &'a Path,
    conditions: &'a [TokenStream],
    cfg: TokenStream,
    alias: Ident,
    span: Span,
}

impl<'a> Entry<'a> {
    fn all(agent: &'a Agent) -> Vec<Self> {
        let mut entries: Vec<Self> = Vec::new();
        for entry in &agent.skills {
            let name = entry
                .value
                .segments
                .last()
                .map_or(&agent.ident, |last| &last.ident);
            let span = blame(name.span());
            let mut alias = format_ident!("__{}", name.unraw(), span = span);
            while alias == "__adcp" || entries.iter().any(|earlier| earlier.alias == alias) {
                alias = format_ident!("{alias}_", span = span);
            }
            entries.push(Self {
                path: &entry.value,
                conditions: &entry.conditions,
                cfg: cfg(entry),
                alias,
                span,
            });
        }
        entries
    }

    /// Makes the alias mean the skill's entry.
    ///
    /// An import of a plain function brings no type, so the alias then still means `NotASkill`
    /// from the block outside, whose error says what is missing. But an import can't look up a bare
    /// name as a type does: `use name` is ambiguous beside a glob that has the name too, and
    /// `use self::name` misses what is declared in a function.
    fn declare(&self, is_top_level: bool) -> TokenStream {
        let Self {
            path, cfg, alias, ..
        } = self;
        match path.get_ident() {
            None => quote!(#cfg use #path as #alias;),
            Some(name) if is_top_level => {
                quote_spanned!(name.span()=> #cfg use self::#name as #alias;)
            }
            Some(name) => quote!(#cfg type #alias = #name;),
        }
    }
}

fn implementation(agent: &Agent, entries: &[Entry<'_>]) -> TokenStream {
    let Agent {
        ident,
        name,
        description,
        url,
        ..
    } = agent;
    let version = match &agent.version {
        Some(version) => quote!(#version),
        None => quote!(::core::env!("CARGO_PKG_VERSION")),
    };
    let provider = optional(agent.provider.as_ref().map(
        |(organization, url)| quote!(__adcp::Provider { organization: #organization, url: #url }),
    ));
    let [documentation_url, icon_url] = [&agent.documentation_url, &agent.icon_url]
        .map(|url| optional(url.as_ref().map(|url| quote!(#url))));
    let specialisms = agent.specialisms.iter().map(|entry| {
        let (cfg, id) = (cfg(entry), &entry.value);
        quote!(#cfg #id)
    });
    let table = entries
        .iter()
        .map(|Entry { cfg, alias, .. }| quote!(#cfg #alias::INFO));
    let call = Ident::new("__call", Span::call_site());
    let arms = entries.iter().map(
        |Entry {
             cfg, alias, span, ..
         }| {
            quote_spanned!(*span=> #cfg #alias::ID => #alias::HANDLER.serve::<Self>(#call),)
        },
    );
    quote! {
        const __AGENT: __adcp::AgentInfo = __adcp::AgentInfo {
            name: #name,
            description: #description,
            version: #version,
            url: #url,
            provider: #provider,
            documentation_url: #documentation_url,
            icon_url: #icon_url,
            specialisms: &[#(#specialisms),*],
            skills: &[#(#table),*],
        };

        impl __adcp::Agent for #ident {
            const INFO: &'static __adcp::AgentInfo = &__AGENT;

            fn dispatch(__skill: &str, #call: __adcp::Arc<__adcp::Call>) -> __adcp::Option<__adcp::SkillFuture> {
                match __skill {
                    #(#arms)*
                    _ => __adcp::None,
                }
            }
        }
    }
}

/// One constant for each check, so that each can fail by itself, at its own tokens.
fn checks(agent: &Agent, entries: &[Entry<'_>]) -> TokenStream {
    let check = |span: Span, call: TokenStream| quote_spanned!(span=> const _: () = __AGENT.#call.enforce(););
    let mut checks = TokenStream::new();
    for (position, entry) in entries.iter().enumerate() {
        let (index, path) = (index(&entries[..position]), source_text(entry.path));
        checks.extend(entry.cfg.clone());
        checks.extend(check(entry.span, quote!(check_entry(#index, #path))));
    }
    for entry in &agent.specialisms {
        let id = &entry.value;
        checks.extend(cfg(entry));
        checks.extend(check(blame(id.span()), quote!(check_specialism(#id))));
    }
    let skills = blame(agent.skills_span);
    checks.extend(check(skills, quote!(check_capabilities())));
    // A test build may have skills and agents that the card rightly lacks.
    checks.extend(quote!(#[cfg(not(test))]));
    checks.extend(check(
        skills,
        quote!(check_built_card(
            ::core::module_path!(),
            ::core::option_env!("ADCP_BUILT_CARDS")
        )),
    ));
    checks
}

/// An entry's place in the table: how many of those before it are compiled.
fn index(earlier: &[Entry<'_>]) -> TokenStream {
    let (always, conditional): (Vec<_>, Vec<_>) = earlier
        .iter()
        .map(|entry| entry.conditions)
        .partition(|conditions| conditions.is_empty());
    let always = syn::Index::from(always.len());
    quote!(#always #(+ ::core::cfg!(all(#(#conditional),*)) as usize)*)
}

fn cfg<T>(entry: &Conditional<T>) -> TokenStream {
    let conditions = &entry.conditions;
    quote!(#(#[cfg(#conditions)])*)
}

fn optional(value: Option<TokenStream>) -> TokenStream {
    value.map_or_else(
        || quote!(__adcp::None),
        |value| quote!(__adcp::Some(#value)),
    )
}

/// Errors land on the user's token, while lints still see generated code.
fn blame(token: Span) -> Span {
    Span::call_site().located_at(token)
}

fn misplaced(item: &TokenStream, site: &Site) -> TokenStream {
    let message = "`#[adcp_agent]` goes on the struct that holds the agent's state; its skills are \
                   free functions with `#[adcp_skill]`";
    let error = syn::Error::new(Span::call_site(), message).into_compile_error();
    let stand_in = syn::parse2::<ItemImpl>(item.clone()).ok().map(|block| {
        let (import, parameters, state) =
            (site.import_runtime(None), block.generics, block.self_ty);
        let stand_in = stand_in(&quote!(#parameters), &quote!(#state));
        quote!(const _: () = { #import #stand_in };)
    });
    quote!(#item #error #stand_in)
}

/// Lets the code that serves a mistaken agent pass the type checker.
fn stand_in(parameters: &TokenStream, state: &TokenStream) -> TokenStream {
    quote! {
        impl #parameters __adcp::Agent for #state where Self: ::core::marker::Send + ::core::marker::Sync + 'static {
            const INFO: &'static __adcp::AgentInfo = ::core::unreachable!();

            fn dispatch(_: &str, _: __adcp::Arc<__adcp::Call>) -> __adcp::Option<__adcp::SkillFuture> {
                __adcp::None
            }
        }
    }
}
