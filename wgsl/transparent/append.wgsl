// Adding to the lists, in no order.
#import transparent/fragment

@bind var<storage, read_write> fragments: array<atomic<u32>>;
@bind var opaque_depth: texture_2d<f32>;

fn append_fragment(pixel: vec2u, fragment: Fragment) {
    // The margin lets a surface that lies on an opaque one win in every pixel.
    if fragment.depth < textureLoad(opaque_depth, pixel, 0).x * 0.99999 {
        return;
    }
    // A pixel's first fragment has a node waiting, so that a full pool still leaves it a surface.
    let link = first_link(pixel);
    var node = fragment_layout.first_reserved + pixel_number(pixel);
    if node >= fragment_layout.first_pooled || has(atomicOr(&fragments[link], 1u), 1u) {
        node = fragment_layout.first_pooled + atomicAdd(&fragments[0], 1u);
    }
    if node < fragment_layout.end {
        let next = atomicExchange(&fragments[link], node * LINK_STEP + 1u) / LINK_STEP;
        atomicStore(&fragments[4u * node], bitcast<u32>(fragment.depth));
        atomicStore(&fragments[4u * node + 1u], fragment.instance);
        atomicStore(&fragments[4u * node + 2u], fragment.header);
        atomicStore(&fragments[4u * node + 3u], next * LINK_STEP + fragment.triangle);
    }
}
