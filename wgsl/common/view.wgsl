// Positions are relative to the origin of the view that they are for.

fn relative_position(cell: vec3i, offset: vec3f, view: RasterView) -> vec3f {
    return vec3f(cell - view.cell) * f32(CELL_SIZE) + (offset - view.offset);
}

fn linear_part(rows: array<vec4f, 3>) -> mat3x3f {
    return transpose(mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz));
}

fn relative_from_local(pose: Pose, view: RasterView) -> mat4x3f {
    let linear = linear_part(pose.rows);
    let offset = vec3f(pose.rows[0].w, pose.rows[1].w, pose.rows[2].w);
    return mat4x3f(linear[0], linear[1], linear[2], relative_position(pose.cell, offset, view));
}

// The order of operations is spelt out because several shaders draw triangles that share a vertex,
// and they must round it alike.
fn transform_point(m: mat4x3f, p: vec3f) -> vec3f {
    return fma(m[0], p.xxx, fma(m[1], p.yyy, fma(m[2], p.zzz, m[3])));
}

fn clip_position(view: RasterView, p: vec3f) -> vec4f {
    let m = view.clip_from_relative;
    return fma(m[0], p.xxxx, fma(m[1], p.yyyy, fma(m[2], p.zzzz, m[3])));
}

fn uv_from_ndc(ndc: vec2f) -> vec2f {
    return ndc * vec2f(0.5, -0.5) + 0.5;
}

fn ndc_from_uv(uv: vec2f) -> vec2f {
    return uv * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0);
}
