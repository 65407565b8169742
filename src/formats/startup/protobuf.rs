//! The files and names that generated code registers. Mirrors reflect/protoregistry of the protobuf runtime.

use std::io::Read;

use prost::Message;

use super::{Claim, GoFile};
use crate::formats::tokens::{self, Token};

pub const RUNTIME: &str = "google.golang.org/protobuf/runtime/protoimpl";
/// From v1.4.0 on it registers with the new runtime. gogo/protobuf has a registry of its own.
pub const OLD_RUNTIME: &str = "github.com/golang/protobuf/proto";
const MAX_DESCRIPTOR: u64 = 16 << 20;

/// As much of a `FileDescriptorProto` as the registry looks at.
#[derive(Message)]
struct File {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    package: String,
    #[prost(message, repeated, tag = "4")]
    messages: Vec<MessageType>,
    #[prost(message, repeated, tag = "5")]
    enums: Vec<Enum>,
    #[prost(message, repeated, tag = "6")]
    services: Vec<Named>,
    #[prost(message, repeated, tag = "7")]
    extensions: Vec<Extension>,
}

#[derive(Message)]
struct Named {
    #[prost(string, tag = "1")]
    name: String,
}

#[derive(Message)]
struct MessageType {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, repeated, tag = "3")]
    messages: Vec<MessageType>,
    #[prost(message, repeated, tag = "6")]
    extensions: Vec<Extension>,
}

#[derive(Message)]
struct Enum {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, repeated, tag = "2")]
    values: Vec<Named>,
}

#[derive(Message)]
struct Extension {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    extendee: String,
    #[prost(int32, tag = "3")]
    number: i32,
}

pub fn claims(file: &GoFile) -> Vec<Claim> {
    descriptor(file.text)
        .and_then(|bytes| File::decode(&bytes[..]).ok())
        .map_or(Vec::new(), |file| file.claims())
}

fn descriptor(text: &str) -> Option<Vec<u8>> {
    let find = |needle: &str| memchr::memmem::find(text.as_bytes(), needle.as_bytes());
    if let Some(at) = find("_rawDesc = ") {
        return literal(&text[at..]);
    }
    // The oldest generators wrote it with gzip.
    let import = text[..find(&format!("\"{OLD_RUNTIME}\""))?].lines().next_back().unwrap_or_default();
    let qualifier = import.split_whitespace().rfind(|word| *word != "import").unwrap_or("proto");
    // A file of gogo/protobuf may register with both runtimes, so the call has to be this one's.
    [' ', '\t'].iter().find_map(|space| find(&format!("{space}{qualifier}.RegisterFile(")))?;
    let (packed, mut bytes) = (literal(&text[find("\nvar fileDescriptor")?..])?, Vec::new());
    flate2::read::GzDecoder::new(&packed[..]).take(MAX_DESCRIPTOR).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// The value of the declaration that the text starts in: a list of bytes, or strings that are added up.
fn literal(text: &str) -> Option<Vec<u8>> {
    let is_blank = |at: &usize| text[at + 1..].trim_start_matches('\r').starts_with('\n');
    let end = memchr::memchr_iter(b'\n', text.as_bytes()).find(is_blank).unwrap_or(text.len());
    let bytes = |token: &Token| match token.text.as_bytes() {
        [b'0', b'x', ..] => u8::from_str_radix(&token.text[2..], 16).ok().map(|byte| vec![byte]),
        [b'"', body @ .., b'"'] => unescape(body),
        _ => Some(Vec::new()),
    };
    Some(tokens::scan(&text[..end]).list.iter().map(bytes).collect::<Option<Vec<_>>>()?.concat())
}

/// The bytes of a Go string, which need not be UTF-8.
fn unescape(mut body: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(body.len());
    while let Some(at) = memchr::memchr(b'\\', body) {
        let number = |digits: usize| {
            u32::from_str_radix(str::from_utf8(body.get(at + 2..at + 2 + digits)?).ok()?, 16).ok()
        };
        bytes.extend(&body[..at]);
        let digits = match *body.get(at + 1)? {
            b'x' => number(2).map(|byte| bytes.push(byte as u8)).map(|()| 2)?,
            kind @ (b'u' | b'U') => {
                let digits = if kind == b'u' { 4 } else { 8 };
                bytes.extend(char::from_u32(number(digits)?)?.to_string().bytes());
                digits
            }
            letter => {
                bytes.push(
                    b"abtnvfr"
                        .iter()
                        .position(|known| *known == letter)
                        .map_or(letter, |place| 7 + place as u8),
                );
                0
            }
        };
        body = &body[at + 2 + digits..];
    }
    Some([&bytes, body].concat())
}

impl File {
    /// Those that are declared inside messages too. Their names are the message's own, and their numbers are not.
    fn all_extensions(&self) -> Vec<&Extension> {
        let mut extensions: Vec<&Extension> = self.extensions.iter().collect();
        let mut open: Vec<&MessageType> = self.messages.iter().rev().collect();
        while let Some(message) = open.pop() {
            extensions.extend(&message.extensions);
            open.extend(message.messages.iter().rev());
        }
        extensions
    }

    /// In the order in which the runtime tries them, since it names the first that conflicts.
    fn claims(&self) -> Vec<Claim> {
        // The values of an enum are in the scope that holds the enum.
        let enums = self
            .enums
            .iter()
            .flat_map(|found| found.values.iter().map(|value| &value.name).chain([&found.name]));
        let names = self
            .services
            .iter()
            .map(|found| &found.name)
            .chain(self.extensions.iter().map(|found| &found.name))
            .chain(self.messages.iter().map(|found| &found.name))
            .chain(enums);
        let names = names.map(|name| {
            Claim::ProtoName(if self.package.is_empty() {
                name.clone()
            } else {
                format!("{}.{name}", self.package)
            })
        });
        let ends = self
            .package
            .match_indices('.')
            .map(|(at, _)| at)
            .chain([self.package.len()])
            .filter(|end| *end > 0);
        let packages = ends.map(|end| Claim::ProtoPackage(self.package[..end].to_owned()));
        let numbers = self.all_extensions().into_iter().map(|found| {
            Claim::ProtoExtension(found.extendee.trim_start_matches('.').to_owned(), found.number)
        });
        [Claim::ProtoFile(self.name.clone())]
            .into_iter()
            .chain(packages.rev())
            .chain(names.rev())
            .chain(numbers)
            .collect()
    }
}
