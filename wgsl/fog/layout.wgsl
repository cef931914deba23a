// Where froxels lie, and how much height fog there is along a line of sight.
#import common/camera
#import common/math

@bind var<uniform> fog_layout: FogLayout;

// The layers of the sums are the boundaries of the slices, and then the light beyond the last.
const FAR_LIGHT_LAYER = FOG_SLICES + 1u;

fn fog_slice_at(slices: FogSlices, distance: f32) -> f32 {
    return log2(1.0 + max(distance - slices.start, 0.0) / slices.scale) / slices.growth;
}

fn fog_slice_start(slice: f32) -> f32 {
    let slices = fog_layout.slices;
    return slices.start + slices.scale * (exp2(slice * slices.growth) - 1.0);
}

// The point at a distance along the camera's axis is `origin + step * distance`.
struct Sight {
    origin: vec3f,
    step: vec3f,
}

fn sight_through(place: vec2f) -> Sight {
    let ndc = ndc_from_uv(place / camera.view.size);
    return Sight(position_at(ndc, 0.0), select(position_at(ndc, 1.0), -camera.view.back, is_orthographic()));
}

// Columns stay where they are when the picture is jittered.
fn column_sight(column: vec2u) -> Sight {
    return sight_through((vec2f(column) + 0.5) * f32(fog_layout.column_width) + jitter_in_pixels());
}

// The optical depth between two distances.
fn height_fog_between(sight: Sight, start: f32, end: f32) -> f32 {
    let stretch = length(sight.step);
    let span = vec2f(start, max(min(end, fog_layout.max_distance / stretch), start));
    // How many times the density has fallen by e at each end, or would have above the base.
    let rises = (sight.origin.y + sight.step.y * span - fog_layout.height) * fog_layout.falloff;
    let low = min(rises.x, rises.y);
    let high = max(rises.x, rises.y);
    let climb = high - max(low, 0.0);
    let mean_above = exp(-max(low, 0.0)) * select((1.0 - exp(-max(climb, 0.0))) / max(climb, 1e-2), 1.0 - 0.5 * climb, climb < 1e-2);
    let share_below = saturate(-low / max(high - low, 1e-30));
    let mean = select(share_below + (1.0 - share_below) * mean_above, 1.0, high <= 0.0);
    return fog_layout.medium.density * mean * (span.y - span.x) * stretch;
}
