//! Drops a schema's prose and respells its references from the release's root.

use serde_json::Value;

const SUBSCHEMA: &[&str] = &[
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "propertyNames",
    "then",
];

const NAMED_SUBSCHEMAS: &[&str] = &[
    "$defs",
    "definitions",
    "dependencies",
    "patternProperties",
    "properties",
];

const FACTS: &[&str] = &[
    "$ref",
    "const",
    "default",
    "deprecated",
    "enum",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "format",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
    "pattern",
    "required",
    "title",
    "type",
    "uniqueItems",
    "writeOnly",
    "x-entity",
    "x-extensible",
];

/// Reduces `schema`, which lies in `file`, and adds the files that it refers to to `reached`.
pub(super) fn reduce(
    schema: &mut Value,
    file: &str,
    descriptions: bool,
    reached: &mut Vec<String>,
) {
    let members = match schema {
        Value::Object(members) => members,
        Value::Array(schemas) => {
            for schema in schemas {
                reduce(schema, file, descriptions, reached);
            }
            return;
        }
        _ => return,
    };
    members.retain(|keyword, value| match (keyword.as_str(), value) {
        ("$ref", Value::String(reference)) => {
            if !reference.starts_with('#') {
                let end = reference.find('#').unwrap_or(reference.len());
                let target = path_from_root(&reference[..end], file);
                reference.replace_range(..end, &target);
                reached.push(target);
            }
            true
        }
        ("description", _) => descriptions,
        (keyword, Value::Object(schemas)) if NAMED_SUBSCHEMAS.contains(&keyword) => {
            for schema in schemas.values_mut() {
                reduce(schema, file, descriptions, reached);
            }
            true
        }
        (keyword, schema) if SUBSCHEMA.contains(&keyword) => {
            reduce(schema, file, descriptions, reached);
            true
        }
        (keyword, _) => FACTS.contains(&keyword),
    });
}

/// Upstream writes `https://host/schemas/3.2.7/core/x.json`, the same from `/schemas`, or `../x.json`.
fn path_from_root(reference: &str, file: &str) -> String {
    if let Some((_, rest)) = reference.split_once("/schemas/") {
        return match rest.split_once('/') {
            Some((version, path)) if version.starts_with(|c: char| c.is_ascii_digit()) => path,
            _ => rest,
        }
        .to_owned();
    }
    let mut segments: Vec<&str> = file.split('/').collect();
    segments.pop();
    for segment in reference.split('/') {
        match segment {
            "." => {}
            ".." if !segments.is_empty() => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn prose_goes_and_a_property_named_description_stays() {
        let mut schema = json!({
            "title": "Offer",
            "description": "prose",
            "examples": [1],
            "const": {"description": "a value"},
            "properties": {
                "description": {"type": "string", "description": "prose"},
                "near": {"$ref": "../enums/a.json#/items"},
                "far": {"$ref": "https://example.org/schemas/3.2.7/core/b.json"},
            },
        });
        let mut reached = Vec::new();
        super::reduce(&mut schema, "core/offer.json", false, &mut reached);
        let expected = json!({
            "title": "Offer",
            "const": {"description": "a value"},
            "properties": {
                "description": {"type": "string"},
                "near": {"$ref": "enums/a.json#/items"},
                "far": {"$ref": "core/b.json"},
            },
        });
        assert_eq!(schema, expected);
        assert_eq!(reached, ["core/b.json", "enums/a.json"]);
    }
}
