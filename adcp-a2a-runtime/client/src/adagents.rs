//! Which agents a publisher lets sell its properties, as its `adagents.json` says.

use std::sync::Arc;

use adcp_a2a_security::{
    AdagentsError, AdagentsFile, Guard, Policy, Resolver, fetch_adagents, is_same_site,
};
use adcp_types::Release;
use adcp_types::validation::Schema;
use chrono::{DateTime, Utc};
use serde_json::{Map, Value};

/// The members of an entry that confine it to a part of its properties' inventory.
const LIMITS: [&str; 4] = [
    "collections",
    "countries",
    "placement_ids",
    "placement_tags",
];

/// Fetches publishers' `adagents.json` files, only from public addresses and over HTTPS. It caches
/// nothing.
#[derive(Clone, Debug)]
pub struct Publishers(Guard);

impl Default for Publishers {
    fn default() -> Self {
        Self::new()
    }
}

impl Publishers {
    /// Fetches from the public internet.
    pub fn new() -> Self {
        Self(Guard::new(Policy::Public))
    }

    /// Also fetches from loopback, where a publisher may be `http://127.0.0.1:8000`: for development.
    pub fn with_loopback() -> Self {
        Self(Guard::new(Policy::PublicOrLoopback))
    }

    #[doc(hidden)]
    #[must_use]
    pub fn resolver(self, resolver: Arc<dyn Resolver>) -> Self {
        Self(Guard::with_resolver(self.0.policy(), resolver))
    }

    /// Fetches the file of the publisher at `domain`, and checks it against its schema.
    pub async fn fetch(&self, domain: &str) -> Result<Adagents, AdagentsError> {
        let file = fetch_adagents(&self.0, domain).await?;
        let schema = Schema::file(Release::LATEST, "adagents.json");
        match schema.map(|schema| schema.validate(&file.json)) {
            Some(Err(issues)) => Err(AdagentsError::Invalid(format!(
                "{} is invalid: {issues}",
                file.url
            ))),
            _ => Ok(Adagents(file)),
        }
    }
}

/// A publisher's valid `adagents.json`.
#[derive(Clone, Debug)]
pub struct Adagents(AdagentsFile);

/// What one entry of the file lets an agent sell.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Grant<'a> {
    /// The publisher's properties that it covers, as the file has them.
    pub properties: Vec<&'a Value>,
    /// Its `countries`, `collections`, `placement_ids` and `placement_tags`. The agent may sell
    /// only what lies within all that are there.
    pub limits: Map<String, Value>,
    /// The whole entry.
    pub entry: &'a Value,
}

impl Adagents {
    /// Where the file was found.
    pub fn url(&self) -> &str {
        &self.0.url
    }

    /// The whole file.
    pub fn as_json(&self) -> &Value {
        &self.0.json
    }

    /// What the agent at `agent_url` may sell now. URLs are compared in AdCP's canonical form.
    pub fn grants(&self, agent_url: &str) -> Vec<Grant<'_>> {
        let now = Utc::now();
        let entries = self.0.entries(agent_url).into_iter();
        let grants = entries
            .filter(|entry| is_in_effect(entry, now))
            .map(|entry| Grant {
                properties: self.properties(entry),
                limits: LIMITS
                    .iter()
                    .filter_map(|name| Some((name.to_string(), entry.get(name)?.clone())))
                    .collect(),
                entry,
            });
        grants
            .filter(|grant| !grant.properties.is_empty())
            .collect()
    }

    /// The grants under which the agent may sell `property`: a `property_id`, or an identifier such
    /// as a domain or an app's bundle. With none, it may not.
    pub fn grants_for(&self, agent_url: &str, property: &str) -> Vec<Grant<'_>> {
        let mut grants = self.grants(agent_url);
        grants.retain_mut(|grant| {
            grant.properties.retain(|it| is_named(it, property));
            !grant.properties.is_empty()
        });
        grants
    }

    /// Whether the agent may sell all of `property`, under a grant that has no limits.
    pub fn may_sell(&self, agent_url: &str, property: &str) -> bool {
        let grants = self.grants_for(agent_url, property);
        grants.iter().any(|grant| grant.limits.is_empty())
    }

    fn properties<'a>(&'a self, entry: &'a Value) -> Vec<&'a Value> {
        let kind = entry["authorization_type"].as_str().unwrap_or_default();
        let holder = if kind == "inline_properties" {
            entry
        } else {
            &self.0.json
        };
        let is_ours = |domain: &Value| is_same_site(domain, &self.0.domain);
        let selectors: Vec<_> = items(&entry["publisher_properties"])
            .filter(|it| {
                is_ours(&it["publisher_domain"]) || items(&it["publisher_domains"]).any(is_ours)
            })
            .collect();
        let is_covered = |property: &&Value| match kind {
            "inline_properties" => true,
            "publisher_properties" => selectors.iter().any(|selector| {
                selects(
                    selector["selection_type"].as_str().unwrap_or_default(),
                    selector,
                    property,
                )
            }),
            kind => selects(kind, entry, property),
        };
        let own = items(&holder["properties"]).filter(|property| self.owns(property));
        own.filter(is_covered).collect()
    }

    /// A shared file has other publishers' properties too, and only they can grant those.
    fn owns(&self, property: &Value) -> bool {
        if let Some(publisher) = property.get("publisher_domain") {
            return is_same_site(publisher, &self.0.domain);
        }
        let is_site = items(&property["identifiers"]).any(is_domain);
        let within = format!(".{}", self.0.domain.trim_start_matches("www."));
        let is_within = items(&property["identifiers"])
            .filter(|it| is_domain(it))
            .any(|it| {
                format!(
                    ".{}",
                    it["value"]
                        .as_str()
                        .unwrap_or_default()
                        .to_ascii_lowercase()
                )
                .ends_with(&within)
            });
        !self.0.is_shared || !is_site || is_within
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn selects(kind: &str, selector: &Value, property: &Value) -> bool {
    match kind {
        "all" => true,
        "property_ids" | "by_id" => {
            items(&selector["property_ids"]).any(|id| *id == property["property_id"])
        }
        "property_tags" | "by_tag" => items(&selector["property_tags"])
            .any(|tag| items(&property["tags"]).any(|own| own == tag)),
        _ => false,
    }
}

fn is_in_effect(entry: &Value, now: DateTime<Utc>) -> bool {
    let holds = |name: &str, test: &dyn Fn(DateTime<Utc>) -> bool| {
        let time = entry[name].as_str().map(str::parse);
        time.is_none_or(|time| time.is_ok_and(test))
    };
    holds("effective_from", &|from| from <= now) && holds("effective_until", &|until| now < until)
}

fn is_domain(identifier: &Value) -> bool {
    identifier["type"] == "domain" || identifier["type"] == "subdomain"
}

fn is_named(property: &Value, name: &str) -> bool {
    property["property_id"] == name
        || items(&property["identifiers"]).any(|identifier| {
            let value = identifier["value"].as_str().unwrap_or_default();
            match is_domain(identifier) {
                true => covers(&value.to_ascii_lowercase(), &name.to_ascii_lowercase()),
                false => value == name,
            }
        })
}

/// A base domain covers its `www.` and `m.`, and a wildcard every subdomain but not the base.
fn covers(pattern: &str, host: &str) -> bool {
    if let Some(suffix) = pattern.strip_prefix('*').filter(|it| it.starts_with('.')) {
        return host.ends_with(suffix);
    }
    let base = adcp_a2a_security::registrable_domain(&format!("https://{pattern}"));
    let is_base = base.is_some_and(|base| base == pattern);
    host == pattern || is_base && matches!(host.strip_suffix(pattern), Some("www." | "m."))
}
