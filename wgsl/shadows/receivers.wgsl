// Whether a caster's shadow can fall on anything that will look it up in a cascade.
#import common/view

@bind var<uniform> receivers: array<Receivers, MAX_VIEWS>;

// Sweeps its box away from the light. Each plane allows one end of the sweep, so if they leave
// nothing of it between them, the shadow misses.
fn may_shade_receivers(index: u32, view: RasterView, instance: Instance) -> bool {
    let local = relative_from_local(instance.pose, view);
    let middle = vec4f(transform_point(local, instance.center), 1.0);
    var sweep = vec2f(0.0, 1e30);
    for (var i = 0u; i < RECEIVER_PLANES; i++) {
        let plane = receivers[index].planes[i];
        let inside = dot(plane, middle) + dot(abs((plane.xyz * local).xyz), instance.half_size);
        let rate = -dot(plane.xyz, view.back);
        if rate > 1e-6 {
            sweep.x = max(sweep.x, -inside / rate);
        } else if rate < -1e-6 {
            sweep.y = min(sweep.y, -inside / rate);
        }
    }
    return sweep.x <= sweep.y;
}
