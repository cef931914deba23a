//! Which of a file's nodes are imported, and in what order.

use super::{
    error::{Locate, Result, ensure},
    schema::{Document, Int},
};

const MAX_DEPTH: u32 = 10_000;

pub(super) struct Tree {
    /// The imported nodes. Each comes after its parent.
    pub order: Vec<Int>,
    /// How many of those are in the scene. The rest are there only because skins need them.
    pub in_scene: usize,
    /// For each of the file's meshes, whether the scene shows it.
    pub used_meshes: Vec<bool>,
    parents: Vec<Option<Int>>,
    places: Vec<Option<u32>>,
}

impl Tree {
    /// Takes the chosen scene, or else the default, or else the first, or else every node.
    pub fn new(document: &Document, chosen: Option<Int>) -> Result<Self> {
        let parents = parents(document)?;
        let orphans =
            (0..parents.len() as u32).map(Int).filter(|node| parents[node.get()].is_none());
        let everything = descendants(document, &orphans.collect::<Vec<_>>())?;
        let (places, used_meshes) = (vec![None; parents.len()], vec![false; document.meshes.len()]);
        let mut tree = Self { order: Vec::new(), in_scene: 0, used_meshes, parents, places };
        tree.refuse_cycles(&everything)?;

        match chosen.or(document.scene).or((!document.scenes.is_empty()).then_some(Int(0))) {
            None => everything.into_iter().for_each(|node| tree.push(node)),
            Some(scene) => document.scenes.read(scene, |scene| {
                for &root in &scene.nodes {
                    document.nodes.find(root)?;
                    ensure!(tree.parents[root.get()].is_none(), "nodes[{}] is not a root", root.0);
                    ensure!(tree.place(root).is_none(), "it lists nodes[{}] twice", root.0);
                    descendants(document, &[root])?.into_iter().for_each(|node| tree.push(node));
                }
                Ok(())
            })?,
        }
        tree.in_scene = tree.order.len();
        tree.add_dependencies(document)?;
        Ok(tree)
    }

    /// A node's index in `order`, if it is imported.
    pub fn place(&self, node: Int) -> Option<u32> {
        *self.places.get(node.get())?
    }

    pub fn parent_place(&self, node: Int) -> Option<u32> {
        self.place(self.parents[node.get()]?)
    }

    fn push(&mut self, node: Int) {
        self.places[node.get()] = Some(self.order.len() as u32);
        self.order.push(node);
    }

    fn lineage(&self, node: Int) -> impl Iterator<Item = Int> {
        std::iter::successors(Some(node), |node| self.parents[node.get()])
    }

    /// As no node has two parents, one that no root leads to is in a cycle or hangs from one.
    fn refuse_cycles(&self, reachable: &[Int]) -> Result {
        let mut reached = vec![false; self.parents.len()];
        reachable.iter().for_each(|node| reached[node.get()] = true);
        let lost = reached.iter().position(|reached| !reached);
        match lost.and_then(|lost| self.lineage(Int(lost as u32)).nth(reached.len())) {
            Some(node) => Err(format!("nodes[{}]: it is its own ancestor", node.0).into()),
            None => Ok(()),
        }
    }

    fn add_dependencies(&mut self, document: &Document) -> Result {
        for place in 0..self.in_scene {
            document.nodes.read(self.order[place], |node| {
                let Some(mesh) = node.mesh else { return Ok(()) };
                document.meshes.find(mesh)?;
                self.used_meshes[mesh.get()] = true;
                let Some(skin) = node.skin else { return Ok(()) };
                document.skins.read(skin, |skin| {
                    for &joint in &skin.joints {
                        document.nodes.find(joint)?;
                        let absent = self.lineage(joint).take_while(|&up| self.place(up).is_none());
                        absent.collect::<Vec<_>>().into_iter().rev().for_each(|up| self.push(up));
                    }
                    Ok(())
                })
            })?;
        }
        Ok(())
    }
}

fn parents(document: &Document) -> Result<Vec<Option<Int>>> {
    let mut parents = vec![None; document.nodes.len()];
    document.nodes.read_all(|parent, node| {
        for &child in &node.children {
            document.nodes.find(child).at("children")?;
            let first = parents[child.get()].replace(parent).is_none();
            ensure!(first, "its child nodes[{}] already has a parent", child.0);
        }
        Ok(())
    })?;
    Ok(parents)
}

/// Depth first, so that a skeleton's nodes are stored together.
fn descendants(document: &Document, roots: &[Int]) -> Result<Vec<Int>> {
    let mut pending: Vec<_> = roots.iter().rev().map(|&root| (root, 1)).collect();
    let mut found = Vec::new();
    while let Some((node, depth)) = pending.pop() {
        ensure!(
            depth <= MAX_DEPTH,
            "nodes[{}]: it is deeper than the limit of {MAX_DEPTH}",
            node.0
        );
        found.push(node);
        pending.extend(
            document.nodes[node.get()].children.iter().rev().map(|&child| (child, depth + 1)),
        );
    }
    Ok(found)
}
