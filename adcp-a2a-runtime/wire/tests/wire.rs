//! Reading and writing A2A's JSON and event streams.

use adcp_a2a_wire::sse::{EventReader, EventTooLarge};
use adcp_a2a_wire::*;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn events<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Vec<String> {
    let mut reader = EventReader::new(1 << 16);
    let events = chunks
        .into_iter()
        .flat_map(|chunk| reader.push(chunk).unwrap());
    events
        .map(|data| String::from_utf8(data).unwrap())
        .collect()
}

#[test]
fn one_event_arrives_once_whatever_its_line_ends() {
    let streams = [
        ("data: {\"a\":\"é\"}\n\n", "{\"a\":\"é\"}"),
        (": keep-alive\ndata:{}\n\n", "{}"),
        (": keep-alive\n\nevent: message\nid: 1\ndata: {}\n\n", "{}"),
        ("data: {\"a\":\ndata: 1}\n\n", "{\"a\":\n1}"),
        ("\u{feff}data: {}\n\ndata: never finished\n", "{}"),
    ];
    for (stream, data) in streams {
        for line_end in ["\n", "\r\n", "\r"] {
            let stream = stream.replace('\n', line_end);
            assert_eq!(events(stream.as_bytes().chunks(1)), [data], "{stream:?}");
            assert_eq!(events([stream.as_bytes()]), [data], "{stream:?}");
        }
    }
}

#[test]
fn an_endless_event_is_refused_but_an_endless_stream_is_not() {
    let mut reader = EventReader::new(32);
    for _ in 0..100 {
        assert_eq!(
            reader.push(b": ping\ndata: 0123456789\n\n").unwrap().len(),
            1
        );
    }
    assert!((0..100).any(|_| reader.push(b"data: 0\n") == Err(EventTooLarge)));
    assert_eq!(EventReader::new(32).push(&[b'x'; 33]), Err(EventTooLarge));
}

#[test]
fn every_protojson_spelling_is_read_and_the_canonical_one_written() {
    let lenient = json!({
        "message": {
            "message_id": "m", "task_id": "", "context_id": null, "role": 1, "kind": "message",
            "parts": [{"text": "t", "data": null, "media_type": "text/plain"}, {"data": {"snake_key": 1}}],
        },
        "configuration": {"history_length": "3", "return_immediately": true, "accepted_output_modes": null},
    });
    let request: SendMessageRequest = serde_json::from_value(lenient).unwrap();
    let canonical = json!({
        "message": {
            "messageId": "m", "role": "ROLE_USER",
            "parts": [{"text": "t", "mediaType": "text/plain"}, {"data": {"snake_key": 1}}],
        },
        "configuration": {"historyLength": 3, "returnImmediately": true},
    });
    assert_eq!(json!(request), canonical);
}

#[test]
fn malformed_members_are_refused_with_what_was_expected() {
    let refusal = |json| {
        serde_json::from_value::<ListTasksRequest>(json)
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(json!({"pageSize": 1.5})).contains("32-bit integer"));
    assert!(refusal(json!({"pageSize": "4294967296"})).contains("32-bit integer"));
    assert!(refusal(json!({"status": "completed"})).contains("TASK_STATE_COMPLETED"));
    assert!(refusal(json!({"status": 9})).contains("TASK_STATE_COMPLETED"));
    for part in [json!({}), json!({"text": "t", "data": {}})] {
        let error = serde_json::from_value::<Part>(part).unwrap_err();
        assert!(error.to_string().contains("exactly one"));
    }
}

#[test]
fn a_data_part_keeps_key_order_and_long_integers() {
    let text = r#"{"data":{"z":1.0,"a":123456789012345678901234567890}}"#;
    let part: Part = serde_json::from_str(text).unwrap();
    assert_eq!(serde_json::to_string(&part).unwrap(), text);
}

#[test]
fn an_error_is_the_same_on_both_bindings() {
    let errors = [
        A2aError::new(ErrorKind::TaskNotCancelable, "it has ended"),
        A2aError::invalid_params("message.role", "wrong").with_metadata("profileError", "x"),
        A2aError::new(ErrorKind::Unauthenticated, "bad token").with_adcp_code("AUTH_INVALID"),
    ];
    for error in errors {
        assert_eq!(
            A2aError::from_json(&error.to_jsonrpc()).as_ref(),
            Some(&error)
        );
        assert_eq!(A2aError::from_json(&error.to_rest()["error"]), Some(error));
    }
    // A2A 1.0.0 gave this error the status 409.
    let mut older = A2aError::new(ErrorKind::TaskNotCancelable, "").to_rest()["error"].take();
    older["code"] = json!(409);
    assert_eq!(
        A2aError::from_json(&older).unwrap().kind,
        ErrorKind::TaskNotCancelable
    );
}

#[test]
fn appended_chunks_are_folded_into_their_artifact() {
    let mut task = Task::default();
    for (text, append) in [("dropped", false), ("a", false), ("b", true)] {
        let artifact = json!({"artifactId": "r", "parts": [{"text": text}]});
        let event =
            json!({"artifactUpdate": {"taskId": "t", "artifact": artifact, "append": append}});
        task.apply(serde_json::from_value(event).unwrap());
    }
    assert_eq!(task.id, "t");
    assert_eq!(
        task.artifacts,
        [Artifact::new("r", vec![Part::text("a"), Part::text("b")])]
    );
}

#[test]
fn extraction_takes_off_one_wrapper_and_discards_oversized_errors() {
    let failed = |error: Value| json!({"status": {"state": "failed"}, "artifacts": [{"parts": [{"data": {"errors": [error]}}]}]});
    let task = failed(json!({"code": "X"}));
    assert_eq!(
        extract::error(&json!({"task": task})),
        Some(json!({"code": "X"}))
    );
    assert_eq!(extract::error(&json!({"task": {"task": task}})), None);
    assert_eq!(extract::data(&json!({"task": {"task": task}})), Ok(None));
    assert_eq!(
        extract::error(&failed(json!({"code": "X", "message": "m".repeat(4096)}))),
        None
    );
    assert_eq!(
        extract::error(&failed(json!({"code": "X".repeat(65)}))),
        None
    );
}

#[test]
fn the_key_that_serde_json_reserves_is_refused_and_its_text_is_not() {
    for key in [
        "$serde_json::private::RawValue",
        r"\u0024serde_json::private::Raw\u0056alue",
    ] {
        let as_key = format!(r#"{{"a\"":"\\","b":[{{"{key}" : "1"}}]}}"#);
        assert!(
            parse_json(as_key.as_bytes())
                .unwrap_err()
                .to_string()
                .contains("reserved")
        );
        let as_text = format!(r#"{{"$ref":"{key}","b":"\"{key}\":"}}"#);
        assert!(parse_json(as_text.as_bytes()).is_ok());
        for end in 0..as_key.len() {
            assert!(parse_json(&as_key.as_bytes()[..end]).is_err());
        }
    }
}

/// JSON whose keys and strings are often A2A's own, so that it gets past the first check.
fn json_like_a2a() -> impl Strategy<Value = Value> {
    let word = "task|message|status|state|artifacts|parts|data|text|errors|code|error|skills|capabilities|completed|.{0,3}";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i32>().prop_map(Value::from),
        word.prop_map(Value::from)
    ];
    leaf.prop_recursive(6, 40, 3, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            vec((word, inner), 0..3).prop_map(|members| members.into_iter().collect()),
        ]
    })
}

fn metadata() -> impl Strategy<Value = Option<Object>> {
    option::of(".{0,4}".prop_map(|key| Object::from_iter([(key, json!(1))])))
}

fn parts() -> impl Strategy<Value = Vec<Part>> {
    let content = prop_oneof![
        ".{0,6}".prop_map(Content::Text),
        ".{0,6}".prop_map(Content::Url),
        "[a-z]{4}".prop_map(Content::Raw),
        json_like_a2a().prop_map(|json| Content::Data(Data::from_value(&json))),
    ];
    let part = (
        content,
        option::of(".{1,4}"),
        option::of(".{1,4}"),
        metadata(),
    );
    vec(
        part.prop_map(|(content, media_type, filename, metadata)| Part {
            content,
            media_type,
            filename,
            metadata,
        }),
        0..3,
    )
}

prop_compose! {
    fn message()(
        message_id in ".{0,4}", context_id in option::of(".{1,4}"), task_id in option::of(".{1,4}"),
        parts in parts(), metadata in metadata(), extensions in vec(".{1,3}", 0..2), reference_task_ids in vec(".{1,3}", 0..2),
    ) -> Message {
        Message { message_id, context_id, task_id, role: Role::Agent, parts, metadata, extensions, reference_task_ids }
    }
}

prop_compose! {
    fn events_of_a_task()(
        id in ".{0,4}", message in option::of(message()), timestamp in option::of(".{1,4}"), history in vec(message(), 0..2),
        parts in parts(), name in option::of(".{1,4}"), metadata in metadata(), append: bool, last_chunk: bool,
    ) -> [StreamResponse; 3] {
        let status = TaskStatus { state: TaskState::Working, message, timestamp };
        let artifact = Artifact { artifact_id: id.clone(), name, parts, metadata: metadata.clone() };
        let (task_id, context_id) = (id.clone(), id.clone());
        [
            StreamResponse::StatusUpdate(StatusUpdate { task_id: id.clone(), context_id: id.clone(), status: status.clone() }),
            StreamResponse::ArtifactUpdate(ArtifactUpdate { task_id, context_id, artifact: artifact.clone(), append, last_chunk }),
            StreamResponse::Task(Task { context_id: id.clone(), id, status, artifacts: vec![artifact], history, metadata }),
        ]
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn splicing_writes_what_serde_writes_and_reads_back(events in events_of_a_task()) {
        for event in events {
            let mut written = Vec::new();
            event.write_json(&mut written);
            prop_assert_eq!(&written, &serde_json::to_vec(&event).unwrap());
            prop_assert_eq!(serde_json::from_slice::<StreamResponse>(&written).unwrap(), event);
        }
    }

    #[test]
    fn events_do_not_depend_on_how_the_stream_is_cut(
        sent in vec(vec("[^\r\n]{0,8}", 1..3), 0..5), line_end in "\n|\r\n|\r", size in 1..9_usize,
    ) {
        let event = |lines: &Vec<String>| lines.iter().flat_map(|line| ["data: ", line, &line_end]).collect::<String>() + &line_end;
        let stream: String = sent.iter().map(event).collect();
        let expected: Vec<_> = sent.iter().map(|lines| lines.join("\n")).collect();
        prop_assert_eq!(events(stream.as_bytes().chunks(size)), expected);
    }

    #[test]
    fn any_json_gets_a_verdict_and_only_objects_are_extracted(json in json_like_a2a()) {
        prop_assert!(profile::check_card(&json).is_err());
        prop_assert!(profile::check_response(&json).is_err());
        prop_assert!(extract::data(&json).ok().flatten().is_none_or(Value::is_object));
        prop_assert!(extract::error(&json).is_none_or(|error| error["code"].is_string()));
    }
}

#[test]
fn a_member_given_twice_is_refused_by_name() {
    let cases = [
        (r#"{"budget":6000,"budget":900000}"#, "/budget", 1),
        (r#"{"a":1,"b":{"a":1},"\u0061":1}"#, "/a", 1),
        (
            "{\"p\":[1,{},{\"a/b\":1,\"c\":[],\n\"a/b\":1}]}",
            "/p/2/a~1b",
            2,
        ),
    ];
    for (json, pointer, line) in cases {
        let message = parse_json(json.as_bytes()).unwrap_err().to_string();
        assert_eq!(
            message,
            format!("the member {pointer} is given twice, at line {line}")
        );
    }
    assert!(parse_json(br#"[{"a":{"a":"a"},"b":"\"a\":"},{"a":1}]"#).is_ok());
}

fn tricky_json() -> impl Strategy<Value = Value> {
    let text = r#"[\[\]{}"\\aé,: ]{0,6}"#;
    let leaf = prop_oneof![
        text.prop_map(Value::String),
        any::<Option<i8>>().prop_map(Value::from)
    ];
    leaf.prop_recursive(6, 48, 4, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::Array),
            vec((text, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// The depth, the objects and the values.
fn measured_by_walking(value: &Value) -> (usize, usize, usize) {
    let children: Vec<_> = match value {
        Value::Array(items) => items.iter().map(measured_by_walking).collect(),
        Value::Object(members) => members.values().map(measured_by_walking).collect(),
        _ => return (0, 0, 1),
    };
    let own = (1, usize::from(value.is_object()), 1);
    children.iter().fold(own, |sum, child| {
        (sum.0.max(child.0 + 1), sum.1 + child.1, sum.2 + child.2)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn brackets_inside_strings_do_not_count(value in tricky_json()) {
        let shape = Shape::of(format!("{value:#}").as_bytes());
        prop_assert_eq!((shape.nesting, shape.objects, shape.values), measured_by_walking(&value));
    }

    #[test]
    fn only_a_repeated_name_is_ambiguous(name in "[a\"\\\\é]{0,3}", value in tricky_json()) {
        let name = json!(name);
        let once = format!("[{{{name}:{value},\"other\":{value}}}]");
        let twice = format!("[{{{name}:{value},\"other\":1,{name}:1}}]");
        prop_assert_eq!(check_members(once.as_bytes()), Ok(()));
        prop_assert!(check_members(twice.as_bytes()).is_err());
    }

    #[test]
    fn broken_text_is_measured_and_never_parsed(text in r#"[\[\]{}"\\a,: ]{0,24}"#) {
        prop_assert!(Shape::of(text.as_bytes()).values <= text.len());
        if parse_json(text.as_bytes()).is_ok() {
            prop_assert!(serde_json::from_str::<Value>(&text).is_ok());
        }
    }
}

#[test]
fn the_route_that_a_client_builds_is_the_one_that_a_server_finds() {
    use adcp_a2a_wire::{Method, rest};
    for method in Method::ALL {
        let mut taken = Vec::new();
        let take = |name: &'static str| {
            taken.push((name, name));
            Ok::<_, ()>(name.to_owned())
        };
        let (verb, segments) = rest::route(method, take).unwrap();
        let segments: Vec<_> = segments.iter().map(String::as_str).collect();
        assert_eq!(rest::find(verb, &segments), Some((method, taken)));
        assert_eq!(rest::find("PATCH", &segments), None);
    }
    let escaped = rest::find("GET", &["tasks", "a%3Asubscribe"]);
    assert_eq!(escaped, Some((Method::SubscribeToTask, vec![("id", "a")])));
}

#[test]
fn the_time_to_wait_is_read_as_it_is_written_and_as_adcp_spells_it() {
    use adcp_a2a_wire::{A2aError, ErrorKind};
    let busy = || A2aError::new(ErrorKind::RateLimited, "busy");
    for error in [
        busy().with_retry_after(7),
        busy().with_metadata("retry_after", "7"),
    ] {
        let read = A2aError::from_json(&error.to_jsonrpc()).unwrap();
        assert_eq!(read.retry_after(), Some(7.0));
    }
}
