//! A simulation from its input files to its output files, for the command and for the editor.

pub mod carved_files;
pub mod flow_map_file;
pub mod input;
pub mod output_directory;
pub mod ribbon_files;
pub mod river_files;
pub mod solve;
pub mod state_files;
