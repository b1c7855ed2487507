//! A relay between the CLI and an API server. It sees each request first, and may fail it.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use anyhow::Result;
use serde_json::json;

use super::terminal::Terminal;
use crate::daemon::Daemon;
use crate::port::ReservedPort;
use crate::project::program;

/// What happens to a request in place of the API server's answer.
pub enum Fault {
    Answer(u16),
    Reset,
}

/// Gets each piece of text that the client sends. A request starts a new piece.
pub type Inject<'a> = &'a (dyn Fn(&str) -> Option<Fault> + Sync);

/// The relay speaks plain HTTP, and `kubectl proxy` takes that on to the API server.
pub struct Relay {
    /// Leads a client to the relay.
    pub kubeconfig: PathBuf,
    listener: TcpListener,
    _proxy: Daemon,
    proxy_port: ReservedPort,
}

impl Relay {
    pub fn start(terminal: &Terminal<'_>) -> Result<Self> {
        let folder = &terminal.cluster.folder;
        let name = format!("{}-relay", terminal.namespace);
        let proxy_port = ReservedPort::new()?;
        let mut proxy = program("kubectl")?;
        proxy.args([
            "proxy",
            "--address=127.0.0.1",
            &format!("--port={}", proxy_port.number()),
        ]);
        proxy.arg("--kubeconfig").arg(folder.join("kubeconfig"));
        let mut proxy = Daemon::start(&proxy, &folder.join(format!("{name}.log")))?;
        proxy.wait_until_ready(|| Ok(TcpStream::connect(proxy_port.address).is_ok()))?;

        let listener = TcpListener::bind("127.0.0.1:0")?;
        let mut content = terminal.cluster.kubeconfig("nobody");
        content["clusters"][0]["cluster"] =
            json!({"server": format!("http://{}", listener.local_addr()?)});
        content["users"][0]["user"] = json!({});
        let kubeconfig = folder.join(format!("{name}.kubeconfig"));
        fs::write(&kubeconfig, content.to_string())?;
        Ok(Relay {
            kubeconfig,
            listener,
            _proxy: proxy,
            proxy_port,
        })
    }

    /// Relays requests for as long as `client` runs.
    pub fn serve<T>(&self, inject: Inject<'_>, client: impl FnOnce() -> Result<T>) -> Result<T> {
        let is_over = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                for connection in self.listener.incoming().flatten() {
                    if is_over.load(Ordering::SeqCst) {
                        break;
                    }
                    scope.spawn(move || self.relay(&connection, inject));
                }
            });
            let outcome = client();
            is_over.store(true, Ordering::SeqCst);
            // One more connection wakes the thread that accepts them.
            TcpStream::connect(self.listener.local_addr()?)?;
            outcome
        })
    }

    fn relay(&self, client: &TcpStream, inject: Inject<'_>) -> io::Result<()> {
        let server = TcpStream::connect(self.proxy_port.address)?;
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &server, &mut &*client));
            let outcome = forward_requests(client, &server, inject);
            for stream in [client, &server] {
                stream.shutdown(Shutdown::Both).ok();
            }
            outcome
        })
    }
}

fn forward_requests(
    mut client: &TcpStream,
    mut server: &TcpStream,
    inject: Inject<'_>,
) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        let length = client.read(&mut buffer)?;
        if length == 0 {
            return Ok(());
        }
        match inject(&String::from_utf8_lossy(&buffer[..length])) {
            None => server.write_all(&buffer[..length])?,
            Some(Fault::Reset) => return Ok(()),
            Some(Fault::Answer(code)) => return client.write_all(failure(code).as_bytes()),
        }
    }
}

fn failure(code: u16) -> String {
    let body = json!({"kind": "Status", "status": "Failure", "code": code, "message": "injected"})
        .to_string();
    let length = body.len();
    format!("HTTP/1.1 {code} Fault\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}")
}
