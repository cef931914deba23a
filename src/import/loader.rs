//! The options for loading a file, and the steps of doing so.

use std::{
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use super::{
    ImportError, Model,
    assets::Plan,
    clip::{Clip, Subjects},
    container,
    error::Result,
    instance::{Names, NodeNames},
    nodes::{read_cameras, read_nodes, read_skins},
    schema::Int,
    source::{Budget, Source, is_replaced},
    tree::Tree,
    uri::{Folders, Origin, read_file, resolve},
};

/// Loads glTF files with options. [`Model::load`] uses the defaults.
pub struct Loader<'a> {
    folders: Vec<PathBuf>,
    max_bytes: u64,
    scene: Option<u32>,
    progress: Box<dyn Fn(usize, usize) + Send + Sync + 'a>,
    side_file: Box<dyn Fn(&Path) + Send + Sync + 'a>,
}

impl Default for Loader<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Loader<'a> {
    /// A loader whose files can refer only to what is in or under their own folder.
    pub fn new() -> Self {
        Self {
            folders: Vec::new(),
            max_bytes: Budget::DEFAULT_LIMIT,
            scene: None,
            progress: Box::new(|_, _| {}),
            side_file: Box::new(|_| {}),
        }
    }

    /// Lets files also refer to anything in or under `folder`, as `../textures/wall.png` needs.
    pub fn allow_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folders.push(folder.into());
        self
    }

    /// Refuses a file once its bytes and all that is decoded from them would pass this many. The
    /// default is 16 GiB, or 2 GiB on the web and other 32-bit targets.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Loads the scene with this index instead of the file's default. See [`Model::scenes`].
    pub fn scene(self, index: u32) -> Self {
        Self { scene: Some(index), ..self }
    }

    /// Reports how many meshes and images are done, and their total. The calls come in order, from
    /// any thread.
    pub fn on_progress(self, report: impl Fn(usize, usize) + Send + Sync + 'a) -> Self {
        Self { progress: Box::new(report), ..self }
    }

    /// Reports each file on the disk that the model refers to, from any thread, just before it is
    /// read or found missing. These are the files to watch in order to reload it.
    pub fn on_side_file(self, report: impl Fn(&Path) + Send + Sync + 'a) -> Self {
        Self { side_file: Box::new(report), ..self }
    }

    /// Loads a `.gltf` or `.glb` file, on all cores.
    pub fn load(&self, path: impl AsRef<Path>) -> std::result::Result<Model, ImportError> {
        let (path, budget) = (path.as_ref(), Budget::new(self.max_bytes));
        let model = read_file(path, &budget)
            .and_then(|file| self.read(&file, self.disk(path.parent())?, budget));
        model.map_err(|fault| fault.in_file(path.display()))
    }

    /// Loads a file from memory. `name` appears in errors. Relative URIs start at the first
    /// [allowed folder](Self::allow_folder), and are refused without one.
    pub fn load_bytes(
        &self,
        name: &str,
        bytes: impl AsRef<[u8]>,
    ) -> std::result::Result<Model, ImportError> {
        let model = self
            .disk(None)
            .and_then(|disk| self.read(bytes.as_ref(), disk, Budget::new(self.max_bytes)));
        model.map_err(|fault| fault.in_file(name))
    }

    /// Loads from an archive, a download or any other tree of files, in which the model is at
    /// `path`, with `/` between folders. `read` is asked for each file that it refers to, by a path
    /// that is decoded and has no `..` and no root. URIs that leave the tree are refused.
    pub fn load_with(
        &self,
        path: &str,
        bytes: impl AsRef<[u8]>,
        read: impl Fn(&str) -> io::Result<Vec<u8>> + Sync,
    ) -> std::result::Result<Model, ImportError> {
        let origin = Origin::Caller { path, read: &read };
        let model = self.read(bytes.as_ref(), origin, Budget::new(self.max_bytes));
        model.map_err(|fault| fault.in_file(path))
    }

    fn disk(&self, own_folder: Option<&Path>) -> Result<Origin<'_>> {
        let folders = own_folder.into_iter().chain(self.folders.iter().map(PathBuf::as_path));
        Ok(Origin::Disk(Folders::new(folders)?, &*self.side_file))
    }

    fn read(&self, file: &[u8], origin: Origin, budget: Budget) -> Result<Model> {
        let _span = tracing::debug_span!("load_model").entered();
        let mut source = Source::open(file, origin, budget)?;
        let tree = Tree::new(&source.document, self.scene.map(Int))?;
        source.decompress(&tree.used_meshes)?;
        let document = &source.document;
        let cameras = read_cameras(&source, &tree)?;

        let plan = Plan::new(&source, &tree.used_meshes)?;
        let (done, total) = (Mutex::new(0), plan.steps());
        (self.progress)(0, total);
        let assets = plan.build(|| {
            let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
            *done += 1;
            (self.progress)(*done, total);
        })?;

        let nodes = read_nodes(&source, &tree, &assets)?;
        let skins = read_skins(&source, &tree, &nodes)?;
        let subjects = Subjects { source: &source, tree: &tree, nodes: &nodes, assets: &assets };
        let clip = |index, animation| Clip::read(&subjects, index, animation).map(Arc::new);
        let clips = document.animations.read_all(clip)?;
        let variants = document.extensions.variants.variants.iter().map(|it| it.name.clone());
        let names = Arc::new(Names { nodes: names(&source, &tree), variants: variants.collect() });
        let scenes = document.scenes.iter().map(|it| it.name.clone().unwrap_or_default()).collect();
        Ok(Model {
            assets,
            nodes,
            skins,
            cameras,
            clips,
            names,
            scenes,
            warnings: source.into_warnings(),
        })
    }
}

/// All that [`Loader::load_with`] may ask to read for this model, so that it can be fetched first.
pub fn linked_files(path: &str, bytes: &[u8]) -> std::result::Result<Vec<String>, ImportError> {
    let (document, _) = container::parse(bytes).map_err(|fault| fault.in_file(path))?;
    let buffers = document.buffers.iter().filter(|it| !is_replaced(it)).map(|it| &it.uri);
    let images = document.textures.iter().filter_map(|it| document.images.get(it.source?.get()));
    let uris = buffers.chain(images.map(|it| &it.uri)).flatten();
    let paths: BTreeSet<_> = uris.filter_map(|uri| resolve(path, uri).ok()).collect();
    Ok(paths.into_iter().collect())
}

/// From a name to the places of the imported nodes that have it.
fn names(source: &Source, tree: &Tree) -> NodeNames {
    let mut names = NodeNames::default();
    for (node, index) in source.document.nodes.iter().zip(0..) {
        if let Some((name, place)) = node.name.as_ref().zip(tree.place(Int(index))) {
            names.entry(name.clone()).or_default().push(place);
        }
    }
    names
}
