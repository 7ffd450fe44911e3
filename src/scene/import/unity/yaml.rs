//! Unity's YAML as a tree. Older files repeat keys, so a map is a list of pairs.

use saphyr_parser::{Event, Parser};

use crate::scene::error::Problem;

const MAX_DEPTH: usize = 32;

#[derive(Debug, Default, Clone)]
pub struct Node {
    pub text: String,
    /// A list's items have empty keys.
    pub children: Vec<(String, Node)>,
    /// A map or a list, even an empty one.
    pub is_collection: bool,
}

static EMPTY_NODE: Node = Node { text: String::new(), children: Vec::new(), is_collection: false };

/// A map or list whose end the parser has not reached.
#[derive(Default)]
struct OpenCollection {
    node: Node,
    is_map: bool,
    /// The key whose value comes next.
    pending_key: Option<String>,
}

impl Node {
    /// The object that starts with the line `name:`, among a file's documents.
    pub fn parse_object(text: &str, name: &str) -> Result<Option<Self>, Problem> {
        // Parsed alone, since Unity's document headers are not valid YAML.
        let mut lines = text.lines().skip_while(|line| line.trim_end().strip_suffix(':') != Some(name));
        if lines.next().is_none() {
            return Ok(None);
        }
        let body = Vec::from_iter(lines.take_while(|line| !line.starts_with("---")));
        if body.iter().any(|line| line.starts_with("<<<<<<<")) {
            return Err(Problem::Invalid("holds an unresolved merge conflict".into()));
        }
        // With its name as the key, so that a stray unindented line is an error and not the end.
        Ok(Some(Self::parse(&format!("{name}:\n{}", body.join("\n")))?.get(name).clone()))
    }

    fn parse(text: &str) -> Result<Self, Problem> {
        let damaged_error =
            |cause: &str| Problem::Invalid(format!("is damaged ({cause}); save it again from Unity"));
        let mut stack = vec![OpenCollection::default()];
        for event in Parser::new_from_str(text) {
            let (event, _) = event.map_err(|cause| damaged_error(cause.info()))?;
            let node = match event {
                Event::MappingStart(..) | Event::SequenceStart(..) => {
                    if stack.len() > MAX_DEPTH {
                        return Err(Problem::TooLarge(format!("is nested more than {MAX_DEPTH} deep")));
                    }
                    let is_map = matches!(event, Event::MappingStart(..));
                    stack.push(OpenCollection { is_map, ..OpenCollection::default() });
                    continue;
                }
                Event::MappingEnd | Event::SequenceEnd => {
                    Self { is_collection: true, ..stack.pop().unwrap_or_default().node }
                }
                Event::Scalar(text, ..) => Self { text: text.into(), ..Self::default() },
                Event::Alias(_) => Self::default(),
                _ => continue,
            };
            let parent = stack.last_mut().ok_or_else(|| damaged_error("it closes more than it opens"))?;
            if parent.is_map && parent.pending_key.is_none() {
                parent.pending_key = Some(node.text);
            } else {
                parent.node.children.push((parent.pending_key.take().unwrap_or_default(), node));
            }
        }
        let (_, document) = stack.pop().and_then(|mut root| root.node.children.pop()).unwrap_or_default();
        Ok(document)
    }

    /// An empty node if there is no such key.
    pub fn get(&self, key: &str) -> &Self {
        self.children.iter().find(|child| child.0 == key).map_or(&EMPTY_NODE, |child| &child.1)
    }

    pub fn parse_number(&self) -> Option<f64> {
        self.text.parse().ok()
    }

    /// A number, or the components of a vector or colour.
    pub fn parse_numbers(&self) -> Vec<f64> {
        let parse = |node: &Self| node.parse_number().unwrap_or(f64::NAN);
        if self.children.is_empty() {
            return vec![parse(self)];
        }
        self.children.iter().map(|(_, component)| parse(component)).collect()
    }

    /// The named entries of a section of saved properties, in any of the three forms.
    pub fn properties(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.children.iter().filter_map(|(key, entry)| {
            match (entry.get("first").get("name").text.as_str(), key.as_str()) {
                ("", "") => entry.children.first().map(|(name, value)| (name.as_str(), value)),
                ("", name) => Some((name, entry)),
                (name, _) => Some((name, entry.get("second"))),
            }
        })
    }
}
