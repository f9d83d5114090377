//! What a host can set about lighting.

use super::{GiVolume, RoomToGrow};

/// Declares a settings struct that scene files can give in part.
macro_rules! settings {
    ($($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$field_meta:meta])* $field:ident: $type:ty = $default:expr,)*
    })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        #[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(default, deny_unknown_fields))]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
            /// Keeps a literal from naming every field, so that fields can be added.
            #[doc(hidden)]
            #[cfg_attr(feature = "serde", serde(skip))]
            pub _room_to_grow: RoomToGrow,
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* _room_to_grow: RoomToGrow::default() }
            }
        }
    )*};
}

settings! {
    /// How light is computed beyond direct, unshadowed shading. Numbers outside their stated
    /// ranges are clamped.
    pub struct LightingSettings {
        /// The tracer of indirect light.
        gi: Gi = Gi::Bricks,
        /// How light spreads between surfaces before the tracer gathers it.
        bounce: Bounce = Bounce::Multiple,
        /// Temporal anti-aliasing.
        taa: bool = true,
        /// For stills and films: each frame waits for the voxel scene, which may read the disk, and
        /// lighting has no budgets. A picture then settles in eight frames.
        offline: bool = false,
        /// Shadow maps.
        shadows: ShadowSettings = ShadowSettings::default(),
        /// The voxel scene, which both tracers share.
        voxels: VoxelSettings = VoxelSettings::default(),
        /// Cone tracing.
        cones: ConeSettings = ConeSettings::default(),
        /// Places with cone tracing. The first whose influence holds the camera applies.
        volumes: Vec<GiVolume> = Vec::new(),
        /// The mip that the radiance views show.
        debug_mip: u32 = 1,
    }

    /// Shadow maps.
    pub struct ShadowSettings {
        /// Whether lights cast shadows.
        enabled: bool = true,
        /// Texels along a cascade's side, a power of two from 256 to 4096. Maps of spot and point
        /// lights have a quarter of it. Unset, it is 2048 for a `desktop` view over 600 pixels
        /// high, and 1024 otherwise.
        resolution: Option<u32> = None,
        /// The most cascades of a sun, 1 to 6. Only a scene of kilometres takes them all.
        cascades: u32 = 6,
        /// How many spot and point lights get full maps, up to 16; the brightest at the camera do.
        /// The others have coarse ones.
        local_lights: u32 = 16,
        /// How far a caster may stray from its source, in texels; 0 for full detail.
        texel_error: f32 = 0.65,
    }

    /// The voxel scene.
    pub struct VoxelSettings {
        /// The width of the finest voxels in world units. Unset, it is fitted to the place around
        /// the camera.
        voxel_size: Option<f32> = None,
        /// All of its GPU memory, in millions of bytes, up to 125.
        megabytes: f32 = 13.5,
        /// About how many changed bricks are built for one frame.
        bricks_per_frame: u32 = 512,
        /// About how many faces are lit again in one frame.
        faces_per_frame: u32 = 256_000,
    }

    /// Cone tracing.
    pub struct ConeSettings {
        /// Diffuse cones from each traced pixel: 1, 2, 4 or 8.
        count: u32 = 4,
        /// The full angle of a diffuse cone in degrees, up to 120.
        cone_angle: f32 = 8.0,
        /// The length of the first step in voxels, before jitter.
        first_step: f32 = 1.5,
        /// How much longer each step is than the one before, from 1 to 4.
        step_scale: f32 = 1.15,
        /// The most samples of the radiance mips along one cone, up to 256.
        max_steps: u32 = 24,
        /// Scales the indirect light.
        intensity: f32 = 1.0,
        /// A sample adds `1 - alpha^opacity_power` of itself to a cone.
        opacity_power: f32 = 1.0,
        /// Whether blue noise turns the cones, or else a hash of the pixel.
        blue_noise: bool = true,
        /// Pixels from one traced pixel to the next. Unset, about 480×270 are traced.
        spacing: Option<u32> = None,
        /// Steps of [`Bounce::Propagation`], up to 16.
        propagation_steps: u32 = 5,
        /// The share of the light that survives one of them, up to 1.
        attenuation: f32 = 0.95,
    }
}

impl LightingSettings {
    /// A starting point for phones: fewer and coarser shadows of lamps, and a quarter of the work on
    /// voxels in a frame, so that light settles more slowly.
    pub fn phone() -> Self {
        Self {
            shadows: ShadowSettings { local_lights: 4, texel_error: 1.5, ..Default::default() },
            voxels: VoxelSettings {
                bricks_per_frame: 128,
                faces_per_frame: 64_000,
                ..Default::default()
            },
            cones: ConeSettings { count: 2, max_steps: 16, ..Default::default() },
            ..Default::default()
        }
    }

    /// Direct light and the sky alone: no shadows, bounces or anti-aliasing.
    pub fn off() -> Self {
        let shadows = ShadowSettings { enabled: false, ..Default::default() };
        Self { gi: Gi::Off, taa: false, shadows, ..Default::default() }
    }
}

/// `value` within `low..=high`, and `low` for NaN.
pub(crate) fn bounded(value: f32, low: f32, high: f32) -> f32 {
    value.max(low).min(high)
}

/// The power of two that is nearest to `value` within `low..=high`; the larger one in a tie.
pub(crate) fn nearest_power_of_two(value: u32, low: u32, high: u32) -> u32 {
    let value = value.clamp(low, high);
    1 << (value + value / 3).ilog2()
}

named_enum! {
    /// A tracer of indirect light.
    #[derive(Default)]
    pub enum Gi {
        /// The unoccluded sky.
        Off = "off",
        /// Rays through sparse voxel bricks, averaged over frames.
        #[default]
        Bricks = "bricks",
        /// Cones through the radiance mips of a volume, with no screen history.
        Cones = "cones",
    }
}

named_enum! {
    /// How light spreads between the faces of the voxel scene.
    pub enum Bounce {
        /// It does not: faces hold emission and direct light, which the tracer bounces once.
        None = "none",
        /// Faces gather each other's direct light, all within the frame of a change.
        Second = "second",
        /// Faces gather each other's light of the last frame, which adds a bounce a frame.
        Multiple = "multiple",
        /// Direct light spreads a few voxels through the air of a volume, within one frame.
        /// Without a volume this is `None`.
        Propagation = "propagation",
    }
}

named_enum! {
    /// A picture of the lighting's inner state.
    pub enum LightingView {
        /// The voxels in their own colours.
        Voxels = "voxels",
        /// A colour for each brick.
        Bricks = "bricks",
        /// The light that leaves each face.
        FaceLight = "face-light",
        /// Indirect light alone, as on white surfaces.
        Indirect = "indirect",
        /// A colour for each shadow map of the first light.
        Cascades = "cascades",
        /// The albedo of the 3D G-buffer, with occupancy in alpha.
        VoxelAlbedo = "voxel-albedo",
        /// Its normals.
        VoxelNormals = "voxel-normals",
        /// Its emission.
        VoxelEmissive = "voxel-emissive",
        /// Emission and direct light at [`LightingSettings::debug_mip`].
        DirectRadiance = "direct-radiance",
        /// The same with the bounces.
        FinalRadiance = "final-radiance",
    }
}

impl LightingView {
    /// Whether it shows the voxel scene, which is then built even with no tracer.
    pub(crate) fn shows_voxels(self) -> bool {
        !matches!(self, Self::Indirect | Self::Cascades)
    }

    /// Whether it shows a volume, which is then fitted even for the brick tracer.
    pub(crate) fn shows_volume(self) -> bool {
        matches!(self, Self::DirectRadiance | Self::FinalRadiance)
    }
}
