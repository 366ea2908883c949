//! `oneOf`, `anyOf`, and a `type` that lists several.

use super::conjunction::json_type::{self, NULL, STRING};
use super::conjunction::{Conjunction, Union};
use super::{Normaliser, constraints, scalars};
use crate::load::Place;
use crate::model::{Body, Content, Naming, Rank, Shape, Variant};
use crate::names;

impl Normaliser {
    pub(super) fn union<'s>(
        &mut self,
        all: &Conjunction<'s>,
        union: &Union<'s>,
        naming: &Naming,
    ) -> Shape {
        let name = &naming.candidates[0];
        let arms: Vec<_> = (union.arms().into_iter().zip(self.variants.of(union)))
            .map(|(arm, variant)| (variant, arm.location(), all.with_arm(union, arm)))
            .filter(|(.., arm)| arm.types() & !NULL != 0)
            .collect();
        if let [(.., only)] = arms.as_slice() {
            return self.shape(only, name);
        }
        let mut strings = Strings::default();
        if arms.iter().all(|(.., arm)| strings.add(arm)) {
            let Strings { values, open } = strings;
            if values.is_empty() {
                return Shape::String;
            }
            return self.define(all, naming, |_| Body::Enum { values, open });
        }
        self.define(all, naming, |this| {
            let variants = arms.into_iter().map(|(variant, selector, arm)| {
                let content = match arm.constant() {
                    Some(value) if !value.is_array() && !value.is_object() => {
                        Content::Constant(value.clone())
                    }
                    _ => Content::Shape(
                        this.arm(&arm, union, all, &format!("{name}{variant}"))
                            .not_null(),
                    ),
                };
                Variant {
                    name: variant,
                    selector,
                    content,
                }
            });
            Body::Union(variants.collect())
        })
    }

    fn arm(
        &mut self,
        arm: &Conjunction<'_>,
        union: &Union<'_>,
        all: &Conjunction<'_>,
        context: &str,
    ) -> Shape {
        // A shared type won't do if it would leave the arm's tag for the user to set.
        let has_tags = |cover: &Place<'_>| {
            let cover = Conjunction::of([cover.clone()]);
            let mut tags = arm
                .required()
                .into_iter()
                .filter(|name| arm.member(name).constant().is_some());
            tags.all(|name| cover.member(name).constant().is_some())
        };
        if let Some(cover) = constraints::covering_part(arm, 0).filter(has_tags) {
            return self.shape_at(&cover);
        }
        // An arm that is written inside this very type is named by its place. One that is borrowed
        // from another union, or is a reference, gains members here and so is named after this type.
        let place = &arm.parts[0].place;
        let own = union
            .owner
            .location()
            .starts_with(&all.parts[0].place.location())
            && place.target().is_none();
        let naming = if own {
            names::at(place, &mut self.variants)
        } else {
            Naming {
                rank: Rank::Merged,
                candidates: vec![context.to_owned()],
            }
        };
        self.build(arm, &naming)
    }

    pub(super) fn union_of_types(
        &mut self,
        all: &Conjunction<'_>,
        types: u8,
        naming: &Naming,
    ) -> Shape {
        self.define(all, naming, |this| {
            let mut left = types;
            let mut variants = Vec::new();
            for (only, selector, name) in json_type::NAMED {
                if left & only == only {
                    left &= !only;
                    let candidates = vec![format!("{}{name}", naming.candidates[0])];
                    let arm = Conjunction {
                        only,
                        ..all.clone()
                    };
                    let shape = this.build(
                        &arm,
                        &Naming {
                            rank: Rank::Inline,
                            candidates,
                        },
                    );
                    variants.push(Variant {
                        name: name.to_owned(),
                        selector: selector.to_owned(),
                        content: Content::Shape(shape),
                    });
                }
            }
            Body::Union(variants)
        })
    }
}

/// Arms that are all strings make one enum, whichever arm a value comes from.
#[derive(Default)]
struct Strings {
    values: Vec<String>,
    open: bool,
}

impl Strings {
    /// Adds the arm's values, unless it is more than a plain string.
    fn add(&mut self, arm: &Conjunction<'_>) -> bool {
        if arm.types() & !NULL != STRING || scalars::time(arm).is_some() {
            return false;
        }
        match (arm.values(), constraints::shaping_union(arm)) {
            (Some(values), _) => {
                for value in values.into_iter().filter_map(|value| value.as_str()) {
                    if !self.values.iter().any(|known| known == value) {
                        self.values.push(value.to_owned());
                    }
                }
            }
            (None, Some(union)) => {
                return union
                    .arms()
                    .into_iter()
                    .all(|inner| self.add(&arm.with_arm(&union, inner)));
            }
            (None, None) => self.open = true,
        }
        true
    }
}
