//! Simple shapes, centred on the origin, with normals, tangents and texture coordinates.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec2, vec3};

use super::MeshData;

struct Point {
    position: Vec3,
    normal: Vec3,
    tangent: Vec3,
    uv: Vec2,
}

/// The direction away from the Y axis after a share of a turn, and the direction of travel there.
/// A whole turn gives exactly the start again, so seams are closed.
fn around(turns: f32) -> (Vec3, Vec3) {
    let (sin, cos) = (turns.fract() * TAU).sin_cos();
    (vec3(sin, 0.0, cos), vec3(cos, 0.0, -sin))
}

impl MeshData {
    /// A square that faces +Y.
    pub fn plane(size: f32) -> Self {
        let mut mesh = Self::default();
        mesh.add_face(Vec3::Y, Vec3::X, vec3(size, 0.0, size));
        mesh
    }

    /// A box with the whole texture on each face.
    pub fn cuboid(size: Vec3) -> Self {
        let mut mesh = Self::default();
        for normal in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            mesh.add_face(normal, Vec3::Y.cross(normal).normalize_or(Vec3::X), size);
        }
        mesh
    }

    /// A ball with `segments` (at least 3) around its equator and its poles on the Y axis.
    pub fn sphere(radius: f32, segments: u32) -> Self {
        let mut mesh = Self::default();
        mesh.add_grid(segments.max(3), (segments / 2).max(2), |uv| {
            let (outward, tangent) = around(uv.x);
            let normal = outward * (uv.y.min(1.0 - uv.y) * PI).sin() + Vec3::Y * (uv.y * PI).cos();
            Point { position: normal * radius, normal, tangent, uv }
        });
        mesh
    }

    /// A closed cylinder along the Y axis with `segments` (at least 3) around it.
    pub fn cylinder(radius: f32, height: f32, segments: u32) -> Self {
        let (mut mesh, segments) = (Self::default(), segments.max(3));
        mesh.add_grid(segments, 1, |uv| {
            let (normal, tangent) = around(uv.x);
            Point {
                position: normal * radius + Vec3::Y * height * (0.5 - uv.y),
                normal,
                tangent,
                uv,
            }
        });
        for normal in [Vec3::Y, Vec3::NEG_Y] {
            mesh.add_grid(segments, 1, |grid| {
                let spoke = around(grid.x).0 * if normal.y > 0.0 { grid.y } else { 1.0 - grid.y };
                let uv = vec2(spoke.x, spoke.z * normal.y) * 0.5 + 0.5;
                Point {
                    position: spoke * radius + normal * height * 0.5,
                    normal,
                    tangent: Vec3::X,
                    uv,
                }
            });
        }
        mesh
    }

    /// A ring around the Y axis with `segments` (at least 3) along it. `major` is the radius of the
    /// ring and `minor` that of its tube.
    pub fn torus(major: f32, minor: f32, segments: u32) -> Self {
        let mut mesh = Self::default();
        mesh.add_grid(segments.max(3), (segments / 2).max(3), |uv| {
            let ((outward, tangent), (tube, _)) = (around(uv.x), around(uv.y));
            let normal = outward * tube.z - Vec3::Y * tube.x;
            Point { position: outward * major + normal * minor, normal, tangent, uv }
        });
        mesh
    }

    fn add_face(&mut self, normal: Vec3, tangent: Vec3, box_size: Vec3) {
        self.add_grid(1, 1, |uv| {
            let unit = normal * 0.5 + tangent * (uv.x - 0.5) + normal.cross(tangent) * (0.5 - uv.y);
            Point { position: unit * box_size, normal, tangent, uv }
        });
    }

    /// Adds a surface over the unit square, whose X runs right and Y down as seen from the front.
    fn add_grid(&mut self, columns: u32, rows: u32, surface: impl Fn(Vec2) -> Point) {
        let first = self.positions.len() as u32;
        let cells = |rows, columns| (0..rows).flat_map(move |y| (0..columns).map(move |x| (x, y)));
        for (x, y) in cells(rows + 1, columns + 1) {
            let point = surface(vec2(x as f32 / columns as f32, y as f32 / rows as f32));
            self.positions.push(point.position);
            self.normals.push(point.normal);
            self.tangents.push(point.tangent.extend(1.0));
            self.uvs[0].push(point.uv);
        }
        for (x, y) in cells(rows, columns) {
            let top = first + y * (columns + 1) + x;
            let bottom = top + columns + 1;
            for triangle in [[top, bottom, top + 1], [top + 1, bottom, bottom + 1]] {
                // At a pole, one side of the cell has no length.
                let [a, b, c] = triangle.map(|vertex| self.positions[vertex as usize]);
                if a != c && b != c {
                    self.indices.extend(triangle);
                }
            }
        }
    }
}
