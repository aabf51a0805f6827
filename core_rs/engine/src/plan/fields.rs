//! Finds misspelt fields, which would otherwise read as empty and make every comparison false.

use super::needs::Resolver;
use super::{NodeIx, Role, TeamSpec};
use crate::language::{Holder, Program};

/// `input` is the node whose result the program knows by that name, if only one can be.
pub fn judge(
    program: &Program,
    team: &TeamSpec,
    nodes: &Resolver,
    input: Option<NodeIx>,
) -> Result<(), String> {
    for used in &program.fields {
        let (written, node) = match &used.of {
            Holder::Input => ("input".into(), input),
            Holder::Request => {
                ("request".into(), team.nodes.iter().position(|node| node.role == Role::Entry).map(NodeIx))
            }
            Holder::Result(id) => (format!("results.{id}"), nodes.node_named(id)),
            Holder::Details(id) => (format!("details.{id}"), nodes.node_named(id)),
        };
        let Some(node) = node.map(|at| &team.nodes[at]) else { continue };
        let known = if matches!(used.of, Holder::Details(_)) { &node.details } else { &node.fields };
        let Some(known) = known.as_ref().filter(|known| !known.contains(&used.field)) else { continue };
        let distance =
            |name: &&String| strsim::damerau_levenshtein(&name.to_lowercase(), &used.field.to_lowercase());
        let remedy = match known.iter().min_by_key(distance) {
            None => "Remove the name.".into(),
            Some(nearest) if distance(&nearest) <= 2 => format!("Did you mean '{nearest}'?"),
            Some(_) => format!("Use one of: {}.", known[..known.len().min(12)].join(", ")),
        };
        return Err(format!(
            "names {written}.{}, but {} has no such field. {remedy}",
            used.field, node.title
        ));
    }
    Ok(())
}
