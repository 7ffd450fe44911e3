//! Parameters by name. Each is declared once, and scene files, the panel and the C API follow.

use glam::{DVec2, Vec2, Vec3, Vec4};

/// The largest magnitude of any number in a material. It keeps every product with time finite.
pub const MAX_NUMBER: f64 = 1e9;

/// Describes one parameter of a material.
#[derive(Debug, Clone, Copy)]
pub struct Parameter {
    /// Its key in scene files, and the name of its field.
    pub name: &'static str,
    /// What it does.
    pub doc: &'static str,
    /// What values it takes.
    pub shape: Shape,
    /// The range that suits a slider. Values outside it are allowed.
    pub usual: [f64; 2],
    /// Its label in a user interface, where `name` in sentence case would be unclear.
    pub label: Option<&'static str>,
    /// The symbol of its unit, such as `m/s`.
    pub unit: Option<&'static str>,
    /// The heading under which a user interface lists it.
    pub group: Option<&'static str>,
}

/// The type of a parameter.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    /// This count of numbers.
    Numbers(usize),
    /// Red, green, blue and optionally alpha, as a colour picker shows them.
    Color,
    /// A whole number, or the name `"auto"`.
    AutoOrWhole,
    /// True or false.
    Switch,
    /// One of these names, in any letter case.
    Choice(&'static [&'static str]),
}

/// The value of a parameter.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "scene", derive(serde::Serialize, serde::Deserialize))]
pub enum Value {
    /// A number, vector or colour.
    Numbers(Vec<f64>),
    /// A switch.
    Switch(bool),
    /// A choice.
    Name(String),
}

/// Why a parameter could not be read or set.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ParameterError {
    /// The material has no parameter of this name.
    #[error("this kind of material has no parameter `{0}`")]
    Unknown(String),
    /// The value has the wrong type, or is not finite.
    #[error("`{name}` must be {shape}")]
    Unfit {
        /// The parameter.
        name: &'static str,
        /// What it takes.
        shape: Shape,
    },
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Numbers(1) => write!(f, "a finite number, at most {MAX_NUMBER:e} in size"),
            Self::Numbers(count) => write!(f, "a list of {count} finite numbers"),
            Self::Color => write!(f, "a list of 3 or 4 finite numbers: red, green, blue, alpha"),
            Self::AutoOrWhole => write!(f, "a whole number or \"auto\""),
            Self::Switch => write!(f, "true or false"),
            Self::Choice(names) => write!(f, "one of \"{}\"", names.join("\", \"")),
        }
    }
}

/// A Rust type that can hold a parameter.
pub(crate) trait Typed: Sized {
    const SHAPE: Shape;
    fn to_value(&self) -> Value;
    fn from_value(value: &Value) -> Option<Self>;
    fn is_valid(&self) -> bool {
        true
    }
}

/// [`Typed`] behind a reference.
pub(crate) trait Field {
    fn get(&self) -> Value;
    /// Returns false, and leaves the field unchanged, if `value` is invalid for it.
    fn set(&mut self, value: &Value) -> bool;
    fn is_valid(&self) -> bool;
}

impl<T: Typed> Field for T {
    fn get(&self) -> Value {
        self.to_value()
    }

    fn set(&mut self, value: &Value) -> bool {
        let Some(value) = T::from_value(value).filter(Typed::is_valid) else { return false };
        *self = value;
        true
    }

    fn is_valid(&self) -> bool {
        Typed::is_valid(self)
    }
}

/// A struct whose fields are parameters, in the order of `list`.
pub(crate) trait Parameters {
    fn list(&self) -> &'static [Parameter];
    /// Those of the struct that it builds on.
    fn inherited(&self) -> &'static [Parameter];
    fn field(&self, name: &str) -> Option<&dyn Field>;
    fn field_mut(&mut self, name: &str) -> Option<&mut dyn Field>;

    /// Sets one of its own or inherited parameters. An invalid value changes nothing.
    fn set_field(&mut self, name: &str, value: &Value) -> Result<(), ParameterError> {
        let parameter = self.list().iter().chain(self.inherited()).find(|parameter| parameter.name == name);
        let parameter = parameter.ok_or_else(|| ParameterError::Unknown(name.into()))?;
        if self.field_mut(name).is_some_and(|field| field.set(value)) {
            Ok(())
        } else {
            Err(parameter.into())
        }
    }

    /// Checks that every number is finite and within bounds.
    fn validate_fields(&self) -> Result<(), ParameterError> {
        for parameter in self.inherited().iter().chain(self.list()) {
            if !self.field(parameter.name).is_some_and(Field::is_valid) {
                return Err(parameter.into());
            }
        }
        Ok(())
    }
}

/// The error for a value that the parameter does not take.
impl From<&Parameter> for ParameterError {
    fn from(parameter: &Parameter) -> Self {
        Self::Unfit { name: parameter.name, shape: parameter.shape }
    }
}

impl Value {
    fn numbers<const N: usize>(&self) -> Option<[f64; N]> {
        match self {
            Self::Numbers(numbers) => numbers.as_slice().try_into().ok(),
            _ => None,
        }
    }

    /// Converts through the shortest decimal representation, so that 0.1f32 becomes 0.1f64.
    fn from_floats(floats: &[f32]) -> Self {
        const MAX_EXACT_INTEGER: f32 = (1 << f32::MANTISSA_DIGITS) as f32;
        let convert = |&number: &f32| {
            let is_exact = number.fract() == 0.0 && number.abs() <= MAX_EXACT_INTEGER;
            if is_exact { number.into() } else { number.to_string().parse().unwrap_or(f64::NAN) }
        };
        Self::Numbers(floats.iter().map(convert).collect())
    }
}

impl Typed for f64 {
    const SHAPE: Shape = Shape::Numbers(1);
    fn to_value(&self) -> Value {
        Value::Numbers(vec![*self])
    }
    fn from_value(value: &Value) -> Option<Self> {
        value.numbers().map(|[number]| number)
    }
    fn is_valid(&self) -> bool {
        self.abs() <= MAX_NUMBER
    }
}

impl Typed for DVec2 {
    const SHAPE: Shape = Shape::Numbers(2);
    fn to_value(&self) -> Value {
        Value::Numbers(self.to_array().into())
    }
    fn from_value(value: &Value) -> Option<Self> {
        value.numbers().map(Self::from_array)
    }
    fn is_valid(&self) -> bool {
        self.to_array().iter().all(Typed::is_valid)
    }
}

macro_rules! floats {
    ($($type:ty: $shape:expr, $parse:expr;)+) => {$(
        impl Typed for $type {
            const SHAPE: Shape = $shape;
            fn to_value(&self) -> Value {
                Value::from_floats(bytemuck::cast_slice(&[*self]))
            }
            fn from_value(value: &Value) -> Option<Self> {
                let parse: fn(&Value) -> Option<[f64; size_of::<$type>() / 4]> = $parse;
                parse(value).map(|numbers| bytemuck::cast(numbers.map(|x| x as f32)))
            }
            fn is_valid(&self) -> bool {
                bytemuck::cast_slice::<_, f32>(&[*self]).iter().all(|x| x.abs() <= MAX_NUMBER as f32)
            }
        }
    )+};
}

floats! {
    f32: Shape::Numbers(1), Value::numbers;
    Vec2: Shape::Numbers(2), Value::numbers;
    Vec3: Shape::Numbers(3), Value::numbers;
    Vec4: Shape::Color, |value| value.numbers().or(value.numbers().map(|[r, g, b]| [r, g, b, 1.0]));
}

impl Typed for bool {
    const SHAPE: Shape = Shape::Switch;
    fn to_value(&self) -> Value {
        Value::Switch(*self)
    }
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Switch(on) => Some(*on),
            _ => None,
        }
    }
}

impl Typed for Option<i32> {
    const SHAPE: Shape = Shape::AutoOrWhole;
    fn to_value(&self) -> Value {
        self.map_or(Value::Name("auto".into()), |whole| Value::Numbers(vec![whole.into()]))
    }
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Name(name) => name.eq_ignore_ascii_case("auto").then_some(None),
            _ => f64::from_value(value).filter(|&x| x == f64::from(x as i32)).map(|x| Some(x as i32)),
        }
    }
}

/// Declares a struct of parameters: each field with its default and then, each optional and in this order,
/// `usually LOW..=HIGH`, `unit "m"`, `label "Text"` and `group "Heading"`.
/// A last field after `..` is another such struct, whose parameters it takes as its own.
macro_rules! parameters {
    (
        $(#[$meta:meta])*
        pub struct $name:ident {$(
            $(#[doc = $doc:literal])+
            $field:ident: $type:ty = $default:expr $(, usually $low:literal ..= $high:literal)?
                $(, unit $unit:literal)? $(, label $label:literal)? $(, group $group:literal)?;
        )* $(
            ..
            $(#[$base_doc:meta])+
            $base:ident: $base_type:ty = $base_default:expr;
        )?}
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq)]
        pub struct $name {$(
            $(#[doc = $doc])+
            pub $field: $type,
        )* $(
            $(#[$base_doc])+
            pub $base: $base_type,
        )?}

        #[allow(clippy::derivable_impls)]
        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* $($base: $base_default,)? }
            }
        }

        impl $crate::parameter::Parameters for $name {
            fn list(&self) -> &'static [$crate::parameter::Parameter] {
                const {&[$($crate::parameter::Parameter {
                    name: stringify!($field),
                    doc: concat!($($doc),+).trim_ascii(),
                    shape: <$type as $crate::parameter::Typed>::SHAPE,
                    usual: [$([$low, $high],)? [0.0, 1.0]][0],
                    label: [$(Some($label),)? None][0],
                    unit: [$(Some($unit),)? None][0],
                    group: [$(Some($group),)? None][0],
                },)*]}
            }

            fn inherited(&self) -> &'static [$crate::parameter::Parameter] {
                [$(self.$base.list(),)? &[]][0]
            }

            fn field(&self, name: &str) -> Option<&dyn $crate::parameter::Field> {
                match name {
                    $(stringify!($field) => Some(&self.$field),)*
                    _ => None$(.or(self.$base.field(name)))?,
                }
            }

            fn field_mut(&mut self, name: &str) -> Option<&mut dyn $crate::parameter::Field> {
                match name {
                    $(stringify!($field) => Some(&mut self.$field),)*
                    _ => None$(.or(self.$base.field_mut(name)))?,
                }
            }
        }
    };
}
pub(crate) use parameters;

/// Gives a struct of [`parameters!`] public methods that read and write its fields by name.
macro_rules! parameter_methods {
    ($name:ident) => {
        const _: () = {
            use $crate::parameter::{Field, Parameter, ParameterError, Parameters, Value};

            impl $name {
                /// Describes its parameters.
                pub fn parameters(&self) -> impl Iterator<Item = &'static Parameter> + use<> {
                    self.list().iter()
                }

                /// Reads a parameter by name.
                pub fn get(&self, name: &str) -> Result<Value, ParameterError> {
                    self.field(name).map(Field::get).ok_or_else(|| ParameterError::Unknown(name.into()))
                }

                /// Sets a parameter by name. An invalid value changes nothing.
                pub fn set(&mut self, name: &str, value: &Value) -> Result<(), ParameterError> {
                    self.set_field(name, value)
                }

                /// Checks that every number is finite and within bounds.
                pub fn validate(&self) -> Result<(), ParameterError> {
                    self.validate_fields()
                }
            }
        };
    };
}
pub(crate) use parameter_methods;

/// Declares an enum whose variants have names in scene files. The first is the default.
macro_rules! choice {
    (
        $(#[$meta:meta])*
        pub enum $name:ident {$(
            $(#[doc = $doc:literal])*
            $variant:ident = $text:literal $(| $alias:literal)*,
        )+}
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[doc = $doc])* $variant,)+
        }

        impl $name {
            /// Every variant, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// Its name in scene files.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }

            /// What it means.
            #[allow(dead_code)]
            pub(crate) const fn doc(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!($($doc),*).trim_ascii(),)+
                }
            }

            /// The variant of this name, in any letter case.
            pub fn named(name: &str) -> Option<Self> {
                [$(($text, Self::$variant), $(($alias, Self::$variant),)*)+]
                    .into_iter()
                    .find_map(|(text, variant)| name.eq_ignore_ascii_case(text).then_some(variant))
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::ALL[0]
            }
        }

        impl $crate::parameter::Typed for $name {
            const SHAPE: $crate::parameter::Shape = $crate::parameter::Shape::Choice(&[$($text),+]);

            fn to_value(&self) -> $crate::parameter::Value {
                $crate::parameter::Value::Name(self.name().into())
            }

            fn from_value(value: &$crate::parameter::Value) -> Option<Self> {
                match value {
                    $crate::parameter::Value::Name(name) => Self::named(name),
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use choice;
