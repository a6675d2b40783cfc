//! `visualize`: serves sectio's page for as long as this server runs.

use sectio_engine::workspace::lock;
use sectio_engine::{Budget, Call, Error, Result};

use super::CtxTree;
use crate::compat::params::Given;
use crate::view::{Redirect, Site};

#[derive(Default)]
pub struct Visualizer {
    url: Option<String>,
    redirect: Option<Redirect>,
}

impl CtxTree {
    pub fn visualize(&self, given: &Given, _: &Call) -> Result<String> {
        let graph = self.graph()?;
        let mut visualizer = lock(&self.visualizer);
        let url = visualizer.url.clone().map_or_else(|| self.start_page(given), Ok)?;
        visualizer.url = Some(url.clone());
        if given.is_on("open") {
            // Without a browser, the address in the reply is all that is needed.
            visualizer.redirect = Redirect::open(&url).ok();
        }
        Ok(format!("Visualizer running at {url}\n{} nodes · {} edges", graph.nodes.len(), graph.edges.len()))
    }

    fn start_page(&self, given: &Given) -> Result<String> {
        let variable = std::env::var("CTX_TREE_VIZ_PORT").ok().and_then(|port| port.parse().ok());
        let port = u16::try_from(variable.or(given.integer("port")).unwrap_or_default())
            .map_err(|_| Error::invalid("`port` is out of range", "give one from 0 to 65535"))?;
        let bind = |port| Site::bind(&self.workspace, Budget::default(), port);
        let site = bind(port).or_else(|_| bind(0))?;
        let url = site.url.clone();
        std::thread::Builder::new().spawn(move || site.serve(|| ())).map_err(Error::internal)?;
        Ok(url)
    }
}
