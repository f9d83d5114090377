//! Packs as Bevy's assets.

use std::io::Read;
use std::path::PathBuf;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AsyncReadExt, LoadContext};
use bevy::prelude::*;
use nanomesh_runtime::{Asset as Opened, format};

/// A pack's header has the checksum of its table, and that has those of all the rest.
const HEADER_BYTES: u64 = 48;

/// A cooked glTF. `Pack(Asset::open(..)?)` makes one without the asset server.
#[derive(Asset, TypePath, Clone, Debug, Deref)]
pub struct Pack(pub Opened);

/// Bevy's readers last only as long as a load, and streaming goes on after it. So a pack that lies
/// in the asset folder is opened there, and any other is kept in memory.
#[derive(TypePath)]
pub(crate) struct Loader {
    folder: Option<PathBuf>,
}

impl Loader {
    #[cfg(not(target_family = "wasm"))]
    pub fn new(app: &App) -> Self {
        let base = bevy::asset::io::file::FileAssetReader::get_base_path();
        Self {
            folder: app
                .get_added_plugins::<AssetPlugin>()
                .first()
                .map(|it| base.join(&it.file_path)),
        }
    }

    #[cfg(target_family = "wasm")]
    pub fn new(_: &App) -> Self {
        Self { folder: None }
    }

    /// The file of that name, if it is the very pack that Bevy's source has.
    fn file(&self, context: &LoadContext, header: &[u8]) -> Option<PathBuf> {
        let (path, mut own) = (self.folder.as_ref()?.join(context.path().path()), Vec::new());
        std::fs::File::open(&path).ok()?.take(HEADER_BYTES).read_to_end(&mut own).ok()?;
        (own == header).then_some(path)
    }
}

impl AssetLoader for Loader {
    type Asset = Pack;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<Pack> {
        let mut bytes = Vec::new();
        AsyncReadExt::read_to_end(&mut AsyncReadExt::take(&mut *reader, HEADER_BYTES), &mut bytes)
            .await?;
        if let Some(path) = self.file(context, &bytes) {
            return Ok(Pack(Opened::open(path)?));
        }
        let mut rest = Vec::new();
        Reader::read_to_end(reader, &mut rest).await?;
        rest.splice(..0, bytes);
        Ok(Pack(Opened::from_source(context.path().to_string(), rest)?))
    }

    fn extensions(&self) -> &[&str] {
        &[format::EXTENSION]
    }
}
