//! Denoising through Intel's Open Image Denoise 2, which is loaded when it is asked for.

use std::ffi::{CStr, OsString, c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::ptr;

use libloading::Library;

use crate::{Capture, Error, Extra, Picture, Result};

/// Names the library's file, if the system would not find it.
const PATH_VARIABLE: &str = "LAMPION_OIDN";
const LIBRARY: &str = cfg_select! {
    target_os = "windows" => "OpenImageDenoise.dll",
    target_os = "macos" => "libOpenImageDenoise.2.dylib",
    _ => "libOpenImageDenoise.so.2",
};
const DEVICE_TYPE_CPU: c_int = 1;
const FORMAT_FLOAT3: c_int = 3;

type Handle = *mut c_void;

/// Declares the functions of `oidn.h` that are used, and their lookup.
macro_rules! functions {
    ($($field:ident = $symbol:literal: fn($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        struct Functions {
            $($field: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Functions {
            fn of(library: &Library) -> std::result::Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of `oidn.h`, and the library is never unloaded.
                Ok(unsafe { Self { $($field: *library.get($symbol)?,)* } })
            }
        }
    };
}

functions! {
    new_device = b"oidnNewDevice": fn(c_int) -> Handle;
    commit_device = b"oidnCommitDevice": fn(Handle);
    device_error = b"oidnGetDeviceError": fn(Handle, *mut *const c_char) -> c_int;
    release_device = b"oidnReleaseDevice": fn(Handle);
    new_filter = b"oidnNewFilter": fn(Handle, *const c_char) -> Handle;
    set_image = b"oidnSetSharedFilterImage": fn(Handle, *const c_char, *mut c_void, c_int, usize, usize, usize, usize, usize);
    set_bool = b"oidnSetFilterBool": fn(Handle, *const c_char, bool);
    commit_filter = b"oidnCommitFilter": fn(Handle);
    execute_filter = b"oidnExecuteFilter": fn(Handle);
    release_filter = b"oidnReleaseFilter": fn(Handle);
}

/// Open Image Denoise on the CPU. Load it before rendering, so that its absence costs no time.
pub struct Denoiser {
    functions: Functions,
    device: Handle,
}

impl Denoiser {
    /// The name of the layer that it makes.
    pub const LAYER: &str = "denoised";
    /// The layers that guide it, if a capture has them.
    pub const GUIDES: [Extra; 2] = [Extra::Albedo, Extra::Normal];

    /// Loads the file that `LAMPION_OIDN` names, or else the system's library.
    pub fn load() -> Result<Self> {
        let path = std::env::var_os(PATH_VARIABLE).unwrap_or_else(|| OsString::from(LIBRARY));
        let missing = |cause| {
            Error::Denoiser(format!(
                "Open Image Denoise 2 cannot be loaded ({cause}); get it from https://www.openimagedenoise.org or with \
                 `conda install -c conda-forge openimagedenoise`, and set {PATH_VARIABLE} to the path of {LIBRARY}"
            ))
        };
        // SAFETY: loading runs the library's initialisers, which the user has asked for. It stays loaded, because
        // its threads may outlive a device.
        let library = ManuallyDrop::new(unsafe { Library::new(path) }.map_err(missing)?);
        let functions = Functions::of(&library).map_err(missing)?;
        // SAFETY: any device type may be asked for. Failure gives a null handle, which `check` reports.
        let denoiser = Self { device: unsafe { (functions.new_device)(DEVICE_TYPE_CPU) }, functions };
        denoiser.check().map_err(|cause| {
            Error::Denoiser(format!(
                "{cause}; if its CPU module or TBB cannot be loaded, add their folder to the library path"
            ))
        })?;
        // SAFETY: `check` has ruled out a null device.
        unsafe { (denoiser.functions.commit_device)(denoiser.device) };
        denoiser.check().map(|()| denoiser)
    }

    /// Adds the layer [`Denoiser::LAYER`] to `capture`, and marks it as biased. The picture stays as it is.
    pub fn denoise(&self, capture: &mut Capture) -> Result<()> {
        let mut color = capture.layer(None)?;
        let [mut albedo, normal] = Self::GUIDES.map(|guide| capture.layer(Some(guide.name())).ok());
        // The library has no network for normals alone.
        let mut normal = normal.filter(|_| albedo.is_some());
        let mut output = color.clone();
        let images = [
            (c"color", Some(&mut color)),
            (c"albedo", albedo.as_mut()),
            (c"normal", normal.as_mut()),
            (c"output", Some(&mut output)),
        ];
        self.filter(images.into_iter().filter_map(|(name, picture)| Some((name, picture?))))?;
        capture.set_layer(Some(Self::LAYER), &output);
        if let Some(identity) = &mut capture.identity {
            identity.biased_layers = vec![Self::LAYER.into()];
        }
        Ok(())
    }

    fn filter<'a>(&self, images: impl Iterator<Item = (&'static CStr, &'a mut Picture)>) -> Result<()> {
        let Functions { new_filter, set_image, set_bool, commit_filter, execute_filter, release_filter, .. } =
            self.functions;
        // SAFETY: the device is live, and the name ends in a zero.
        let filter = unsafe { new_filter(self.device, c"RT".as_ptr()) };
        self.check()?;
        // SAFETY: `check` has ruled out a null filter. The names end in a zero. Each picture is `width × height` packed
        // triples of floats, and is borrowed exclusively until after the filter's release.
        unsafe {
            for (name, Picture { width, height, pixels }) in images {
                let (width, height) = (*width as usize, *height as usize);
                set_image(filter, name.as_ptr(), pixels.as_mut_ptr().cast(), FORMAT_FLOAT3, width, height, 0, 0, 0);
            }
            set_bool(filter, c"hdr".as_ptr(), true);
            commit_filter(filter);
            execute_filter(filter);
            release_filter(filter);
        }
        self.check()
    }

    /// Fails with the first error since the last call.
    fn check(&self) -> Result<()> {
        let mut message = ptr::null();
        // SAFETY: a null device stands for errors that belong to none.
        if unsafe { (self.functions.device_error)(self.device, &mut message) } == 0 {
            return Ok(());
        }
        // SAFETY: a message is a C string that lives until the next call.
        let cause = (!message.is_null()).then(|| unsafe { CStr::from_ptr(message) }.to_string_lossy());
        Err(Error::Denoiser(format!("Open Image Denoise failed: {}", cause.unwrap_or_default())))
    }
}

impl Drop for Denoiser {
    fn drop(&mut self) {
        if !self.device.is_null() {
            // SAFETY: the device is live, and is not used again.
            unsafe { (self.functions.release_device)(self.device) };
        }
    }
}
