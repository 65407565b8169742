//! A small HTTP server on loopback, to stand in for a module proxy or for GitHub.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

pub struct Request {
    pub method: String,
    pub path: String,
    pub headers: String,
    pub body: String,
}

/// Serves until the test ends, and returns `127.0.0.1:PORT`.
pub fn serve(answer: impl Fn(&Request) -> (u16, Vec<u8>) + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, answer) = (listener.local_addr().unwrap().to_string(), Arc::new(answer));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let answer = answer.clone();
            std::thread::spawn(move || {
                let Some(request) = read(&stream) else { return };
                let (status, body) = answer(&request);
                if status == 0 {
                    return;
                }
                // git goes by the type to tell a server that takes a push from a folder of files.
                let is_for_push = request.path.ends_with("?service=git-receive-pack");
                let kind = if is_for_push {
                    "Content-Type: application/x-git-receive-pack-advertisement\r\n"
                } else {
                    ""
                };
                let head = format!(
                    "HTTP/1.1 {status} Status\r\n{kind}Content-Length: {}\r\nConnection: close\r\n\r\n",
                    body.len()
                );
                let _ = stream.write_all(&[head.into_bytes(), body].concat());
            });
        }
    });
    address
}

fn read(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let lines: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut words = lines.first()?.split(' ').map(str::to_owned);
    let headers = lines[1..].join("\n").to_lowercase();
    let length = headers.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    Some(Request { method: words.next()?, path: words.next()?, headers, body: String::from_utf8(body).ok()? })
}
