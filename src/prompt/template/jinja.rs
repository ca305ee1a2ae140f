//! Jinja templates, rendered by MiniJinja.

use std::ops::Range;
use std::sync::LazyLock;

use minijinja::value::Serde;
use minijinja::{Environment, Error, ErrorKind, OutputSpanKind, UndefinedBehavior};
use regex::Regex;

use super::{Job, faulty};

/// What an expression with no value prints, so that its tag can be put back. Normalised text never
/// holds it.
const UNDEFINED: &str = "\u{fdd0}";

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}").expect("the pattern is valid")
});
static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\p{L}_]\w*(?:\.\w+)*").expect("the pattern is valid"));

pub(super) fn fill(job: &mut Job) -> Result<(), String> {
    let (located, context, environment) = (job.template, job.context(), environment());
    let source = located.text.as_str();
    let explain = |error: Error| {
        let cause = match error.kind() {
            ErrorKind::SyntaxError => "has a syntax error",
            ErrorKind::TemplateNotFound => "uses another template, which is not read,",
            _ => "cannot be filled with the values that it has (give them with --var)",
        };
        faulty("Jinja", located.line_at(error.range().map_or(0, |range| range.start)), cause)
    };
    let template = environment.template_from_str(source).map_err(explain)?;
    let (output, spans) = template.render_with_spans(Serde(&context)).map_err(explain)?;

    let tags: Vec<Range<usize>> = TAG.find_iter(source).map(|tag| tag.range()).collect();
    for span in spans {
        let (text, place) = (&output[span.output_range()], span.source_range());
        if span.kind() == OutputSpanKind::Raw {
            job.copy(place);
        } else if text == UNDEFINED {
            let around = tags.get(tags.partition_point(|tag| tag.end <= place.start));
            let tag = around.cloned().unwrap_or(place);
            job.note_unfilled(
                NAME.find(&source[tag.clone()]).map_or("", |it| it.as_str()),
                tag.start,
            );
            job.copy(tag);
        } else {
            job.write(text, place.start);
        }
    }

    // A variable that is only tested, looped over or filtered leaves no trace in the output.
    let mut unset = template.undeclared_variables(false);
    unset.iter().for_each(|name| job.note_use(name));
    unset.retain(|name| {
        context.get(name).is_none() && environment.globals().all(|(global, _)| global != name)
    });
    for tag in tags {
        let text = &source[tag.clone()];
        let names: Vec<&str> = NAME.find_iter(text).map(|name| name.as_str()).collect();
        if !text.starts_with("{#") && !names.contains(&"default") {
            let is_unset =
                |name: &&str| name.split('.').next().is_some_and(|it| unset.contains(it));
            names.into_iter().filter(is_unset).for_each(|name| job.note_unfilled(name, tag.start));
        }
    }
    job.note_left_out(&TAG);
    Ok(())
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.set_formatter(|out, state, value| {
        if value.is_undefined() {
            Ok(out.write_str(UNDEFINED)?)
        } else {
            minijinja::escape_formatter(out, state, value)
        }
    });
    environment
}
