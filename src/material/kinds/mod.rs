//! One module for each file in `shaders/materials/`, of the same name. It declares a struct of that name in
//! CamelCase, a constant `DECLARATION`, and the struct's `KindDefinition`.

pub mod flow;
pub mod lit;
pub mod river;
pub mod terrain;
pub mod texture;
pub mod water;
