//! The file that holds precompiled programs. `docs/bundles.md` gives its layout.

use core::str;

const MAGIC: &[u8; 8] = b"CLOPSBIN";
/// The version of the format that this release writes.
pub const VERSION: u32 = 1;
/// The magic, the version and the length, which no later version may move.
const HEADER_BYTES: usize = 20;
const CHECKSUM_BYTES: usize = 4;

static CRC: crc::Crc<u32, crc::Table<16>> =
    crc::Crc::<u32, crc::Table<16>>::new(&crc::CRC_32_ISO_HDLC);

/// Why some bytes are not a usable bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error("it does not start as a clops bundle does")]
    NotABundle,
    #[error("it has {found} bytes, but should have {expected}")]
    Length { expected: u64, found: u64 },
    #[error("its checksum does not match its contents")]
    Checksum,
    #[error("its contents do not follow the format")]
    Malformed,
    #[error("its format version is {found}, and this release reads {VERSION}")]
    Version { found: u32 },
}

/// The device and the driver that binaries belong to, in OpenCL's own strings.
///
/// Drivers differ in which of the three versions names their build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Identity<'a> {
    /// `CL_DEVICE_NAME`.
    pub device_name: &'a str,
    /// `CL_DEVICE_VERSION`.
    pub device_version: &'a str,
    /// `CL_DRIVER_VERSION`.
    pub driver_version: &'a str,
    /// `CL_PLATFORM_VERSION`.
    pub platform_version: &'a str,
}

impl<'a> Identity<'a> {
    #[doc(hidden)]
    pub fn new(
        [device_name, device_version, driver_version, platform_version]: [&'a str; 4],
    ) -> Self {
        Self { device_name, device_version, driver_version, platform_version }
    }

    /// Each field, after what a message calls it.
    #[doc(hidden)]
    pub fn fields(&self) -> [(&'static str, &'a str); 4] {
        [
            ("device name", self.device_name),
            ("device version", self.device_version),
            ("driver version", self.driver_version),
            ("platform version", self.platform_version),
        ]
    }
}

/// One precompiled program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry<'a> {
    /// The program's name, such as `round-f32`.
    pub name: &'a str,
    /// A checksum of the sources and the options that it was built from.
    pub fingerprint: u64,
    /// What the OpenCL driver made of them.
    pub binary: &'a [u8],
}

impl<'a> Entry<'a> {
    #[doc(hidden)]
    pub fn new(name: &'a str, fingerprint: u64, binary: &'a [u8]) -> Self {
        Self { name, fingerprint, binary }
    }
}

/// The general program in an entry's name, and the outline if that is of a pass's own kernel.
#[doc(hidden)]
pub fn program_and_outline(name: &str) -> (&str, Option<&str>) {
    name.split_once(' ').map_or((name, None), |(program, outline)| (program, Some(outline)))
}

/// A bundle whose checksum and structure were verified.
#[derive(Clone, Copy, Debug)]
pub struct Bundle<'a> {
    identity: Identity<'a>,
    entries: &'a [u8],
}

impl<'a> Bundle<'a> {
    /// Verifies `bytes`, which may have any alignment, and borrows from them.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut header = Reader(bytes.strip_prefix(MAGIC).ok_or(Error::NotABundle)?);
        let version = header.array().map(u32::from_le_bytes);
        let stated = header.array().map(u64::from_le_bytes).unwrap_or_default();
        let (expected, found) =
            (stated.max((HEADER_BYTES + CHECKSUM_BYTES) as u64), bytes.len() as u64);
        if expected != found {
            return Err(Error::Length { expected, found });
        }
        let (contents, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
        if CRC.checksum(contents).to_le_bytes() != checksum {
            return Err(Error::Checksum);
        }
        match version {
            Some(VERSION) => Self::read(Reader(&contents[HEADER_BYTES..])).ok_or(Error::Malformed),
            _ => Err(Error::Version { found: version.unwrap_or_default() }),
        }
    }

    fn read(mut body: Reader<'a>) -> Option<Self> {
        let identity = Identity::new([body.text()?, body.text()?, body.text()?, body.text()?]);
        let entries = body.0;
        while !body.0.is_empty() {
            body.entry()?;
        }
        Some(Self { identity, entries })
    }

    /// What the bundle was built for.
    pub fn identity(&self) -> Identity<'a> {
        self.identity
    }

    /// The programs in it.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let mut reader = Reader(self.entries);
        core::iter::from_fn(move || reader.entry())
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn blob(&mut self) -> Option<&'a [u8]> {
        let len = u64::from_le_bytes(self.array()?);
        self.0.split_off(..usize::try_from(len).ok()?)
    }

    fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.blob()?).ok()
    }

    fn entry(&mut self) -> Option<Entry<'a>> {
        Some(Entry::new(self.text()?, u64::from_le_bytes(self.array()?), self.blob()?))
    }
}

/// The bytes of a bundle, in a vector of the caller's, as this crate does not allocate.
#[doc(hidden)]
pub fn write<V: Default + Extend<u8> + AsMut<[u8]>>(identity: &Identity, entries: &[Entry]) -> V {
    let blob = |bytes: &mut V, blob: &[u8]| {
        bytes.extend((blob.len() as u64).to_le_bytes());
        bytes.extend(blob.iter().copied());
    };
    let mut bytes = V::default();
    bytes.extend(MAGIC.iter().copied().chain(VERSION.to_le_bytes()).chain([0; 8]));
    identity.fields().iter().for_each(|(_, text)| blob(&mut bytes, text.as_bytes()));
    for entry in entries {
        blob(&mut bytes, entry.name.as_bytes());
        bytes.extend(entry.fingerprint.to_le_bytes());
        blob(&mut bytes, entry.binary);
    }
    let length = (bytes.as_mut().len() + CHECKSUM_BYTES) as u64;
    bytes.as_mut()[HEADER_BYTES - 8..HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
    let checksum = CRC.checksum(bytes.as_mut());
    bytes.extend(checksum.to_le_bytes());
    bytes
}
