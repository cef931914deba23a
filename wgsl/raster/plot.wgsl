// Drawing covered pixels with atomics: the nearest surface has the greatest bits.
#import cull/dequeue
#import raster/coverage
#import scene/paint

@bind var<storage> draws: array<DrawnCluster>;
#if SHADOW
@bind var shadow_maps: texture_storage_2d_array<r32uint, atomic>;
#else
@bind var<storage, read_write> visibility: array<atomic<u64>>;
#endif
#if SEE_THROUGH
#import transparent/append
#endif

struct Source {
    // The index in `draws`.
    draw: u32,
    instance_index: u32,
    instance: Instance,
    view: RasterView,
    header: u32,
}

fn source_of(draw: u32) -> Source {
    let drawn = draws[draw];
    let index = drawn.owner & INSTANCE_MASK;
    return Source(draw, index, instances[index], views[drawn.owner >> VIEW_SHIFT], drawn.header);
}

fn corner_of(source: Source, index: u32) -> vec4f {
    return corner_from_clip(vertex_clip_position(source.instance, source.view, index), source.view.size);
}

fn is_drawn(source: Source, turn: i32) -> bool {
#if !SHADOW
    if !has(source.instance.flags, INSTANCE_DOUBLE_SIDED) {
        return turn == select(-1, 1, has(source.instance.flags, INSTANCE_MIRRORED));
    }
#endif
    return turn != 0;
}

// Draws every `step`th pixel from `start` to `last`, both relative to the coverage's origin.
fn plot(source: Source, triangle: u32, coverage: Coverage, start: vec2i, last: vec2i, step: i32) {
#if MASKS
    let masked = has(source.instance.flags, INSTANCE_MASKED);
    var paint = TrianglePaint();
    var clip = mat3x3f();
    if masked {
        let indices = triangle_indices(source.header, triangle);
        paint = triangle_paint(source.instance, indices);
        for (var i = 0; i < 3; i++) {
            clip[i] = vertex_clip_position(source.instance, source.view, indices[i]).xyw;
        }
    }
#endif
    // One loop rather than two keeps threads with differently shaped triangles in step.
    var at = start;
    while at.y <= last.y && at.x <= last.x {
        let edges = coverage.edges + coverage.edges_dx * at.x + coverage.edges_dy * at.y;
        let depth = clamp(dot(coverage.depth, vec3f(1.0, vec2f(at))), coverage.depth_range.x, coverage.depth_range.y);
        let pixel = vec2u(coverage.origin + at);
        var covered = (edges.x | edges.y | edges.z) >= 0 && depth > 0.0 && depth <= 1.0;
#if MASKS
        if covered && masked {
            let ndc = ndc_from_uv((vec2f(pixel) + 0.5) / source.view.size);
            covered = is_covered(source.instance.material, paint, weights_at(clip, ndc, 2.0 / source.view.size), least_opacity(pixel));
        }
#endif
        if covered {
#if SHADOW
            textureAtomicMax(shadow_maps, pixel, source.view.layer, bitcast<u32>(depth));
#else
#if SEE_THROUGH
            append_fragment(pixel, Fragment(depth, source.instance_index, source.header, triangle, 0u));
#else
            // Draws are listed in no fixed order, so between coplanar objects the instance decides.
            let key = (bitcast<u32>(depth) & ~7u) | (~source.instance_index & 7u);
            let id = source.draw * MAX_CLUSTER_TRIANGLES + triangle;
            atomicMax(&visibility[pixel.y * u32(source.view.size.x) + pixel.x], (u64(key) << 32u) | u64(id));
#endif
#endif
        }
        at = select(vec2i(at.x + step, at.y), vec2i(start.x, at.y + step), at.x + step > last.x);
    }
}
