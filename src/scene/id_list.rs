//! An ordered collection whose elements keep their ids when others are added or removed.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// The id type of an [`IdList`].
pub trait ListId: Copy + Debug + Eq {
    /// Returns the id that a list assigns to the element that it receives as number `index`.
    fn from_index(index: usize) -> Self;

    /// The inverse of [`from_index`](Self::from_index).
    fn index(self) -> usize;
}

/// Elements in insertion order, addressed in constant time by ids that are never reused.
#[derive(Clone)]
pub struct IdList<Id, Value> {
    slots: Vec<Option<Value>>,
    len: usize,
    id_type: PhantomData<Id>,
}

impl<Id: ListId, Value> IdList<Id, Value> {
    /// Creates an empty list with storage for `capacity` elements.
    pub fn with_capacity(capacity: usize) -> Self {
        Self { slots: Vec::with_capacity(capacity), len: 0, id_type: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the list has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The id that [`push`](Self::push) would return.
    pub fn next_id(&self) -> Id {
        Id::from_index(self.slots.len())
    }

    /// Appends `value` and returns its new id.
    pub fn push(&mut self, value: Value) -> Id {
        let id = self.next_id();
        self.insert(id, value);
        id
    }

    /// Stores `value` under `id` and returns the element that it replaces. An element that was
    /// removed returns to its original position in the order.
    pub fn insert(&mut self, id: Id, value: Value) -> Option<Value> {
        if id.index() >= self.slots.len() {
            self.slots.resize_with(id.index() + 1, || None);
        }
        let previous = self.slots[id.index()].replace(value);
        if previous.is_none() {
            self.len += 1;
        }
        previous
    }

    /// Removes and returns the element `id`. All other ids stay valid.
    pub fn remove(&mut self, id: Id) -> Option<Value> {
        let value = self.slots.get_mut(id.index())?.take()?;
        self.len -= 1;
        Some(value)
    }

    /// Returns the element `id`, or `None` if it was removed.
    pub fn get(&self, id: Id) -> Option<&Value> {
        self.slots.get(id.index())?.as_ref()
    }

    /// Returns the element `id`, or `None` if it was removed.
    pub fn get_mut(&mut self, id: Id) -> Option<&mut Value> {
        self.slots.get_mut(id.index())?.as_mut()
    }

    /// Iterates over ids and elements in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Id, &Value)> + Clone {
        let slots = self.slots.iter().enumerate();
        slots.filter_map(|(index, slot)| Some((Id::from_index(index), slot.as_ref()?)))
    }

    /// Iterates over ids and elements in order.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Id, &mut Value)> {
        let slots = self.slots.iter_mut().enumerate();
        slots.filter_map(|(index, slot)| Some((Id::from_index(index), slot.as_mut()?)))
    }

    /// Iterates over the ids in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + Clone {
        self.iter().map(|(id, _)| id)
    }

    /// Iterates over the elements in order.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &Value> + Clone {
        self.slots.iter().flatten()
    }

    /// Iterates over the elements in order.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.slots.iter_mut().flatten()
    }
}

impl<Id: ListId, Value> Default for IdList<Id, Value> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<Id: ListId, Value> FromIterator<Value> for IdList<Id, Value> {
    fn from_iter<Values: IntoIterator<Item = Value>>(values: Values) -> Self {
        let slots: Vec<_> = values.into_iter().map(Some).collect();
        Self { len: slots.len(), slots, id_type: PhantomData }
    }
}

/// Lists are equal if they hold equal elements under equal ids.
impl<Id: ListId, Value: PartialEq> PartialEq for IdList<Id, Value> {
    fn eq(&self, other: &Self) -> bool {
        self.len == other.len && self.iter().eq(other.iter())
    }
}

impl<Id: ListId, Value: Debug> Debug for IdList<Id, Value> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_map().entries(self.iter()).finish()
    }
}

/// Panics if the list has no element `id`.
impl<Id: ListId, Value> Index<Id> for IdList<Id, Value> {
    type Output = Value;

    #[track_caller]
    fn index(&self, id: Id) -> &Value {
        self.get(id).unwrap_or_else(|| panic!("the list has no element {id:?}"))
    }
}

/// Panics if the list has no element `id`.
impl<Id: ListId, Value> IndexMut<Id> for IdList<Id, Value> {
    #[track_caller]
    fn index_mut(&mut self, id: Id) -> &mut Value {
        self.get_mut(id).unwrap_or_else(|| panic!("the list has no element {id:?}"))
    }
}

/// Declares a [`ListId`] type.
macro_rules! list_id {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $crate::scene::id_list::ListId for $name {
            fn from_index(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(super) use list_id;
