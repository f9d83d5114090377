/* Writes a pack's default scene as a Wavefront OBJ, within an error in mesh units.
 *
 *     to_obj town.nmpack 0.01 > town.obj
 *
 * Skinned meshes come out in their bind pose. */

#include <stdio.h>
#include <stdlib.h>

#include "nanomesh.h"

/* Ends the calling function unless the call succeeds. */
#define TRY(call) if ((status = (call)) != NM_STATUS_OK) goto done

static void write_cluster(const NmCluster *cluster, const NmMatrix *world_from_mesh) {
    const float(*m)[3] = world_from_mesh->columns;
    int count = (int)cluster->vertex_count;
    for (int vertex = 0; vertex < count; vertex++) {
        const float *p = &cluster->positions[3 * vertex];
        printf("v");
        for (int i = 0; i < 3; i++) {
            printf(" %.9g", m[0][i] * p[0] + m[1][i] * p[1] + m[2][i] * p[2] + m[3][i]);
        }
        printf("\n");
    }
    /* A negative index counts back from the last vertex. */
    for (uint32_t triangle = 0; triangle < cluster->triangle_count; triangle++) {
        const uint8_t *v = &cluster->indices[3 * triangle];
        printf("f %d %d %d\n", v[0] - count, v[1] - count, v[2] - count);
    }
}

static NmStatus write_placement(const NmPack *pack, const NmPlacement *placement, float error) {
    NmStatus status;
    NmMesh mesh;
    NmClusters *cut = NULL;
    NmTolerance tolerance = {.error = error};
    TRY(nm_pack_mesh(pack, placement->mesh, &mesh));
    TRY(nm_read_cut(pack, mesh.geometry, &tolerance, &cut));
    printf("o %.*s\n", (int)mesh.name.length, mesh.name.data);
    for (uint32_t index = 0; index < nm_clusters_count(cut); index++) {
        NmCluster cluster;
        TRY(nm_clusters_get(cut, index, &cluster));
        printf("usemtl material%u\n", (unsigned)mesh.materials.data[cluster.slot]);
        write_cluster(&cluster, &placement->world_from_mesh);
    }
done:
    nm_clusters_free(cut);
    return status;
}

int main(int argc, char **argv) {
    NmStatus status;
    NmPack *pack = NULL;
    NmPlacement *placements = NULL;
    size_t count;
    if (argc != 3) {
        fprintf(stderr, "usage: to_obj PACK ERROR\n");
        return 2;
    }
    TRY(nm_pack_open(argv[1], &pack));
    TRY(nm_pack_placements(pack, 0, NULL, 0, &count));
    if (count > 0 && !(placements = calloc(count, sizeof *placements))) abort();
    TRY(nm_pack_placements(pack, 0, placements, count, NULL));
    for (size_t index = 0; index < count; index++) {
        TRY(write_placement(pack, &placements[index], strtof(argv[2], NULL)));
    }
done:
    if (status != NM_STATUS_OK) fprintf(stderr, "%s\n", nm_last_error());
    free(placements);
    nm_pack_close(pack);
    return status != NM_STATUS_OK;
}
