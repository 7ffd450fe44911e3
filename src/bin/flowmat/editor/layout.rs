//! The dockable panels, and their arrangement as plain data.

use egui_dock::{DockState, Node, NodeIndex, Tree};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Panel {
    Viewport,
    Map,
    Outliner,
    Properties,
    Material,
    Water,
    Paint,
    Export,
}

impl Panel {
    pub const ALL: &[Self] = &[
        Self::Viewport,
        Self::Map,
        Self::Outliner,
        Self::Properties,
        Self::Material,
        Self::Water,
        Self::Paint,
        Self::Export,
    ];

    pub fn title(self) -> String {
        format!("{self:?}")
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    Tabs {
        panels: Vec<Panel>,
        active_index: usize,
    },
    /// `fraction` is the share of the left or upper child.
    Split {
        is_vertical: bool,
        fraction: f32,
        children: Box<[Layout; 2]>,
    },
}

impl Default for Layout {
    fn default() -> Self {
        let create_tabs = |panels: &[Panel]| Self::Tabs { panels: panels.to_vec(), active_index: 0 };
        let create_split = |is_vertical, fraction, children| Self::Split {
            is_vertical,
            fraction,
            children: Box::new(children),
        };
        let left =
            create_split(true, 0.42, [create_tabs(&[Panel::Outliner]), create_tabs(&[Panel::Properties])]);
        let center = create_tabs(&[Panel::Viewport, Panel::Map]);
        let right = create_tabs(&[Panel::Material, Panel::Water, Panel::Paint, Panel::Export]);
        create_split(false, 0.2, [left, create_split(false, 0.715, [center, right])])
    }
}

impl Layout {
    pub fn from_dock(dock: &DockState<Panel>) -> Self {
        Self::from_node(dock.main_surface(), NodeIndex::root())
    }

    fn from_node(tree: &Tree<Panel>, index: NodeIndex) -> Self {
        match &tree[index] {
            Node::Empty => Self::Tabs { panels: vec![], active_index: 0 },
            Node::Leaf(leaf) => Self::Tabs { panels: leaf.tabs.clone(), active_index: leaf.active.0 },
            node @ (Node::Vertical(split) | Node::Horizontal(split)) => Self::Split {
                is_vertical: matches!(node, Node::Vertical(_)),
                fraction: split.fraction,
                children: Box::new([index.left(), index.right()].map(|child| Self::from_node(tree, child))),
            },
        }
    }

    /// Gives the default arrangement if this one is invalid. A panel that it lacks is added as a tab.
    pub fn create_dock(&self) -> DockState<Panel> {
        let mut panels = vec![];
        if !self.collect_panels(&mut panels) {
            return Self::default().create_dock();
        }
        let mut dock = DockState::new(vec![Panel::Viewport]);
        self.fill_node(dock.main_surface_mut(), NodeIndex::root());
        for &panel in Panel::ALL {
            if !panels.contains(&panel)
                && let Some((_, leaf)) = dock.iter_leaves_mut().last()
            {
                leaf.tabs.push(panel);
            }
        }
        dock
    }

    /// Returns `false` if a panel occurs twice, a group of tabs is empty, or a number is out of range.
    fn collect_panels(&self, collected: &mut Vec<Panel>) -> bool {
        match self {
            Self::Tabs { panels, active_index } => {
                for panel in panels {
                    if collected.contains(panel) {
                        return false;
                    }
                    collected.push(*panel);
                }
                *active_index < panels.len()
            }
            Self::Split { fraction, children, .. } => {
                (0.0..=1.0).contains(fraction) && children.iter().all(|child| child.collect_panels(collected))
            }
        }
    }

    /// The node `index` must be a leaf.
    fn fill_node(&self, tree: &mut Tree<Panel>, index: NodeIndex) {
        match self {
            Self::Tabs { panels, active_index } => {
                if let Node::Leaf(leaf) = &mut tree[index] {
                    leaf.tabs.clone_from(panels);
                    leaf.active.0 = *active_index;
                }
            }
            Self::Split { is_vertical, fraction, children } => {
                let direction = if *is_vertical { egui_dock::Split::Below } else { egui_dock::Split::Right };
                let indices = tree.split_tabs(index, direction, *fraction, vec![Panel::Viewport]);
                for (child, child_index) in children.iter().zip(indices) {
                    child.fill_node(tree, child_index);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layout_survives_the_dock_and_an_invalid_one_gives_the_default() {
        let default = Layout::default();
        assert_eq!(Layout::from_dock(&default.create_dock()), default);
        let viewport = Layout::Tabs { panels: vec![Panel::Viewport], active_index: 0 };
        for invalid in [
            Layout::Tabs { panels: vec![], active_index: 0 },
            Layout::Tabs { panels: vec![Panel::Paint; 2], active_index: 0 },
            Layout::Split {
                is_vertical: true,
                fraction: 7.0,
                children: Box::new([default.clone(), viewport.clone()]),
            },
        ] {
            assert_eq!(Layout::from_dock(&invalid.create_dock()), default);
        }
        assert_eq!(viewport.create_dock().iter_all_tabs().count(), Panel::ALL.len());
    }
}
