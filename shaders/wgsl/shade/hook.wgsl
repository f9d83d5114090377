// A host's material hook takes the place of this module.

import package::shade::material::Sample;
import package::shade::surface::Surface;

fn customize(sample: Sample, surface: Surface) -> Sample {
    return sample;
}
