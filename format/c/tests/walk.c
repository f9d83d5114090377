/* Opens a pack through callbacks, calls every function rightly and wrongly, and prints sums of what
 * it read, which `c.rs` computes too. */

#undef NDEBUG
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nanomesh.h"

#define OK(call) assert((call) == NM_STATUS_OK)
#define REFUSED(call) assert((call) == NM_STATUS_ARGUMENT)
/* Runs a statement with each record in `it`, and expects the index past the last to be refused. */
#define EACH(Type, count, call, ...) do { \
        Type it; \
        uint32_t i; \
        for (i = 0; i < (count); i++) { OK(call); __VA_ARGS__; } \
        REFUSED(call); \
    } while (0)

static unsigned char *file;
static int closed, unplugged;

static bool read_bytes(void *user, uint64_t offset, size_t size, void *bytes) {
    memcpy(bytes, (unsigned char *)user + offset, size);
    return !unplugged;
}

static void count_close(void *user) {
    closed += user == file;
}

static unsigned long long sum(const void *data, size_t size) {
    unsigned long long total = 0;
    for (size_t i = 0; data && i < size; i++) total += ((const unsigned char *)data)[i];
    return total;
}

static unsigned long long sum_cluster(const NmCluster *c) {
    size_t floats = c->vertex_count * sizeof(float);
    unsigned long long total = sum(c->indices, 3 * c->triangle_count) + c->number + c->slot;
    total += sum(c->positions, 3 * floats) + sum(c->normals, 3 * floats) + sum(c->tangents, 4 * floats);
    total += sum(c->uvs[0], 2 * floats) + sum(c->uvs[1], 2 * floats) + sum(c->colors, 4 * floats);
    total += sum(c->joints, NM_INFLUENCES * floats / 2) + sum(c->weights, NM_INFLUENCES * floats);
    for (uint32_t i = 0; i < c->morph_count; i++) total += sum(c->morphs[i].deltas, 6 * floats);
    return total;
}

static unsigned long long walk_pages(const NmPack *pack, uint32_t count) {
    unsigned long long total = 0;
    EACH(NmPage, count, nm_pack_page(pack, i, &it), {
        NmClusters *clusters;
        uint32_t page = i;
        for (uint32_t d = 0; d < it.dependencies.count; d++) assert(it.dependencies.data[d] < page);
        OK(nm_read_page(pack, page, &clusters));
        EACH(NmCluster, nm_clusters_count(clusters), nm_clusters_get(clusters, i, &it), {
            NmGroup group;
            OK(nm_pack_group(pack, it.geometry, it.group, &group));
            assert(group.page == page && it.number - group.first_cluster < group.cluster_count);
            assert(it.finer_group == NM_NONE || it.finer_group < it.group);
            total += sum_cluster(&it);
        });
        nm_clusters_free(clusters);
    });
    return total;
}

static uint32_t cut_triangles(const NmPack *pack, uint32_t geometry, NmTolerance tolerance) {
    NmClusters *cut;
    uint32_t triangles = 0;
    OK(nm_read_cut(pack, geometry, &tolerance, &cut));
    EACH(NmCluster, nm_clusters_count(cut), nm_clusters_get(cut, i, &it), triangles += it.triangle_count);
    nm_clusters_free(cut);
    return triangles;
}

static void walk_geometry(const NmPack *pack, uint32_t index, NmGeometry geometry) {
    uint32_t clusters = 0, groups = 0;
    NmTolerance source = {.error = NAN}, roots = {.error = INFINITY};
    NmTolerance afar = {.error_per_distance = 1, .eye = {1e9f}, .for_drawing = true};
    EACH(NmGroup, geometry.group_count, nm_pack_group(pack, index, i, &it), clusters += it.cluster_count);
    EACH(NmBvhNode, geometry.bvh_node_count, nm_pack_bvh_node(pack, index, i, &it),
         groups += it.is_leaf ? it.child_count : 0);
    assert(clusters == geometry.cluster_count && groups == geometry.group_count);
    assert(cut_triangles(pack, index, afar) == cut_triangles(pack, index, roots));
    assert((cut_triangles(pack, index, roots) < cut_triangles(pack, index, source)) == (geometry.level_count > 1));
}

static unsigned long long sum_mips(const NmPack *pack, uint32_t texture, uint32_t mips, bool as_rgba8) {
    unsigned long long total = 0;
    EACH(size_t, mips, nm_read_mip(pack, texture, i, as_rgba8, NULL, 0, &it), {
        uint8_t *bytes = malloc(it);
        assert(nm_read_mip(pack, texture, i, as_rgba8, bytes, it - 1, NULL) == NM_STATUS_TOO_SMALL);
        OK(nm_read_mip(pack, texture, i, as_rgba8, bytes, it, NULL));
        total += sum(bytes, it);
        free(bytes);
    });
    return total;
}

static void walk(const NmPack *pack) {
    NmPackInfo info;
    unsigned long long scene = 0, motion = 0, texels = 0;
    OK(nm_pack_info(pack, &info));
    EACH(NmScene, info.scene_count, nm_pack_scene(pack, i, &it), scene += sum(it.roots.data, 4 * it.roots.count));
    EACH(NmNode, info.node_count, nm_pack_node(pack, i, &it),
         scene += sum(it.name.data, it.name.length) + sum(it.instances, it.instance_count * sizeof *it.instances));
    EACH(NmCamera, info.camera_count, nm_pack_camera(pack, i, &it), assert(it.vertical > 0));
    EACH(NmLight, info.light_count, nm_pack_light(pack, i, &it), assert(it.kind <= NM_LIGHT_KIND_SPOT));
    EACH(NmMesh, info.mesh_count, nm_pack_mesh(pack, i, &it), assert(it.geometry < info.geometry_count));
    EACH(NmGeometry, info.geometry_count, nm_pack_geometry(pack, i, &it), walk_geometry(pack, i, it));
    EACH(NmSkin, info.skin_count, nm_pack_skin(pack, i, &it), motion += sum(it.joints, it.joint_count * sizeof *it.joints));
    EACH(NmClip, info.clip_count, nm_pack_clip(pack, i, &it), {
        uint32_t clip = i, channels = it.channel_count;
        EACH(NmChannel, channels, nm_pack_channel(pack, clip, i, &it), motion += sum(it.values.data, 4 * it.values.count));
    });
    EACH(NmMaterial, info.material_count, nm_pack_material(pack, i, &it), {
        NmMap map;
        OK(nm_pack_map(pack, i, NM_MAP_KIND_BASE_COLOR, &map));
        assert(map.texture == NM_NONE || map.texture < info.texture_count);
        REFUSED(nm_pack_map(pack, i, NM_NONE, &map));
    });
    EACH(NmString, info.variant_count, nm_pack_variant(pack, i, &it), assert(it.data));
    EACH(NmTexture, info.texture_count, nm_pack_texture(pack, i, &it),
         texels += sum_mips(pack, i, it.mip_count, false) + sum_mips(pack, i, it.mip_count, true));
    printf("%llu %llu %llu %llu", scene, motion, texels, walk_pages(pack, info.page_count));
}

static void misuse(NmSource source, const NmPack *pack) {
    NmPack *other;
    NmPage page;
    NmClusters *clusters;
    NmTolerance tolerance = {0};
    REFUSED(nm_pack_open(NULL, &other));
    REFUSED(nm_pack_page(NULL, 0, &page));
    REFUSED(nm_pack_page(pack, 0, NULL));
    REFUSED(nm_read_cut(pack, 0, NULL, &clusters));
    REFUSED(nm_read_cut(pack, NM_NONE, &tolerance, &clusters));
    assert(!clusters && !strcmp(nm_last_error(), "walked: there is no geometry 4294967295"));
    nm_clusters_free(NULL);
    nm_pack_close(NULL);

    unplugged = 1;
    assert(nm_read_page(pack, 0, &clusters) == NM_STATUS_IO);
    unplugged = 0;
    OK(nm_pack_page(pack, 0, &page));
    file[page.offset] ^= 1;
    assert(nm_read_page(pack, 0, &clusters) == NM_STATUS_DAMAGED);

    REFUSED(nm_pack_open_source("unnamed", &source, NULL));
    source.size -= 1;
    assert(nm_pack_open_source("short", &source, &other) == NM_STATUS_DAMAGED && !other);
    assert(strstr(nm_last_error(), "short: ") && closed == 2);
}

int main(int argc, char **argv) {
    FILE *stream = fopen(argv[argc - 1], "rb");
    NmSource source = {.read = read_bytes, .close = count_close};
    NmPack *pack;
    assert(nm_abi_version() == NM_ABI_VERSION && stream && !fseek(stream, 0, SEEK_END));
    source.size = (uint64_t)ftell(stream);
    source.user = file = malloc(source.size);
    rewind(stream);
    assert(fread(file, source.size, 1, stream) == 1 && !fclose(stream));
    OK(nm_pack_open_source("walked", &source, &pack));
    walk(pack);
    misuse(source, pack);
    nm_pack_close(pack);
    assert(closed == 3);
    free(file);
    return 0;
}
