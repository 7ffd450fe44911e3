//! What the benchmarks share. `FLOWMAT_BENCH_BINARY` names another build of the command.
#![allow(dead_code, reason = "each benchmark uses a part")]

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

/// A scratch folder in which to run programs.
pub struct Bench(tempfile::TempDir);

impl Bench {
    pub fn new() -> Self {
        let bench = Self(tempfile::tempdir().unwrap());
        print!("{}", bench.flowmat(&["devices"]));
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn binary() -> String {
        std::env::var("FLOWMAT_BENCH_BINARY").unwrap_or(env!("CARGO_BIN_EXE_flowmat").into())
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.0.path());
        command
    }

    /// Returns what the program printed.
    pub fn run(&self, program: &str, args: &[&str]) -> String {
        let output = self.command(program, args).output().expect(program);
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn flowmat(&self, args: &[&str]) -> String {
        self.run(&Self::binary(), args)
    }

    /// What `flowmat bench` reports.
    pub fn report(&self, args: &[&str]) -> serde_json::Value {
        serde_json::from_str(&self.flowmat(&[&["bench", "--json"], args].concat())).unwrap()
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn median_ms<T>(runs: usize, mut work: impl FnMut() -> T) -> f64 {
    let time = |_| {
        let start = Instant::now();
        let _result = std::hint::black_box(work());
        start.elapsed().as_secs_f64() * 1e3
    };
    median((0..runs).map(time).collect())
}
