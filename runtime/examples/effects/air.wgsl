// Fog and sparks. Both take their light from the runtime's module, which comes before this one.

struct Air {
    // Where the sparks rise from, and the scale of the place.
    source: vec3f,
    scale: f32,
    time: f32,
}

@group(1) @binding(0) var<uniform> air: Air;
@group(1) @binding(1) var depth: texture_2d<f32>;

const STEPS = 8;

@vertex
fn screen_corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

// What a point of fog scatters in any direction. Shadows make shafts in it.
fn scattered(position: vec3f) -> vec3f {
    var sum = nanomesh_indirect(position, vec3f(0.0));
    var light = nanomesh_lights(position, vec3f(0.0));
    while nanomesh_next_light(&light) {
        sum += light.irradiance / 12.566;
    }
    return sum;
}

// Premultiplied. Each pixel and frame samples other points of its ray, and TAA averages them.
@fragment
fn fog(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let way = nanomesh_world_position(pixel.xy, textureLoad(depth, vec2u(pixel.xy), 0).x) - nanomesh_eye();
    let step = min(length(way), 8.0 * air.scale) / STEPS;
    let shift = fract(dot(pixel.xy, vec2f(0.75488, 0.56984)) + air.time * 37.082);
    var sum = vec4f(0.0);
    for (var index = 0; index < STEPS; index++) {
        let position = nanomesh_eye() + normalize(way) * (step * (f32(index) + shift));
        let density = 0.06 * exp(min(air.source.y - position.y, 0.0) / air.scale) / air.scale;
        sum += vec4f(nanomesh_exposed(scattered(position)), 1.0) * ((1.0 - exp(-density * step)) * (1.0 - sum.a));
    }
    return sum;
}

struct Spark {
    @builtin(position) clip: vec4f,
    @location(0) offset: vec2f,
    @location(1) color: vec3f,
}

// A triangle that faces the eye. It glows many times as brightly as the air around it.
@vertex
fn spark_corner(@builtin(vertex_index) corner: u32, @builtin(instance_index) index: u32) -> Spark {
    let random = fract(f32(index) * vec3f(0.81917, 0.67104, 0.5497));
    let age = fract(random.z + air.time * 0.2);
    let angle = 6.2832 * random.x + age * 2.0;
    let center = air.source + vec3f(cos(angle) * random.y, age * 1.2, sin(angle) * random.y) * air.scale;
    let right = normalize(cross(vec3f(0.0, 1.0, 0.0), nanomesh_eye() - center));
    let up = normalize(cross(nanomesh_eye() - center, right));
    let offset = 2.0 * vec2f(cos(f32(corner) * 2.0944), sin(f32(corner) * 2.0944));
    let position = center + (right * offset.x + up * offset.y) * (0.012 * air.scale);
    let glow = vec3f(24.0, 8.0, 1.5) * length(nanomesh_indirect(center, vec3f(0.0))) * (1.0 - age);
    return Spark(nanomesh_clip_position(position), offset, nanomesh_exposed(glow));
}

// It dims as it nears a surface, and is hidden behind one.
@fragment
fn spark(in: Spark) -> @location(0) vec4f {
    let clearance = saturate(50.0 * (1.0 - textureLoad(depth, vec2u(in.clip.xy), 0).x / in.clip.z));
    return vec4f(in.color * saturate(1.0 - dot(in.offset, in.offset)) * clearance, 0.0);
}
