//! The scene that the window draws: the document, plus layers that show masks and diagrams.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use crate::diagram::{Diagram, Legend, add_layers};
use crate::document::{Document, FlowEditor};
use flowmat::material::{Blend, Pixels};
use flowmat::scene::{Assets, ChangeSet, ImageChange, Scene, Source};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct OverlayOptions {
    pub diagram: Option<Diagram>,
    pub shows_masks: bool,
}

/// What a scene instance must do to match the display scene.
pub enum SceneUpdate {
    Synchronize,
    Apply(ChangeSet),
}

struct Overlay {
    /// The document's scene with the layers appended.
    scene: Scene,
    diagram_images: HashMap<Source, Arc<Pixels>>,
    /// The materials, objects and images that the layers add or change.
    additions: ChangeSet,
    legend: Option<Legend>,
}

#[derive(Default)]
pub struct DisplayScene {
    options: OverlayOptions,
    overlay: Option<Overlay>,
    is_overlay_stale: bool,
    /// A flow map has changed since the diagram was drawn.
    is_diagram_stale: bool,
    needs_synchronize: bool,
    pending_changes: ChangeSet,
}

impl DisplayScene {
    /// Records that the document was replaced, so that no change set describes the difference.
    pub fn invalidate(&mut self) {
        self.needs_synchronize = true;
        self.is_overlay_stale = true;
    }

    /// Consumes the document's `changes`. A diagram is too slow to redraw while `is_painting_flow`.
    pub fn update(
        &mut self,
        document: &Document,
        flow_editor: &FlowEditor,
        changes: ChangeSet,
        options: OverlayOptions,
        is_painting_flow: bool,
    ) {
        self.is_overlay_stale |= options != self.options || !has_only_image_regions(&changes);
        self.is_diagram_stale |= options.diagram.is_some()
            && document.flow_maps().any(|map| changes.images.contains_key(&map.file.source));
        self.options = options;
        self.pending_changes.merge(changes);
        if !self.is_overlay_stale && (!self.is_diagram_stale || is_painting_flow) {
            return;
        }
        if let Some(overlay) = self.overlay.take() {
            self.pending_changes.merge(overlay.additions);
        }
        if options != OverlayOptions::default() {
            let overlay = self.overlay.insert(create_overlay(document, flow_editor, options));
            self.pending_changes.merge(overlay.additions.clone());
        }
        self.is_overlay_stale = false;
        self.is_diagram_stale = false;
    }

    /// The scale of the diagram that is shown, if it has one.
    pub fn legend(&self) -> Option<Legend> {
        self.overlay.as_ref()?.legend
    }

    /// Returns `None` if nothing has changed since the last call.
    pub fn take_update(&mut self) -> Option<SceneUpdate> {
        let changes = std::mem::take(&mut self.pending_changes);
        if std::mem::take(&mut self.needs_synchronize) {
            return Some(SceneUpdate::Synchronize);
        }
        (!changes.is_empty()).then_some(SceneUpdate::Apply(changes))
    }

    /// The assets must be dropped before the next edit, which would otherwise copy the image that it changes.
    pub fn get_contents<'a>(&'a self, document: &'a Document) -> (&'a Scene, Cow<'a, Assets>) {
        let Some(overlay) = &self.overlay else { return (&document.scene, Cow::Borrowed(&document.assets)) };
        let mut assets = document.assets.clone();
        assets.images.extend(overlay.diagram_images.clone());
        (&overlay.scene, Cow::Owned(assets))
    }
}

fn has_only_image_regions(changes: &ChangeSet) -> bool {
    let has_scene_changes =
        changes.settings || changes.terrain || !changes.materials.is_empty() || !changes.objects.is_empty();
    !has_scene_changes && changes.images.values().all(|change| *change != ImageChange::Whole)
}

fn create_overlay(document: &Document, flow_editor: &FlowEditor, options: OverlayOptions) -> Overlay {
    let mut overlay = Overlay {
        scene: document.scene.clone(),
        diagram_images: HashMap::new(),
        additions: ChangeSet::default(),
        legend: None,
    };
    if options.shows_masks {
        overlay.additions = add_layers(document, &mut overlay.scene, Blend::Multiply, |_, map| {
            flow_editor.find_mask(document, &map.file.source).cloned()
        });
    }
    if let Some(diagram) = options.diagram {
        let layers = diagram.add_layers(document, &mut overlay.scene, &mut overlay.diagram_images);
        overlay.additions.merge(layers.changes);
        overlay.legend = layers.legend;
    }
    overlay
}
