//! Instances, materials, and the pack's records as shaders read them.
//!
//! The `tables` buffer is addressed in 16-byte *rows*, or in *words* where a field says so.

use glam::{Vec3, Vec4};
use nanomesh_format::page::{ClusterHeader, Morphed, Streams, Voxel};
use nanomesh_format::{BoneBounds, BvhNode, Group, MapKind};

shared! {
    constants {
        GROUP_ROWS: u32 = size_of::<Group>() as u32 / 16;
        NODE_ROWS: u32 = size_of::<BvhNode>() as u32 / 16;
        BONE_BOUNDS_ROWS: u32 = size_of::<BoneBounds>() as u32 / 16;
        HEADER_WORDS: u32 = ClusterHeader::WORDS as u32;
        CHILDREN_ARE_GROUPS: u32 = BvhNode::LEAF;
        /// Stands for the infinite error of a root, since shaders may assume finite numbers.
        ROOT_ERROR: f32 = 1e30;

        STREAM_NORMAL: u32 = Streams::NORMAL;
        STREAM_TANGENT: u32 = Streams::TANGENT;
        STREAM_COLOR: u32 = Streams::COLOR;
        STREAM_VOXELS: u32 = Streams::VOXELS;
        STREAM_UV_SHIFT: u32 = Streams::UV_SHIFT;
        STREAM_INFLUENCE_SHIFT: u32 = Streams::INFLUENCE_SHIFT;
        STREAM_MORPHED_SHIFT: u32 = Streams::MORPHED_SHIFT;
        MORPHED_TANGENT: u32 = Morphed::Tangent as u32;
        MORPHED_COLOR: u32 = Morphed::Color as u32;
        MORPHED_UVS: u32 = Morphed::Uvs as u32;

        VOXEL_WORDS: u32 = Voxel::WORDS as u32;
        VOXEL_LEAST_THICKNESS: f32 = Voxel::LEAST_THICKNESS;
        VOXEL_FACING_SLACK: f32 = Voxel::FACING_SLACK;

        INSTANCE_VISIBLE: u32 = 1;
        /// Its transform turns the winding around.
        INSTANCE_MIRRORED: u32 = 2;
        INSTANCE_DEFORMED: u32 = 4;
        /// Its geometry is a far field. The word after its one slot is its `FarField::error`.
        INSTANCE_FAR_FIELD: u32 = 8;
        /// It has a vertex hook.
        INSTANCE_DISPLACED: u32 = 16;
        /// The `HOOK_ROWS` before its pose are there.
        INSTANCE_HOOKED: u32 = 32;
        /// Eight bits of its flags say how much of it a camera leaves out.
        INSTANCE_FADE_SHIFT: u32 = 8;
        /// A vertex hook's number, largest displacement and wavelength; its origin; the values.
        HOOK_ROWS: u32 = 3;
        /// Its transform or pose is not the last frame's.
        INSTANCE_MOVING: u32 = 1 << 31;
        /// It is moving, and was not in the last frame.
        INSTANCE_STARTING: u32 = 1 << 30;

        MATERIAL_DOUBLE_SIDED: u32 = 1;
        MATERIAL_MASKED: u32 = 2;
        /// It is drawn over the opaque picture, for its alpha or for its transmission.
        MATERIAL_BLENDED: u32 = 4;
        MATERIAL_UNLIT: u32 = 8;
        /// It casts no shadow.
        MATERIAL_CLEAR: u32 = 16;
        MATERIAL_IGNORES_ALPHA: u32 = 32;

        /// Masks are tested in no mip with fewer texels a side. In those, leaves have melted into a
        /// mean alpha that passes everywhere or nowhere, so a crown would thin out and then fill up.
        COARSEST_MASK: f32 = 256.0;

        MAP_BASE_COLOR: u32 = MapKind::BaseColor as u32;
        MAP_METALLIC_ROUGHNESS: u32 = MapKind::MetallicRoughness as u32;
        MAP_NORMAL: u32 = MapKind::Normal as u32;
        MAP_OCCLUSION: u32 = MapKind::Occlusion as u32;
        MAP_EMISSIVE: u32 = MapKind::Emissive as u32;
        MAP_SPECULAR: u32 = MapKind::Specular as u32;
        MAP_SPECULAR_COLOR: u32 = MapKind::SpecularColor as u32;
        MAP_CLEARCOAT: u32 = MapKind::Clearcoat as u32;
        MAP_CLEARCOAT_ROUGHNESS: u32 = MapKind::ClearcoatRoughness as u32;
        MAP_CLEARCOAT_NORMAL: u32 = MapKind::ClearcoatNormal as u32;
        MAP_SHEEN_COLOR: u32 = MapKind::SheenColor as u32;
        MAP_SHEEN_ROUGHNESS: u32 = MapKind::SheenRoughness as u32;
        MAP_TRANSMISSION: u32 = MapKind::Transmission as u32;
        MAP_THICKNESS: u32 = MapKind::Thickness as u32;
        MAP_DIFFUSE_TRANSMISSION: u32 = MapKind::DiffuseTransmission as u32;
        MAP_DIFFUSE_TRANSMISSION_COLOR: u32 = MapKind::DiffuseTransmissionColor as u32;

        /// The most words in one run of a scattered upload.
        PATCH_WORDS: u32 = 256;
    }

    /// One placed mesh.
    struct Instance {
        /// The rows of an affine map.
        world_from_mesh: [Vec4; 3],
        previous_world_from_mesh: [Vec4; 3],
        /// The box in mesh space, in the current pose.
        min: Vec3,
        /// At least the most that the transform and the bones stretch any length.
        scale: f32,
        max: Vec3,
        flags: u32,
        /// Row of the geometry's first group.
        groups: u32,
        /// Row of the root of its BVH.
        nodes: u32,
        /// Word of the number of its root groups, which their indices follow.
        roots: u32,
        /// Word of the material of its first slot.
        slots: u32,
        /// Word of the pool address of the pack's first page, which is `NONE` if not resident.
        page_table: u32,
        /// The place of that page in `feedback`.
        first_page: u32,
        /// Row of the main-bone bounds of its clusters, or `NONE` where they may not hold.
        bone_bounds: u32,
        joint_count: u32,
        /// Row in `poses` of three rows per joint, which the morph weights follow.
        pose: u32,
        previous_pose: u32,
        /// The `children` of the BVH's root.
        root_children: u32,
        /// The far field that is drawn in its place from afar, or `NONE`.
        stand_in: u32,
    }

    /// How a material reads one of its maps.
    struct MapTransform {
        /// The texture's U is `dot(u, vec3(uv, 1))`.
        u: Vec3,
        uv_set: u32,
        v: Vec3,
        padding: u32,
    }

    /// glTF's factors, and where the material is rasterized and shaded.
    struct Material {
        base_color: Vec4,
        /// The emissive factor, and the occlusion map's strength. Factors share vectors, since
        /// shading then reads four in one load.
        emission: Vec4,
        /// The specular colour and factor.
        specular: Vec4,
        /// Metallic, roughness, the normal map's scale, and what a dielectric reflects head-on.
        finish: Vec4,
        alpha_cutoff: f32,
        flags: u32,
        /// A bit per `MAP_` constant.
        maps: u32,
        raster_class: u32,
        /// Materials with the same textures, samplers and hook share one. The sky's is 0.
        shade_bin: u32,
        blend_class: u32,
        /// The roughness that its reflections are traced for.
        traced_roughness: f32,
        transmission: f32,
        /// Its strength, its roughness and its normal map's scale; then the index of refraction under it.
        clearcoat: Vec4,
        /// Colour and roughness.
        sheen: Vec4,
        /// Colour and share.
        diffuse_transmission: Vec4,
        /// How often the volume halves each channel in one world unit, and its thickness.
        volume: Vec4,
        transforms: [MapTransform; MapKind::ALL.len()],
    }
}
