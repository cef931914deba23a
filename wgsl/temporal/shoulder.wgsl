// A still pixel is the mean of what the display would show of each sample. The mean of the light
// itself would let anything brighter than white swell, with jagged edges. So samples are bent by a
// curve like the tone mapper's, and their mean is bent back.
#import common/math

// Where the curve has flattened to this slope, it goes on straight. That keeps it invertible, and
// lets a glint that is far brighter than white still light up its pixel.
const LEAST_SLOPE = 1.0 / 64.0;

// Colours are premultiplied, and the curve is for what covers a whole pixel.
fn shoulder_for(color: vec4f) -> vec2f {
    return params.shoulder * max(color.a, 1e-4);
}

fn onto_shoulder(color: vec4f) -> vec4f {
    let shoulder = shoulder_for(color);
    let peak = max(max3(color.rgb), 1e-20);
    let over = max(peak - shoulder.x, 0.0);
    let bent = min(over, shoulder.y * (inverseSqrt(LEAST_SLOPE) - 1.0));
    let risen = bent * shoulder.y / (shoulder.y + bent) + (over - bent) * LEAST_SLOPE;
    return vec4f(color.rgb * ((min(peak, shoulder.x) + risen) / peak), color.a);
}

fn off_shoulder(color: vec4f) -> vec4f {
    let shoulder = shoulder_for(color);
    let peak = max(max3(color.rgb), 1e-20);
    let risen = max(peak - shoulder.x, 0.0);
    let bent = min(risen, shoulder.y * (1.0 - sqrt(LEAST_SLOPE)));
    let over = bent * shoulder.y / (shoulder.y - bent) + (risen - bent) / LEAST_SLOPE;
    return vec4f(color.rgb * ((min(peak, shoulder.x) + over) / peak), color.a);
}
