// Stored light has been multiplied by `exposure.factor`.

@bind var<uniform> exposure: ExposureRecord;
@bind var<uniform> last_exposure: ExposureRecord;

// Brings light that the last frame stored to this frame's exposure.
fn history_gain() -> f32 {
    return exposure.factor / max(last_exposure.factor, 1e-20);
}
