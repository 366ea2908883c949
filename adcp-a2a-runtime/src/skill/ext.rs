//! A vendor's member of `ext`, as a type of the user's own.

use std::any::type_name;

use adcp_types::AdcpError;
use adcp_types::validation::Issue;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::own_type;
use super::own_type::Direction;

type Ext = Option<Map<String, Value>>;

mod private {
    pub trait Sealed {}

    impl Sealed for super::Ext {}
}

/// Reads and writes one vendor's member of an `ext` object as your own type, checked against the
/// schema that schemars derives for it.
///
/// ```
/// use adcp_a2a_runtime::prelude::*;
///
/// #[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
/// struct Pacing {
///     #[schemars(range(min = 1, max = 24))]
///     hours: u8,
/// }
///
/// let mut request = GetAdcpCapabilitiesRequest::new();
/// request.ext.set_vendor("acme", &Pacing { hours: 6 })?;
///
/// let pacing: Option<Pacing> = request.ext.vendor("acme")?;
/// assert_eq!(pacing.map(|pacing| pacing.hours), Some(6));
/// assert!(request.ext.set_vendor("acme", &Pacing { hours: 25 }).is_err());
/// # Ok::<(), AdcpError>(())
/// ```
pub trait VendorExt: private::Sealed {
    /// Reads the vendor's member of a request's own `ext`, if it is there.
    ///
    /// # Errors
    ///
    /// `INVALID_REQUEST`, with issues that point into `/ext/<vendor>`, if the member breaks `T`'s
    /// schema. A handler passes it on with `?`.
    fn vendor<T>(&self, vendor: &str) -> Result<Option<T>, AdcpError>
    where
        T: DeserializeOwned + JsonSchema + 'static,
    {
        self.vendor_at(&[], vendor)
    }

    /// Like [`vendor`](Self::vendor), for the `ext` of an object inside the request. `owner` is
    /// that object's path, for the issues: `&["packages", "0"]`.
    fn vendor_at<T>(&self, owner: &[&str], vendor: &str) -> Result<Option<T>, AdcpError>
    where
        T: DeserializeOwned + JsonSchema + 'static;

    /// Writes the vendor's member, and leaves those of other vendors as they are.
    ///
    /// # Errors
    ///
    /// An [internal error](AdcpError::internal), with nothing written, if the value breaks its own
    /// schema. Like any `Err` it lets a retry run again, so call this before an effect that lies
    /// outside the transaction.
    fn set_vendor<T>(&mut self, vendor: &str, value: &T) -> Result<(), AdcpError>
    where
        T: Serialize + JsonSchema + 'static;
}

impl VendorExt for Ext {
    fn vendor_at<T>(&self, owner: &[&str], vendor: &str) -> Result<Option<T>, AdcpError>
    where
        T: DeserializeOwned + JsonSchema + 'static,
    {
        let Some(member) = self.as_ref().and_then(|ext| ext.get(vendor)) else {
            return Ok(None);
        };
        own_type::schema::<T>(Direction::Read)?
            .validate(member)
            .map_err(|issues| refusal(&issues, owner, vendor))?;
        let value = own_type::decode(member.clone());
        value
            .map(Some)
            .map_err(|issue| refusal(&[issue], owner, vendor))
    }

    fn set_vendor<T>(&mut self, vendor: &str, value: &T) -> Result<(), AdcpError>
    where
        T: Serialize + JsonSchema + 'static,
    {
        let member = own_type::encode(value)?;
        if let Err(issues) = own_type::schema::<T>(Direction::Written)?.validate(&member) {
            let name = type_name::<T>();
            return Err(AdcpError::internal(format!(
                "a `{name}` breaks its schema: {issues}"
            )));
        }
        self.get_or_insert_default()
            .insert(vendor.to_owned(), member);
        Ok(())
    }
}

fn refusal(issues: &[Issue], owner: &[&str], vendor: &str) -> AdcpError {
    let rooted = issues.iter().map(|issue| {
        let in_ext = issue.clone().inside(vendor).inside("ext");
        owner
            .iter()
            .rev()
            .fold(in_ext, |issue, segment| issue.inside(segment))
    });
    AdcpError::invalid(&rooted.collect())
}
