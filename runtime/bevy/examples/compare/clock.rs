//! Times all that a frame's cameras record. Bevy submits that at once, so the span holds no wait
//! for the CPU.

use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::{
    PendingCommandBuffers, RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue,
};
use nanomesh_bevy::runtime::wgpu::{self, BufferUsages};

pub struct ClockPlugin;

#[derive(Resource)]
struct Clock {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readable: wgpu::Buffer,
}

impl Plugin for ClockPlugin {
    fn build(&self, _: &mut App) {}

    fn finish(&self, app: &mut App) {
        let render_app = app.sub_app_mut(RenderApp);
        let device = render_app.world().resource::<RenderDevice>().wgpu_device();
        let buffer = |usage| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: 16,
                usage,
                mapped_at_creation: false,
            })
        };
        let clock = Clock {
            queries: device.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count: 2,
            }),
            resolved: buffer(BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            readable: buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST),
        };
        let end = stamp::<1>.after(RenderGraphSystems::Render).before(RenderGraphSystems::Submit);
        render_app
            .insert_resource(clock)
            .add_systems(RenderGraph, (stamp::<0>.in_set(RenderGraphSystems::Begin), end));
    }
}

fn stamp<const INDEX: u32>(
    clock: Res<Clock>,
    device: Res<RenderDevice>,
    mut pending: ResMut<PendingCommandBuffers>,
) {
    let mut encoder = device.create_command_encoder(&default());
    let writes = wgpu::ComputePassTimestampWrites {
        query_set: &clock.queries,
        beginning_of_pass_write_index: None,
        end_of_pass_write_index: Some(INDEX),
    };
    encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
        label: None,
        timestamp_writes: Some(writes),
    });
    if INDEX == 1 {
        encoder.resolve_query_set(&clock.queries, 0..2, &clock.resolved, 0);
        encoder.copy_buffer_to_buffer(&clock.resolved, 0, &clock.readable, 0, None);
    }
    pending.push([encoder.finish()]);
}

/// Waits for the frame, and returns its milliseconds.
pub fn last_frame(app: &App) -> f64 {
    let world = app.sub_app(RenderApp).world();
    let readable = &world.resource::<Clock>().readable;
    readable.map_async(wgpu::MapMode::Read, .., drop);
    world
        .resource::<RenderDevice>()
        .poll(wgpu::PollType::wait_indefinitely())
        .expect("the device is lost");
    let bytes = readable.get_mapped_range(..).expect("it has been waited for").to_vec();
    let [start, end] = [0, 1].map(|at| u64::from_ne_bytes(bytes.as_chunks().0[at]));
    readable.unmap();
    end.saturating_sub(start) as f64
        * f64::from(world.resource::<RenderQueue>().get_timestamp_period())
        * 1e-6
}
