//! Questions about a view's last frame, which the GPU answers later.

use super::Renderer;
use crate::frame::{self, DrawnCluster, Hit, Pending, View};
use crate::gpu::Recorder;

impl Renderer {
    /// Asks what the view's last `present` multiplied absolute radiance by, before the tone curve.
    /// [`View::exposure`] has it on the GPU, with no delay.
    pub fn read_exposure(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
    ) -> Pending<f32> {
        frame::read_exposure(&mut Recorder { gpu: &mut self.gpu, encoder }, view)
    }

    /// Asks what the view's last picture shows at a pixel, counted from the top left. Call it
    /// before the next update. Blended surfaces are seen through.
    pub fn pick(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        pixel: [u32; 2],
    ) -> Pending<Option<Hit>> {
        let context = self.stages.clock.context(&self.scene, &self.stages.gpu_scene, &self.applied);
        frame::pick(&mut Recorder { gpu: &mut self.gpu, encoder }, &context, view, pixel)
    }

    /// Asks for all clusters of the view's last picture. This reads back the whole list, and is
    /// meant for tools and tests.
    pub fn drawn_clusters(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
    ) -> Pending<Vec<DrawnCluster>> {
        frame::drawn_clusters(&mut Recorder { gpu: &mut self.gpu, encoder }, view)
    }
}
