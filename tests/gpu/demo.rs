//! The built-in scene uses all of the renderer, on any device.

use std::collections::HashSet;

use specula::{PassId, Scene, Settings, demo::Demo, settings::Reflections};

use crate::support::*;

#[test]
fn four_settings_together_run_all_the_passes() {
    let mut scene = Scene::new();
    let demo = Demo::add_to(&mut scene).unwrap();
    studio([64, 36], |studio| {
        let usual = Settings { shadows: plain().shadows, ..Settings::default() };
        let settings = [
            Settings { reflections: Reflections::Ssr, ..usual.clone() },
            Settings { unified_gbuffer: false, ..usual.clone() },
            Settings { upscale: 0.67, ..usual.clone() },
            usual,
        ];
        let mut unused = HashSet::from(PassId::ALL);
        for settings in settings {
            studio.settings = settings;
            let passes = studio.submit(&scene, &demo.camera()).passes;
            unused.retain(|pass| !passes.contains(pass));
        }
        if studio.renderer().structure_stats().is_none() {
            missing("ray tracing");
            unused.remove(&PassId::RtReflections);
        }
        assert_eq!(unused, HashSet::new());
    });
}

#[test]
fn it_looks_the_same_within_the_webs_limits() {
    let mut scene = Scene::new();
    let demo = Demo::add_to(&mut scene).unwrap();
    studio([160, 90], |studio| {
        studio.settings = Settings {
            reflections: Reflections::Ssr,
            shadows: plain().shadows,
            ..Settings::default()
        };
        let [native, web] = [Route::Auto, Route::WebGpu].map(|route| {
            studio.route = route;
            (0..3).for_each(|_| _ = studio.submit(&scene, &demo.camera()));
            studio.draw(&scene, &demo.camera())
        });
        web.assert_like(&native, SAME, "the web against native");
    });
}
