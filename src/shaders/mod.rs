//! From the files under `wgsl/` to complete shaders and a list of what they bind.

mod interface;
mod link;
#[cfg(test)]
mod tests;
mod user;

pub(crate) use interface::{Interface, Slot};
pub(crate) use link::{FILES, link};
use smallvec::SmallVec;
pub(crate) use user::UserSource;

use crate::shader_types::StructLayout;

/// One way of compiling one file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// Its path under `wgsl/`, without the extension.
    pub module: &'static str,
    pub flags: SmallVec<[&'static str; 8]>,
    pub params: Option<&'static StructLayout>,
    /// A caller's code, which the file calls.
    pub user: Option<UserSource>,
}
