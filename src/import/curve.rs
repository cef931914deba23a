//! Keyframes and the values between them.

use glam::{Quat, Vec4};

use super::{
    error::{Locate, Result, ensure},
    schema::{AnimationSampler, Interpolation},
    source::Source,
};

/// What a curve's values are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Quantity {
    /// Of 2, 3 or 4 components.
    Vector(usize),
    Rotation,
    /// This many, as morph weights are stored.
    Scalars(usize),
}

impl Quantity {
    /// The numbers in one value.
    pub fn width(self) -> usize {
        match self {
            Self::Rotation => 4,
            Self::Vector(count) | Self::Scalars(count) => count,
        }
    }
}

pub(super) struct Curve {
    pub quantity: Quantity,
    interpolation: Interpolation,
    /// At least one, in order.
    times: Vec<f32>,
    /// A value for each time; in a spline, each is between its in and out tangents.
    values: Vec<f32>,
}

impl Curve {
    pub fn read(source: &Source, sampler: &AnimationSampler, quantity: Quantity) -> Result<Self> {
        let times: Vec<f32> = source.floats(sampler.input).at("input")?;
        ensure!(!times.is_empty(), "it has no keyframes");
        let ordered = times.is_sorted() && times.iter().all(|time| time.is_finite());
        ensure!(ordered, "its times must be finite and in order");
        let values = match quantity {
            Quantity::Vector(2) => {
                source.floats::<[f32; 2]>(sampler.output).map(Vec::into_flattened)
            }
            Quantity::Vector(3) => {
                source.floats::<[f32; 3]>(sampler.output).map(Vec::into_flattened)
            }
            Quantity::Vector(_) | Quantity::Rotation => {
                source.floats::<[f32; 4]>(sampler.output).map(Vec::into_flattened)
            }
            Quantity::Scalars(_) => source.floats(sampler.output),
        };
        let (values, interpolation) = (values.at("output")?, sampler.interpolation);
        let per_key =
            quantity.width() * if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        let (found, needed) = (values.len() as u64, times.len() as u64 * per_key as u64);
        ensure!(found == needed, "its output has {found} numbers, but its keyframes need {needed}");
        ensure!(values.iter().all(|value| value.is_finite()), "an output value is not finite");
        Ok(Self { quantity, interpolation, times, values })
    }

    pub fn end(&self) -> f32 {
        self.times[self.times.len() - 1]
    }

    /// Writes the value at `time`, which must not be NaN. The end values hold beyond the ends.
    pub fn sample(&self, time: f32, out: &mut [f32]) {
        let passed = self.times.partition_point(|&key| key <= time);
        let (from, to) = (passed.saturating_sub(1), passed.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        let t = if from == to { 0.0 } else { (time - self.times[from]) / span };
        let width = out.len();
        let row = |index: usize| &self.values[index * width..][..width];
        let mut mix = |terms: &[(usize, f32)]| {
            for (lane, out) in out.iter_mut().enumerate() {
                *out = terms.iter().map(|&(index, weight)| row(index)[lane] * weight).sum();
            }
        };
        match self.interpolation {
            Interpolation::Step => mix(&[(from, 1.0)]),
            Interpolation::Linear if self.quantity == Quantity::Rotation => {
                unit_rotation(row(from)).slerp(unit_rotation(row(to)), t).write_to_slice(out);
            }
            Interpolation::Linear => mix(&[(from, 1.0 - t), (to, t)]),
            Interpolation::CubicSpline => {
                let arrival = t * t * (3.0 - 2.0 * t);
                mix(&[
                    (from * 3 + 1, 1.0 - arrival),
                    (from * 3 + 2, span * t * (1.0 - t) * (1.0 - t)),
                    (to * 3, span * t * t * (t - 1.0)),
                    (to * 3 + 1, arrival),
                ]);
            }
        }
        if self.quantity == Quantity::Rotation {
            unit_rotation(out).write_to_slice(out);
        }
    }
}

fn unit_rotation(values: &[f32]) -> Quat {
    Quat::from_vec4(Vec4::from_slice(values).normalize_or(Vec4::W))
}
