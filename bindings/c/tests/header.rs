//! Holds `include/clops.h` to the source. With `CLOPS_RENEW` set, it rewrites the header instead.

#[test]
fn the_header_is_up_to_date() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let mut generated = Vec::new();
    let builder = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs");
    builder.generate().unwrap().write(&mut generated);
    if std::env::var_os("CLOPS_RENEW").is_some() {
        std::fs::write("include/clops.h", &generated).unwrap();
    }
    assert!(
        std::fs::read("include/clops.h").unwrap() == generated,
        "run `make -C bindings/c header`"
    );
}
