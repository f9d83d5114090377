//! The stages of a frame at which the host records passes of its own.

use std::fmt;

use glam::{Mat4, UVec2};
use wgpu::{BindGroup, CommandEncoder, RenderPass, TextureFormat, TextureView};

use super::present::copy_depth;
use super::state::State;
use super::targets::COLOR_FORMAT;
use crate::context::Context;
use crate::gpu::{Recorder, depth_target, keep_color};
use crate::lighting::Caster;
use crate::stats::Pass;
use crate::visibility::DEPTH_FORMAT;

/// What [`Renderer::render_with`](crate::Renderer::render_with) calls, in this order. A view that
/// shows a debug mode calls none of it.
#[expect(unused_variables, reason = "the names document the arguments")]
pub trait HostPasses {
    /// Whether anything that the passes draw differs from the last frame. While nothing does, and
    /// the scene is still, TAA averages many more frames.
    fn moves(&self) -> bool {
        true
    }

    /// Where the host has geometry that casts shadows. Keep the order from frame to frame.
    fn casters(&self) -> Vec<Caster> {
        Vec::new()
    }

    /// Draws that geometry into a part of a shadow map that is out of date. The pass has only an
    /// attachment of [`Frame::DEPTH_FORMAT`]. With `light`, `nanomesh_clip_position` is the map's.
    fn draw_casters(&mut self, pass: &mut RenderPass, light: &BindGroup) {}

    /// Our opaque surfaces are shaded, and blended ones are still to come: for opaque geometry,
    /// decals and fog.
    fn after_opaque(&mut self, frame: &mut Frame) {}

    /// Everything is drawn, with jitter, and TAA comes next: for particles and motion vectors.
    fn before_taa(&mut self, frame: &mut Frame) {}
}

/// A view's frame at one of the stages of [`HostPasses`]. Its textures all have its [size](Self::size).
pub struct Frame<'a, 'r> {
    pub(super) recorder: &'a mut Recorder<'r>,
    pub(super) context: &'a Context<'a>,
    pub(super) state: &'a mut State,
    pub(super) light: &'a BindGroup,
}

impl Frame<'_, '_> {
    /// Of its colour, and of its motion vectors.
    pub const COLOR_FORMAT: TextureFormat = COLOR_FORMAT;
    /// Of its depth attachment and of shadow maps. Depth is reversed: test with `Greater`.
    pub const DEPTH_FORMAT: TextureFormat = DEPTH_FORMAT;

    /// The encoder that it is recorded into.
    pub fn encoder(&mut self) -> &mut CommandEncoder {
        self.recorder.encoder
    }

    /// The view's size times the render scale.
    pub fn size(&self) -> UVec2 {
        self.state.uniform.size
    }

    /// With the jitter of anti-aliasing.
    pub fn clip_from_world(&self) -> Mat4 {
        self.state.uniform.clip_from_world
    }

    /// What radiance is multiplied by in [`color`](Self::color).
    pub fn pre_exposure(&self) -> f32 {
        self.state.uniform.exposure
    }

    /// The bind group of the [`LightModule`](crate::LightModule).
    pub fn light(&self) -> BindGroup {
        self.light.clone()
    }

    /// The picture so far, to draw to, sample, store to or copy from. Alpha is coverage.
    pub fn color(&self) -> TextureView {
        self.state.targets.color.clone()
    }

    /// The depth so far, 0 where nothing is. Bind it as an unfilterable float texture.
    pub fn depth(&self) -> TextureView {
        self.state.visibility.targets.depth().clone()
    }

    /// The same as an attachment. What is written there hides our blended surfaces, and TAA follows it.
    pub fn depth_attachment(&mut self) -> TextureView {
        let copy = |from: &_, to: &_| copy_depth(self.recorder, Some(from), to);
        self.state.visibility.targets.lend_depth(copy).clone()
    }

    /// In red and green, what to add to a pixel's UV to find its surface in the frame before. They
    /// are computed at the first call, taking the host's geometry so far as still. TAA follows what
    /// is drawn over them.
    pub fn motion(&mut self) -> TextureView {
        self.state.write_motion(self.recorder, self.context, true);
        self.state.motion.vectors().expect("all have just been written").clone()
    }

    /// Begins a pass on the colour and the depth attachment.
    pub fn geometry_pass(&mut self) -> RenderPass<'_> {
        let (depth, color) = (self.depth_attachment(), &self.state.targets.color);
        self.recorder.render(Pass::Host, keep_color(color), depth_target(&depth, false)).pass
    }

    /// Begins a pass on the colour alone, which may sample the depth.
    pub fn screen_pass(&mut self) -> RenderPass<'_> {
        self.recorder.render(Pass::Host, keep_color(&self.state.targets.color), None).pass
    }
}

impl fmt::Debug for Frame<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Frame").field("size", &self.size()).finish_non_exhaustive()
    }
}
