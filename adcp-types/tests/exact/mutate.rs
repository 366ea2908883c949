//! Small seeded changes to a payload, of the kinds that trip validators and decoders.

use fastrand::Rng;
use serde_json::{Value, json};

pub(crate) fn mutate(payload: &Value, rng: &mut Rng) -> Value {
    let mut pointers = Vec::new();
    collect_pointers(payload, String::new(), &mut pointers);
    let mut changed = payload.clone();
    let donor = payload
        .pointer(&pointers[rng.usize(..pointers.len())])
        .unwrap();
    let target = changed
        .pointer_mut(&pointers[rng.usize(..pointers.len())])
        .unwrap();
    match (rng.u8(..8), target) {
        (0..3, Value::Object(members)) if !members.is_empty() => {
            let name = members
                .keys()
                .nth(rng.usize(..members.len()))
                .unwrap()
                .clone();
            members.remove(&name);
        }
        (3..6, Value::Object(members)) => {
            let names = [
                "next_year",
                "status",
                "errors",
                "task_id",
                "format_ids",
                "packages",
                "a/b~c",
                "Upper",
            ];
            members.insert(rng.choice(names).unwrap().to_owned(), odd_value(rng));
        }
        (0..3, Value::Array(items)) if !items.is_empty() => items.push(items[0].clone()),
        (3..5, Value::Array(items)) => items.clear(),
        (0..3, Value::String(text)) => text.push_str(
            rng.choice(["\n", " ", "é", ".", "-", "%", "٣", "Z"])
                .unwrap(),
        ),
        (3, Value::String(text)) => *text = text.to_uppercase(),
        (4, Value::String(text)) => drop(text.pop()),
        (5, Value::String(text)) => *text = text.repeat(40),
        (0..5, Value::Number(number)) => {
            let value = number.as_f64().unwrap();
            let near = rng
                .choice([value, -value, value + 0.5, value + 1.0, value - 1.0])
                .unwrap();
            *number = serde_json::Number::from_f64(near).unwrap();
        }
        (6, target) => *target = donor.clone(),
        (_, target) => *target = odd_value(rng),
    }
    changed
}

fn odd_value(rng: &mut Rng) -> Value {
    let values = json!([
        null, true, false, 0, -1, 1.0, 0.5, 1e9, "", "x", "submitted", "failed", [], [null], {}, {"a": null},
        "2031-06-30", "2031-02-30T00:00:00Z", "2031-06-30t18:00:00.250-04:00", "2031-06-30 18:00:00Z",
        "2031-12-31T23:59:60Z", "2031-06-30T18:00:60Z", "https://a.example/{x}", "a@b.example",
    ]);
    rng.choice(values.as_array().unwrap()).unwrap().clone()
}

fn collect_pointers(value: &Value, pointer: String, pointers: &mut Vec<String>) {
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        collect_pointers(item, format!("{pointer}/{index}"), pointers);
    }
    for (name, member) in value.as_object().into_iter().flatten() {
        let name = name.replace('~', "~0").replace('/', "~1");
        collect_pointers(member, format!("{pointer}/{name}"), pointers);
    }
    pointers.push(pointer);
}
