// Call a hook and nothing else, so that it can be checked when it is registered.

import package::hook_inputs::Vertex;
import package::shade::hook::customize;
import package::shade::material::Sample;
import package::shade::surface::Surface;
import package::vertex_hooks::run_hook;

@compute @workgroup_size(1)
fn material() {
    let sample: Sample = customize(Sample(), Surface());
}

@compute @workgroup_size(1)
fn vertex() {
    let offset: vec3f = run_hook(0u, Vertex());
}
