// Each pixel has a linked list of the see-through surfaces in it. One buffer holds a counter, the
// first link of each pixel, and the nodes, which are four words each and are numbered by their place.
#import common/math

@bind var<uniform> fragment_layout: FragmentLayout;

// A link is the number of a node, or 0, above the bits that a triangle's number takes.
const LINK_STEP = MAX_CLUSTER_TRIANGLES;
// In `instance`, beside the index of a body of water. `header` is then a distance.
const WATER_SURFACE = 1u << 30u;
// Likewise, for the water that the eye is in.
const WATER_AROUND = 1u << 31u;

struct Fragment {
    depth: f32,
    instance: u32,
    header: u32,
    triangle: u32,
    next: u32,
}

fn is_water(fragment: Fragment) -> bool {
    return has(fragment.instance, WATER_SURFACE | WATER_AROUND);
}

fn pixel_number(pixel: vec2u) -> u32 {
    return pixel.y * fragment_layout.width + pixel.x;
}

fn first_link(pixel: vec2u) -> u32 {
    return 1u + pixel_number(pixel);
}
