//! Devices and renderers, opened once for all tests, as compiling pipelines is what takes time.

use std::sync::{Mutex, PoisonError};

use specula::{
    Camera, FrameReport, Rasterizer, Renderer, Scene, Settings,
    glam::UVec2,
    headless::{DeviceLimits, Gpu, Headless},
    settings::{Exposure, Raster, Reflections, Shadows, ToneMap},
    wgpu::TextureFormat,
};

use super::{
    Picture, missing,
    validation::{expect_validation_layer, unwatched, watched},
};

/// Settings under which a pixel is the luminance at its centre, whatever came before. Every effect
/// that would change that is switched off here.
pub fn plain() -> Settings {
    Settings {
        lod: false,
        ssao: false,
        ssgi: false,
        reflections: Reflections::Off,
        taa: false,
        bloom: false,
        exposure: Exposure::Fixed(1.0),
        tonemap: ToneMap::None,
        dither: false,
        shadows: Shadows { cascade_size: 512, local_size: 256, ..Shadows::default() },
        ..Settings::default()
    }
}

/// One of the ways to a picture, which must all agree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Hardware,
    Compute,
    Auto,
    WebGpu,
}

pub struct Studio {
    pub settings: Settings,
    pub size: UVec2,
    pub route: Route,
    native: (Gpu, Headless),
    webgpu: (Gpu, Headless),
    has_compute: bool,
}

/// Runs a test with [`plain`] settings, on [`Route::Auto`].
pub fn studio(size: [u32; 2], test: impl FnOnce(&mut Studio)) {
    static SHARED: Mutex<Option<Studio>> = Mutex::new(None);
    watched(|| {
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        *shared = shared.take().or_else(Studio::open);
        let studio =
            shared.as_mut().expect("no adapter: run the tests through scripts/with-vulkan");
        expect_validation_layer(&studio.native.0.device);
        (studio.settings, studio.size, studio.route) = (plain(), size.into(), Route::Auto);
        // A test inherits the compiled shaders of the one before, but not its time step or passes.
        for (_, headless) in [&mut studio.native, &mut studio.webgpu] {
            headless.renderer = headless.renderer.another_view();
        }
        test(studio);
    });
}

/// A device of a test's own.
pub fn open_gpu(limits: DeviceLimits) -> Option<Gpu> {
    unwatched(|| Gpu::open(limits)).inspect_err(|error| eprintln!("{error}")).ok()
}

/// A renderer that has never drawn, with a target for [`Picture::drawn_by`].
pub fn fresh_headless(gpu: &Gpu, size: UVec2) -> Headless {
    let mut headless = Headless::new(gpu, size, TextureFormat::Rgba32Float).unwrap();
    headless.renderer.settings = plain();
    headless
}

impl Studio {
    fn open() -> Option<Self> {
        let open =
            |limits| open_gpu(limits).map(|gpu| (gpu.clone(), fresh_headless(&gpu, UVec2::ONE)));
        let mut studio = Self {
            settings: plain(),
            size: UVec2::ONE,
            route: Route::Compute,
            native: open(DeviceLimits::Native)?,
            webgpu: open(DeviceLimits::WebGpu)?,
            has_compute: false,
        };
        println!("on {}", studio.gpu().device.adapter_info().name);
        let report = studio.submit(&Scene::new(), &Camera::looking_at([0.0; 3], [1.0; 3]));
        studio.has_compute = report.rasterizer == Rasterizer::Compute;
        Some(studio)
    }

    /// Whether the compute rasteriser can be tested. If not, this says so.
    pub fn expect_compute(&self) -> bool {
        if !self.has_compute {
            missing("the compute rasteriser");
        }
        self.has_compute
    }

    pub fn on_each_route(&mut self, mut test: impl FnMut(&mut Self)) {
        for route in [Route::Hardware, Route::Compute, Route::Auto, Route::WebGpu] {
            if route != Route::Compute || self.expect_compute() {
                println!("{route:?}:");
                self.route = route;
                test(self);
            }
        }
        self.route = Route::Auto;
    }

    pub fn gpu(&self) -> &Gpu {
        if self.route == Route::WebGpu { &self.webgpu.0 } else { &self.native.0 }
    }

    /// Brought up to date with the route, the size and the settings.
    pub fn headless(&mut self) -> &mut Headless {
        let (_, headless) =
            if self.route == Route::WebGpu { &mut self.webgpu } else { &mut self.native };
        let raster = match self.route {
            Route::Hardware => Raster::Hardware,
            Route::Compute => Raster::Compute,
            Route::Auto | Route::WebGpu => Raster::Auto,
        };
        headless.renderer.settings = Settings { raster, ..self.settings.clone() };
        if headless.size() != self.size {
            headless.resize(self.size).unwrap();
        }
        headless
    }

    pub fn renderer(&mut self) -> &mut Renderer {
        &mut self.headless().renderer
    }

    pub fn submit(&mut self, scene: &Scene, camera: &Camera) -> FrameReport {
        self.headless().render(scene, camera).unwrap()
    }

    pub fn draw(&mut self, scene: &Scene, camera: &Camera) -> Picture {
        Picture::drawn_by(self.headless(), scene, camera)
    }

    /// The texels of a target of another format.
    pub fn draw_as<T: bytemuck::Pod>(
        &mut self,
        format: TextureFormat,
        scene: &Scene,
        camera: &Camera,
    ) -> Vec<T> {
        let mut other = Headless::new(self.gpu(), self.size, format).unwrap();
        std::mem::swap(self.renderer(), &mut other.renderer);
        let texels = other.render(scene, camera).and_then(|_| other.read());
        std::mem::swap(self.renderer(), &mut other.renderer);
        texels.unwrap()
    }
}
