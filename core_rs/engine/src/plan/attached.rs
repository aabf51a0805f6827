//! Members and undo nodes: they are drawn in a team, but run only when another node calls them.

use std::collections::{BTreeSet, HashMap};

use super::{EdgeIx, Node, NodeIx, Problem, Team, TeamIx, graph};

fn attached_to(node: &Node) -> impl Iterator<Item = NodeIx> {
    node.members.iter().copied().chain(node.undo)
}

pub fn mark(team: &mut Team) -> Result<(), Box<Problem>> {
    let owned = |(owner, node)| attached_to(node).map(move |one: NodeIx| (owner, one.0));
    let arcs: Vec<_> = team.nodes.iter().enumerate().flat_map(owned).collect();
    if let Err(cycle) = graph::order(team.nodes.len(), &arcs) {
        let owner = NodeIx(arcs[cycle[0]].0);
        let message = format!(
            "{} is attached to itself, directly or through others, and would never end. Remove one of those wires.",
            team.nodes[owner].title
        );
        return Err(team.problem("recursive_member", owner, &[], message).into());
    }
    for &(_, one) in &arcs {
        team.nodes[one].attached = true;
    }
    for (at, edge) in team.edges.iter().enumerate() {
        if let Some(&one) = [edge.source, edge.target].iter().find(|&&end| team.nodes[end].attached) {
            let owner = arcs.iter().find(|(_, to)| *to == one.0).map_or(one.0, |(owner, _)| *owner);
            let message = format!(
                "{} runs only when {} calls it, so it can have no edges of its own. Delete the edge {}.",
                team.nodes[one].title,
                team.nodes[owner].title,
                team.describe_edge(EdgeIx(at))
            );
            return Err(team.problem("attached_has_edge", one, &[EdgeIx(at)], message).into());
        }
    }
    Ok(())
}

/// A node of the flow and all that is attached to it, each with the nodes that it is helping to undo.
pub fn served_by(team: &Team, node: NodeIx) -> Vec<(NodeIx, Vec<NodeIx>)> {
    if team.nodes[node].attached {
        return Vec::new();
    }
    let (mut found, mut seen, mut next) = (vec![(node, Vec::new())], BTreeSet::new(), 0);
    while let Some((owner, undone)) = found.get(next).cloned() {
        next += 1;
        for one in attached_to(&team.nodes[owner]).filter(|&one| seen.insert(one)) {
            let undoes = (team.nodes[owner].undo == Some(one)).then_some(owner);
            found.push((one, undone.iter().copied().chain(undoes).collect()));
        }
    }
    found
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Calling {
    Attached,
    Peer,
}

/// Gives each node that can be called a team of its own, so that calling a node is calling a team.
pub fn add_solos(teams: &mut Vec<Team>) -> HashMap<(TeamIx, NodeIx, Calling), TeamIx> {
    let mut solos = HashMap::new();
    for home in (0..teams.len()).map(TeamIx) {
        let nodes = &teams[home].nodes;
        let peers: BTreeSet<_> = nodes.iter().flat_map(|node| node.peers.iter().copied()).collect();
        let attached = (0..nodes.len()).map(NodeIx).filter(|&at| nodes[at].attached);
        let called = attached.map(|at| (at, Calling::Attached));
        for (at, calling) in called.chain(peers.into_iter().map(|at| (at, Calling::Peer))).collect::<Vec<_>>()
        {
            let mut node = Node { attached: false, ..teams[home].nodes[at].clone() };
            if calling == Calling::Peer {
                // It leaves its place in the flow behind, and calls no peer itself, so that asking ends.
                (node.inbound, node.outbound, node.loops, node.peers, node.undo) = Default::default();
            }
            solos.insert((home, at, calling), TeamIx(teams.len()));
            teams.push(Team {
                name: teams[home].name.clone(),
                nodes: vec![node],
                edges: Vec::new(),
                loops: Vec::new(),
                exit: Some(NodeIx(0)),
                members: 1,
                home: Some(home),
            });
        }
    }
    solos
}
