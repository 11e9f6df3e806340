fn main() {
    // sqlx::migrate! does not tell cargo what it read.
    println!("cargo::rerun-if-changed=migrations");
}
