//! The channels of all clips, packed without loss. They are expanded when a pack is opened.
//!
//! Each channel's values are coded as integers on the coarsest binary grid that holds them all, by
//! their first or second differences. A cooker that rounds to such a grid thus sets the size.

use super::compression::decompress_sized;
use super::zstd::{self, Effort};
use crate::owned::{Channel, Clip};
use crate::page::{unzigzag, zigzag};
use crate::{Interpolation, NodeId, Property};

/// Keyframes are few bytes beside geometry, so they can afford a thorough search.
const ZSTD_LEVEL: i32 = 9;
const PROPERTIES: [Property; 5] = [
    Property::Translation,
    Property::Rotation,
    Property::Scale,
    Property::Weights,
    Property::Visible,
];
const INTERPOLATIONS: [Interpolation; 3] =
    [Interpolation::Step, Interpolation::Linear, Interpolation::CubicSpline];
/// A grid's step is two to the power of its code less this. Code 0 takes a float's bits as they are.
const GRID_BIAS: i32 = 64;

/// Like numbers share a plane, and so an entropy table.
#[derive(Clone, Copy)]
enum Plane {
    Header,
    Times,
    /// The first byte of each value's difference.
    Low,
    /// Its other bytes.
    High,
}
const PLANES: usize = 4;

/// Nothing where there are no channels.
pub(super) fn pack(clips: &[Clip]) -> Vec<u8> {
    if clips.iter().all(|clip| clip.channels.is_empty()) {
        return Vec::new();
    }
    let mut writer = Writer::default();
    for clip in clips {
        let times = clip.channels.iter().flat_map(|channel| &channel.times);
        let mut times = Vec::from_iter(times.map(|time| time.to_bits() as i32));
        times.sort_unstable();
        times.dedup();
        writer.header([clip.channels.len() as u32, times.len() as u32]);
        writer.differences([Plane::Times; 2], times.clone(), 1, 2);
        clip.channels.iter().for_each(|channel| writer.channel(channel, &times));
    }
    let sizes = writer.0.each_ref().map(|plane| plane.len() as u32);
    let mut parts = vec![bytemuck::bytes_of(&sizes)];
    parts.extend(writer.0.iter().map(Vec::as_slice));
    zstd::compress(&parts, Effort::level(ZSTD_LEVEL))
}

/// Gives `clips` the channels that were packed.
pub(super) fn unpack(packed: &[u8], clips: &mut [Clip]) -> Option<()> {
    let bytes = decompress_sized(packed)?;
    let (sizes, mut rest) = bytes.split_at_checked(4 * PLANES)?;
    let mut reader = Reader([&[]; PLANES]);
    for (plane, size) in reader.0.iter_mut().zip(sizes.as_chunks().0) {
        *plane = rest.split_off(..u32::from_le_bytes(*size) as usize)?;
    }
    for clip in clips {
        let [channels, times] = reader.header()?;
        let times = reader.sums([Plane::Times; 2], times, 1, 2)?;
        clip.channels = (0..channels).map(|_| reader.channel(&times)).collect::<Option<_>>()?;
    }
    (rest.is_empty() && reader.0.iter().all(|plane| plane.is_empty())).then_some(())
}

fn step(grid: u32) -> f32 {
    f32::from_bits(((grid as i32 - GRID_BIAS + 127) as u32) << 23)
}

fn to_float(value: i32, grid: u32) -> f32 {
    if grid == 0 { f32::from_bits(value as u32) } else { value as f32 * step(grid) }
}

/// The code of the coarsest grid that gives `values` back, and the integers on it.
fn to_integers(values: &[f32]) -> (u32, Vec<i32>) {
    let lowest_bit = |bits: u32| (bits >> 23 & 255) + (bits | 1 << 23).trailing_zeros();
    let lowest = values.iter().filter(|&&v| v != 0.0).map(|v| lowest_bit(v.to_bits())).min();
    let grid = (lowest.unwrap_or(150) as i32 - 150 + GRID_BIAS).clamp(1, 2 * GRID_BIAS) as u32;
    let integers = Vec::from_iter(values.iter().map(|value| (value / step(grid)) as i32));
    match integers.iter().zip(values).all(|(&integer, &value)| to_float(integer, grid) == value) {
        true => (grid, integers),
        false => (0, values.iter().map(|value| value.to_bits() as i32).collect()),
    }
}

/// Takes from each value the one that is `width` before it.
fn differentiate(values: &mut [i32], width: usize) {
    (width..values.len()).rev().for_each(|i| values[i] = values[i].wrapping_sub(values[i - width]));
}

/// The floats in a keyframe.
fn width(keys: usize, values: usize) -> usize {
    (values / keys.max(1)).max(1)
}

#[derive(Default)]
struct Writer([Vec<u8>; PLANES]);

impl Writer {
    /// A LEB128, whose first byte has a plane of its own.
    fn number(&mut self, [mut plane, rest]: [Plane; 2], mut value: u32) {
        while value >= 128 {
            self.0[plane as usize].push(value as u8 | 128);
            (value, plane) = (value >> 7, rest);
        }
        self.0[plane as usize].push(value as u8);
    }

    fn header<const N: usize>(&mut self, numbers: [u32; N]) {
        numbers.into_iter().for_each(|number| self.number([Plane::Header; 2], number));
    }

    /// The first keyframe is differentiated once at most, since it is no speed.
    fn differences(&mut self, planes: [Plane; 2], mut values: Vec<i32>, width: usize, order: u32) {
        for pass in 0..order as usize {
            differentiate(values.get_mut(pass * width..).unwrap_or_default(), width);
        }
        values.into_iter().for_each(|value| self.number(planes, zigzag(value)));
    }

    fn channel(&mut self, channel: &Channel, times: &[i32]) {
        let (keys, (grid, values)) = (channel.times.len(), to_integers(&channel.values));
        let (width, mut trial) = (width(keys, values.len()), values.clone());
        let [first, second] = [0, width].map(|from| {
            differentiate(trial.get_mut(from..).unwrap_or_default(), width);
            trial.iter().map(|&value| u64::from(zigzag(value).leading_zeros())).sum::<u64>()
        });
        let order = 1 + u32::from(second > first);
        let (property, interpolation) = (channel.property as u32, channel.interpolation as u32);
        let kind = property | interpolation << 3 | order << 5;
        self.header([channel.node.0, kind, grid, keys as u32, values.len() as u32]);
        let index = |time: &f32| times.partition_point(|&it| it < time.to_bits() as i32) as i32;
        self.differences([Plane::Times; 2], channel.times.iter().map(index).collect(), 1, 1);
        self.differences([Plane::Low, Plane::High], values, width, order);
    }
}

struct Reader<'a>([&'a [u8]; PLANES]);

impl Reader<'_> {
    fn number(&mut self, [mut plane, rest]: [Plane; 2]) -> Option<u32> {
        let mut value = 0;
        for shift in (0..32).step_by(7) {
            let byte = *self.0[plane as usize].split_off_first()?;
            (value, plane) = (value | u32::from(byte & 127) << shift, rest);
            if byte < 128 {
                return Some(value);
            }
        }
        None
    }

    fn header<const N: usize>(&mut self) -> Option<[u32; N]> {
        let mut numbers = [0; N];
        for number in &mut numbers {
            *number = self.number([Plane::Header; 2])?;
        }
        Some(numbers)
    }

    fn sums(
        &mut self,
        planes: [Plane; 2],
        count: u32,
        width: usize,
        order: u32,
    ) -> Option<Vec<i32>> {
        let numbers = (0..count).map(|_| self.number(planes).map(unzigzag));
        let mut values: Vec<i32> = numbers.collect::<Option<_>>()?;
        for pass in (1..=order as usize).rev() {
            for at in pass * width..values.len() {
                values[at] = values[at].wrapping_add(values[at - width]);
            }
        }
        Some(values)
    }

    fn channel(&mut self, times: &[i32]) -> Option<Channel> {
        let [node, kind, grid, keys, count] = self.header()?;
        (grid <= 2 * GRID_BIAS as u32 && kind >> 5 <= 2).then_some(())?;
        let indices = self.sums([Plane::Times; 2], keys, 1, 1)?;
        let width = width(keys as usize, count as usize);
        let values = self.sums([Plane::Low, Plane::High], count, width, kind >> 5)?;
        let time = |index: i32| Some(to_float(*times.get(index as usize)?, 0));
        Some(Channel {
            node: NodeId(node),
            property: *PROPERTIES.get(kind as usize & 7)?,
            interpolation: *INTERPOLATIONS.get(kind as usize >> 3 & 3)?,
            times: indices.into_iter().map(time).collect::<Option<_>>()?,
            values: values.into_iter().map(|value| to_float(value, grid)).collect(),
        })
    }
}
