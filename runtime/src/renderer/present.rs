//! Writes a view's last frame into the host's targets.

use super::Renderer;
use crate::frame::{self, Screen, View};
use crate::gpu::Recorder;

impl Renderer {
    /// Exposes and tone-maps the view's last picture over the whole of `target`. An 8-bit target
    /// gets sRGB whether or not its format says so, and a float one stays linear.
    ///
    /// A view of one of several mips or layers must have its texture's format. wgpu does not tell
    /// a view's, so any other takes [`present_as`](Self::present_as).
    pub fn present(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        target: &wgpu::TextureView,
    ) {
        self.present_as(encoder, view, &in_own_format(target), target.texture().format());
    }

    /// Like [`present`](Self::present), to a texture view of this `format`.
    pub fn present_as(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        target: &wgpu::TextureView,
        format: wgpu::TextureFormat,
    ) {
        let screen = Screen { target, format, exposure: self.settings.exposure };
        frame::present(&mut Recorder { gpu: &mut self.gpu, encoder }, view, None, screen);
    }

    /// Like [`present`](Self::present), with a `picture` that the host has made from
    /// [`View::color`], such as by adding bloom. It is a float texture of any size, in the same units.
    pub fn present_picture(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        picture: &wgpu::TextureView,
        target: &wgpu::TextureView,
    ) {
        let (target, format) = (&in_own_format(target), target.texture().format());
        let screen = Screen { target, format, exposure: self.settings.exposure };
        frame::present(&mut Recorder { gpu: &mut self.gpu, encoder }, view, Some(picture), screen);
    }

    /// Fills a depth attachment with the view's depth, for the host to draw its own geometry
    /// against with [`wgpu::CompareFunction::Greater`] and [`View::clip_from_world`].
    pub fn copy_depth(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        target: &wgpu::TextureView,
    ) {
        frame::copy_depth(&mut Recorder { gpu: &mut self.gpu, encoder }, view.depth(), target);
    }
}

/// A view in its texture's format, unless it may be of one of several mips or layers.
pub(super) fn in_own_format(target: &wgpu::TextureView) -> wgpu::TextureView {
    let texture = target.texture();
    let is_whole = texture.mip_level_count() == 1 && texture.depth_or_array_layers() == 1;
    if is_whole { texture.create_view(&Default::default()) } else { target.clone() }
}
