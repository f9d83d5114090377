//! Counts the bytes that the passes of a frame move through screen-sized textures.

use wgpu::{TextureDimension, TextureUsages, TextureView};

#[derive(Default)]
pub(crate) struct Traffic {
    pub render_passes: u32,
    /// What those load and store.
    pub attachment_bytes: u64,
    /// That, and the whole of each other target that a pass binds. Arrays, such as that of
    /// the shadow maps, are left out.
    pub screen_bytes: u64,
    /// The targets that the open pass has bound.
    bound: Vec<TextureView>,
}

impl Traffic {
    pub(super) fn begin_compute(&mut self) {
        self.bound.clear();
    }

    pub(super) fn begin_render(
        &mut self,
        colors: &[Option<wgpu::RenderPassColorAttachment>],
        depth: Option<&wgpu::RenderPassDepthStencilAttachment>,
    ) {
        self.bound.clear();
        self.render_passes += 1;
        let colors = colors.iter().flatten().map(|it| (it.view, transfers(it.ops)));
        for (view, transfers) in
            colors.chain(depth.and_then(|it| Some((it.view, transfers(it.depth_ops?)))))
        {
            self.attachment_bytes += bytes(view) * transfers;
            self.screen_bytes += bytes(view) * transfers * u64::from(is_screen_target(view));
        }
    }

    pub(super) fn bind(&mut self, view: &TextureView) {
        if is_screen_target(view) && !self.bound.contains(view) {
            self.screen_bytes += bytes(view);
            self.bound.push(view.clone());
        }
    }
}

/// Whether passes write it, and it is one flat picture.
fn is_screen_target(view: &TextureView) -> bool {
    let (texture, written) =
        (view.texture(), TextureUsages::RENDER_ATTACHMENT | TextureUsages::STORAGE_BINDING);
    let is_flat =
        texture.dimension() == TextureDimension::D2 && texture.depth_or_array_layers() == 1;
    is_flat && texture.usage().intersects(written)
}

fn transfers<T>(ops: wgpu::Operations<T>) -> u64 {
    u64::from(matches!(ops.load, wgpu::LoadOp::Load)) + u64::from(ops.store == wgpu::StoreOp::Store)
}

fn bytes(view: &TextureView) -> u64 {
    let texture = view.texture();
    u64::from(texture.width() * texture.height())
        * u64::from(texture.format().block_copy_size(None).unwrap_or(4))
}
