//! Saves what is good of a response that breaks its schema.

use std::marker::PhantomData;

use adcp_types::Release;
use adcp_types::validation::{Issue, Kind};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::contract::{Checked, Contract};
use crate::error::ClientError;
use crate::operation::Operation;
use crate::{pointer, request};

/// A response from which this many members have been cut is given up.
const MAX_CUTS: usize = 64;

/// The operation `T`, whose response may have flaws. See [`Call::salvaging`](crate::Call::salvaging).
#[derive(Debug)]
pub struct Salvaging<T>(PhantomData<fn() -> T>);

/// The usable part of a response that may break its schema, with its flaws and its JSON.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Salvaged<R> {
    /// For a read, the response without the flawed items of its lists. For a write, all that the
    /// type can hold. It is `None` if no value of the type can be built; the call may still have
    /// taken effect.
    pub response: Option<R>,
    /// The flaws, with pointers into `raw`; at most 200.
    pub issues: Vec<Issue>,
    /// The flaws of the poll that brought the response.
    pub poll_issues: Vec<Issue>,
    /// The whole response.
    pub raw: Box<RawValue>,
}

impl<T: Operation> Operation for Salvaging<T> {
    type Request = T::Request;
    type Response = Salvaged<T::Response>;
    const SALVAGES: bool = true;

    fn encode(request: T::Request) -> Value {
        T::encode(request)
    }

    fn decode(checked: Checked) -> Result<Self::Response, ClientError> {
        let Checked {
            contract,
            mut json,
            mut issues,
            poll_issues,
        } = checked;
        let raw = serde_json::value::to_raw_value(&json)
            .map_err(|error| ClientError::Protocol(format!("its answer is malformed: {error}")))?;
        // Each item of a write's answer reports something that was done, so none is dropped.
        let is_read = contract
            .info()
            .is_some_and(|info| request::is_read(info, &Value::Null));
        if is_read && !issues.is_empty() {
            keep_good_items(&mut json, |probe| contract.issues(Kind::Response, probe));
        }
        let response = match T::decode(Checked::new(contract.clone(), json)) {
            Ok(response) => Some(response),
            Err(ClientError::InvalidResponse {
                issues: misfits,
                response,
                ..
            }) if contract.keeps_flaws => {
                // An older release may accept what the types can't hold.
                if issues.is_empty() {
                    issues = misfits.to_vec();
                }
                fit::<T>(&contract, *response, is_read)
            }
            Err(error) => return Err(error),
        };
        Ok(Salvaged {
            response,
            issues,
            poll_issues,
            raw,
        })
    }
}

/// Cuts what the type can't hold from a response that is spelled as in the latest release.
fn fit<T: Operation>(contract: &Contract, mut json: Value, is_read: bool) -> Option<T::Response> {
    let decode = |json| T::decode(Checked::new(contract.under(Release::LATEST), json));
    if is_read {
        keep_good_items(&mut json, |probe| match decode(probe.clone()) {
            Err(ClientError::InvalidResponse { issues, .. }) => issues.to_vec(),
            _ => Vec::new(),
        });
    }
    for _ in 0..MAX_CUTS {
        match decode(json) {
            Err(ClientError::InvalidResponse {
                issues, response, ..
            }) => {
                json = *response;
                cut(&contract.task, &mut json, issues.first()?.pointer())?;
            }
            decoded => return decoded.ok(),
        }
    }
    None
}

/// Removes the value at `place`. For a member that is missing, it removes what lacks it.
fn cut(task: &str, json: &mut Value, place: &str) -> Option<()> {
    if pointer::remove(json, place) || pointer::remove(json, pointer::parent(place)?) {
        return Some(());
    }
    // A buy that has an id was made, whatever else its answer lacks.
    let is_buy = matches!(task, "create_media_buy" | "update_media_buy");
    let stand_in = match place {
        "/status" => json!("completed"),
        "/confirmed_at" if is_buy => Value::Null,
        "/revision" if is_buy => json!(1),
        "/packages" if is_buy => json!([]),
        _ => return None,
    };
    json.as_object_mut()?
        .insert(pointer::last_segment(place), stand_in);
    Some(())
}

/// Judges each item of the response's lists alone, so that the work grows with their number only.
/// Many sellers write `null` for a member that is absent, and an item is kept if that is all.
fn keep_good_items(json: &mut Value, issues: impl Fn(&mut Value) -> Vec<Issue>) {
    let Some(members) = json.as_object_mut() else {
        return;
    };
    // Plain members stay beside each item, since they may choose the response's form.
    let is_plain =
        |member: &Value| member.is_boolean() || member.as_str().is_some_and(|it| it.len() < 100);
    let plain = members
        .iter()
        .filter(|(_, member)| is_plain(member))
        .take(32);
    let frame: Map<_, _> = plain
        .map(|(name, member)| (name.clone(), member.clone()))
        .collect();
    for (name, member) in members {
        let Value::Array(items) = member else {
            continue;
        };
        let mut probe = Value::Object(frame.clone());
        probe[name] = json!([null]);
        let place = format!("/{name}/0");
        let mut is_good = |item: &mut Value| {
            std::mem::swap(item, &mut probe[name][0]);
            let found = issues(&mut probe);
            std::mem::swap(item, &mut probe[name][0]);
            !found
                .iter()
                .any(|issue| issue.pointer().starts_with(&place))
        };
        items.retain_mut(|item| {
            is_good(item) || {
                pointer::retain_members(item, &|_, member| !member.is_null());
                is_good(item)
            }
        });
    }
}
