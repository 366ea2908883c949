//! Values that are checked and written once, and the responses that hold them.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use adcp_types::validation::{Issue, Issues, Validate, Written, place_of};
use adcp_types::{AdcpError, Payload};
use serde_json::Value;

use crate::model::{Assembly, Body, Filling, Part, assemble};

/// A valid value of one of AdCP's types, kept as its JSON. It can't change, and clones share it.
///
/// Put it in a response with [`Assembled`].
pub struct Checked<T> {
    part: Arc<Part>,
    value: PhantomData<fn() -> T>,
}

impl<T: Validate> Checked<T> {
    /// Checks `value` against its schema, and writes it.
    ///
    /// # Errors
    ///
    /// The value breaks its schema, or is nested more than 128 deep.
    pub fn new(value: &T) -> Result<Self, Issues> {
        Ok(Self {
            part: Arc::new(Part::new(value.to_written()?)),
            value: PhantomData,
        })
    }

    /// Decodes a copy of the value, which can be read and changed.
    ///
    /// # Errors
    ///
    /// The value has an extra member with the name of one of its fields, and of another type.
    pub fn to_plain(&self) -> Result<T, Issue> {
        T::from_json(&self.part.latest.to_value())
    }
}

impl<T> Checked<T> {
    /// The value's compact JSON, in the latest release.
    pub fn as_str(&self) -> &str {
        self.part.latest.text()
    }
}

impl<T> Clone for Checked<T> {
    fn clone(&self) -> Self {
        Self {
            part: Arc::clone(&self.part),
            value: PhantomData,
        }
    }
}

impl<T> fmt::Debug for Checked<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Written::fmt(&self.part.latest, f)
    }
}

/// A response with [`Checked`] values in some of its fields. A handler returns it in place of the
/// response, and the buyer gets the same bytes as if the fields had held the plain values.
///
/// The response around those values is checked on every call, as are rules that span them.
#[must_use]
pub struct Assembled<R> {
    response: Box<R>,
    fillings: Vec<Filling>,
}

impl<R: Payload> Assembled<R> {
    /// Starts from a response that has all its other members.
    pub fn new(response: R) -> Self {
        Self {
            response: Box::new(response),
            fillings: Vec::new(),
        }
    }

    /// Answers with `items` in place of what a list of the response holds. `field` picks the list,
    /// at any depth: `|response| &response.products`.
    pub fn with_items<T, Field: From<Vec<T>>>(
        self,
        field: impl FnOnce(&R) -> &Field,
        items: impl IntoIterator<Item = Checked<T>>,
    ) -> Self {
        let place = place_of(field(&self.response));
        self.fill(place, items.into_iter().map(|it| it.part).collect(), true)
    }

    /// Answers with `value` in place of what a field of the response holds.
    pub fn with_member<T, Field: From<Box<T>>>(
        self,
        field: impl FnOnce(&R) -> &Field,
        value: Checked<T>,
    ) -> Self {
        let place = place_of(field(&self.response));
        self.fill(place, vec![value.part], false)
    }

    fn fill(mut self, place: (usize, usize), parts: Vec<Arc<Part>>, is_list: bool) -> Self {
        self.fillings.retain(|earlier| earlier.place != place);
        self.fillings.push(Filling {
            place,
            parts,
            is_list,
        });
        self
    }

    /// The whole response as JSON, for a unit test to look at.
    pub fn to_json(&self) -> Value {
        assemble(&*self.response, &self.fillings).to_value()
    }

    /// Decodes the whole response, so that it can be changed. That gives up the time saved.
    ///
    /// # Errors
    ///
    /// An internal error, for the cause that [`Checked::to_plain`] names.
    pub fn into_plain(self) -> Result<R, AdcpError> {
        if self.fillings.is_empty() {
            return Ok(*self.response);
        }
        R::from_json(&self.to_json()).map_err(AdcpError::internal)
    }

    pub(super) fn into_body(self) -> Body {
        if self.fillings.is_empty() {
            return Body::Typed(self.response);
        }
        Body::Assembled(Assembly {
            response: self.response,
            fillings: self.fillings,
        })
    }
}

impl<R: Payload> From<R> for Assembled<R> {
    fn from(response: R) -> Self {
        Self::new(response)
    }
}

impl<R: Payload> fmt::Debug for Assembled<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        assemble(&*self.response, &self.fillings).root().fmt(f)
    }
}
