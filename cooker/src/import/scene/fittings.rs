//! Cameras, lights and skins.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{Affine3A, Mat4};
use gltf::json::extensions::scene::khr_lights_punctual::{self, Type};
use gltf::json::{self, validation::Checked};
use nanomesh_format::owned::{Camera, Light, Skin};
use nanomesh_format::{Emitter, Joint, Lens, LensKind, LightKind};

use super::Order;
use crate::import::data::{Gltf, Rows, map_in_order};
use crate::import::error::{Result, Within, check_finite, check_limit, invalid};
use crate::import::file::json::{Document, labels};
use crate::limits;

pub(crate) fn cameras(json: &Document) -> Result<Vec<Camera>> {
    map_in_order(&json.cameras, |index, camera| {
        let (name, extras) = labels(&camera.name, &camera.extras);
        Ok(Camera {
            name,
            extras,
            lens: lens(camera).within("camera", index, camera.name.as_deref())?,
        })
    })
}

fn lens(camera: &json::Camera) -> Result<Lens> {
    let is_orthographic = camera.type_ == Checked::Valid(json::camera::Type::Orthographic);
    let lens = match (&camera.orthographic, &camera.perspective) {
        (Some(view), perspective) if is_orthographic || perspective.is_none() => Lens {
            kind: LensKind::Orthographic,
            vertical: view.ymag.abs(),
            aspect: if view.ymag == 0.0 { 0.0 } else { (view.xmag / view.ymag).abs() },
            near: view.znear,
            far: view.zfar,
        },
        (_, Some(view)) => Lens {
            kind: LensKind::Perspective,
            vertical: view.yfov,
            aspect: view.aspect_ratio.unwrap_or(0.0),
            near: view.znear,
            far: view.zfar.filter(|&far| far > view.znear).unwrap_or(f32::INFINITY),
        },
        _ => return Err(invalid!("it has no projection")),
    };
    check_finite("its projection", &[lens.vertical, lens.aspect, lens.near])?;
    Ok(lens)
}

pub(super) fn punctual_lights(json: &Document) -> &[khr_lights_punctual::Light] {
    let extension = json.extensions.as_ref().and_then(|all| all.khr_lights_punctual.as_ref());
    extension.map_or(&[], |extension| &extension.lights)
}

pub(crate) fn lights(json: &Document) -> Result<Vec<Light>> {
    map_in_order(punctual_lights(json), |index, light| {
        let (name, extras) = labels(&light.name, &light.extras);
        Ok(Light {
            name,
            extras,
            emitter: emitter(light).within("light", index, light.name.as_deref())?,
        })
    })
}

fn emitter(light: &khr_lights_punctual::Light) -> Result<Emitter> {
    let kind = match light.type_ {
        Checked::Valid(Type::Directional) => LightKind::Directional,
        Checked::Valid(Type::Point) => LightKind::Point,
        Checked::Valid(Type::Spot) => LightKind::Spot,
        Checked::Invalid => return Err(invalid!("its type is unknown")),
    };
    check_finite("its colour or intensity", light.color.iter().chain([&light.intensity]))?;
    let spot = light.spot.as_ref();
    let outer_angle = spot.map_or(FRAC_PI_4, |spot| spot.outer_cone_angle.clamp(0.0, FRAC_PI_2));
    Ok(Emitter {
        kind,
        color: light.color,
        intensity: light.intensity,
        range: light.range.filter(|&range| range > 0.0).unwrap_or(f32::INFINITY),
        inner_angle: spot.map_or(0.0, |spot| spot.inner_cone_angle.clamp(0.0, outer_angle)),
        outer_angle,
    })
}

pub(crate) fn skins(gltf: &Gltf, order: &Order) -> Result<Vec<Skin>> {
    map_in_order(&gltf.json.skins, |index, skin| {
        let (name, extras) = labels(&skin.name, &skin.extras);
        Ok(Skin {
            name,
            extras,
            joints: joints(gltf, skin, order).within("skin", index, skin.name.as_deref())?,
        })
    })
}

fn joints(gltf: &Gltf, skin: &json::Skin, order: &Order) -> Result<Vec<Joint>> {
    let count = skin.joints.len();
    check_limit("joints", count as u64, limits::JOINTS)?;
    let matrices = match skin.inverse_bind_matrices {
        Some(id) => gltf.accessor(id.value())?.read(&Rows::First(count))?,
        None => vec![Mat4::IDENTITY.to_cols_array(); count],
    };
    check_finite("an inverse bind matrix", matrices.as_flattened())?;
    let joint = |(node, columns): (&json::Index<json::Node>, &[f32; 16])| {
        let joint_from_mesh = Affine3A::from_mat4(Mat4::from_cols_array(columns)).into();
        Ok(Joint { node: order.id(node.value())?, joint_from_mesh })
    };
    skin.joints.iter().zip(&matrices).map(joint).collect()
}
