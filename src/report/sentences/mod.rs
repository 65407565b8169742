//! The words for what rules give as data. JSON has these sentences too.

mod headline;
mod label;
mod note;
mod notice;

use serde::{Serialize, Serializer};

use crate::findings::{FixSummary, Headline, Note, Notice};

macro_rules! serialize_as_sentence {
    ($($data:ty),*) => {$(
        impl Serialize for $data {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }
    )*};
}

serialize_as_sentence!(FixSummary, Headline, Note, Notice);

/// `1.26.0` for the schema URL that ends in it.
fn schema_release(url: &str) -> &str {
    url.rsplit('/').next().unwrap_or(url)
}
