//! How the build script tells the compiler which cards it wrote.
//!
//! It sets one environment variable to a list of fingerprints: of each crate that it read, each
//! skill that it found, and each agent whose card it wrote. The compiler takes the same
//! fingerprints of what it compiled, and looks them up.

use crate::message::starts_with;
use crate::{AgentInfo, SkillInfo};

const DIGITS: usize = 16;

/// The fingerprints of what a build script saw.
#[derive(Debug, Default)]
pub struct BuiltCards(String);

impl BuiltCards {
    /// The environment variable that carries them.
    pub const VARIABLE: &str = "ADCP_BUILT_CARDS";

    /// Records that the crate's modules were read.
    pub fn add_crate(&mut self, name: &str) {
        self.add(Fingerprint::of_crate(name));
    }

    /// Records that a listed skill was found.
    pub fn add_skill(&mut self, skill: &SkillInfo) {
        self.add(Fingerprint::NEW.skill(skill));
    }

    /// Records that the agent's card was written.
    pub fn add_card(&mut self, agent: &AgentInfo) {
        self.add(Fingerprint::of_agent(agent));
    }

    /// The variable's value.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn add(&mut self, fingerprint: Fingerprint) {
        self.0.extend(fingerprint.to_hex().map(char::from));
    }
}

/// FNV-1a, because it runs in `const` code. It guards against accidents, not adversaries.
#[derive(Clone, Copy)]
pub(crate) struct Fingerprint(u64);

impl Fingerprint {
    pub(crate) const NEW: Self = Self(0xcbf2_9ce4_8422_2325);

    /// Takes a crate's name, or the path of a module in it.
    pub(crate) const fn of_crate(module_path: &str) -> Self {
        let path = module_path.as_bytes();
        let mut length = 0;
        while length < path.len() && path[length] != b':' {
            length += 1;
        }
        Self::NEW.bytes(path.split_at(length).0)
    }

    pub(crate) const fn of_agent(agent: &AgentInfo) -> Self {
        let mut fingerprint = Self::NEW
            .texts(&[agent.name, agent.description, agent.version, agent.url])
            .optional(agent.documentation_url)
            .optional(agent.icon_url);
        if let Some(provider) = agent.provider {
            fingerprint = fingerprint.texts(&[provider.organization, provider.url]);
        }
        let mut skills = agent.skills;
        while let [skill, rest @ ..] = skills {
            fingerprint = fingerprint.skill(skill);
            skills = rest;
        }
        fingerprint
    }

    pub(crate) const fn skill(self, skill: &SkillInfo) -> Self {
        self.texts(&[skill.id, skill.name, skill.description])
            .texts(skill.tags)
            .texts(skill.examples)
    }

    pub(crate) const fn is_in(self, built: &str) -> bool {
        let wanted = self.to_hex();
        let mut list = built.as_bytes();
        while let Some((first, rest)) = list.split_at_checked(DIGITS) {
            if starts_with(first, &wanted) {
                return true;
            }
            list = rest;
        }
        false
    }

    const fn optional(self, text: Option<&str>) -> Self {
        match text {
            Some(text) => self.texts(&[text]),
            None => self.texts(&[]),
        }
    }

    /// The separators are bytes that UTF-8 never has.
    const fn texts(mut self, mut texts: &[&str]) -> Self {
        while let [text, rest @ ..] = texts {
            self = self.bytes(text.as_bytes()).bytes(&[0xfe]);
            texts = rest;
        }
        self.bytes(&[0xff])
    }

    const fn bytes(mut self, mut bytes: &[u8]) -> Self {
        const PRIME: u64 = 0x0100_0000_01b3;
        while let [byte, rest @ ..] = bytes {
            // In 128 bits the product can't overflow. `wrapping_mul` would be a call for each
            // byte, and the compiler limits how many steps a constant may take.
            self.0 = ((self.0 ^ *byte as u64) as u128 * PRIME as u128) as u64;
            bytes = rest;
        }
        self
    }

    const fn to_hex(self) -> [u8; DIGITS] {
        let mut hex = [0; DIGITS];
        let mut index = 0;
        while index < DIGITS {
            hex[index] = b"0123456789abcdef"[(self.0 >> (4 * index)) as usize & 0xf];
            index += 1;
        }
        hex
    }
}
