// What shading notes about a pixel's see-through surfaces, for reflections and anti-aliasing.
#import gbuffer/format
#import transparent/fragment

struct Front {
    // The node whose reflection is traced, or 0, and its surface as `pack_facing` gives it.
    mirror: u32,
    facing: vec2u,
    // The node that makes up most of the pixel, or else the nearest.
    node: u32,
    leads: bool,
    // The share of the pixel that moves otherwise than most of it does.
    rest: f32,
}

fn pack_front(front: Front) -> vec4u {
    return vec4u(front.facing, front.mirror, front.node * LINK_STEP + 64u * u32(front.leads) + u32(saturate(front.rest) * 63.0));
}

fn unpack_front(packed: vec4u) -> Front {
    return Front(packed.z, packed.xy, packed.w / LINK_STEP, has(packed.w, 64u), f32(packed.w % 64u) / 63.0);
}
