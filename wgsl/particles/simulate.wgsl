// Writes each particle of this frame: one of the last frame moved on, or a new one.
#import particles/collide

@bind var<storage> last_particles: array<Particle>;
@bind var<storage, read_write> particles: array<Particle>;

// Motion without a closed form is taken in steps of at most this long, as far as the count allows.
const LONGEST_STEP = 1.0 / 50.0;
const MOST_STEPS = 512.0;

// Evenly within a cone around +Y.
fn direction_in_cone(cosine: f32, random: vec2f) -> vec3f {
    let y = mix(1.0, cosine, random.x);
    let around = vec2f(cos(2.0 * PI * random.y), sin(2.0 * PI * random.y)) * sqrt(saturate(1.0 - y * y));
    return vec3f(around.x, y, around.y);
}

fn point_in_shape(flags: u32, random: vec3f) -> vec3f {
    if has(flags, EMITTER_BALL) {
        return direction_in_cone(-1.0, random.xy) * pow(max(random.z, 1e-9), 1.0 / 3.0);
    }
    if has(flags, EMITTER_DISC) {
        return direction_in_cone(0.0, vec2f(1.0, random.y)) * sqrt(random.z);
    }
    return random * 2.0 - 1.0;
}

// It starts from where the emitter was `age` ago, so a fast emitter leaves an unbroken trail.
fn newborn(run: ParticleRun, number: u32, age: f32) -> Particle {
    let seed = hash3(vec3u(number, run.seed, 1u)).x;
    let linear = linear_part(run.rows);
    let place = point_in_shape(emitters[run.emitter].flags, random3(vec3u(seed, 1u, 0u))) * emitters[run.emitter].half_size;
    let random = random3(vec3u(seed, 2u, 0u));
    let direction = normalize_or(linear * direction_in_cone(emitters[run.emitter].spread_cosine, random.xy), vec3f());
    let speed = emitters[run.emitter].speed;
    let lag = run.travel * saturate(age / max(run.seconds, 1e-20));
    return Particle(linear * place - lag, 0.0, direction * mix(speed.x, speed.y, random.z), seed);
}

// Shear waves, whose sum has no divergence, so particles neither gather nor thin out.
fn eddies(point: vec3f, phase: f32) -> vec3f {
    const TURN = mat3x3f(0.0, 0.8, 0.6, -0.8, 0.36, -0.48, -0.6, -0.48, 0.64);
    var axes = TURN;
    var sum = vec3f();
    for (var octave = 0; octave < 3; octave++) {
        let at = point * axes * pow(1.9, f32(octave)) + vec3f(1.0, -1.0, 2.0) * phase;
        sum += axes * (sin(at.zxy) + cos(at.yzx)) * pow(0.7, f32(octave));
        axes *= TURN;
    }
    return sum * 0.44;
}

fn field_at(run: ParticleRun, position: vec3f, seconds_ago: f32) -> vec3f {
    let outward = normalize_or(position, vec3f());
    let around = normalize_or(cross(linear_part(run.rows)[1], outward), vec3f());
    let gusts = eddies(position * emitters[run.emitter].eddy_frequency, run.phase - seconds_ago);
    return gusts * emitters[run.emitter].turbulence + around * emitters[run.emitter].swirl - outward * emitters[run.emitter].attraction;
}

// Exact for a constant acceleration with linear drag, however long the step.
fn coast(emitter: u32, particle: Particle, field: vec3f, seconds: f32) -> Particle {
    let drag = emitters[emitter].drag;
    let pull = emitters[emitter].gravity + field + drag * (emitters[emitter].wind - particle.velocity);
    // (1 - e^-x) / x and (x - 1 + e^-x) / x², by their series where the quotients would cancel.
    let x = drag * seconds;
    var second = 0.5 - x * (1.0 / 6.0 - x * (1.0 / 24.0 - x / 120.0));
    var first = 1.0 - x * second;
    if x > 0.2 {
        first = (1.0 - exp(-x)) / x;
        second = (1.0 - first) / x;
    }
    let position = particle.position + (particle.velocity + pull * (second * seconds)) * seconds;
    return Particle(position, particle.age + seconds, particle.velocity + pull * (first * seconds), particle.seed);
}

fn advance(run: ParticleRun, start: Particle, seconds: f32) -> Particle {
    let flags = emitters[run.emitter].flags;
    let traits = traits_of(run.emitter, start.seed);
    if start.age + seconds >= traits.lifetime {
        return Particle(vec3f(), ENDED, vec3f(), start.seed);
    }
    if !has(flags, EMITTER_STEPPED) {
        return coast(run.emitter, start, vec3f(), seconds);
    }
    let steps = min(ceil(seconds / LONGEST_STEP), MOST_STEPS);
    var particle = start;
    for (var left = steps; left > 0.0 && particle.age < ENDED; left -= 1.0) {
        let step = seconds / steps;
        let before = particle.position;
        let halfway = before + 0.5 * step * particle.velocity;
        particle = coast(run.emitter, particle, field_at(run, halfway, (left - 0.5) * step), step);
        if has(flags, EMITTER_COLLIDES) {
            let radius = 0.5 * width_at(run.emitter, traits, particle.age);
            let hit = contact(origin_of(run) + before, origin_of(run) + particle.position, radius);
            if hit.w > 0.0 {
                particle.position += hit.xyz * hit.w;
                particle.velocity = rebound(run.emitter, particle.velocity, hit.xyz);
                particle.age = select(ENDED, particle.age, has(flags, EMITTER_BOUNCES));
            }
        }
    }
    return particle;
}

@compute @workgroup_size(SPRITE_GROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = list_index(thread);
    if index >= params.count {
        return;
    }
    let run = run_of(index);
    let rank = index - run.first;
    var particle: Particle;
    var seconds = run.seconds;
    if run.is_new != 0u {
        seconds = max(run.age - f32(rank) * run.interval, 0.0);
        particle = newborn(run, run.source + rank, seconds);
    } else {
        particle = last_particles[run.source + rank];
        particle.position -= run.travel;
    }
    particles[index] = advance(run, particle, seconds);
}
