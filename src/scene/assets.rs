//! Adding, replacing and removing what objects share: meshes, materials and textures.

use super::{Material, MaterialId, MeshId, Object, Scene, Texture, TextureId};
use crate::{Mesh, Result};

impl Scene {
    /// Adds a mesh, which shows once an object uses it.
    pub fn add_mesh(&mut self, mesh: Mesh) -> MeshId {
        self.meshes.insert(mesh)
    }

    /// Looks a mesh up.
    pub fn mesh(&self, id: MeshId) -> Result<&Mesh> {
        self.meshes.get(id)
    }

    /// Replaces a mesh in every object that uses it.
    pub fn set_mesh(&mut self, id: MeshId, mesh: Mesh) -> Result {
        self.meshes.get(id)?;
        let users = self.objects_where(|object| object.mesh == id);
        for &user in &users {
            self.check_skin(self.objects[user].object.skin, &mesh)?;
        }
        *self.meshes.edit(id) = mesh;
        users.into_iter().for_each(|user| self.reshape(user));
        Ok(())
    }

    /// Removes a mesh that no object uses.
    pub fn remove_mesh(&mut self, id: MeshId) -> Result {
        self.meshes.remove(id).map(drop)
    }

    /// Adds a material.
    pub fn add_material(&mut self, material: Material) -> Result<MaterialId> {
        self.retain_textures(&material)?;
        Ok(self.materials.insert(material))
    }

    /// Looks a material up.
    pub fn material(&self, id: MaterialId) -> Result<&Material> {
        self.materials.get(id)
    }

    /// Replaces a material in all that uses it.
    pub fn set_material(&mut self, id: MaterialId, material: Material) -> Result {
        let covers_alike = self.materials.get(id)?.outline() == material.outline();
        self.retain_textures(&material)?;
        let old = std::mem::replace(self.materials.edit(id), material);
        old.textures().for_each(|texture| self.textures.release(texture));
        if !covers_alike {
            self.touch_objects(|object| object.material == id);
        }
        Ok(())
    }

    /// Removes a material that no object, decal or SDF uses.
    pub fn remove_material(&mut self, id: MaterialId) -> Result {
        self.materials.remove(id)?.textures().for_each(|texture| self.textures.release(texture));
        Ok(())
    }

    /// Adds a texture.
    pub fn add_texture(&mut self, texture: Texture) -> TextureId {
        self.textures.insert(texture)
    }

    /// Replaces a texture in every material and emitter that uses it. The size may change.
    pub fn set_texture(&mut self, id: TextureId, texture: Texture) -> Result {
        self.textures.get(id)?;
        *self.textures.edit(id) = texture;
        let masks = (self.materials.iter())
            .filter(|(_, material)| material.outline().textures().any(|texture| texture == id));
        let masks: Vec<_> = masks.map(|(id, _)| id).collect();
        if !masks.is_empty() {
            self.touch_objects(|object| masks.contains(&object.material));
        }
        Ok(())
    }

    /// Removes a texture that no material or emitter uses.
    pub fn remove_texture(&mut self, id: TextureId) -> Result {
        self.textures.remove(id).map(drop)
    }

    fn retain_textures(&mut self, material: &Material) -> Result {
        material.validate()?;
        material.textures().try_for_each(|texture| self.textures.get(texture).map(drop))?;
        material.textures().for_each(|texture| self.textures.retain(texture));
        Ok(())
    }

    /// Marks objects as changed where their outline, and so their shadow, may have changed.
    fn touch_objects(&mut self, affected: impl Fn(&Object) -> bool) {
        self.objects_where(affected).into_iter().for_each(|object| self.place(object));
    }
}
