//! The textures on the GPU, uploaded in steps and swapped when whole.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::asset::Mips;
use crate::device::texture_format;
use crate::gpu::{Gpu, texture_descriptor};
use crate::scene::{Scene, TextureKey};
use crate::stream::{self, TextureMove};

pub(crate) struct Textures {
    views: FxHashMap<TextureKey, wgpu::TextureView>,
    hosts: FxHashMap<TextureKey, wgpu::TextureView>,
    white: wgpu::TextureView,
    uploads: VecDeque<(TextureKey, Mips, Upload)>,
}

impl Textures {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let white = upload_at_once(gpu, &Mips::white());
        Self {
            views: FxHashMap::default(),
            hosts: FxHashMap::default(),
            white,
            uploads: VecDeque::new(),
        }
    }

    /// White for no texture.
    pub fn view(&self, key: Option<TextureKey>) -> &wgpu::TextureView {
        key.and_then(|key| self.views.get(&key).or_else(|| self.hosts.get(&key)))
            .unwrap_or(&self.white)
    }

    /// Takes a texture of the host's, or forgets it, as the scene has.
    pub(super) fn follow(&mut self, key: TextureKey, scene: &Scene) {
        match scene.textures.hosts(key).map(|texture| &texture.0) {
            Some(view) => self.hosts.insert(key, view.clone()),
            None => self.hosts.remove(&key),
        };
    }

    /// Does what the streamer has decided, within `budget` bytes. Returns the textures that changed.
    pub(super) fn update(
        &mut self,
        gpu: &Gpu,
        streamed: &mut stream::Textures,
        mut budget: u64,
    ) -> Vec<TextureKey> {
        let mut changed = Vec::new();
        for (key, step) in std::mem::take(&mut streamed.moves) {
            match step {
                TextureMove::Tail(mips) => {
                    self.views.insert(key, upload_at_once(gpu, &mips));
                    changed.push(key);
                }
                TextureMove::Load(mips) => {
                    let upload = Upload::new(gpu, &mips);
                    self.uploads.push_back((key, mips, upload));
                }
                TextureMove::Remove => {
                    self.views.remove(&key);
                    self.uploads.retain(|upload| upload.0 != key);
                }
            }
        }
        while let Some((key, _, upload)) =
            self.uploads.pop_front_if(|(_, mips, upload)| upload.advance(gpu, mips, &mut budget))
        {
            self.views.insert(key, upload.view());
            streamed.finish(key);
            changed.push(key);
        }
        changed
    }
}

fn upload_at_once(gpu: &Gpu, mips: &Mips) -> wgpu::TextureView {
    let mut upload = Upload::new(gpu, mips);
    upload.advance(gpu, mips, &mut { u64::MAX });
    upload.view()
}

/// A texture that is being filled.
struct Upload {
    texture: wgpu::Texture,
    mip: u32,
    /// In blocks.
    row: u32,
}

impl Upload {
    fn new(gpu: &Gpu, mips: &Mips) -> Self {
        let size = glam::uvec3(mips.info.width, mips.info.height, 1);
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            mip_level_count: mips.levels.len() as u32,
            ..texture_descriptor(
                "material map",
                size,
                texture_format(&mips.info),
                wgpu::TextureUsages::COPY_DST,
            )
        });
        Self { texture, mip: 0, row: 0 }
    }

    /// Uploads rows until `budget` bytes are spent. Returns whether the texture is whole.
    fn advance(&mut self, gpu: &Gpu, mips: &Mips, budget: &mut u64) -> bool {
        let side = mips.info.format.block_side();
        while let Some(level) = mips.levels.get(self.mip as usize).filter(|_| *budget > 0) {
            let [across, down] = mips.info.mip_size(self.mip).map(|texels| texels.div_ceil(side));
            let stride = across * mips.info.format.block_bytes();
            let rows = (*budget / u64::from(stride)).clamp(1, (down - self.row).into()) as u32;
            let origin = wgpu::Origin3d { x: 0, y: self.row * side, z: 0 };
            gpu.queue.write_texture(
                wgpu::TexelCopyTextureInfo {
                    mip_level: self.mip,
                    origin,
                    ..self.texture.as_image_copy()
                },
                &level[(self.row * stride) as usize..][..(rows * stride) as usize],
                wgpu::TexelCopyBufferLayout {
                    offset: 0,
                    bytes_per_row: Some(stride),
                    rows_per_image: None,
                },
                wgpu::Extent3d {
                    width: across * side,
                    height: rows * side,
                    depth_or_array_layers: 1,
                },
            );
            *budget = budget.saturating_sub((rows * stride).into());
            (self.mip, self.row) = if self.row + rows == down {
                (self.mip + 1, 0)
            } else {
                (self.mip, self.row + rows)
            };
        }
        self.mip as usize == mips.levels.len()
    }

    fn view(&self) -> wgpu::TextureView {
        self.texture.create_view(&Default::default())
    }
}
