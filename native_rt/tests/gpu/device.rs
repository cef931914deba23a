//! Opens devices, and fails a test on any warning from wgpu or the validation layer.

use std::sync::{Mutex, Once, PoisonError};

use native_rt::Route;

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct WarningLog;

impl log::Log for WarningLog {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() <= log::Level::Warn
    }

    fn log(&self, record: &log::Record) {
        eprintln!("{}", record.args());
        WARNINGS.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub route: Route,
}

impl Gpu {
    pub fn open(adapter: &wgpu::Adapter, route: Route) -> Self {
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: route.features(),
            required_limits: native_rt::limits(adapter, wgpu::Limits::default()),
            // SAFETY: the experimental features are what is tested.
            experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
            ..Default::default()
        }))
        .unwrap();
        Self { adapter: adapter.clone(), device, queue, route }
    }

    pub fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    pub fn storage<T: bytemuck::Pod>(&self, contents: &[T]) -> wgpu::Buffer {
        let buffer = self.buffer(
            size_of_val(contents) as u64,
            wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
        );
        self.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(contents));
        buffer
    }

    pub fn shader(&self, source: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(source.into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    }

    pub fn compute_pipeline(&self, source: &str) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &self.shader(source),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        })
    }

    pub fn bind(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: &[wgpu::BindingResource],
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = (0..)
            .zip(resources.iter().cloned())
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }

    pub fn dispatch(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        pipeline: &wgpu::ComputePipeline,
        resources: &[wgpu::BindingResource],
        workgroups: usize,
    ) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.bind(&pipeline.get_bind_group_layout(0), resources), &[]);
        pass.dispatch_workgroups(workgroups as u32, 1, 1);
    }

    pub fn wait(&self) {
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }

    pub fn read<T: bytemuck::Pod>(&self, source: &wgpu::Buffer) -> Vec<T> {
        let copy =
            self.buffer(source.size(), wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(source, 0, &copy, 0, None);
        encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., Result::unwrap);
        self.queue.submit([encoder.finish()]);
        self.wait();
        bytemuck::pod_collect_to_vec(&copy.get_mapped_range(..).unwrap())
    }
}

/// Runs `test` on each route. With `CI=true`, a missing route or validation layer is a failure.
pub fn on_each_route(test: impl Fn(&Gpu)) {
    // One test at a time, so that a warning belongs to the test that is running.
    static TURN: Mutex<()> = Mutex::new(());
    static SET_UP: Once = Once::new();
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    SET_UP.call_once(|| {
        log::set_logger(&WarningLog).unwrap();
        // wgpu turns synchronisation validation on, but without this it ignores what shaders read
        // and write. SAFETY: the other tests are waiting for their turn, and no driver has been
        // loaded yet.
        unsafe { std::env::set_var("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "1") };
    });
    let missing = |what: &str| {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "{what} is missing");
        eprintln!("not tested: {what} is missing");
    };

    // The loader warns about drivers and layers that have nothing to do with the tests.
    log::set_max_level(log::LevelFilter::Off);
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::VULKAN | wgpu::Backends::METAL,
        flags: wgpu::InstanceFlags::VALIDATION | wgpu::InstanceFlags::DEBUG,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let Ok(adapter) = pollster::block_on(instance.request_adapter(&options)) else {
        return missing("an adapter");
    };
    #[cfg(not(target_vendor = "apple"))]
    if !has_validation_layer(&instance) {
        missing("the Khronos validation layer");
    }
    WARNINGS.lock().unwrap().clear();
    log::set_max_level(log::LevelFilter::Warn);

    for route in Route::ALL {
        if native_rt::features(&adapter).contains(route.features()) {
            eprintln!("{route:?} on {}", adapter.get_info().name);
            test(&Gpu::open(&adapter, route));
        } else if route == Route::Query || adapter.get_info().backend != wgpu::Backend::Metal {
            missing(&format!("the {route:?} route"));
        }
    }
    let warnings = std::mem::take(&mut *WARNINGS.lock().unwrap());
    assert!(warnings.is_empty(), "{} warnings, the first of them: {}", warnings.len(), warnings[0]);
}

#[cfg(not(target_vendor = "apple"))]
fn has_validation_layer(instance: &wgpu::Instance) -> bool {
    // SAFETY: the loader is only asked for a list.
    let layers = unsafe {
        let instance = instance.as_hal::<wgpu::hal::api::Vulkan>().unwrap();
        instance.shared_instance().entry().enumerate_instance_layer_properties().unwrap()
    };
    layers.iter().any(|layer| layer.layer_name_as_c_str() == Ok(c"VK_LAYER_KHRONOS_validation"))
}
