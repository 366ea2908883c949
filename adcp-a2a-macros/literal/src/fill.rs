//! Adds the members that a named type may leave out. A member that is written is never changed.

use serde_json::{Value, json};

use crate::table::{Body, Preset, Record, Type};
use crate::tree::{Form, Literal, Member, Place, Spelling};
use crate::{arms, code};

const CAPABILITIES: &str = "GetAdcpCapabilitiesResponse";

pub(crate) fn fill(literal: &mut Literal) {
    match &mut literal.form {
        Form::List(items) => items.iter_mut().for_each(fill),
        Form::Object(members) => members.iter_mut().for_each(|it| fill(&mut it.value)),
        Form::Scalar(_) | Form::Expression(_) => {}
    }
    let Some(named) = literal.named.as_ref().map(|named| named.found) else {
        return;
    };
    if let Body::Record(record) = &named.body {
        for (key, value) in &record.constants {
            if named.is_arm || key == "status" {
                add(literal, key, constant(literal.at, value));
            }
        }
    }
    if named.name == CAPABILITIES {
        // The runtime replaces both with what is in force.
        let adcp = json!({"major_versions": [3], "idempotency": {"supported": false}});
        add(literal, "adcp", constant(literal.at, &adcp));
    }
    let fields = record_of(named, literal).map_or(&[][..], |record| &record.fields);
    for field in fields {
        let form = match &field.preset {
            Some(Preset::Status(status)) => Form::Scalar(status.as_str().into()),
            Some(Preset::FreshKey) => Form::Expression(code::fresh_key()),
            None => continue,
        };
        add(literal, &field.member, form);
    }
}

/// The struct that a literal of the type `named` is, or is most like.
fn record_of(named: &'static Type, literal: &mut Literal) -> Option<&'static Record> {
    let union = match &named.body {
        Body::Record(record) => return Some(record),
        Body::Union(union) if matches!(literal.form, Form::Object(_)) => union,
        _ => return None,
    };
    // The arm decides what is filled in, so it is picked as if any of that might be there.
    let written = literal.members().len();
    let fields = arms::records(union).into_iter().flat_map(|it| &it.1.fields);
    for field in fields.filter(|field| field.preset.is_some()) {
        if let Some(member) = add(literal, &field.member, Form::Expression(Default::default())) {
            member.optional = true;
        }
    }
    let shortlist = (union.choice()).shortlist(literal.document().root(), |_| true);
    if let Form::Object(members) = &mut literal.form {
        members.truncate(written);
    }
    let arm = shortlist.first().map(|index| &union.arms[*index]);
    // A literal that fits no arm is refused anyway, but shouldn't be blamed for `status` too.
    let is_far = |it: &Record| it.constant("status").is_some() && literal.missing(it).is_some();
    let arm = arm.filter(|arm| !arms::record(arm).is_some_and(is_far));
    let arm = arm.or(union.arms.first())?;
    record_of(arm.content.as_ref()?.defined()?, literal)
}

fn add<'a>(object: &'a mut Literal, key: &str, form: Form) -> Option<&'a mut Member> {
    match &mut object.form {
        Form::Object(members) if members.iter().all(|member| member.key != key) => {
            Some(members.push_mut(member(object.at, key, form)))
        }
        _ => None,
    }
}

fn member(at: Place, key: &str, form: Form) -> Member {
    Member {
        key: key.to_owned(),
        at,
        spelling: Spelling::Filled,
        optional: false,
        value: Literal::new(at, form),
    }
}

fn constant(at: Place, value: &Value) -> Form {
    match value {
        Value::Array(items) => {
            let items = items.iter().map(|it| Literal::new(at, constant(at, it)));
            Form::List(items.collect())
        }
        Value::Object(members) => {
            let members = members.iter();
            let members = members.map(|(key, it)| member(at, key, constant(at, it)));
            Form::Object(members.collect())
        }
        scalar => Form::Scalar(scalar.clone()),
    }
}
