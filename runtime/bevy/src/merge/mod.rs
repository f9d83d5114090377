//! Makes one picture of Bevy's and ours.
//!
//! The *export* draws our colour over Bevy's, under Bevy's depth test, and fills its prepass. That
//! suffices for opaque surfaces. Blended ones have no depth, so where any is in view an *import*
//! first brings Bevy's nearer pixels into our picture, with a coverage of zero. We then blend over
//! those, and the export leaves alone the ones that nothing has covered.

mod pipelines;

pub(crate) use pipelines::Merger;

use bevy::camera::Viewport;
use bevy::core_pipeline::prepass::ViewPrepassTextures;
use bevy::prelude::*;
use bevy::render::view::{ViewDepthStencilTexture, ViewTarget};
use nanomesh_runtime::{Frame, HostPasses, View, wgpu};
use pipelines::{Direction, Key};

/// A camera's.
pub(crate) struct Targets<'a> {
    pub color: &'a ViewTarget,
    pub depth: &'a ViewDepthStencilTexture,
    pub prepass: Option<&'a ViewPrepassTextures>,
    pub viewport: Viewport,
}

pub(crate) struct Merge<'a> {
    pub merger: &'a Merger,
    pub targets: Targets<'a>,
    /// From the scene's radiance to Bevy's colour.
    pub scale: f32,
    /// To a point's offset from the eye, in the world's axes.
    pub offset_from_clip: Mat4,
    /// How much of our motion vectors is Bevy's jitter.
    pub jitter_motion: Vec2,
    /// The camera's, for as long as its frames have an import.
    pub imported_depth: &'a mut Option<wgpu::TextureView>,
}

impl HostPasses for Merge<'_> {
    fn after_opaque(&mut self, frame: &mut Frame) {
        if !frame.has_blended() {
            return *self.imported_depth = None;
        }
        let (key, values) = (self.key(Direction::Import), self.values(frame.pre_exposure()));
        let (color, depth) = (frame.color(), frame.depth_attachment());
        let size = color.texture().size();
        self.imported_depth.take_if(|view| view.texture().size() != size);
        let nearest = self.imported_depth.get_or_insert_with(|| self.merger.imported_depth(size));
        let attach = |view, load| {
            let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
            Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops,
            })
        };
        let depth_ops =
            Some(wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store });
        let mut pass = frame.encoder().begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("nanomesh import"),
            color_attachments: &[
                attach(&color, wgpu::LoadOp::Load),
                attach(nearest, wgpu::LoadOp::Clear(default())),
            ],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops,
                stencil_ops: None,
            }),
            ..default()
        });
        let bevys_depth = self.targets.depth.attachment.depth_stencil_views().depth_only_view();
        let Some(bevys_depth) = bevys_depth else { return };
        let textures = [&**self.targets.color.main_texture_view(), bevys_depth];
        self.merger.draw(&mut pass, key, &values, &textures);
    }
}

impl Merge<'_> {
    pub fn export(&self, encoder: &mut wgpu::CommandEncoder, view: &View) {
        let Some((our_color, our_depth)) = view.color().zip(view.depth()) else { return };
        let Targets { color, depth, prepass, ref viewport } = self.targets;
        let normal = prepass.and_then(|it| it.normal.as_ref());
        let motion =
            prepass.and_then(|it| it.motion_vectors.as_ref()).filter(|_| view.motion().is_some());
        let direction = Direction::Export {
            format: color.main_texture_format(),
            imported: self.imported_depth.is_some(),
            normal: normal.is_some(),
            motion: motion.is_some(),
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("nanomesh export"),
            color_attachments: &[
                Some(color.get_color_attachment()),
                normal.map(|it| it.get_attachment()),
                motion.map(|it| it.get_attachment()),
            ],
            depth_stencil_attachment: Some(depth.get_attachment(wgpu::StoreOp::Store)),
            ..default()
        });
        let (corner, size) =
            (viewport.physical_position.as_vec2(), viewport.physical_size.as_vec2());
        pass.set_viewport(corner.x, corner.y, size.x, size.y, 0.0, 1.0);
        // What the shader does not read must still be bound.
        let [motion, imported] =
            [view.motion(), self.imported_depth.as_ref()].map(|it| it.unwrap_or(our_color));
        let textures = [our_color, our_depth, motion, imported];
        self.merger.draw(
            &mut pass,
            self.key(direction),
            &self.values(view.pre_exposure()),
            &textures,
        );
        drop(pass);
        if let Some(copy) = prepass.and_then(|it| it.depth.as_ref()) {
            let (from, to) = (depth.texture(), &copy.texture.texture);
            encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), to.size());
        }
    }

    fn key(&self, direction: Direction) -> Key {
        Key { direction, samples: self.targets.depth.texture().sample_count() }
    }

    /// The shader's `Merge`, with its padding.
    fn values(&self, pre_exposure: f32) -> Vec<f32> {
        let Viewport { physical_position, physical_size, .. } = self.targets.viewport;
        let pairs = [physical_position.as_vec2(), physical_size.as_vec2(), self.jitter_motion]
            .map(<[f32; 2]>::from);
        let rest = [self.scale / pre_exposure, 0.0];
        [&self.offset_from_clip.to_cols_array(), pairs.as_flattened(), &rest].concat()
    }
}
