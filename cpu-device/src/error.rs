//! Why a program cannot be loaded or a launch cannot run.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{kernel}` needs {bytes} bytes of private memory for each work-item, and the limit is {limit}")]
    PrivateMemory { kernel: String, bytes: u64, limit: u64 },
    #[error("a work-group of `{kernel}` needs more than {limit} bytes of private memory; try a smaller local size")]
    GroupMemory { kernel: String, limit: u64 },
    #[error("the system has no memory for {what}: {reason}")]
    OutOfMemory { what: &'static str, reason: String },
    #[error("the device has no function called `{0}`")]
    UnknownHostFunction(String),
    #[error("cannot load the debug image: {0}")]
    DebugImage(String),
    #[error("the kernel has not run for long enough to repay optimising {size} instructions")]
    NotYetRepaid { size: usize },
    #[error("the wide back end cannot take the kernel: {0}")]
    NotWide(String),
    #[error("internal error: cannot generate code for `{function}`: {reason}")]
    CodeGeneration { function: String, reason: String },
}

impl Error {
    pub(crate) fn out_of_memory(what: &'static str, reason: impl ToString) -> Self {
        Self::OutOfMemory { what, reason: reason.to_string() }
    }
}
