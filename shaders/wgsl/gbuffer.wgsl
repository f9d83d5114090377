// What is known of each pixel before it is shaded.

// Reversed depth; 0 where nothing is.
var depth: texture_2d<f32>;
// xyz: the interpolated vertex normal in world space, turned to the visible side.
var normals: texture_2d<f32>;
// xy: add to a pixel's UV to find it in the last frame, jitter left out. z: how much farther from
// the camera plane it was then (clip w).
var motion: texture_2d<f32>;
