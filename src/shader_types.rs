//! Structs and constants that are written once, in Rust, and declared to shaders from there.

use glam::{IVec2, IVec3, Mat4, UVec2, UVec4, Vec2, Vec3, Vec4};

/// A type with the same bytes in Rust and in WGSL.
pub(crate) trait ShaderType: bytemuck::Pod {
    fn wgsl() -> String;
}

macro_rules! shader_types {
    ($($rust:ty => $wgsl:literal),*) => {$(
        impl ShaderType for $rust {
            fn wgsl() -> String {
                $wgsl.into()
            }
        }
    )*};
}

shader_types!(
    f32 => "f32", Vec2 => "vec2f", Vec3 => "vec3f", Vec4 => "vec4f", Mat4 => "mat4x4f",
    u32 => "u32", UVec2 => "vec2u", UVec4 => "vec4u",
    i32 => "i32", IVec2 => "vec2i", IVec3 => "vec3i"
);

impl<T: ShaderType, const N: usize> ShaderType for [T; N]
where
    [T; N]: bytemuck::Pod,
{
    fn wgsl() -> String {
        format!("array<{}, {N}>", T::wgsl())
    }
}

/// The layout of a struct in Rust, to declare it in WGSL and to check that naga agrees.
#[derive(Debug)]
pub(crate) struct StructLayout {
    pub name: &'static str,
    #[cfg(test)]
    pub size: usize,
    pub fields: &'static [Field],
}

#[derive(Debug)]
pub(crate) struct Field {
    pub name: &'static str,
    pub wgsl: fn() -> String,
    #[cfg(test)]
    pub offset: usize,
}

/// Shader variants are told apart by the names of their structs.
impl PartialEq for StructLayout {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for StructLayout {}

impl std::hash::Hash for StructLayout {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl StructLayout {
    pub fn declaration(&self) -> String {
        let field = |field: &Field| format!("{}: {}, ", field.name, (field.wgsl)());
        format!("struct {} {{ {}}}\n", self.name, self.fields.iter().map(field).collect::<String>())
    }
}

pub(crate) trait ShaderStruct: ShaderType {
    const LAYOUT: &'static StructLayout;
}

/// Defines structs for both languages. Padding must be spelt out, in fields named `pad`.
macro_rules! shader_struct {
    ($($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field:ident: $ty:ty),* $(,)?
    })*) => {$(
        $(#[$meta])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        $vis struct $name {
            $($(#[$field_meta])* pub $field: $ty),*
        }

        impl Default for $name {
            fn default() -> Self {
                bytemuck::Zeroable::zeroed()
            }
        }

        impl $crate::shader_types::ShaderType for $name {
            fn wgsl() -> String {
                stringify!($name).into()
            }
        }

        impl $crate::shader_types::ShaderStruct for $name {
            const LAYOUT: &'static $crate::shader_types::StructLayout =
                &$crate::shader_types::StructLayout {
                    name: stringify!($name),
                    #[cfg(test)]
                    size: size_of::<$name>(),
                    fields: &[$($crate::shader_types::Field {
                        name: stringify!($field),
                        wgsl: <$ty as $crate::shader_types::ShaderType>::wgsl,
                        #[cfg(test)]
                        offset: std::mem::offset_of!($name, $field),
                    }),*],
                };
        }
    )*};
}

/// Defines `u32` constants for both languages, and lists them under the given name.
macro_rules! shader_constants {
    ($list:ident; $($(#[$meta:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$meta])* pub(crate) const $name: u32 = $value;)*
        pub(crate) const $list: &[(&str, u32)] = &[$((stringify!($name), $name)),*];
    };
}

pub(crate) use {shader_constants, shader_struct};

/// One word of the flags whose condition holds.
pub(crate) fn flag_word<const N: usize>(flags: [(u32, bool); N]) -> u32 {
    flags.into_iter().fold(0, |word, (flag, set)| word | (flag * u32::from(set)))
}
