//! Finds items by the cube that they lie in.

use glam::{IVec3, Vec3A};

/// How many cubes before the origin the first one starts. Off a whole number, since the sides of a
/// model's box often hold walls, which rounding would scatter.
const LEAD: f32 = 1.25;

/// Cubes over a box from the origin, with an empty layer around them. Items are numbered in the
/// order of their arrival.
pub(super) struct Lattice {
    /// Of a cube.
    pub width: f32,
    /// In cubes.
    pub size: IVec3,
    lead: f32,
    /// Per place its latest item, plus one.
    heads: Vec<u32>,
    /// Per item the one before it in its place, plus one.
    links: Vec<u32>,
}

impl Lattice {
    pub fn new(extent: Vec3A, width: f32) -> Self {
        Self::empty(width, (extent / width + LEAD).as_ivec3() + 2, LEAD)
    }

    /// An empty one with cubes twice as wide, where `(place + 1) / 2` holds a place of this one.
    pub fn halved(&self) -> Self {
        Self::empty(2.0 * self.width, (self.size - 1) / 2 + 2, (self.lead + 1.0) / 2.0)
    }

    fn empty(width: f32, size: IVec3, lead: f32) -> Self {
        Self {
            width,
            size,
            lead,
            heads: vec![0; size.element_product() as usize],
            links: Vec::new(),
        }
    }

    /// Never in the outermost layer.
    #[inline]
    pub fn place(&self, position: Vec3A) -> IVec3 {
        (position / self.width + self.lead)
            .min((self.size - 2).as_vec3a())
            .max(Vec3A::ONE)
            .as_ivec3()
    }

    /// Counts along X first.
    #[inline]
    pub fn index(&self, place: IVec3) -> usize {
        ((place.z * self.size.y + place.y) * self.size.x + place.x) as usize
    }

    #[inline]
    pub fn at(&self, place: IVec3) -> impl Iterator<Item = usize> {
        let item = |link: u32| (link as usize).checked_sub(1);
        std::iter::successors(item(self.heads[self.index(place)]), move |&at| item(self.links[at]))
    }

    #[inline]
    pub fn push(&mut self, place: IVec3) {
        let index = self.index(place);
        self.links.push(self.heads[index]);
        self.heads[index] = self.links.len() as u32;
    }
}
