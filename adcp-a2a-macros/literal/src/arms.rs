//! Questions about a union's arms.

use serde_json::Value;

use crate::table::{Arm, Body, Record, Type, Union};
use crate::tree::Literal;

/// The arms that `literal` fits best: several if its expressions decide, and none if it fits none.
pub(crate) fn shortlist(union: &'static Union, literal: &Literal) -> Vec<&'static Arm> {
    // An arm that has a field for an expression can hold it, and one that has a tag there can't.
    let holds_expressions = |index: usize| {
        let Some(record) = record(&union.arms[index]) else {
            return true;
        };
        let mut expressions = literal
            .members()
            .iter()
            .filter(|it| it.value.is_expression());
        expressions.all(|it| record.field(&it.key).is_some() || tags(union, &it.key).is_empty())
    };
    let indices = (union.choice()).shortlist(literal.document().root(), holds_expressions);
    indices
        .into_iter()
        .map(|index| &union.arms[index])
        .collect()
}

/// The struct that an arm holds, if it holds one.
pub(crate) fn record(arm: &Arm) -> Option<&'static Record> {
    match &arm.content.as_ref()?.defined()?.body {
        Body::Record(record) => Some(record),
        _ => None,
    }
}

/// The structs among the arms, those of nested unions included.
pub(crate) fn records(union: &'static Union) -> Vec<(&'static Type, &'static Record)> {
    let types = (union.arms.iter()).filter_map(|arm| arm.content.as_ref()?.defined());
    let records = types.flat_map(|found| match &found.body {
        Body::Record(record) => vec![(found, record)],
        Body::Union(inner) => records(inner),
        _ => Vec::new(),
    });
    records.collect()
}

/// The values that the arms fix `member` to. There are some only if it is a tag.
pub(crate) fn tags(union: &'static Union, member: &str) -> Vec<&'static Value> {
    let mut tags = Vec::new();
    for (_, record) in records(union) {
        tags.extend(record.constant(member).filter(|it| !tags.contains(it)));
    }
    tags
}

/// The index of the arm that is `wanted`, or else of one that is a union with it.
pub(crate) fn leading_to(union: &Union, wanted: &Type) -> Option<usize> {
    let position = |test: &dyn Fn(&Type) -> bool| {
        let mut types = union.arms.iter().map(|arm| arm.content.as_ref()?.defined());
        types.position(|found| found.is_some_and(test))
    };
    let holds = |found: &Type| matches!(&found.body, Body::Union(inner) if leading_to(inner, wanted).is_some());
    position(&|found| found.name == wanted.name).or_else(|| position(&holds))
}
