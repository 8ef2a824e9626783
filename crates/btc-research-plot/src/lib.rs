//! Named columns and graphs drawn as SVG and PNG.
