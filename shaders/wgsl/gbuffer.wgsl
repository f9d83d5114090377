// What is known of each pixel before it is shaded.

// Reversed depth; 0 where nothing is.
var depth: texture_2d<f32>;
