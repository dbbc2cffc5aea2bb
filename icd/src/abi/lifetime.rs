//! What the system's loader calls. The library is never unloaded, since its threads outlive the host's last call.

use crate::runtime::mistakes::close_the_run;

std::cfg_select! {
    windows => {
        use std::ffi::c_void;

        use windows_sys::Win32::System::LibraryLoader::{
            GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
        };

        const PROCESS_DETACH: u32 = 0;
        const PROCESS_ATTACH: u32 = 1;

        #[unsafe(no_mangle)]
        extern "system" fn DllMain(mut module: *mut c_void, reason: u32, _: *mut c_void) -> i32 {
            let pin = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
            match reason {
                // SAFETY: a module's handle is an address within it.
                PROCESS_ATTACH => _ = unsafe { GetModuleHandleExW(pin, module.cast(), &mut module) },
                PROCESS_DETACH => close_the_run(),
                _ => {}
            }
            1
        }
    }
    _ => {
        // `build.rs` tells the linker that the library stays.
        #[used]
        #[unsafe(link_section = ".fini_array")]
        static AT_EXIT: extern "C" fn() = close_the_run;
    }
}
