/* Reads nanomesh packs. The manual is docs/c.md.
 *
 * Generated. To renew it, run in format/c: cbindgen -c cbindgen.toml src/lib.rs -o include/nanomesh.h */

#ifndef NANOMESH_H
#define NANOMESH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Rises whenever a struct or a function changes. Compare it with `nm_abi_version()`.
#define NM_ABI_VERSION 1

// An index that names nothing.
#define NM_NONE 4294967295

// The joints, and the weights, that a skinned vertex has.
#define NM_INFLUENCES 8

// What became of a call. After anything but `NM_STATUS_OK`, `nm_last_error` says why.
typedef enum {
    // It was done.
    NM_STATUS_OK,
    // A pointer is null, or an index is out of range.
    NM_STATUS_ARGUMENT,
    // A buffer is too small. The size that it needs has been written.
    NM_STATUS_TOO_SMALL,
    // The file or the callback could not give the bytes.
    NM_STATUS_IO,
    // The bytes are not a pack, or a damaged one.
    NM_STATUS_DAMAGED,
    // The pack has a format version that this library does not know.
    NM_STATUS_VERSION,
    // A bug in the library.
    NM_STATUS_INTERNAL,
} NmStatus;

typedef enum {
    NM_ALPHA_OPAQUE,
    NM_ALPHA_MASK,
    NM_ALPHA_BLEND,
} NmAlpha;

typedef enum {
    NM_FILTER_LINEAR,
    NM_FILTER_NEAREST,
} NmFilter;

// A GPU texture format.
typedef enum {
    NM_FORMAT_RGBA8,
    NM_FORMAT_BC7,
    // In blocks of 4×4.
    NM_FORMAT_ASTC4,
    NM_FORMAT_ETC2_RGB,
    NM_FORMAT_ETC2_RGBA,
    NM_FORMAT_BC1,
    // Red alone.
    NM_FORMAT_BC4,
    // The X and Y of a unit normal.
    NM_FORMAT_BC5,
    // In blocks of 8×8.
    NM_FORMAT_ASTC8,
} NmFormat;

typedef enum {
    NM_INTERPOLATION_STEP,
    NM_INTERPOLATION_LINEAR,
    NM_INTERPOLATION_CUBIC_SPLINE,
} NmInterpolation;

typedef enum {
    NM_LENS_KIND_PERSPECTIVE,
    NM_LENS_KIND_ORTHOGRAPHIC,
} NmLensKind;

typedef enum {
    NM_LIGHT_KIND_DIRECTIONAL,
    NM_LIGHT_KIND_POINT,
    NM_LIGHT_KIND_SPOT,
} NmLightKind;

// What a map means. Channels are as in glTF.
typedef enum {
    NM_MAP_KIND_BASE_COLOR,
    NM_MAP_KIND_METALLIC_ROUGHNESS,
    NM_MAP_KIND_NORMAL,
    NM_MAP_KIND_OCCLUSION,
    NM_MAP_KIND_EMISSIVE,
    NM_MAP_KIND_SPECULAR,
    NM_MAP_KIND_SPECULAR_COLOR,
    NM_MAP_KIND_CLEARCOAT,
    NM_MAP_KIND_CLEARCOAT_ROUGHNESS,
    NM_MAP_KIND_CLEARCOAT_NORMAL,
    NM_MAP_KIND_SHEEN_COLOR,
    NM_MAP_KIND_SHEEN_ROUGHNESS,
    NM_MAP_KIND_TRANSMISSION,
    NM_MAP_KIND_THICKNESS,
    NM_MAP_KIND_DIFFUSE_TRANSMISSION,
    NM_MAP_KIND_DIFFUSE_TRANSMISSION_COLOR,
} NmMapKind;

typedef enum {
    NM_PROPERTY_TRANSLATION,
    NM_PROPERTY_ROTATION,
    NM_PROPERTY_SCALE,
    NM_PROPERTY_WEIGHTS,
    // One float, which is zero while the node is hidden.
    NM_PROPERTY_VISIBLE,
} NmProperty;

typedef enum {
    NM_WRAP_REPEAT,
    NM_WRAP_MIRROR,
    NM_WRAP_CLAMP,
} NmWrap;

// Decoded clusters, which own their arrays and may outlive their pack.
typedef struct NmClusters NmClusters;

// An open pack. Any number of threads may use one at once.
typedef struct NmPack NmPack;

// Where a pack's bytes come from. Neither callback may throw or `longjmp`.
typedef struct {
    // Passed to the callbacks.
    void *user;
    // The length of the pack in bytes.
    uint64_t size;
    // Writes `size` bytes from `offset` to `bytes`, or returns false. The range lies within the
    // pack. It runs on the thread that called the library, so on several if the pack is shared.
    bool (*read)(void *user, uint64_t offset, size_t size, void *bytes);
    // Called once, when the pack is closed or has failed to open. It may be null.
    void (*close)(void *user);
} NmSource;

// UTF-8 within an open pack, with no terminating zero: print it with `"%.*s"`.
typedef struct {
    // Never null.
    const char *data;
    // In bytes.
    uint32_t length;
} NmString;

// What a pack holds. Each count bounds the index of the function of that name.
typedef struct {
    // The format version of the file.
    uint32_t version;
    NmString copyright;
    // Like every `extras`, the glTF's JSON text, or empty.
    NmString extras;
    uint32_t scene_count;
    uint32_t node_count;
    uint32_t mesh_count;
    uint32_t geometry_count;
    uint32_t page_count;
    uint32_t material_count;
    uint32_t variant_count;
    uint32_t texture_count;
    uint32_t camera_count;
    uint32_t light_count;
    uint32_t skin_count;
    uint32_t clip_count;
} NmPackInfo;

// An affine map.
typedef struct {
    // The images of the three axes, then the translation.
    float columns[4][3];
} NmMatrix;

typedef struct {
    uint32_t node;
    // glTF's inverse bind matrix.
    NmMatrix joint_from_mesh;
} NmJoint;

typedef struct {
    NmString name;
    NmString extras;
    // Indexed by a vertex's joints.
    const NmJoint *joints;
    uint32_t joint_count;
} NmSkin;

typedef struct {
    NmString name;
    NmString extras;
    // The time of the last keyframe in seconds.
    float duration;
    uint32_t channel_count;
} NmClip;

// Floats within an open pack.
typedef struct {
    // Null where there are none.
    const float *data;
    // How many.
    uint32_t count;
} NmFloats;

// The keyframes of one property of one node, laid out as in glTF.
typedef struct {
    uint32_t node;
    // An `NmProperty`.
    uint32_t property;
    // An `NmInterpolation`.
    uint32_t interpolation;
    NmFloats times;
    NmFloats values;
} NmChannel;

// Indices within an open pack.
typedef struct {
    // Null where there are none.
    const uint32_t *data;
    // How many.
    uint32_t count;
} NmIndices;

// The material that one of a mesh's slots has in a variant.
typedef struct {
    uint32_t variant;
    uint32_t slot;
    uint32_t material;
} NmVariantMaterial;

// A geometry with materials.
typedef struct {
    NmString name;
    NmString extras;
    uint32_t geometry;
    // The material of each of the geometry's slots.
    NmIndices materials;
    const NmVariantMaterial *variants;
    uint32_t variant_count;
} NmMesh;

// An axis-aligned box. It is empty where `min` exceeds `max`.
typedef struct {
    // The lowest corner.
    float min[3];
    // The highest corner.
    float max[3];
} NmBox;

// One cluster hierarchy. It has no groups where the source has no triangles.
typedef struct {
    // Holds every level, undeformed.
    NmBox bounds;
    uint32_t source_triangles;
    // Of all levels.
    uint32_t cluster_count;
    uint32_t group_count;
    uint32_t bvh_node_count;
    uint32_t level_count;
    uint32_t morph_target_count;
} NmGeometry;

// A sphere.
typedef struct {
    // The centre.
    float center[3];
    // The radius.
    float radius;
} NmSphere;

// Clusters that were simplified together. Finer groups come first.
typedef struct {
    // Where the error is seen from. It encloses the spheres of all finer groups.
    NmSphere sphere;
    NmBox bounds;
    // How far the simplified result lies from the source, in mesh units; infinite at a root.
    float geometric_error;
    // The same with attributes, by which to draw.
    float selection_error;
    uint32_t page;
    // The `number` of its first cluster.
    uint32_t first_cluster;
    uint32_t cluster_count;
    // 0 for the source.
    uint32_t level;
} NmGroup;

// A node of the tree over a geometry's groups. Node 0 is the root.
typedef struct {
    NmSphere sphere;
    NmBox bounds;
    // The largest below it.
    float selection_error;
    uint32_t first_child;
    uint32_t child_count;
    // Whether the children are groups, not nodes.
    bool is_leaf;
} NmBvhNode;

// Whole groups that are read together. Root pages come first.
typedef struct {
    // Where it is stored in the pack, and in how many bytes.
    uint64_t offset;
    uint32_t size;
    // Holds only root groups.
    bool is_root;
    // The pages that must be resident before this one may be drawn from.
    NmIndices dependencies;
} NmPage;

// A metallic-roughness material. Colours are linear, and factors multiply the maps.
typedef struct {
    NmString name;
    NmString extras;
    float base_color[4];
    // The emissive strength included.
    float emissive[3];
    float metallic;
    float roughness;
    float normal_scale;
    float occlusion_strength;
    float alpha_cutoff;
    float specular_color[3];
    float specular;
    float ior;
    float clearcoat;
    float clearcoat_roughness;
    float clearcoat_normal_scale;
    float sheen_color[3];
    float sheen_roughness;
    float transmission;
    float thickness;
    float attenuation_color[3];
    float attenuation_distance;
    float diffuse_transmission;
    float diffuse_transmission_color[3];
    // An `NmAlpha`.
    uint32_t alpha_mode;
    bool double_sided;
    bool unlit;
} NmMaterial;

// A material's use of a texture.
typedef struct {
    // `NM_NONE` where the material has no such map.
    uint32_t texture;
    // 0 or 1.
    uint32_t uv_set;
    // The columns of the affine map from the vertex's UV to the texture's.
    float texture_from_uv[3][2];
    // An `NmWrap` along U, and along V.
    uint32_t wrap[2];
    // An `NmFilter`.
    uint32_t mag_filter;
    // An `NmFilter`.
    uint32_t min_filter;
} NmMap;

// Nodes that are shown together. Scene 0 is the default.
typedef struct {
    NmString name;
    NmString extras;
    // These nodes and their descendants are shown.
    NmIndices roots;
    // In world space, in the default pose.
    NmBox bounds;
} NmScene;

// Scale, then rotation, then translation.
typedef struct {
    // The translation.
    float translation[3];
    // A unit quaternion, XYZW.
    float rotation[4];
    // Along each axis.
    float scale[3];
} NmTransform;

// A place in the tree. It comes after its parent. Each index may be `NM_NONE`.
typedef struct {
    NmString name;
    NmString extras;
    uint32_t parent;
    // Holds a shear too, which `transform` cannot.
    NmMatrix parent_from_node;
    // The same for a node that clips move, in the parts that they set.
    NmTransform transform;
    // What rounding to 32 bits took from the translation, in a scene far from its origin.
    float translation_residual[3];
    uint32_t mesh;
    // Deforms the mesh, which then ignores this node's transform.
    uint32_t skin;
    // Looks along -Z.
    uint32_t camera;
    // Shines along -Z.
    uint32_t light;
    // The default weight of each of the mesh's morph targets.
    NmFloats weights;
    // Unless it is null, the mesh is drawn at each of these, relative to the node.
    const NmTransform *instances;
    uint32_t instance_count;
    // Its mesh and light are not shown, nor those of its descendants.
    bool hidden;
} NmNode;

// One drawing of a mesh.
typedef struct {
    uint32_t node;
    uint32_t mesh;
    // Or `NM_NONE`.
    uint32_t skin;
    // Applies after any skinning.
    NmMatrix world_from_mesh;
} NmPlacement;

typedef struct {
    NmString name;
    NmString extras;
    // An `NmLensKind`.
    uint32_t kind;
    // The vertical field of view in radians, or half the height of an orthographic view.
    float vertical;
    // Width over height, or zero to follow the viewport.
    float aspect;
    float near_distance;
    // It may be infinite.
    float far_distance;
} NmCamera;

typedef struct {
    NmString name;
    NmString extras;
    // An `NmLightKind`.
    uint32_t kind;
    // Linear.
    float color[3];
    // Lux for a directional light, else candela.
    float intensity;
    // It may be infinite.
    float range;
    // Radians from a spot's axis at which it starts to fade, and at which it ends.
    float angles[2];
} NmLight;

typedef struct {
    // Names the content, so that packs which share it can load it once.
    uint8_t digest[16];
    // Of mip 0. Each further one is half as wide and high, rounded down, and at least 1.
    uint32_t width;
    uint32_t height;
    uint32_t mip_count;
    // An `NmFormat`.
    uint32_t format;
    // Whether red, green and blue are sRGB.
    bool is_srgb;
} NmTexture;

// What one morph target does to a cluster.
typedef struct {
    uint32_t target;
    // 6 a vertex: the change of its position and of its normal, at weight one.
    const float *deltas;
    // Each 4 a vertex, or null: the change of the tangent, of the colour, and of both UV sets.
    const float *attribute_deltas[3];
} NmMorph;

// Up to 128 triangles of one material, on up to 256 vertices. The arrays last until
// `nm_clusters_free`. All but `indices` and `positions` are null where the cluster lacks them.
typedef struct {
    uint32_t geometry;
    // Its number among all of the geometry's.
    uint32_t number;
    uint32_t group;
    // The group that it was made from, or `NM_NONE` for a cluster of the source.
    uint32_t finer_group;
    // Indexes a mesh's `materials`.
    uint32_t slot;
    // Undeformed, like the cone.
    NmBox bounds;
    // The unit axis of the cone that holds its face normals.
    float cone_axis[3];
    // The sine of that cone's half angle; 1 where it cannot cull.
    float cone_sine;
    uint32_t triangle_count;
    uint32_t vertex_count;
    // 3 a triangle, counter-clockwise.
    const uint8_t *indices;
    // 3 a vertex, in mesh space.
    const float *positions;
    // 3 a vertex. A cluster without them is shaded flat.
    const float *normals;
    // 4 a vertex, the last being the bitangent's sign.
    const float *tangents;
    // For each set, 2 a vertex.
    const float *uvs[2];
    // 4 a vertex, linear.
    const float *colors;
    // `NM_INFLUENCES` a vertex, heaviest first. They index a skin's joints.
    const uint16_t *joints;
    // `NM_INFLUENCES` a vertex, which sum to 1.
    const float *weights;
    // The targets that change this cluster.
    const NmMorph *morphs;
    uint32_t morph_count;
} NmCluster;

// How far a cut may stray from the source, in mesh units: `error`, plus `error_per_distance` for
// each unit from `eye`. All zeros give the source. Negative values and NaN count as zero.
typedef struct {
    float error;
    // For one pixel, `2 tan(fov_y / 2)` over the picture's height.
    float error_per_distance;
    // In mesh space.
    float eye[3];
    // Counts normals, UVs and colours too, by the groups' `selection_error`.
    bool for_drawing;
} NmTolerance;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Why this thread's last failed call failed, in UTF-8. It is never null, and lasts until the next
// failure on this thread.
const char *nm_last_error(void);

// The `NM_ABI_VERSION` that the library was built with.
uint32_t nm_abi_version(void);

// Opens a file, and reads and validates its table. `*out` is null after a failure.
//
// # Safety
// `path` ends in a zero. On Windows it is UTF-8.
NmStatus nm_pack_open(const char *path, NmPack **out);

// Like `nm_pack_open`, from callbacks. `source` is copied, and errors will carry `name`.
//
// # Safety
// `name` ends in a zero, and the callbacks do as `NmSource` says until `close` is called.
NmStatus nm_pack_open_source(const char *name, const NmSource *source, NmPack **out);

// Closes a pack, which ends every string and array that was read from its table. Null is ignored.
void nm_pack_close(NmPack *pack);

// The counts of a pack.
NmStatus nm_pack_info(const NmPack *pack, NmPackInfo *out);

NmStatus nm_pack_skin(const NmPack *pack, uint32_t skin, NmSkin *out);

NmStatus nm_pack_clip(const NmPack *pack, uint32_t clip, NmClip *out);

NmStatus nm_pack_channel(const NmPack *pack, uint32_t clip, uint32_t channel, NmChannel *out);

NmStatus nm_pack_mesh(const NmPack *pack, uint32_t mesh, NmMesh *out);

NmStatus nm_pack_geometry(const NmPack *pack, uint32_t geometry, NmGeometry *out);

NmStatus nm_pack_group(const NmPack *pack, uint32_t geometry, uint32_t group, NmGroup *out);

NmStatus nm_pack_bvh_node(const NmPack *pack, uint32_t geometry, uint32_t node, NmBvhNode *out);

NmStatus nm_pack_page(const NmPack *pack, uint32_t page, NmPage *out);

NmStatus nm_pack_material(const NmPack *pack, uint32_t material, NmMaterial *out);

// A material's map of an `NmMapKind`.
NmStatus nm_pack_map(const NmPack *pack, uint32_t material, uint32_t kind, NmMap *out);

// The name of a variant. A mesh's `variants` say what it changes.
NmStatus nm_pack_variant(const NmPack *pack, uint32_t variant, NmString *out);

NmStatus nm_pack_scene(const NmPack *pack, uint32_t scene, NmScene *out);

NmStatus nm_pack_node(const NmPack *pack, uint32_t node, NmNode *out);

// Every mesh that a scene shows in its default pose. Writes how many there are to `count`,
// and them to `placements`; either may be null.
//
// # Safety
// `placements` is null, or has room for `capacity`.
NmStatus nm_pack_placements(const NmPack *pack,
                            uint32_t scene,
                            NmPlacement *placements,
                            size_t capacity,
                            size_t *count);

NmStatus nm_pack_camera(const NmPack *pack, uint32_t camera, NmCamera *out);

NmStatus nm_pack_light(const NmPack *pack, uint32_t light, NmLight *out);

NmStatus nm_pack_texture(const NmPack *pack, uint32_t texture, NmTexture *out);

// Reads one mip, as rows without padding: of blocks in the texture's format, or with `as_rgba8` of
// four bytes a texel. Writes its length to `size`, and it to `bytes`; either may be null.
//
// # Safety
// `bytes` is null, or has room for `capacity`.
NmStatus nm_read_mip(const NmPack *pack,
                     uint32_t texture,
                     uint32_t mip,
                     bool as_rgba8,
                     uint8_t *bytes,
                     size_t capacity,
                     size_t *size);

// How many clusters there are; 0 for null.
uint32_t nm_clusters_count(const NmClusters *clusters);

NmStatus nm_clusters_get(const NmClusters *clusters, uint32_t index, NmCluster *out);

// Frees clusters and their arrays. Null is ignored.
void nm_clusters_free(NmClusters *clusters);

// Selects the coarsest cut of a geometry that is within a tolerance, and reads and decodes it. It
// has no cracks and no overlaps. `*out` is null after a failure.
NmStatus nm_read_cut(const NmPack *pack,
                     uint32_t geometry,
                     const NmTolerance *tolerance,
                     NmClusters **out);

// Reads and decodes all clusters of triangles in a page, for an engine that streams and selects
// for itself. `*out` is null after a failure.
NmStatus nm_read_page(const NmPack *pack, uint32_t page, NmClusters **out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* NANOMESH_H */
