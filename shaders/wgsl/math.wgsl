// Small helpers with no resources.

const PI = 3.14159265;

// PCG: well-mixed bits from any integer.
fn hash(value: u32) -> u32 {
    let state = value * 747796405u + 2891336453u;
    let word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (word >> 22u) ^ word;
}

fn luminance(color: vec3f) -> f32 {
    return dot(color, vec3f(0.2126, 0.7152, 0.0722));
}

// Zero, where `normalize` would give NaN.
fn unit(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-37));
}

// Corner `index` (0 to 2) of a triangle that covers the viewport, at the far plane.
fn full_screen_corner(index: u32) -> vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

// Affine maps are kept as rows. Explicit fused steps make every shader round a vertex alike.
fn transform_point(rows: mat3x4f, point: vec3f) -> vec3f {
    let columns = transpose(rows);
    let z = fma(columns[2], point.zzz, columns[3]);
    return fma(columns[0], point.xxx, fma(columns[1], point.yyy, z));
}

fn linear_part(rows: mat3x4f) -> mat3x3f {
    return transpose(mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz));
}

// Maps normals: the inverse transpose, up to a positive factor.
fn normal_matrix(linear: mat3x3f) -> mat3x3f {
    let largest = max(max(abs(linear[0]), abs(linear[1])), abs(linear[2]));
    let m = linear * (1.0 / max(max_component(largest), 1e-30));
    let cofactors = mat3x3f(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    return cofactors * select(1.0, -1.0, dot(m[0], cofactors[0]) < 0.0);
}

fn max_component(vector: vec3f) -> f32 {
    return max(vector.x, max(vector.y, vector.z));
}

// Takes two coordinates in -1..1.
fn from_octahedral(point: vec2f) -> vec3f {
    let z = 1.0 - abs(point.x) - abs(point.y);
    let fold = vec2f(max(-z, 0.0));
    return normalize(vec3f(point - select(-fold, fold, point >= vec2f(0.0)), z));
}
