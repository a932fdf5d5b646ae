//! Rebuilds the crate when a file that it embeds is added, changed or removed.

fn main() {
    for folder in ["plans", "templates", "kernels"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
