//! Settings from the command line: a preset, then a file, then options, each over the one before.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use serde::Deserialize;
use specula::{
    Lut, Settings,
    settings::{Exposure, Reflections, Shadows, ToneMap},
};
use toml::{Table, Value};

use crate::options::{Options, Preset};

pub fn resolve(options: &Options) -> Result<Settings> {
    let mut settings = options.preset.map_or_else(Settings::default, preset);
    if let Some(path) = &options.settings {
        let changes = |text: String| {
            // Reading it as settings first gives errors with a line number.
            toml::from_str::<Settings>(&text)?;
            changed(&settings, text.parse()?)
        };
        settings = read(path).and_then(changes).with_context(|| path.display().to_string())?;
    }
    let named = [
        ("background", &options.background),
        ("exposure", &options.exposure),
        ("tonemap", &options.tonemap),
    ];
    let named =
        named.into_iter().filter_map(|(key, value)| Some(format!("{key}={}", value.as_ref()?)));
    for assignment in named.chain(options.set.iter().cloned()) {
        settings = assign(&settings, &assignment).context(assignment)?;
    }
    if let Some(path) = &options.lut {
        let lut = read(path).and_then(|text| Ok(Lut::from_cube(&text)?));
        settings.grading.lut = Some(lut.with_context(|| path.display().to_string())?);
    }
    Ok(settings)
}

fn read(path: &Path) -> Result<String> {
    Ok(fs::read_to_string(path)?)
}

fn preset(preset: Preset) -> Settings {
    let shadows = Shadows {
        distance: Some(200.0),
        local_size: 2048,
        point_lights: false,
        ..Shadows::default()
    };
    let base = Settings {
        shadows,
        reflections: Reflections::Off,
        taa: false,
        bloom: false,
        ssao: false,
        ssgi: false,
        fog: false,
        exposure: Exposure::from_ev100(9.7),
        tonemap: ToneMap::Agx,
        ..Settings::default()
    };
    match preset {
        Preset::Base => base,
        Preset::Full => Settings {
            reflections: Reflections::Ssr,
            ssao: true,
            taa: true,
            bloom: true,
            fog: true,
            exposure: Exposure::Auto,
            ..base
        },
    }
}

fn assign(settings: &Settings, assignment: &str) -> Result<Settings> {
    let (key, value) = assignment.split_once('=').context("expected KEY=VALUE")?;
    // A shell user writes words without quotes, and numbers such as .5, which TOML does not allow.
    let value = value.trim();
    let number = || value.parse().map_or_else(|_| Value::from(value), Value::Float);
    let nest = |value, key: &str| Value::Table(Table::from_iter([(key.trim().to_owned(), value)]));
    let changes = key.rsplit('.').fold(value.parse().unwrap_or_else(|_| number()), nest);
    changed(settings, changes.try_into()?)
}

fn changed(settings: &Settings, changes: Table) -> Result<Settings> {
    let mut table = Table::try_from(settings)?;
    merge(&mut table, changes);
    let settings =
        Settings::deserialize(table).map_err(|error| anyhow::anyhow!("{}", error.message()))?;
    settings.validate()?;
    Ok(settings)
}

fn merge(table: &mut Table, changes: Table) {
    for (key, change) in changes {
        match (table.get_mut(&key), change) {
            (Some(Value::Table(inner)), Value::Table(change)) => merge(inner, change),
            (_, change) => _ = table.insert(key, change),
        }
    }
}
