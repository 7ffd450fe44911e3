//! The parts of a scene that a user can select.

use flowmat::scene::{ListId, Scene, SceneMaterialId, SceneObjectId, SceneRiverId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    /// The background, the light and the colour space.
    Scene,
    Terrain,
    /// An index in the simulation's `sources`.
    Spring(usize),
    /// An index in the simulation's `sinks`.
    Sink(usize),
    River(SceneRiverId),
    /// An index in the river's `points`.
    RiverPoint(SceneRiverId, usize),
    Object(SceneObjectId),
    Material(SceneMaterialId),
}

impl Item {
    /// Every item of `scene` but the points of rivers, in the order of the variants.
    pub fn list_all(scene: &Scene) -> Vec<Self> {
        let mut items = vec![Self::Scene];
        items.extend(scene.terrain.as_ref().map(|_| Self::Terrain));
        if let Some(simulation) = &scene.simulation {
            items.extend((0..simulation.settings.sources.len()).map(Self::Spring));
            items.extend((0..simulation.settings.sinks.len()).map(Self::Sink));
        }
        items.extend(scene.rivers.ids().map(Self::River));
        items.extend(scene.objects.ids().map(Self::Object));
        items.extend(scene.materials.ids().map(Self::Material));
        items
    }

    /// Returns `None` if `scene` does not have this item.
    pub fn get_name(self, scene: &Scene) -> Option<String> {
        let settings = scene.simulation.as_ref().map(|simulation| &simulation.settings);
        match self {
            Self::Scene => Some("Scene".into()),
            Self::Terrain => scene.terrain.as_ref().map(|_| "Terrain".into()),
            Self::Spring(index) => settings?.sources.get(index).map(|_| format!("Spring {}", index + 1)),
            Self::Sink(index) => settings?.sinks.get(index).map(|_| format!("Sink {}", index + 1)),
            Self::River(id) => Some(
                scene.rivers.get(id)?.name.clone().unwrap_or_else(|| format!("River {}", id.index() + 1)),
            ),
            Self::RiverPoint(id, index) => {
                scene.rivers.get(id)?.points.get(index).map(|_| format!("Point {}", index + 1))
            }
            Self::Object(id) => {
                let object = scene.objects.get(id)?;
                Some(
                    object
                        .name
                        .clone()
                        .unwrap_or_else(|| format!("{} {}", object.mesh.name(), id.index() + 1)),
                )
            }
            Self::Material(id) => Some(scene.materials.get(id)?.name.clone()),
        }
    }

    /// Whether the simulation depends on it.
    pub fn affects_water(self, scene: &Scene) -> bool {
        match self {
            Self::Scene | Self::Material(_) => false,
            Self::Object(id) => scene.objects.get(id).is_some_and(|object| object.obstacle),
            _ => true,
        }
    }

    pub fn exists_in(self, scene: &Scene) -> bool {
        self.get_name(scene).is_some()
    }
}
