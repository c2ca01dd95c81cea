//! HTTP/2's frames (RFC 9113), as far as one call to our own daemon needs them. It pads and prioritises nothing.

const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
/// What every server must take in one frame.
pub(crate) const PAYLOAD_LIMIT: usize = 16_384;
/// More than any answer, so that the daemon never waits for room.
const WINDOW: u32 = 1 << 30;
const STREAM_WINDOW_SETTING: [u8; 2] = [0, 4];
const CONNECTION: u32 = 0;
const STREAM: u32 = 1;
const CONTINUATION: u8 = 9;

const END_STREAM: u8 = 1;
const ACKNOWLEDGES: u8 = 1;
const END_HEADERS: u8 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Data = 0,
    Headers = 1,
    Reset = 3,
    Settings = 4,
    Ping = 6,
    GoAway = 7,
    WindowUpdate = 8,
    Other,
}

pub(crate) struct Frame<'f> {
    pub(crate) kind: Kind,
    flags: u8,
    pub(crate) stream: u32,
    pub(crate) payload: &'f [u8],
}

/// All that comes before a request's message.
pub(crate) fn opening(method: &str) -> Vec<u8> {
    let path = ["/longhaul.v1.Longhaul/", method].concat();
    let mut headers = Vec::new();
    for (name, value) in [
        (":method", "POST"),
        (":scheme", "http"),
        (":path", &path),
        ("content-type", "application/grpc"),
        ("te", "trailers"),
    ] {
        // A literal that is not indexed. Each length fits in seven bits.
        headers.push(0);
        for text in [name, value] {
            headers.push(text.len() as u8);
            headers.extend(text.as_bytes());
        }
    }
    let mut bytes = PREFACE.to_vec();
    push(
        &mut bytes,
        Kind::Settings,
        0,
        CONNECTION,
        &[&STREAM_WINDOW_SETTING[..], &WINDOW.to_be_bytes()].concat(),
    );
    push(&mut bytes, Kind::WindowUpdate, 0, CONNECTION, &WINDOW.to_be_bytes());
    push(&mut bytes, Kind::Headers, END_HEADERS, STREAM, &headers);
    bytes
}

pub(crate) fn push_data(bytes: &mut Vec<u8>, data: &[u8], is_last: bool) {
    push(bytes, Kind::Data, if is_last { END_STREAM } else { 0 }, STREAM, data);
}

fn push(bytes: &mut Vec<u8>, kind: Kind, flags: u8, stream: u32, payload: &[u8]) {
    bytes.extend(&(payload.len() as u32).to_be_bytes()[1..]);
    bytes.extend([kind as u8, flags]);
    bytes.extend(stream.to_be_bytes());
    bytes.extend(payload);
}

impl<'f> Frame<'f> {
    /// The frame that `bytes` start with, if all of it is there.
    pub(crate) fn split_from(bytes: &mut &'f [u8]) -> Option<Self> {
        let (&[a, b, c, code, flags, stream @ ..], rest) = bytes.split_first_chunk::<9>()?;
        let payload;
        (payload, *bytes) = rest.split_at_checked(u32::from_be_bytes([0, a, b, c]) as usize)?;
        let known = [
            Kind::Data,
            Kind::Headers,
            Kind::Reset,
            Kind::Settings,
            Kind::Ping,
            Kind::GoAway,
            Kind::WindowUpdate,
        ];
        let kind = match code {
            CONTINUATION => Kind::Headers,
            _ => known.into_iter().find(|&kind| kind as u8 == code).unwrap_or(Kind::Other),
        };
        Some(Self { kind, flags, stream: u32::from_be_bytes(stream), payload })
    }

    pub(crate) fn ends_stream(&self) -> bool {
        matches!(self.kind, Kind::Data | Kind::Headers) && self.flags & END_STREAM != 0
    }

    /// The increment of a window, or the last stream that a leaving server will answer.
    pub(crate) fn number(&self) -> i64 {
        self.payload.first_chunk().map_or(0, |&bytes| u32::from_be_bytes(bytes).into())
    }

    pub(crate) fn stream_window(&self) -> Option<i64> {
        let mut settings = self.payload.as_chunks::<6>().0.iter();
        let &[_, _, value @ ..] = settings.rfind(|setting| setting.starts_with(&STREAM_WINDOW_SETTING))?;
        Some(u32::from_be_bytes(value).into())
    }

    /// For a ping or for settings, unless this is an acknowledgement itself.
    pub(crate) fn push_acknowledgement(&self, bytes: &mut Vec<u8>) {
        if self.flags & ACKNOWLEDGES == 0 {
            push(
                bytes,
                self.kind,
                ACKNOWLEDGES,
                CONNECTION,
                if self.kind == Kind::Ping { self.payload } else { &[] },
            );
        }
    }
}
