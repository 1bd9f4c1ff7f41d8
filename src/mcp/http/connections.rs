//! Accepts connections, and ends each without cutting a request short.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use super::routes::Routes;
use crate::mcp::runtime::TICK;

/// When the server drains, a connection has this long to bring one last request.
const GRACE: Duration = Duration::from_secs(1);
/// This many connections beyond the limit get a refusal; any more wait in the kernel's queue.
const OVERFLOW: u32 = 128;

pub struct Connections {
    routes: Arc<Routes>,
    limit: u32,
    slots: Arc<Semaphore>,
}

impl Connections {
    pub fn new(routes: Arc<Routes>, limit: u32) -> Connections {
        Connections {
            routes,
            limit: limit.saturating_add(OVERFLOW),
            slots: Arc::new(Semaphore::new(limit.saturating_add(OVERFLOW) as usize)),
        }
    }

    /// Never returns, and loses no connection when it is dropped.
    pub async fn accept(&self, listener: &TcpListener) {
        while let Ok(slot) = self.slots.clone().acquire_owned().await {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let (routes, admitted) = (self.routes.clone(), self.slots.available_permits() >= OVERFLOW as usize);
                    tokio::spawn(async move {
                        routes.metrics.connections.inc();
                        converse(stream, &routes, admitted).await;
                        routes.metrics.connections.dec();
                        drop(slot);
                    });
                }
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    tokio::time::sleep(TICK).await;
                }
            }
        }
    }

    /// Waits until every connection that was open when draining began has had its grace.
    pub async fn grace(&self) {
        if self.routes.metrics.connections.get() > 0 {
            tokio::time::sleep(GRACE).await;
        }
    }

    pub async fn all_closed(&self) {
        let _ = self.slots.acquire_many(self.limit).await;
    }
}

async fn converse(stream: TcpStream, routes: &Routes, admitted: bool) {
    let _ = stream.set_nodelay(true);
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(routes.timeout));
    let service = service_fn(|request: hyper::Request<_>| async move {
        Ok::<_, Infallible>(routes.answer(request.map(Body::new), admitted).await)
    });
    let mut protocol = http1::Builder::new();
    protocol.timer(TokioTimer::new()).header_read_timeout(routes.timeout).max_buf_size(64 << 10);
    let mut connection = std::pin::pin!(protocol.serve_connection(TokioIo::new(stream), service));
    let grace_is_over = async {
        routes.draining.cancelled().await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        biased;
        _ = connection.as_mut() => {}
        () = grace_is_over => {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }
}
