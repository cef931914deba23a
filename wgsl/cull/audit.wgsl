// Where the device's limits have cut the lists short, tells the CPU if that was too short.
#import cull/lists

@bind var<storage> job_tallies: array<Tally>;
@bind var<storage> draw_tallies: array<Tally>;
@bind var<storage, read_write> overflow: vec2u;

fn check(length: u32, capacity: u32) {
    if length > capacity {
        overflow = vec2u(length, capacity);
    }
}

@compute @workgroup_size(1)
fn main() {
    check(job_tallies[0].count, params.job_capacity);
    let lists = hardware_list(params.view_count, 0u);
    check(draw_tallies[0].count + draw_tallies[lists].count, list_capacity(0u));
    for (var list = 1u; list < lists; list++) {
        check(draw_tallies[list].rows + draw_tallies[lists + list].rows, list_capacity(list));
    }
}
