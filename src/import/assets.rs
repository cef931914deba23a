//! The meshes, materials and textures that a file's scene uses, each built once and in parallel.

use std::collections::{BTreeMap, hash_map::Entry};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    error::{Locate, Result, ensure},
    images,
    materials::{ModelMaterial, Picture},
    primitives::Recipe,
    schema::{self, Int},
    source::Source,
    strokes,
};
use crate::{ColorSpace, Lines, Mesh, Texture};

#[derive(Clone, Default)]
pub(super) struct Assets {
    pub meshes: Vec<Mesh>,
    pub materials: Vec<ModelMaterial>,
    /// From a material's index in the file to that in `materials`.
    pub material_numbers: FxHashMap<Option<Int>, usize>,
    pub textures: BTreeMap<Picture, Texture>,
    /// For each of the file's meshes, its primitives. Empty for those not in use.
    pub parts: Vec<Vec<Part>>,
    /// The points and lines of those meshes that have any.
    pub lines: BTreeMap<u32, Vec<Strokes>>,
}

/// A primitive.
#[derive(Clone)]
pub(super) struct Part {
    pub look: Look,
    /// Each with the index of its variant.
    pub variants: Vec<(usize, Look)>,
}

/// A primitive of points or lines, in its default colours and then in those of each variant.
pub(super) type Strokes = Vec<(Option<usize>, Lines)>;

/// Indices into [`Assets`]. The mesh depends on the material, which picks its tangents and UVs.
#[derive(Clone, Copy)]
pub(super) struct Look {
    pub mesh: usize,
    pub material: usize,
}

/// Assets whose slow parts are still to be built.
pub(super) struct Plan<'a> {
    source: &'a Source<'a>,
    assets: Assets,
    recipe_numbers: FxHashMap<Recipe<'a>, usize>,
    /// Each with the mesh and primitive that first asked for it.
    recipes: Vec<(Recipe<'a>, [Int; 2])>,
    images: BTreeMap<u32, Vec<ColorSpace>>,
}

impl<'a> Plan<'a> {
    pub fn new(source: &'a Source, used_meshes: &[bool]) -> Result<Self> {
        let (assets, recipe_numbers, recipes, images) = Default::default();
        let mut plan = Self { source, assets, recipe_numbers, recipes, images };
        plan.assets.parts = source.document.meshes.read_all(|index, mesh| {
            if !used_meshes[index.get()] {
                return Ok(Vec::new());
            }
            let targets = morph_target_count(mesh);
            let parts = mesh.primitives.read_all(|number, primitive| {
                let own = primitive.targets.len();
                ensure!(
                    own == 0 || own == targets,
                    "it has {own} of its mesh's {targets} morph targets"
                );
                plan.add_part(primitive, [index, number])
            })?;
            Ok(parts.into_iter().flatten().collect())
        })?;
        Ok(plan)
    }

    /// How often [`Self::build`] reports progress.
    pub fn steps(&self) -> usize {
        self.recipes.len() + self.images.len()
    }

    pub fn build(self, step: impl Fn() + Sync) -> Result<Assets> {
        let mesh = |(recipe, [mesh, primitive]): &(Recipe, [Int; 2])| {
            let built = recipe.build(self.source).at(format_args!("primitives[{}]", primitive.0));
            built.at(format_args!("meshes[{}]", mesh.0)).inspect(|_| step())
        };
        let image = |(&image, spaces): (&u32, &Vec<ColorSpace>)| {
            images::textures(self.source, Int(image), spaces).inspect(|_| step())
        };
        // Every result is gathered, so that the fault reported is the first in the file.
        let (meshes, textures): (Vec<_>, Vec<_>) = rayon::join(
            || self.recipes.par_iter().with_max_len(1).map(mesh).collect(),
            || self.images.par_iter().map(image).collect(),
        );
        let mut assets =
            Assets { meshes: meshes.into_iter().collect::<Result<_>>()?, ..self.assets };
        for ((image, spaces), textures) in self.images.into_iter().zip(textures) {
            assets.textures.extend(spaces.into_iter().map(|space| (image, space)).zip(textures?));
        }
        Ok(assets)
    }

    fn add_part(
        &mut self,
        primitive: &'a schema::Primitive,
        place: [Int; 2],
    ) -> Result<Option<Part>> {
        let material = self.add_material(primitive.material)?;
        if let Some(lines) = self.read_lines(primitive, material)? {
            let others = self.add_variants(primitive, |plan, it| plan.read_lines(primitive, it))?;
            let others = others.into_iter().map(|(variant, lines)| (Some(variant), lines));
            let strokes = [(None, lines)].into_iter().chain(others).collect();
            self.assets.lines.entry(place[0].0).or_default().push(strokes);
            return Ok(None);
        }
        let Some(look) = self.add_look(primitive, material, place)? else { return Ok(None) };
        let variants =
            self.add_variants(primitive, |plan, it| plan.add_look(primitive, it, place))?;
        Ok(Some(Part { look, variants }))
    }

    /// What `dress` makes of each variant's material, with the index of that variant.
    fn add_variants<T: Clone>(
        &mut self,
        primitive: &schema::Primitive,
        dress: impl Fn(&mut Self, usize) -> Result<Option<T>>,
    ) -> Result<Vec<(usize, T)>> {
        let mut variants = Vec::new();
        primitive.extensions.variants.mappings.read_all(|_, mapping| {
            let material = self.add_material(Some(mapping.material))?;
            let dressed = dress(self, material)?;
            for &variant in &mapping.variants {
                self.source.document.extensions.variants.variants.find(variant)?;
                variants.extend(dressed.clone().map(|dressed| (variant.get(), dressed)));
            }
            Ok(())
        })?;
        Ok(variants)
    }

    fn read_lines(&self, primitive: &schema::Primitive, material: usize) -> Result<Option<Lines>> {
        strokes::read(self.source, primitive, &self.assets.materials[material].factors)
    }

    fn add_look(
        &mut self,
        primitive: &'a schema::Primitive,
        material: usize,
        place: [Int; 2],
    ) -> Result<Option<Look>> {
        let recipe = Recipe::new(self.source, primitive, self.assets.materials[material].needs)?;
        Ok(recipe.map(|recipe| {
            let mesh = *self.recipe_numbers.entry(recipe).or_insert_with(|| {
                self.recipes.push((recipe, place));
                self.recipes.len() - 1
            });
            Look { mesh, material }
        }))
    }

    fn add_material(&mut self, index: Option<Int>) -> Result<usize> {
        let vacancy = match self.assets.material_numbers.entry(index) {
            Entry::Occupied(known) => return Ok(*known.get()),
            Entry::Vacant(vacancy) => vacancy,
        };
        let read = |material: &_| ModelMaterial::read(self.source, material);
        let material = match index {
            Some(index) => self.source.document.materials.read(index, read)?,
            None => read(&schema::Material::default())?,
        };
        for (image, space) in material.pictures() {
            let spaces = self.images.entry(image).or_default();
            if !spaces.contains(&space) {
                spaces.push(space);
            }
        }
        self.assets.materials.push(material);
        Ok(*vacancy.insert(self.assets.materials.len() - 1))
    }
}

pub(super) fn morph_target_count(mesh: &schema::Mesh) -> usize {
    mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0)
}
