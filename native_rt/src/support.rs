//! What to ask of an adapter.

use crate::backend::{Backend, Native};

/// A way for shaders to trace rays. Either one alone is enough to build and bind the structures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Route {
    /// Ray queries, in any shader stage.
    Query,
    /// Ray-tracing pipelines.
    Pipeline,
}

impl Route {
    /// Both routes.
    pub const ALL: [Self; 2] = [Self::Query, Self::Pipeline];

    /// The device features that this route needs.
    pub const fn features(self) -> wgpu::Features {
        match self {
            Self::Query => wgpu::Features::EXPERIMENTAL_RAY_QUERY,
            // Without the second, a hit shader cannot tell which triangle was hit.
            Self::Pipeline => wgpu::Features::EXPERIMENTAL_RAY_TRACING_PIPELINES
                .union(wgpu::Features::PRIMITIVE_INDEX),
        }
    }

    /// The routes that an adapter or device with these features has, queries first.
    pub fn available(features: wgpu::Features) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |route| features.contains(route.features()))
    }
}

/// The features to request from `adapter`: those of each [`Route`] that it has, and none if this
/// crate cannot use it.
///
/// They are experimental in wgpu, so the device descriptor also needs
/// [`wgpu::ExperimentalFeatures::enabled`].
pub fn features(adapter: &wgpu::Adapter) -> wgpu::Features {
    let is_native = adapter.get_info().backend == Native::KIND;
    let routes = Route::available(adapter.features()).filter(|_| is_native);
    routes.fold(wgpu::Features::empty(), |features, route| features | route.features())
}

/// `base` with the ray-tracing limits of `adapter`, which are zero by default.
pub fn limits(adapter: &wgpu::Adapter, base: wgpu::Limits) -> wgpu::Limits {
    let best = adapter.limits();
    wgpu::Limits {
        max_ray_dispatch_count: best.max_ray_dispatch_count,
        max_ray_recursion_depth: best.max_ray_recursion_depth,
        ..base.using_acceleration_structure_values(best)
    }
}
