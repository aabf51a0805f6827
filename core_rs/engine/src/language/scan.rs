//! Reads a template's tokens, to find the results it names and to reroute its comparisons.

use std::borrow::Cow;
use std::ops::Range;

use minijinja::Error;
use minijinja::machinery::{Token, tokenize};

use super::{FieldUse, Holder, Mentions, bounded, carried, compare, syntax};

pub struct Scanned {
    pub rewritten: String,
    /// The rewritten expression, if the template is one `{{ expression }}` and nothing else.
    pub sole_expression: Option<String>,
    pub mentions: Mentions,
    pub details: Mentions,
    pub fields: Vec<FieldUse>,
}

const MAX_TOKENS: usize = 200_000;
const MAX_TOKENS_IN_A_TAG: usize = 2000;
const MAX_BRANCHES: usize = 500;

type Tokens<'a> = [(Token<'a>, Range<usize>)];
type Edit = (Range<usize>, String);

/// A `{#` that is never closed is prose (a heading's anchor, a style rule), not a comment.
pub fn escape_open_comments(source: &str) -> Cow<'_, str> {
    let closed = source.rfind("#}").map_or(0, |at| at + 2);
    if !source[closed..].contains("{#") {
        return Cow::Borrowed(source);
    }
    // Hiding the openers lets the lexer say which of them stand in plain text.
    let masked = format!("{}{}", &source[..closed], source[closed..].replace("{#", "__"));
    let mut edits = Vec::new();
    for (token, span) in tokenize(&masked, false, syntax()).map_while(Result::ok) {
        let start = (span.start_offset as usize).max(closed);
        let text = source.get(start..span.end_offset as usize).unwrap_or_default();
        if matches!(token, Token::TemplateData(_))
            && !ends_raw_block(&source[span.end_offset as usize..], text)
        {
            edits.extend(
                text.match_indices("{#").map(|(at, _)| (start + at..start + at + 2, "{{ '{#' }}".into())),
            );
        }
    }
    Cow::Owned(apply(source, 0..source.len(), &edits))
}

fn ends_raw_block(after: &str, text: &str) -> bool {
    let tag = after.trim_start().strip_prefix("{%").unwrap_or_default();
    tag.trim_start_matches(['-', '+', ' ']).starts_with("endraw") || text.contains("endraw")
}

/// MiniJinja bounds brackets but recurses along `a + b + …` and `elif`, which would overflow the stack.
pub fn refuse_long_chains(source: &str) -> Result<(), String> {
    let (mut in_tag, mut branches) = (0, 0);
    for (count, (token, _)) in tokenize(source, false, syntax()).map_while(Result::ok).enumerate() {
        if count == MAX_TOKENS {
            return Err(format!("it has more than {MAX_TOKENS} parts"));
        }
        match token {
            Token::VariableEnd | Token::BlockEnd => in_tag = 0,
            Token::Ident("elif") => branches += 1,
            _ => in_tag += 1,
        }
        if in_tag > MAX_TOKENS_IN_A_TAG {
            return Err(format!("an expression has more than {MAX_TOKENS_IN_A_TAG} parts"));
        }
        if branches > MAX_BRANCHES {
            return Err(format!("it has more than {MAX_BRANCHES} elif branches"));
        }
    }
    Ok(())
}

pub fn scan(source: &str) -> Result<Scanned, Error> {
    let tokens = tokenize(source, false, syntax())
        .map(|item| item.map(|(token, span)| (token, span.start_offset as usize..span.end_offset as usize)))
        .collect::<Result<Vec<_>, _>>()?;
    let mut edits = reroute_comparisons(&tokens);
    edits.extend(bound_assignments(&tokens));
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let sole_expression = match &tokens[..] {
        [(Token::VariableStart, open), inner @ .., (Token::VariableEnd, close)]
            if !inner.iter().any(|(token, _)| matches!(token, Token::VariableEnd)) =>
        {
            Some(apply(source, open.end..close.start, &edits))
        }
        _ => None,
    };
    Ok(Scanned {
        rewritten: apply(source, 0..source.len(), &edits),
        sole_expression,
        mentions: mentions(&tokens, "results"),
        details: mentions(&tokens, "details"),
        fields: (0..tokens.len()).filter_map(|at| field_use(&tokens, at)).collect(),
    })
}

fn apply(source: &str, within: Range<usize>, edits: &[Edit]) -> String {
    let mut text = String::new();
    let mut copied = within.start;
    for (range, replacement) in edits {
        text += &source[copied..range.start];
        text += replacement;
        copied = range.end;
    }
    text + &source[copied..within.end]
}

fn mentions(tokens: &Tokens, table: &str) -> Mentions {
    let mut found = Mentions::default();
    for at in (0..tokens.len()).filter(|&at| keyword(tokens, at) == Some(table)) {
        match lookup(&tokens[at + 1..]) {
            Some((name, _)) => drop(found.nodes.insert(name)),
            None => found.all = true,
        }
    }
    found
}

fn field_use(tokens: &Tokens, at: usize) -> Option<FieldUse> {
    let rest = &tokens[at + 1..];
    let (of, rest) = match keyword(tokens, at)? {
        "input" => (Holder::Input, rest),
        "request" => (Holder::Request, rest),
        "results" => lookup(rest).map(|(node, rest)| (Holder::Result(node), rest))?,
        "details" => lookup(rest).map(|(node, rest)| (Holder::Details(node), rest))?,
        _ => return None,
    };
    Some(FieldUse { of, field: lookup(rest)?.0 })
}

/// The name in a leading `.name` or `['name']`, and the tokens after it.
fn lookup<'a, 'b>(tokens: &'b Tokens<'a>) -> Option<(String, &'b Tokens<'a>)> {
    match tokens {
        [(Token::Dot, _), (Token::Ident(name), _), rest @ ..]
        | [(Token::BracketOpen, _), (Token::Str(name), _), (Token::BracketClose, _), rest @ ..] => {
            Some(((*name).to_owned(), rest))
        }
        _ => None,
    }
}

/// The word at a position, unless it is the name of a field, a filter or a test.
fn keyword<'a>(tokens: &Tokens<'a>, at: usize) -> Option<&'a str> {
    match &tokens[..=at] {
        [.., (Token::Dot | Token::Pipe | Token::Ident("is"), _), _]
        | [.., (Token::Ident("is"), _), (Token::Ident("not"), _), _] => None,
        [.., (Token::Ident(word), _)] => Some(word),
        _ => None,
    }
}

/// Tokens at one depth of brackets with nothing between them that binds looser than a comparison.
#[derive(Default)]
struct Run {
    extent: Option<Range<usize>>,
    operators: Vec<(Range<usize>, &'static str)>,
}

impl Run {
    fn extend(&mut self, span: &Range<usize>) {
        self.extent.get_or_insert(span.clone()).end = span.end;
    }

    fn close(&mut self, edits: &mut Vec<Edit>) {
        let Run { extent, operators } = std::mem::take(self);
        if let Some(extent) = extent.filter(|_| !operators.is_empty()) {
            edits.push((extent.start..extent.start, format!(" {}(", compare::FUNCTION)));
            edits.extend(operators.into_iter().map(|(span, operator)| (span, format!(", '{operator}', "))));
            edits.push((extent.end..extent.end, ") ".into()));
        }
    }
}

/// The edits that turn `a < b` into `_compare(a, '<', b)`. The template is known to parse.
fn reroute_comparisons(tokens: &Tokens) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut outer: Vec<Run> = Vec::new();
    let mut run = Run::default();
    let mut in_loop_target = false;
    let mut at = 0;
    while let Some((token, span)) = tokens.get(at) {
        let opens_block = at > 0 && matches!(tokens[at - 1].0, Token::BlockStart);
        let mut compare = |operator| run.operators.push((span.clone(), operator));
        match (token, keyword(tokens, at)) {
            (_, word) if opens_block => in_loop_target = word == Some("for"),
            (_, Some("in")) if in_loop_target => {
                in_loop_target = false;
                run.close(&mut edits);
            }
            (Token::Eq, _) => compare("=="),
            (Token::Ne, _) => compare("!="),
            (Token::Lt, _) => compare("<"),
            (Token::Lte, _) => compare("<="),
            (Token::Gt, _) => compare(">"),
            (Token::Gte, _) => compare(">="),
            (_, Some("in")) => compare("in"),
            (_, Some("not")) if matches!(tokens.get(at + 1), Some((Token::Ident("in"), _))) => {
                at += 1;
                run.operators.push((span.start..tokens[at].1.end, "not in"));
            }
            (Token::ParenOpen | Token::BracketOpen | Token::BraceOpen, _) => {
                run.extend(span);
                outer.push(std::mem::take(&mut run));
            }
            (Token::ParenClose | Token::BracketClose | Token::BraceClose, _) => {
                run.close(&mut edits);
                run = outer.pop().unwrap_or_default();
                run.extend(span);
            }
            (_, Some("and" | "or" | "not" | "if" | "else" | "recursive"))
            | (Token::Comma | Token::Colon | Token::Assign | Token::TemplateData(_), _)
            | (Token::VariableStart | Token::VariableEnd | Token::BlockStart | Token::BlockEnd, _) => {
                run.close(&mut edits);
            }
            _ => run.extend(span),
        }
        at += 1;
    }
    edits
}

/// The edits that turn `{% set a = b + c %}` into `{% set a = _bounded((b + c)) %}`, and
/// `{% set a.b = c %}` into `{% set a.b = _carried((c)) %}`.
fn bound_assignments(tokens: &Tokens) -> Vec<Edit> {
    let mut edits = Vec::new();
    for tag in tokens.split_inclusive(|(token, _)| matches!(token, Token::BlockEnd)) {
        let start = tag.iter().rposition(|(token, _)| matches!(token, Token::BlockStart)).unwrap_or(0);
        let [(Token::BlockStart, _), (Token::Ident("set"), _), inner @ .., (_, end)] = &tag[start..] else {
            continue;
        };
        // After a pipe, this is the form that captures a block.
        let first = inner.iter().find(|(token, _)| matches!(token, Token::Assign | Token::Pipe));
        let Some((Token::Assign, sign)) = first else { continue };
        let function = if inner.iter().any(|(token, at)| matches!(token, Token::Dot) && at.start < sign.start)
        {
            carried::FUNCTION
        } else if inner.iter().any(|(token, _)| matches!(token, Token::Plus)) {
            bounded::FUNCTION
        } else {
            continue;
        };
        edits.push((sign.clone(), format!("= {function}((")));
        edits.push((end.start..end.start, ")) ".into()));
    }
    edits
}
