//! The values that Spark, Dask and pandas keep in the names of folders, as in `town=Oslo/0.parquet`.

use std::path::Path;

use rbfnet_data::schema;

use crate::{Declared, layout};

/// The names of columns, each with the value that it has in all rows of one part.
pub(super) type Keys = Vec<(String, String)>;

const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

/// From the `path` of a part within its table's folder.
pub(super) fn keys(path: &Path) -> Keys {
    let folders = path.parent().into_iter().flatten();
    let pairs = folders.filter_map(|folder| folder.to_str()?.split_once('='));
    let value = |text| if text == NO_VALUE { String::new() } else { unescaped(text) };
    pairs.map(|(key, text)| (unescaped(key), value(text))).collect()
}

/// A word in a folder's name is a category, also one such as `NA`. `None` if there is no `value`.
pub(super) fn declared(value: &str) -> Option<Declared> {
    let is_word = !layout::is_value(value) && schema::boolean(value).is_none();
    (!value.is_empty()).then_some(if is_word { Declared::Text } else { Declared::Nothing })
}

fn unescaped(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into()
}
