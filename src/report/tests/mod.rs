//! Every format, tried on sample runs.

mod formats;
mod safety;
mod samples;

use self::samples::Sample;
use super::{Format, Quotes};

/// The report as a pipe would get it, but for the text format's styles.
fn render(sample: &Sample, format: Format, quotes: Quotes) -> String {
    let mut out = Vec::new();
    let trials = &mut sample.trials.iter().cloned().map(Ok);
    super::write(format, &sample.run, trials, quotes, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn plain_text(sample: &Sample) -> String {
    anstream::adapter::strip_str(&render(sample, Format::Text, Quotes::Shown)).to_string()
}

fn parsed(sample: &Sample, format: Format) -> serde_json::Value {
    serde_json::from_str(&render(sample, format, Quotes::Shown)).unwrap()
}

fn csv_rows(sample: &Sample) -> Vec<Vec<String>> {
    let table = render(sample, Format::Csv, Quotes::Shown);
    let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(table.as_bytes());
    reader.into_records().map(|row| row.unwrap().iter().map(str::to_owned).collect()).collect()
}
