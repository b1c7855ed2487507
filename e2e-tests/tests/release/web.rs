//! Small HTTP servers on loopback: a folder of downloads, and an imitation of GitHub's comments.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::routing::{get, patch};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

pub const TOKEN: &str = "may-write";
pub const BOT: &str = "github-actions[bot]";

pub type Comments = Arc<Mutex<Vec<Value>>>;

pub struct Server {
    pub url: String,
    _runtime: Runtime,
}

impl Server {
    fn start(routes: Router) -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, routes).into_future());
        Server {
            url,
            _runtime: runtime,
        }
    }

    /// Any path leads to the file that its last part names.
    pub fn of_files(folder: PathBuf) -> Self {
        let file = async move |uri: Uri| {
            let name = uri.path().rsplit('/').next().unwrap();
            std::fs::read(folder.join(name)).map_err(|_| StatusCode::NOT_FOUND)
        };
        Server::start(Router::new().fallback(file))
    }

    /// Those of pull request 7 in `team/fleet`. A comment's ID is its position.
    pub fn of_comments(comments: Comments) -> Self {
        let routes = Router::new()
            .route(
                "/repos/team/fleet/issues/7/comments",
                get(list).post(create),
            )
            .route("/repos/team/fleet/issues/comments/{id}", patch(edit));
        Server::start(routes.with_state(comments))
    }
}

async fn list(State(comments): State<Comments>, uri: Uri) -> String {
    let page: usize = uri
        .query()
        .unwrap()
        .strip_prefix("per_page=100&page=")
        .unwrap()
        .parse()
        .unwrap();
    let comments = comments.lock().unwrap();
    json!(comments.chunks(100).nth(page - 1).unwrap_or_default()).to_string()
}

async fn create(
    State(comments): State<Comments>,
    headers: HeaderMap,
    request: String,
) -> Result<(), StatusCode> {
    let body = body_of(&headers, &request)?;
    let mut comments = comments.lock().unwrap();
    let id = comments.len();
    comments.push(json!({"id": id, "user": {"login": BOT}, "body": body}));
    Ok(())
}

async fn edit(
    State(comments): State<Comments>,
    Path(id): Path<usize>,
    headers: HeaderMap,
    request: String,
) -> Result<(), StatusCode> {
    comments.lock().unwrap()[id]["body"] = body_of(&headers, &request)?;
    Ok(())
}

fn body_of(headers: &HeaderMap, request: &str) -> Result<Value, StatusCode> {
    if headers["authorization"] != format!("Bearer {TOKEN}") {
        return Err(StatusCode::FORBIDDEN);
    }
    Ok(serde_json::from_str::<Value>(request).unwrap()["body"].take())
}
