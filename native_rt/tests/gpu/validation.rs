//! Fails a test on any warning from wgpu or the validation layer. specula's tests share this file.

use std::{
    io::Write,
    sync::{Mutex, Once, PoisonError},
};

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

/// Runs one test at a time, so that a warning belongs to the test that is running.
pub fn watched(test: impl FnOnce()) {
    static TURN: Mutex<()> = Mutex::new(());
    static SET_UP: Once = Once::new();
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    SET_UP.call_once(|| {
        log::set_logger(&WarningLog).unwrap();
        log::set_max_level(log::LevelFilter::Warn);
        // wgpu turns synchronisation validation on, but without the second it ignores what shaders
        // read and write.
        for switch in ["WGPU_VALIDATION", "VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC"] {
            // SAFETY: the other tests are waiting for their turn, and no driver has been loaded yet.
            unsafe { std::env::set_var(switch, "1") };
        }
    });
    WARNINGS.lock().unwrap().clear();
    test();
    let warnings = std::mem::take(&mut *WARNINGS.lock().unwrap());
    assert!(warnings.is_empty(), "{} warnings, the first of them: {}", warnings.len(), warnings[0]);
}

/// For finding an adapter, as the loader warns about drivers and layers that no test uses.
pub fn unwatched<T>(work: impl FnOnce() -> T) -> T {
    // The log stays on: a new instance subscribes only to the levels that are on at that moment.
    let earlier = WARNINGS.lock().unwrap().len();
    let result = work();
    WARNINGS.lock().unwrap().truncate(earlier);
    result
}

/// Says that something goes untested. With `CI=true` that is a failure.
pub fn missing(what: &str) {
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{what} is missing");
    let thread = std::thread::current();
    // The test harness would swallow `eprintln!` from a test that passes.
    let test = thread.name().unwrap_or("a test");
    _ = writeln!(std::io::stderr(), "{test} did not run in full: {what} is missing");
}

#[cfg(not(target_vendor = "apple"))]
pub fn expect_validation_layer(device: &wgpu::Device) {
    // SAFETY: the loader is only asked for a list.
    let layers = unsafe {
        let Some(device) = device.as_hal::<wgpu::hal::api::Vulkan>() else { return };
        unwatched(|| device.shared_instance().entry().enumerate_instance_layer_properties())
    };
    let wanted = Ok(c"VK_LAYER_KHRONOS_validation");
    if !layers.unwrap().iter().any(|layer| layer.layer_name_as_c_str() == wanted) {
        static ONCE_OUTSIDE_CI: Once = Once::new();
        ONCE_OUTSIDE_CI.call_once_force(|_| missing("the Khronos validation layer"));
    }
}

#[cfg(target_vendor = "apple")]
pub fn expect_validation_layer(_: &wgpu::Device) {}
