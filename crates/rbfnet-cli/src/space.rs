//! A box as `--box` spells it, and its points as columns of the output.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::Result;
use rbfnet::internal::{Notation, date, names, text};
use rbfnet::optimize::{Points, Space};
use rbfnet::{MatrixView, Network};
use rbfnet_table::Writer;

use crate::feature::Feature;
use crate::results::{Cells, Part, write_parts};
use crate::{output, usage};

const FORMS: &str = "NAME=LOW:HIGH, NAME=LOW:HIGH:STEP, NAME=CATEGORY/CATEGORY or NAME=VALUE";

/// The variables in some `lists`. With a `model`, they are among its features, and of their kinds.
pub fn parse(lists: &[String], model: Option<&Network>) -> Result<Space> {
    let add = |space: Space, item: &str| {
        let malformed = || format!("{item:?} is not of the form {FORMS}");
        let (name, values) = item.rsplit_once('=').ok_or_else(malformed)?;
        let (name, values) = (name.trim(), values.trim());
        let feature = model.map(|model| feature(name, model)).transpose()?;
        let name = feature.as_ref().map_or(name, |feature| feature.name);
        if name.is_empty() || values.is_empty() {
            return Err(malformed());
        }
        if space.names().contains(&name) {
            return Err(format!("{name:?} is given twice"));
        }
        let dates = feature.as_ref().map(|it| it.notation).filter(|notation| notation.dates);
        let known = feature.as_ref().and_then(|feature| feature.categories);
        match numbers(values, dates).as_deref().filter(|_| known.is_none()) {
            Some(&[value]) => Ok(space.range(name, value..=value)),
            Some(&[low, high]) => Ok(space.range(name, low..=high)),
            Some(&[low, high, step]) => Ok(space.steps(name, low..=high, step)),
            _ if known.is_none() && values.contains(':') => Err(malformed()),
            _ if known.is_some_and(|known| known.iter().any(|it| it == values)) => {
                Ok(space.categories(name, [values]))
            }
            _ if values.split('/').any(|it| it.trim().is_empty()) => Err(malformed()),
            _ => Ok(space.categories(name, values.split('/').map(str::trim))),
        }
    };
    let mut items =
        lists.iter().flat_map(|list| list.split(',')).filter(|it| !it.trim().is_empty());
    items
        .try_fold(Space::default(), add)
        .map_err(|reason| usage(format!("invalid --box: {reason}")))
}

fn feature<'a>(name: &str, model: &'a Network) -> Result<Feature<'a>, String> {
    let all = &model.report().features;
    let unknown = || format!("the model has no feature {name:?}, but {}", text::some_of(all));
    Ok(Feature::all_of(model)
        [names::find(name, all.iter().map(String::as_str)).ok_or_else(unknown)?])
}

/// The parts of a `range`, if they are numbers, or one or two of these `dates`.
fn numbers(range: &str, dates: Option<&Notation>) -> Option<Vec<f64>> {
    let Some(dates) = dates else {
        return range.split(':').map(|part| part.trim().parse().ok()).collect();
    };
    let read = |part: &str| date::parse(part.trim(), dates.date_format.as_deref());
    // A time of day has colons of its own.
    let halves = |(at, _): (usize, &str)| Some(vec![read(&range[..at])?, read(&range[at + 1..])?]);
    range.match_indices(':').find_map(halves).or_else(|| Some(vec![read(range)?]))
}

/// Says which features keep to whole numbers in the `used` box, though the `given` one did not ask for that.
pub fn remark_on_steps(given: &Space, used: &Space) {
    let is_unasked = |name: &&str| used.step_of(name).is_some() && !given.names().contains(name);
    let whole = Vec::from_iter(used.names().into_iter().filter(is_unasked));
    if !whole.is_empty() {
        let note = format!(
            "kept {} to whole numbers, as in the training rows; a range in --box frees a feature",
            text::some_of(whole)
        );
        output::tell("note", note);
    }
}

/// The delimiter of a table at this `path`.
pub fn delimiter(path: Option<&Path>) -> Result<u8> {
    match &*output::extension(path) {
        "" | "csv" | "txt" => Ok(b','),
        "tsv" => Ok(b'\t'),
        other => Err(usage(format!("runs cannot be written as {other:?}; use csv or tsv"))),
    }
}

/// Writes the `points` and any `results` beside them. A `model` tells which variables are dates.
pub fn write(
    points: &Points,
    model: Option<&Network>,
    results: &[Part],
    path: Option<&Path>,
) -> Result<()> {
    let notations = Vec::from_iter(model.into_iter().flat_map(Network::notations));
    let part = |(j, name): (usize, &str)| {
        let values = points.values().column(j);
        let cells = match (points.categories(j), notations.get(j).filter(|it| it.dates)) {
            (Some(categories), _) => Cells::Texts(categories.into_iter().map(Into::into).collect()),
            (_, Some(&&Notation { zone, .. })) => Cells::Texts(
                values
                    .iter()
                    .map(|it| date::Moment { seconds: it.round(), zone }.to_string().into())
                    .collect(),
            ),
            _ => Cells::Numbers(MatrixView::from(&values).to_matrix()),
        };
        Part(vec![name.into()], cells)
    };
    let variables = Vec::from_iter(points.space().names().into_iter().enumerate().map(part));
    let (delimiter, for_terminal) =
        (delimiter(path)?, path.is_none() && io::stdout().is_terminal());
    crate::progress::clear();
    output::write_to(path, |out| {
        let mut writer = Writer::new(out, delimiter, for_terminal);
        let parts = Vec::from_iter(variables.iter().chain(results));
        write_parts(&parts, true, points.values().rows(), &mut writer)?;
        Ok(writer.finish()?)
    })
}
