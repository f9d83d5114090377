//! Questions about a view's last frame, answered once the GPU has got that far.

use std::fmt;

use glam::{UVec2, Vec3};
use nanomesh_format::PageId;
use nanomesh_shaders::{COUNT_LISTED, NONE, Picked, Visible, passes::debug::pick};

use super::View;
use crate::context::Context;
use crate::gpu::{Recorder, Shader, bind};
use crate::scene::{InstanceId, MaterialKey, Scene, slot};
use crate::stats::Pass;
use crate::visibility::Counts;

/// An answer that arrives a frame or two after its encoder is submitted.
pub struct Pending<T>(Box<Answer<T>>);

type Answer<T> = dyn Fn(&Scene) -> Option<T> + Send + Sync;

impl<T> Pending<T> {
    /// The answer, once it has arrived. Instances that were removed meanwhile are not in it.
    pub fn get(&self, scene: &Scene) -> Option<T> {
        self.0(scene)
    }
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}

/// The surface under a pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Its instance.
    pub instance: InstanceId,
    /// Its material.
    pub material: MaterialKey,
    /// The point, in world space.
    pub position: Vec3,
    /// The interpolated normal there.
    pub normal: Vec3,
    /// The cluster's number among all of its geometry's.
    pub cluster: u32,
    /// The triangle's index in the cluster.
    pub triangle: u32,
    /// The cluster's level, 0 being the source.
    pub level: u32,
    /// The cluster's page.
    pub page: PageId,
    /// A voxel of a far field was hit, and the four fields above are of that geometry. Voxels blend
    /// parts and materials, so the instance is the smallest part whose box holds the point, and the
    /// material is that one's first.
    pub far_field: bool,
}

/// A cluster of triangles that passed culling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct DrawnCluster {
    /// Its instance.
    pub instance: InstanceId,
    /// Its number among all of its geometry's.
    pub cluster: u32,
}

pub(crate) fn pick(
    recorder: &mut Recorder,
    context: &Context,
    view: &View,
    pixel: [u32; 2],
) -> Pending<Option<Hit>> {
    let Some(state) = &view.state else { return Pending(Box::new(|_| Some(None))) };
    let question = recorder.gpu.uniform_buffer::<UVec2>("picked pixel");
    let answer = recorder.gpu.storage_buffer("picked", size_of::<Picked>() as u64);
    let scale = state.uniform.size.as_vec2()
        / state.taa.as_ref().map_or(state.uniform.size, |taa| taa.size).as_vec2();
    recorder.write(&question, 0, &[((UVec2::from(pixel).as_vec2() + 0.5) * scale).as_uvec2()]);
    let own = bind!(picked_pixel: &question, picked: &answer);
    let shader = Shader::compute(pick::Main).with(context.deformation());
    recorder.compute(Pass::Pick).dispatch(shader, (own, state.resources(context)), [1; 3]);
    let answer = recorder.read_back::<Picked>(&answer, 0, 1);
    Pending(Box::new(move |scene| {
        Some(answer.get()?.first().and_then(|picked| hit(scene, picked)))
    }))
}

fn hit(scene: &Scene, picked: &Picked) -> Option<Hit> {
    let Picked { position, instance, normal, material, cluster, triangle, level, page } = *picked;
    let drawn = scene.instance_at(instance)?;
    let instance = scene.shown_at(drawn, position)?;
    let far_field = instance != drawn;
    let material = match far_field {
        true => scene.materials_of(scene.instance(instance)?).next(),
        false => scene.materials.keys().find(|&key| slot(key) == material),
    }?;
    Some(Hit {
        instance,
        material,
        position,
        normal,
        cluster,
        triangle,
        level,
        page: PageId(page),
        far_field,
    })
}

pub(crate) fn read_exposure(recorder: &mut Recorder, view: &View) -> Pending<f32> {
    let Some(buffer) = view.exposure() else { return Pending(Box::new(|_| Some(1.0))) };
    let (gain, pre_exposure) = (recorder.read_back::<f32>(buffer, 0, 1), view.pre_exposure());
    Pending(Box::new(move |_| Some(gain.get()?.first()? * pre_exposure)))
}

pub(crate) fn drawn_clusters(recorder: &mut Recorder, view: &View) -> Pending<Vec<DrawnCluster>> {
    let Some(state) = &view.state else { return Pending(Box::new(|_| Some(Vec::new()))) };
    let lists = &state.visibility.culler.lists;
    let (buffers, capacity) = (&lists.buffers, lists.capacity);
    let length = (capacity.visible + capacity.fallbacks) as usize;
    let counts = Counts::request(recorder, lists);
    let list = recorder.read_back::<u32>(&buffers.draw_list, 0, length);
    let visible = recorder.read_back::<Visible>(&buffers.visible, 0, length);
    Pending(Box::new(move |scene| {
        let (listed, visible) =
            (counts.get()?.get(COUNT_LISTED as usize).map_or(0, |&n| n), visible.get()?);
        let indices = list.get()?.iter().take(listed as usize).filter(|&&index| index != NONE);
        Some(indices.filter_map(|&index| describe(scene, visible.get(index as usize)?)).collect())
    }))
}

fn describe(scene: &Scene, entry: &Visible) -> Option<DrawnCluster> {
    let id = scene.instance_at(entry.instance)?;
    let instance = scene.instance(id)?;
    let table = scene.pack(instance.pack)?.table();
    let groups = &table.geometries[table.meshes[instance.mesh.index()].geometry.index()].groups;
    let first = groups.get(entry.member as usize >> 8)?.first_cluster;
    Some(DrawnCluster { instance: id, cluster: first + (entry.member & 0xff) })
}
