//! How the user's package depends on `adcp-a2a-runtime`.

use proc_macro_crate::{FoundCrate, crate_name};

/// The name that the manifest gives the runtime, which may be a rename.
pub(crate) fn name_in_manifest() -> String {
    match crate_name("adcp-a2a-runtime") {
        Ok(FoundCrate::Name(name)) => name,
        Ok(FoundCrate::Itself) | Err(_) => "adcp_a2a_runtime".to_owned(),
    }
}

/// Whether the runtime has a protocol's feature, each of which it forwards to this crate.
pub(crate) fn is_feature_on(feature: &str) -> bool {
    macro_rules! is_one_of {
        ($($name:literal)*) => { [$(($name, cfg!(feature = $name))),*].contains(&(feature, true)) };
    }
    is_one_of!(
        "account" "brand" "collection" "compliance" "content-standards" "creative" "documents"
        "governance" "media-buy" "property" "signals" "sponsored-intelligence"
    )
}
