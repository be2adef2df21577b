//! The recorder, between a bare socket and a stub that sends exact bytes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use projections::usage::Tokens;
use token_harness::live::recorder::{Recorder, Tape, Upstream};

use crate::support::Home;

const MESSAGES: &str = concat!(
    "event: message_start\r\n",
    r#"data: {"type":"message_start","message":{"id":"m1","model":"claude-x","usage":{"input_tokens":7,"#,
    r#""cache_read_input_tokens":100,"cache_creation_input_tokens":30,"#,
    r#""cache_creation":{"ephemeral_1h_input_tokens":20},"output_tokens":1}}}"#,
    "\r\n\r\n",
    r#"data: {"type":"content_block_delta","delta":{"text":"é \"usage\": {\"input_tokens\": 9}"}}"#,
    "\n\n",
    r#"data: {"type":"message_delta","usage":{"input_tokens":8,"output_tokens":42}}"#,
    "\n\n",
);
const MESSAGES_USAGE: Tokens = tokens([8, 100, 10, 20, 42]);
const STREAM: &str = "content-type: text/event-stream\r\n";

const fn tokens([input, cache_read, cache_write_5m, cache_write_1h, output]: [u64; 5]) -> Tokens {
    Tokens { input, cache_read, cache_write_5m, cache_write_1h, output, web_searches: 0 }
}

fn read_head(stream: &mut impl BufRead) -> String {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert_ne!(stream.read_line(&mut head).unwrap(), 0, "{head}");
    }
    head
}

/// Takes one request, lets `respond` write the rest of a 200, and gives the request's head and body.
fn stub(
    respond: impl FnOnce(&mut TcpStream) + Send + 'static,
) -> (String, JoinHandle<(String, Vec<u8>)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let thread = thread::spawn(move || {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let head = read_head(&mut stream);
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.unwrap().parse().unwrap()];
        stream.read_exact(&mut body).unwrap();
        stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\n").unwrap();
        respond(stream.get_mut());
        (head, body)
    });
    (url, thread)
}

/// Sends a request, and gives the response's head and the stream at its body.
fn post(url: &str, path: &str, headers: &str, body: &[u8]) -> (String, BufReader<TcpStream>) {
    let mut stream = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
    let length = body.len();
    let head = format!(
        "POST {path} HTTP/1.1\r\nhost: x\r\nconnection: close\r\n{headers}content-length: {length}\r\n\r\n"
    );
    stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
    let mut stream = BufReader::new(stream);
    (read_head(&mut stream), stream)
}

fn recorder(home: &Home, url: &str) -> Recorder {
    Recorder::start(&home.host(), &Upstream::parse(url, "/v1").unwrap(), &home.path("wire"))
        .unwrap()
}

/// The usage recorded for a response that comes in chunks of `size` bytes, and arrives unchanged.
fn usage_of(path: &str, headers: &str, body: &[u8], size: usize) -> Option<Tokens> {
    let (home, head, sent) =
        (Home::new(), format!("{headers}transfer-encoding: chunked\r\n\r\n"), body.to_vec());
    let (url, _) = stub(move |stream| {
        stream.write_all(head.as_bytes()).unwrap();
        for chunk in sent.chunks(size).chain([&[][..]]) {
            let length = format!("{:x}\r\n", chunk.len());
            stream.write_all(&[length.as_bytes(), chunk, b"\r\n"].concat()).unwrap();
        }
    });
    let recorder = recorder(&home, &url);
    let (_, mut stream) = post(recorder.url(), path, "", b"{}");
    let mut received = Vec::<u8>::new();
    loop {
        let mut line = String::new();
        stream.read_line(&mut line).unwrap();
        let mut chunk = vec![0; usize::from_str_radix(line.trim(), 16).unwrap() + 2];
        stream.read_exact(&mut chunk).unwrap();
        received.extend(&chunk[..chunk.len() - 2]);
        if chunk.len() == 2 {
            break;
        }
    }
    assert_eq!(received, body);
    recorder.finish().unwrap();
    Tape::read(&home.path("wire")).unwrap().exchanges[0].usage
}

#[test]
fn events_are_read_however_they_are_split_or_compressed() {
    let plain = MESSAGES.as_bytes();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(plain).unwrap();
    // A Brotli stream of one uncompressed block.
    let header = ((plain.len() as u32 - 1) << 4 | 1 << 20).to_le_bytes();
    for (encoding, body) in [
        ("identity", plain.to_vec()),
        ("gzip", gzip.finish().unwrap()),
        ("zstd", zstd::encode_all(plain, 1).unwrap()),
        ("br", [&header[..3], plain, &[3]].concat()),
    ] {
        for size in [1, 7, 4096] {
            let headers = format!("{STREAM}content-encoding: {encoding}\r\n");
            let usage = usage_of("/v1/messages?beta=true", &headers, &body, size);
            assert_eq!(usage, Some(MESSAGES_USAGE), "{encoding}, {size}");
        }
    }
}

#[test]
fn cached_input_is_a_part_of_openais_input() {
    let response = r#"{"id":"r1","model":"gpt-x","usage":{"input_tokens":100,
        "input_tokens_details":{"cached_tokens":60},"output_tokens":5}}"#;
    let event =
        format!(r#"data: {{"type":"response.completed","response":{response}}}"#).replace('\n', "");
    for (headers, body) in
        [(STREAM, event.as_str()), ("content-type: application/json\r\n", response)]
    {
        assert_eq!(
            usage_of("/v1/responses", headers, body.as_bytes(), 5),
            Some(tokens([40, 60, 0, 0, 5]))
        );
    }
}

#[test]
fn missing_usage_is_null() {
    let cut = &MESSAGES[..MESSAGES.find("message_delta").unwrap()];
    for body in [cut, "data: {\"type\":\"message_stop\"}\n\n", "data: {\"usage\":{}}\n\n"] {
        assert_eq!(usage_of("/v1/messages", STREAM, body.as_bytes(), 64), None);
    }
    let lying = format!("{STREAM}content-encoding: gzip\r\n");
    assert_eq!(usage_of("/v1/messages", &lying, MESSAGES.as_bytes(), 64), None);
}

#[test]
fn requests_pass_whole_and_credentials_are_not_stored() {
    let (home, (go_on, wait)) = (Home::new(), mpsc::channel());
    let (url, seen) = stub(move |stream| {
        let headers =
            "x-codex-primary-used-percent: 12.5\r\nx-codex-turn-state: hush\r\nrequest-id: r9";
        write!(stream, "{headers}\r\ncontent-length: 11\r\n\r\nfirst").unwrap();
        wait.recv().unwrap();
        stream.write_all(b"second").unwrap();
    });
    let recorder = recorder(&home, &format!("{url}/backend-api/codex/"));
    let text = br#"{ "model" : "gpt-x" }"#;
    let packed = zstd::encode_all(&text[..], 1).unwrap();
    let headers = "authorization: Bearer hush-hush\r\ncontent-encoding: zstd\r\n";
    let (head, mut stream) = post(recorder.url(), "/v1/responses?key=hush", headers, &packed);
    assert!(head.contains("request-id: r9"), "{head}");
    // The stub holds the rest back until the start has come through.
    stream.read_exact(&mut [0; 5]).unwrap();
    go_on.send(()).unwrap();
    assert_eq!(std::io::read_to_string(stream).unwrap(), "second");

    let (head, body) = seen.join().unwrap();
    assert!(head.starts_with("POST /backend-api/codex/responses?key=hush "), "{head}");
    assert!(
        head.contains(headers.lines().next().unwrap()) && head.contains(&url["http://".len()..])
    );
    assert_eq!(body, packed);
    assert_eq!(recorder.finish().unwrap(), ["hush-hush"]);
    assert_eq!(std::fs::read(home.path("wire/request-0001.json")).unwrap(), text);
    assert!(!std::fs::read_to_string(home.path("wire/usage.jsonl")).unwrap().contains("hush"));
    let exchange = Tape::read(&home.path("wire")).unwrap().exchanges.remove(0);
    assert_eq!((exchange.used_percent(), exchange.response_bytes), (Some(12.5), 11));
    assert_eq!(exchange.model, Some("gpt-x".into()));
}

#[test]
fn upgrades_are_refused_and_a_failed_upstream_is_not_retried() {
    let (home, listener) = (Home::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let recorder = recorder(&home, &format!("http://{}", listener.local_addr().unwrap()));
    assert!(
        post(recorder.url(), "/v1/responses", "upgrade: websocket\r\n", b"").0.contains(" 426 ")
    );
    thread::scope(|scope| {
        scope.spawn(|| drop(listener.accept()));
        assert!(post(recorder.url(), "/v1/responses", "", b"{}").0.contains(" 502 "));
    });
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}

#[test]
fn an_upstream_that_would_expose_credentials_is_refused() {
    for url in ["http://provider.invalid", "https://me:pw@provider.invalid", "provider.invalid", ""]
    {
        assert_eq!(Upstream::parse(url, "").unwrap_err().code(), "bad-upstream", "{url}");
    }
}

/// Node serves TLS, with a certificate that `openssl` makes on the spot.
#[test]
#[cfg(unix)]
#[ignore = "needs node and openssl"]
fn tls_needs_a_trusted_certificate() {
    use token_harness::sys::process::Tree;
    let home = Home::new().with_programs(&[]);
    let mut make = home.command("sh");
    make.arg("-c").arg(
        "for name in own other; do openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
         -nodes -days 2 -subj /CN=$name -addext subjectAltName=IP:127.0.0.1 \
         -addext basicConstraints=CA:FALSE -keyout $name.key -out $name.pem; done",
    );
    crate::clients::succeed(make);
    let mut serve = home.command("node");
    serve.stdout(std::process::Stdio::piped()).arg("-e").arg(
        "const pair = { key: fs.readFileSync('own.key'), cert: fs.readFileSync('own.pem') };
         const server = https.createServer(pair, (_, response) => response.end('over TLS'));
         server.listen(0, '127.0.0.1', () => console.log(`${server.address().port}`));",
    );
    let mut server = Tree::spawn(serve).unwrap();
    let port = BufReader::new(server.0.stdout().take().unwrap()).lines().next().unwrap().unwrap();
    for (roots, expected) in [("own.pem", "over TLS"), ("other.pem", "invalid peer certificate")] {
        let (_recorder, url) = spawn_recorder(&home, &format!("https://127.0.0.1:{port}"), roots);
        let body = std::io::read_to_string(post(&url, "/v1/messages", "", b"{}").1).unwrap();
        assert!(body.contains(expected), "{body}");
    }
}

/// The recorder in a process of its own, and its URL.
#[cfg(unix)]
fn spawn_recorder(
    home: &Home,
    upstream: &str,
    roots: &str,
) -> (token_harness::sys::process::Tree, String) {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut command = home.command(crate::support::BINARY);
    command.args(["live-helper", "--", "record", &address.port().to_string(), upstream, "wire"]);
    command.env("SSL_CERT_FILE", roots);
    let tree = token_harness::sys::process::Tree::spawn(command).unwrap();
    super::lab::eventually("the recorder's port", || TcpStream::connect(address).is_ok());
    (tree, format!("http://{address}"))
}

#[test]
#[cfg(target_os = "linux")]
fn memory_stays_flat_on_a_stream_of_100_mb() {
    let event =
        format!("data: {{\"type\":\"content_block_delta\",\"text\":\"{}\"}}\n\n", "x".repeat(9950));
    let (home, length) = (Home::new(), event.len() * 10_100 + MESSAGES.len());
    let (url, _) = stub(move |stream| {
        write!(stream, "{STREAM}content-length: {length}\r\n\r\n").unwrap();
        let events = std::iter::repeat_n(event.as_str(), 10_100).chain([MESSAGES]);
        events.for_each(|event| stream.write_all(event.as_bytes()).unwrap());
    });
    let (recorder, url) = spawn_recorder(&home, &url, "");
    // Not the peak of all memory, which grows as the system maps more of the program.
    let allocated_kb = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", recorder.0.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with("RssAnon")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<i64>().unwrap()
    };
    let mut stream = post(&url, "/v1/messages", "", b"{}").1;
    let (mut left, mut samples) = (length, Vec::new());
    while left > 0 {
        let piece = left.min(1_000_000);
        stream.read_exact(&mut vec![0; piece]).unwrap();
        samples.push(allocated_kb());
        left -= piece;
    }
    assert!(samples.len() > 100 && samples.iter().all(|it| it - samples[0] < 5_000), "{samples:?}");
    let usage = || Tape::read(&home.path("project/wire")).unwrap().exchanges.pop()?.usage;
    super::lab::eventually("the record", || usage() == Some(MESSAGES_USAGE));
}
