// The boxes that fog volumes and decals fill.
#import common/camera

fn box_center(frame: BoxFrame) -> vec3f {
    return relative_position(frame.cell, vec3f(frame.rows[0].w, frame.rows[1].w, frame.rows[2].w), camera.view);
}

// To coordinates that are ±1 on the faces.
fn box_direction(frame: BoxFrame, direction: vec3f) -> vec3f {
    return linear_part(frame.rows) * direction;
}

fn box_point(frame: BoxFrame, position: vec3f) -> vec3f {
    return box_direction(frame, position - box_center(frame));
}
