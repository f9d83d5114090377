// Calls a material hook and nothing else, so that it can be checked when it is registered.

import package::shade::hook::customize;
import package::shade::material::Sample;
import package::shade::surface::Surface;

@compute @workgroup_size(1)
fn main() {
    let sample: Sample = customize(Sample(), Surface());
}
