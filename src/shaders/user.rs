//! A caller's WGSL: checked on its own, so that errors have its line numbers, and then renamed, so
//! that it can join any built-in shader.

use std::{
    error::Error as _,
    hash::{BuildHasher, Hash, Hasher},
    sync::Arc,
};

use naga::{
    Scalar, SourceLocation, TypeInner, VectorSize,
    valid::{Capabilities, ValidationFlags, Validator},
};

use crate::{Error, Result};

/// No built-in name starts with it.
const PREFIX: &str = "user_";
const SIGNATURE: &str = "fn sdf(point: vec3f, parameters: vec4f) -> f32";
/// Calls the function from both stages, so that what either of them forbids is refused.
const CALLERS: &str = "
@compute @workgroup_size(1) fn user_compute() { _ = sdf(vec3<f32>(), vec4<f32>()); }
@fragment fn user_fragment() { _ = sdf(vec3<f32>(), vec4<f32>()); }";

/// Valid WGSL in which every name at module scope has the prefix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct UserSource {
    hash: u64,
    pub text: Arc<str>,
}

impl Hash for UserSource {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

impl UserSource {
    pub fn distance_function(source: &str) -> Result<Self> {
        let module = compile(source)?;
        let tokens = tokens(source);
        let at = |token: &str| {
            let start = (token.as_ptr().addr() - source.as_ptr().addr()) as u32;
            Some(naga::Span::new(start, start).location(source))
        };
        let foreign = ["@", "override", "enable", "requires", "diagnostic"];
        let outermost = tokens.iter().filter(|token| token.depth == 0).map(|token| token.text);
        if let Some(token) = outermost.into_iter().find(|text| foreign.contains(text)) {
            let why = "bindings, overrides, directives and entry points are not allowed here";
            return Err(error(at(token), why));
        }
        let found = module.functions.iter().find(|(_, it)| it.name.as_deref() == Some("sdf"));
        let place = found.map(|(handle, _)| module.functions.get_span(handle).location(source));
        if !found.is_some_and(|(_, function)| has_signature(&module, function)) {
            return Err(error(place, &format!("there must be a function `{SIGNATURE}`")));
        }
        let staged = "`sdf` may not use derivatives, `discard`, barriers or workgroup memory";
        compile(&format!("{source}{CALLERS}")).map_err(|_| error(place, staged))?;

        let text: Arc<str> = renamed(source, &tokens).into();
        Ok(Self { hash: rustc_hash::FxBuildHasher.hash_one(&text), text })
    }
}

fn compile(source: &str) -> Result<naga::Module> {
    let module = naga::front::wgsl::parse_str(source).map_err(|failure| {
        // Where a use conflicts with a declaration, the use tends to come later.
        let places = failure.labels().map(|(span, _)| span.location(source));
        error(places.max_by_key(|place| place.offset), failure.message())
    })?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::default());
    validator.validate(&module).map_err(|failure| {
        let causes = std::iter::successors(failure.source(), |&cause| cause.source());
        let message = causes.fold(failure.to_string(), |all, cause| format!("{all}: {cause}"));
        // The spans go from the function inwards.
        error(failure.spans().last().map(|(span, _)| span.location(source)), &message)
    })?;
    Ok(module)
}

fn error(place: Option<SourceLocation>, message: &str) -> Error {
    let (line, column) = place.map_or((1, 1), |place| (place.line_number, place.line_position));
    Error::Shader { line, column, message: message.into() }
}

fn has_signature(module: &naga::Module, function: &naga::Function) -> bool {
    let vector = |size| TypeInner::Vector { size, scalar: Scalar::F32 };
    let wanted =
        [vector(VectorSize::Tri), vector(VectorSize::Quad), TypeInner::Scalar(Scalar::F32)];
    let types = function.arguments.iter().map(|argument| argument.ty);
    let types = types.chain(function.result.as_ref().map(|result| result.ty));
    function.arguments.len() == 2 && types.map(|ty| &module.types[ty].inner).eq(&wanted)
}

/// A word, a number or one other character.
struct Token<'a> {
    text: &'a str,
    start: usize,
    /// How many braces it is in.
    depth: u32,
}

/// Without comments and spaces. The source must have been parsed.
fn tokens(source: &str) -> Vec<Token<'_>> {
    let is_blank = |it: char| it.is_whitespace() || matches!(it, '\u{200e}' | '\u{200f}');
    let is_word = |it: char| it == '_' || !(it.is_ascii_punctuation() || is_blank(it));
    let breaks = ['\n', '\u{b}', '\u{c}', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
    let (mut tokens, mut start, mut depth, mut comments) = (Vec::new(), 0, 0, 0);
    while let Some(first) = source[start..].chars().next() {
        let rest = &source[start..];
        start += if rest.starts_with("/*") {
            comments += 1;
            2
        } else if comments > 0 && rest.starts_with("*/") {
            comments -= 1;
            2
        } else if comments > 0 || is_blank(first) {
            first.len_utf8()
        } else if rest.starts_with("//") {
            rest.find(breaks).unwrap_or(rest.len())
        } else {
            let length = rest.find(|it| !is_word(it)).unwrap_or(rest.len()).max(1);
            depth = depth + u32::from(first == '{') - u32::from(first == '}');
            tokens.push(Token { text: &rest[..length], start, depth });
            length
        };
    }
    tokens
}

/// A local that shadows a renamed name is renamed too, so it still does.
fn renamed(source: &str, tokens: &[Token]) -> String {
    let declares = |token: &Token| {
        token.depth == 0 && ["fn", "const", "struct", "alias", "var"].contains(&token.text)
    };
    let text = |index: usize| tokens.get(index).map_or("", |token| token.text);
    let declared = (0..tokens.len()).filter(|&index| declares(&tokens[index])).map(|index| {
        let space = tokens[index..].iter().position(|token| token.text == ">");
        text(index + 1 + space.filter(|_| text(index + 1) == "<").unwrap_or(0))
    });
    let declared: Vec<_> = declared.collect();

    let (mut result, mut copied, mut in_struct) = (String::new(), 0, false);
    for (index, token) in tokens.iter().enumerate() {
        if declares(token) {
            in_struct = token.text == "struct";
        }
        let is_member = [".", "@"].contains(&text(index.wrapping_sub(1)))
            || (in_struct && text(index + 1) == ":");
        if !is_member && (declared.contains(&token.text) || token.text.starts_with(PREFIX)) {
            result.extend([&source[copied..token.start], PREFIX]);
            copied = token.start;
        }
    }
    result + &source[copied..] + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_at_module_scope_are_renamed() {
        let source = "
            struct $Surface { @size(16) x: f32, size: f32 } // const point
            const $x = 1.0; /* /* fn */ fn point */ const $size = 2.0;
            var<private> $camera: $Surface;
            fn $distance($user_x: vec3f) -> f32 { return $user_x.x + $camera.size + $x; }
            fn $sdf(point: vec3f, p: vec4f) -> f32 { let $x = $size; return $distance(point) * $x; }";
        let result = UserSource::distance_function(&source.replace('$', "")).unwrap();
        assert_eq!(*result.text, source.replace('$', PREFIX) + "\n");
    }

    #[test]
    fn errors_have_the_callers_line() {
        let function = |body: &str| format!("\nfn sdf(p: vec3f, v: vec4f) -> f32 {{\n\n{body}\n}}");
        for (source, expected) in [
            (function("return lenght(p);"), 4),
            (function("return p;"), 4),
            (function("return 1.0 +;"), 4),
            (function("return dpdx(p.x);"), 2),
            (function("workgroupBarrier(); return 1.0;"), 2),
            (function("return 1.0;") + "\n@group(0) @binding(0) var<uniform> u: f32;", 6),
            ("\n\nfn sdf(p: vec3f) -> f32 { return 1.0; }".into(), 3),
            (String::new(), 1),
        ] {
            let result = UserSource::distance_function(&source);
            assert!(
                matches!(result, Err(Error::Shader { line, .. }) if line == expected),
                "{result:?}"
            );
        }
    }
}
