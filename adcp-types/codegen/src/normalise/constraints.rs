//! Tells the parts that shape a value from those that only constrain it.
//!
//! A type may hold more than its schema accepts, since the validator has the last word. So a part
//! that only constrains can be dropped, and `Product` plus a constraint is still `Product`.

use super::conjunction::json_type::ANY;
use super::conjunction::{Conjunction, Part, Union};
use crate::load::Place;

/// How far members are compared. It ends the walk through recursive schemas.
const DEPTH: usize = 4;

/// A part that has the whole shape alone. Referenced ones are preferred, as their types are shared.
pub(super) fn covering_part<'s>(all: &Conjunction<'s>, skip: usize) -> Option<Place<'s>> {
    let (referenced, inline): (Vec<&Part>, Vec<&Part>) = all
        .parts
        .iter()
        .skip(skip)
        .partition(|part| part.referenced);
    let covers = |part: &&Part| {
        let alone = Conjunction::of([part.place.clone()]);
        let mut rest = all.clone();
        rest.parts.retain(|other| !alone.has(&other.place));
        // A union can't stand for one of its own arms.
        let reopens = all
            .decided
            .iter()
            .any(|(owner, _)| alone.places().any(|place| place.id() == *owner));
        !reopens && !adds_shape(&rest, &alone, 0)
    };
    referenced
        .into_iter()
        .chain(inline)
        .find(covers)
        .map(|part| part.place.clone())
}

/// The first union whose arms differ in shape, rather than only in what they require or forbid.
pub(super) fn shaping_union<'s>(all: &Conjunction<'s>) -> Option<Union<'s>> {
    all.open_unions().find(|union| {
        let shared = all.apart_from(union);
        union
            .arms()
            .into_iter()
            .any(|arm| adds_shape(&Conjunction::of([arm]), &shared, 0))
    })
}

fn adds_shape(extra: &Conjunction<'_>, base: &Conjunction<'_>, depth: usize) -> bool {
    if depth > DEPTH || extra.places().all(|place| base.has(place)) {
        return false;
    }
    if base.types() == ANY && extra.types() != ANY {
        return true;
    }
    // A member that is narrowed to some of its values doesn't make its owner another type.
    let refines = |keyword: &&str| extra.get(keyword).is_some() && base.get(keyword).is_none();
    let lists_values =
        extra.values().is_some() && base.values().is_none() && base.open_unions().next().is_none();
    if depth == 0 && (lists_values || ["x-entity", "format"].iter().any(refines)) {
        return true;
    }
    let adds_member = |name: &str| {
        let member = extra.member(name);
        let known = declarations(base, name);
        if known.is_empty() {
            !base.refuses(name) && !matches!(member.types(), 0 | ANY)
        } else {
            known
                .iter()
                .all(|known| adds_shape(&member, known, depth + 1))
        }
    };
    let adds_under = |keyword: &str| {
        let child = extra.child(keyword);
        child.types() != 0 && adds_shape(&child, &base.child(keyword), depth + 1)
    };
    let adds_by_arm = |union: Union<'_>| {
        union
            .arms()
            .into_iter()
            .any(|arm| adds_shape(&Conjunction::of([arm]), base, depth))
    };
    extra.member_names().into_iter().any(adds_member)
        || ["items", "additionalProperties"]
            .into_iter()
            .any(adds_under)
        || refines(&"patternProperties")
        || extra.open_unions().any(adds_by_arm)
}

/// How `base` declares the member `name`: itself, or else in each arm that has it.
fn declarations<'s>(base: &Conjunction<'s>, name: &str) -> Vec<Conjunction<'s>> {
    let own = base.member(name);
    if !own.parts.is_empty() {
        return vec![own];
    }
    let arms = base.open_unions().flat_map(|union| union.arms());
    arms.flat_map(|arm| declarations(&Conjunction::of([arm]), name))
        .collect()
}
