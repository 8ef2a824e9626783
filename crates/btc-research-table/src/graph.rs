//! Graphs as GraphML and DOT. Nodes are written by their names. An edge weight
//! that is a struct gives an attribute for each field, a number gives `weight`,
//! and `()` gives none.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io;
use std::path::Path;

use petgraph::dot::{Config, Dot};
use petgraph::visit::EdgeRef;
use petgraph::{EdgeType, Graph};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::error::quoted;
use crate::{Error, write_whole};

fn attributes(weight: &impl Serialize) -> io::Result<Map<String, Value>> {
    let mut fields = match serde_json::to_value(weight)? {
        Value::Object(fields) => fields,
        value => Map::from_iter([("weight".into(), value)]),
    };
    fields.retain(|_, value| !value.is_null());
    Ok(fields)
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn xml(text: &str) -> io::Result<String> {
    let is_illegal =
        |c| (c < ' ' && !matches!(c, '\t' | '\n' | '\r')) || matches!(c, '\u{fffe}' | '\u{ffff}');
    if text.contains(is_illegal) {
        return Err(io::Error::other(format!(
            "XML cannot hold the control character in {}",
            quoted(text)
        )));
    }
    // A parser turns these into spaces inside an attribute.
    Ok(quick_xml::escape::escape(text)
        .replace('\t', "&#9;")
        .replace('\n', "&#10;")
        .replace('\r', "&#13;"))
}

/// Writes `graph` as GraphML, whole or not at all. A node's id is its name; each
/// field of an edge's weight is an attribute, and a plain number is `weight`.
///
/// # Errors
/// If the file cannot be written, or two nodes share a name.
pub fn write_graphml<N: Display, E: Serialize, Ty: EdgeType>(
    path: impl AsRef<Path>,
    graph: &Graph<N, E, Ty>,
) -> Result<(), Error> {
    write_whole(path, |out| {
        let names = graph
            .node_weights()
            .map(|name| xml(&name.to_string()))
            .collect::<io::Result<Vec<_>>>()?;
        let mut seen = foldhash::HashSet::default();
        if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
            return Err(io::Error::other(format!("two nodes are named {}", quoted(name))));
        }
        let mut kinds = BTreeMap::new();
        for weight in graph.edge_weights() {
            for (name, value) in attributes(weight)? {
                let kind = match value {
                    Value::Bool(_) => "boolean",
                    Value::Number(number) if number.is_f64() => "double",
                    Value::Number(_) => "long",
                    _ => "string",
                };
                kinds.insert(name, kind);
            }
        }
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(out, r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
        for (name, kind) in kinds {
            let name = xml(&name)?;
            writeln!(
                out,
                r#"<key id="{name}" for="edge" attr.name="{name}" attr.type="{kind}"/>"#
            )?;
        }
        writeln!(
            out,
            r#"<graph edgedefault="{}directed">"#,
            if graph.is_directed() { "" } else { "un" }
        )?;
        names.iter().try_for_each(|name| writeln!(out, r#"<node id="{name}"/>"#))?;
        for edge in graph.edge_references() {
            let (source, target) = (&names[edge.source().index()], &names[edge.target().index()]);
            write!(out, r#"<edge source="{source}" target="{target}">"#)?;
            for (name, value) in attributes(edge.weight())? {
                write!(out, r#"<data key="{}">{}</data>"#, xml(&name)?, xml(&plain(&value))?)?;
            }
            writeln!(out, "</edge>")?;
        }
        writeln!(out, "</graph>\n</graphml>")
    })
}

/// Writes `graph` in Graphviz's DOT, whole or not at all. A node's label is its
/// name; edges get attributes as in [`write_graphml`].
///
/// # Errors
/// If the file cannot be written.
pub fn write_dot<N: Display, E: Serialize, Ty: EdgeType>(
    path: impl AsRef<Path>,
    graph: &Graph<N, E, Ty>,
) -> Result<(), Error> {
    let quote = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    write_whole(path, |out| {
        let pair = |(name, value): (String, Value)| {
            format!("{} = {} ", quote(&name), quote(&plain(&value)))
        };
        let edges = graph
            .edge_weights()
            .map(|weight| Ok(attributes(weight)?.into_iter().map(pair).collect()));
        let edges = edges.collect::<io::Result<Vec<String>>>()?;
        // Graphviz expands entities in a label; petgraph escapes the rest.
        let labelled = graph
            .map(|_, name| name.to_string().replace('&', "&amp;"), |edge, _| &edges[edge.index()]);
        let edge_attributes =
            |_, edge: petgraph::graph::EdgeReference<'_, &String>| edge.weight().to_string();
        write!(
            out,
            "{}",
            Dot::with_attr_getters(&labelled, &[Config::EdgeNoLabel], &edge_attributes, &|_, _| {
                String::new()
            })
        )
    })
}
