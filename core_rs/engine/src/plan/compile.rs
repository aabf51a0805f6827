//! Turns one team's spec into its plan, or into problems.

use std::collections::HashSet;

use super::needs::Resolver;
use super::{
    Condition, ERROR_PORT, Edge, EdgeIx, Node, NodeIx, Problem, Role, Team, TeamSpec, attached, fields,
    graph, loops,
};
use crate::language::Program;

pub fn team(spec: &TeamSpec, problems: &mut Vec<Problem>) -> Option<Team> {
    let mut team = wire(spec).map_err(|problem| problems.push(*problem)).ok()?;
    attached::mark(&mut team).map_err(|problem| problems.push(*problem)).ok()?;
    let forward: Vec<_> =
        (0..team.edges.len()).map(EdgeIx).filter(|&at| team.edges[at].max_rounds.is_none()).collect();
    let arcs: Vec<_> = forward.iter().map(|&at| (team.edges[at].source.0, team.edges[at].target.0)).collect();
    let ancestry = match graph::order(team.nodes.len(), &arcs) {
        Ok(order) => graph::ancestry(&order, &arcs),
        Err(cycle) => {
            problems.push(endless(&team, cycle.iter().map(|&arc| forward[arc]).collect()));
            return None;
        }
    };
    loops::find(&mut team, &ancestry).map_err(|problem| problems.push(*problem)).ok()?;

    let mut resolver = Resolver::new(&team, &ancestry);
    let mut said = HashSet::new();
    let mut complain = |at: NodeIx, label: &str, flaw: Flaw| {
        let (code, why) =
            flaw.explain(" To keep braces as text, put them between {% raw %} and {% endraw %}.");
        let problem = team.problem(code, at, &[], format!("{}: {label} {why}", team.nodes[at].title));
        // A member is judged once for each of its owners.
        if said.insert((at, problem.message.clone())) {
            problems.push(problem);
        }
    };
    let mut programs = Vec::new();
    for (at, node) in spec.nodes.iter().enumerate() {
        let compiled = node.templates.iter().filter_map(|(label, source)| {
            let program = Program::template(source).map_err(Flaw::Syntax).and_then(|program| {
                fields::judge(&program, spec, &resolver, sole_feeder(&team, NodeIx(at)))
                    .map_err(Flaw::Field)
                    .map(|()| program)
            });
            program.map(|program| (label, program)).map_err(|flaw| complain(NodeIx(at), label, flaw)).ok()
        });
        programs.push(compiled.collect::<Vec<_>>());
    }
    let mut node_needs = Vec::new();
    for reader in (0..team.nodes.len()).map(NodeIx) {
        let (mut needs, mut reads_request) = (Vec::new(), false);
        for (at, undone) in attached::served_by(&team, reader) {
            for (label, program) in &programs[at] {
                reads_request |= program.reads_request;
                match resolver.resolve(program, reader, false, &undone) {
                    Ok(found) => needs.extend(found),
                    Err(why) => complain(at, label, Flaw::Name(why)),
                }
            }
            // A peer sees those of the results it names that its caller could see.
            for (_, program) in team.nodes[at].peers.iter().flat_map(|&peer| &programs[peer]) {
                reads_request |= program.reads_request;
                needs.extend(resolver.within_sight(program, reader));
            }
        }
        needs.sort();
        needs.dedup();
        node_needs.push((needs, reads_request));
    }
    let mut conditions = Vec::new();
    for (at, edge) in spec.edges.iter().enumerate() {
        let Some(text) = edge.when.clone().filter(|text| !text.trim().is_empty()) else { continue };
        match Program::condition(&text).map_err(Flaw::Syntax).and_then(|program| {
            let needs = resolver.resolve(&program, NodeIx(edge.source), true, &[]).map_err(Flaw::Name)?;
            let carries = (edge.port != ERROR_PORT).then_some(NodeIx(edge.source));
            fields::judge(&program, spec, &resolver, carries).map_err(Flaw::Field)?;
            Ok(Condition { text, program, needs })
        }) {
            Ok(condition) => conditions.push((at, condition)),
            Err(flaw) => {
                let (code, why) = flaw.explain(" Write a comparison, such as input != 'skip'.");
                let message = format!("The condition on {} {why}", team.describe_edge(EdgeIx(at)));
                problems.push(team.problem(code, NodeIx(edge.source), &[EdgeIx(at)], message));
            }
        }
    }

    for (at, node) in resolver.remembered {
        team.loops[at].remembered.push(node);
    }
    for (node, needs) in team.nodes.iter_mut().zip(node_needs) {
        (node.needs, node.reads_request) = needs;
    }
    for (at, condition) in conditions {
        team.edges[at].condition = Some(condition);
    }
    Some(team)
}

/// The node whose result is all that ever arrives at this one.
fn sole_feeder(team: &Team, at: NodeIx) -> Option<NodeIx> {
    let node = &team.nodes[at];
    let [only] = node.inbound[..] else { return None };
    let is_head = node.loops.iter().any(|&around| team.loops[around].head == at);
    (!is_head && &*team.edges[only].port != ERROR_PORT).then_some(team.edges[only].source)
}

enum Flaw {
    Syntax(String),
    Name(String),
    Field(String),
}

impl Flaw {
    fn explain(self, syntax_remedy: &str) -> (&'static str, String) {
        match self {
            Flaw::Syntax(why) => ("bad_template", format!("cannot be read: {why}.{syntax_remedy}")),
            Flaw::Name(why) => ("not_upstream", why),
            Flaw::Field(why) => ("unknown_field", why),
        }
    }
}

/// The nodes and edges, with no loops or needs yet.
fn wire(spec: &TeamSpec) -> Result<Team, Box<Problem>> {
    let exists = |at: &usize| *at < spec.nodes.len();
    let node = |spec: &super::NodeSpec| Node {
        id: spec.id.as_str().into(),
        title: spec.title.as_str().into(),
        role: spec.role,
        policy: spec.policy,
        inbound: Vec::new(),
        outbound: Vec::new(),
        loops: Vec::new(),
        needs: Vec::new(),
        reads_request: false,
        members: spec.members.iter().copied().filter(exists).map(NodeIx).collect(),
        peers: spec.peers.iter().copied().filter(exists).map(NodeIx).collect(),
        undo: spec.undo.filter(exists).map(NodeIx),
        attached: false,
    };
    let mut nodes: Vec<_> = spec.nodes.iter().map(node).collect();
    let mut edges = Vec::new();
    for (at, edge) in spec.edges.iter().enumerate() {
        if edge.source.max(edge.target) >= nodes.len() {
            let message = "An edge ends at no node. Delete it.".into();
            return Err(Problem {
                code: "dangling_edge",
                team: spec.name.clone(),
                node: None,
                edges: vec![at],
                message,
            }
            .into());
        }
        nodes[edge.source].outbound.push(EdgeIx(at));
        if edge.max_rounds.is_none() {
            nodes[edge.target].inbound.push(EdgeIx(at));
        }
        edges.push(Edge {
            source: NodeIx(edge.source),
            port: edge.port.as_str().into(),
            target: NodeIx(edge.target),
            condition: None,
            required: edge.required,
            max_rounds: edge.max_rounds,
            held_by: None,
        });
    }
    let exit = nodes.iter().position(|node| node.role == Role::Exit).map(NodeIx);
    Ok(Team {
        name: spec.name.as_str().into(),
        members: 0,
        nodes,
        edges,
        loops: Vec::new(),
        exit,
        home: None,
    })
}

fn endless(team: &Team, mut cycle: Vec<EdgeIx>) -> Problem {
    // The edge drawn last is most likely the one that was meant to lead back, so the story ends there.
    let last = (0..cycle.len()).max_by_key(|&at| cycle[at]).unwrap_or_default();
    cycle.rotate_left(last + 1);
    let head = team.edges[cycle[0]].source;
    let mut titles = vec![&*team.nodes[head].title];
    titles.extend(cycle.iter().map(|&edge| &*team.nodes[team.edges[edge].target].title));
    if titles.len() > 8 {
        titles.splice(4..titles.len() - 3, ["…"]);
    }
    let message = format!(
        "{} would go round for ever. Give the edge that leads back a maximum number of rounds (max_rounds), or delete it.",
        titles.join(" → ")
    );
    team.problem("unbounded_cycle", head, &cycle, message)
}
