//! Where the OpenCL library is looked for.

use std::env;

/// The variable that names the libraries to try before the system's loader, separated by `;`.
const VARIABLE: &str = "OPENCL_DYLIB_PATH";

/// Android has no loader. Each vendor keeps its library in a folder of its own choice, and Mali's and
/// PowerVR's may go by another name.
fn on_android(address_bits: u32) -> String {
    let lib = if address_bits == 64 { "lib64" } else { "lib" };
    let names = ["libOpenCL.so", "libOpenCL-pixel.so", "egl/libGLES_mali.so", "libPVROCL.so"];
    let paths = names.into_iter().flat_map(|name| {
        ["/vendor", "/system/vendor", "/system"].map(|root| format!("{root}/{lib}/{name}"))
    });
    Vec::from_iter([names[0].to_owned()].into_iter().chain(paths)).join(";")
}

/// What a worker needs in its environment to find the library.
pub fn library_variable() -> Option<(&'static str, String)> {
    let is_needed = cfg!(target_os = "android") && env::var_os(VARIABLE).is_none();
    is_needed.then(|| (VARIABLE, on_android(usize::BITS)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_phone_is_searched_for_a_library_of_the_programs_own_width() {
        assert!(super::on_android(64).starts_with("libOpenCL.so;/vendor/lib64/libOpenCL.so;"));
        assert!(super::on_android(32).contains(";/vendor/lib/egl/libGLES_mali.so;"));
    }
}
