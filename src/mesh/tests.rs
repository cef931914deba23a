//! Meshes are checked as a shader would read them, against the data that they were made from.

use std::collections::HashMap;

use glam::{Affine3A, Quat, Vec2, Vec3, Vec3A, Vec4, vec3};

use super::{deviation::closest_point, geometry::*, *};
use crate::UvSet;

/// A closed, bumpy ball with a texture seam.
fn rock(segments: u32) -> MeshData {
    let mut mesh = MeshData::sphere(1.0, segments);
    for p in &mut mesh.positions {
        *p *= 1.0 + 0.1 * (p.x * 5.0).sin() * (p.y * 7.0).cos() + 0.02 * (p.z * 23.0).sin();
    }
    mesh
}

/// The same surface with a normal for each face.
fn faceted(mut mesh: MeshData) -> MeshData {
    let corners = std::mem::take(&mut mesh.indices);
    mesh.select(&corners);
    mesh.normals.fill(Vec3::ZERO);
    mesh
}

fn triangles(geometry: &Geometry, cluster: &Cluster) -> Vec<[usize; 3]> {
    let (words, header) = (&geometry.topology, cluster.topology as usize);
    let (count, vertices) = (words[header] % 256, words[header] / 256);
    assert!((1..=MAX_CLUSTER_TRIANGLES).contains(&count) && vertices <= MAX_CLUSTER_VERTICES);
    let corner = |word: u32, shift: u32| {
        assert!(word >> shift & 255 < vertices);
        words[header - 1 - (word >> shift & 255) as usize] as usize
    };
    let words = &words[header + 1..][..count as usize];
    words.iter().map(|&word| [0, 8, 16].map(|shift| corner(word, shift))).collect()
}

fn corners<'a>(geometry: &Geometry, cut: impl IntoIterator<Item = &'a Cluster>) -> Vec<[Vec3; 3]> {
    let all = cut.into_iter().flat_map(|cluster| triangles(geometry, cluster));
    all.map(|triangle| triangle.map(|vertex| geometry.vertices[vertex].position)).collect()
}

/// By the error in shape.
fn cut(geometry: &Geometry, allowed: impl Fn(Vec4) -> f32) -> Vec<&Cluster> {
    let drawn = |c: &&Cluster| {
        c.error.y <= allowed(c.lod_sphere) && c.parent_error.y > allowed(c.parent_sphere)
    };
    geometry.clusters.iter().filter(drawn).collect()
}

fn bits(point: Vec3) -> [u32; 3] {
    (point + 0.0).to_array().map(f32::to_bits)
}

fn is_closed(triangles: &[[Vec3; 3]]) -> bool {
    let mut edges = HashMap::<_, i32>::new();
    for [a, b, c] in triangles.iter().map(|triangle| triangle.map(bits)) {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *edges.entry((from.min(to), from.max(to))).or_default() += from.cmp(&to) as i32;
        }
    }
    !edges.is_empty() && edges.values().all(|&balance| balance == 0)
}

fn distance(point: Vec3, surface: &[[Vec3; 3]]) -> f32 {
    let to = |triangle @ &[a, b, c]: &[Vec3; 3]| {
        let weights = closest_point(point.into(), triangle.map(Vec3A::from));
        (a * weights.x + b * weights.y + c * weights.z).distance(point)
    };
    surface.iter().map(to).fold(f32::MAX, f32::min)
}

fn input_corners(data: &MeshData) -> Vec<[Vec3; 3]> {
    let triangles = data.indices.as_chunks::<3>().0.iter();
    triangles.map(|triangle| triangle.map(|vertex| data.positions[vertex as usize])).collect()
}

fn unpack_direction(word: u32) -> Vec3 {
    let [x, y] = bytemuck::cast::<_, [i16; 2]>(word).map(|value| f32::from(value) / 32767.0);
    let z = 1.0 - x.abs() - y.abs();
    vec3(x - z.min(0.0).copysign(x), y - z.min(0.0).copysign(y), z).normalize()
}

fn random_vector(rng: &mut fastrand::Rng) -> Vec3 {
    vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}

#[test]
fn every_cut_of_a_closed_mesh_is_closed_and_has_no_more_clusters_than_full_detail() {
    let mut rng = fastrand::Rng::with_seed(1);
    let bare = MeshData {
        positions: rock(90).positions,
        indices: rock(90).indices,
        ..MeshData::default()
    };
    for data in [rock(160), faceted(rock(64)), MeshData::torus(1.0, 0.3, 100), rock(10), bare] {
        let mesh = Mesh::new(data).unwrap();
        let geometry = mesh.geometry();
        let coarsest = corners(geometry, cut(geometry, |_| 1e30)).len();
        assert!(coarsest <= 16, "{mesh:?} stops at {coarsest} triangles");
        for _ in 0..40 {
            let (eye, slope) = (random_vector(&mut rng) * 2.0, 0.5_f32.powf(rng.f32() * 11.0));
            let cut = cut(geometry, |s| (s.truncate().distance(eye) - s.w).max(0.01) * slope);
            assert!(cut.len() <= geometry.levels[0].end_cluster as usize);
            let surface = corners(geometry, cut);
            assert!(is_closed(&surface));
            assert!(surface.len() <= mesh.triangle_count());
        }
    }
}

#[test]
fn full_detail_is_exactly_the_input_in_well_filled_clusters() {
    let data = rock(120);
    let sorted = |triangles: Vec<[Vec3; 3]>| {
        let mut keys: Vec<_> = triangles.iter().map(|triangle| triangle.map(bits)).collect();
        keys.sort();
        keys
    };
    let (expected, mesh) = (sorted(input_corners(&data)), Mesh::new(data).unwrap());
    let geometry = mesh.geometry();
    let finest = cut(geometry, |_| 0.0);
    assert_eq!(finest.len(), geometry.levels[0].end_cluster as usize);
    assert!(mesh.triangle_count() / finest.len() >= 120);
    assert_eq!(sorted(corners(geometry, finest)), expected);
    let positions = geometry.vertices.iter().map(|vertex| vertex.position).collect();
    let indexed = MeshData { positions, indices: geometry.indices.clone(), ..MeshData::default() };
    assert_eq!(sorted(input_corners(&indexed)), expected);
}

#[test]
fn boxes_spheres_cones_and_levels_are_conservative() {
    let mesh = Mesh::new(rock(100)).unwrap();
    let (geometry, mut rng, mut culled) = (mesh.geometry(), fastrand::Rng::with_seed(2), 0);
    let holds =
        |outer: Vec4, inner: Vec4| outer.truncate().distance(inner.truncate()) + inner.w <= outer.w;
    for level in &geometry.levels {
        for cluster in &geometry.clusters[level.first_cluster as usize..level.end_cluster as usize]
        {
            assert!(
                level.least_error.cmple(cluster.error).all()
                    && cluster.error.cmplt(cluster.parent_error).all()
            );
            assert!(cluster.error.y <= cluster.error.x);
            assert!(cluster.parent_error.cmple(level.most_parent_error).all());
            assert!(holds(cluster.parent_sphere, cluster.lod_sphere));
            assert!(holds(geometry.lod_sphere, cluster.parent_sphere));
            let triangles = corners(geometry, [cluster]);
            for &point in triangles.as_flattened() {
                assert!((point - cluster.center).abs().cmple(cluster.half_size).all());
                assert!(holds(cluster.lod_sphere, point.extend(0.0)));
            }
            let cone = Vec4::from(cluster.cone.to_le_bytes().map(|b| f32::from(b as i8) / 127.0));
            for eye in (0..100).map(|step| random_vector(&mut rng) * (1.0 + step as f32 * 0.2)) {
                let ray = cluster.center - eye;
                if ray.dot(cone.truncate()) >= cone.w * ray.length() + cluster.half_size.length() {
                    culled += 1;
                    assert!(
                        triangles.iter().all(|&[a, b, c]| (b - a).cross(c - a).dot(a - eye) >= 0.0)
                    );
                }
            }
        }
    }
    assert!(culled > geometry.clusters.len() * 10, "only {culled} were culled");
}

#[test]
fn errors_are_true_distances_at_any_scale() {
    // A speck far from the rest, which collapses to nothing at almost no quadric error.
    let mut specked = rock(48);
    let first = specked.positions.len() as u32;
    specked.positions.extend([vec3(2.0, 0.0, 0.0), vec3(2.001, 0.0, 0.0), vec3(2.0, 0.001, 0.0)]);
    specked.indices.extend(first..first + 3);
    for (data, scale) in [(rock(64), 1e-4), (MeshData::torus(1.0, 0.3, 64), 1e3), (specked, 1.0)] {
        let positions: Vec<_> = data.positions.iter().map(|&position| position * scale).collect();
        let data = MeshData { positions, indices: data.indices, ..MeshData::default() };
        let mesh = Mesh::new(data.clone()).unwrap();
        let geometry = mesh.geometry();
        for level in &geometry.levels[..geometry.levels.len() - 1] {
            let allowed = level.most_parent_error.y;
            let surface = corners(geometry, cut(geometry, |_| allowed));
            let used = data.indices.iter().step_by(3).map(|&v| data.positions[v as usize]);
            let worst = used.map(|point| distance(point, &surface)).fold(0.0, f32::max);
            assert!((0.3..1.2).contains(&(worst / allowed)), "{worst} against {allowed}");
        }
    }
}

#[test]
fn a_flat_mesh_keeps_the_vertices_that_a_morph_needs() {
    let mut data = MeshData::sphere(1.0, 40);
    data.positions = data.uvs[0].iter().map(|uv| uv.extend(0.0)).collect();
    data.normals.clear();
    let bump = |p: &Vec3| Vec3::Z * 0.2 * (-p.distance_squared(vec3(0.5, 0.5, 0.0)) * 50.0).exp();
    let positions = data.positions.iter().map(bump).collect();
    data.morph_targets.push(MorphTarget { positions, ..MorphTarget::default() });
    let mesh = Mesh::new(data).unwrap();
    let surface = corners(mesh.geometry(), cut(mesh.geometry(), |_| 0.02));
    assert!(surface.len() < mesh.triangle_count() / 3);
    let posed: Vec<_> = surface.iter().map(|triangle| triangle.map(|p| p + bump(&p))).collect();
    for point in mesh.geometry().vertices.iter().map(|vertex| vertex.position) {
        assert!(distance(point + bump(&point), &posed) < 0.024);
    }
}

#[test]
fn the_result_does_not_depend_on_the_number_of_threads() {
    let [one, many] = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Mesh::new(rock(100)).unwrap())
    });
    assert!(one.geometry().clusters == many.geometry().clusters);
    assert!(one.geometry().topology == many.geometry().topology);
}

#[test]
fn attributes_survive_packing() {
    let mut data = MeshData::sphere(1.0, 12);
    data.tangents.iter_mut().zip(&data.positions).for_each(|(t, p)| t.w = p.y.signum());
    data.uvs[1] = data.positions.iter().map(|position| position.truncate()).collect();
    data.colors = vec![Vec4::new(0.25, 0.0, 7.0, 0.2); data.positions.len()];
    let mesh = Mesh::new(data.clone()).unwrap();
    let geometry = mesh.geometry();
    for (vertex, [first, second]) in geometry.vertices.iter().zip(geometry.attributes.as_chunks().0)
    {
        let source = data.uvs[0].iter().position(|&uv| uv == first.uv).unwrap();
        assert_eq!((vertex.position, second.uv), (data.positions[source], data.uvs[1][source]));
        assert!(unpack_direction(vertex.normal).distance(data.normals[source]) < 2e-4);
        assert!(unpack_direction(first.tangent).distance(data.tangents[source].truncate()) < 2e-4);
        assert_eq!(first.tangent & 1 == 1, data.tangents[source].w < 0.0);
        assert_eq!(first.color.to_le_bytes(), [128, 0, 255, 51]);
    }
}

#[test]
fn posed_bounds_hold_the_vertices_that_the_packed_words_give() {
    let (mut data, mut rng) = (rock(16), fastrand::Rng::with_seed(3));
    let count = data.positions.len();
    for _ in 0..2 {
        let joints = data.positions.iter().map(|p| [(p.y * 2.0 + 3.0) as u16, 1, 7, 900]).collect();
        let weights = (0..count).map(|_| (random_vector(&mut rng) + 0.5).extend(0.0)).collect();
        data.influences.push(Influences { joints, weights });
        let positions = (0..count).map(|_| random_vector(&mut rng) + Vec3::X * 10.0).collect();
        data.morph_targets.push(MorphTarget {
            positions,
            normals: vec![Vec3::Y; count],
            tangents: vec![],
        });
    }
    let mesh = Mesh::new(data).unwrap();
    assert_eq!((mesh.joint_count(), mesh.morph_target_count()), (8, 2));
    let geometry = mesh.geometry();
    let (influences, morphs) = geometry.deformation.split_at(mesh.vertex_count() * 8);
    let influences: &[[[[u16; 4]; 2]; 2]] = bytemuck::cast_slice(influences);
    let morphs: &[[Vec3; 2]] = bytemuck::cast_slice(morphs);
    let directions: [half::f16; 6] = bytemuck::cast(morphs[0][1]);
    assert_eq!(directions.map(f32::from), [0.0, 1.0, 0.0, 0.0, 0.0, 0.0]);
    for _ in 0..20 {
        let weights = [rng.f32() * 2.0 - 1.0, rng.f32()];
        let joints: [_; 8] = std::array::from_fn(|_| {
            let [scale, turn, shift] = [(); 3].map(|()| random_vector(&mut rng) * 3.0);
            Affine3A::from_scale_rotation_translation(scale, Quat::from_scaled_axis(turn), shift)
        });
        let inside = |point: Vec3, bounds: Bounds| bounds.distances(point.as_dvec3()).0 < 1e-4;
        for (index, vertex) in geometry.vertices.iter().enumerate() {
            let offset =
                |target: usize| morphs[target * mesh.vertex_count() + index][0] * weights[target];
            let morphed = vertex.position + offset(0) + offset(1);
            assert!(inside(morphed, mesh.posed_bounds(&weights, None)));
            let slots =
                influences[index].iter().flat_map(|[joints, shares]| joints.iter().zip(shares));
            assert_eq!(slots.clone().map(|(_, &share)| u32::from(share)).sum::<u32>(), 65535);
            let moved = slots.map(|(&joint, &share)| {
                joints[usize::from(joint)].transform_point3(morphed) * f32::from(share) / 65535.0
            });
            assert!(inside(moved.sum(), mesh.posed_bounds(&weights, Some(&joints))));
        }
    }
}

#[test]
fn shapes_have_their_volume_and_tangents_that_follow_the_texture() {
    use std::f32::consts::PI;
    let shapes = [
        (MeshData::plane(2.0), 0.0),
        (MeshData::cuboid(vec3(1.0, 2.0, 3.0)), 6.0),
        (MeshData::sphere(2.0, 64), 32.0 * PI / 3.0),
        (MeshData::cylinder(2.0, 3.0, 64), 12.0 * PI),
        (MeshData::torus(2.0, 0.5, 64), PI * PI),
    ];
    for (shape, volume) in shapes {
        let surface = input_corners(&shape);
        assert_eq!(is_closed(&surface), volume > 0.0);
        let measured: f32 = surface.iter().map(|&[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
        assert!((measured - volume).abs() <= volume * 0.01, "{measured} against {volume}");
        let mut generated = MeshData { tangents: Vec::new(), ..shape.clone() };
        generated.generate_tangents(UvSet::First).unwrap();
        for mesh in [shape, generated] {
            for triangle in mesh.indices.as_chunks::<3>().0.iter().map(|t| t.map(|v| v as usize)) {
                let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex]);
                let [uv, uv_b, uv_c] = triangle.map(|vertex| mesh.uvs[0][vertex]);
                let edges = glam::Mat2::from_cols(uv_b - uv, uv_c - uv).inverse();
                let along = |step: Vec2| ((b - a) * step.x + (c - a) * step.y).normalize();
                let (normal, tangent) = (mesh.normals[triangle[0]], mesh.tangents[triangle[0]]);
                assert!(normal.dot((b - a).cross(c - a).normalize()) > 0.98);
                assert!(tangent.truncate().dot(along(edges.x_axis)) > 0.98);
                assert!(
                    (normal.cross(tangent.truncate()) * tangent.w).dot(along(edges.y_axis)) < -0.98
                );
            }
        }
    }
}

#[test]
fn a_mirror_line_splits_its_vertices() {
    let mut mesh = MeshData {
        positions: vec![Vec3::ZERO, Vec3::Y, Vec3::X, Vec3::NEG_X],
        indices: vec![0, 2, 1, 0, 1, 3],
        normals: vec![Vec3::Z; 4],
        uvs: [vec![], vec![Vec2::Y, Vec2::ZERO, Vec2::ONE, Vec2::ONE]],
        ..MeshData::default()
    };
    assert!(mesh.generate_tangents(UvSet::First).is_err());
    mesh.generate_tangents(UvSet::Second).unwrap();
    let tangents: Vec<_> = mesh.indices.iter().map(|&v| mesh.tangents[v as usize]).collect();
    let right = Vec4::new(1.0, 0.0, 0.0, 1.0);
    assert_eq!(tangents, [[right; 3], [-right; 3]].concat());
}

#[test]
fn bad_directions_are_repaired_and_equal_vertices_merged() {
    let mut data = faceted(MeshData::plane(1.0));
    data.normals[0] = Vec3::NAN;
    data.tangents.fill(Vec4::ZERO);
    let mesh = Mesh::new(data).unwrap();
    assert_eq!(mesh.vertex_count(), 4);
    for (vertex, attributes) in mesh.geometry().vertices.iter().zip(&mesh.geometry().attributes) {
        assert_eq!(unpack_direction(vertex.normal), Vec3::Y);
        assert!(unpack_direction(attributes.tangent).y.abs() < 1e-3);
    }
}

#[test]
fn bad_data_is_refused_with_its_cause() {
    let refusal = |spoil: fn(&mut MeshData)| {
        let mut data = MeshData::plane(1.0);
        spoil(&mut data);
        Mesh::new(data).unwrap_err().to_string()
    };
    assert!(refusal(|data| *data = MeshData::default()).contains("no triangles"));
    assert!(refusal(|data| data.indices.push(0)).contains("7 corners"));
    assert!(refusal(|data| data.indices[1] = 4).contains("index 4"));
    assert!(refusal(|data| data.normals.truncate(1)).contains("4 positions but 1 normals"));
    assert!(refusal(|data| data.positions[2].y = f32::NAN).contains("position of vertex 2"));
    let unweighted = |data: &mut MeshData| {
        data.influences.push(Influences { joints: vec![[0; 4]; 4], weights: vec![] });
    };
    assert!(refusal(unweighted).contains("together"));
}

#[test]
fn triangle_soups_of_extreme_values_keep_all_their_triangles() {
    let mut rng = fastrand::Rng::with_seed(4);
    for round in 0..60 {
        let values = [0.0, 1.0, -1.0, 0.5, 1e-30, 1e17, -3e9];
        let mut pick = || Vec3::from([(); 3].map(|()| values[rng.usize(..=round % 7)]));
        let [positions, normals, offsets] =
            [(); 3].map(|()| (0..60).map(|_| pick()).collect::<Vec<_>>());
        let mut data = MeshData { positions, normals, ..MeshData::default() };
        data.uvs[0] = offsets.iter().map(|offset| offset.truncate()).collect();
        data.morph_targets.push(MorphTarget { positions: offsets, ..MorphTarget::default() });
        data.indices = (0..900).map(|_| rng.u32(..60)).collect();
        data.generate_tangents(UvSet::First).unwrap();
        let mesh = Mesh::new(data).unwrap();
        assert_eq!(corners(mesh.geometry(), cut(mesh.geometry(), |_| 0.0)).len(), 300);
        assert!(mesh.geometry().lod_sphere.is_finite());
    }
}
