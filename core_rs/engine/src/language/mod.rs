//! The one language of conditions and templates: Jinja, made safe for missing results.

mod bounded;
mod carried;
mod compare;
mod json;
mod scan;

use std::collections::{BTreeSet, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use minijinja::machinery::{Instruction, get_compiled_template};
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, Template, UndefinedBehavior, Value as Jinja};
use serde_json::Value;

use crate::value::TOO_LARGE;

/// MiniJinja charges one unit per instruction and per 64 bytes, so this bounds time and memory alike.
const FUEL: u64 = 4_000_000;
const NAME: &str = "text";
const RESULT: &str = "_result";

static BASE: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut env = Environment::new();
    env.set_syntax(syntax());
    env.set_fuel(Some(FUEL));
    env.set_debug(false);
    env.set_recursion_limit(100);
    env.set_undefined_behavior(UndefinedBehavior::Chainable);
    env.set_auto_escape_callback(|_| AutoEscape::None);
    env.set_formatter(|out, _, value| Ok(out.write_str(&json::text_of(json::from_jinja(value)?))?));
    env.add_function(compare::FUNCTION, compare::chain);
    env.add_function(carried::FUNCTION, carried::carry);
    bounded::install(&mut env);
    env
});

fn syntax() -> SyntaxConfig {
    SyntaxConfig::builder().keep_trailing_newline(true).build().expect("the delimiters are the defaults")
}

/// What a program may read.
pub struct Context<'a> {
    pub input: &'a Value,
    pub request: &'a Value,
    pub results: Vec<(&'a str, &'a Value)>,
    pub details: Vec<(&'a str, &'a Value)>,
}

/// A field that a program reads, such as `urgency` of `results.triage`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct FieldUse {
    pub of: Holder,
    pub field: String,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    Input,
    Request,
    Result(String),
    Details(String),
}

/// The nodes whose results, or details, a program reads.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Mentions {
    pub nodes: BTreeSet<String>,
    /// The table is used whole, or with a computed name.
    pub all: bool,
}

/// A compiled template or condition. Errors are phrases for a user, without a final full stop.
pub struct Program {
    env: Environment<'static>,
    typed: bool,
    reads_input: bool,
    pub reads_request: bool,
    pub mentions: Mentions,
    pub details: Mentions,
    pub fields: BTreeSet<FieldUse>,
}

impl Holder {
    fn name(&self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Request => "request",
            Self::Result(_) => "results",
            Self::Details(_) => "details",
        }
    }
}

impl Program {
    pub fn template(source: &str) -> Result<Self, String> {
        let source = scan::escape_open_comments(source);
        scan::refuse_long_chains(&source)?;
        // The text as written is compiled first, so that errors speak of it and not of the rewrite.
        let written = BASE.template_from_str(&source).map_err(describe)?;
        refuse_unknown_filters(&written)?;
        let names = names_read(&written);
        let known = |name: &str| {
            matches!(name, "input" | "request" | "results" | "details")
                || BASE.globals().any(|(global, _)| global == name)
        };
        if let Some(name) = names.iter().filter(|name| !known(name)).min() {
            return Err(format!(
                "it uses '{name}', but the only names are input, request, results and details"
            ));
        }
        let scanned = scan::scan(&source).map_err(describe)?;
        let text = match &scanned.sole_expression {
            Some(expression) => format!("{{% set {RESULT} = ({expression}) %}}"),
            None => scanned.rewritten,
        };
        let mut env = BASE.clone();
        env.add_template_owned(NAME, text).map_err(describe)?;
        Ok(Self {
            env,
            typed: scanned.sole_expression.is_some(),
            reads_input: names.contains("input"),
            reads_request: names.contains("request"),
            mentions: if names.contains("results") { scanned.mentions } else { Mentions::default() },
            details: if names.contains("details") { scanned.details } else { Mentions::default() },
            fields: scanned.fields.into_iter().filter(|used| names.contains(used.of.name())).collect(),
        })
    }

    /// A bare expression. One wrapped in `{{ }}`, as people tend to write it, is the same.
    pub fn condition(source: &str) -> Result<Self, String> {
        let source = source.trim();
        let wrapped = source.starts_with("{{") && source.ends_with("}}");
        let program =
            if wrapped { Self::template(source) } else { Self::template(&format!("{{{{ {source} }}}}")) }?;
        if program.typed { Ok(program) } else { Err("it must be a single expression".into()) }
    }

    /// The text, or the value itself if the template is one `{{ expression }}` and nothing else.
    pub fn render(&self, context: &Context) -> Result<Value, String> {
        contained(|| json::from_jinja(&self.evaluate(context)?))
    }

    pub fn holds(&self, context: &Context) -> Result<bool, String> {
        contained(|| Ok(self.evaluate(context)?.is_true()))
    }

    fn evaluate(&self, context: &Context) -> Result<Jinja, Error> {
        let wanted = |wanted: bool, value| if wanted { json::to_jinja(value) } else { Jinja::UNDEFINED };
        let table = |rows: &[(&str, &Value)]| {
            Jinja::from_pairs(rows.iter().map(|(name, value)| (*name, json::to_jinja(value))))
        };
        let root = Jinja::from_pairs([
            ("input", wanted(self.reads_input, context.input)),
            ("request", wanted(self.reads_request, context.request)),
            ("results", table(&context.results)),
            ("details", table(&context.details)),
        ]);
        let template = self.env.get_template(NAME)?;
        if self.typed {
            Ok(template.render_captured(root)?.state().lookup(RESULT).unwrap_or_default())
        } else {
            template.render(root).map(Jinja::from)
        }
    }
}

/// A panic in MiniJinja fails one step, and not the engine.
fn contained<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, String> {
    let done = catch_unwind(AssertUnwindSafe(work));
    done.map_err(|_| "it gives a filter or a function a value that it cannot work with")?.map_err(describe)
}

/// MiniJinja's own list lacks what is only sliced, and what `{% set input = input | trim %}` reads.
fn names_read(template: &Template) -> HashSet<String> {
    let mut names = template.undeclared_variables(false);
    let mut own = HashSet::from(["loop", "self", "caller", "super"]);
    let instructions = &get_compiled_template(template).instructions;
    for instruction in (0..).map_while(|at| instructions.get(at)) {
        match instruction {
            Instruction::StoreLocal(name) => drop(own.insert(*name)),
            Instruction::Lookup(name) if !own.contains(name) => drop(names.insert((*name).to_owned())),
            _ => {}
        }
    }
    names
}

/// MiniJinja looks filters and tests up only when it reaches them, which may be an hour into a run.
fn refuse_unknown_filters(template: &Template) -> Result<(), String> {
    let instructions = &get_compiled_template(template).instructions;
    for instruction in (0..).map_while(|at| instructions.get(at)) {
        let (what, name, tried) = match instruction {
            Instruction::ApplyFilter(name, ..) => {
                ("filter", name, BASE.empty_state().apply_filter(name, &[]).err())
            }
            Instruction::PerformTest(name, ..) => {
                ("test", name, BASE.empty_state().perform_test(name, &[]).err())
            }
            // It would divide by their number.
            Instruction::CallMethod("cycle", Some(1)) => {
                return Err("cycle() needs values to go through".into());
            }
            _ => continue,
        };
        if tried
            .is_some_and(|error| matches!(error.kind(), ErrorKind::UnknownFilter | ErrorKind::UnknownTest))
        {
            return Err(format!("there is no {what} called '{name}'"));
        }
    }
    Ok(())
}

fn describe(error: Error) -> String {
    if error.kind() == ErrorKind::OutOfFuel {
        let millions = FUEL / 1_000_000;
        return format!("it does too much work or makes too much text (over {millions} million operations)");
    }
    match error.detail() {
        Some("template exceeds maximum recursion limits" | "recursion limit exceeded") => {
            return "its blocks, brackets or macro calls are nested too deeply".into();
        }
        Some("repeated sequence is too large") => return describe(json::refuse(TOO_LARGE)),
        _ => {}
    }
    let what = error.detail().map_or_else(|| error.kind().to_string(), str::to_owned);
    match error.line() {
        Some(line) if line > 1 => format!("{what} (line {line})"),
        _ => what,
    }
}
