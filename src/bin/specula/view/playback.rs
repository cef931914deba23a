//! Which animation plays, and how far it has got.

use specula::{
    Result, Scene,
    import::{Animation, ModelInstance, Player},
    showcase::Content,
};

const FADE_SECONDS: f32 = 0.25;

#[derive(Clone, Debug, PartialEq)]
pub enum Clip {
    /// The pose that the file has.
    Rest,
    /// As `render --time` shows them.
    All,
    Named(String),
}

#[derive(Clone)]
pub struct Transport {
    pub clip: Clip,
    pub playing: bool,
    pub looping: bool,
    pub speed: f32,
    pub time: f32,
}

pub struct Playback {
    /// The panel changes it, and [`Self::advance`] follows.
    pub transport: Transport,
    /// Whether there is anything to play.
    pub has_clips: bool,
    player: Option<Player>,
    /// The clip and the time that the scene shows.
    posed: (Clip, f32),
}

impl Playback {
    /// A clip that the content lacks gives way to all that it has.
    pub fn new(content: &Content, mut transport: Transport) -> Self {
        let names = content.animation_names();
        let has_clips = content.model().is_none() || !names.is_empty();
        transport.clip = match (transport.clip, names.as_slice()) {
            _ if !has_clips => Clip::Rest,
            (Clip::Named(name), _) if names.contains(&name.as_str()) => Clip::Named(name),
            (Clip::Rest, _) => Clip::Rest,
            (_, &[only]) => Clip::Named(only.into()),
            _ => Clip::All,
        };
        let player = content.model().map(ModelInstance::player);
        Self { transport, has_clips, player, posed: (Clip::Rest, -1.0) }
    }

    /// Takes over the settings of another, as far as they suit the content.
    pub fn resume(&mut self, content: &Content, transport: Transport) {
        self.transport = Self::new(content, transport).transport;
    }

    /// `None` for the demo, which never ends.
    pub fn duration(&self, content: &Content) -> Option<f32> {
        let plays = |animation: &&Animation| match &self.transport.clip {
            Clip::Rest => false,
            Clip::All => true,
            Clip::Named(name) => animation.name() == name,
        };
        let animations = content.model()?.animations().iter().filter(plays);
        Some(animations.map(Animation::duration).fold(0.0, f32::max))
    }

    /// Poses the scene, and says whether that has changed it.
    pub fn advance(&mut self, content: &Content, scene: &mut Scene, seconds: f32) -> Result<bool> {
        let duration = self.duration(content);
        let Transport { clip, playing, looping, speed, time } = &mut self.transport;
        let (old_clip, old_time) = std::mem::replace(&mut self.posed, (clip.clone(), *time));
        let runs = *playing && duration != Some(0.0);
        let changed = runs || (&old_clip, old_time) != (clip, *time);
        let speed = if runs { *speed } else { 0.0 };
        let Some(player) = self.player.as_mut().filter(|_| *clip != Clip::All) else {
            *time += seconds * speed;
            self.posed.1 = *time;
            return changed.then(|| content.pose(scene, *time)).transpose().map(|_| changed);
        };
        if old_clip == Clip::All {
            // A player puts back only what it has driven itself.
            for name in content.animation_names() {
                player.play(name)?;
                player.stop(0.0)?;
                player.advance(scene, 0.0)?;
            }
        }
        if old_clip != *clip {
            let fade = if runs && matches!(old_clip, Clip::Named(_)) { FADE_SECONDS } else { 0.0 };
            match clip {
                Clip::Named(name) => player.cross_fade(name, fade)?,
                _ => player.stop(0.0)?,
            }
        }
        if changed {
            (player.looping, player.speed) = (*looping, speed);
            // Play, at the end, starts again.
            player.seek(if runs && Some(*time) == duration { 0.0 } else { *time })?;
            // No frames follow a pause, so a fade must end now.
            player.advance(scene, if runs { seconds } else { FADE_SECONDS })?;
            *playing &= !runs || !player.is_finished();
            (*time, self.posed.1) = (player.time(), player.time());
        }
        Ok(changed)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use specula::import::Loader;

    use super::*;

    #[test]
    fn switching_clips_leaves_nothing_of_the_last_and_the_end_stops_the_clock() {
        // Each animation takes its own node from 0 to 1 along X in a second.
        let animation = |name, node| {
            let channel =
                json!({ "sampler": 0, "target": { "node": node, "path": "translation" } });
            json!({ "name": name, "samplers": [{ "input": 0, "output": 1 }], "channels": [channel] })
        };
        let data = "data:;base64,AAAAAAAAgD8AAAAAAAAAAAAAAAAAAIA/AAAAAAAAAAA=";
        let file = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0, 1] }],
            "nodes": [{ "name": "a" }, { "name": "b" }],
            "animations": [animation("a", 0), animation("b", 1)],
            "accessors": [
                { "bufferView": 0, "componentType": 5126, "count": 2, "type": "SCALAR" },
                { "bufferView": 0, "byteOffset": 8, "componentType": 5126, "count": 2, "type": "VEC3" },
            ],
            "bufferViews": [{ "buffer": 0, "byteLength": 32 }],
            "buffers": [{ "uri": data, "byteLength": 32 }],
        });
        let mut scene = Scene::new();
        let model = Loader::new().load_bytes("two", file.to_string()).unwrap();
        let model = model.add_to(&mut scene).unwrap();
        let nodes = ["a", "b"].map(|name| model.node(name).unwrap());
        let content = Content::Model(model, None);
        let clip = Clip::Named("gone".into());
        let transport = Transport { clip, playing: true, looping: false, speed: 0.5, time: 0.0 };
        let mut playback = Playback::new(&content, transport);
        let mut step = |playback: &mut Playback, seconds| {
            let changed = playback.advance(&content, &mut scene, seconds).unwrap();
            (changed, nodes.map(|node| scene.world_transform(node).unwrap().translation.x))
        };
        assert_eq!(step(&mut playback, 0.5), (true, [0.25, 0.25]));
        playback.transport.clip = Clip::Named("b".into());
        assert_eq!(step(&mut playback, 0.5), (true, [0.0, 0.5]));
        assert_eq!(step(&mut playback, 9.0), (true, [0.0, 1.0]));
        assert_eq!(step(&mut playback, 9.0), (false, [0.0, 1.0]));
        playback.transport.time = 0.75;
        assert_eq!(step(&mut playback, 9.0), (true, [0.0, 0.75]));
        playback.transport.clip = Clip::Rest;
        assert_eq!(step(&mut playback, 0.0), (true, [0.0, 0.0]));
    }
}
