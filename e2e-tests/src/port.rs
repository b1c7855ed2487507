//! Ports on loopback for servers that have to be told their port.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::Result;
use tokio::net::TcpSocket;

/// A port that the kernel gives to nobody else for as long as this value lives.
///
/// Its socket is bound and does not listen. A server that sets `SO_REUSEADDR`, as every Go program
/// does, can listen on the port all the same. Until then, connections to it are refused.
pub struct ReservedPort {
    pub address: SocketAddr,
    _socket: TcpSocket,
}

impl ReservedPort {
    pub fn new() -> Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.set_reuseaddr(true)?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        Ok(ReservedPort {
            address: socket.local_addr()?,
            _socket: socket,
        })
    }

    pub fn number(&self) -> u16 {
        self.address.port()
    }
}
