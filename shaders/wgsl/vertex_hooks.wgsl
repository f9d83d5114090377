// Where the host has vertex hooks, a module that chooses among them takes the place of this one.

import package::hook_inputs::Vertex;

fn run_hook(hook: u32, vertex: Vertex) -> vec3f {
    return vec3f(0.0);
}
