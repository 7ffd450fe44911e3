//! The 2D view of the selected material's flow map, which can be painted on.

use std::sync::Arc;

use egui::{Color32, Pos2, Rect, Response, RichText, Sense, TextureHandle, Ui, WidgetInfo, WidgetType, pos2};
use glam::{Mat4, Vec2, Vec3};

use super::form::show_hint;
use super::map_image::{Channel, MapImage, draw_uv_layout};
use super::painter::{PaintInput, PaintOutcome, Painter, PointerHit};
use super::theme;
use crate::document::{Document, FlowEditor, PaintSurface, PaintTarget, decode_motion};
use flowmat::scene::{ChangeSet, SceneMaterialId};

const ZOOM_RANGE: [f32; 2] = [0.25, 64.0];
const ZOOM_PER_POINT: f32 = 0.003;
const WHOLE_TEXTURE: Rect = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));

pub struct MapPanel {
    channel: Channel,
    shows_uv_layout: bool,
    /// At 1 the map just fits.
    zoom: f32,
    /// From the centre of the panel to that of the map, in points.
    offset: egui::Vec2,
    image: Option<MapImage>,
    uv_layout: Option<(Arc<PaintSurface>, Option<TextureHandle>)>,
}

impl Default for MapPanel {
    fn default() -> Self {
        Self {
            channel: Channel::Color,
            shows_uv_layout: false,
            zoom: 1.0,
            offset: egui::Vec2::ZERO,
            image: None,
            uv_layout: None,
        }
    }
}

/// The parts of the workspace that the panel uses.
pub struct MapContext<'a> {
    pub document: &'a Document,
    pub material: Option<SceneMaterialId>,
    pub flow_editor: &'a mut FlowEditor,
    pub painter: &'a mut Painter,
}

impl MapPanel {
    pub fn record_changes(&mut self, changes: &ChangeSet) {
        if let Some(image) = &mut self.image {
            image.record_changes(changes);
        }
    }

    /// Records that the document was replaced.
    pub fn invalidate(&mut self) {
        self.image = None;
    }

    pub fn show(&mut self, ui: &mut Ui, context: MapContext) -> PaintOutcome {
        let MapContext { document, material, flow_editor, painter } = context;
        let Some(material) = material else { return PaintOutcome::default() };
        let found = flow_editor
            .find_material_object(document, material)
            .and_then(|id| Ok((id, flow_editor.get_target(document, id)?)));
        let (object, target) = match found {
            Ok(found) => found,
            Err(error) => {
                show_hint(ui, error.to_string());
                return PaintOutcome::default();
            }
        };
        self.show_controls(ui);
        let mut available = ui.available_rect_before_wrap();
        available.max.y -= ui.spacing().interact_size.y + ui.spacing().item_spacing.y;
        if !available.is_positive() {
            return PaintOutcome::default();
        }
        let response = ui.allocate_rect(available, Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, "Map view"));
        self.navigate(&response, painter.is_active);
        let surface = &target.solver.surface;
        let map_size = egui::Vec2::from(surface.map_size().as_vec2().to_array());
        let rect = Rect::from_center_size(
            available.center() + self.offset,
            map_size * (available.size() / map_size).min_elem() * self.zoom,
        );
        let has_image = self.paint_images(&ui.painter_at(available), rect, document, flow_editor, &target);

        let find_texel = |point: Pos2| {
            let texel = <[f32; 2]>::from((point - rect.min) / rect.size() * map_size);
            rect.contains(point).then_some(Vec2::from(texel))
        };
        let readout = match response.hover_pos().and_then(find_texel) {
            _ if !has_image => "This map has no mask yet; a land or water brush gives it one.".into(),
            Some(texel) => describe_texel(document, &target, texel),
            None => format!("{}, {} × {}", target.map.name(), map_size.x, map_size.y),
        };
        ui.add(egui::Label::new(RichText::new(readout).weak()).truncate());
        painter.track_pointer(PaintInput { response: &response, document, flow_editor }, |point| {
            let screen_from_offset = Mat4::from_translation(Vec3::new(point.x, point.y, 0.0))
                * Mat4::from_scale(Vec3::new(rect.width(), -rect.height(), 1.0));
            Some(PointerHit {
                object,
                uv: surface.convert_from_texel(find_texel(point)?),
                screen_from_offset,
            })
        })
    }

    fn show_controls(&mut self, ui: &mut Ui) {
        ui.horizontal_wrapped(|ui| {
            for channel in Channel::ALL {
                ui.selectable_value(&mut self.channel, channel, format!("{channel:?}"));
            }
            ui.separator();
            ui.checkbox(&mut self.shows_uv_layout, "UV layout");
            if ui.button("Fit").on_hover_text("Show the whole map").clicked() {
                self.zoom = 1.0;
                self.offset = egui::Vec2::ZERO;
            }
        });
    }

    /// The wheel zooms around the pointer, and a drag that does not paint pans.
    fn navigate(&mut self, response: &Response, is_primary_taken: bool) {
        let (scroll, is_shift_down) =
            response.ctx.input(|input| (input.smooth_scroll_delta.y, input.modifiers.shift));
        if !response.dragged_by(egui::PointerButton::Primary) || !is_primary_taken || is_shift_down {
            self.offset += response.drag_delta();
        }
        if let Some(pointer) = response.hover_pos() {
            let zoom = (self.zoom * (ZOOM_PER_POINT * scroll).exp()).clamp(ZOOM_RANGE[0], ZOOM_RANGE[1]);
            let anchor = pointer - response.rect.center();
            self.offset = anchor + (self.offset - anchor) * zoom / self.zoom;
            self.zoom = zoom;
        }
    }

    /// Returns `false` if the channel is the mask and there is none.
    fn paint_images(
        &mut self,
        painter: &egui::Painter,
        rect: Rect,
        document: &Document,
        flow_editor: &FlowEditor,
        target: &PaintTarget,
    ) -> bool {
        painter.rect_filled(painter.clip_rect(), 0.0, theme::BACKGROUND);
        let source = match self.channel {
            Channel::Mask => flow_editor.find_mask(document, &target.map),
            _ => Some(&target.map),
        };
        if let Some(source) = source {
            self.image.take_if(|image| image.source != *source || image.channel != self.channel);
            let image =
                self.image.get_or_insert_with(|| MapImage::new(painter.ctx(), source.clone(), self.channel));
            image.update_texture(&document.assets.images[source]);
            painter.image(image.texture.id(), rect, WHOLE_TEXTURE, Color32::WHITE);
        }
        if self.shows_uv_layout {
            let surface = &target.solver.surface;
            self.uv_layout.take_if(|(drawn, _)| !Arc::ptr_eq(drawn, surface));
            let (_, texture) = self.uv_layout.get_or_insert_with(|| {
                let load_texture =
                    |image| painter.ctx().load_texture("uv layout", image, egui::TextureOptions::LINEAR);
                (surface.clone(), draw_uv_layout(surface).map(load_texture))
            });
            if let Some(texture) = texture {
                painter.image(texture.id(), rect, WHOLE_TEXTURE, Color32::WHITE);
            }
        }
        source.is_some()
    }
}

/// The position and the channels of the texel at `point`, and the water's speed there.
fn describe_texel(document: &Document, target: &PaintTarget, point: Vec2) -> String {
    let solver = &target.solver;
    let pixels = &document.assets.images[&target.map];
    let position = point.as_uvec2().min(pixels.size() - 1);
    let [red, green, blue, alpha] = pixels.at(position).to_array();
    let frame = solver.surface.find_frame(solver.surface.convert_from_texel(point));
    let speed = frame.map_or_default(|frame| {
        let motion =
            decode_motion(pixels, &solver.flow, position) * solver.flow.strength * solver.flow.speed as f32;
        format!("   {:.2} m/s", frame.convert_to_world(motion).length())
    });
    format!("{}, {}   R {red:.3}  G {green:.3}  B {blue:.3}  A {alpha:.3}{speed}", position.x, position.y)
}
